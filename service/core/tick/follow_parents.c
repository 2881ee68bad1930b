/* The end of step 7: children follow their parents. */
#include "service/core/tick/stages.h"

static void bring_children(tick *t, uint32_t parent)
{
    const bodies *b = t->bodies;
    const agent *leader = &t->agents[parent];
    for (uint32_t slot = b->first_child[slot_of(t, leader)]; slot != NONE;
         slot = b->details[slot].next_sibling) {
        uint32_t index = adopt(t, slot);
        agent *a = &t->agents[index];
        errand *e = &t->errands[index];
        rect bounds = b->traits[slot].bounds;
        wide offset = wide_plus(wide_of(b->details[slot].relative),
                                wide_between(corner_at(agent_bounds(t, parent), (vec){0, 0}),
                                             corner_at(bounds, (vec){0, 0})));
        wide wanted = wide_plus(wide_of(leader->corner), offset);
        agent_move_by(a, wide_between(a->corner, nearest_allowed_corner(bounds, wanted)));
        a->from = e->origin = e->base =
            nearest_allowed_corner(bounds, wide_plus(wide_of(t->errands[parent].origin), offset));
        e->walked = a->corner;
        a->state |= leader->state & (JUMPED | BENT | DRIFTED);
        a->state |= wanted.x != a->corner.x || wanted.y != a->corner.y ? AT_EDGE : 0;

        path whole;
        whole_path(t, index, &whole);
        reach_over(t, index, path_area(&whole, a->box));
        bring_children(t, index);
    }
}

static bool has_moved(const tick *t, uint32_t index)
{
    const agent *a = &t->agents[index];
    return a->state & (JUMPED | BENT) || !vec_equal(a->corner, t->errands[index].origin);
}

void follow_parents(tick *t)
{
    if (t->bodies->children == 0)
        return;
    for (uint32_t index = 0; index < t->count; index++) {
        const agent *a = &t->agents[index];
        if (t->bodies->first_child[slot_of(t, a)] != NONE && !(a->traits & IS_CHILD) &&
            has_moved(t, index))
            bring_children(t, index);
    }
}
