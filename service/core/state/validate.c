#include "service/core/state/validate.h"

#include "proto/base/error.h"
#include "service/core/state/bodies.h"

#include <inttypes.h>
#include <string.h>

#define invalid(error, field, ...)                                                             \
    (error_write((error), COLLIDE_INVALID, __VA_ARGS__), error_within((error), "%s", (field)), \
     COLLIDE_INVALID)

static collide_status check_size(vec size, const char *field, double unit, collide_error *error)
{
    if (size.x > 0 && size.y > 0)
        return COLLIDE_OK;
    return invalid(error, field, "size must be two positive numbers of at least %g, got [%g, %g]",
                   1 / unit, size.x / unit, size.y / unit);
}

static collide_status check_boxes(const collide_shape *shape, double unit, collide_error *error)
{
    if (shape->count > COLLIDE_MAX_BOXES) {
        error_write(error, COLLIDE_LIMIT,
                    "a body has at most %d boxes, got %" PRIu32 "; split it or use tiles",
                    COLLIDE_MAX_BOXES, shape->count);
        error_within(error, "boxes");
        return COLLIDE_LIMIT;
    }
    if (shape->count > 0 && !shape->boxes)
        return invalid(error, "boxes", "boxes is NULL, but its count is %" PRIu32, shape->count);
    for (uint32_t i = 0; i < shape->count; i++) {
        if (check_size(shape->boxes[i].size, "", unit, error)) {
            error_within(error, "boxes[%" PRIu32 "]", i);
            return COLLIDE_INVALID;
        }
    }
    return COLLIDE_OK;
}

static collide_status check_tiles(const collide_body *body, double unit, collide_error *error)
{
    const collide_shape *shape = &body->shape;
    if (body->kind != COLLIDE_WALL && body->kind != COLLIDE_SENSOR)
        return invalid(error, "tiles", "only a wall or a sensor can be a tile map; set its kind");
    if (shape->columns == 0)
        return invalid(error, "tiles.columns", "columns must be at least 1");
    if (shape->count == 0 || !shape->cells || shape->count % shape->columns != 0)
        return invalid(error, "tiles.cells",
                       "cells must fill whole rows of %" PRIu32 ", got %" PRIu32, shape->columns,
                       shape->count);
    return check_size(shape->size, "tiles.size", unit, error);
}

static collide_status check_shape(const collide_body *body, double unit, collide_error *error)
{
    switch (body->shape.type) {
    case COLLIDE_BOX:
        return check_size(body->shape.size, "size", unit, error);
    case COLLIDE_CIRCLE:
        if (body->shape.radius <= 0 || body->shape.radius >= COLLIDE_MAX_COORDINATE)
            return invalid(error, "radius", "radius must be from %g to under %g, got %g", 1 / unit,
                           COLLIDE_MAX_COORDINATE / unit, body->shape.radius / unit);
        return COLLIDE_OK;
    case COLLIDE_BOXES:
        return check_boxes(&body->shape, unit, error);
    case COLLIDE_TILES:
        return check_tiles(body, unit, error);
    }
    return invalid(error, "size", "a body needs one of size, radius, boxes or tiles");
}

static bool is_within(vec v, int32_t limit)
{
    return magnitude(v.x) <= limit && magnitude(v.y) <= limit;
}

static collide_status out_of_range(const char *field, double unit, collide_error *error)
{
    return invalid(
        error, field,
        "it must lie wholly within %.10g units of the origin; a lower precision widens the range",
        COLLIDE_MAX_COORDINATE / unit);
}

static collide_status check_place(const collide_body *body, double unit, collide_error *error)
{
    static const char *const shape_fields[] = {"size", "radius", "boxes", "tiles"};
    rect bounds;
    if (!is_within(body->offset, COLLIDE_MAX_COORDINATE))
        return out_of_range("offset", unit, error);
    if (!shape_bounds(&body->shape, body->offset, &bounds))
        return out_of_range(shape_fields[body->shape.type], unit, error);
    /* A child is held within the range wherever its parent goes. */
    if (body->parent == COLLIDE_NO_ID
            ? !vec_equal(nearest_allowed(bounds, wide_of(body->pos)), body->pos)
            : !is_within(body->pos, COLLIDE_MAX_COORDINATE))
        return out_of_range("pos", unit, error);
    return COLLIDE_OK;
}

static collide_status check_motion(const collide_body *body, double unit, collide_error *error)
{
    if (!(fabs(body->velocity.x) <= COLLIDE_MAX_VELOCITY &&
          fabs(body->velocity.y) <= COLLIDE_MAX_VELOCITY))
        return invalid(error, "velocity", "velocity must be within %g units a second either way",
                       COLLIDE_MAX_VELOCITY / unit);
    if (!(body->mass >= COLLIDE_MIN_MASS && body->mass <= COLLIDE_MAX_MASS))
        return invalid(error, "mass", "mass must be from %g to %g, got %g", COLLIDE_MIN_MASS,
                       COLLIDE_MAX_MASS, body->mass);
    if (!(body->bounciness >= 0 && body->bounciness <= COLLIDE_MAX_BOUNCINESS))
        return invalid(error, "bounciness", "bounciness must be from 0 to %g, got %g",
                       COLLIDE_MAX_BOUNCINESS, body->bounciness);
    bool carried_too_much = !is_within(body->remainder, COLLIDE_FINE / 2);
    if (carried_too_much || !is_within(body->push_remainder, COLLIDE_FINE / 2))
        return invalid(error, carried_too_much ? "remainder" : "push_remainder",
                       "a remainder is at most half a step, %g units; put the rest in pos",
                       0.5 / unit);
    return COLLIDE_OK;
}

static collide_status check_role(const collide_body *body, collide_error *error)
{
    if (body->id > COLLIDE_MAX_ID)
        return invalid(error, "id", "an id is at most %" PRIu64, COLLIDE_MAX_ID);
    if ((unsigned)body->kind > COLLIDE_SENSOR)
        return invalid(error, "kind", "kind must be wall, platform, actor, projectile or sensor");
    if ((unsigned)body->response > COLLIDE_PASS)
        return invalid(error, "response",
                       "response must be slide, slide_xy, stop, vanish, bounce or pass");
    if ((unsigned)body->one_way > COLLIDE_PLUS_Y)
        return invalid(error, "one_way", "one_way must be an axis direction, such as [0, -1]");
    if (body->one_way && body->kind != COLLIDE_WALL && body->kind != COLLIDE_PLATFORM)
        return invalid(
            error, "one_way",
            "only a wall or a platform can be one-way; set its kind, or clear one_way with false");
    if (body->one_way && body->shape.type == COLLIDE_CIRCLE)
        return invalid(error, "one_way", "a circle has no flat face to be one-way; give it a size");
    if (body->parent != COLLIDE_NO_ID && body->kind != COLLIDE_SENSOR)
        return invalid(error, "parent",
                       "only a sensor can have a parent; set its kind, or clear parent with false");
    if (body->parent == body->id)
        return invalid(error, "parent", "a body cannot be its own parent");
    if (body->ttl != COLLIDE_NO_TTL && body->ttl > COLLIDE_MAX_TTL)
        return invalid(error, "ttl", "ttl is at most %" PRIu32 " ticks", COLLIDE_MAX_TTL);
    if (body->tag && !memchr(body->tag, '\0', COLLIDE_MAX_TAG_BYTES + 1))
        return invalid(error, "tag", "a tag is at most %d bytes", COLLIDE_MAX_TAG_BYTES);
    return COLLIDE_OK;
}

collide_status validate_body(const collide_body *body, uint32_t precision, collide_error *error)
{
    collide_status status = check_role(body, error);
    if (!status)
        status = check_shape(body, precision, error);
    if (!status)
        status = check_place(body, precision, error);
    return status ? status : check_motion(body, precision, error);
}

collide_status validate_query(const collide_query *query, uint32_t precision, collide_error *error)
{
    bool is_ray = query->type == COLLIDE_RAY;
    bool is_cast = query->type == COLLIDE_CAST;
    if ((unsigned)query->type > COLLIDE_NEAREST)
        return invalid(error, "type", "type must be ray, cast, overlap or nearest");
    if (isnan(query->at) || isnan(query->within))
        return invalid(error, isnan(query->at) ? "at" : "within", "it must be a number");
    if (!is_within(query->pos, COLLIDE_MAX_COORDINATE))
        return out_of_range(is_ray ? "from" : "pos", precision, error);
    if ((is_ray || is_cast) && !is_within(query->to, COLLIDE_MAX_COORDINATE))
        return out_of_range(is_ray ? "to" : "move", precision, error);
    if (is_ray || query->type == COLLIDE_NEAREST)
        return COLLIDE_OK;
    if (query->radius < 0 || query->radius >= COLLIDE_MAX_COORDINATE)
        return invalid(error, "radius", "radius must be positive and under %g",
                       COLLIDE_MAX_COORDINATE / (double)precision);
    if (query->radius == 0 && (is_cast || !vec_is_zero(query->size)))
        return check_size(query->size, "size", precision, error);
    return COLLIDE_OK;
}
