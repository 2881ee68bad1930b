/* Most moves meet nothing, and most of the rest press on a wall that the body is flush with
 * already. These are settled here, with the result that travel.c would give; a `portable` world
 * takes no short cut, which is how tests hold the two together. */
#ifndef CORE_TICK_SHORTCUTS_H
#define CORE_TICK_SHORTCUTS_H

#include "service/core/kernels/run.h"
#include "service/core/tick/stages.h"

enum { NO_SHORTCUT = -1 };

/* For an agent with barriers listed. Leaves in `move` what it can make of it, and returns the ways
 * that were barred. A hit is at `time`. */
int slide_past_listed(lane *l, uint32_t index, vec *move, int32_t time, bool forced);

/* Notes the hits of agents that a kernel has slid along their walls. */
void note_struck(lane *l, const run *struck, bool forced);

static inline int take_shortcut(lane *l, uint32_t index, quad move, int32_t time, bool forced)
{
    const tick *t = l->tick;
    agent *a = &t->agents[index];
    quad box = quad_load(&a->box);
    quad reach = quad_load(&t->reach[index]);
    const quad range = {-COLLIDE_MAX_COORDINATE, -COLLIDE_MAX_COORDINATE, COLLIDE_MAX_COORDINATE,
                        COLLIDE_MAX_COORDINATE};
    quad ends = quad_outward(box + move);
    if (quad_signs((ends + ROUND_TOUCH_GAP > quad_outward(reach)) | (ends > quad_outward(range))) !=
        0)
        return NO_SHORTCUT;

    int barred = 0;
    look_around(l, index);
    if (!(a->state & NEAR_NOTHING) && !(a->traits & PASSES)) {
        vec made;
        quad_store_vec(&made, move);
        barred = slide_past_listed(l, index, &made, time, forced);
        if (barred == NO_SHORTCUT)
            return NO_SHORTCUT;
        move = quad_of_vec(&made);
    }
    quad_store(&a->box, box + move);

    return barred;
}

static inline bool allows_shortcuts(const tick *t)
{
    return t->platforms_moved && !t->settings->portable;
}

/* Makes the agent's requested move. */
static inline void walk(lane *l, uint32_t index)
{
    const agent *a = &l->tick->agents[index];
    errand *e = &l->tick->errands[index];
    if (vec_is_zero(e->move))
        return;
    if (allows_shortcuts(l->tick) && !(a->traits & IS_AWKWARD) &&
        response_of(a->traits) != COLLIDE_SLIDE_XY &&
        take_shortcut(l, index, quad_of_vec(&e->move), 0, false) != NO_SHORTCUT)
        e->walked = a->corner;
    else
        walk_in_full(l, index);
}

/* Walks the agents in a range that are of these kinds. */
void walk_all(lane *l, size_t from, size_t until, uint32_t kinds);

/* Moves an agent by force, sliding. Returns a bit for each way that was barred. In a world with
 * solid actors, only the first lane may call it. */
static inline uint8_t force(lane *l, uint32_t index, wide move, force_time when)
{
    const tick *t = l->tick;
    agent *a = &t->agents[index];
    if (allows_shortcuts(t) && t->bodies->solid_actors == 0 && is_modest(move) &&
        !(a->traits & IS_AWKWARD) && (a->state & (STUCK | STIRRED)) == STIRRED) {
        int barred =
            take_shortcut(l, index, quad_of_move(move), when == AT_THE_END ? COLLIDE_ONE : 0, true);
        a->state |= DRIFTED;
        if (barred != NO_SHORTCUT)
            return (uint8_t)barred;
    }
    return force_in_full(l, index, move, when);
}

#endif
