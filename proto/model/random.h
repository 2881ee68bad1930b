/* Seeded random numbers (SplitMix64) for benchmarks and tests: the same on every machine.
 * Draw at most once in an expression, since C leaves the order of evaluation open. */
#ifndef PROTO_MODEL_RANDOM_H
#define PROTO_MODEL_RANDOM_H

#include "proto/model/hash.h"

typedef struct dice {
    uint64_t state;
} dice;

static inline uint64_t dice_next(dice *d)
{
    return hash_mix(d->state += UINT64_C(0x9e3779b97f4a7c15));
}

static inline uint32_t dice_below(dice *d, uint64_t bound)
{
    return (uint32_t)((dice_next(d) >> 32) * bound >> 32);
}

/* Both ends are included. */
static inline int32_t dice_between(dice *d, int32_t least, int32_t most)
{
    return (int32_t)(least + (int64_t)dice_below(d, (uint64_t)((int64_t)most - least + 1)));
}

static inline bool dice_one_in(dice *d, uint32_t odds)
{
    return dice_below(d, odds) == 0;
}

/* From 0 up to, but not including, 1. */
static inline double dice_fraction(dice *d)
{
    return (double)(dice_next(d) >> 11) * 0x1p-53;
}

#endif
