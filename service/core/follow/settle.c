/* Who is asleep is no part of a state, and only a tick can tell who may be. So a tick with no
 * commands is tried and rolled back, and a body that did nothing at all in it goes to sleep. */
#include "service/core/follow/follow.h"

void suspect_awake_bodies(world_state *w)
{
    w->trapped.count = 0;
    for (uint32_t index = 0; index < w->awake.count; index++) {
        if (w->awake.flags[index] && !(w->awake.flags[index] & IS_WALL))
            w->trapped.items[w->trapped.count++] = w->awake.slots[index];
    }
}

static void keep_awake(const world_state *w, uint32_t slot, bool *stays)
{
    const body *b = body_at(&w->bodies, slot);
    if (b->awake != NO_INDEX && !(b->flags & IS_WALL))
        stays[b->awake] = true;
}

static void keep_pair_awake(const world_state *w, uint64_t key, bool *stays)
{
    keep_awake(w, contact_slots(key).a, stays);
    keep_awake(w, contact_slots(key).b, stays);
}

/* A contact that changes in the trial has yet to change in the state before it. */
static void keep_changed_contacts_awake(const world_state *w, bool *stays)
{
    const undo_frame *frame = undo_pending(&w->undo);
    for (size_t i = 0; i < frame->begun.count; i++)
        keep_pair_awake(w, frame->begun.items[i], stays);
    for (size_t i = 0; i < frame->ended.count; i++)
        keep_pair_awake(w, frame->ended.items[i].key, stays);
    for (size_t i = 0; i < frame->transients.count; i++)
        keep_pair_awake(w, frame->transients.items[i].key, stays);
    for (size_t i = 0; i < w->contacts.transients.count; i++)
        keep_pair_awake(w, w->contacts.transients.items[i].key, stays);
}

/* If the trial is refused, all stay awake, which only costs time. */
void world_settle(world_state *w, stepper *ticks)
{
    const collide_stats stats = ticks->stats;
    const bool is_made =
        stepper_resolve(ticks, w, &(collide_commands){0}, NULL, NULL) == COLLIDE_OK;
    ticks->stats = stats;
    if (!is_made)
        return;
    arena *scratch = stepper_scratch(ticks);
    bool *stays = arena_take_zeroed(scratch, w->awake.count, sizeof *stays);
    if (stays)
        keep_changed_contacts_awake(w, stays);
    transaction_rollback(w);
    if (!stays)
        return;

    (void)grid_reserve(&w->sleeping, ticks->sleepers.count);
    for (size_t i = 0; i < ticks->sleepers.count; i++) {
        if (!stays[ticks->sleepers.items[i]])
            world_sleep(w, ticks->sleepers.items[i]);
    }
    size_t kept = 0;
    for (size_t i = 0; i < w->trapped.count; i++) {
        if (body_at(&w->bodies, w->trapped.items[i])->awake != NO_INDEX)
            w->trapped.items[kept++] = w->trapped.items[i];
    }
    w->trapped.count = kept;
    awake_tidy(&w->awake, &w->bodies, w->tick, scratch);
    world_assert(w);
}
