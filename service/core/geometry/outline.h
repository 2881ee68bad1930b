/* The outline of a polygon, and its division into convex pieces. */
#ifndef CORE_GEOMETRY_OUTLINE_H
#define CORE_GEOMETRY_OUTLINE_H

#include "service/core/geometry/aabb.h"

/* Its corners turn from +x toward +y, and none is the same as the next. */
typedef struct outline {
    int count;
    vec2 corners[COLLIDE_MAX_POLYGON_CORNERS];
    bool is_cut[COLLIDE_MAX_POLYGON_CORNERS]; /* in a piece: the next edge is inside the polygon */
} outline;

/* Checks the corners that a caller gave. A refusal's path is "polygon" or one of its corners. */
collide_status outline_check(collide_points corners, uint32_t precision, collide_error *error);

/* From valid corners, moved and then turned. The winding and the first corner make no difference.
 * One that rounding has flattened is made a step thick, so that it cannot slip along a seam. */
void outline_of_polygon(collide_points corners, vec2 offset, vec2d turn, outline *out);

/* The same for a box. It is always convex, and a core with no area is left as it is. */
void outline_of_box(aabb box, vec2d turn, bool is_core, outline *out);

aabb outline_bounds(const outline *o);
bool outline_is_convex(const outline *o);

/* Calls `take` with each piece. A piece has no three corners in line, and may be a segment. */
void outline_divide(const outline *o, void (*take)(void *context, const outline *piece),
                    void *context);

/* ---- For this module's own files ---- */

/* Positive if the way from `a` through `b` to `c` turns from +x toward +y. */
static inline int128 turn_at(vec2 a, vec2 b, vec2 c)
{
    return exact_cross(vec2l_between(a, b), vec2l_between(a, c));
}

static inline bool corner_precedes(vec2 a, vec2 b)
{
    return a.x != b.x ? a.x < b.x : a.y < b.y;
}

static inline aabb segment_bounds(vec2 a, vec2 b)
{
    return aabb_union(aabb_of_point(a), aabb_of_point(b));
}

/* False if the outline winds the wrong way round some area, so that no pieces make it up. */
bool outline_is_divisible(const outline *o);

#endif
