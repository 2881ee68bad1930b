/* The public functions that take a world. */
#include "proto/base/error.h"
#include "proto/model/hash.h"
#include "service/core/follow/follow.h"
#include "service/core/query/open_contacts.h"
#include "service/core/query/query.h"
#include "service/core/step/edits.h"
#include "service/core/step/resolve.h"
#include "service/core/world/rewind.h"
#include "service/core/world/standing.h"

#include <inttypes.h>

_Static_assert(COLLIDE_STAGE_COUNT <= COUNT_OF(((collide_stats *)0)->stage_ns),
               "stats hold every stage");

struct collide_world {
    world_state state;
    stepper stepper;
    querier querier;
    id_array ids;     /* the last that collide_world_ids gave */
    byte_array saved; /* and collide_world_save */
    contact_lister contacts;
    ground_array ground;
};

collide_world *collide_world_create(const collide_settings *settings)
{
    const collide_settings given = settings ? *settings : (collide_settings){0};
    collide_world *world = allocator_resize(&given.allocator, NULL, 0, sizeof *world);
    if (!world)
        return NULL;
    *world = (collide_world){.ids.memory = &world->state.heap.memory,
                             .ground.memory = &world->state.heap.memory,
                             .saved.memory = &world->state.heap.memory};
    world_init(&world->state, &given);
    stepper_init(&world->stepper, &world->state);
    contact_lister_init(&world->contacts, &world->state.heap.memory);
    querier_init(&world->querier, &world->state);
    return world;
}

void collide_world_destroy(collide_world *world)
{
    if (!world)
        return;
    array_free(&world->ids);
    array_free(&world->saved);
    contact_lister_free(&world->contacts);
    array_free(&world->ground);
    querier_free(&world->querier);
    stepper_free(&world->stepper);
    world_free(&world->state);
    const collide_allocator allocator = world->state.heap.allocator;
    allocator_resize(&allocator, world, sizeof *world, 0);
}

void collide_world_tune(collide_world *world, const collide_settings *settings)
{
    world_tune(&world->state, settings ? settings : &(collide_settings){0});
}

/* ---- Loading ---- */

static collide_status load_contacts(world_state *w, collide_contacts saved, arena *scratch,
                                    collide_error *error)
{
    contact_table *open = &w->contacts;
    hashed_key *keys = arena_take(scratch, saved.count, 2 * sizeof *keys);
    if (!keys || !array_reserve(&open->awake, saved.count))
        return out_of_memory(error);
    size_t bad = saved.count;
    for (size_t i = 0; i < saved.count && bad == saved.count; i++) {
        uint32_t a = bodies_find(&w->bodies, saved.items[i].a);
        uint32_t b = bodies_find(&w->bodies, saved.items[i].b);
        keys[i] = (hashed_key){contact_key(a, b), i};
        bad = a == NO_INDEX || b == NO_INDEX || saved.items[i].a >= saved.items[i].b ? i : bad;
    }
    if (bad == saved.count)
        sort_hashed_keys(keys, keys + saved.count, saved.count);
    for (size_t i = 0; i < saved.count && bad == saved.count; i++) {
        const collide_contact *c = &saved.items[keys[i].value];
        if (c->brief &&
            !array_push(&open->transients, (transient){keys[i].key, c->normal, c->depth}))
            return out_of_memory(error);
        open->awake.items[open->awake.count++] = (contact){keys[i].key, c->since};
        w->hash += hash_contact(c->a, c->b, c->since);
        bad = i > 0 && keys[i].key == keys[i - 1].key ? (size_t)keys[i].value : bad;
    }
    if (bad == saved.count)
        return COLLIDE_OK;
    return refuse(error, COLLIDE_INVALID,
                  "the contact of %" PRIu64 " and %" PRIu64
                  " must name two bodies that exist, lower id first, once",
                  saved.items[bad].a, saved.items[bad].b);
}

collide_status collide_world_load(collide_world *world, uint64_t tick, collide_bodies saved,
                                  collide_contacts open, collide_error *error)
{
    world_state *w = &world->state;
    if (w->tick > 0 || w->bodies.count > 0)
        return refuse(error, COLLIDE_CONFLICT, "only a new world can be loaded");
    if (open.count > COLLIDE_MAX_CONTACTS)
        return refuse(error, COLLIDE_LIMIT, "a world holds at most %d contacts",
                      COLLIDE_MAX_CONTACTS);
    if (!transaction_begin(w) || !array_reserve(&w->trapped, saved.count))
        return out_of_memory(error);
    querier_forget(&world->querier);
    w->tick = tick;
    arena *scratch = stepper_scratch(&world->stepper);
    collide_status status = edits_load(w, saved, scratch, error);
    undo_discard(&w->undo);
    if (status)
        return status;

    /* Nothing is known of what the last tick left unsettled, so all are awake and may be trapped.
     */
    for (uint32_t index = 0; index < w->awake.count; index++) {
        if (w->awake.flags[index] & IS_WALL)
            world_sleep(w, index);
        else if (w->awake.flags[index])
            w->trapped.items[w->trapped.count++] = w->awake.slots[index];
    }
    return load_contacts(w, open, scratch, error);
}

/* ---- Ticks ---- */

collide_status collide_world_resolve(collide_world *world, const collide_commands *commands,
                                     collide_outcome *outcome, collide_error *error)
{
    querier_forget(&world->querier);
    return stepper_resolve(&world->stepper, &world->state, commands, outcome, error);
}

void collide_world_commit(collide_world *world)
{
    if (!world->state.is_pending)
        return;
    querier_forget(&world->querier);
    stepper_commit(&world->stepper, &world->state);
    contact_lister_trim(&world->contacts, &world->state);
}

void collide_world_rollback(collide_world *world)
{
    if (!world->state.is_pending)
        return;
    querier_forget(&world->querier);
    transaction_rollback(&world->state);
    world_assert(&world->state);
}

collide_status collide_world_step(collide_world *world, const collide_commands *commands,
                                  collide_outcome *outcome, collide_error *error)
{
    collide_status status = collide_world_resolve(world, commands, outcome, error);
    if (!status)
        collide_world_commit(world);
    return status;
}

collide_status collide_world_check(collide_world *world, const collide_batch *batches, size_t count,
                                   collide_error *error)
{
    querier_forget(&world->querier);
    return stepper_check(&world->stepper, &world->state, batches, count, error);
}

/* ---- Going back, and following another world ---- */

static collide_status begin_replacing(collide_world *world, collide_error *error)
{
    querier_forget(&world->querier);
    return world_check_not_pending(&world->state, error);
}

collide_status collide_world_rewind(collide_world *world, uint64_t tick, collide_error *error)
{
    world_state *w = &world->state;
    RETURN_IF_REFUSED(begin_replacing(world, error));
    if (tick < world_oldest_tick(w) || tick > w->tick)
        return refuse_field(error, COLLIDE_NOT_RECORDED, "tick",
                            "the world can go back to ticks %" PRIu64 " to %" PRIu64
                            ", got %" PRIu64 "; `rewind_ticks` sets how many it keeps",
                            world_oldest_tick(w), w->tick, tick);
    if (tick < w->tick && w->undo.is_for_queries)
        return refuse(
            error, COLLIDE_CONFLICT,
            "the world cannot go back, as its ticks were made with `rewind_queries_only`");
    if (tick < w->tick &&
        !world_rewind(w, (uint32_t)(w->tick - tick), stepper_scratch(&world->stepper)))
        return out_of_memory(error);
    return COLLIDE_OK;
}

collide_status collide_world_save(collide_world *world, const void **data, size_t *size,
                                  collide_error *error)
{
    RETURN_IF_REFUSED(
        world_save(&world->state, stepper_scratch(&world->stepper), &world->saved, error));
    *data = world->saved.items;
    *size = world->saved.count;
    return COLLIDE_OK;
}

collide_status collide_world_restore(collide_world *world, const void *data, size_t size,
                                     collide_error *error)
{
    RETURN_IF_REFUSED(begin_replacing(world, error));
    return world_restore(&world->state, &world->stepper, data, size, error);
}

collide_status collide_world_apply(collide_world *world, const collide_outcome *outcome,
                                   collide_error *error)
{
    RETURN_IF_REFUSED(begin_replacing(world, error));
    return world_apply(&world->state, &world->stepper, outcome, error);
}

/* ---- Reads ---- */

collide_settings collide_world_settings(const collide_world *world)
{
    return world->state.settings;
}

uint64_t collide_world_tick(const collide_world *world)
{
    return world->state.tick;
}
uint64_t collide_world_hash(const collide_world *world)
{
    return world->state.hash;
}
uint64_t collide_world_rewind_start(const collide_world *world)
{
    return world_oldest_tick(&world->state);
}

bool collide_world_body(const collide_world *world, uint64_t id, collide_body *out)
{
    uint32_t slot = bodies_find(&world->state.bodies, id);
    if (slot != NO_INDEX)
        world_read_body(&world->state, slot, world->state.tick, out);
    return slot != NO_INDEX;
}

collide_status collide_world_ids(collide_world *world, collide_ids *ids, collide_error *error)
{
    const size_t count = world->state.bodies.count;
    const sort_key *keys = world_bodies_by_id(&world->state, stepper_scratch(&world->stepper));
    if (!keys || !array_reserve(&world->ids, count))
        return out_of_memory(error);
    for (size_t i = 0; i < count; i++)
        world->ids.items[i] = keys[i].key;
    *ids = (collide_ids){world->ids.items, count};
    return COLLIDE_OK;
}

collide_status collide_world_contacts(collide_world *world, collide_contacts *open,
                                      collide_error *error)
{
    return contact_lister_list(&world->contacts, &world->state, stepper_scratch(&world->stepper),
                               open)
               ? COLLIDE_OK
               : out_of_memory(error);
}

collide_status collide_world_ground(collide_world *world, collide_grounds *ground,
                                    collide_error *error)
{
    if (!world_find_ground(&world->state, stepper_scratch(&world->stepper), &world->ground))
        return out_of_memory(error);
    *ground = (collide_grounds){world->ground.items, world->ground.count};
    return COLLIDE_OK;
}

collide_status collide_world_query(collide_world *world, const collide_query *queries, size_t count,
                                   collide_results *results, collide_error *error)
{
    return querier_answer(&world->querier, queries, count, results,
                          stepper_scratch(&world->stepper), error);
}

collide_stats collide_world_stats(const collide_world *world)
{
    collide_stats stats = world->stepper.stats;
    stats.contacts_measured = world->contacts.measured;
    stats.bodies_seen = world->querier.bodies_seen;
    stats.bodies = world->state.bodies.count;
    stats.contacts = contacts_count(&world->state.contacts);
    return stats;
}

const char *collide_stage_name(collide_stage stage)
{
    static const char *const names[COLLIDE_STAGE_COUNT] = {
        "edits",   "intents",     "pairs",    "platforms", "actors",
        "pushing", "projectiles", "contacts", "outcome",   "commit"};
    return (unsigned)stage < COLLIDE_STAGE_COUNT ? names[stage] : "unknown";
}
