/* A convex polygon with its corners written out: the core of a primitive, or of a Minkowski
 * difference. It may be only a segment or a point. Questions are about the origin. */
#ifndef CORE_GEOMETRY_HULL_H
#define CORE_GEOMETRY_HULL_H

#include "service/core/geometry/minkowski.h"

enum { MAX_HULL_CORNERS = 2 * COLLIDE_MAX_POLYGON_CORNERS };

/* Its corners turn from +x toward +y. The first is repeated after the last. */
typedef struct hull {
    int count;
    vec2l corners[MAX_HULL_CORNERS + 1];
} hull;

void hull_of_primitive(const primitive *p, hull *h);
void hull_of_difference(const minkowski *m, hull *h);

/* Yields the difference of each slanted edge of either outline and the whole of the other
 * primitive. Start with `*next` at 0. */
bool hull_of_next_slant(const minkowski *m, uint32_t *next, hull *h);

/* A point has none. */
static inline int hull_edge_count(const hull *h)
{
    return h->count > 1 ? h->count : 0;
}

static inline vec2d hull_edge(const hull *h, int edge)
{
    return vec2d_of(vec2l_sub(h->corners[edge + 1], h->corners[edge]));
}

static inline vec2d hull_normal(const hull *h, int edge)
{
    vec2d along = hull_edge(h, edge);
    return vec2d_unit((vec2d){along.y, 0 - along.x});
}

/* The corner that lies furthest along a direction, or both ends of an edge that does. */
typedef struct hull_feature {
    vec2l first, last;
} hull_feature;

hull_feature hull_furthest(const hull *h, vec2d direction);

/* ---- Exact, in hull.c ---- */

/* Whether a point is inside the shape that lies within `radius` of the hull. A shape with no area
 * holds the points between its ends, so that two parallel chains cannot pass each other. */
bool hull_holds(const hull *h, int64_t radius, vec2l point);

/* Whether the origin is no further than this from the hull. */
bool hull_is_within(const hull *h, int64_t distance);

/* Whether the origin is on an edge, and not at a corner. */
bool hull_has_origin_on_edge(const hull *h);

/* Whether a move from outside goes into that same shape. */
bool hull_is_entered(const hull *h, int64_t radius, vec2l move);

/* ---- In doubles, in hull_measure.c ---- */

/* Negative inside. The normal points out, and of equal ways x comes before y and negative before
 * positive. */
double hull_distance(const hull *h, vec2d point, vec2d *normal);

/* How far the line of a move passes outside that shape. It is negative if it cuts it. */
double hull_miss(const hull *h, double radius, vec2d from, vec2d move);

/* Where that line goes in, or else where it comes nearest. The share may be any number. Of two
 * edges that are met at their corner, it gives the one that is met more obliquely. */
impact hull_entry(const hull *h, double radius, vec2d from, vec2d move);

#endif
