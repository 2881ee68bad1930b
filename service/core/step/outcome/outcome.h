/* The end of a tick: what the stages have decided becomes the outcome, and then the world's state.
 *
 * The two reports read the step and the pending edits, and write only the outcome and the awake
 * set's `next_places`. All of the outcome's lists are in worker 0's memory. */
#ifndef CORE_STEP_OUTCOME_OUTCOME_H
#define CORE_STEP_OUTCOME_OUTCOME_H

#include "service/core/step/contacts/contacts.h"
#include "service/core/step/intents/intents.h"

/* The net effect of the batches, and the skipped ids. */
void report_edits(const step *s, id_array *skipped, collide_outcome *outcome);

/* What the outcome does not say, and the world needs. */
typedef struct motion_changes {
    index_array accelerated; /* a slot for each of the outcome's `velocities` */
    index_array trapped;     /* slots */
    index_array sleepers;    /* indexes that the next tick need not look at */
    uint64_t place_hash;     /* of the awake set's new places */
} motion_changes;

/* Where bodies went, and what they hit. */
void report_motion(const step *s, motion_changes *changes, collide_outcome *outcome);

/* Makes the tick the world's pending one, and adds the rest of the outcome. If memory is short it
 * returns false, and has changed nothing. */
bool apply_outcome(step *s, const plans *planned, const motion_changes *moves,
                   const contact_changes *contacts, collide_outcome *outcome);

/* ---- For this folder's own files ---- */

/* What report_motion has to list of a body. Each bit is the size of its list's entries, so that it
 * can be added to a pointer with no branch. */
enum { HAS_MOVED = 16, HAS_NEW_REMAINDER = 32, HAS_EVENTS = 4 };

enum {
    EVENTFUL =
        IS_EDITED | HAS_JUMPED | HAS_LEGS | IS_BENT | IS_AT_EDGE | IS_CRUSHED | RETRIES_ESCAPE
};

/* Does the work of find_places for whole vectors of bodies, and lists those that may sleep. */
DECLARE_KERNEL(places_kernel, const step *s, size_t *from, size_t until, uint8_t *changed_bits,
               batch *still);

#define AS_LIST(array)               \
    {                                \
        (array).items, (array).count \
    }

#endif
