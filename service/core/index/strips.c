#include "service/core/index/strips.h"

#include "service/core/geometry/quad.h"
#include "service/core/index/sort.h"

#include <string.h>

enum {
    WHO_BITS = 22, /* and one above them for STRIP_CONTINUED */
    PLACE_BIT = WHO_BITS + 1,
    PLACE_BITS = 64 - PLACE_BIT,
    ROW_HEIGHT_LOG = 3, /* in typical boxes: taller rows repeat fewer, shorter ones scan fewer */
    OVERSIZE_LOG = 4,
    SAMPLES = 64,
    LOOK_AHEAD = 24,
    KEY_PADDING = LOOK_AHEAD + 4,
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
    const quad nothing = quad_of(-INT32_MAX);
    quad outermost = nothing;
    for (size_t i = 0; i < count; i++) {
        if (!left_out[i])
            outermost = quad_most(outermost, quad_outward(quad_load(&boxes[i])));
    }
    quad_store(&index->bounds, quad_outward(outermost));
    rect bounds = index->bounds;
    for (size_log = (unsigned)least(size_log, 30);; size_log++) {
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
    const uint32_t left = (uint32_t)index->bounds.x0;
    const uint32_t top = (uint32_t)index->bounds.y0;
    const unsigned column_shift = index->column_shift;
    const unsigned row_shift = index->row_shift;
    const uint64_t largest = (uint64_t)1 << (column_shift + OVERSIZE_LOG);
    const uint64_t next_row = (uint64_t)1 << (index->column_bits + PLACE_BIT);
    uint64_t *next = index->sorting[0].items;
    uint32_t widest = 0;
    for (uint32_t i = 0; i < count; i++) {
        if (left_out[i])
            continue;
        const rect *box = &boxes[i];
        uint32_t width = (uint32_t)box->x1 - (uint32_t)box->x0;
        if ((width | ((uint32_t)box->y1 - (uint32_t)box->y0)) >= largest) {
            if (!array_push(&index->oversize, i))
                return false;
            continue;
        }
        widest = width > widest ? width : widest;
        uint64_t row = (uint64_t)((uint32_t)box->y0 - top) >> row_shift;
        uint64_t column = (uint64_t)((uint32_t)box->x0 - left) >> column_shift;
        uint64_t entry = row * next_row + (column << PLACE_BIT) + i;
        /* It crosses three rows at most. Writing all three spares a branch. */
        next[0] = entry;
        next[1] = entry + next_row + (1U << WHO_BITS);
        next[2] = entry + 2 * next_row + (1U << WHO_BITS);
        next += ((uint64_t)((uint32_t)box->y1 - top) >> row_shift) - row + 1;
    }
    index->count = (size_t)(next - index->sorting[0].items);
    index->widest = widest;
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
            __builtin_prefetch(&boxes[s.keys[i + k + LOOK_AHEAD] & who_mask]);
            uint64_t key = s.keys[i + k];
            box[k] = quad_load(&boxes[key & who_mask]);
            who[k] = (int32_t)key;
            row[k] = (int32_t)(key >> row_bit);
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

static bool lay_out_directory(strips *index, unsigned place_bits)
{
    unsigned bits = (unsigned)least(bit_length(index->count / 8), place_bits);
    index->directory_shift = place_bits - bits;
    index->directory.count = ((size_t)1 << bits) + 2;
    return array_reserve(&index->directory, index->directory.count);
}

static void fill_directory(strips *index)
{
    uint32_t *starts = index->directory.items;
    const uint64_t *keys = index->keys;
    const unsigned shift = PLACE_BIT + index->directory_shift;
    memset(starts, 0, index->directory.count * sizeof *starts);
    for (uint32_t i = 0, count = (uint32_t)index->count; i < count; i++)
        starts[(keys[i] >> 1 >> (shift - 1)) + 1] = i + 1;
    for (size_t i = 1, count = index->directory.count; i < count; i++)
        starts[i] = starts[i] > starts[i - 1] ? starts[i] : starts[i - 1];
}

static bool build(strips *index, const rect *boxes, const bool *left_out, size_t count,
                  uint32_t cell_size)
{
    index->count = index->oversize.count = 0;
    unsigned size_log = typical_size_log(boxes, left_out, count);
    if (cell_size > 0) {
        /* A hint far from the bodies' size could only make a tick crawl. */
        int64_t hinted = (int64_t)bit_length(cell_size / 2) - ROW_HEIGHT_LOG;
        size_log = (unsigned)most(clamp(hinted, (int64_t)size_log - 3, size_log + 3), 0);
    }
    unsigned place_bits = choose_cells(index, boxes, left_out, count, size_log);
    if (!array_reserve(&index->sorting[0], 3 * count + KEY_PADDING) ||
        !list_entries(index, boxes, left_out, count) ||
        !array_reserve(&index->sorting[1], index->count + KEY_PADDING) || !lay_out_columns(index) ||
        !lay_out_directory(index, place_bits)) {
        index->count = 0;
        return false;
    }
    uint64_t *keys = sort_by_bits(index->sorting[0].items, index->sorting[1].items, index->count,
                                  PLACE_BIT, place_bits);
    memset(keys + index->count, 0, KEY_PADDING * sizeof *keys);
    index->keys = keys;
    fill_columns(index, boxes);
    fill_directory(index);
    return true;
}

static void build_into(strips *index, const rect *boxes, const bool *left_out, size_t count,
                       uint32_t cell_size, bool *built)
{
    *built = build(index, boxes, left_out, count, cell_size);
}

AVX2_TWIN(build_into,
          (strips * index, const rect *boxes, const bool *left_out, size_t count,
           uint32_t cell_size, bool *built),
          (index, boxes, left_out, count, cell_size, built))

bool strips_build(strips *index, const rect *boxes, const bool *left_out, size_t count,
                  uint32_t cell_size, bool portable)
{
    bool built;
    KERNEL(build_into, portable)(index, boxes, left_out, count, cell_size, &built);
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
