#include "service/core/world/validate.h"

#include "proto/base/error.h"
#include "proto/model/fields.h"
#include "proto/model/shape.h"
#include "service/core/geometry/shape.h"

#include <inttypes.h>

#define invalid(error, field, ...) refuse_field((error), COLLIDE_INVALID, (field), __VA_ARGS__)

collide_status refuse_out_of_range(const char *field, uint32_t precision, collide_error *error)
{
    return invalid(
        error, field,
        "it must lie wholly within %.10g units of the origin; a lower precision widens the range",
        COLLIDE_MAX_COORDINATE / (double)precision);
}

/* What a field's type and its row in the table ask of it alone. */
__attribute__((always_inline)) static inline collide_status check_field(const body_field *field,
                                                                        const collide_body *body,
                                                                        uint32_t precision,
                                                                        collide_error *error)
{
#define VALUE(type) FIELD_VALUE(type, body, field)
    const char *name = field->name;
    if ((field->type == FIELD_CHOICE || field->type == FIELD_DIRECTION) &&
        VALUE(uint32_t) > (uint32_t)field->max)
        return invalid(error, name, "%s must be %s", name, field->expected);
    if (field->type == FIELD_NUMBER &&
        !(VALUE(double) >= field->min && VALUE(double) <= field->max))
        return invalid(error, name, "%s must be from %g to %g, got %g", name, field->min,
                       field->max, VALUE(double));
    if (field->type == FIELD_POINT && !is_within(VALUE(vec2), COLLIDE_MAX_COORDINATE))
        return refuse_out_of_range(name, precision, error);
    if (field->type == FIELD_LENGTH && VALUE(uint32_t) > COLLIDE_MAX_COORDINATE)
        return invalid(error, name, "%s must be from 0 to %.10g, got %.10g", name,
                       COLLIDE_MAX_COORDINATE / (double)precision,
                       VALUE(int32_t) / (double)precision);
    if (field->type == FIELD_REMAINDER && !is_within(VALUE(vec2), COLLIDE_FINE / 2))
        return invalid(error, name,
                       "a remainder is at most half a step, %g units; put the rest in pos",
                       0.5 / precision);
    if (field->type == FIELD_VELOCITY &&
        !(fabs(VALUE(collide_velocity).x) <= COLLIDE_MAX_VELOCITY &&
          fabs(VALUE(collide_velocity).y) <= COLLIDE_MAX_VELOCITY))
        return invalid(error, name, "%s must be within %g units a second either way", name,
                       COLLIDE_MAX_VELOCITY / precision);
    if (field->type == FIELD_TICKS && VALUE(uint32_t) != COLLIDE_NO_TTL &&
        VALUE(uint32_t) > COLLIDE_MAX_TTL)
        return invalid(error, name, "%s is at most %" PRIu32 " ticks", name, COLLIDE_MAX_TTL);
    if (field->type == FIELD_TEXT && VALUE(const char *) &&
        !memchr(VALUE(const char *), '\0', COLLIDE_MAX_TAG_BYTES + 1))
        return invalid(error, name, "a %s is at most %d bytes", name, COLLIDE_MAX_TAG_BYTES);
    return COLLIDE_OK;
#undef VALUE
}

/* The fields that only some kinds of body may have. */
static collide_status check_role(const collide_body *body, collide_error *error)
{
    if (body->one_way && body->kind != COLLIDE_WALL && body->kind != COLLIDE_PLATFORM)
        return invalid(
            error, "one_way",
            "only a wall or a platform can be one-way; set its kind, or clear one_way with false");
    if (body->response == COLLIDE_WALK && body->kind != COLLIDE_ACTOR)
        return invalid(error, "response",
                       "only an actor can walk; set its kind, or give it another response");
    if (body->parent != COLLIDE_NO_ID && body->kind != COLLIDE_SENSOR)
        return invalid(error, "parent",
                       "only a sensor can have a parent; set its kind, or clear parent with false");
    if (body->parent == body->id)
        return invalid(error, "parent", "a body cannot be its own parent");
    return COLLIDE_OK;
}

static collide_status check_range(const collide_body *body, uint32_t precision,
                                  collide_error *error)
{
    aabb bounds = shape_bounds(body);
    if (!aabb_contains(COORDINATE_RANGE, bounds))
        return refuse_out_of_range(SHAPE_TYPES[body->shape.type].key, precision, error);
    /* A child is held within the range wherever its parent goes. */
    if (body->parent == COLLIDE_NO_ID &&
        !vec2_equal(nearest_position_in_range(bounds, vec2l_of(body->pos)), body->pos))
        return refuse_out_of_range("pos", precision, error);
    return COLLIDE_OK;
}

collide_status validate_body(const collide_body *body, uint32_t precision, collide_error *error)
{
    if (body->id > COLLIDE_MAX_ID)
        return invalid(error, "id", "an id is at most %" PRIu64, COLLIDE_MAX_ID);
    collide_status status = COLLIDE_OK;
    EACH_BODY_FIELD (field)
        status = status ? status : check_field(field, body, precision, error);
    if (!status)
        status = check_role(body, error);
    if (!status)
        status = shape_check(body, precision, error);
    return status ? status : check_range(body, precision, error);
}
