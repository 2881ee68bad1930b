/* Step 3, which runs before step 2 because that needs the bodies' motions. It wakes whoever has an
 * intent, rounds the intents to whole steps, and starts every awake body's motion.
 *
 * It reads the awake set and the pending edits. It writes all of `motions`, and the new remainders
 * into the awake set's `next_places`. */
#ifndef CORE_STEP_INTENTS_INTENTS_H
#define CORE_STEP_INTENTS_INTENTS_H

#include "service/core/step/state/step.h"

/* Normalised. */
typedef struct intents {
    collide_intents move, push;
    collide_ids drop_through;
} intents;

typedef struct forced_intent {
    uint32_t index;
    vec2 move, remainder;
} forced_intent;

/* What later stages need of it. */
typedef struct plans {
    ARRAY(forced_intent) pushes; /* by id */
    index_array platforms;       /* those that move, by id */
} plans;

/* It leaves room for `neighbours` sleeping bodies to join, and appends to `skipped` the ids that
 * take no intents. */
void apply_intents(step *s, const intents *asked, size_t neighbours, plans *planned,
                   id_array *skipped);

/* Whether the game is taking it somewhere, even if it got nowhere. A fall alone does not count. */
bool is_steered(const step *s, uint32_t index);

/* The part of its move along `down`, in fine steps. */
int64_t fall_asked(const step *s, uint32_t index);

/* ---- For this folder's own files ---- */

enum { TAKES_NO_INTENTS = IS_WALL | IS_CHILD };

/* Adds the velocities to the summed intents, for whole vectors of them. */
DECLARE_KERNEL(velocity_kernel, const collide_velocity *velocities, double dt, vec2l *fine,
               size_t *done, size_t count);

/* Does the work of start_body for whole vectors of bodies from `first` on, which have these summed
 * intents. It lists those that it leaves, and or-s the flags of all into `kinds`. */
DECLARE_KERNEL(start_kernel, step *s, size_t first, const vec2l *fine, size_t *done, size_t count,
               batch *left, uint32_t *kinds);

#endif
