/* Small arithmetic. The suffix is the type: `l` for 64-bit integers and `d` for doubles. */
#ifndef PROTO_BASE_NUMBERS_H
#define PROTO_BASE_NUMBERS_H

#include <math.h>
#include <stdint.h>

static inline int64_t min_l(int64_t a, int64_t b)
{
    return a < b ? a : b;
}
static inline int64_t max_l(int64_t a, int64_t b)
{
    return a > b ? a : b;
}
static inline int64_t clamp_l(int64_t value, int64_t low, int64_t high)
{
    return min_l(max_l(value, low), high);
}
static inline int64_t abs_l(int64_t value)
{
    return value < 0 ? -value : value;
}
static inline int32_t saturate(int64_t value)
{
    return (int32_t)clamp_l(value, -INT32_MAX, INT32_MAX);
}

/* fmin and fmax are library calls, for the sake of NaNs, which these never get. */
static inline double min_d(double a, double b)
{
    return a < b ? a : b;
}
static inline double max_d(double a, double b)
{
    return a > b ? a : b;
}

/* Halves go away from zero, so that a mirrored scene gives a mirrored result. */
static inline int64_t round_nearest(double value)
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
    return side > 0 ? round_up(value) : side < 0 ? round_down(value) : round_nearest(value);
}

static inline unsigned bit_length(uint64_t value)
{
    return value == 0 ? 0 : 64 - (unsigned)__builtin_clzll(value);
}

#endif
