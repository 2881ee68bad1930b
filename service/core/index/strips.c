
#include "service/core/index/sort.h"
#include "service/core/index/strip_keys.h"
#include "service/core/kernels/run.h"

#include <string.h>

enum {
    /* A row's height, in typical boxes. Taller rows repeat fewer entries and take larger boxes, and
     * shorter ones scan fewer. So it follows how many entries a box had to scan the last time. */
    LEAST_ROW_LOG = 3,
    MOST_ROW_LOG = 7,
    FEW_SCANNED = 1,
    MANY_SCANNED = 4,
    FAR_TOO_MANY_SCANNED = 24,
    MOST_ROWS_CROSSED = 3,
    BUCKETS_AN_ENTRY = 2,
    SAMPLES = 64,
    KEYS_AT_ONCE = 256,

};

/* The mean of the sizes' logarithms, which one giant cannot sway. */
static unsigned typical_size_log(box_list list)
{
    size_t stride = list.count / SAMPLES + 1;
    size_t sum = 0;
    size_t seen = 0;
    for (size_t i = 0; i < list.count; i++) {
        if (list.left_out[i])
            continue;
        sum += bit_length((uint64_t)rect_longer_side(list.boxes[i]) / 2);
        seen++;
        i += stride - 1;
    }
    return seen == 0 ? 0 : (unsigned)((sum + seen / 2) / seen);
}

static void cover(strips *index, box_list list, bool portable)
{
    size_t at = 0;
    index->bounds = (rect){INT32_MAX, INT32_MAX, -INT32_MAX, -INT32_MAX};
    WITH_AVX2(portable, cover_eights(index, list, &at));
    for (; at < list.count; at++) {
        if (!list.left_out[at])
            index->bounds = rect_union(index->bounds, list.boxes[at]);
    }
}

static void choose_cells(strips *index, unsigned size_log)
{
    const uint64_t width = (uint64_t)most(rect_width(index->bounds), 0);
    const uint64_t height = (uint64_t)most(rect_height(index->bounds), 0);
    for (size_log = (unsigned)least(size_log, 30);; size_log++) {
        index->column_shift = size_log;
        index->row_shift = size_log + LEAST_ROW_LOG + index->taller;
        index->largest = (int64_t)2 << index->row_shift;
        index->column_bits = bit_length(width >> index->column_shift);
        index->place_bits = index->column_bits + bit_length(height >> index->row_shift);
        if (index->place_bits <= PLACE_BITS)
            return;
    }
}

static bool add_keys(strips *index, rect box, uint32_t who)
{
    if (rect_longer_side(box) >= index->largest)
        return array_push(&index->oversize, who);
    index->widest = most(index->widest, rect_width(box));
    for (int64_t row = row_of(index, box.y0); row <= row_of(index, box.y1); row++) {
        index->sorting[0].items[index->count++] = place_of(index, row, box.x0) << PLACE_BIT | who;
        who |= 1U << WHO_BITS;
    }
    return true;
}

static bool list_keys(strips *index, box_list list, bool portable)
{
    index->widest = 0;
    for (size_t at = 0; at < list.count;) {
        size_t until = (size_t)least((int64_t)list.count, (int64_t)at + KEYS_AT_ONCE);
        if (!array_reserve(&index->sorting[0], index->count +
                                                   (size_t)MOST_ROWS_CROSSED * KEYS_AT_ONCE +
                                                   KERNEL_OVERRUN))
            return false;
        WITH_AVX2(portable,
                  add_key_eights(index, (box_list){list.boxes, list.left_out, until}, &at));
        for (size_t end = (size_t)least((int64_t)until, (int64_t)at + 8); at < end; at++) {
            if (!list.left_out[at] && !add_keys(index, list.boxes[at], (uint32_t)at))
                return false;
        }
    }
    return true;
}

static bool lay_out_columns(strips *index)
{
    int32_t **columns[] = {&index->x0, &index->y0, &index->x1, &index->y1, &index->row};
    size_t stride = index->count + STRIP_PADDING;
    if (!array_reserve(&index->columns, (COUNT_OF(columns) + 1) * stride))
        return false;
    for (size_t i = 0; i <= COUNT_OF(columns); i++) {
        int32_t *column = index->columns.items + i * stride;
        memset(column + index->count, 0xff, STRIP_PADDING * sizeof *column);
        if (i < COUNT_OF(columns))
            *columns[i] = column;
        else
            index->who = (uint32_t *)column;
    }
    return true;
}

/* An upper bound is enough, so every few entries are too. */
static size_t longest_row(const strips *index)
{
    size_t longest = 0;
    for (size_t i = STRIP_PADDING, length = 0; i < index->count; i += STRIP_PADDING) {
        length = index->row[i] == index->row[i - STRIP_PADDING] ? length + STRIP_PADDING : 0;
        longest = length > longest ? length : longest;
    }
    return longest + 2 * (size_t)STRIP_PADDING;
}

static bool lay_out_directory(strips *index)
{
    uint64_t last = place_of(index, row_of(index, index->bounds.y1), index->bounds.x1);
    index->directory_shift = bit_length(last / (BUCKETS_AN_ENTRY * index->count + 1));
    /* A search may ask for the place after the last, and buckets are summed in fours. */
    index->directory.count = (size_t)((last >> index->directory_shift) + 5) / 4 * 4 + 1;
    return array_reserve(&index->directory, index->directory.count);
}

static bool build(strips *index, box_list list, unsigned size_log, const collide_settings *settings)
{
    index->count = index->oversize.count = 0;
    choose_cells(index, size_log);
    bool built = list_keys(index, list, settings->portable) &&
                 (index->count == 0 || (array_reserve(&index->sorting[1], index->count) &&
                                        lay_out_columns(index) && lay_out_directory(index)));
    if (!built)
        index->count = 0;
    if (index->count > 0) {
        strips_arrange(index, list.boxes, settings);
        index->longest_row = longest_row(index);
    }
    return built;
}

/* How many later entries of its row begin before an entry ends, on average. */
static double sample_crowding(const strips *index)
{
    size_t scanned = 0;
    size_t samples = 0;
    for (size_t at = 0; at < index->count; at += index->count / SAMPLES + STRIP_PADDING) {
        samples++;
        for (size_t next = at + 1;
             next < at + 4 * (size_t)FAR_TOO_MANY_SCANNED && index->row[next] == index->row[at] &&
             index->x0[next] <= index->x1[at];
             next++)
            scanned++;
    }
    return samples == 0 ? 0 : (double)scanned / (double)samples;
}

bool strips_build(strips *index, const rect *boxes, const bool *left_out, size_t count,
                  const collide_settings *settings)
{
    const uint32_t cell_size = settings->cell_size;
    box_list list = {boxes, left_out, count};
    unsigned size_log = typical_size_log(list);
    cover(index, list, settings->portable);
    if (cell_size > 0) {
        /* A hint far from the bodies' size could only make a tick crawl. */
        int64_t hinted = (int64_t)bit_length(cell_size / 2) - LEAST_ROW_LOG;
        index->taller = 0;
        return build(index, list,
                     (unsigned)most(clamp(hinted, (int64_t)size_log - 3, size_log + 3), 0),
                     settings);
    }
    if (!build(index, list, size_log, settings))
        return false;
    double crowding = sample_crowding(index);
    if (crowding > FAR_TOO_MANY_SCANNED && index->taller > 0) {
        index->taller = 0;
        return build(index, list, size_log, settings);
    }
    index->taller += crowding < FEW_SCANNED && LEAST_ROW_LOG + index->taller < MOST_ROW_LOG;
    index->taller -= crowding > MANY_SCANNED && index->taller > 0;
    return true;
}

void strips_free(strips *index)
{
    array_free(&index->sorting[0]);
    array_free(&index->sorting[1]);
    array_free(&index->columns);
    array_free(&index->directory);
    array_free(&index->oversize);
    *index = (strips){0};
}
