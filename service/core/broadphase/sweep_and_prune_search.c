/* Finding the index's pairs, and what meets an area. */
#include "service/core/broadphase/sweep_and_prune.h"

/* Up to this many entries or rows are quicker to test than to skip. */
enum { FEW = 16 };

void sap_find_pairs(const sap *index, simd_level simd, size_t *at, size_t until, sap_pairs *found)
{
    found->count = 0;
    RUN_KERNEL(simd, sap_pairs_kernel, index, at, until, found);
    const sap s = *index;
    size_t count = found->count;
    size_t own = *at;
    for (; own < until && count < SAP_ENOUGH_PAIRS; own++) {
        /* Entries are sorted only by column, so a scan runs to the end of its box's last one. */
        uint64_t last_column = sap_column_of(&s, s.x1[own]);
        for (size_t other = own + 1;
             s.row[other] == s.row[own] && sap_column_of(&s, s.x0[other]) <= last_column; other++) {
            found->a[count] = s.item[own] & ~SAP_CONTINUED;
            found->b[count] = s.item[other] & ~SAP_CONTINUED;
            /* Two that both began in earlier rows have met there already. */
            count += (s.x0[other] <= s.x1[own]) & (s.x0[own] <= s.x1[other]) &
                     (s.y0[other] <= s.y1[own]) & (s.y0[own] <= s.y1[other]) &
                     !(s.item[own] & s.item[other] & SAP_CONTINUED);
        }
    }
    found->count = count;
    *at = own;
}

/* Near the first entry at or after a cell: no later than it, or if `after`, no sooner. */
static inline size_t find_cell(const sap *index, uint64_t cell, bool after)
{
    const uint32_t *bounds = &index->directory[cell >> index->directory_shift];
    size_t first = bounds[0];
    size_t left = bounds[1] - bounds[0];
    while (left > FEW) {
        size_t half = left / 2;
        size_t middle = first + half - 1;
        bool before = sap_cell_of(index, index->row[middle], index->x0[middle]) < cell;
        first += before ? half : 0;
        left = before ? left - half : half;
    }
    return after ? first + left : first;
}

/* Reports the entries of one row that meet an area, but not those that the search has found in the
 * row above. */
static inline bool search_row(const sap *index, int64_t row, aabb area, aabb above,
                              index_array *found)
{
    size_t at = find_cell(
        index, sap_cell_of(index, row, max_l(area.x0 - index->widest, index->bounds.x0)), false);
    size_t end = find_cell(index, sap_cell_of(index, row, area.x1) + 1, true);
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
            quad known = quad_load(index->item + i) & ~((x0 > above.x1) | (x1 < above.x0));
            missed |= quad_signs(apart | known) << (i - at);
        }
        for (unsigned met = missed ^ 0xff; met != 0; met &= met - 1)
            found->items[found->count++] =
                index->item[at + (size_t)__builtin_ctz(met)] & ~SAP_CONTINUED;
    }
    return true;
}

bool sap_search(const sap *index, const swept_aabb *area, index_array *found)
{
    aabb bounds = swept_bounds(*area);
    if (index->count == 0 || !aabb_meets(bounds, index->bounds))
        return true;
    int64_t last_row = sap_row_of(index, min_l(bounds.y1, index->bounds.y1));
    aabb above = {INT32_MAX, 0, INT32_MIN, 0};
    for (int64_t row = sap_row_of(index, max_l(bounds.y0, index->bounds.y0)); row <= last_row;
         row++) {
        int64_t x0 = max_l(bounds.x0, index->bounds.x0);
        int64_t x1 = min_l(bounds.x1, index->bounds.x1);
        int64_t y0 = index->bounds.y0 + (row << index->row_shift);
        swept_narrow(area, y0, y0 + ((int64_t)1 << index->row_shift), &x0, &x1);
        if (x0 > x1)
            continue;
        aabb part = {(int32_t)x0, bounds.y0, (int32_t)x1, bounds.y1};
        if (!search_row(index, row, part, above, found))
            return false;
        above = part;

        /* Skip empty rows. An entry that starts the next full one was in no row above it. */
        if (last_row - row > FEW) {
            size_t next = find_cell(index, sap_cell_of(index, row + 1, index->bounds.x0), false);
            while (next < index->count && index->row[next] <= row)
                next++;
            if (next == index->count)
                break;
            row = index->row[next] - 1;
        }
    }
    return true;
}
