/* Eight agents that each have one or two boxes of one barrier listed near them. Only for AVX2. */
#ifndef CORE_KERNELS_EIGHT_WALLS_H
#define CORE_KERNELS_EIGHT_WALLS_H

#include "service/core/kernels/agent_kernels.h"
#include "service/core/kernels/eight_agents.h"

#if HAVE_AVX2
/* The cells under eight areas. */
typedef struct windows {
    eight column, row, filled;
    eight too_large;
} windows;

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

/* Where the last word of `notes` has its fields, and a lane_ref its lane. */
enum { NEAR_COUNT_SHIFT = 8, STRUCK_SHIFT = 16, LANE_SHIFT = 28 };

_Static_assert(offsetof(notes, near_count) == 12 + NEAR_COUNT_SHIFT / 8 &&
                   offsetof(notes, struck) == 12 + STRUCK_SHIFT / 8,
               "kernels read notes as four words");

typedef struct eight_walls {
    eight listed; /* the lanes for which all this holds */
    eight_boxes first, last;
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
IN_KERNEL eight_walls load_walls(const lane *l, const uint32_t *agents, eight_marks marks)
{
    four_columns noted = load_columns(l->tick->notes, offsets_of(agents, sizeof(notes)).at);
    eight more = (noted.c3 >> NEAR_COUNT_SHIFT & 0xff) - 1;
    eight listed = ((marks.state & (NEAR_BOXES | FLUNG)) == NEAR_BOXES) &
                   has_none(marks.traits, IS_AWKWARD | PASSES) & has_none(more, ~1U) &
                   (shifted_down(noted.c2, LANE_SHIFT) == (int32_t)l->number);
    eight at = noted.c2 & ((1 << LANE_SHIFT) - 1) & listed;
    eight_offsets first = offsets_of(words_of(at).at, sizeof(piece));
    eight_offsets last = offsets_of(words_of(at + (more & listed)).at, sizeof(piece));
    const piece *near = l->near.items;
    eight slot = load_columns(&near->radius, first.at).c3;
    listed &= slot == load_columns(&near->radius, last.at).c3;
    return (eight_walls){listed, load_boxes(near, first.at), load_boxes(near, last.at),
                         slot,   noted.c3 >> STRUCK_SHIFT,   ~has_none(marks.traits, IS_ROUND)};
}

/* How far a box has gone into a wall, each way. All four are positive if they overlap. */
IN_KERNEL four_columns entries_of(eight_boxes box, eight_boxes wall)
{
    return (four_columns){wall.x1 - box.x0, wall.y1 - box.y0, box.x1 - wall.x0, box.y1 - wall.y0};
}

/* A circle meets a face as its box does, if the two overlap across it by its radius or more. */
IN_KERNEL eight radii_of(const eight_walls *walls, eight_boxes box)
{
    return (box.x1 - box.x0) >> 1 & walls->round;
}

typedef struct pressing {
    eight on_corner;
    eight x, y;
    eight edge_x, edge_y; /* the length that they share, if it presses that way */
} pressing;

IN_KERNEL pressing pressing_on(eight_boxes box, eight_boxes wall, eight radius, eight move_x,
                               eight move_y)
{
    four_columns in = entries_of(box, wall);
    eight edge_x = least8(box.y1, wall.y1) - most8(box.y0, wall.y0);
    eight edge_y = least8(box.x1, wall.x1) - most8(box.x0, wall.x0);
    eight x = (edge_x > 0) & (choose(move_x, in.c0, in.c2) == 0) & (move_x != 0);
    eight y = (edge_y > 0) & (choose(move_y, in.c1, in.c3) == 0) & (move_y != 0);
    return (pressing){(x & (radius > least8(in.c1, in.c3))) | (y & (radius > least8(in.c0, in.c2))),
                      x, y, edge_x & x, edge_y & y};
}

IN_KERNEL eight boxes_overlap(eight_boxes box, eight_boxes wall)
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
IN_KERNEL slid slide_past(const eight_walls *walls, eight_boxes box, eight move_x, eight move_y)
{
    eight radius = radii_of(walls, box);
    pressing first = pressing_on(box, walls->first, radius, move_x, move_y);
    pressing last = pressing_on(box, walls->last, radius, move_x, move_y);
    eight barred = ((first.x | last.x) & choose(move_x, eight_of(1), eight_of(4))) |
                   ((first.y | last.y) & choose(move_y, eight_of(2), eight_of(8)));
    move_x &= ~(first.x | last.x);
    move_y &= ~(first.y | last.y);
    eight_boxes swept = boxes_swept(box, move_x, move_y);
    eight on_last = ((last.edge_x > first.edge_x) & STRUCK_LAST_IN_X) |
                    ((last.edge_y > first.edge_y) & STRUCK_LAST_IN_Y);
    return (slid){walls->listed &
                      ~(boxes_overlap(swept, walls->first) | boxes_overlap(swept, walls->last) |
                        first.on_corner | last.on_corner),
                  move_x, move_y, barred, (barred & ~walls->struck) << STRUCK_WAYS_SHIFT | on_last};
}

/* Whether a move keeps a box, and the touching gap around it, within its reach. */
IN_KERNEL eight has_room(eight_boxes box, eight_boxes reach, eight move_x, eight move_y)
{
    eight room = least8(least8(box.x0 + move_x - reach.x0, box.y0 + move_y - reach.y0),
                        least8(reach.x1 - box.x1 - move_x, reach.y1 - box.y1 - move_y));
    return room > ROUND_TOUCH_GAP - 1;
}

IN_KERNEL eight is_in_range(eight_boxes area)
{
    return most8(most8(-area.x0, -area.y0), most8(area.x1, area.y1)) < COLLIDE_MAX_COORDINATE + 1;
}

IN_KERNEL void append_struck(run *struck, eight agents, const slid *s, eight where)
{
    append_to(struck, agents | s->hits, where & ~has_none(s->hits, 15U << STRUCK_WAYS_SHIFT));
}
#endif

#endif
