/* Seeded randomness, so that a seed reproduces a run. */
#ifndef TESTS_FAULT_CHANCE_H
#define TESTS_FAULT_CHANCE_H

#include "proto/base/error.h"
#include "proto/model/hash.h"

typedef struct chance {
    uint64_t state;
} chance;

static inline uint64_t chance_below(chance *dice, uint64_t bound)
{
    CHECK(bound > 0);
    return hash_mix(dice->state += UINT64_C(0x9e3779b97f4a7c15)) % bound;
}

static inline bool one_in(chance *dice, uint64_t times)
{
    return chance_below(dice, times) == 0;
}

#endif
