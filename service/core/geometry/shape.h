/* What the rest of the core may know of a body's shape, with its `offset`, `angle` and `one_way`.
 */
#ifndef CORE_GEOMETRY_SHAPE_H
#define CORE_GEOMETRY_SHAPE_H

#include "service/core/geometry/primitive.h"
#include "service/core/geometry/turn.h"

enum shape_trait {
    /* It is the one primitive of that type that fills its AABB. Kernels take these two. */
    SHAPE_IS_BOX = 1 << 0,
    SHAPE_IS_CIRCLE = 1 << 1,
    SHAPE_IS_SIMPLE = SHAPE_IS_BOX | SHAPE_IS_CIRCLE,

    SHAPE_IS_GENERAL = 1 << 2,  /* it is any other shape */
    SHAPE_IS_COMPOUND = 1 << 3, /* it may be made of several primitives, or of none */
    SHAPE_IS_EMPTY = 1 << 4,    /* it has no collider */
    SHAPE_TRAIT_BITS = 5
};

/* These take a body that has passed shape_check. */
uint32_t shape_traits(const collide_body *body);

/* Its bounds when its body stands at the origin. */
aabb shape_bounds(const collide_body *body);

/* Its `one_way`, or this if only some of its tiles have one. */
enum { FACES_BY_TILE = COLLIDE_PLUS_Y + 1 };
uint16_t shape_face(const collide_body *body);

/* What it adds to the world's count of corners. */
size_t shape_corner_count(const collide_shape *shape);

/* Checks a body's shape, and that its kind, `angle` and `one_way` suit it. A refusal's path names
 * the field, and its message gives lengths in units of `precision` steps. */
collide_status shape_check(const collide_body *body, uint32_t precision, collide_error *error);

/* A body at the origin with what a query sweeps or tests. For a ray, `nearest` and a point, that is
 * a box of no size. */
collide_body body_of_query(const collide_query *query);

collide_status query_shape_check(const collide_query *query, uint32_t precision,
                                 collide_error *error);

/* For a shape that is simple. */
static inline primitive_type simple_type(uint32_t traits)
{
    return traits & SHAPE_IS_CIRCLE ? PRIMITIVE_CIRCLE : PRIMITIVE_BOX;
}

/* ---- For this folder's own files ---- */

/* The box of a compound, before it is turned. */
static inline aabb compound_box(const collide_box *box, vec2l offset)
{
    return aabb_around(vec2l_add(offset, vec2l_of(box->centre)), box->size);
}

static inline collide_points shape_points(const collide_shape *shape)
{
    return (collide_points){shape->points, shape->count};
}

static inline vec2 shape_point(vec2 point, vec2 offset, vec2d turn)
{
    return turned(vec2l_add(vec2l_of(point), vec2l_of(offset)), turn);
}

/* A whole cell gives a compound of no boxes. */
static inline collide_shape shape_of_tile_shape(const collide_tile_shape *tile)
{
    if (tile->polygon.count > 0)
        return (collide_shape){COLLIDE_POLYGON, .count = (uint32_t)tile->polygon.count,
                               .points = tile->polygon.items};
    return (collide_shape){COLLIDE_BOXES, .count = (uint32_t)tile->boxes.count,
                           .boxes = tile->boxes.items};
}

#endif
