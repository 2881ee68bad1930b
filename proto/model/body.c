#include "proto/model/fields.h"
#include "proto/model/shape.h"

#include <string.h>

collide_body collide_body_default(uint64_t id)
{
    collide_body body = DEFAULT_BODY;
    body.id = id;
    return body;
}

collide_response collide_response_of(collide_kind kind, collide_response response)
{
    if (response != COLLIDE_BY_KIND)
        return response;
    if (kind == COLLIDE_ACTOR)
        return COLLIDE_SLIDE;
    return kind == COLLIDE_PROJECTILE ? COLLIDE_STOP : COLLIDE_PASS;
}

collide_query collide_query_default(collide_query_type type)
{
    return (collide_query){.type = type, .count = 1, .within = -1, .mask = UINT32_MAX, .at = -1};
}

void body_copy_fields(collide_body *to, const collide_body *from, uint32_t bits)
{
    EACH_BODY_FIELD (field) {
        if (bits & field->bit)
            memcpy((char *)to + field->offset, (const char *)from + field->offset, field->size);
    }
}

static inline bool field_equal(const body_field *field, const collide_body *a,
                               const collide_body *b)
{
    if (field->type == FIELD_SHAPE)
        return shapes_equal(&FIELD_VALUE(collide_shape, a, field),
                            &FIELD_VALUE(collide_shape, b, field));
    if (field->type != FIELD_TEXT)
        return memcmp((const char *)a + field->offset, (const char *)b + field->offset,
                      field->size) == 0;
    const char *one = FIELD_VALUE(const char *, a, field);
    const char *other = FIELD_VALUE(const char *, b, field);
    return one && other ? strcmp(one, other) == 0 : one == other;
}

bool body_fields_equal(const collide_body *a, const collide_body *b, uint32_t bits)
{
    bool equal = true;
    EACH_BODY_FIELD (field)
        equal = equal && (!(bits & field->bit) || field_equal(field, a, b));
    return equal;
}

void body_normalise(collide_body *body)
{
    EACH_BODY_FIELD (field) {
        void *value = (char *)body + field->offset;
        if (field->type == FIELD_NUMBER || field->type == FIELD_VELOCITY) {
            for (size_t i = 0; i < field->size / sizeof(double); i++)
                ((double *)value)[i] += 0.0;
        }
    }
    body->shape = shape_normalised(&body->shape);
    if (body->response == collide_response_of(body->kind, COLLIDE_BY_KIND))
        body->response = COLLIDE_BY_KIND;
}
