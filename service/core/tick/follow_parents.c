/* The end of step 7: children follow their parents. */
#include "service/core/tick/stages.h"

static void bring_children(tick *t, uint32_t parent)
{
    const bodies *b = t->bodies;
    const agent *leader = &t->agents[parent];
    for (uint32_t slot = b->first_child[leader->slot]; slot != NONE;
         slot = b->details[slot].next_sibling) {
        uint32_t index = adopt(t, slot);
        agent *a = &t->agents[index];
        errand *e = &t->errands[index];
        wide relative = wide_of(b->details[slot].relative);
        wide wanted = wide_plus(wide_of(leader->pos), relative);
        rect bounds = b->traits[slot].bounds;
        agent_move_by(a, wide_between(a->pos, nearest_allowed(bounds, wanted)));
        a->from = e->origin = e->base =
            nearest_allowed(bounds, wide_plus(wide_of(t->errands[parent].origin), relative));
        e->walked = a->pos;
        a->state |= leader->state & (JUMPED | BENT | DRIFTED);
        a->state |= wanted.x != a->pos.x || wanted.y != a->pos.y ? AT_EDGE : 0;

        path whole;
        whole_path(t, index, &whole);
        reach_over(t, index, path_area(&whole, a->box));
        bring_children(t, index);
    }
}

static bool has_moved(const tick *t, uint32_t index)
{
    const agent *a = &t->agents[index];
    return a->state & (JUMPED | BENT) || !vec_equal(a->pos, t->errands[index].origin);
}

void follow_parents(tick *t)
{
    if (t->bodies->children == 0)
        return;
    for (uint32_t index = 0; index < t->count; index++) {
        const agent *a = &t->agents[index];
        if (t->bodies->first_child[a->slot] != NONE && !(a->traits & IS_CHILD) &&
            has_moved(t, index))
            bring_children(t, index);
    }
}
