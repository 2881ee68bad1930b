#include "service/core/kernels/eight_walls.h"

#if HAVE_AVX2
/* The twin of `cell_of` in terrain.c. */
IN_KERNEL eight cells_of(eight step, int32_t low, int32_t high, divisor by)
{
    __m256i within = (__m256i)(least8(most8(step, eight_of(low)), eight_of(high)) - low);
    if (by.factor == 1U << 31)
        return shifted_down((eight)within, (int)by.shift - 31);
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
    __m256i bytes = (__m256i)gather_words(map->cells, first_cell);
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
    eight ordinary = has_none(marks.c2, NEAR_ANY | BY_BARRIER | STRAY | DRIFTED | JUMPED) &
                     has_none(marks.c3, IS_AWKWARD | IS_CHILD) & is_in_range(reach) &
                     ~((marks.c3 & 7 << RESPONSE_SHIFT) == COLLIDE_SLIDE_XY << RESPONSE_SHIFT);
    if (t->terrain.has_others)
        ordinary &= load_bytes(t->alone + first) == 0;
    return ordinary;
}

/* An agent fills a vector, so one sum both moves and marks it. */
IN_KERNEL void move_freely(agent *agents, errand *errands, eight free)
{
    const eight news = {0, 0, 0, 0, 0, 0, NEAR_NOTHING | IN_THE_CLEAR, 0};
    const eight_words moves = words_of(free);
    EACH_OF_EIGHT(i)
    {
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
        move_freely(&t->agents[first], &t->errands[first], free);
    }
    for (size_t at = whole; at < agents->count; at++)
        *left++ = agents->items[at];
    run_end_at(agents, left);
}

/* The place of a single bit, read from the exponent of its float. */
IN_KERNEL eight place_of_bit(eight bit)
{
    return ((eight)_mm256_cvtepi32_ps((__m256i)bit) >> 23 & 0xff) - 127;
}

IN_KERNEL void store_tiles(piece *first, const terrain_map *map, eight column, eight row, eight bit)
{
    const eight_offsets every_other = offsets_in_a_row(2 * sizeof(piece));
    eight cell = place_of_bit(bit);
    column += cell & (WINDOW_WIDTH - 1);
    row += shifted_down(cell, __builtin_ctz(WINDOW_WIDTH));
    eight x = map->steps.x0 + column * map->tile.x;
    eight y = map->steps.y0 + row * map->tile.y;
    store_columns(&first->box, every_other.at,
                  (four_columns){x, y, x + map->tile.x, y + map->tile.y});
    store_columns(&first->radius, every_other.at,
                  (four_columns){.c1 = row * (int32_t)map->columns + column,
                                 .c3 = eight_of((int32_t)map->slot)});
}

/* Those of whom `is_let_in` would say so at a glance. */
IN_KERNEL eight are_let_in(const tick *t, const terrain_map *map, const uint32_t *agents,
                           eight flags)
{
    eight usual = (flags & (IS_TANGIBLE | IS_SPENT | IS_BARRIER | IS_CHILD)) == IS_TANGIBLE;
    if (signs(has_none(flags, MEETS_ALL)) == 0 && map->mask & 1 && map->layer != 0)
        return usual;
    eight_offsets rows;
    EACH_OF_EIGHT(i)
    rows.at[i] = t->slots[agents[i]] * sizeof(traits);
    four_columns filter = load_columns(&t->bodies->traits->layer, rows.at);
    return usual & ~(has_none(filter.c0, map->mask) | has_none(filter.c1, map->layer));
}

AVX2 void list_window_eights(lane *l, among_tiles *tiled, run *listed)
{
    const tick *t = l->tick;
    const terrain_map map = t->terrain.maps[0];
    const size_t count = run_pad(&tiled->agents);
    if (map.group != 0)
        return;
    tiled->agents.count = 0;
    for (size_t at = 0; at < count; at += 8) {
        const uint32_t *indexes = tiled->agents.items + at;
        eight_offsets rows = offsets_of(indexes, sizeof(agent));
        four_columns marks = load_columns(&t->agents->from, rows.at);
        windows w = {
            load8(tiled->column + at), load8(tiled->row + at), load8(tiled->filled + at), {0}};
        eight second = w.filled & (w.filled - 1);
        eight taken = first_lanes(count - at) & ((second & (second - 1)) == 0) &
                      are_let_in(t, &map, indexes, marks.c3);
        store_tiles(l->near.items + l->near.count, &map, w.column, w.row, w.filled ^ second);
        store_tiles(l->near.items + l->near.count + 1, &map, w.column, w.row, second);

        eight_words near = words_of((eight){0, 2, 4, 6, 8, 10, 12, 14} +
                                    (int32_t)(l->near.count | l->number << LANE_SHIFT));
        eight_words counts = words_of(((second == 0) + 2) << NEAR_COUNT_SHIFT);
        eight_words states =
            words_of(taken & (NEAR_LISTED | (has_none(marks.c3, HAS_PARTS) & NEAR_BOXES)));
        for (size_t i = 0; i < 8 && at + i < count; i++) {
            memcpy(&t->notes[indexes[i]].near, &near.at[i], sizeof(uint32_t));
            memcpy(&t->notes[indexes[i]].turn_count, &counts.at[i], sizeof(uint32_t));
            t->agents[indexes[i]].state |= states.at[i];
        }
        l->near.count += 2 * (size_t)least(8, (int64_t)(count - at));
        append_to(listed, load8(indexes), taken);
        append_windows(tiled, load8(indexes), &w, first_lanes(count - at) & ~taken);
    }
}

AVX2 void slide_eights(lane *l, run *agents, run *struck)
{
    const tick *t = l->tick;
    const size_t count = run_pad(agents);
    const int32_t sliding = IS_ACTOR | COLLIDE_SLIDE << RESPONSE_SHIFT;
    const int32_t may_slide = t->bodies->solid_actors == 0 ? -1 : 0;
    uint32_t *left = agents->items;
    for (size_t at = 0; at < count; at += 8) {
        const uint32_t *indexes = agents->items + at;
        eight_offsets rows = offsets_of(indexes, sizeof(agent));
        four_columns marks = load_columns(&t->agents->from, rows.at);
        eight_walls walls = load_walls(l, indexes, marks);
        four_columns box = load_columns(&t->agents->box, rows.at);
        four_columns task = load_columns(&t->errands->walked, rows.at);
        four_columns reach = load_columns(t->reach, offsets_of(indexes, sizeof(rect)).at);
        walls.listed &= has_room(box, reach, task.c2, task.c3) & is_in_range(reach) &
                        has_none(marks.c2, DRIFTED) &
                        ((marks.c3 & 7 << RESPONSE_SHIFT) != COLLIDE_SLIDE_XY << RESPONSE_SHIFT);
        slid s = slide_past(&walls, box, task.c2, task.c3);
        s.settled &= (s.barred == 0) |
                     (((marks.c3 & (IS_ACTOR | 7 << RESPONSE_SHIFT)) == sliding) & may_slide);
        box = boxes_moved(box, s.move_x & s.settled, s.move_y & s.settled);
        store_columns(&t->agents->box, rows.at, box);
        store_columns(&t->errands->walked, rows.at,
                      (four_columns){box.c0, box.c1, task.c2, task.c3});
        eight valid = first_lanes(count - at);
        append_struck(struck, load8(indexes), &s, valid & s.settled);
        left = append_chosen(left, load8(indexes), valid & ~s.settled);
    }
    run_end_at(agents, left);
}
#endif
