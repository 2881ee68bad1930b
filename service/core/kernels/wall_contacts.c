#include "service/core/kernels/eight_walls.h"

#if HAVE_AVX2
AVX2 void find_near_eights(const tick *t, run *agents)
{
    const size_t whole = agents->count & ~(size_t)7;
    const agent *first = &t->agents[agents->items[0]];
    uint32_t *left = agents->items;
    for (size_t at = 0; at < whole; at += 8) {
        eight_marks marks = load_marks(&first[at], offsets_in_a_row(sizeof(agent)).at);
        left = append_chosen(left, load8(agents->items + at),
                             (marks.state & (STIRRED | NEAR_NOTHING)) == STIRRED);
    }
    run_end_with_rest(agents, left, whole);
}

IN_KERNEL eight touch_for_sure(eight_boxes box, eight radius, eight_boxes wall)
{
    four_columns in = entries_of(box, wall);
    eight along_x = least8(in.c0, in.c2);
    eight along_y = least8(in.c1, in.c3);
    return ((along_x | along_y) > 0) & (most8(along_x, along_y) >= radius);
}

AVX2 void touch_wall_eights(const lane *l, run *agents, in_touch *found)
{
    const tick *t = l->tick;
    const size_t count = run_pad(agents);
    prefetch_walls(l, agents);
    uint32_t *left = agents->items;
    for (size_t at = 0; at < count; at += 8) {
        const uint32_t *indexes = agents->items + at;
        eight_offsets rows = offsets_of(indexes, sizeof(agent));
        eight_walls walls = load_walls(l, indexes, load_marks(t->agents, rows.at));
        eight_boxes box = load_boxes(&t->agents->box, rows.at);
        eight radius = radii_of(&walls, box);
        eight touches = walls.listed & (touch_for_sure(box, radius, walls.first) |
                                        touch_for_sure(box, radius, walls.last));
        eight valid = first_lanes(count - at);
        append_in_touch(found, load8(indexes), load8(indexes), walls.slot, valid & touches);
        left = append_chosen(left, load8(indexes), valid & ~touches);
    }
    run_end_at(agents, left);
    for (size_t i = 0; i < found->items.count; i++)
        found->one[i] = t->slots[found->one[i]];
}
#endif
