/* Making, loading and reading a world. */
#include "proto/base/error.h"
#include "proto/model/hash.h"
#include "service/core/world_state.h"

#include <inttypes.h>

_Static_assert(COLLIDE_STAGE_COUNT <= COUNT_OF(((collide_stats *)0)->stage_ns),
               "stats hold every stage");

collide_world *collide_world_create(const collide_settings *settings)
{
    collide_world *w = calloc(1, sizeof *w);
    if (!w)
        return NULL;
    if (settings)
        w->settings = *settings;
    if (!(w->settings.tick_rate >= 1 / COLLIDE_MAX_DT && w->settings.tick_rate < INFINITY))
        w->settings.tick_rate = 60;
    if (w->settings.precision == 0)
        w->settings.precision = 1024;
    if ((unsigned)w->settings.down > COLLIDE_PLUS_Y)
        w->settings.down = COLLIDE_NO_DIRECTION;

    w->bodies.hash = HASH_EMPTY_WORLD;
    w->editor = (editor){&w->bodies, &w->journal, &w->sorter, .precision = w->settings.precision};
    w->work.bodies = &w->bodies;
    w->work.contacts = &w->contacts;
    w->work.journal = &w->journal;
    w->work.sorter = &w->sorter;
    w->work.barriers = &w->barriers;
    w->work.resting = &w->resting;
    w->work.watched = &w->watched;
    w->work.settings = &w->settings;
    w->work.report = &w->report;
    return w;
}

void collide_world_destroy(collide_world *world)
{
    if (!world)
        return;
    past_free(&world->past);
    journal_free(&world->journal);
    bodies_free(&world->bodies);
    contacts_free(&world->contacts);
    cells_free(&world->barriers);
    cells_free(&world->resting);
    tick_free(&world->work);
    report_free(&world->report);
    query_room_free(&world->queries);
    editor_free(&world->editor);
    array_free(&world->awake);
    array_free(&world->watched);
    sorter_free(&world->sorter);
    array_free(&world->ids);
    array_free(&world->listed);
    array_free(&world->unsorted);
    free(world);
}

void collide_world_tune(collide_world *world, const collide_settings *settings)
{
    collide_settings tuned = settings ? *settings : (collide_settings){0};
    tuned.tick_rate = world->settings.tick_rate;
    tuned.precision = world->settings.precision;
    tuned.down = world->settings.down;
    world->settings = tuned;
}

static collide_status load_contact(collide_world *w, const collide_contact *saved,
                                   collide_error *error)
{
    uint32_t a = bodies_find(&w->bodies, saved->a);
    uint32_t b = bodies_find(&w->bodies, saved->b);
    if (a == NONE || b == NONE || saved->a >= saved->b || contacts_find(&w->contacts, a, b) != NONE)
        return refuse(error, COLLIDE_INVALID,
                      "the contact of %" PRIu64 " and %" PRIu64
                      " must name two bodies that exist, lower id first, once",
                      saved->a, saved->b);
    brush first = saved->brief ? (brush){saved->normal, saved->depth, true} : (brush){0};
    contacts_add(&w->contacts, &w->bodies, a, b, saved->since, &first);
    w->bodies.hash += hash_contact(saved->a, saved->b, saved->since);
    return COLLIDE_OK;
}

collide_status collide_world_load(collide_world *world, uint64_t at, collide_bodies saved,
                                  collide_contacts open, collide_error *error)
{
    if (world->tick > 0 || world->bodies.slots > 0)
        return refuse(error, COLLIDE_CONFLICT, "only a new world can be loaded");
    if (open.count > COLLIDE_MAX_CONTACTS)
        return refuse(error, COLLIDE_LIMIT, "a world holds at most %d contacts",
                      COLLIDE_MAX_CONTACTS);
    world->tick = world->editor.tick = at;
    world->stale = true;
    collide_status status = edits_load(&world->editor, saved, error);
    journal_forget(&world->journal, &world->bodies);
    if (!status && !contacts_reserve(&world->contacts, open.count))
        return out_of_memory(error);
    for (size_t i = 0; !status && i < open.count; i++)
        status = load_contact(world, &open.items[i], error);
    return status;
}

uint64_t collide_world_tick(const collide_world *world)
{
    return world->tick;
}

uint64_t collide_world_hash(const collide_world *world)
{
    return world->bodies.hash;
}

bool collide_world_body(const collide_world *world, uint64_t id, collide_body *body)
{
    uint32_t slot = bodies_find(&world->bodies, id);
    if (slot != NONE)
        slot_read(&world->bodies, slot, world->tick, body);
    return slot != NONE;
}

collide_status collide_world_ids(collide_world *world, collide_ids *ids, collide_error *error)
{
    const bodies *b = &world->bodies;
    if (!sorter_start(&world->sorter, b->count) || !array_reserve(&world->ids, b->count))
        return out_of_memory(error);
    for (uint32_t slot = 0; slot < b->slots; slot++) {
        if (!(b->traits[slot].flags & IS_DEAD))
            sorter_add(&world->sorter, b->id[slot], 0, slot);
    }
    const sort_key *order = sorter_sort(&world->sorter);
    for (size_t i = 0; i < b->count; i++)
        world->ids.items[i] = order[i].first;
    *ids = (collide_ids){world->ids.items, b->count};
    return COLLIDE_OK;
}

collide_status collide_world_contacts(collide_world *world, collide_contacts *open,
                                      collide_error *error)
{
    const bodies *b = &world->bodies;
    const contacts *c = &world->contacts;
    world->unsorted.count = 0;
    if (!array_reserve(&world->unsorted, c->count))
        return out_of_memory(error);
    for (size_t number = 0; number < c->records.count; number++) {
        const contact *record = &c->records.items[number];
        if (record->slot[0] == NONE || c->marks.items[number].ended)
            continue;
        collide_contact *told = &world->unsorted.items[world->unsorted.count++];
        describe_contact(b, record->slot, record->since, &record->brush, told);
        uint32_t one = record->slot[0];
        uint32_t other = record->slot[1];
        if (!told->brief)
            measure_contact(body_figure(b, one, b->place[one].pos), b->traits[one].flags & IS_WALL,
                            body_figure(b, other, b->place[other].pos),
                            b->traits[other].flags & IS_WALL, told);
    }
    if (!contacts_in_order(&world->sorter, &world->unsorted, &world->listed))
        return out_of_memory(error);
    *open = (collide_contacts){world->listed.items, world->listed.count};
    return COLLIDE_OK;
}

uint64_t collide_world_rewind_start(const collide_world *world)
{
    /* A pending tick joins the past as soon as a query needs it, and may push the oldest out. */
    return world->tick - past_depth(&world->past, world->phase == RESOLVED);
}

collide_stats collide_world_stats(const collide_world *world)
{
    const tick *t = &world->work;
    collide_stats stats = {
        .bodies = world->bodies.count,
        .contacts =
            world->contacts.count - (world->phase == COMMITTED ? 0 : world->report.ended.count),
        .active_bodies = t->count,
        .near_pairs = t->pairs.count,
        .cell_size = t->cell_size,
        .push_passes = t->push_passes,
    };
    memcpy(stats.stage_ns, world->stage_ns, sizeof world->stage_ns);
    return stats;
}

const char *collide_stage_name(collide_stage stage)
{
    static const char *const names[COLLIDE_STAGE_COUNT] = {
        "edits",   "intents",     "pairs",    "platforms", "actors",
        "pushing", "projectiles", "contacts", "outcome",   "commit",
    };
    return (unsigned)stage < COLLIDE_STAGE_COUNT ? names[stage] : "unknown";
}
