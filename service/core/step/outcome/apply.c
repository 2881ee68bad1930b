/* The one place where a tick's motion and contacts change the world. All the room that it needs is
 * made first. */
#include "service/core/step/outcome/outcome.h"

static bool make_room(const step *s, const plans *planned, const motion_changes *moves,
                      const contact_changes *contacts, const collide_outcome *outcome)
{
    world_state *w = s->world;
    undo_frame *frame = undo_pending(&w->undo);
    const size_t changed =
        moves->accelerated.count + planned->pushes.count + outcome->vanished.count;
    size_t new_extras = planned->pushes.count + outcome->vanished.count;
    for (size_t i = 0; i < moves->accelerated.count; i++) {
        const uint32_t extra = body_at(&w->bodies, moves->accelerated.items[i])->extra;
        new_extras += extra == NO_INDEX;
    }
    return (moves->accelerated.count == 0 || awake_reserve_velocities(&w->awake)) &&
           bodies_reserve_extras(&w->bodies, new_extras) &&
           array_reserve(&frame->fields, changed) &&
           array_reserve(&w->trapped, moves->trapped.count) &&
           array_append(&frame->trapped, w->trapped.items, w->trapped.count) &&
           array_reserve(&w->contacts.transients, contacts->transients.count) &&
           array_append(&frame->transients, w->contacts.transients.items,
                        w->contacts.transients.count) &&
           contacts_reserve_resting(&w->contacts, contacts->resting.count, w->bodies.slots.count) &&
           (undo_window(&w->undo) == 0 ||
            array_append(&frame->knots, outcome->knots.items, outcome->knots.count)) &&
           undo_keep_places(&w->undo, &w->awake, &w->settings.workers,
                            step_parts_for(s, step_count(s)));
}

static void apply_fields(const step *s, const plans *planned, const motion_changes *moves,
                         collide_carry *push_remainders, collide_outcome *outcome)
{
    world_state *w = s->world;
    enum { LOOK_AHEAD = 8 };
    for (size_t i = 0; i < moves->accelerated.count; i++) {
        if (i + LOOK_AHEAD < moves->accelerated.count) {
            const own_fields *later =
                &extra_of(&w->bodies, moves->accelerated.items[i + LOOK_AHEAD])->own;
            __builtin_prefetch(&later->velocity);
            __builtin_prefetch(&later->parent);
        }
        own_fields own = transaction_open_fields(w, moves->accelerated.items[i]);
        own.velocity = outcome->velocities.items[i].velocity;
        world_set_own(w, moves->accelerated.items[i], &own);
    }
    outcome->push_remainders.items = push_remainders;
    for (size_t i = 0; i < planned->pushes.count; i++) {
        const forced_intent *push = &planned->pushes.items[i];
        const uint32_t slot = slot_of(s, push->index);
        if (vec2_equal(push->remainder, extra_of(&w->bodies, slot)->own.push_remainder))
            continue;
        own_fields own = transaction_open_fields(w, slot);
        own.push_remainder = push->remainder;
        world_set_own(w, slot, &own);
        push_remainders[outcome->push_remainders.count++] =
            (collide_carry){id_of(s, push->index), push->remainder};
    }
    for (size_t i = 0; i < outcome->vanished.count; i++) {
        const uint32_t slot = bodies_find(&w->bodies, outcome->vanished.items[i]);
        own_fields own = transaction_open_fields(w, slot);
        own.last_tick = w->tick + 1;
        world_set_own(w, slot, &own);
    }
}

static void apply_contacts(world_state *w, const contact_changes *changes)
{
    contacts_swap(&w->contacts);
    for (size_t i = 0; i < changes->resting.count; i++)
        contacts_add_resting(&w->contacts, changes->resting.items[i]);
    w->contacts.transients.count = 0;
    (void)array_append(&w->contacts.transients, changes->transients.items,
                       changes->transients.count);
    w->hash += changes->hash_change;
}

bool apply_outcome(step *s, const plans *planned, const motion_changes *moves,
                   const contact_changes *contacts, collide_outcome *outcome)
{
    world_state *w = s->world;
    collide_carry *push_remainders =
        arena_take(step_memory(s), planned->pushes.count, sizeof *push_remainders);
    if (!push_remainders || !make_room(s, planned, moves, contacts, outcome))
        return false;

    undo_pending(&w->undo)->place_hash = w->awake.place_hash;
    w->hash += moves->place_hash - w->awake.place_hash;
    w->awake.place_hash = moves->place_hash;
    awake_swap_places(&w->awake);
    apply_fields(s, planned, moves, push_remainders, outcome);
    apply_contacts(w, contacts);
    w->trapped.count = 0;
    (void)array_append(&w->trapped, moves->trapped.items, moves->trapped.count);
    w->is_pending = true;

    outcome->tick = ++w->tick;
    outcome->hash = w->hash;
    outcome->begin = contacts->begin;
    outcome->end = contacts->end;
    outcome->brushed = contacts->brushed;
    return true;
}
