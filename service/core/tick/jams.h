/* A jam is a group of actors that push on each other, some of them too deep. Its members give back
 * their moves as seen from the jam, so that a horde that presses inward can still travel. */
#ifndef CORE_TICK_JAMS_H
#define CORE_TICK_JAMS_H

#include "service/core/tick/stages.h"

/* From the lanes' sunk pairs. */
void find_jams(tick *t);

/* How far the jam that a pair is in has moved since step 5 began. An actor that going with it has
 * not eased falls back on standing still. */
static inline real jam_flow(const tick *t, const pair *p)
{
    uint32_t of_a = t->agents[p->a].state & JAMMED ? t->jam_of[p->a] : NONE;
    uint32_t of_b = t->agents[p->b].state & JAMMED ? t->jam_of[p->b] : of_a;
    if (of_b >= t->jams.count || (of_a != NONE && of_a != of_b) ||
        most(t->yields[p->a], t->yields[p->b]) >= MAX_YIELDS * 2 / 3)
        return (real){0, 0};
    return t->jams.items[of_b];
}

#endif
