#include "proto/model/fields.h"
#include "proto/model/shape.h"

#include <string.h>

const char *const kind_names[] = {"actor", "wall", "platform", "projectile", "sensor", NULL};
const char *const response_names[] = {"",       "slide", "slide_xy", "stop", "vanish",
                                      "bounce", "pass",  "walk",     NULL};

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

__attribute__((always_inline)) static inline bool
field_equal(const body_field *field, const collide_body *a, const collide_body *b)
{
#define A(type) FIELD_VALUE(type, a, field)
#define B(type) FIELD_VALUE(type, b, field)
    switch (field->type) {
    case FIELD_NUMBER:
        return A(double) == B(double);
    case FIELD_VELOCITY:
        return A(collide_velocity).x == B(collide_velocity).x &&
               A(collide_velocity).y == B(collide_velocity).y;
    case FIELD_TEXT:
        return A(char *) && B(char *) ? strcmp(A(char *), B(char *)) == 0 : A(char *) == B(char *);
    case FIELD_SHAPE:
        return shapes_equal(&A(collide_shape), &B(collide_shape));
    default:
        return memcmp(&A(char), &B(char), field->size) == 0;
    }
#undef A
#undef B
}

uint32_t body_differing_fields(const collide_body *a, const collide_body *b, uint32_t bits)
{
    /* Only a shape costs more to compare than to pass over. */
    uint32_t differing = 0;
    EACH_BODY_FIELD (field) {
        if ((field->type != FIELD_SHAPE || bits & field->bit) && !field_equal(field, a, b))
            differing |= field->bit;
    }
    return differing & bits;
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
