/* The tile look-up for kernels, with an area in each lane. */
#ifndef CORE_BROADPHASE_TILE_LOOKUP_VECTOR_H
#define CORE_BROADPHASE_TILE_LOOKUP_VECTOR_H

#include "service/core/broadphase/tile_lookup.h"
#include "service/core/geometry/aabb_vector.h"

enum { WINDOW_COLUMNS = 4, WINDOW_ROWS = 8 };

/* The cells under each area. */
typedef struct tile_windows {
    vint column, row; /* of the first */
    vint columns;     /* a bit for each that it covers from there */
    vint more_rows;   /* negative if it has no cell */
    vint too_large;   /* and then it has none */
} tile_windows;

SIMD_INLINE vint cells_of(vint step, int32_t from, int32_t until, double per_step, int shift)
{
    vint within = vint_min(vint_max(step, vint_of(from)), vint_of(until - 1)) - from;
    if (shift >= 0)
        return vint_shift_right(within, shift);
    vdouble cells[2];
    EACH_HALF (half)
        cells[half] = (vdouble_of_ints(within, half) + 0.5) * per_step;
    return vint_of_doubles(cells);
}

/* A bit for each of a lane's four bytes that is not zero. The product gathers their top bits. */
SIMD_INLINE vint filled_of_four(vint bytes)
{
    const vuint top_bits = (vuint)(((bytes & 0x7f7f7f7f) + 0x7f7f7f7f) | bytes) & 0x80808080;
    return (vint)(top_bits * 0x00204081 >> 28);
}

/* For the `asked` lanes. The others have nothing filled. */
SIMD_INLINE tile_windows tile_windows_of(const tile_lookup *map, vbox area, vint asked)
{
    const aabb box = map->box;
    tile_windows w = {.column =
                          cells_of(area.x0 - 1, box.x0, box.x1, map->per_step.x, map->shift.x),
                      .row = cells_of(area.y0 - 1, box.y0, box.y1, map->per_step.y, map->shift.y)};
    vint more_columns = cells_of(area.x1, box.x0, box.x1, map->per_step.x, map->shift.x) - w.column;
    vint more_rows = cells_of(area.y1, box.y0, box.y1, map->per_step.y, map->shift.y) - w.row;
    asked &= ~((area.x1 < box.x0) | (area.y1 < box.y0) | (area.x0 > box.x1) | (area.y0 > box.y1));
    w.too_large = asked & ((more_columns >= WINDOW_COLUMNS) | (more_rows >= WINDOW_ROWS));
    w.more_rows = more_rows | ~asked | w.too_large;
    w.columns = 1 | ((more_columns > 0) & 2) | ((more_columns > 1) & 4) | ((more_columns > 2) & 8);
    return w;
}

/* A bit for each cell of a window, WINDOW_COLUMNS to a row. */
SIMD_INLINE vint filled_cells(const tile_lookup *map, const tile_windows *w)
{
    vint filled = {0};
    vint more_rows = w->more_rows;
    vint cell = w->row * (int32_t)map->columns + w->column;
    /* It always reads two rows, as a branch on whether any lane needs the second is unpredictable.
     */
    for (int down = 0; down < 2 || vint_signs(more_rows) != ALL_LANES; down++) {
        vint wants_row = more_rows >= 0;
        filled |= (filled_of_four(vint_gather(map->cells, offsets_from(cell & wants_row))) &
                   w->columns & wants_row)
                  << down * WINDOW_COLUMNS;
        cell += (int32_t)map->columns;
        more_rows -= 1;
    }
    return filled;
}

#endif
