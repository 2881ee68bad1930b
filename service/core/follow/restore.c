/* Restoring in place. The saved state is compared with the world's, and only what differs is
 * replaced, in one transaction. So a body that is the same in both stays as it is, asleep or not.
 */
#include "proto/base/error.h"
#include "proto/model/ids.h"
#include "service/core/follow/follow.h"
#include "service/core/step/edits.h"

#include <inttypes.h>

typedef struct restorer {
    world_state *world;
    saved_header header;
    saved_reader reader;
    arena *scratch;
    bool keeps_bodies; /* false if `down` changes, as that may unsettle any of them */
    collide_error *error;
} restorer;

/* ---- Bodies ---- */

static bool is_as_saved(const restorer *r, uint32_t slot, const collide_body *saved)
{
    const uint64_t last_tick = extra_of(&r->world->bodies, slot)->own.last_tick;
    if (last_tick != (saved->ttl == COLLIDE_NO_TTL ? IMMORTAL : r->header.tick + saved->ttl))
        return false;
    collide_body present;
    world_read_body(r->world, slot, r->header.tick, &present);
    return body_fields_equal(&present, saved, ALL_BODY_FIELDS);
}

static collide_status replace_bodies(restorer *r)
{
    world_state *w = r->world;
    const size_t slots = w->bodies.slots.count;
    bool *is_kept = arena_take_zeroed(r->scratch, slots, sizeof *is_kept);
    ARRAY(collide_body) spawned = {.memory = &r->scratch->memory};
    id_array despawned = {.memory = &r->scratch->memory};
    if (!is_kept)
        return out_of_memory(r->error);

    /* A child is despawned with its parent, so it may be needed even if it is the same. */
    for (uint64_t i = 0; i < r->header.bodies; i++) {
        RETURN_IF_REFUSED(saved_read_body(&r->reader, r->error));
        const collide_body *saved = &r->reader.body;
        const uint32_t slot = r->keeps_bodies ? bodies_find(&w->bodies, saved->id) : NO_INDEX;
        const bool is_same = slot != NO_INDEX && is_as_saved(r, slot, saved);
        if (is_same)
            is_kept[slot] = true;
        if (!is_same || saved->parent != COLLIDE_NO_ID)
            array_add(&spawned, *saved);
    }
    for (uint32_t slot = 0; slot < slots; slot++) {
        if (!is_kept[slot] && !(body_at(&w->bodies, slot)->flags & IS_DEAD))
            array_add(&despawned, body_at(&w->bodies, slot)->id);
    }
    if (r->scratch->memory.failed)
        return out_of_memory(r->error);
    RETURN_IF_REFUSED(
        edits_despawn(w, (collide_ids){despawned.items, despawned.count}, r->scratch, r->error));

    size_t count = 0;
    for (size_t i = 0; i < spawned.count; i++) {
        if (bodies_find(&w->bodies, spawned.items[i].id) == NO_INDEX)
            spawned.items[count++] = spawned.items[i];
    }
    return edits_load(w, (collide_bodies){spawned.items, count}, r->scratch, r->error);
}

/* ---- Contacts ---- */

static collide_status read_contacts(restorer *r, contact *saved, contact_edits *edits)
{
    for (uint64_t i = 0; i < r->header.contacts; i++) {
        RETURN_IF_REFUSED(saved_read_contact(&r->reader, r->error));
        const collide_contact *told = &r->reader.contact;
        const uint32_t a = bodies_find(&r->world->bodies, told->a);
        const uint32_t b = bodies_find(&r->world->bodies, told->b);
        if (a == NO_INDEX || b == NO_INDEX)
            return refuse(r->error, COLLIDE_INVALID,
                          "the contact of %" PRIu64 " and %" PRIu64 " names a missing body",
                          told->a, told->b);
        saved[i] = (contact){contact_key(a, b), told->since};
        contact_edits_add(edits, saved[i].key, told, false);
    }
    return saved_read_end(&r->reader, r->error);
}

static collide_status compare_contacts(restorer *r, contact_edits *edits)
{
    const size_t saved_count = (size_t)r->header.contacts;
    const size_t open_count = contacts_count(&r->world->contacts);
    contact *saved = arena_take(r->scratch, saved_count, 2 * sizeof *saved);
    contact *open = arena_take(r->scratch, open_count, 2 * sizeof *open);
    if (!saved || !open)
        return out_of_memory(r->error);
    RETURN_IF_REFUSED(read_contacts(r, saved, edits));
    contacts_list(&r->world->contacts, open);
    sort_hashed_keys(saved, saved + saved_count, saved_count);
    sort_hashed_keys(open, open + open_count, open_count);

    for (size_t i = 0, j = 0; i < open_count || j < saved_count;) {
        if (j == saved_count || (i < open_count && open[i].key < saved[j].key))
            array_add(&edits->ended, open[i]), i++;
        else if (i == open_count || open[i].key > saved[j].key || open[i].value != saved[j].value)
            array_add(&edits->begun, saved[j]), j++;
        else
            i++, j++;
    }
    return COLLIDE_OK;
}

/* ---- The whole ---- */

static collide_status replace_state(restorer *r)
{
    world_state *w = r->world;
    contact_edits contacts = contact_edits_in(r->scratch);
    RETURN_IF_REFUSED(replace_bodies(r));
    RETURN_IF_REFUSED(compare_contacts(r, &contacts));
    if (!contact_edits_prepare(w, &contacts, r->scratch) ||
        !array_reserve(&w->trapped, w->awake.count))
        return out_of_memory(r->error);
    contact_edits_apply(w, &contacts);
    suspect_awake_bodies(w);
    return COLLIDE_OK;
}

collide_status world_restore(world_state *w, stepper *ticks, const void *data, size_t size,
                             collide_error *error)
{
    restorer r = {.world = w, .scratch = stepper_scratch(ticks), .error = error};
    RETURN_IF_REFUSED(saved_read_header(&r.reader, data, size, r.scratch, &r.header, error));
    if (!transaction_begin(w))
        return out_of_memory(error);
    r.keeps_bodies = r.header.down == w->settings.down;

    /* The saved bodies are judged by their own world's settings, and `ttl` counts from its tick. */
    const collide_settings settings = w->settings;
    const uint64_t tick = w->tick;
    w->settings.tick_rate = r.header.tick_rate;
    w->settings.precision = r.header.precision;
    w->settings.down = r.header.down;
    w->tick = r.header.tick;
    const collide_status status = replace_state(&r);
    if (status) {
        w->settings = settings;
        w->tick = tick;
        transaction_abort(w);
        return status;
    }
    const undo_frame *frame = undo_pending(&w->undo);
    const bool has_changed = frame->edits.count + frame->begun.count + frame->ended.count > 0;
    w->is_partial = r.header.is_partial;
    transaction_commit(w, NULL, 0, r.scratch);
    undo_forget(&w->undo);
    world_assert(w);
    if (has_changed)
        world_settle(w, ticks);
    return COLLIDE_OK;
}
