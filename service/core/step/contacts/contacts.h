/* Step 8: the contacts that the tick has made are compared with the open ones.
 *
 * It reads the motions and the pairs, and marks who stays awake or is crushed. It fills the world's
 * `contacts.spare` with the next tick's awake contacts, and the pending undo frame with those that
 * begin and end. The rest waits in contact_changes for the outcome. */
#ifndef CORE_STEP_CONTACTS_CONTACTS_H
#define CORE_STEP_CONTACTS_CONTACTS_H

#include "service/core/step/state/step.h"

typedef struct contact_changes {
    collide_contacts begin, end, brushed; /* as the outcome has them */
    transient_array transients;           /* the next tick's */
    contact_array resting;                /* those that no awake body looked for */
    uint64_t hash_change;
} contact_changes;

void diff_contacts(step *s, contact_changes *changes);

/* ---- For this folder's own files ---- */

/* Two bodies that touch as the tick ends, or may have touched during it. Its key is that of their
 * contact, and its value is a pair's number or a body's index, with these bits. */
typedef hashed_key candidate;
typedef ARRAY(candidate) candidate_array;

#define CANDIDATE_TOUCHES (UINT64_C(1) << 32)
#define CANDIDATE_WITH_BARRIER (UINT64_C(1) << 33)

/* State that a worker wants a body to have, which worker 0 gives it after the job. */
typedef struct mark {
    uint32_t index, state;
} mark;

typedef ARRAY(mark) mark_array;

void apply_marks(const step *s, const mark_array *marks);

/* Marks one of the two, which is enough for the next tick to look at the pair again. `other` may be
 * NO_INDEX. */
static inline void mark_either(const step *s, mark_array *marks, uint32_t one, uint32_t other,
                               uint32_t state)
{
    array_add(marks,
              (mark){other == NO_INDEX || body_of(s, one)->state & IS_AWAKE ? one : other, state});
}

/* In no order. */
void find_candidates(step *s, candidate_array *found);

/* Pairs by number. */
typedef struct classified_pairs {
    batch touching, doubtful;
    batch overlapping; /* among the touching: those that push, and might both fall asleep */
} classified_pairs;

/* Does the work of classify_pair. */
DECLARE_KERNEL(classify_kernel, const step *s, batch *entries, classified_pairs *classified);

/* Bodies by index, each of whose listed walls are of one body. */
typedef struct classified_walls {
    batch touching, doubtful;
} classified_walls;

/* For the awake bodies from `from` to below `until` that may have a barrier near, unless they have
 * a flag that is `passed_over`. It does the work of classify_listed, and lists those that it
 * leaves. */
DECLARE_KERNEL(walls_kernel, const step *s, size_t *from, size_t until, uint32_t passed_over,
               batch *left, classified_walls *classified);

#endif
