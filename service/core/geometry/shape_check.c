/* What a shape may be. */
#include "proto/base/error.h"
#include "proto/model/shape.h"
#include "service/core/geometry/outline.h"
#include "service/core/geometry/shape.h"

#include <inttypes.h>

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

static collide_status check_rounded(const collide_shape *shape, double unit, collide_error *error)
{
    const int64_t most = min_l(shape->size.x, shape->size.y) / 2;
    collide_status status = check_size(shape->size, "size", unit, error);
    if (!status && (shape->radius < 0 || shape->radius > most))
        return refuse_field(
            error, COLLIDE_INVALID, "radius",
            "with a size, radius must be from 0 to half the shorter side, %g, got %g",
            (double)most / unit, shape->radius / unit);
    return status;
}

static collide_status check_chain(const collide_body *body, double unit, collide_error *error)
{
    const collide_shape *shape = &body->shape;
    if (body->kind == COLLIDE_ACTOR || body->kind == COLLIDE_PROJECTILE)
        return refuse_field(error, COLLIDE_INVALID, "chain",
                            "only a wall, a platform or a sensor can be a chain; set its kind");
    if (shape->count > COLLIDE_MAX_CHAIN_POINTS)
        return refuse_field(error, COLLIDE_LIMIT, "chain",
                            "a chain has at most %d points, got %" PRIu32 "; split it",
                            COLLIDE_MAX_CHAIN_POINTS, shape->count);
    if (shape->count < 2 || !shape->points)
        return refuse_field(error, COLLIDE_INVALID, "chain",
                            "a chain needs at least 2 points, got %" PRIu32,
                            shape->points ? shape->count : 0);
    if (aabb_longer_side(shape_bounds(body)) == 0)
        return refuse_field(error, COLLIDE_INVALID, "chain",
                            "the chain has no length: in steps of %g, every point is at point 0",
                            1 / unit);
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

static collide_status check_within_cell(const collide_shape *shape, vec2 cell, double unit,
                                        collide_error *error)
{
    const bool is_polygon = shape->type == COLLIDE_POLYGON;
    for (uint32_t i = 0; i < shape->count; i++) {
        const aabb part = is_polygon ? aabb_of_point(shape->points[i])
                                     : compound_box(&shape->boxes[i], (vec2l){0, 0});
        if (aabb_contains((aabb){0, 0, cell.x, cell.y}, part))
            continue;
        error_write(error, COLLIDE_INVALID,
                    "%s %" PRIu32 " must lie within the cell, from [0, 0] to [%g, %g]",
                    is_polygon ? "corner" : "box", i, cell.x / unit, cell.y / unit);
        error_within(error, "%s[%" PRIu32 "]", SHAPE_TYPES[shape->type].key, i);
        return COLLIDE_INVALID;
    }
    return COLLIDE_OK;
}

static collide_status check_tile_shape(const collide_body *body, size_t at, uint32_t precision,
                                       collide_error *error)
{
    const collide_tile_shape *tile = &body->shape.tile_shapes.items[at];
    if (tile->value < 1 || tile->value > UINT8_MAX)
        return refuse_field(error, COLLIDE_INVALID, "value",
                            "value must be from 1 to 255, got %" PRIu32, tile->value);
    if (shape_of_tile(&body->shape, tile->value) != tile)
        return refuse_field(error, COLLIDE_INVALID, "value", "value %" PRIu32 " is listed twice",
                            tile->value);
    if ((unsigned)tile->one_way > COLLIDE_PLUS_Y || (tile->one_way && body->kind != COLLIDE_WALL))
        return refuse_field(error, COLLIDE_INVALID, "one_way",
                            "one_way must be an axis direction, and only a wall's tiles have one");
    if (tile->polygon.count > 0 && tile->boxes.count > 0)
        return refuse_field(error, COLLIDE_INVALID, "boxes",
                            "a tile has a polygon or boxes, and not both");
    const collide_shape shape = shape_of_tile_shape(tile);
    collide_status status = tile->polygon.count > 0 ? outline_check(tile->polygon, precision, error)
                                                    : check_boxes(&shape, precision, error);
    return status ? status : check_within_cell(&shape, body->shape.size, precision, error);
}

static collide_status check_tile_shapes(const collide_body *body, uint32_t precision,
                                        collide_error *error)
{
    if (body->shape.tile_shapes.count > 0 && !body->shape.tile_shapes.items)
        return refuse_field(error, COLLIDE_INVALID, "tiles.shapes",
                            "shapes is NULL, but its count is %zu", body->shape.tile_shapes.count);
    for (size_t i = 0; i < body->shape.tile_shapes.count; i++) {
        collide_status status = check_tile_shape(body, i, precision, error);
        if (status) {
            error_within(error, "tiles.shapes[%zu]", i);
            return status;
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
    if (body->angle != 0)
        return refuse_field(error, COLLIDE_INVALID, "angle", "a tile map cannot be turned");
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
    collide_status status;
    switch (body->shape.type) {
    case COLLIDE_BOX:
        return check_size(body->shape.size, "size", precision, error);
    case COLLIDE_ROUNDED:
        return check_rounded(&body->shape, precision, error);
    case COLLIDE_CIRCLE:
        return check_circle(body, precision, error);
    case COLLIDE_BOXES:
        return check_boxes(&body->shape, precision, error);
    case COLLIDE_TILES:
        status = check_tiles(body, precision, error);
        return status ? status : check_tile_shapes(body, precision, error);
    case COLLIDE_POLYGON:
        return outline_check(shape_points(&body->shape), precision, error);
    case COLLIDE_CHAIN:
        return check_chain(body, precision, error);
    }
    return refuse_field(error, COLLIDE_INVALID, "size", "a body needs one of " SHAPE_KEYS_TEXT);
}

collide_status query_shape_check(const collide_query *query, uint32_t precision,
                                 collide_error *error)
{
    const bool has_size = query->radius != 0 || !vec2_is_zero(query->size);
    if (!(fabs(query->angle) <= COLLIDE_MAX_ANGLE))
        return refuse_field(error, COLLIDE_INVALID, "angle", "angle must be from %g to %g, got %g",
                            -COLLIDE_MAX_ANGLE, COLLIDE_MAX_ANGLE, query->angle);
    if (query->polygon.count > 0 && has_size)
        return refuse_field(error, COLLIDE_INVALID, "polygon",
                            "a query has a polygon or else a size and a radius, and not both");
    if (query->type == COLLIDE_OVERLAP && query->polygon.count == 0 && !has_size)
        return COLLIDE_OK;
    const collide_body body = body_of_query(query);
    collide_status status = shape_check(&body, precision, error);
    if (!status && shape_traits(&body) & SHAPE_IS_GENERAL &&
        !aabb_contains(aabb_shrunk(COORDINATE_RANGE, 1), shape_bounds(&body)))
        return refuse_field(error, COLLIDE_INVALID, SHAPE_TYPES[body.shape.type].key,
                            "it must lie within %.10g units of the query's pos",
                            COLLIDE_MAX_COORDINATE / (double)precision);
    return status;
}
