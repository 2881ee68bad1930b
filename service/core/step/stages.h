/* The stages that are one file each. All of them read the world, and any of them that moves a body
 * may add pairs and wake sleeping neighbours. */
#ifndef CORE_STEP_STAGES_H
#define CORE_STEP_STAGES_H

#include "service/core/step/intents/intents.h"
#include "service/core/step/move/stuck.h"

/* What the pair search keeps from one tick to the next. No result depends on it. */
typedef struct pair_hints {
    size_t count;
    size_t boxes_met; /* how many boxes the last search met, if it needed no clusters */
    bool uses_clusters;
    unsigned taller;
    uint32_t cell_size; /* of the last tick in which anything was indexed */
} pair_hints;

/* The broadphase. It reads the fat AABBs, and writes `pairs`. */
void find_pairs(step *s, pair_hints *hints);

/* Step 2. It reads the pending edits and the open contacts, and moves where bodies start from. */
void escape_barriers(step *s, stuck_memory *stuck);

/* These read the pairs, and may add `jumps`. The first comes before the escapes, in which solid
 * actors would hold each other in. The second comes after them, when its actors are out of the
 * walls. */
void find_solid_heaps(step *s);
void find_pushing_heaps(step *s);

/* Step 4. It moves these platforms, the barrier grid with them, and actors by force. */
void move_platforms(step *s, const index_array *platforms);

/* Step 5. It writes `barriers`, reads the pairs of solid actors, and makes the actors' requested
 * moves.
 */
void move_actors(step *s);

/* Step 7. It makes the requested moves of projectiles and sensors, and reads the open contacts. */
void move_projectiles(step *s);

/* The end of step 7. It reads the motions of the parents of these kinds, and moves their children.
 * Doing so twice changes nothing. */
void follow_parents(step *s, uint32_t kinds);

#endif
