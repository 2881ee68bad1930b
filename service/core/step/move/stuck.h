/* Remembering who found no way out of a wall, so that the search is not made again until something
 * within its range has changed. */
#ifndef CORE_STEP_MOVE_STUCK_H
#define CORE_STEP_MOVE_STUCK_H

#include "service/core/step/state/step.h"

typedef struct stuck_body {
    uint64_t slot;
    uint64_t stamp, near_stamp; /* with all the cells of maps, and with those in range */
} stuck_body;

/* No result depends on it. */
typedef struct stuck_memory {
    ARRAY(stuck_body) known, next; /* the first by slot; a tick fills the second */
} stuck_memory;

/* How far a body looks for a way out. */
static inline int64_t escape_range_of(const awake_body *b)
{
    return min_l(ESCAPE_RANGE * aabb_longer_side(b->box), INT32_MAX);
}

/* Whether the last tick found it stuck, among all that is around it now. */
bool is_still_stuck(step *s, stuck_memory *memory, uint32_t index);

/* For each body whose search has just failed, or that is still stuck. Then call the second. */
void remember_stuck(step *s, stuck_memory *memory, uint32_t index);
void forget_the_rest(stuck_memory *memory);

/* Whether the platform was over the actor when the last tick ended, and no command has put it
 * there. The actor then does not try to leave it. */
bool is_crushing(const step *s, uint32_t platform, uint32_t index);

/* Whether the body is new, or an edit of this tick may have put it inside another. */
bool was_reshaped(const step *s, uint32_t slot);

#endif
