/* Slow, plain geometry that shares nothing with the core's. A shape is a list of convex pieces, and
 * every question is about the signed distance to one. Doubles hold whole steps exactly. */
#ifndef TESTS_CORE_GEOMETRY_H
#define TESTS_CORE_GEOMETRY_H

#include <collide/types.h>

#include "proto/base/array.h"

/* Enough for the difference of three quadrilaterals. */
enum { MAX_PIECE_CORNERS = 12, TOUCH_STEPS = 2 };

typedef struct point {
    double x, y;
} point;

/* A depth that is no more than this is that of a point on a line. */
#define ON_THE_OUTLINE 1e-6

/* All within `radius` of a core. A circle's core is a point. */
typedef struct piece {
    point least, most; /* of the core */
    double radius;
    int count; /* of corners, which turn from +x toward +y; 0 if the core is an upright box */
    point corners[MAX_PIECE_CORNERS];
    collide_cell cell; /* in a tile map */
} piece;

/* A one-way side of a box, or a one-way edge, which has two corners and faces to their left. */
typedef struct face {
    piece piece;
    collide_direction one_way;
    bool may_be_covered; /* by the next tile */
} face;

/* A shape about its body's `pos`. */
typedef struct outline {
    ARRAY(piece) pieces;
    size_t solid_count;  /* the pieces that are not one-way come first */
    ARRAY(piece) slants; /* the edges of its outline that are neither level nor upright */
    ARRAY(face) faces;
    piece bounds;
    bool is_upright; /* every piece is an upright box */
} outline;

static inline point point_of(collide_vec v)
{
    return (point){v.x, v.y};
}

static inline point plus(point a, point b)
{
    return (point){a.x + b.x, a.y + b.y};
}

static inline point minus(point a, point b)
{
    return (point){a.x - b.x, a.y - b.y};
}

static inline point times(point a, double factor)
{
    return (point){a.x * factor, a.y * factor};
}

static inline double dot_of(point a, point b)
{
    return a.x * b.x + a.y * b.y;
}

static inline double cross_of(point a, point b)
{
    return a.x * b.y - a.y * b.x;
}

static inline bool same_place(point a, point b)
{
    return a.x == b.x && a.y == b.y;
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

/* ---- outline.c ---- */

void outline_of(outline *out, const collide_body *body);
void outline_free(outline *o);

/* Without its one-way pieces. It shares the memory of `o`. */
static inline outline solid_part(const outline *o)
{
    outline solid = *o;
    solid.pieces.count = o->solid_count;
    return solid;
}

/* ---- Pieces ---- */

static inline piece piece_at(point at)
{
    return (piece){.least = at, .most = at};
}

piece box_piece(collide_vec centre, collide_vec size);

/* The convex hull of some points, which it reorders. */
piece piece_around(point *points, int count, double radius);

/* Writes out those of a box too, and returns how many there are. */
int corners_of(const piece *p, point *corners);

void bounds_include(piece *bounds, const piece *p);

/* Where b's `pos` may be, relative to a's, for the two to meet: their Minkowski difference. */
piece difference(const piece *a, const piece *b);

/* Negative inside, and just so between the ends of a piece that has no area. */
double signed_distance(const piece *p, point at);

/* At a point near the surface. Zero at a sharp corner. */
point outward_normal(const piece *p, point at);

/* The unit normal of the edge from one point to another, in a piece. */
point normal_of_edge(point from, point to);

/* The least signed distance along a segment, and at what share of it. */
double closest_approach(const piece *p, point from, point to, double *share);

/* The first share of a segment at which the signed distance is down to `level`; 2 if none. */
double first_within(const piece *p, point from, point to, double level);

/* ---- Outlines ---- */

/* Each takes b's `pos` relative to a's. A gap above `limit` may come out as any above it. */
double outline_gap(const outline *a, const outline *b, point at, double limit);
double outline_swept_gap(const outline *a, const outline *b, point from, point to, double limit);
bool outlines_touch(const outline *a, const outline *b, point at);

/* The least signed distance from a's solid pieces of the middle of one piece of b. */
double middle_approach(const outline *a, const piece *of_b, point from, point to);

static inline bool outlines_overlap(const outline *a, const outline *b, point at)
{
    return outline_gap(a, b, at, 0) < 0;
}

#endif
