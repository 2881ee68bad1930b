/* Points and moves in the plane, passed by value. */
#ifndef CORE_GEOMETRY_VEC2_H
#define CORE_GEOMETRY_VEC2_H

#include "proto/base/numbers.h"

#include <collide/types.h>

/* A position, in steps. */
typedef collide_vec vec2;

/* The difference of two positions, which 32 bits cannot hold. */
typedef struct vec2l {
    int64_t x, y;
} vec2l;

/* A direction, or a point between steps. */
typedef struct vec2d {
    double x, y;
} vec2d;

static inline bool vec2_equal(vec2 a, vec2 b)
{
    return ((a.x ^ b.x) | (a.y ^ b.y)) == 0;
}
static inline bool vec2_is_zero(vec2 v)
{
    return (v.x | v.y) == 0;
}
static inline vec2 vec2_add(vec2 v, vec2l by)
{
    return (vec2){(int32_t)(v.x + by.x), (int32_t)(v.y + by.y)};
}
static inline vec2 vec2_saturated(vec2l v)
{
    return (vec2){saturate(v.x), saturate(v.y)};
}

static inline vec2l vec2l_of(vec2 v)
{
    return (vec2l){v.x, v.y};
}
static inline vec2l vec2l_between(vec2 from, vec2 to)
{
    return (vec2l){(int64_t)to.x - from.x, (int64_t)to.y - from.y};
}
static inline vec2l vec2l_add(vec2l a, vec2l b)
{
    return (vec2l){a.x + b.x, a.y + b.y};
}
static inline vec2l vec2l_sub(vec2l a, vec2l b)
{
    return (vec2l){a.x - b.x, a.y - b.y};
}
static inline vec2l vec2l_neg(vec2l v)
{
    return (vec2l){-v.x, -v.y};
}
static inline bool vec2l_is_zero(vec2l v)
{
    return (v.x | v.y) == 0;
}
static inline bool vec2l_equal(vec2l a, vec2l b)
{
    return a.x == b.x && a.y == b.y;
}
static inline vec2l vec2l_nearest(vec2d v)
{
    return (vec2l){round_nearest(v.x), round_nearest(v.y)};
}

/* Rounds each axis the way that `side` points. */
static inline vec2l vec2l_toward(vec2d v, vec2d side)
{
    return (vec2l){round_toward(v.x, side.x), round_toward(v.y, side.y)};
}

static inline uint64_t squared_length(vec2l v)
{
    return (uint64_t)v.x * (uint64_t)v.x + (uint64_t)v.y * (uint64_t)v.y;
}

__extension__ typedef __int128 int128;

static inline int128 exact_dot(vec2l a, vec2l b)
{
    return (int128)a.x * b.x + (int128)a.y * b.y;
}
static inline int128 exact_cross(vec2l a, vec2l b)
{
    return (int128)a.x * b.y - (int128)a.y * b.x;
}

static inline vec2d vec2d_of(vec2l v)
{
    return (vec2d){(double)v.x, (double)v.y};
}
static inline vec2d vec2d_add(vec2d a, vec2d b)
{
    return (vec2d){a.x + b.x, a.y + b.y};
}
static inline vec2d vec2d_sub(vec2d a, vec2d b)
{
    return (vec2d){a.x - b.x, a.y - b.y};
}
static inline vec2d vec2d_scale(vec2d v, double factor)
{
    return (vec2d){v.x * factor, v.y * factor};
}
static inline vec2d vec2d_neg(vec2d v)
{
    return (vec2d){-v.x, -v.y};
}
static inline bool vec2d_equal(vec2d a, vec2d b)
{
    return a.x == b.x && a.y == b.y;
}
static inline double dot(vec2d a, vec2d b)
{
    return a.x * b.x + a.y * b.y;
}
static inline double cross(vec2d a, vec2d b)
{
    return a.x * b.y - a.y * b.x;
}

static inline vec2d vec2d_unit(vec2d v)
{
    double length = sqrt(dot(v, v));
    return (vec2d){v.x / length, v.y / length};
}

/* The whole step nearest to a share of a move. */
static inline vec2l share_of_move(vec2l move, double share)
{
    return vec2l_nearest(vec2d_scale(vec2d_of(move), share));
}

/* The whole steps that go at least `length` along a normal. */
static inline vec2l steps_along(vec2d normal, double length)
{
    return vec2l_toward(vec2d_scale(normal, length), normal);
}

static inline bool is_axis_aligned(vec2d direction)
{
    return direction.x == 0 || direction.y == 0;
}

/* The order of equal ways: x before y, and negative before positive. */
static inline bool normal_precedes(vec2d a, vec2d b)
{
    if (fabs(a.x) != fabs(b.x))
        return fabs(a.x) > fabs(b.x);
    return a.x != b.x ? a.x < b.x : a.y < b.y;
}

static inline int32_t millionths(double value)
{
    return (int32_t)round_nearest(value * COLLIDE_ONE);
}
static inline vec2 normal_in_millionths(vec2d normal)
{
    return (vec2){millionths(normal.x), millionths(normal.y)};
}

static inline vec2d direction_normal(collide_direction direction)
{
    return (vec2d){(direction == COLLIDE_PLUS_X) - (direction == COLLIDE_MINUS_X),
                   (direction == COLLIDE_PLUS_Y) - (direction == COLLIDE_MINUS_Y)};
}

static inline vec2l direction_steps(collide_direction direction, int64_t steps)
{
    return (vec2l){steps * ((direction == COLLIDE_PLUS_X) - (direction == COLLIDE_MINUS_X)),
                   steps * ((direction == COLLIDE_PLUS_Y) - (direction == COLLIDE_MINUS_Y))};
}

/* How far a move goes that way. */
static inline int64_t steps_toward(vec2l move, collide_direction direction)
{
    const vec2l unit = direction_steps(direction, 1);
    return move.x * unit.x + move.y * unit.y;
}

/* One of the two that are square to it. */
static inline collide_direction direction_across(collide_direction direction)
{
    return direction == COLLIDE_MINUS_X || direction == COLLIDE_PLUS_X ? COLLIDE_PLUS_Y
                                                                       : COLLIDE_PLUS_X;
}

static inline collide_direction direction_opposite(collide_direction direction)
{
    return (collide_direction)(((direction - 1) ^ 1) + 1);
}

static inline bool direction_is_along_x(collide_direction direction)
{
    return direction == COLLIDE_MINUS_X || direction == COLLIDE_PLUS_X;
}

/* A side is one of the four axis directions, numbered as an AABB's edges are: -x, -y, +x, +y. */
enum { SIDE_ALONG_Y = 1, SIDE_POSITIVE = 2 };

static inline unsigned side_opposite(unsigned side)
{
    return side ^ SIDE_POSITIVE;
}

/* For an axis-aligned normal. */
static inline unsigned side_of(vec2d normal)
{
    return (fabs(normal.x) < fabs(normal.y)) * SIDE_ALONG_Y +
           (normal.x + normal.y > 0) * SIDE_POSITIVE;
}

static inline collide_direction direction_of_side(unsigned side)
{
    return (collide_direction)(COLLIDE_MINUS_X + (side & SIDE_ALONG_Y) * 2 + (side >> 1));
}

static inline vec2d side_normal(unsigned side)
{
    static const vec2d normals[4] = {{-1, 0}, {0, -1}, {1, 0}, {0, 1}};
    return normals[side];
}

#endif
