/* The last round of the strips' sort is by the directory's buckets, which fills that as it goes.
 * Where boxes are spread evenly, it is the only round. */
#include "service/core/geometry/quad.h"
#include "service/core/index/sort.h"
#include "service/core/index/strip_keys.h"

/* Each part reads every key to find its own, so a few parts are enough. */
enum { LEAST_KEYS_A_PART = 8192, MOST_PARTS = 4 };

typedef struct arrangement {
    strips *index;
    const rect *boxes;
    const uint64_t *keys;
    uint64_t *sorted;
    unsigned parts;
    bool portable;
} arrangement;

static void fill_columns(const arrangement *whole, size_t at, size_t until)
{
    const strips s = *whole->index;
    WITH_AVX2(whole->portable, fill_column_eights(&s, whole->boxes, &at, until));
    for (; at < until; at++) {
        uint32_t who = s.keys[at] & ((1U << WHO_BITS) - 1);
        s.x0[at] = whole->boxes[who].x0;
        s.y0[at] = whole->boxes[who].y0;
        s.x1[at] = whole->boxes[who].x1;
        s.y1[at] = whole->boxes[who].y1;
        s.who[at] = who | (s.keys[at] >> WHO_BITS & 1 ? STRIP_CONTINUED : 0);
        s.row[at] = (int32_t)(s.keys[at] >> (PLACE_BIT + s.column_bits));
    }
}

static void counts_to_starts(uint32_t *counts, size_t buckets, size_t first)
{
    quad before = quad_of((int32_t)first);
    for (size_t i = 0; i < buckets; i += 4) {
        quad own = quad_load(counts + i);
        quad sums = own + __builtin_shufflevector(quad_of(0), own, 3, 4, 5, 6);
        sums += __builtin_shufflevector(quad_of(0), sums, 2, 3, 4, 5);
        quad_store(counts + i, before + sums - own);
        before += quad_of(sums[3]);
    }
}

/* Dealing the keys moves each bucket's start on to its end, which is the start of the next. */
static void arrange_part(void *argument, unsigned part)
{
    const arrangement *whole = argument;
    const size_t count = whole->index->count;
    const size_t fours = whole->index->directory.count / 4;
    const size_t least_bucket = fours * part / whole->parts * 4;
    const size_t buckets = fours * (part + 1) / whole->parts * 4 - least_bucket;
    const unsigned shift = PLACE_BIT + whole->index->directory_shift;
    const uint64_t *keys = whole->keys;
    uint64_t *sorted = whole->sorted;
    uint32_t *starts = whole->index->directory.items + 1 + least_bucket;
    if (buckets == 0)
        return;
    memset(starts, 0, buckets * sizeof *starts);
    size_t first = 0;
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++) {
        size_t bucket = (keys[i] >> shift) - least_bucket;
        if (bucket < buckets)
            starts[bucket]++;
        else
            first += bucket >> 63;
    }
    counts_to_starts(starts, buckets, first);
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++) {
        size_t bucket = (keys[i] >> shift) - least_bucket;
        if (bucket < buckets)
            sorted[starts[bucket]++] = keys[i];
    }
    fill_columns(whole, first, starts[buckets - 1]);
}

AVX2_TWIN(arrange_part, (void *argument, unsigned part), (argument, part))

void strips_arrange(strips *index, const rect *boxes, const collide_settings *settings)
{
    const collide_workers *workers = &settings->workers;
    const uint64_t *keys = sort_by_bits(index->sorting[0].items, index->sorting[1].items,
                                        index->count, PLACE_BIT, index->directory_shift);
    arrangement whole = {index, boxes,
                         keys,  index->sorting[keys == index->sorting[0].items].items,
                         1,     settings->portable};
    index->keys = whole.sorted;
    index->directory.items[0] = 0;
    if (workers->run)
        whole.parts = (unsigned)most(
            least((int64_t)index->count / LEAST_KEYS_A_PART, least(workers->count, MOST_PARTS)), 1);
    if (whole.parts > 1)
        workers->run(workers->context, KERNEL(arrange_part, settings->portable), &whole,
                     whole.parts);
    else
        KERNEL(arrange_part, settings->portable)(&whole, 0);
}
