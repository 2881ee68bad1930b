/* Building the index. */
#include "service/core/broadphase/sweep_and_prune.h"

#include "proto/base/parallel.h"
#include "proto/base/sort.h"

enum {
    /* A row's height in typical boxes, as a power of two. Taller rows repeat fewer entries, and
     * shorter ones scan fewer. So it follows how many entries a box had to scan the last time. */
    MIN_ROW_LOG = 3,
    MAX_ROW_LOG = 7,
    MANY_SCANNED = 2,
    FAR_TOO_MANY_SCANNED = 24,

    MAX_ROWS_CROSSED = 3,
    BUCKETS_AN_ENTRY = 2,
    KEYS_AT_ONCE = 256,

    /* Each part of the sort reads every key to find its own, so a few parts are enough. */
    MIN_KEYS_A_PART = 8192,
    MAX_PARTS = 4,
};

typedef ARRAY(uint64_t) key_array;

/* From a dozen samples in a small world to 64 in a large one. */
static size_t sample_stride(size_t count)
{
    return (size_t)min_l((int64_t)count / 12, (int64_t)count / 64 + 128) + 1;
}

/* The mean of the sizes' logarithms, which one giant cannot sway. */
static unsigned typical_size_log(const sap_input *input)
{
    const size_t stride = sample_stride(input->count);
    size_t sum = 0;
    size_t seen = 0;
    for (size_t i = 0; i < input->count; i += stride) {
        const uint8_t *kept = memchr(input->left_out + i, 0, input->count - i);
        if (!kept)
            break;
        i = (size_t)(kept - input->left_out);
        sum += bit_length((uint64_t)aabb_longer_side(input->boxes[i]) / 2);
        seen++;
    }
    return seen == 0 ? 0 : (unsigned)((sum + seen / 2) / seen);
}

static void find_bounds(sap *index, const sap_input *input)
{
    size_t at = 0;
    index->bounds = (aabb){INT32_MAX, INT32_MAX, -INT32_MAX, -INT32_MAX};
    RUN_KERNEL(input->simd, sap_bounds_kernel, index, input, &at);
    for (; at < input->count; at++) {
        if (!input->left_out[at])
            index->bounds = aabb_union(index->bounds, input->boxes[at]);
    }
}

static void choose_cells(sap *index, unsigned size_log, unsigned taller)
{
    const uint64_t width = (uint64_t)max_l(aabb_width(index->bounds), 0);
    const uint64_t height = (uint64_t)max_l(aabb_height(index->bounds), 0);
    for (size_log = (unsigned)min_l(size_log, 30);; size_log++) {
        index->column_shift = size_log;
        index->row_shift = size_log + MIN_ROW_LOG + taller;
        index->size_limit = (int64_t)2 << index->row_shift;
        index->column_bits = bit_length(width >> index->column_shift);
        index->cell_bits = index->column_bits + bit_length(height >> index->row_shift);
        if (index->cell_bits <= SAP_MAX_CELL_BITS)
            return;
    }
}

static bool add_keys(sap *index, uint64_t *keys, aabb box, uint32_t item)
{
    if (aabb_longer_side(box) >= index->size_limit)
        return array_push(&index->oversize, item);
    index->widest = max_l(index->widest, aabb_width(box));
    for (int64_t row = sap_row_of(index, box.y0); row <= sap_row_of(index, box.y1); row++) {
        keys[index->count++] = sap_cell_of(index, row, box.x0) << SAP_CELL_SHIFT | item;
        item |= 1U << SAP_ITEM_BITS;
    }
    return true;
}

static bool list_keys(sap *index, const sap_input *input, key_array *keys)
{
    index->count = index->oversize.count = 0;
    index->widest = 0;
    if (!array_reserve(keys, input->count + input->count / 4 + SIMD_PADDING))
        return false;
    for (size_t at = 0; at < input->count;) {
        size_t until = (size_t)min_l((int64_t)input->count, (int64_t)at + KEYS_AT_ONCE);
        if (!array_reserve(keys, index->count + MAX_ROWS_CROSSED * (until - at) + SIMD_PADDING))
            return false;
        RUN_KERNEL(input->simd, sap_keys_kernel, index, input, keys->items, &at, until);
        for (size_t end = (size_t)min_l((int64_t)until, (int64_t)at + SIMD_PADDING); at < end;
             at++) {
            if (!input->left_out[at] &&
                !add_keys(index, keys->items, input->boxes[at], (uint32_t)at))
                return false;
        }
    }
    return true;
}

static bool allocate(sap *index, arena *memory)
{
    uint64_t last_cell = sap_cell_of(index, sap_row_of(index, index->bounds.y1), index->bounds.x1);
    index->directory_shift = bit_length(last_cell / (BUCKETS_AN_ENTRY * index->count + 1));
    /* A search may ask for the cell after the last, and buckets are summed in fours. */
    index->buckets = (size_t)((last_cell >> index->directory_shift) + 5) / 4 * 4;
    index->directory = arena_take(memory, index->buckets + 1, sizeof *index->directory);

    int32_t **arrays[] = {&index->x0, &index->y0,  &index->x1,
                          &index->y1, &index->row, (int32_t **)&index->item};
    size_t stride = index->count + SAP_PADDING;
    int32_t *values = arena_take(memory, COUNT_OF(arrays) * stride, sizeof *values);
    for (size_t i = 0; values && i < COUNT_OF(arrays); i++) {
        int32_t *first = values + i * stride;
        memcpy(arrays[i], &first, sizeof first);
        memset(first + index->count, 0xff, SAP_PADDING * sizeof *first);
    }
    return index->directory && values;
}

/* ---- The last round of the sort, which fills the directory as it goes ---- */

typedef struct sort_round {
    const sap *index;
    const sap_input *input;
    const uint64_t *keys;
    uint64_t *sorted;
} sort_round;

static void fill_entries(const sort_round *round, size_t at, size_t until)
{
    const sap s = *round->index;
    RUN_KERNEL(round->input->simd, sap_entries_kernel, &s, round->input->boxes, round->sorted, &at,
               until);
    for (; at < until; at++) {
        uint64_t key = round->sorted[at];
        uint32_t item = key & ((1U << SAP_ITEM_BITS) - 1);
        aabb box = round->input->boxes[item];
        s.x0[at] = box.x0;
        s.y0[at] = box.y0;
        s.x1[at] = box.x1;
        s.y1[at] = box.y1;
        s.item[at] = item | (key >> SAP_ITEM_BITS & 1 ? SAP_CONTINUED : 0);
        s.row[at] = (int32_t)(key >> (SAP_CELL_SHIFT + s.column_bits));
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

/* Placing the keys moves each bucket's start on to its end, which is the start of the next. */
static void sort_all_buckets(const uint64_t *keys, size_t count, unsigned shift, uint32_t *starts,
                             size_t buckets, uint64_t *sorted)
{
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++)
        starts[keys[i] >> shift]++;
    counts_to_starts(starts, buckets, 0);
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++) {
        const uint64_t key = keys[i];
        sorted[starts[key >> shift]++] = key;
    }
}

/* The same for one part, which must pick its own keys out of them all. */
static void sort_buckets(void *context, unsigned part, size_t first_bucket, size_t end_bucket)
{
    (void)part;
    const sort_round *round = context;
    const size_t count = round->index->count;
    const uint64_t buckets = end_bucket - first_bucket;
    const unsigned shift = SAP_CELL_SHIFT + round->index->directory_shift;
    const uint64_t *keys = round->keys;
    uint64_t *sorted = round->sorted;
    uint32_t *starts = round->index->directory + 1 + first_bucket;
    if (buckets == 0)
        return;

    memset(starts, 0, (size_t)buckets * sizeof *starts);
    size_t first = 0;
    if (buckets == round->index->buckets) {
        sort_all_buckets(keys, count, shift, starts, (size_t)buckets, sorted);
        fill_entries(round, 0, count);
        return;
    }
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++) {
        uint64_t bucket = (keys[i] >> shift) - first_bucket;
        if (bucket < buckets)
            starts[bucket]++;
        else
            first += (size_t)(bucket >> 63);
    }
    counts_to_starts(starts, (size_t)buckets, first);
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++) {
        uint64_t bucket = (keys[i] >> shift) - first_bucket;
        if (bucket < buckets)
            sorted[starts[bucket]++] = keys[i];
    }
    fill_entries(round, first, starts[buckets - 1]);
}

static void sort_entries(sap *index, const sap_input *input, uint64_t *keys, uint64_t *spare)
{
    const uint64_t *partly =
        sort_by_bits(keys, spare, index->count, SAP_CELL_SHIFT, index->directory_shift);
    sort_round round = {index, input, partly, partly == keys ? spare : keys};
    int64_t threads =
        input->workers && input->workers->run ? min_l(input->workers->count, MAX_PARTS) : 1;
    index->directory[0] = 0;
    parallel_for(input->workers,
                 (unsigned)max_l(min_l((int64_t)index->count / MIN_KEYS_A_PART, threads), 1),
                 index->buckets, sort_buckets, &round);
}

/* An upper bound is enough, so it looks only at every few entries. */
static size_t longest_row(const sap *index)
{
    size_t longest = 0;
    for (size_t i = SAP_PADDING, length = 0; i < index->count; i += SAP_PADDING) {
        length = index->row[i] == index->row[i - SAP_PADDING] ? length + SAP_PADDING : 0;
        longest = length > longest ? length : longest;
    }
    return longest + 2 * (size_t)SAP_PADDING;
}

static bool build(sap *index, const sap_input *input, unsigned size_log, arena *memory,
                  arena *scratch)
{
    key_array keys = {.memory = &scratch->memory};
    choose_cells(index, size_log, *input->taller);
    bool listed = list_keys(index, input, &keys);
    if (listed && index->count == 0)
        return true;
    uint64_t *spare = listed ? arena_take(scratch, index->count, sizeof *spare) : NULL;
    if (!spare || !allocate(index, memory)) {
        index->count = 0;
        return false;
    }
    sort_entries(index, input, keys.items, spare);
    index->longest_row = longest_row(index);
    return true;
}

/* How many later entries of its row begin before an entry ends, on average. */
static double sample_crowding(const sap *index)
{
    size_t scanned = 0;
    size_t samples = 0;
    for (size_t at = 0; at < index->count; at += sample_stride(index->count)) {
        samples++;
        for (size_t next = at + 1;
             next < at + 4 * (size_t)FAR_TOO_MANY_SCANNED && index->row[next] == index->row[at] &&
             index->x0[next] <= index->x1[at];
             next++)
            scanned++;
    }
    return samples == 0 ? 0 : (double)scanned / (double)samples;
}

bool sap_build(sap *index, const sap_input *input, arena *memory, arena *scratch)
{
    *index = (sap){.oversize.memory = &memory->memory};
    if (input->count == 0)
        return true;
    unsigned size_log = typical_size_log(input);
    unsigned *taller = input->taller;
    find_bounds(index, input);
    if (input->cell_size > 0) {
        /* A hint far from the bodies' size could only make a tick crawl. */
        int64_t hinted = (int64_t)bit_length(input->cell_size / 2) - MIN_ROW_LOG;
        *taller = 0;
        return build(index, input,
                     (unsigned)max_l(clamp_l(hinted, (int64_t)size_log - 3, size_log + 3), 0),
                     memory, scratch);
    }

    if (!build(index, input, size_log, memory, scratch))
        return false;
    double crowding = sample_crowding(index);
    if (crowding > FAR_TOO_MANY_SCANNED && *taller > 0) {
        *taller = 0;
        return build(index, input, size_log, memory, scratch);
    }
    *taller += crowding < MANY_SCANNED / 4.0 && MIN_ROW_LOG + *taller < MAX_ROW_LOG;
    *taller -= crowding > MANY_SCANNED && *taller > 0;
    return true;
}
