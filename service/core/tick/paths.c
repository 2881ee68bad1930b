/* Where an agent was through the tick. */
#include "service/core/tick/stages.h"

/* A child's path is that of the body at the head of its family. */
static uint32_t leader_of(const tick *t, uint32_t index)
{
    uint32_t slot = t->slots[index];
    if (!(t->agents[index].traits & IS_CHILD))
        return index;
    while (t->bodies->traits[slot].flags & IS_CHILD)
        slot = t->bodies->details[slot].parent;
    return agent_of(t, slot) == NONE ? index : agent_of(t, slot);
}

void walked_path(const tick *t, uint32_t index, path *p)
{
    const agent *a = &t->agents[index];
    const errand *e = &t->errands[index];
    path_straight(p, wide_between(a->corner, e->base), wide_between(a->corner, e->walked));
    if (!(agent_state(a) & BENT) || a->traits & IS_CHILD)
        return;
    waypoint end = p->points[--p->count];
    const course *turns = turns_of(t, index);
    for (size_t i = 1;
         i < t->notes[index].turn_count && turns[i].time < 1 && p->count + 1 < MAX_WAYPOINTS; i++)
        p->points[p->count++] =
            (waypoint){turns[i].time, real_of(wide_between(a->corner, turns[i].corner))};
    p->points[p->count++] = end;
}

void whole_path(const tick *t, uint32_t index, path *p)
{
    index = leader_of(t, index);
    walked_path(t, index, p);
    const errand *e = &t->errands[index];
    if (!(agent_state(&t->agents[index]) & DRIFTED))
        return;
    real before = real_of(wide_between(e->origin, e->base));
    real drift = real_plus(before, real_of(wide_between(e->walked, t->agents[index].corner)));
    for (waypoint *w = p->points; w < p->points + p->count; w++)
        w->at = real_plus(real_minus(w->at, before), real_times(drift, w->time));
}

rect path_area(const path *p, rect box)
{
    rect area = box;
    for (const waypoint *w = p->points; w < p->points + p->count; w++) {
        area = rect_union(area, rect_saturated(box, wide_toward(w->at, (real){-1, -1})));
        area = rect_union(area, rect_saturated(box, wide_toward(w->at, (real){1, 1})));
    }
    return area;
}

void return_to_base(tick *t, uint32_t index)
{
    agent *a = &t->agents[index];
    errand *e = &t->errands[index];
    agent_move_by(a, wide_between(a->corner, e->base));
    e->walked = e->base;
    a->state = (a->state & ~(uint32_t)BENT) | DRIFTED;
}
