#include "service/core/geometry/quad.h"
#include "service/core/index/strip_keys.h"

/* Entries up to this many before or after those wanted are quicker to test than to skip. */
enum { FEW = 16 };

/* Near the first entry at or after a place: no later, or if `after`, no sooner. */
static inline size_t find_place(const strips *index, uint64_t place, bool after)
{
    const uint32_t *bounds = &index->directory.items[place >> index->directory_shift];
    size_t first = bounds[0];
    size_t left = bounds[1] - bounds[0];
    while (left > FEW) {
        size_t half = left / 2;
        bool before = index->keys[first + half - 1] >> PLACE_BIT < place;
        first += before ? half : 0;
        left = before ? left - half : half;
    }
    return after ? first + left : first;
}

/* Reports the entries of one row that meet an area. Those that the
 * search came across in the row above, between two x, are left out. */
static inline bool search_row(const strips *index, int64_t row, rect area, rect above,
                              index_list *found)
{
    size_t at = find_place(
        index, place_of(index, row, most(area.x0 - index->widest, index->bounds.x0)), false);
    size_t end = find_place(index, place_of(index, row, area.x1) + 1, true);
    if (!array_reserve(found, found->count + (end - at) + 8))
        return false;
    for (; at < end; at += 8) {
        unsigned missed = 0;
#pragma GCC unroll 2
        for (size_t i = at; i < at + 8; i += 4) {
            quad x0 = quad_load(index->x0 + i);
            quad x1 = quad_load(index->x1 + i);
            quad apart = (x0 > area.x1) | (x1 < area.x0) | (quad_load(index->y0 + i) > area.y1) |
                         (quad_load(index->y1 + i) < area.y0) |
                         (quad_load(index->row + i) != (int32_t)row);
            quad known = quad_load(index->who + i) & ~((x0 > above.x1) | (x1 < above.x0));
            missed |= quad_signs(apart | known) << (i - at);
        }
        for (unsigned met = missed ^ 0xff; met != 0; met &= met - 1)
            found->items[found->count++] =
                index->who[at + (size_t)__builtin_ctz(met)] & ~STRIP_CONTINUED;
    }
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
        rect part = {(int32_t)x0, bounds.y0, (int32_t)x1, bounds.y1};

        if (!search_row(index, row, part, above, found))
            return false;
        above = part;
        /* Skip empty rows. An entry that starts the next full one was in no row above it. */
        if (last_row - row > FEW) {
            size_t next = find_place(index, place_of(index, row + 1, index->bounds.x0), false);
            while (next < index->count && index->row[next] <= row)
                next++;
            if (next == index->count)
                break;
            row = index->row[next] - 1;
        }
    }
    return true;
}
