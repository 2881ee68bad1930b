/* Where the spatial hash files a box. */
#ifndef CORE_INDEX_CELL_BUCKETS_H
#define CORE_INDEX_CELL_BUCKETS_H

#include "service/core/index/cells.h"

/* Each level's cells are four times as wide as the last's. */
static inline unsigned level_shift(uint32_t level)
{
    return 2 * level + 1;
}

/* Neighbours in a row are neighbours in the table, so a search reads few cache lines. */
static inline uint32_t bucket_of(const cell_level *level, int64_t column, int64_t row)
{
    uint64_t scattered = (uint64_t)row * UINT64_C(0x9e3779b97f4a7c15) >> 32;
    return (uint32_t)((uint64_t)column + scattered) & level->mask;
}

static inline const uint32_t *heads_of(const cell_level *level)
{
    return level->heads ? level->heads : &level->only_head;
}

#endif
