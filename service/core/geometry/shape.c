#include "service/core/geometry/shape.h"

#include "proto/base/error.h"

#include <inttypes.h>

uint32_t shape_traits(const collide_shape *shape)
{
    switch (shape->type) {
    case COLLIDE_BOX:
        return SHAPE_IS_BOX;
    case COLLIDE_CIRCLE:
        return SHAPE_IS_CIRCLE;
    case COLLIDE_BOXES:
        return SHAPE_IS_GENERAL | SHAPE_IS_COMPOUND | (shape->count == 0 ? SHAPE_IS_EMPTY : 0);
    case COLLIDE_TILES:
        return SHAPE_IS_GENERAL | SHAPE_IS_COMPOUND;
    default:
        return SHAPE_IS_EMPTY;
    }
}

aabb shape_bounds(const collide_shape *shape, vec2 offset)
{
    aabb bounds = aabb_of_point(offset);
    switch (shape->type) {
    case COLLIDE_BOX:
        return aabb_around(vec2l_of(offset), shape->size);
    case COLLIDE_CIRCLE:
        return aabb_grown(bounds, shape->radius);
    case COLLIDE_BOXES:
        for (uint32_t i = 0; i < shape->count; i++) {
            aabb box = compound_box(&shape->boxes[i], vec2l_of(offset));
            bounds = i == 0 ? box : aabb_union(bounds, box);
        }
        break;
    case COLLIDE_TILES:
        bounds.x1 = saturate(offset.x + (int64_t)shape->size.x * shape->columns);
        bounds.y1 = saturate(offset.y + (int64_t)shape->size.y * (shape->count / shape->columns));
        break;
    default:
        break;
    }
    return bounds;
}

static collide_status check_size(vec2 size, const char *field, double unit, collide_error *error)
{
    if (size.x > 0 && size.y > 0)
        return COLLIDE_OK;
    return refuse_field(error, COLLIDE_INVALID, field,
                        "size must be two positive numbers of at least %g, got [%g, %g]", 1 / unit,
                        size.x / unit, size.y / unit);
}

static collide_status check_circle(const collide_body *body, double unit, collide_error *error)
{
    if (body->one_way)
        return refuse_field(error, COLLIDE_INVALID, "one_way",
                            "a circle has no flat face to be one-way; give it a size");
    if (body->shape.radius <= 0 || body->shape.radius >= COLLIDE_MAX_COORDINATE)
        return refuse_field(error, COLLIDE_INVALID, "radius",
                            "radius must be from %g to under %g, got %g", 1 / unit,
                            COLLIDE_MAX_COORDINATE / unit, body->shape.radius / unit);
    return COLLIDE_OK;
}

static collide_status check_boxes(const collide_shape *shape, double unit, collide_error *error)
{
    if (shape->count > COLLIDE_MAX_BOXES)
        return refuse_field(error, COLLIDE_LIMIT, "boxes",
                            "a body has at most %d boxes, got %" PRIu32 "; split it or use tiles",
                            COLLIDE_MAX_BOXES, shape->count);
    if (shape->count > 0 && !shape->boxes)
        return refuse_field(error, COLLIDE_INVALID, "boxes",
                            "boxes is NULL, but its count is %" PRIu32, shape->count);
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
        return refuse_field(error, COLLIDE_INVALID, "tiles",
                            "only a wall or a sensor can be a tile map; set its kind");
    if (shape->columns == 0)
        return refuse_field(error, COLLIDE_INVALID, "tiles.columns", "columns must be at least 1");
    if (shape->count == 0 || !shape->cells || shape->count % shape->columns != 0)
        return refuse_field(error, COLLIDE_INVALID, "tiles.cells",
                            "cells must fill whole rows of %" PRIu32 ", got %" PRIu32,
                            shape->columns, shape->count);
    return check_size(shape->size, "tiles.size", unit, error);
}

collide_status shape_check(const collide_body *body, uint32_t precision, collide_error *error)
{
    switch (body->shape.type) {
    case COLLIDE_BOX:
        return check_size(body->shape.size, "size", precision, error);
    case COLLIDE_CIRCLE:
        return check_circle(body, precision, error);
    case COLLIDE_BOXES:
        return check_boxes(&body->shape, precision, error);
    case COLLIDE_TILES:
        return check_tiles(body, precision, error);
    default:
        break;
    }
    return refuse_field(error, COLLIDE_INVALID, "size",
                        "a body needs one of size, radius, boxes or tiles");
}

collide_status query_shape_check(const collide_query *query, uint32_t precision,
                                 collide_error *error)
{
    if (query->radius < 0 || query->radius >= COLLIDE_MAX_COORDINATE)
        return refuse_field(error, COLLIDE_INVALID, "radius",
                            "radius must be positive and under %g",
                            COLLIDE_MAX_COORDINATE / (double)precision);
    if (query->radius == 0 && (query->type == COLLIDE_CAST || !vec2_is_zero(query->size)))
        return check_size(query->size, "size", precision, error);
    return COLLIDE_OK;
}

primitive query_primitive(const collide_query *query)
{
    aabb point = aabb_of_point(query->pos);
    if (query->type == COLLIDE_RAY || query->type == COLLIDE_NEAREST)
        return primitive_filling(point, PRIMITIVE_BOX);
    if (query->radius > 0)
        return (primitive){aabb_grown(point, query->radius), PRIMITIVE_CIRCLE,
                           .radius = query->radius};
    return primitive_filling(aabb_around(vec2l_of(query->pos), query->size), PRIMITIVE_BOX);
}
