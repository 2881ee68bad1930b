#include "service/core/index/sort.h"

#include <stdbool.h>
#include <string.h>

enum { DIGIT_BITS = 11, FEW = 24 };

static void counts_to_starts(uint32_t *counts, size_t buckets)
{
    uint32_t total = 0;
    for (size_t i = 0; i < buckets; i++) {
        uint32_t count = counts[i];
        counts[i] = total;
        total += count;
    }
}

/* No more buckets than items, or clearing them would cost more than the sort. */
static unsigned widest_digit(size_t count)
{
    unsigned bits = bit_length(count);
    return bits < 4 ? 4 : bits > DIGIT_BITS ? DIGIT_BITS : bits;
}

uint64_t *sort_by_bits(uint64_t *values, uint64_t *spare, size_t count, unsigned low_bit,
                       unsigned bits)
{
    unsigned widest = widest_digit(count);
    for (unsigned passes = (bits + widest - 1) / widest; passes > 0; passes--) {
        unsigned digit = (bits + passes - 1) / passes;
        uint64_t mask = ((uint64_t)1 << digit) - 1;
        uint32_t starts[1 << DIGIT_BITS];
        memset(starts, 0, (mask + 1) * sizeof *starts);
        for (size_t i = 0; i < count; i++)
            starts[values[i] >> low_bit & mask]++;
        counts_to_starts(starts, mask + 1);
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
    return a->first < b->first || (a->first == b->first && a->second < b->second);
}

static void insertion_sort(sort_key *keys, size_t count)
{
    for (size_t i = 1; i < count; i++) {
        sort_key key = keys[i];
        size_t at = i;
        for (; at > 0 && key_precedes(&key, &keys[at - 1]); at--)
            keys[at] = keys[at - 1];
        keys[at] = key;
    }
}

static uint64_t key_part(const sort_key *key, bool second)
{
    return second ? key->second : key->first;
}

/* Deals the keys into buckets over the range that they span, until no bucket holds more than a
 * few. Ids may be dense or random, and either way one or two rounds do. */
static void deal(sort_key *keys, sort_key *spare, size_t count, bool second)
{
    uint64_t low = UINT64_MAX;
    uint64_t high = 0;
    for (size_t i = 0; i < count; i++) {
        uint64_t part = key_part(&keys[i], second);
        low = part < low ? part : low;
        high = part > high ? part : high;
    }
    if (low == high) {
        if (!second)
            deal(keys, spare, count, true);
        return;
    }

    unsigned range = bit_length(high - low);
    unsigned digit = widest_digit(count);
    unsigned shift = range > digit ? range - digit : 0;
    size_t buckets = (size_t)((high - low) >> shift) + 1;
    uint32_t ends[1 << DIGIT_BITS];
    memset(ends, 0, buckets * sizeof *ends);
    for (size_t i = 0; i < count; i++)
        ends[(key_part(&keys[i], second) - low) >> shift]++;
    counts_to_starts(ends, buckets);
    for (size_t i = 0; i < count; i++)
        spare[ends[(key_part(&keys[i], second) - low) >> shift]++] = keys[i];
    memcpy(keys, spare, count * sizeof *keys);

    for (size_t bucket = 0, start = 0; bucket < buckets; start = ends[bucket++]) {
        if (ends[bucket] - start > FEW)
            deal(keys + start, spare, ends[bucket] - start, second);
    }
}

void sort_keys(sort_key *keys, sort_key *spare, size_t count)
{
    if (count > FEW)
        deal(keys, spare, count, false);
    insertion_sort(keys, count);
}
