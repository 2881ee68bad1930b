/* Two actors that push each other: along what normal, and how deep. */
#ifndef CORE_TICK_PRESSURE_H
#define CORE_TICK_PRESSURE_H

#include "service/core/tick/tick.h"

static inline unsigned pair_way(const pair *p)
{
    return p->flags >> PAIR_WAY_SHIFT & 3;
}

static inline real pair_normal(const pair *p)
{
    return p->flags & PAIR_BOXES ? way_normal(pair_way(p)) : (real){p->normal_x, p->normal_y};
}

static inline void pair_meet(pair *p, real normal)
{
    p->normal_x = (float)normal.x;
    p->normal_y = (float)normal.y;
    p->flags = (p->flags & ~(3U << PAIR_WAY_SHIFT)) | PAIR_MET | way_of(normal) << PAIR_WAY_SHIFT;
}

static inline wide latest_move(const tick *t, uint32_t index, bool requested)
{
    const agent *a = &t->agents[index];
    return requested || t->jostled[index] ? wide_between(a->from, a->pos) : (wide){0, 0};
}

/* How far a must go along the pair's normal for the two to be flush; 0 or less if they need not
 * part. The normal is that of their first meeting, and holds for the rest of the tick, so they
 * cannot swap sides. `requested` says that their latest moves are those of step 5. */
double pair_depth(const tick *t, pair *p, bool requested);

/* How deep the two overlapped as step 5 began. */
double pair_depth_at_base(const tick *t, const pair *p);

#endif
