#include "service/core/index/strips.h"

#include "service/core/index/sort.h"

#include <string.h>

enum {
    WHO_BITS = 22, /* and one above them for STRIP_CONTINUED */
    PLACE_BIT = WHO_BITS + 1,
    PLACE_BITS = 64 - PLACE_BIT,
    ROW_HEIGHT_LOG = 3, /* in typical boxes: taller rows repeat fewer, shorter ones scan fewer */
    OVERSIZE_LOG = 4,
    SAMPLES = 64,
    LOOK_AHEAD = 16,
};

_Static_assert(2 * COLLIDE_MAX_BODIES < 1 << WHO_BITS, "an entry must hold any body's number");

/* The mean of the sizes' logarithms, which one giant cannot sway. */
static unsigned typical_size_log(const rect *boxes, const bool *left_out, size_t count)
{
    size_t stride = count / SAMPLES + 1;
    size_t sum = 0;
    size_t seen = 0;
    for (size_t i = 0; i < count; i++) {
        if (left_out[i])
            continue;
        sum += bit_length((uint64_t)rect_longer_side(boxes[i]) / 2);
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

/* Returns how many bits a place takes. */
static unsigned choose_cells(strips *index, const rect *boxes, const bool *left_out, size_t count,
                             unsigned size_log)
{
    rect bounds = {INT32_MAX, INT32_MAX, -INT32_MAX, -INT32_MAX};
    for (size_t i = 0; i < count; i++) {
        if (!left_out[i])
            bounds = rect_union(bounds, boxes[i]);
    }
    index->bounds = bounds;
    for (;; size_log++) {
        index->column_shift = size_log;
        index->row_shift = size_log + ROW_HEIGHT_LOG;
        index->column_bits = bit_length((uint64_t)most(rect_width(bounds), 0) >> size_log);
        unsigned row_bits = bit_length((uint64_t)most(rect_height(bounds), 0) >> index->row_shift);
        if (index->column_bits + row_bits <= PLACE_BITS)
            return index->column_bits + row_bits;
    }
}

static bool list_entries(strips *index, const rect *boxes, const bool *left_out, size_t count)
{
    const strips layout = *index; /* so that the loop keeps it in registers */
    int64_t largest = (int64_t)1 << (layout.column_shift + OVERSIZE_LOG);
    uint64_t next_row = (uint64_t)1 << (layout.column_bits + PLACE_BIT);
    uint64_t *entries = layout.sorting[0].items;
    size_t listed = 0;
    int64_t widest = 0;
    for (uint32_t i = 0; i < count; i++) {
        rect box = boxes[i];
        if (left_out[i])
            continue;
        if (rect_longer_side(box) > largest) {
            if (!array_push(&index->oversize, i))
                return false;
            continue;
        }
        widest = most(widest, rect_width(box));
        int64_t row = row_of(&layout, box.y0);
        uint64_t entry = place_of(&layout, row, box.x0) << PLACE_BIT | i;
        /* It crosses three rows at most. Writing all three spares a branch. */
        entries[listed] = entry;
        entries[listed + 1] = (entry + next_row) | 1U << WHO_BITS;
        entries[listed + 2] = (entry + 2 * next_row) | 1U << WHO_BITS;
        listed += (size_t)(row_of(&layout, box.y1) - row + 1);
    }
    index->count = listed;
    index->widest = widest;
    return true;
}

static bool fill_columns(strips *index, const rect *boxes)
{
    size_t count = index->count;
    size_t stride = count + STRIP_PADDING;
    if (!array_reserve(&index->columns, 5 * stride))
        return false;
    int32_t *x0 = index->x0 = index->columns.items;
    int32_t *y0 = index->y0 = x0 + stride;
    int32_t *x1 = index->x1 = y0 + stride;
    int32_t *y1 = index->y1 = x1 + stride;
    uint32_t *who = index->who = (uint32_t *)(y1 + stride);
    for (size_t column = 0; column < 5; column++)
        memset(x0 + column * stride + count, 0, STRIP_PADDING * sizeof *x0);

    const uint64_t *keys = index->keys;
    const uint32_t who_mask = (1U << WHO_BITS) - 1;
    unsigned row_bit = PLACE_BIT + index->column_bits;
    for (size_t i = 0; i < count; i++) {
        if (i + LOOK_AHEAD < count)
            __builtin_prefetch(&boxes[keys[i + LOOK_AHEAD] & who_mask]);
        uint32_t number = (uint32_t)keys[i] & who_mask;
        rect box = boxes[number];
        x0[i] = box.x0;
        y0[i] = box.y0;
        x1[i] = box.x1;
        y1[i] = box.y1;
        who[i] = number | (uint32_t)(keys[i] >> WHO_BITS) << 31;
        bool ends_row = i + 1 == count || (keys[i] ^ keys[i + 1]) >> row_bit != 0;
        if (ends_row && !array_push(&index->row_ends, (uint32_t)i + 1))
            return false;
    }
    return true;
}

bool strips_build(strips *index, const rect *boxes, const bool *left_out, size_t count,
                  uint32_t cell_size)
{
    index->count = index->row_ends.count = index->oversize.count = 0;
    unsigned size_log = typical_size_log(boxes, left_out, count);
    if (cell_size > 0) {
        /* A hint far from the bodies' size could only make a tick crawl. */
        int64_t hinted = (int64_t)bit_length(cell_size / 2) - ROW_HEIGHT_LOG;
        size_log = (unsigned)most(clamp(hinted, (int64_t)size_log - 3, size_log + 3), 0);
    }
    unsigned place_bits = choose_cells(index, boxes, left_out, count, size_log);
    bool built = array_reserve(&index->sorting[0], 3 * count) &&
                 list_entries(index, boxes, left_out, count) &&
                 array_reserve(&index->sorting[1], index->count);
    if (built) {
        index->keys = sort_by_bits(index->sorting[0].items, index->sorting[1].items, index->count,
                                   PLACE_BIT, place_bits);
        built = fill_columns(index, boxes);
    }
    if (!built)
        index->count = 0;
    return built;
}

void strips_free(strips *index)
{
    array_free(&index->sorting[0]);
    array_free(&index->sorting[1]);
    array_free(&index->columns);
    array_free(&index->row_ends);
    array_free(&index->oversize);
    *index = (strips){0};
}

static size_t first_at_or_after(const strips *index, size_t from, uint64_t place)
{
    const uint64_t *first = index->keys + from;
    for (size_t left = index->count - from; left > 1; left -= left / 2)
        first += first[left / 2 - 1] >> PLACE_BIT < place ? left / 2 : 0;
    size_t at = (size_t)(first - index->keys);
    return at + (at < index->count && *first >> PLACE_BIT < place);
}

/* Whether the swath's search of the row before this one came across the entry too. */
static bool was_met_above(const strips *index, size_t at, int64_t x0, int64_t x1)
{
    return (index->who[at] & STRIP_CONTINUED) && index->x0[at] <= x1 && index->x1[at] >= x0;
}

bool strips_search(const strips *index, swath area, index_list *found)
{
    rect bounds = swath_bounds(area);
    if (index->count == 0 || !rect_meets(bounds, index->bounds))
        return true;
    int64_t last_row = row_of(index, least(bounds.y1, index->bounds.y1));
    int64_t above_x0 = INT64_MAX;
    int64_t above_x1 = INT64_MIN;
    size_t at = 0;
    for (int64_t row = row_of(index, most(bounds.y0, index->bounds.y0)); row <= last_row; row++) {
        int64_t x0 = most(bounds.x0, index->bounds.x0);
        int64_t x1 = least(bounds.x1, index->bounds.x1);
        int64_t y0 = index->bounds.y0 + (row << index->row_shift);
        swath_narrow(area, y0, y0 + ((int64_t)1 << index->row_shift), &x0, &x1);
        if (x0 > x1)
            continue;
        at = first_at_or_after(index, at,
                               place_of(index, row, most(x0 - index->widest, index->bounds.x0)));
        uint64_t last = place_of(index, row, x1);
        for (; at < index->count && index->keys[at] >> PLACE_BIT <= last; at++) {
            bool meets = (index->x0[at] <= x1) & (index->x1[at] >= x0) &
                         (index->y0[at] <= bounds.y1) & (index->y1[at] >= bounds.y0);
            if (meets && !was_met_above(index, at, above_x0, above_x1) &&
                !array_push(found, index->who[at] & ~STRIP_CONTINUED))
                return false;
        }
        if (at == index->count)
            break;
        above_x0 = x0;
        above_x1 = x1;
        /* Skip empty rows. An entry that starts the next full one was in no row above it. */
        row = most(row, (int64_t)(index->keys[at] >> PLACE_BIT >> index->column_bits) - 1);
    }
    return true;
}
