#include "service/core/kernels/agent_kernels.h"
#include "service/core/kernels/eight.h"

#if HAVE_AVX2
/* The twin of `cell_of` in terrain.c. */
IN_KERNEL eight cells_of(eight step, int32_t low, int32_t high, divisor by)
{
    __m256i within = (__m256i)(least8(most8(step, eight_of(low)), eight_of(high)) - low);
    __m256i factor = (__m256i)eight_of((int32_t)by.factor);
    __m256i shift = _mm256_set1_epi64x(by.shift);
    __m256i even = _mm256_srlv_epi64(_mm256_mul_epu32(within, factor), shift);
    __m256i odd = _mm256_srlv_epi64(_mm256_mul_epu32(_mm256_srli_epi64(within, 32), factor), shift);
    return (eight)(even | _mm256_slli_epi64(odd, 32));
}

/* The cells under eight areas. */
typedef struct windows {
    eight column, row, filled;
    eight too_large;
} windows;

/* A bit for each of four cells in a row that is filled and has its bit in `wanted`. */
IN_KERNEL eight filled_of_four(const terrain_map *map, eight first_cell, eight wanted)
{
    eight_words firsts = words_of(first_cell);
    int32_t four[8];
    EACH_OF_EIGHT(i)
    memcpy(&four[i], map->cells + firsts.at[i], sizeof four[i]);
    __m256i bytes =
        _mm256_setr_epi32(four[0], four[1], four[2], four[3], four[4], four[5], four[6], four[7]);
    __m256i bits =
        _mm256_andnot_si256(_mm256_cmpeq_epi8(bytes, _mm256_setzero_si256()), (__m256i)wanted);
    return (eight)_mm256_madd_epi16(_mm256_maddubs_epi16(bits, _mm256_set1_epi8(1)),
                                    _mm256_set1_epi16(1));
}

IN_KERNEL windows windows_of(const terrain_map *map, four_columns area, eight counted)
{
    const rect steps = map->steps;
    windows w = {cells_of(area.c0 - 1, steps.x0, steps.x1, map->by_width),
                 cells_of(area.c1 - 1, steps.y0, steps.y1, map->by_height),
                 {0},
                 {0}};
    eight more_columns = cells_of(area.c2, steps.x0, steps.x1, map->by_width) - w.column;
    eight more_rows = cells_of(area.c3, steps.y0, steps.y1, map->by_height) - w.row;
    counted &= ~((area.c2 < steps.x0) | (area.c3 < steps.y0) | (area.c0 > steps.x1 + 1) |
                 (area.c1 > steps.y1 + 1));
    w.too_large = counted & ((more_columns >= WINDOW_WIDTH) | (more_rows >= WINDOW_HEIGHT));
    more_rows |= ~counted | w.too_large;
    eight wanted = 0x08040201 &
                   ~(eight)_mm256_sllv_epi32((__m256i)eight_of(-256), (__m256i)(more_columns << 3));
    eight cell = w.row * (int32_t)map->columns + w.column;
    /* Always two rows, as a branch on whether any needs the second would be a coin toss. */
    for (int down = 0; down < 2 || signs(more_rows) != 0xff; down++) {
        eight wants_row = more_rows >= 0;
        w.filled |= filled_of_four(map, cell & wants_row, wanted & wants_row)
                    << down * WINDOW_WIDTH;
        cell += (int32_t)map->columns;
        more_rows -= 1;
    }
    return w;
}

IN_KERNEL void append_windows(among_tiles *tiled, eight agents, const windows *w, eight where)
{
    choice chosen = choice_of(where);
    size_t count = tiled->agents.count;
    store8(tiled->agents.items + count, chosen_first(agents, chosen));
    store8(tiled->column + count, chosen_first(w->column, chosen));
    store8(tiled->row + count, chosen_first(w->row, chosen));
    store8(tiled->filled + count, chosen_first(w->filled, chosen));
    tiled->agents.count = count + chosen.count;
}

/* Those for whom the terrain is all that there is, and whose move is one straight line. */
IN_KERNEL eight are_ordinary(const tick *t, uint32_t first, four_columns marks, four_columns reach)
{
    eight outermost = most8(most8(-reach.c0, -reach.c1), most8(reach.c2, reach.c3));
    eight ordinary = has_none(marks.c2, NEAR_ANY | BY_BARRIER | STRAY | DRIFTED | JUMPED) &
                     has_none(marks.c3, IS_AWKWARD | IS_CHILD) &
                     (outermost < COLLIDE_MAX_COORDINATE + 1) &
                     ~((marks.c3 & 7 << RESPONSE_SHIFT) == COLLIDE_SLIDE_XY << RESPONSE_SHIFT);
    if (t->terrain.has_others)
        ordinary &=
            (eight)_mm256_cvtepu8_epi32(_mm_loadl_epi64((const void *)(t->alone + first))) == 0;
    return ordinary;
}

IN_KERNEL void move_freely(agent *agents, errand *errands, four_columns marks, eight free)
{
    const eight_offsets rows = offsets_in_a_row(sizeof(agent));
    four_columns box = load_columns(&agents->box, rows.at);
    four_columns task = load_columns(&errands->walked, rows.at);
    eight move_x = task.c2 & free;
    eight move_y = task.c3 & free;
    marks.c2 |= free & (NEAR_NOTHING | IN_THE_CLEAR);
    store_columns(
        &agents->box, rows.at,
        (four_columns){box.c0 + move_x, box.c1 + move_y, box.c2 + move_x, box.c3 + move_y});
    store_columns(&agents->from, rows.at, marks);
    store_columns(&errands->walked, rows.at,
                  (four_columns){task.c0 + move_x, task.c1 + move_y, task.c2, task.c3});
}

AVX2 void walk_eights(const tick *t, run *agents, uint32_t kinds, among_tiles *tiled)
{
    const terrain *ground = &t->terrain;
    const size_t whole = agents->count & ~(size_t)7;
    uint32_t *left = agents->items;
    for (size_t at = 0; at < whole; at += 8) {
        uint32_t first = agents->items[at];
        eight numbers = load8(agents->items + at);
        four_columns marks =
            load_columns(&t->agents[first].from, offsets_in_a_row(sizeof(agent)).at);
        eight walks = ~has_none(marks.c3, kinds);
        /* Other lanes may be reading a platform, so it must not be written, even unchanged. */
        if (signs(walks) == 0 || signs(has_none(marks.c3, IS_PLATFORM)) != 0xff) {
            left = append_chosen(left, numbers, walks);
            continue;
        }
        four_columns reach = load_columns(&t->reach[first], offsets_in_a_row(sizeof(rect)).at);
        eight ordinary = walks & are_ordinary(t, first, marks, reach);
        eight free = ordinary;
        for (const terrain_map *map = ground->maps; map < ground->maps + ground->count; map++) {
            windows w = windows_of(map, reach, ordinary);
            eight empty = w.filled == 0;
            free &= empty & ~w.too_large;
            if (ground->count == 1) {
                append_windows(tiled, numbers, &w, ~empty);
                walks &= empty;
            }
        }
        left = append_chosen(left, numbers, walks & ~free);
        move_freely(&t->agents[first], &t->errands[first], marks, free);
    }
    for (size_t at = whole; at < agents->count; at++)
        *left++ = agents->items[at];
    run_end_at(agents, left);
}
#endif
