/* Changing a world so that the change can be taken back: begin, edit, and then commit or undo. */
#ifndef CORE_WORLD_TRANSACTION_H
#define CORE_WORLD_TRANSACTION_H

#include "service/core/world/world.h"

/* False if memory is short, as for each function here that returns bool or a pointer. */
bool transaction_begin(world_state *w);

/* The pending tick's entry for a body, or NULL. A pointer to one lasts until the next is made. */
static inline edit *edit_of(const world_state *w, uint32_t slot)
{
    const undo_frame *frame = undo_pending(&w->undo);
    uint32_t index = body_at(&w->bodies, slot)->awake;
    uint32_t at = index == NO_INDEX ? NO_INDEX : w->awake.edits[index];
    return at < frame->edits.count && frame->edits.items[at].slot == slot ? &frame->edits.items[at]
                                                                          : NULL;
}

/* Wakes a living body and keeps its old version, unless this tick has done so already. */
edit *transaction_open(world_state *w, uint32_t slot);

/* Makes room for this many calls of transaction_new_body. */
bool transaction_reserve_bodies(world_state *w, size_t more);
/* A dead body with an index, to be stored and then enrolled with transaction_revive. */
edit *transaction_new_body(world_state *w, uint64_t id);

void transaction_revive(world_state *w, uint32_t slot);
/* The body must be open. */
void transaction_kill(world_state *w, uint32_t slot);

/* The map must be open and withdrawn. */
bool transaction_set_cell(world_state *w, uint32_t slot, uint32_t index, uint8_t value);

/* Returns a body's own fields to be changed, and keeps them in the undo frame, which needs room. */
static inline own_fields transaction_open_fields(world_state *w, uint32_t slot)
{
    undo_frame *frame = undo_pending(&w->undo);
    own_fields own = extra_of(&w->bodies, slot)->own;
    frame->fields.items[frame->fields.count++] = (old_fields){slot, own};
    return own;
}

/* Puts the platforms back in the barrier grid, after stages that moved them there but made no tick.
 */
void transaction_refile_platforms(world_state *w);

/* The same, and it takes back the edits. */
void transaction_abort(world_state *w);

/* These two are for a pending tick. The second puts these indexes to sleep. */
void transaction_rollback(world_state *w);
void transaction_commit(world_state *w, const uint32_t *sleepers, size_t count, arena *scratch);

#endif
