/* Each tick in turn is made pending again, by undoing its commit, and is then rolled back.
 *
 * A commit frees the slots of the despawned and puts bodies to sleep. So the slots are taken back,
 * and whatever was awake during the tick is woken. That also wakes all that the next tick needs. */
#include "service/core/world/rewind.h"

#include "proto/base/error.h"

/* ---- Making room, after which nothing can fail ---- */

/* A rollback changes only the sorted array of contacts, so those it will touch must not rest. */
static bool wake_changed_contacts(world_state *w, uint32_t ticks, arena *scratch)
{
    index_array slots = {.memory = &scratch->memory};
    if (w->contacts.resting_count == 0)
        return true;
    for (uint32_t age = 1; age <= ticks; age++) {
        const undo_frame *frame = undo_frame_aged(&w->undo, age);
        for (size_t i = 0; i < frame->begun.count; i++)
            array_add(&slots, contact_lesser_slot(&w->bodies, frame->begun.items[i]));
        for (size_t i = 0; i < frame->transients.count; i++)
            array_add(&slots, contact_lesser_slot(&w->bodies, frame->transients.items[i].key));
    }
    return !scratch->memory.failed && contacts_wake(&w->contacts, slots.items, slots.count);
}

/* At least as many as will need an index. A list of slots that frames share is counted once. */
static size_t count_sleepers(const world_state *w, uint32_t ticks)
{
    size_t count = 0;
    const slot_list *counted = NULL;
    for (uint32_t age = 1; age <= ticks; age++) {
        const slot_list *list = undo_frame_aged(&w->undo, age)->awake;
        for (uint32_t i = 0; list && list != counted && i < list->count; i++)
            count += list->slots[i] != NO_INDEX &&
                     body_at(&w->bodies, list->slots[i])->awake == NO_INDEX;
        counted = list;
    }
    return count;
}

static bool make_room(world_state *w, uint32_t ticks, arena *scratch)
{
    if (!wake_changed_contacts(w, ticks, scratch))
        return false;
    size_t edits = 0, contacts = w->contacts.awake.count, transients = 0, trapped = 0;
    for (uint32_t age = 1; age <= ticks; age++) {
        const undo_frame *frame = undo_frame_aged(&w->undo, age);
        edits += frame->edits.count;
        contacts += frame->ended.count;
        transients = frame->transients.count > transients ? frame->transients.count : transients;
        trapped = frame->trapped.count > trapped ? frame->trapped.count : trapped;
    }
    /* The table of slots and the index of ids never shrink, so they have room. */
    const size_t indexes = count_sleepers(w, ticks) + edits;
    return awake_reserve(&w->awake,
                         (size_t)min_l((int64_t)indexes, (int64_t)w->bodies.slots.count)) &&
           bodies_reserve_extras(&w->bodies, 2 * edits) && grid_reserve(&w->barriers, edits) &&
           array_reserve(&w->contacts.awake, contacts) &&
           array_reserve(&w->contacts.spare, contacts) &&
           array_reserve(&w->contacts.transients, transients) &&
           array_reserve(&w->trapped, trapped);
}

/* ---- Undoing a commit ---- */

/* Slots are freed and taken back in opposite orders, so it is at the head of the list as a rule. */
static void retake_slot(world_state *w, uint32_t slot, uint64_t id)
{
    body_table *all = &w->bodies;
    uint32_t *link = &all->first_free_slot;
    while (*link != slot)
        link = &body_at(all, *link)->awake;
    *link = body_at(all, slot)->awake;
    body_at(all, slot)->awake = all->first_free_slot;
    all->first_free_slot = slot;
    awake_take_index(&w->awake, all, bodies_take_slot(all, id));
}

static void retake_freed_slots(world_state *w, const undo_frame *frame)
{
    for (size_t i = frame->edits.count; i-- > 0;) {
        const edit *e = &frame->edits.items[i];
        const old_version *old = version_before(frame, e);
        if (body_at(&w->bodies, e->slot)->flags & IS_DEAD)
            retake_slot(w, e->slot, old ? old->id : COLLIDE_NO_ID);
    }
    for (size_t i = 0; i < frame->versions.count; i++) {
        CHECK(frame->versions.items);
        if (frame->versions.items[i].own.parent != NO_INDEX)
            bodies_own_extra(&w->bodies, frame->versions.items[i].own.parent);
    }
}

/* Puts the places before the tick where a rollback looks for them. */
static void recall_places(world_state *w, const undo_frame *frame)
{
    awake_set *set = &w->awake;
    if (set->count > 0)
        memcpy(set->next_places, set->places, set->count * sizeof *set->places);
    place_reader reader = {frame->moves, frame->remainders, frame->whole};
    for (uint32_t i = 0, count = frame->awake ? frame->awake->count : 0; i < count; i++) {
        const uint32_t slot = frame->awake->slots[i];
        if (slot == NO_INDEX) {
            place_before(&reader, (vec2){0, 0});
            continue;
        }
        const bool is_at_same_index = i < set->count && set->slots[i] == slot;
        const uint32_t index = is_at_same_index ? i : world_wake(w, slot);
        set->next_places[index] = place_before(&reader, set->places[index].pos);
    }
}

bool world_rewind(world_state *w, uint32_t ticks, arena *scratch)
{
    if (!make_room(w, ticks, scratch))
        return false;
    for (; ticks > 0; ticks--) {
        const undo_frame *frame = undo_reopen(&w->undo);
        retake_freed_slots(w, frame);
        recall_places(w, frame);
        transaction_rollback(w);
    }
    /* A frame's own figure is for those that were awake then, and more may be awake now. */
    awake_rehash(&w->awake);
    world_assert(w);
    return true;
}
