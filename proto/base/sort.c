#include "proto/base/sort.h"

#include "proto/base/numbers.h"

#include <limits.h>
#include <string.h>

enum { MAX_DIGIT_BITS = 11, FEW = 24 };

static void counts_to_starts(uint32_t *counts, size_t buckets)
{
    uint32_t total = 0;
#pragma GCC unroll 4
    for (size_t i = 0; i < buckets; i++) {
        uint32_t count = counts[i];
        counts[i] = total;
        total += count;
    }
}

/* No more buckets than items, or clearing them would cost more than the sort. */
static unsigned widest_digit(size_t count)
{
    return (unsigned)clamp_l(bit_length(count), 4, MAX_DIGIT_BITS);
}

uint64_t *sort_by_bits(uint64_t *values, uint64_t *spare, size_t count, unsigned low_bit,
                       unsigned bits)
{
    unsigned widest = widest_digit(count);
    for (unsigned passes = (bits + widest - 1) / widest; passes > 0; passes--) {
        unsigned digit = (bits + passes - 1) / passes;
        uint64_t mask = ((uint64_t)1 << digit) - 1;
        uint32_t starts[1 << MAX_DIGIT_BITS];
        memset(starts, 0, (size_t)(mask + 1) * sizeof *starts);
        for (size_t i = 0; i < count; i++)
            starts[values[i] >> low_bit & mask]++;
        counts_to_starts(starts, (size_t)mask + 1);
        for (size_t i = 0; i < count; i++)
            spare[starts[values[i] >> low_bit & mask]++] = values[i];

        uint64_t *sorted = spare;
        spare = values;
        values = sorted;
        low_bit += digit;
        bits -= digit;
    }
    return values;
}

static bool key_precedes(const sort_key *a, const sort_key *b)
{
    return a->key < b->key || (a->key == b->key && a->tie < b->tie);
}

static uint64_t key_part(const sort_key *key, bool by_tie)
{
    return by_tie ? key->tie : key->key;
}

/* Splits the keys into buckets over the range that they span, until no bucket holds more than a
 * few. Ids may be dense or random, and either way one or two rounds do. */
static void split_into_buckets(sort_key *keys, sort_key *spare, size_t count, bool by_tie)
{
    uint64_t low = UINT64_MAX;
    uint64_t high = 0;
    for (size_t i = 0; i < count; i++) {
        uint64_t part = key_part(&keys[i], by_tie);
        low = part < low ? part : low;
        high = part > high ? part : high;
    }
    if (low == high) {
        if (!by_tie)
            split_into_buckets(keys, spare, count, true);
        return;
    }

    unsigned range = bit_length(high - low);
    unsigned digit = widest_digit(count);
    unsigned shift = range > digit ? range - digit : 0;
    size_t buckets = (size_t)((high - low) >> shift) + 1;
    uint32_t ends[1 << MAX_DIGIT_BITS];
    memset(ends, 0, buckets * sizeof *ends);
    for (size_t i = 0; i < count; i++)
        ends[(key_part(&keys[i], by_tie) - low) >> shift]++;
    counts_to_starts(ends, buckets);
    for (size_t i = 0; i < count; i++)
        spare[ends[(key_part(&keys[i], by_tie) - low) >> shift]++] = keys[i];
    memcpy(keys, spare, count * sizeof *keys);

    for (size_t bucket = 0, start = 0; bucket < buckets; start = ends[bucket++]) {
        if (ends[bucket] - start > FEW)
            split_into_buckets(keys + start, spare, ends[bucket] - start, by_tie);
    }
}

void sort_keys(sort_key *keys, size_t count)
{
    if (count > FEW)
        split_into_buckets(keys, keys + count, count, false);
    for (size_t i = 1; i < count; i++) {
        sort_key key = keys[i];
        size_t at = i;
        for (; at > 0 && key_precedes(&key, &keys[at - 1]); at--)
            keys[at] = keys[at - 1];
        keys[at] = key;
    }
}

/* Two rounds on the top bits leave few enough ties for an insertion sort. */
static inline void sort_by_top_bits(hashed_key *keys, hashed_key *spare, size_t count,
                                    unsigned digit)
{
    const unsigned high_shift = 64 - digit;
    const unsigned low_shift = high_shift - digit;
    const size_t buckets = (size_t)1 << digit;
    uint32_t low[1 << MAX_DIGIT_BITS];
    uint32_t high[1 << MAX_DIGIT_BITS];
    memset(low, 0, buckets * sizeof *low);
    memset(high, 0, buckets * sizeof *high);
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++) {
        low[keys[i].key >> low_shift & (buckets - 1)]++;
        high[keys[i].key >> high_shift]++;
    }
    counts_to_starts(low, buckets);
    counts_to_starts(high, buckets);
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++)
        spare[low[keys[i].key >> low_shift & (buckets - 1)]++] = keys[i];
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++)
        keys[high[spare[i].key >> high_shift]++] = spare[i];
}

void sort_hashed_keys(hashed_key *keys, hashed_key *spare, size_t count)
{
    /* A digit that is a whole byte needs no shift. */
    const unsigned digit = (unsigned)min_l((bit_length(count) + 4) / 2, MAX_DIGIT_BITS);
    if (digit == CHAR_BIT - 1 || digit == CHAR_BIT)
        sort_by_top_bits(keys, spare, count, CHAR_BIT);
    else if (count > FEW / 2)
        sort_by_top_bits(keys, spare, count, digit);
    for (size_t i = 1; i < count; i++) {
        if (keys[i].key >= keys[i - 1].key)
            continue;
        hashed_key key = keys[i];
        size_t at = i;
        for (; at > 0 && key.key < keys[at - 1].key; at--)
            keys[at] = keys[at - 1];
        keys[at] = key;
    }
}
