#include "service/core/kernels/eight_walls.h"

#if HAVE_AVX2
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
    store_boxes(&first->box, every_other.at, (eight_boxes){x, y, x + map->tile.x, y + map->tile.y});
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
    EACH_OF_EIGHT (i)
        rows.at[i] = t->slots[agents[i]] * sizeof(traits);
    eight_filters own = load_filters(t->bodies->traits, rows.at);
    return usual & ~(has_none(own.layer, map->mask) | has_none(own.mask, map->layer));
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
        eight_marks marks = load_marks(t->agents, rows.at);
        windows w = {
            load8(tiled->column + at), load8(tiled->row + at), load8(tiled->filled + at), {0}};
        eight second = w.filled & (w.filled - 1);
        eight taken = first_lanes(count - at) & ((second & (second - 1)) == 0) &
                      are_let_in(t, &map, indexes, marks.traits);
        store_tiles(l->near.items + l->near.count, &map, w.column, w.row, w.filled ^ second);
        store_tiles(l->near.items + l->near.count + 1, &map, w.column, w.row, second);

        eight_words near = words_of((eight){0, 2, 4, 6, 8, 10, 12, 14} +
                                    (int32_t)(l->near.count | l->number << LANE_SHIFT));
        eight_words counts = words_of(((second == 0) + 2) << NEAR_COUNT_SHIFT);
        eight_words states =
            words_of(taken & (NEAR_LISTED | (has_none(marks.traits, HAS_PARTS) & NEAR_BOXES)));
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
#endif
