#include "service/core/kernels/eight_walls.h"

#if HAVE_AVX2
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
        stretch ahead = due_to_fetch(t, shoved, at);
        for (size_t i = ahead.from; !struck && i < ahead.until; i++) {
            __builtin_prefetch(&agents[shoved->items[i]], 1);
            __builtin_prefetch(&t->asked[shoved->items[i]], 1);
            __builtin_prefetch(&t->reach[shoved->items[i]]);
        }
        const uint32_t *indexes = shoved->items + at;
        eight_offsets of_quads = offsets_of(indexes, sizeof(quad));
        eight_offsets of_agents = offsets_of(indexes, sizeof(agent));
        four_columns asked = load_columns(t->asked, of_quads.at);
        eight_boxes reach = load_boxes(t->reach, of_quads.at);
        eight_boxes box = load_boxes(&agents->box, of_agents.at);
        eight_marks marks = load_marks(agents, of_agents.at);
        eight orders = bytes_of(t->orders, indexes);

        eight move_x = asked.c2 - asked.c0;
        eight move_y = asked.c3 - asked.c1;
        eight free = has_room(box, reach, move_x, move_y) &
                     ((asked.c0 | asked.c1 | asked.c2 | asked.c3) < MODEST) &
                     has_none(marks.state, STUCK);
        eight with_held = marks.traits | orders << HELD_SHIFT;
        slid s;
        if (struck) {
            eight_walls walls = load_walls(l, indexes, marks);
            s = slide_past(&walls, box, move_x, move_y);
            free &= s.settled & is_in_range(reach);
            move_x = s.move_x;
            move_y = s.move_y;
            with_held |= s.barred << HELD_SHIFT;
        } else {
            free &= ~has_none(marks.state, IN_THE_CLEAR);
        }
        eight unchanged = ((move_x | move_y) == 0) & (with_held == marks.traits);
        if (kind == YIELDING) {
            eight yields = bytes_of(t->yields, indexes);
            free &= (yields < MAX_YIELDS) & has_none(orders, ORDER_BACK);
            store_bytes(t->yields, indexes, yields - free);
            unchanged = (eight){0};
        }

        store_boxes(&agents->box, of_agents.at, boxes_moved(box, move_x & free, move_y & free));
        store_marks(agents, of_agents.at,
                    (eight_marks){box.x0, box.y0,
                                  marks.state | (kind == SPREADING ? DRIFTED | PILED : DRIFTED),
                                  choose(free, with_held, marks.traits)});
        store_columns(
            t->asked, of_quads.at,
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
