#include "service/core/world/transaction.h"

bool transaction_begin(world_state *w)
{
    return undo_begin(&w->undo, w->settings.rewind_ticks, w->settings.rewind_queries_only, w->hash);
}

static edit *add_edit(world_state *w, uint32_t slot, uint32_t version)
{
    undo_frame *frame = undo_pending(&w->undo);
    w->awake.edits[body_at(&w->bodies, slot)->awake] = (uint32_t)frame->edits.count;
    edit *e = &frame->edits.items[frame->edits.count++];
    *e = (edit){.slot = slot, .version = version};
    return e;
}

edit *transaction_open(world_state *w, uint32_t slot)
{
    edit *e = edit_of(w, slot);
    if (e)
        return e;
    undo_frame *frame = undo_pending(&w->undo);
    const body *b = body_at(&w->bodies, slot);
    old_version version = {b->id, place_of(w, slot), b->def, b->flags,
                           extra_of(&w->bodies, slot)->own};
    if (!awake_reserve(&w->awake, 1) || !array_reserve(&frame->edits, frame->edits.count + 1) ||
        !array_push(&frame->versions, version))
        return NULL;
    definition_retain(b->def);
    world_wake(w, slot);
    return add_edit(w, slot, (uint32_t)frame->versions.count - 1);
}

bool transaction_reserve_bodies(world_state *w, size_t more)
{
    undo_frame *frame = undo_pending(&w->undo);
    return bodies_reserve(&w->bodies, more) && awake_reserve(&w->awake, more) &&
           array_reserve(&frame->edits, frame->edits.count + more);
}

edit *transaction_new_body(world_state *w, uint64_t id)
{
    uint32_t slot = bodies_take_slot(&w->bodies, id);
    awake_take_index(&w->awake, &w->bodies, slot);
    return add_edit(w, slot, NO_INDEX);
}

void transaction_revive(world_state *w, uint32_t slot)
{
    const body *b = body_at(&w->bodies, slot);
    world_enrol(w, slot);
    awake_note_change(&w->awake, b->id, b->awake);
}

void transaction_kill(world_state *w, uint32_t slot)
{
    body *b = body_at(&w->bodies, slot);
    world_withdraw(w, slot);
    b->flags |= IS_DEAD;
    awake_note_change(&w->awake, b->id, NO_INDEX);
}

bool transaction_set_cell(world_state *w, uint32_t slot, uint32_t index, uint8_t value)
{
    const body *b = body_at(&w->bodies, slot);
    map_cells *cells = b->def->cells;
    if (!array_push(&undo_pending(&w->undo)->cells,
                    (cell_change){cells, slot, index, cells->values[index], value}))
        return false;
    cells->references++;
    map_cells_write(cells, b->id, index, value);
    return true;
}

static void free_dead_body(world_state *w, uint32_t slot)
{
    awake_vacate(&w->awake, &w->bodies, body_at(&w->bodies, slot)->awake);
    bodies_free_slot(&w->bodies, slot);
}

/* ---- Undoing ---- */

static void restore_version(world_state *w, uint32_t slot, const old_version *version)
{
    body *b = body_at(&w->bodies, slot);
    definition *replaced = b->def;
    b->def = definition_retain(version->def);
    definition_release(&w->bodies.definitions, replaced);
    b->flags = version->flags;
    w->awake.places[b->awake] = version->place;
    bodies_set_own(&w->bodies, slot, &version->own);
    transaction_revive(w, slot);
}

/* All are taken out before any is put back, since two of them may have one id. */
static void undo_edits(world_state *w, const undo_frame *frame)
{
    for (size_t i = 0; i < frame->edits.count; i++) {
        if (!(body_at(&w->bodies, frame->edits.items[i].slot)->flags & IS_DEAD))
            transaction_kill(w, frame->edits.items[i].slot);
    }
    for (size_t i = frame->cells.count; i-- > 0;) {
        const cell_change *change = &frame->cells.items[i];
        map_cells_write(change->cells, body_at(&w->bodies, change->slot)->id, change->index,
                        change->before);
    }
    for (size_t i = frame->edits.count; i-- > 0;) {
        const edit *e = &frame->edits.items[i];
        if (e->version == NO_INDEX)
            free_dead_body(w, e->slot);
        else
            restore_version(w, e->slot, version_before(frame, e));
    }
}

void transaction_refile_platforms(world_state *w)
{
    for (uint32_t index = 0; index < w->awake.count; index++) {
        uint32_t slot = w->awake.slots[index];
        if (w->awake.flags[index] & IS_PLATFORM && is_in_barriers(w->awake.flags[index]))
            grid_move(&w->barriers, body_at(&w->bodies, slot)->proxy, box_of(w, slot));
    }
}

void transaction_abort(world_state *w)
{
    const undo_frame *frame = undo_pending(&w->undo);
    transaction_refile_platforms(w);
    undo_edits(w, frame);
    w->hash = frame->hash;
    undo_discard(&w->undo);
}

/* The spare array held the contacts before the tick, so it has room. */
static void undo_contacts(contact_table *all, const undo_frame *frame)
{
    const contact *ended = frame->ended.items;
    size_t ended_at = 0;
    size_t begun_at = 0;
    size_t count = 0;
    for (size_t i = 0; i < all->awake.count; i++) {
        contact c = all->awake.items[i];
        while (ended_at < frame->ended.count && ended[ended_at].key < c.key)
            all->spare.items[count++] = ended[ended_at++];
        if (begun_at < frame->begun.count && frame->begun.items[begun_at] == c.key)
            begun_at++;
        else
            all->spare.items[count++] = c;
    }
    while (ended_at < frame->ended.count)
        all->spare.items[count++] = ended[ended_at++];
    all->spare.count = count;
    contacts_swap(all);
    all->transients.count = 0;
    (void)array_append(&all->transients, frame->transients.items, frame->transients.count);
}

void transaction_rollback(world_state *w)
{
    const undo_frame *frame = undo_pending(&w->undo);
    undo_contacts(&w->contacts, frame);
    for (size_t i = frame->fields.count; i-- > 0;)
        world_set_own(w, frame->fields.items[i].slot, &frame->fields.items[i].own);
    awake_swap_places(&w->awake);
    w->awake.place_hash = frame->place_hash;
    w->trapped.count = 0;
    (void)array_append(&w->trapped, frame->trapped.items, frame->trapped.count);
    transaction_abort(w);
    w->tick--;
    w->is_pending = false;
}

/* ---- Committing ---- */

void transaction_commit(world_state *w, const uint32_t *sleepers, size_t count, arena *scratch)
{
    const undo_frame *frame = undo_pending(&w->undo);
    for (size_t i = 0; i < frame->edits.count; i++) {
        if (body_at(&w->bodies, frame->edits.items[i].slot)->flags & IS_DEAD)
            free_dead_body(w, frame->edits.items[i].slot);
    }
    undo_commit(&w->undo);
    w->is_pending = false;

    /* When many fall asleep together, reserving once avoids the waste of doubling. */
    (void)grid_reserve(&w->sleeping, count > 1024 ? count : 0);
    for (size_t i = 0; i < count; i++)
        world_sleep(w, sleepers[i]);
    world_trim_sleeping(w);
    awake_tidy(&w->awake, &w->bodies, w->tick, scratch);
    contacts_trim(&w->contacts);
    array_trim(&w->trapped);
}
