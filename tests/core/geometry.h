/* Slow, plain geometry that shares nothing with the core's. A shape is a list of rounded boxes,
 * and every question is about the signed distance to one. Doubles hold whole steps exactly. */
#ifndef TESTS_CORE_GEOMETRY_H
#define TESTS_CORE_GEOMETRY_H

#include <collide/types.h>

#include "proto/base/array.h"

typedef struct point {
    double x, y;
} point;

/* All within `radius` of a box. A circle's box is a point. */
typedef struct piece {
    point least, most;
    double radius;
    bool has_face; /* in a one-way body */
} piece;

/* A shape about its body's `pos`. */
typedef struct outline {
    ARRAY(piece) pieces;
    piece bounds;
} outline;

static inline point point_of(collide_vec v)
{
    return (point){v.x, v.y};
}

static inline point minus(point a, point b)
{
    return (point){a.x - b.x, a.y - b.y};
}

static inline point along(point from, point to, double share)
{
    return (point){from.x + (to.x - from.x) * share, from.y + (to.y - from.y) * share};
}

static inline double larger(double a, double b)
{
    return a > b ? a : b;
}

static inline double smaller(double a, double b)
{
    return a < b ? a : b;
}

piece box_piece(collide_vec centre, collide_vec size);
void outline_of(outline *out, const collide_body *body);
void bounds_include(piece *bounds, const piece *p);

/* Where b's `pos` may be, relative to a's, for the two to meet: their Minkowski difference. */
piece difference(const piece *a, const piece *b);

/* Negative inside. */
double signed_distance(const piece *p, point at);

/* At a point on or just inside the surface. Zero at a sharp corner. */
point outward_normal(const piece *p, point at);

/* The least signed distance along a segment, and at what share of it. */
double closest_approach(const piece *p, point from, point to, double *share);

/* The first share of a segment at which the signed distance is down to `level`; 2 if none. */
double first_within(const piece *p, point from, point to, double level);

/* Each takes b's `pos` relative to a's. A gap above `limit` may come out as any above it. */
double outline_gap(const outline *a, const outline *b, point at, double limit);
double outline_swept_gap(const outline *a, const outline *b, point from, point to, double limit);
bool outlines_touch(const outline *a, const outline *b, point at);

static inline bool outlines_overlap(const outline *a, const outline *b, point at)
{
    return outline_gap(a, b, at, 0) < 0;
}

#endif
