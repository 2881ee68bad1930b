/* Radix sorts, which take linear time. Each needs a spare array as long as the one that it sorts.
 */
#ifndef PROTO_BASE_SORT_H
#define PROTO_BASE_SORT_H

#include "proto/base/arena.h"

/* Orders values by `bits` bits from `low_bit` up, keeping equal ones in order. Returns whichever
 * of the two arrays holds the result. */
uint64_t *sort_by_bits(uint64_t *values, uint64_t *spare, size_t count, unsigned low_bit,
                       unsigned bits);

/* Stands for an item that is to be put in order of `key`, and then of `tie`. */
typedef struct sort_key {
    uint64_t key, tie;
    uint32_t item;
} sort_key;

/* Room for `count` keys, and after them the spare array. NULL if memory is short. */
static inline sort_key *sort_keys_in(arena *scratch, size_t count)
{
    return arena_take(scratch, 2 * count, sizeof(sort_key));
}

/* For keys from sort_keys_in, with room for `count` or more. */
void sort_keys(sort_key *keys, size_t count);

/* A value whose key is a hash, and so evenly spread. */
typedef struct hashed_key {
    uint64_t key, value;
} hashed_key;

/* Leaves the result in `keys`. */
void sort_hashed_keys(hashed_key *keys, hashed_key *spare, size_t count);

#endif
