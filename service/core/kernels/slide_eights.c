#include "service/core/kernels/eight_walls.h"

#if HAVE_AVX2
AVX2 void slide_eights(lane *l, run *agents, run *struck)
{
    const tick *t = l->tick;
    const size_t count = run_pad(agents);
    /* A path that something else may yet cut short needs its turns. */
    const uint32_t sliding_kinds = t->bodies->solid_actors == 0 ? IS_ACTOR : 0;
    uint32_t *left = agents->items;
    for (size_t at = 0; at < count; at += 8) {
        const uint32_t *indexes = agents->items + at;
        eight_offsets rows = offsets_of(indexes, sizeof(agent));
        eight_marks marks = load_marks(t->agents, rows.at);
        eight_walls walls = load_walls(l, indexes, marks);
        eight_boxes box = load_boxes(t->agents, rows.at);
        eight_boxes reach = load_boxes(t->reach, offsets_of(indexes, sizeof(rect)).at);
        four_columns errands = load_columns(&t->errands->walked, rows.at);
        eight move_x = errands.c2;
        eight move_y = errands.c3;
        walls.listed &= has_room(box, reach, move_x, move_y) & is_in_range(reach) &
                        has_none(marks.state, DRIFTED) &
                        ~has_response(marks.traits, COLLIDE_SLIDE_XY);
        slid s = slide_past(&walls, box, move_x, move_y);
        s.settled &= (s.barred == 0) | (has_response(marks.traits, COLLIDE_SLIDE) &
                                        ~has_none(marks.traits, sliding_kinds));
        box = boxes_moved(box, s.move_x & s.settled, s.move_y & s.settled);
        store_boxes(t->agents, rows.at, box);
        store_columns(&t->errands->walked, rows.at, (four_columns){box.x0, box.y0, move_x, move_y});
        eight valid = first_lanes(count - at);
        append_struck(struck, load8(indexes), &s, valid & s.settled);
        left = append_chosen(left, load8(indexes), valid & ~s.settled);
    }
    run_end_at(agents, left);
}
#endif
