/* Axis-aligned bounding boxes, passed by value. */
#ifndef CORE_GEOMETRY_AABB_H
#define CORE_GEOMETRY_AABB_H

#include "proto/base/quad.h"
#include "service/core/geometry/vec2.h"

typedef struct aabb {
    int32_t x0, y0, x1, y1;
} aabb;

/* All that `box` passes over as it makes `move`. */
typedef struct swept_aabb {
    aabb box;
    vec2l move;
} swept_aabb;

static const aabb COORDINATE_RANGE = {-COLLIDE_MAX_COORDINATE, -COLLIDE_MAX_COORDINATE,
                                      COLLIDE_MAX_COORDINATE, COLLIDE_MAX_COORDINATE};

/* Lengths up to this can be added to any coordinate, several times over, in 32 bits, and the sum of
 * two of their squares is exact in a double. Kernels take nothing longer. */
enum { MAX_KERNEL_LENGTH = 1 << 25 };

static inline bool fits_kernels(vec2l move)
{
    return ((uint64_t)(move.x + MAX_KERNEL_LENGTH) | (uint64_t)(move.y + MAX_KERNEL_LENGTH)) <
           2 * (uint64_t)MAX_KERNEL_LENGTH;
}

static inline aabb aabb_of_point(vec2 point)
{
    return (aabb){point.x, point.y, point.x, point.y};
}
static inline vec2 aabb_min(aabb r)
{
    return (vec2){r.x0, r.y0};
}

static inline aabb aabb_moved(aabb r, vec2l by)
{
    return (aabb){(int32_t)(r.x0 + by.x), (int32_t)(r.y0 + by.y), (int32_t)(r.x1 + by.x),
                  (int32_t)(r.y1 + by.y)};
}

/* For a move that may lead out of the range, where there is nothing to meet. */
static inline aabb aabb_moved_saturating(aabb r, vec2l by)
{
    if (fits_kernels(by) && r.x0 >= -COLLIDE_MAX_COORDINATE && r.y0 >= -COLLIDE_MAX_COORDINATE &&
        r.x1 <= COLLIDE_MAX_COORDINATE && r.y1 <= COLLIDE_MAX_COORDINATE)
        return aabb_moved(r, by);
    return (aabb){saturate(r.x0 + by.x), saturate(r.y0 + by.y), saturate(r.x1 + by.x),
                  saturate(r.y1 + by.y)};
}

/* `by` is not negative. */
static inline aabb aabb_grown(aabb r, int64_t by)
{
    return (aabb){(int32_t)max_l(r.x0 - by, -INT32_MAX), (int32_t)max_l(r.y0 - by, -INT32_MAX),
                  (int32_t)min_l(r.x1 + by, INT32_MAX), (int32_t)min_l(r.y1 + by, INT32_MAX)};
}

/* `by` is at most half the shorter side. */
static inline aabb aabb_shrunk(aabb r, int32_t by)
{
    return (aabb){r.x0 + by, r.y0 + by, r.x1 - by, r.y1 - by};
}

static inline aabb aabb_union(aabb a, aabb b)
{
    return (aabb){a.x0 < b.x0 ? a.x0 : b.x0, a.y0 < b.y0 ? a.y0 : b.y0, a.x1 > b.x1 ? a.x1 : b.x1,
                  a.y1 > b.y1 ? a.y1 : b.y1};
}

/* For two that meet. */
static inline aabb aabb_intersection(aabb a, aabb b)
{
    return (aabb){a.x0 > b.x0 ? a.x0 : b.x0, a.y0 > b.y0 ? a.y0 : b.y0, a.x1 < b.x1 ? a.x1 : b.x1,
                  a.y1 < b.y1 ? a.y1 : b.y1};
}

/* Edges and corners count. */
static inline bool aabb_meets(aabb a, aabb b)
{
    return (a.x0 <= b.x1) & (b.x0 <= a.x1) & (a.y0 <= b.y1) & (b.y0 <= a.y1);
}

static inline bool aabb_contains(aabb outer, aabb inner)
{
    return (outer.x0 <= inner.x0) & (outer.y0 <= inner.y0) & (inner.x1 <= outer.x1) &
           (inner.y1 <= outer.y1);
}

static inline int64_t aabb_width(aabb r)
{
    return (int64_t)r.x1 - r.x0;
}
static inline int64_t aabb_height(aabb r)
{
    return (int64_t)r.y1 - r.y0;
}
static inline int64_t aabb_longer_side(aabb r)
{
    return max_l(aabb_width(r), aabb_height(r));
}
static inline int64_t aabb_shorter_side(aabb r)
{
    return min_l(aabb_width(r), aabb_height(r));
}

/* How far out, along `direction`, that edge lies. */
static inline int64_t aabb_extent(aabb r, collide_direction direction)
{
    if (direction == COLLIDE_MINUS_X)
        return -(int64_t)r.x0;
    if (direction == COLLIDE_MINUS_Y)
        return -(int64_t)r.y0;
    return direction == COLLIDE_PLUS_X ? r.x1 : r.y1;
}

static inline vec2d aabb_centre(aabb box)
{
    return (vec2d){((double)box.x0 + box.x1) / 2, ((double)box.y0 + box.y1) / 2};
}

/* The minimum edge is the centre less half the size, rounded down. */
static inline aabb aabb_around(vec2l centre, vec2 size)
{
    int64_t x0 = centre.x - size.x / 2;
    int64_t y0 = centre.y - size.y / 2;
    return (aabb){saturate(x0), saturate(y0), saturate(x0 + size.x), saturate(y0 + size.y)};
}

/* The length of the edge that two touching boxes share. */
static inline int64_t aabb_shared_edge(aabb a, aabb b)
{
    return max_l(min_l(a.x1, b.x1) - max_l(a.x0, b.x0), min_l(a.y1, b.y1) - max_l(a.y0, b.y0));
}

/* The middle of where two boxes meet. */
static inline vec2 aabb_meeting_point(aabb a, aabb b)
{
    return (vec2){(int32_t)((max_l(a.x0, b.x0) + min_l(a.x1, b.x1)) / 2),
                  (int32_t)((max_l(a.y0, b.y0) + min_l(a.y1, b.y1)) / 2)};
}

/* The positions at which a shape with these bounds lies within the coordinate range. */
static inline aabb positions_in_range(aabb bounds)
{
    const int64_t edge = COLLIDE_MAX_COORDINATE;
    return (aabb){(int32_t)(-edge - min_l(bounds.x0, 0)), (int32_t)(-edge - min_l(bounds.y0, 0)),
                  (int32_t)(edge - max_l(bounds.x1, 0)), (int32_t)(edge - max_l(bounds.y1, 0))};
}

static inline vec2 nearest_position_in_range(aabb bounds, vec2l pos)
{
    aabb allowed = positions_in_range(bounds);
    return (vec2){(int32_t)clamp_l(pos.x, allowed.x0, allowed.x1),
                  (int32_t)clamp_l(pos.y, allowed.y0, allowed.y1)};
}

static inline swept_aabb swept_nowhere(aabb box)
{
    return (swept_aabb){box, {0, 0}};
}

static inline aabb swept_bounds(swept_aabb s)
{
    return (aabb){(int32_t)max_l(s.box.x0 + min_l(s.move.x, 0), -INT32_MAX),
                  (int32_t)max_l(s.box.y0 + min_l(s.move.y, 0), -INT32_MAX),
                  (int32_t)min_l(s.box.x1 + max_l(s.move.x, 0), INT32_MAX),
                  (int32_t)min_l(s.box.y1 + max_l(s.move.y, 0), INT32_MAX)};
}

/* Narrows [*x0, *x1] to what the sweep may meet between two heights, so that a long diagonal move
 * costs its length and not its area. */
static inline void swept_narrow(const swept_aabb *s, int64_t y0, int64_t y1, int64_t *x0,
                                int64_t *x1)
{
    if (s->move.x == 0 || s->move.y == 0)
        return;
    double slope = (double)s->move.x / (double)s->move.y;
    int64_t lowest = min_l(s->move.y, 0);
    int64_t highest = max_l(s->move.y, 0);
    double first = slope * (double)clamp_l(y0 - s->box.y1, lowest, highest);
    double last = slope * (double)clamp_l(y1 - s->box.y0, lowest, highest);
    *x0 = max_l(*x0, s->box.x0 + (int64_t)min_d(first, last) - 2);
    *x1 = min_l(*x1, s->box.x1 + (int64_t)max_d(first, last) + 2);
}

/* ---- An AABB as a quad. Nothing here saturates, so lengths must fit kernels. ---- */

/* Negates the two minimum edges, which turns edges into how far out each lies, and back. Of a move
 * loaded twice, it gives how far that goes toward each side. */
static inline quad quad_outward(quad q)
{
    const quad min_edges = {-1, -1, 0, 0};
    return (q ^ min_edges) - min_edges;
}

/* How far `box` has gone into `other`, moving toward each side. All are positive if they overlap.
 */
static inline quad quad_entries(quad box, quad other)
{
    return quad_outward(box - quad_swap_halves(other));
}

/* As aabb_meets, for boxes of any size. */
static inline bool quads_meet(quad a, quad b)
{
    return quad_signs(__builtin_shufflevector(a, b, 0, 1, 4, 5) >
                      __builtin_shufflevector(a, b, 6, 7, 2, 3)) == 0;
}

/* As aabb_contains, for boxes of any size. */
static inline bool quad_contains(quad outer, quad inner)
{
    return quad_signs(quad_outward(inner) > quad_outward(outer)) == 0;
}

#endif
