/* One leg of a move: what stops it first, where that leaves the body, and the hits. */
#ifndef CORE_STEP_MOVE_BLOCKS_H
#define CORE_STEP_MOVE_BLOCKS_H

#include "service/core/step/move/barriers.h"

/* Adds a block to the worker's, if it comes no later than `first`, which it then updates. A body
 * gives one block for each normal: that of the primitive which shares most of an edge. */
void offer_block(worker *w, impact *first, const impact *found, const block *candidate);

/* Puts first the block that decides the response: x before y, and then the lowest id. */
void rank_blocks(worker *w);

/* Fills the worker's blocks with what the move meets first. False if it meets nothing. Of `first`,
 * only the share and `corner` count, since bodies are found in no set order. */
bool find_blocks(worker *w, const collider *self, vec2l move, primitives near, impact *first);

/* The whole step nearest to `exact` that is inside nothing which the collider is outside of. */
vec2l whole_step_near(const collider *self, vec2d exact, vec2d normal, primitives near);

/* Not filled in. NULL if memory is short. */
static inline hit *new_hit(worker *w)
{
    w->hits_made++;
    return arena_new(&w->memory, hit);
}

/* Whether a hit with this body, normal and time is among those that end with `latest`. Pushing
 * passes press on one wall again and again, so forced movement counts one at any time. */
static inline bool has_hit(const hit *latest, uint32_t other, vec2 normal, int32_t time,
                           bool forced)
{
    const int64_t nearly_parallel = (int64_t)COLLIDE_ONE * COLLIDE_ONE / 10 * 9;
    for (const hit *known = latest; known; known = known->earlier) {
        int64_t alike = (int64_t)known->normal.x * normal.x + (int64_t)known->normal.y * normal.y;
        if (known->other == other && alike > nearly_parallel && (forced || known->time == time))
            return true;
    }
    return false;
}

/* Records the worker's blocks as hits like `model`, after its `earlier`, and returns the latest.
 * Without `all` it takes only those with the first block's normal, because the rest of the move may
 * yet miss the others. */
const hit *record_hits(worker *w, hit model, bool all, bool forced);

#endif
