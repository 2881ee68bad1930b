/* One leg of a move: what stops it first, where that leaves the body, and the hits. */
#ifndef CORE_TICK_BLOCKS_H
#define CORE_TICK_BLOCKS_H

#include "service/core/tick/stages.h"

/* Adds a block to the lane's, if it comes no later than `first`, which it then updates. A body
 * gets one block for each normal: the piece that shares most of an edge. */
void offer_block(lane *l, impact *first, const impact *found, block candidate);

/* Puts first the block that decides the response: x before y, and then the lowest id. */
void rank_blocks(lane *l);

/* Fills the lane's blocks with what the move meets first. False if nothing. */
bool find_blocks(lane *l, const figure *self, wide move, pieces near, impact *first);

/* The whole step nearest to `exact` that is inside nothing that the figure is outside of. */
wide whole_step_near(const figure *self, real exact, real normal, pieces near);

bool is_recorded(const tick *t, lane_ref latest, const hit *h, bool forced);

/* Records the lane's blocks as hits after `latest`, and returns the new latest. With `all` unset,
 * only those with the first one's normal, as the rest of the move may yet miss the others. */
lane_ref record_hits(lane *l, lane_ref latest, hit model, bool all, bool forced);

#endif
