#include "service/core/kernels/eight_walls.h"

#if HAVE_AVX2
IN_KERNEL eight bytes_of(const uint8_t *column, const uint32_t *at)
{
    __m128i bytes = _mm_setr_epi8((char)column[at[0]], (char)column[at[1]], (char)column[at[2]],
                                  (char)column[at[3]], (char)column[at[4]], (char)column[at[5]],
                                  (char)column[at[6]], (char)column[at[7]], 0, 0, 0, 0, 0, 0, 0, 0);
    return (eight)_mm256_cvtepu8_epi32(bytes);
}

IN_KERNEL void store_bytes(uint8_t *column, const uint32_t *at, eight values)
{
    eight_words words = words_of(values);
    EACH_OF_EIGHT(i)
    column[at[i]] = (uint8_t)words.at[i];
}

/* With `struck`, it takes those that have walls near. */
IN_KERNEL void give_way(lane *l, run *shoved, run *struck)
{
    const tick *t = l->tick;
    agent *agents = t->agents;
    const pass_kind kind = t->pushing.kind;
    const size_t count = run_pad(shoved);
    uint32_t *left = shoved->items;
    size_t jostled = 0;
    for (size_t at = 0; at < count; at += 8) {
        EACH_TO_FETCH(t, i, at, struck ? 0 : count)
        {
            __builtin_prefetch(&agents[shoved->items[i]], 1);
            __builtin_prefetch(&t->asked[shoved->items[i]], 1);
            __builtin_prefetch(&t->reach[shoved->items[i]]);
        }
        const uint32_t *indexes = shoved->items + at;
        eight_offsets rows = offsets_of(indexes, sizeof(quad));
        eight_offsets twice = offsets_of(indexes, sizeof(agent));
        four_columns asked = load_columns(t->asked, rows.at);
        four_columns reach = load_columns(t->reach, rows.at);
        four_columns box = load_columns(&agents->box, twice.at);
        four_columns marks = load_columns(&agents->from, twice.at);
        eight orders = bytes_of(t->orders, indexes);

        eight move_x = asked.c2 - asked.c0;
        eight move_y = asked.c3 - asked.c1;
        eight free = has_room(box, reach, move_x, move_y) &
                     ((asked.c0 | asked.c1 | asked.c2 | asked.c3) < MODEST) &
                     has_none(marks.c2, STUCK);
        eight with_held = marks.c3 | orders << HELD_SHIFT;
        slid s;
        if (struck) {
            eight_walls walls = load_walls(l, indexes, marks);
            s = slide_past(&walls, box, move_x, move_y);
            free &= s.settled & is_in_range(reach);
            move_x = s.move_x;
            move_y = s.move_y;
            with_held |= s.barred << HELD_SHIFT;
        } else {
            free &= ~has_none(marks.c2, IN_THE_CLEAR);
        }
        eight unchanged = ((move_x | move_y) == 0) & (with_held == marks.c3);
        if (kind == YIELDING) {
            eight yields = bytes_of(t->yields, indexes);
            free &= (yields < MAX_YIELDS) & has_none(orders, ORDER_BACK);
            store_bytes(t->yields, indexes, yields - free);
            unchanged = (eight){0};
        }

        store_columns(&agents->box, twice.at, boxes_moved(box, move_x & free, move_y & free));
        store_columns(&agents->from, twice.at,
                      (four_columns){box.c0, box.c1,
                                     marks.c2 | (kind == SPREADING ? DRIFTED | PILED : DRIFTED),
                                     choose(free, with_held, marks.c3)});
        store_columns(
            t->asked, rows.at,
            (four_columns){asked.c0 & ~free, asked.c1 & ~free, asked.c2 & ~free, asked.c3 & ~free});
        eight changed = free & ~unchanged;
        store_bytes((uint8_t *)t->jostled, indexes, changed & 1);
        eight valid = first_lanes(count - at);
        jostled += (size_t)__builtin_popcount(signs(changed & valid));
        if (struck)
            append_struck(struck, load8(indexes), &s, valid & free);
        left = append_chosen(left, load8(indexes), valid & ~free);
    }
    run_end_at(shoved, left);
    l->jostled += jostled;
}

AVX2 void give_way_eights(lane *l, run *agents, run *struck)
{
    give_way(l, agents, NULL);
    if (agents->count == 0 || l->near.count == 0)
        return;
    prefetch_walls(l, agents);
    give_way(l, agents, struck);
}
#endif
