/* A rectangle in one vector register, for the loops that see every moving body. The compiler
 * turns these into SSE2 or NEON. Nothing here saturates, so callers keep well inside 32 bits. */
#ifndef CORE_GEOMETRY_QUAD_H
#define CORE_GEOMETRY_QUAD_H

#include "service/core/geometry/plane.h"

#include <string.h>

#if defined(__SSE2__)
#include <emmintrin.h>
#endif

/* x0, y0, x1, y1; or one value for each way: -x, -y, +x, +y. */
typedef int32_t quad __attribute__((vector_size(16)));

enum { WAY_BACK = 2 }; /* way ^ WAY_BACK is the opposite way */

static const quad LOW_EDGES = {-1, -1, 0, 0};

static inline quad quad_load(const void *four)
{
    quad q;
    memcpy(&q, four, sizeof q);
    return q;
}

static inline void quad_store(void *four, quad q)
{
    memcpy(four, &q, sizeof q);
}

static inline rect rect_of(quad box)
{
    return (rect){box[0], box[1], box[2], box[3]};
}

static inline quad quad_of(int32_t value)
{
    return (quad){value, value, value, value};
}

/* x, y, x, y */
static inline quad quad_of_vec(const vec *v)
{
    typedef int64_t twice __attribute__((vector_size(16)));
    int64_t bits;
    memcpy(&bits, v, sizeof bits);
    return (quad)(twice){bits, bits};
}

static inline void quad_store_vec(vec *v, quad q)
{
    memcpy(v, &q, sizeof *v);
}

static inline quad quad_halves_swapped(quad q)
{
    return __builtin_shufflevector(q, q, 2, 3, 0, 1);
}

/* Lane by lane, which compilers know for one instruction where there is one. */
static inline quad quad_least(quad a, quad b)
{
    for (int i = 0; i < 4; i++)
        a[i] = a[i] < b[i] ? a[i] : b[i];
    return a;
}

static inline quad quad_most(quad a, quad b)
{
    for (int i = 0; i < 4; i++)
        a[i] = a[i] > b[i] ? a[i] : b[i];
    return a;
}

/* A bit for each negative lane; a comparison's true lanes are negative. */
static inline unsigned quad_signs(quad q)
{
#if defined(__SSE2__)
    return (unsigned)_mm_movemask_ps((__m128)q);
#else
    return (unsigned)(q[0] < 0) | (unsigned)(q[1] < 0) << 1 | (unsigned)(q[2] < 0) << 2 |
           (unsigned)(q[3] < 0) << 3;
#endif
}

/* Turns edges into how far out each lies, and back. Of a move: how far it goes each way. */
static inline quad quad_outward(quad q)
{
    return (q ^ LOW_EDGES) - LOW_EDGES;
}

/* How far `mover` must go each way to leave `other`. All four are positive if they overlap. */
static inline quad quad_exits(quad mover, quad other)
{
    return quad_outward(other - quad_halves_swapped(mover));
}

/* As rect_meets. */
static inline bool quads_meet(quad a, quad b)
{
    return quad_signs(__builtin_shufflevector(a, b, 0, 1, 4, 5) >
                      __builtin_shufflevector(a, b, 6, 7, 2, 3)) == 0;
}

/* As boxes_point, in the first two lanes. */
static inline quad quads_point(quad a, quad b)
{
    quad low = quad_most(a, b);
    quad high = quad_halves_swapped(quad_least(a, b));
    quad below = (low & high) + ((low ^ high) >> 1);
    return below + ((low ^ high) & 1 & below >> 31);
}

static inline bool exits_overlap(quad exits)
{
    return quad_signs(exits > quad_of(0)) == 15;
}

/* Along an edge or deeper, but not corner to corner. */
static inline bool exits_touch(quad exits)
{
    unsigned flush = quad_signs(exits == quad_of(0));
    return (quad_signs(exits) | (flush & (flush - 1))) == 0;
}

/* One of quad_exits, for boxes of any size. */
static inline int64_t exit_of(rect mover, rect other, unsigned way)
{
    const int64_t exits[4] = {(int64_t)mover.x1 - other.x0, (int64_t)mover.y1 - other.y0,
                              (int64_t)other.x1 - mover.x0, (int64_t)other.y1 - mover.y0};
    return exits[way];
}

static inline unsigned way_of(real normal)
{
    return (fabs(normal.x) < fabs(normal.y)) + (normal.x + normal.y > 0) * WAY_BACK;
}

static inline real way_normal(unsigned way)
{
    double sign = way & WAY_BACK ? 1 : -1;
    return way & 1 ? (real){0, sign} : (real){sign, 0};
}

#endif
