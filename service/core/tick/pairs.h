/* Who is near whom, kept true as agents are pushed about. */
#ifndef CORE_TICK_PAIRS_H
#define CORE_TICK_PAIRS_H

#include "service/core/tick/tick.h"

/* The body's agent, made now if need be. */
uint32_t adopt(tick *t, uint32_t slot);

/* Lists the agent for step 2. */
void doubt(tick *t, uint32_t index);

void link_pairs(tick *t);

/* Stirs the agent, widens its reach to cover an area, and adds the pairs that this brings. */
void reach_over(tick *t, uint32_t index, rect area);

/* The same from a lane: it takes effect at widen_reaches. */
static inline void want_reach(lane *l, uint32_t index, rect area)
{
    if (!rect_contains(l->tick->reach[index], rect_grown(area, ROUND_TOUCH_GAP)))
        (void)keep(l, &l->outgrown, (wanted_reach){index, area});
}

void widen_reaches(tick *t);

static inline void stir(tick *t, uint32_t index)
{
    if (!(t->agents[index].state & STIRRED))
        reach_over(t, index, t->agents[index].box);
}

/* Whether the hash had better search the strips, than the strips the hash. */
static inline bool is_far_smaller(const cells *hash, const strips *movers)
{
    return hash->count < movers->count / 4;
}

/* Fills the first lane's `met` with the next few agents of the strips, and the boxes of a hash
 * that their reaches meet. False after the last, or in trouble. */
bool search_from_strips(tick *t, const cells *hash, size_t *at);

/* Puts in `neighbours` the slots of the bodies near an area, barriers and lone agents aside. */
void find_neighbours(tick *t, rect area);

#endif
