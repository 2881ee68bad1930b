/* Giving a world a state that was decided elsewhere, with no geometry. These are the public
 * functions of the same names, for a world with no pending tick. */
#ifndef CORE_FOLLOW_FOLLOW_H
#define CORE_FOLLOW_FOLLOW_H

#include "proto/model/saved.h"
#include "service/core/step/resolve.h"
#include "service/core/world/transaction.h"

collide_status world_apply(world_state *w, stepper *ticks, const collide_outcome *outcome,
                           collide_error *error);
collide_status world_save(const world_state *w, arena *scratch, byte_array *out,
                          collide_error *error);
collide_status world_restore(world_state *w, stepper *ticks, const void *data, size_t size,
                             collide_error *error);

/* ---- For this folder's own files ---- */

#define RETURN_IF_REFUSED(call)                \
    do {                                       \
        const collide_status refusal = (call); \
        if (refusal)                           \
            return refusal;                    \
    } while (0)

/* Changes to the open contacts, in any order. */
typedef struct contact_edits {
    contact_array ended, begun;
    transient_array transients; /* all that there will be */
} contact_edits;

contact_edits contact_edits_in(arena *scratch);

/* Notes a contact between two living bodies as begun, transient or both. */
void contact_edits_add(contact_edits *edits, uint64_t key, const collide_contact *told,
                       bool begins);

/* Works out the next contacts, which leave out those of despawned bodies too. It passes over an end
 * of one that is not open, and a begin of one that is. It wakes the bodies of all the rest, and
 * notes them in the pending undo frame. False if memory is short. */
bool contact_edits_prepare(world_state *w, contact_edits *edits, arena *scratch);
/* Makes them the world's. It cannot fail. */
void contact_edits_apply(world_state *w, const contact_edits *edits);

/* Wakes a living body. False if memory is short. */
static inline bool wake_with_room(world_state *w, uint32_t slot)
{
    if (!awake_reserve(&w->awake, 1))
        return false;
    world_wake(w, slot);
    return true;
}

/* Nothing says who was left inside a barrier, so any awake body may have been. There must be room
 * in `trapped` for them all. */
void suspect_awake_bodies(world_state *w);

/* Puts to sleep the bodies that the next tick need not look at. */
void world_settle(world_state *w, stepper *ticks);

#endif
