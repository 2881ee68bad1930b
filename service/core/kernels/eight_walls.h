/* Eight agents that each have one or two boxes of one barrier listed near them. Only for AVX2. */
#ifndef CORE_KERNELS_EIGHT_WALLS_H
#define CORE_KERNELS_EIGHT_WALLS_H

#include "service/core/kernels/agent_kernels.h"
#include "service/core/kernels/eight.h"

#if HAVE_AVX2
/* Where the last word of `notes` has its fields, and a lane_ref its lane. */
enum { NEAR_COUNT_SHIFT = 8, STRUCK_SHIFT = 16, LANE_SHIFT = 28 };

_Static_assert(offsetof(notes, near_count) == 12 + NEAR_COUNT_SHIFT / 8 &&
                   offsetof(notes, struck) == 12 + STRUCK_SHIFT / 8,
               "kernels read notes as four words");

typedef struct eight_walls {
    eight listed; /* the lanes for which all this holds */
    four_columns first, last;
    eight slot, struck;
    eight round; /* the agent */
} eight_walls;

static inline void prefetch_walls(const lane *l, const run *agents)
{
    const tick *t = l->tick;
    if (t->count <= AGENTS_IN_CACHE)
        return;
    for (size_t i = 0; i < agents->count; i++)
        __builtin_prefetch(&t->notes[agents->items[i]]);
    for (size_t i = 0; i < agents->count; i++) {
        size_t at = t->notes[agents->items[i]].near.at;
        __builtin_prefetch(&l->near.items[at < l->near.count ? at : 0]);
    }
}

/* The lane must have listed something. */
IN_KERNEL eight_walls load_walls(const lane *l, const uint32_t *agents, four_columns marks)
{
    four_columns noted = load_columns(l->tick->notes, offsets_of(agents, sizeof(notes)).at);
    eight more = (noted.c3 >> NEAR_COUNT_SHIFT & 0xff) - 1;
    eight listed = ((marks.c2 & (NEAR_BOXES | FLUNG)) == NEAR_BOXES) &
                   has_none(marks.c3, IS_AWKWARD | PASSES) & has_none(more, ~1U) &
                   (shifted_down(noted.c2, LANE_SHIFT) == (int32_t)l->number);
    eight at = noted.c2 & ((1 << LANE_SHIFT) - 1) & listed;
    eight_offsets first = offsets_of(words_of(at).at, sizeof(piece));
    eight_offsets last = offsets_of(words_of(at + (more & listed)).at, sizeof(piece));
    const piece *near = l->near.items;
    eight slot = load_columns(&near->radius, first.at).c3;
    listed &= slot == load_columns(&near->radius, last.at).c3;
    return (eight_walls){listed, load_columns(near, first.at), load_columns(near, last.at),
                         slot,   noted.c3 >> STRUCK_SHIFT,     ~has_none(marks.c3, IS_ROUND)};
}

/* How far a box has gone into a wall, each way. All four are positive if they overlap. */
IN_KERNEL four_columns entries_of(four_columns box, four_columns wall)
{
    return (four_columns){wall.c2 - box.c0, wall.c3 - box.c1, box.c2 - wall.c0, box.c3 - wall.c1};
}

/* A circle meets a face as its box does, if the two overlap across it by its radius or more. */
IN_KERNEL eight radii_of(const eight_walls *walls, four_columns box)
{
    return (box.c2 - box.c0) >> 1 & walls->round;
}

typedef struct pressing {
    eight on_corner;
    eight x, y;
    eight edge_x, edge_y; /* the length that they share, if it presses that way */
} pressing;

IN_KERNEL pressing pressing_on(four_columns box, four_columns wall, eight radius, eight move_x,
                               eight move_y)
{
    four_columns in = entries_of(box, wall);
    eight edge_x = least8(box.c3, wall.c3) - most8(box.c1, wall.c1);
    eight edge_y = least8(box.c2, wall.c2) - most8(box.c0, wall.c0);
    eight x = (edge_x > 0) & (choose(move_x, in.c0, in.c2) == 0) & (move_x != 0);
    eight y = (edge_y > 0) & (choose(move_y, in.c1, in.c3) == 0) & (move_y != 0);
    return (pressing){(x & (radius > least8(in.c1, in.c3))) | (y & (radius > least8(in.c0, in.c2))),
                      x, y, edge_x & x, edge_y & y};
}

IN_KERNEL eight boxes_overlap(four_columns box, four_columns wall)
{
    four_columns in = entries_of(box, wall);
    return least8(least8(in.c0, in.c1), least8(in.c2, in.c3)) > 0;
}

typedef struct slid {
    eight settled;
    eight move_x, move_y;
    eight barred; /* a bit a way */
    eight hits;   /* to be noted, as in a run of `struck` */
} slid;

/* The twin of `slide_past_listed`, for agents whose reach has room for the move. */
IN_KERNEL slid slide_past(const eight_walls *walls, four_columns box, eight move_x, eight move_y)
{
    eight radius = radii_of(walls, box);
    pressing first = pressing_on(box, walls->first, radius, move_x, move_y);
    pressing last = pressing_on(box, walls->last, radius, move_x, move_y);
    eight barred = ((first.x | last.x) & choose(move_x, eight_of(1), eight_of(4))) |
                   ((first.y | last.y) & choose(move_y, eight_of(2), eight_of(8)));
    move_x &= ~(first.x | last.x);
    move_y &= ~(first.y | last.y);
    eight zero = {0};
    four_columns swept = {box.c0 + least8(move_x, zero), box.c1 + least8(move_y, zero),
                          box.c2 + most8(move_x, zero), box.c3 + most8(move_y, zero)};
    eight on_last = ((last.edge_x > first.edge_x) & STRUCK_LAST_IN_X) |
                    ((last.edge_y > first.edge_y) & STRUCK_LAST_IN_Y);
    return (slid){walls->listed &
                      ~(boxes_overlap(swept, walls->first) | boxes_overlap(swept, walls->last) |
                        first.on_corner | last.on_corner),
                  move_x, move_y, barred, (barred & ~walls->struck) << STRUCK_WAYS_SHIFT | on_last};
}

/* Whether a move keeps a box, and the touching gap around it, within its reach. */
IN_KERNEL eight has_room(four_columns box, four_columns reach, eight move_x, eight move_y)
{
    eight room = least8(least8(box.c0 + move_x - reach.c0, box.c1 + move_y - reach.c1),
                        least8(reach.c2 - box.c2 - move_x, reach.c3 - box.c3 - move_y));
    return room > ROUND_TOUCH_GAP - 1;
}

IN_KERNEL eight is_in_range(four_columns area)
{
    return most8(most8(-area.c0, -area.c1), most8(area.c2, area.c3)) < COLLIDE_MAX_COORDINATE + 1;
}

IN_KERNEL four_columns boxes_moved(four_columns box, eight move_x, eight move_y)
{
    return (four_columns){box.c0 + move_x, box.c1 + move_y, box.c2 + move_x, box.c3 + move_y};
}

IN_KERNEL void append_struck(run *struck, eight agents, const slid *s, eight where)
{
    append_to(struck, agents | s->hits, where & ~has_none(s->hits, 15U << STRUCK_WAYS_SHIFT));
}
#endif

#endif
