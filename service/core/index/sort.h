/* Sorting in linear time, with scratch space that the caller keeps. */
#ifndef CORE_INDEX_SORT_H
#define CORE_INDEX_SORT_H

#include <stddef.h>
#include <stdint.h>

/* Orders values by `bits` bits from `low_bit` up, keeping equal ones in order. Returns whichever
 * of the two arrays holds the result. */
uint64_t *sort_by_bits(uint64_t *values, uint64_t *spare, size_t count, unsigned low_bit,
                       unsigned bits);

/* Something to be put in order of one id, and then of another. */
typedef struct sort_key {
    uint64_t first, second;
    uint32_t item;
} sort_key;

/* Leaves the result in `keys`. */
void sort_keys(sort_key *keys, sort_key *spare, size_t count);

static inline unsigned bit_length(uint64_t value)
{
    return value == 0 ? 0 : 64 - (unsigned)__builtin_clzll(value);
}

#endif
