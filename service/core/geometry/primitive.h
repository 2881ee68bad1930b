/* A convex shape standing somewhere. Every collider is made of these. */
#ifndef CORE_GEOMETRY_PRIMITIVE_H
#define CORE_GEOMETRY_PRIMITIVE_H

#include "service/core/geometry/aabb.h"

typedef enum primitive_type { PRIMITIVE_BOX, PRIMITIVE_CIRCLE, PRIMITIVE_TYPES } primitive_type;

typedef struct primitive {
    aabb box;
    uint16_t type;  /* a primitive_type */
    uint16_t face;  /* if it is one-way, the collide_direction of the only face that exists */
    int32_t radius; /* of its corners */
    uint32_t cell;  /* its index in a compound or a map */
    uint32_t slot;  /* of its body, where primitives of several are mixed */
} primitive;

/* The box or the circle that fills an AABB. */
static inline primitive primitive_filling(aabb box, primitive_type type)
{
    return (primitive){box, (uint16_t)type,
                       .radius = type == PRIMITIVE_CIRCLE ? (int32_t)(aabb_width(box) / 2) : 0};
}

/* A curve seldom meets anything on a whole step, so the rules allow it a gap. */
static inline bool primitive_is_curved(const primitive *p)
{
    return p->radius > 0;
}

/* The part of a primitive that meets a one-way face. For a circle that is its foremost point, so it
 * never hangs on a corner that does not exist. */
static inline aabb primitive_against_face(const primitive *p, collide_direction face)
{
    int32_t inset = p->radius > 0 ? p->radius - 1 : 0;
    int32_t inset_x = direction_is_along_x(face) ? 0 : inset;
    int32_t inset_y = inset - inset_x;
    return (aabb){p->box.x0 + inset_x, p->box.y0 + inset_y, p->box.x1 - inset_x,
                  p->box.y1 - inset_y};
}

#endif
