/* What the rest of the core may know of a body's shape. */
#ifndef CORE_GEOMETRY_SHAPE_H
#define CORE_GEOMETRY_SHAPE_H

#include "service/core/geometry/primitive.h"

enum shape_trait {
    /* It is the one primitive of that type that fills its AABB. Kernels take these two. */
    SHAPE_IS_BOX = 1 << 0,
    SHAPE_IS_CIRCLE = 1 << 1,
    SHAPE_IS_SIMPLE = SHAPE_IS_BOX | SHAPE_IS_CIRCLE,

    SHAPE_IS_GENERAL = 1 << 2,  /* it is any other shape */
    SHAPE_IS_COMPOUND = 1 << 3, /* it is made of several primitives, or of none */
    SHAPE_IS_EMPTY = 1 << 4,    /* it has no collider */
    SHAPE_TRAIT_BITS = 5
};

uint32_t shape_traits(const collide_shape *shape);

/* For a shape that is simple. */
static inline primitive_type simple_type(uint32_t traits)
{
    return traits & SHAPE_IS_CIRCLE ? PRIMITIVE_CIRCLE : PRIMITIVE_BOX;
}

/* Its bounds when its body stands at the origin. */
aabb shape_bounds(const collide_shape *shape, vec2 offset);

/* The box of a compound whose body's `pos` plus `offset` is at `origin`. */
static inline aabb compound_box(const collide_box *box, vec2l origin)
{
    return aabb_around(vec2l_add(origin, vec2l_of(box->centre)), box->size);
}

/* Checks a body's shape, and that its kind and `one_way` suit it. A refusal's path names the field,
 * and its message gives lengths in units of `precision` steps. */
collide_status shape_check(const collide_body *body, uint32_t precision, collide_error *error);

/* The same for the shape of a cast or an overlap. */
collide_status query_shape_check(const collide_query *query, uint32_t precision,
                                 collide_error *error);

/* What a query sweeps or tests. For a ray, `nearest` and a point, it is a box of no size. */
primitive query_primitive(const collide_query *query);

#endif
