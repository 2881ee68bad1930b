/* A convex shape standing somewhere. Every collider is made of these.
 *
 * A primitive is all that lies within `radius` of its core. The core is a convex polygon, or else
 * the box that is left when `box` is shrunk by the radius. */
#ifndef CORE_GEOMETRY_PRIMITIVE_H
#define CORE_GEOMETRY_PRIMITIVE_H

#include "service/core/geometry/aabb.h"

typedef enum primitive_type {
    PRIMITIVE_BOX,
    PRIMITIVE_CIRCLE,
    PRIMITIVE_ROUNDED, /* an upright box with round corners */
    PRIMITIVE_POLYGON,
    PRIMITIVE_TYPES
} primitive_type;

typedef struct convex_corner {
    uint32_t x, y;   /* from the minimum corner of the polygon's bounds */
    bool is_outline; /* the edge to the next corner is not a cut through a concave shape */
} convex_corner;

/* Its corners turn from +x toward +y, and no three are in line. With two, it is a segment. */
typedef struct convex {
    uint32_t count, width, height;
    convex_corner corners[];
} convex;

typedef struct primitive {
    aabb box;
    uint16_t type;         /* a primitive_type */
    uint16_t face;         /* if it is one-way, the collide_direction that it faces; see face.h */
    int32_t radius;        /* of its corners */
    uint32_t cell;         /* its index in a compound or a map */
    uint32_t slot;         /* of its body, where primitives of several are mixed */
    const convex *polygon; /* with PRIMITIVE_POLYGON, and else NULL */
} primitive;

typedef struct primitives {
    const primitive *items;
    size_t count;
} primitives;

/* The box or the circle that fills an AABB. */
static inline primitive primitive_filling(aabb box, primitive_type type)
{
    return (primitive){box, (uint16_t)type,
                       .radius = type == PRIMITIVE_CIRCLE ? (int32_t)(aabb_width(box) / 2) : 0};
}

/* A link of a chain that blocks from both sides. */
static inline bool primitive_is_segment(const primitive *p)
{
    return p->polygon && p->polygon->count == 2 && p->radius == 0 && !p->face;
}

/* A curve seldom meets anything on a whole step, so the rules allow it a gap. */
static inline bool primitive_is_curved(const primitive *p)
{
    return p->radius > 0;
}

#endif
