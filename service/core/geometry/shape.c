#include "service/core/geometry/shape.h"

#include "proto/model/fields.h"
#include "service/core/geometry/outline.h"

static bool is_convex_polygon(const collide_body *body)
{
    outline o;
    outline_of_polygon(shape_points(&body->shape), body->offset, turn_of(body->angle), &o);
    return outline_is_convex(&o);
}

uint32_t shape_traits(const collide_body *body)
{
    const collide_shape *shape = &body->shape;
    const uint32_t compound = SHAPE_IS_GENERAL | SHAPE_IS_COMPOUND;
    const uint32_t one_piece = body->one_way ? compound : SHAPE_IS_GENERAL;
    switch (shape->type) {
    case COLLIDE_BOX:
    case COLLIDE_ROUNDED:
        return shape->radius == 0 && is_axis_aligned(turn_of(body->angle)) ? SHAPE_IS_BOX
                                                                           : one_piece;
    case COLLIDE_CIRCLE:
        return SHAPE_IS_CIRCLE;
    case COLLIDE_BOXES:
        return compound | (shape->count == 0 ? SHAPE_IS_EMPTY : 0);
    case COLLIDE_POLYGON:
        return is_convex_polygon(body) ? one_piece : compound;
    case COLLIDE_TILES:
    case COLLIDE_CHAIN:
        break;
    }
    return compound;
}

static aabb turned_box_bounds(aabb box, int32_t radius, vec2d turn)
{
    if (turn.x == 1)
        return box;
    outline o;
    outline_of_box(aabb_shrunk(box, radius), turn, radius > 0, &o);
    return aabb_grown(outline_bounds(&o), radius);
}

aabb shape_bounds(const collide_body *body)
{
    const collide_shape *shape = &body->shape;
    const vec2 offset = body->offset;
    const vec2d turn = turn_of(body->angle);
    aabb bounds = aabb_of_point(turned(vec2l_of(offset), turn));
    outline o;
    switch (shape->type) {
    case COLLIDE_BOX:
        return turned_box_bounds(aabb_around(vec2l_of(offset), shape->size), 0, turn);
    case COLLIDE_ROUNDED:
        return turned_box_bounds(aabb_around(vec2l_of(offset), shape->size), shape->radius, turn);
    case COLLIDE_CIRCLE:
        return aabb_grown(bounds, shape->radius);
    case COLLIDE_BOXES:
        for (uint32_t i = 0; i < shape->count; i++) {
            aabb box = turned_box_bounds(compound_box(&shape->boxes[i], vec2l_of(offset)), 0, turn);
            bounds = i == 0 ? box : aabb_union(bounds, box);
        }
        break;
    case COLLIDE_TILES:
        bounds.x1 = saturate(offset.x + (int64_t)shape->size.x * shape->columns);
        bounds.y1 = saturate(offset.y + (int64_t)shape->size.y * (shape->count / shape->columns));
        break;
    case COLLIDE_POLYGON:
        outline_of_polygon(shape_points(shape), offset, turn, &o);
        return outline_bounds(&o);
    case COLLIDE_CHAIN:
        for (uint32_t i = 0; i < shape->count; i++) {
            aabb point = aabb_of_point(shape_point(shape->points[i], offset, turn));
            bounds = i == 0 ? point : aabb_union(bounds, point);
        }
        break;
    }
    return bounds;
}

uint16_t shape_face(const collide_body *body)
{
    const collide_shape *shape = &body->shape;
    for (size_t i = 0;
         !body->one_way && shape->type == COLLIDE_TILES && i < shape->tile_shapes.count; i++) {
        if (shape->tile_shapes.items[i].one_way)
            return FACES_BY_TILE;
    }
    return (uint16_t)body->one_way;
}

size_t shape_corner_count(const collide_shape *shape)
{
    size_t count =
        shape->type == COLLIDE_POLYGON || shape->type == COLLIDE_CHAIN ? shape->count : 0;
    for (size_t i = 0; shape->type == COLLIDE_TILES && i < shape->tile_shapes.count; i++)
        count +=
            shape->tile_shapes.items[i].polygon.count + 4 * shape->tile_shapes.items[i].boxes.count;
    return count;
}

collide_body body_of_query(const collide_query *query)
{
    collide_body body = DEFAULT_BODY;
    if (query->type == COLLIDE_RAY || query->type == COLLIDE_NEAREST)
        return body;
    if (query->polygon.count > 0)
        body.shape =
            (collide_shape){COLLIDE_POLYGON, .points = query->polygon.items,
                            .count = (uint32_t)min_l((int64_t)query->polygon.count, UINT32_MAX)};
    else if (query->radius == 0)
        body.shape = (collide_shape){COLLIDE_BOX, .size = query->size};
    else
        body.shape = (collide_shape){vec2_is_zero(query->size) ? COLLIDE_CIRCLE : COLLIDE_ROUNDED,
                                     query->size, .radius = query->radius};
    const bool is_point = body.shape.type == COLLIDE_BOX && vec2_is_zero(query->size);
    body.angle = is_point ? 0 : query->angle;
    return body;
}
