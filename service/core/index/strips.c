#include "service/core/geometry/quad.h"
#include "service/core/index/sort.h"
#include "service/core/index/strip_keys.h"

#include <string.h>

enum {
    /* In typical boxes. Taller rows repeat fewer entries, and shorter ones scan fewer. */
    ROW_HEIGHT_LOG = 3,
    OVERSIZE_LOG = ROW_HEIGHT_LOG + 1,
    MOST_ROWS_CROSSED = 3,
    BUCKETS_AN_ENTRY = 2,
    SAMPLES = 64,
    KEYS_AT_ONCE = 256,
 KEY_PADDING = 16,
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

static int64_t row_of(const strips *index, int64_t y)
{
    return (y - index->bounds.y0) >> index->row_shift;
}

static uint64_t place_of(const strips *index, int64_t row, int64_t x)
{
    uint64_t column = (uint64_t)(x - index->bounds.x0) >> index->column_shift;
    return (uint64_t)row << index->column_bits | column;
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
        index->row_shift = size_log + ROW_HEIGHT_LOG;
        index->largest = (int64_t)1 << (size_log + OVERSIZE_LOG);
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
        if (!array_reserve(&index->sorting[0], index->count + (size_t)MOST_ROWS_CROSSED * KEYS_AT_ONCE + KEY_PADDING))
            return false;
        WITH_AVX2(portable, add_key_eights(index, (box_list){list.boxes, list.left_out, until}, &at));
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

static void fill_columns(strips *index, const rect *boxes)
{
    const strips s = *index;
    const uint32_t who_mask = (1U << WHO_BITS) - 1;
    const unsigned row_bit = PLACE_BIT + s.column_bits;
    for (size_t i = 0; i < s.count; i += 4) {
        quad box[4];
        quad who = {0};
        quad row = {0};
#pragma GCC unroll 4
        for (size_t k = 0; k < 4; k++) {
            
            uint64_t key = s.keys[i + k];
            box[k] = quad_load(&boxes[key & who_mask]);
            }
        for (size_t k = 0; k < 4; k++) {
            who[k] = (int32_t)s.keys[i + k];
            row[k] = (int32_t)(s.keys[i + k] >> row_bit);
        }
        quad_transpose(box);
        quad_store(s.x0 + i, box[0]);
        quad_store(s.y0 + i, box[1]);
        quad_store(s.x1 + i, box[2]);
        quad_store(s.y1 + i, box[3]);
        quad_store(s.who + i,
                   (who & (int32_t)who_mask) | (((who & 1 << WHO_BITS) != 0) & INT32_MIN));
        quad_store(s.row + i, row);
    }
    memset(s.row + s.count, 0xff, STRIP_PADDING * sizeof *s.row);

    /* An upper bound is enough, so every few entries are too. */
    size_t longest = 0;
    for (size_t i = STRIP_PADDING, run = 0; i < s.count; i += STRIP_PADDING) {
        run = s.row[i] == s.row[i - STRIP_PADDING] ? run + STRIP_PADDING : 0;
        longest = run > longest ? run : longest;
    }
    index->longest_row = longest + 2 * (size_t)STRIP_PADDING;
}

static bool lay_out_directory(strips *index)
{
    uint64_t last = place_of(index, row_of(index, index->bounds.y1), index->bounds.x1);
    index->directory_shift = bit_length(last / (BUCKETS_AN_ENTRY * index->count + 1));
    index->directory.count = (size_t)(last >> index->directory_shift) + 3;
    return array_reserve(&index->directory, index->directory.count + 3);
}

/* The last round of the sort is by the directory's buckets, which fills that as it goes. Where
 * boxes are spread evenly, it is the only round. */
static void sort_keys_by_place(strips *index)
{
    const size_t count = index->count;
    const uint64_t *keys = sort_by_bits(index->sorting[0].items, index->sorting[1].items, count, PLACE_BIT, index->directory_shift);
    uint64_t *sorted = index->sorting[keys == index->sorting[0].items].items;
    uint32_t *starts = index->directory.items;
    const unsigned shift = PLACE_BIT + index->directory_shift;
    memset(starts, 0, (index->directory.count + 3) * sizeof *starts);
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++)
        starts[(keys[i] >> shift) + 2]++;
    quad before = quad_of(0);
    for (size_t i = 0, buckets = index->directory.count; i < buckets; i += 4) {
        quad sums = quad_load(starts + i);
        sums += __builtin_shufflevector(quad_of(0), sums, 3, 4, 5, 6);
        sums += __builtin_shufflevector(quad_of(0), sums, 2, 3, 4, 5);
        quad_store(starts + i, before + sums);
        before += quad_of(sums[3]);
    }
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++)
        sorted[starts[(keys[i] >> shift) + 1]++] = keys[i];
    memset(sorted + count, 0, KEY_PADDING * sizeof *sorted);
    index->keys = sorted;
}

static void arrange(strips *index, const rect *boxes)
{
    sort_keys_by_place(index);
    fill_columns(index, boxes);
}

AVX2_TWIN(arrange, (strips * index, const rect *boxes), (index, boxes))

bool strips_build(strips *index, const rect *boxes, const bool *left_out, size_t count,
                  uint32_t cell_size, bool portable)
{
    box_list list = {boxes, left_out, count};
    index->count = index->oversize.count = 0;
    unsigned size_log = typical_size_log(list);
    if (cell_size > 0) {
        /* A hint far from the bodies' size could only make a tick crawl. */
        int64_t hinted = (int64_t)bit_length(cell_size / 2) - ROW_HEIGHT_LOG;
        size_log = (unsigned)most(clamp(hinted, (int64_t)size_log - 3, size_log + 3), 0);
    }
    cover(index, list, portable);
    choose_cells(index, size_log);
    bool built = list_keys(index, list, portable) &&
                 (index->count == 0 || (array_reserve(&index->sorting[1], index->count + KEY_PADDING) &&
                                        lay_out_columns(index) && lay_out_directory(index)));
    if (!built)
        index->count = 0;
    if (index->count > 0)
        KERNEL(arrange, portable)(index, boxes);
    return built;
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

static size_t first_at_or_after(const strips *index, uint64_t place)
{
    const uint32_t *bounds = &index->directory.items[place >> index->directory_shift];
    const uint64_t *first = index->keys + bounds[0];
    size_t left = bounds[1] - bounds[0];
    for (; left > 1; left -= left / 2)
        first += first[left / 2 - 1] >> PLACE_BIT < place ? left / 2 : 0;
    return (size_t)(first - index->keys) + (left & (*first >> PLACE_BIT < place));
}

/* Reports the entries from *at on that meet an area in one row, and leaves *at past them. Those
 * that the search came across in the row above, between two x, are left out. */
static bool search_row(const strips *index, size_t *at, uint64_t last, rect area, rect above,
                       index_list *found)
{
    size_t end = first_at_or_after(index, last + 1);
    if (!array_reserve(found, found->count + (end - *at) + 1))
        return false;
    for (size_t i = *at; i < end; i += 4) {
        quad x0 = quad_load(index->x0 + i);
        quad x1 = quad_load(index->x1 + i);
        quad apart = (x0 > area.x1) | (x1 < area.x0) | (quad_load(index->y0 + i) > area.y1) |
                     (quad_load(index->y1 + i) < area.y0);
        quad known = quad_load(index->who + i) & (x0 <= above.x1) & (x1 >= above.x0);
        unsigned met = ~quad_signs(apart | known) & ((1U << least((int64_t)(end - i), 4)) - 1);
        for (; met != 0; met &= met - 1)
            found->items[found->count++] =
                index->who[i + (size_t)__builtin_ctz(met)] & ~STRIP_CONTINUED;
    }
    *at = end;
    return true;
}

bool strips_search(const strips *index, swath area, index_list *found)
{
    rect bounds = swath_bounds(area);
    if (index->count == 0 || !rect_meets(bounds, index->bounds))
        return true;
    int64_t last_row = row_of(index, least(bounds.y1, index->bounds.y1));
    rect above = {INT32_MAX, 0, INT32_MIN, 0};
    for (int64_t row = row_of(index, most(bounds.y0, index->bounds.y0)); row <= last_row; row++) {
        int64_t x0 = most(bounds.x0, index->bounds.x0);
        int64_t x1 = least(bounds.x1, index->bounds.x1);
        int64_t y0 = index->bounds.y0 + (row << index->row_shift);
        swath_narrow(area, y0, y0 + ((int64_t)1 << index->row_shift), &x0, &x1);
        if (x0 > x1)
            continue;
        size_t at = first_at_or_after(
            index, place_of(index, row, most(x0 - index->widest, index->bounds.x0)));
        rect part = {(int32_t)x0, bounds.y0, (int32_t)x1, bounds.y1};
        if (!search_row(index, &at, place_of(index, row, x1), part, above, found))
            return false;
        if (at == index->count)
            break;
        above = part;
        /* Skip empty rows. An entry that starts the next full one was in no row above it. */
        row = most(row, (int64_t)(index->keys[at] >> PLACE_BIT >> index->column_bits) - 1);
    }
    return true;
}
