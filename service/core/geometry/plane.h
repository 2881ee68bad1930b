/* Points, moves and rectangles, all passed by value. */
#ifndef CORE_GEOMETRY_PLANE_H
#define CORE_GEOMETRY_PLANE_H

#include <collide/types.h>
#include <math.h>

typedef collide_vec vec;

/* The difference of two positions, which 32 bits cannot hold. */
typedef struct wide {
    int64_t x, y;
} wide;

/* A direction, or a place between steps. */
typedef struct real {
    double x, y;
} real;

typedef struct rect {
    int32_t x0, y0, x1, y1;
} rect;

/* All that `box` passes over as it makes `move`. */
typedef struct swath {
    rect box;
    wide move;
} swath;

static inline int64_t least(int64_t a, int64_t b)
{
    return a < b ? a : b;
}

static inline int64_t most(int64_t a, int64_t b)
{
    return a > b ? a : b;
}

static inline int64_t clamp(int64_t value, int64_t low, int64_t high)
{
    return least(most(value, low), high);
}

static inline int64_t magnitude(int64_t value)
{
    return value < 0 ? -value : value;
}

static inline int32_t saturate(int64_t value)
{
    return (int32_t)clamp(value, -INT32_MAX, INT32_MAX);
}

/* fmin and fmax are library calls, for the sake of NaNs that the core never has. */
static inline double lesser(double a, double b)
{
    return a < b ? a : b;
}

static inline double greater(double a, double b)
{
    return a > b ? a : b;
}

/* Halves go away from zero, so that a mirrored scene gives a mirrored result. */
static inline int64_t nearest(double value)
{
    return (int64_t)(value + copysign(0.5, value));
}

static inline int64_t round_down(double value)
{
    int64_t whole = (int64_t)value;
    return whole - ((double)whole > value);
}

static inline int64_t round_up(double value)
{
    return -round_down(-value);
}

/* Rounds to the side that `side` points to, or to the nearest if it is 0. */
static inline int64_t round_toward(double value, double side)
{
    return side > 0 ? round_up(value) : side < 0 ? round_down(value) : nearest(value);
}

static inline int32_t millionths(double value)
{
    return (int32_t)nearest(value * COLLIDE_ONE);
}

static inline bool vec_equal(vec a, vec b)
{
    return ((a.x ^ b.x) | (a.y ^ b.y)) == 0;
}

static inline bool vec_is_zero(vec v)
{
    return (v.x | v.y) == 0;
}

static inline vec vec_plus(vec v, wide by)
{
    return (vec){(int32_t)(v.x + by.x), (int32_t)(v.y + by.y)};
}

static inline wide wide_of(vec v)
{
    return (wide){v.x, v.y};
}

static inline wide wide_between(vec from, vec to)
{
    return (wide){(int64_t)to.x - from.x, (int64_t)to.y - from.y};
}

static inline wide wide_plus(wide a, wide b)
{
    return (wide){a.x + b.x, a.y + b.y};
}

static inline wide wide_minus(wide a, wide b)
{
    return (wide){a.x - b.x, a.y - b.y};
}

static inline wide wide_negated(wide v)
{
    return (wide){-v.x, -v.y};
}

static inline bool wide_is_zero(wide v)
{
    return (v.x | v.y) == 0;
}

static inline wide wide_nearest(real v)
{
    return (wide){nearest(v.x), nearest(v.y)};
}

static inline wide wide_toward(real v, real side)
{
    return (wide){round_toward(v.x, side.x), round_toward(v.y, side.y)};
}

static inline real real_of(wide v)
{
    return (real){(double)v.x, (double)v.y};
}

static inline real real_plus(real a, real b)
{
    return (real){a.x + b.x, a.y + b.y};
}

static inline real real_minus(real a, real b)
{
    return (real){a.x - b.x, a.y - b.y};
}

static inline real real_times(real v, double factor)
{
    return (real){v.x * factor, v.y * factor};
}

static inline real real_negated(real v)
{
    return (real){-v.x, -v.y};
}

static inline double dot(real a, real b)
{
    return a.x * b.x + a.y * b.y;
}

static inline double cross(real a, real b)
{
    return a.x * b.y - a.y * b.x;
}

static inline real real_unit(real v)
{
    double length = sqrt(dot(v, v));
    return (real){v.x / length, v.y / length};
}

static inline bool is_along_an_axis(real direction)
{
    return direction.x == 0 || direction.y == 0;
}

static inline vec normal_in_millionths(real normal)
{
    return (vec){millionths(normal.x), millionths(normal.y)};
}

static inline real direction_normal(collide_direction direction)
{
    return (real){(direction == COLLIDE_PLUS_X) - (direction == COLLIDE_MINUS_X),
                  (direction == COLLIDE_PLUS_Y) - (direction == COLLIDE_MINUS_Y)};
}

static inline collide_direction direction_opposite(collide_direction direction)
{
    return (collide_direction)(((direction - 1) ^ 1) + 1);
}

static inline bool faces(real normal, collide_direction direction)
{
    real outward = direction_normal(direction);
    return normal.x == outward.x && normal.y == outward.y;
}

static inline rect rect_moved(rect r, wide by)
{
    return (rect){(int32_t)(r.x0 + by.x), (int32_t)(r.y0 + by.y), (int32_t)(r.x1 + by.x),
                  (int32_t)(r.y1 + by.y)};
}

/* For a move that may lead out of the range, where there is nothing to meet. */
static inline rect rect_saturated(rect r, wide by)
{
    return (rect){saturate(r.x0 + by.x), saturate(r.y0 + by.y), saturate(r.x1 + by.x),
                  saturate(r.y1 + by.y)};
}

static inline rect rect_grown(rect r, int64_t by)
{
    return (rect){saturate(r.x0 - by), saturate(r.y0 - by), saturate(r.x1 + by),
                  saturate(r.y1 + by)};
}

static inline rect rect_union(rect a, rect b)
{
    return (rect){a.x0 < b.x0 ? a.x0 : b.x0, a.y0 < b.y0 ? a.y0 : b.y0, a.x1 > b.x1 ? a.x1 : b.x1,
                  a.y1 > b.y1 ? a.y1 : b.y1};
}

/* Edges and corners count. */
static inline bool rect_meets(rect a, rect b)
{
    return (a.x0 <= b.x1) & (b.x0 <= a.x1) & (a.y0 <= b.y1) & (b.y0 <= a.y1);
}

static inline bool rect_contains(rect outer, rect inner)
{
    return (outer.x0 <= inner.x0) & (outer.y0 <= inner.y0) & (inner.x1 <= outer.x1) &
           (inner.y1 <= outer.y1);
}

static inline int64_t rect_width(rect r)
{
    return (int64_t)r.x1 - r.x0;
}

static inline int64_t rect_height(rect r)
{
    return (int64_t)r.y1 - r.y0;
}

static inline int64_t rect_longer_side(rect r)
{
    return most(rect_width(r), rect_height(r));
}

static inline int64_t rect_shorter_side(rect r)
{
    return least(rect_width(r), rect_height(r));
}

/* How far out, along `side`, that side of the rectangle lies. */
static inline int64_t rect_extent(rect r, collide_direction side)
{
    if (side == COLLIDE_MINUS_X)
        return -(int64_t)r.x0;
    if (side == COLLIDE_MINUS_Y)
        return -(int64_t)r.y0;
    return side == COLLIDE_PLUS_X ? r.x1 : r.y1;
}

/* The least edge is the centre less half the size, rounded down. */
static inline rect rect_around(wide centre, vec size)
{
    int64_t x0 = centre.x - size.x / 2;
    int64_t y0 = centre.y - size.y / 2;
    return (rect){saturate(x0), saturate(y0), saturate(x0 + size.x), saturate(y0 + size.y)};
}

static inline rect swath_bounds(swath s)
{
    return (rect){saturate(s.box.x0 + least(s.move.x, 0)), saturate(s.box.y0 + least(s.move.y, 0)),
                  saturate(s.box.x1 + most(s.move.x, 0)), saturate(s.box.y1 + most(s.move.y, 0))};
}

/* Narrows [*x0, *x1] to what the swath may meet between two heights, so that a long slanting
 * move costs its length and not its area. */
static inline void swath_narrow(swath s, int64_t y0, int64_t y1, int64_t *x0, int64_t *x1)
{
    if (s.move.x == 0 || s.move.y == 0)
        return;
    double slope = (double)s.move.x / (double)s.move.y;
    int64_t lowest = least(s.move.y, 0);
    int64_t highest = most(s.move.y, 0);
    double first = slope * (double)clamp(y0 - s.box.y1, lowest, highest);
    double last = slope * (double)clamp(y1 - s.box.y0, lowest, highest);
    *x0 = most(*x0, s.box.x0 + (int64_t)lesser(first, last) - 2);
    *x1 = least(*x1, s.box.x1 + (int64_t)greater(first, last) + 2);
}

#endif
