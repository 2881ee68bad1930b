/* Two actors that push each other: along what normal, and how deep. */
#ifndef CORE_TICK_PRESSURE_H
#define CORE_TICK_PRESSURE_H

#include "service/core/tick/tick.h"

static inline real pair_normal(const pair *p)
{
    return (real){p->normal_x, p->normal_y};
}

static inline void pair_meet(pair *p, real normal)
{
    p->normal_x = (float)normal.x;
    p->normal_y = (float)normal.y;
    p->flags |= PAIR_MET;
}

/* How far a must go along the pair's normal for the two to be flush; 0 or less if they need not
 * part. The normal is that of their first meeting, and holds for the rest of the tick, so they
 * cannot swap sides. `requested` says that their latest moves are those of step 5. */
double pair_depth(const tick *t, pair *p, bool requested);

/* The same as step 5 began, for a pair that has met. */
double pair_depth_at_base(const tick *t, const pair *p);

#endif
