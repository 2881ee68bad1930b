#include "service/core/kernels/eight_walls.h"

#if HAVE_AVX2
AVX2 void find_near_eights(const tick *t, run *agents)
{
    const size_t whole = agents->count & ~(size_t)7;
    const agent *first = &t->agents[agents->items[0]];
    uint32_t *left = agents->items;
    for (size_t at = 0; at < whole; at += 8) {
        four_columns marks = load_columns(&first[at].from, offsets_in_a_row(sizeof(agent)).at);
        left = append_chosen(left, load8(agents->items + at),
                             (marks.c2 & (STIRRED | NEAR_NOTHING)) == STIRRED);
    }
    for (size_t at = whole; at < agents->count; at++)
        *left++ = agents->items[at];
    run_end_at(agents, left);
}

IN_KERNEL eight touch_for_sure(four_columns box, eight radius, four_columns wall)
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
        eight_walls walls = load_walls(l, indexes, load_columns(&t->agents->from, rows.at));
        four_columns box = load_columns(&t->agents->box, rows.at);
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
