#include "service/core/kernels/eight_walls.h"

#if HAVE_AVX2
/* The twin of `cell_of` in terrain.c. */
IN_KERNEL eight cells_of(eight step, int32_t low, int32_t high, divisor by)
{
    __m256i within = (__m256i)(least8(most8(step, eight_of(low)), eight_of(high)) - low);
    if (by.factor == 1U << 31) /* a power of two */
        return shifted_down((eight)within, (int)by.shift - 31);
    __m256i factor = (__m256i)eight_of((int32_t)by.factor);
    __m256i shift = _mm256_set1_epi64x(by.shift);
    __m256i even = _mm256_srlv_epi64(_mm256_mul_epu32(within, factor), shift);
    __m256i odd = _mm256_srlv_epi64(_mm256_mul_epu32(_mm256_srli_epi64(within, 32), factor), shift);
    return (eight)(even | _mm256_slli_epi64(odd, 32));
}

/* A bit for each of four cells in a row that is filled and has its bit in `wanted`. */
IN_KERNEL eight filled_of_four(const terrain_map *map, eight first_cell, eight wanted)
{
    __m256i bytes = (__m256i)gather_words(map->cells, first_cell);
    __m256i bits =
        _mm256_andnot_si256(_mm256_cmpeq_epi8(bytes, _mm256_setzero_si256()), (__m256i)wanted);
    return (eight)_mm256_madd_epi16(_mm256_maddubs_epi16(bits, _mm256_set1_epi8(1)),
                                    _mm256_set1_epi16(1));
}

IN_KERNEL windows windows_of(const terrain_map *map, eight_boxes area, eight counted)
{
    const rect steps = map->steps;
    windows w = {cells_of(area.x0 - 1, steps.x0, steps.x1, map->by_width),
                 cells_of(area.y0 - 1, steps.y0, steps.y1, map->by_height),
                 {0},
                 {0}};
    eight more_columns = cells_of(area.x1, steps.x0, steps.x1, map->by_width) - w.column;
    eight more_rows = cells_of(area.y1, steps.y0, steps.y1, map->by_height) - w.row;
    counted &= ~((area.x1 < steps.x0) | (area.y1 < steps.y0) | (area.x0 > steps.x1 + 1) |
                 (area.y0 > steps.y1 + 1));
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

/* Those for whom the terrain is all that there is, and whose move is one straight line. */
IN_KERNEL eight are_ordinary(const tick *t, uint32_t first, eight_marks marks, eight_boxes reach)
{
    eight ordinary = has_none(marks.state, NEAR_ANY | BY_BARRIER | STRAY | DRIFTED | JUMPED) &
                     has_none(marks.traits, IS_AWKWARD | IS_CHILD) & is_in_range(reach) &
                     ~has_response(marks.traits, COLLIDE_SLIDE_XY);
    if (t->terrain.has_others)
        ordinary &= load_bytes(t->alone + first) == 0;
    return ordinary;
}

/* An agent fills a vector, so one sum both moves and marks it. */
IN_KERNEL void move_freely(agent *agents, errand *errands, eight free)
{
    const eight news = {0, 0, 0, 0, 0, 0, NEAR_NOTHING | IN_THE_CLEAR, 0};
    const eight_words moves = words_of(free);
    EACH_OF_EIGHT (i) {
        int64_t move;
        memcpy(&move, &errands[i].move, sizeof move);
        eight change = (eight)_mm256_blend_epi32(_mm256_set1_epi64x(move), (__m256i)news, 0xf0) &
                       (int32_t)moves.at[i];
        store8(&agents[i], load8(&agents[i]) + change);
        quad_store_vec(&errands[i].walked, quad_of_vec(&errands[i].walked) +
                                               (quad)_mm256_castsi256_si128((__m256i)change));
    }
}

AVX2 void walk_eights(const tick *t, run *agents, uint32_t kinds, among_tiles *tiled)
{
    const terrain copy = t->terrain; /* which no store can change */
    const terrain *ground = &copy;
    const size_t whole = agents->count & ~(size_t)7;
    uint32_t *left = agents->items;
    for (size_t at = 0; at < whole; at += 8) {
        uint32_t first = agents->items[at];
        eight numbers = load8(agents->items + at);
        eight_marks marks = load_marks(&t->agents[first], offsets_in_a_row(sizeof(agent)).at);
        eight walks = ~has_none(marks.traits, kinds);
        /* Other lanes may be reading a platform, so it must not be written, even unchanged. */
        if (signs(walks) == 0 || signs(has_none(marks.traits, IS_PLATFORM)) != 0xff) {
            left = append_chosen(left, numbers, walks);
            continue;
        }
        eight_boxes reach = load_boxes(&t->reach[first], offsets_in_a_row(sizeof(rect)).at);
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
        move_freely(&t->agents[first], &t->errands[first], free);
    }
    run_end_with_rest(agents, left, whole);
}
#endif
