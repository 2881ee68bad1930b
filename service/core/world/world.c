#include "service/core/world/world.h"

#include "proto/base/error.h"
#include "proto/model/hash.h"
#include "proto/model/shape.h"

void world_init(world_state *w, const collide_settings *settings)
{
    *w = (world_state){
        .heap = heap_of(settings->allocator), .settings = *settings, .hash = HASH_EMPTY_WORLD};
    if (!(settings->tick_rate >= 1 / COLLIDE_MAX_DT && settings->tick_rate < INFINITY))
        w->settings.tick_rate = 60;
    if (settings->precision == 0)
        w->settings.precision = 1024;
    if ((unsigned)settings->down > COLLIDE_PLUS_Y)
        w->settings.down = COLLIDE_NO_DIRECTION;
    world_tune(w, settings);

    memory_source *memory = &w->heap.memory;
    bodies_init(&w->bodies, memory);
    awake_init(&w->awake, memory);
    contacts_init(&w->contacts, memory);
    grid_init(&w->barriers, memory);
    grid_init(&w->sleeping, memory);
    w->trapped.memory = memory;
    undo_init(&w->undo, &w->heap, &w->bodies.definitions);
}

void world_tune(world_state *w, const collide_settings *settings)
{
    w->settings.cell_size = settings->cell_size;
    w->settings.rewind_ticks = settings->rewind_ticks;
    w->settings.rewind_queries_only = settings->rewind_queries_only;
    w->settings.portable = settings->portable;
    w->settings.workers = settings->workers;
    w->settings.now_ns = settings->now_ns;
    w->simd = settings->portable ? SIMD_NONE : simd_best_level();
}

void world_free(world_state *w)
{
    undo_free(&w->undo);
    bodies_free(&w->bodies);
    awake_free(&w->awake);
    contacts_free(&w->contacts);
    grid_free(&w->barriers);
    grid_free(&w->sleeping);
    array_free(&w->trapped);
}

collide_status world_check_not_pending(const world_state *w, collide_error *error)
{
    if (!w->is_pending)
        return COLLIDE_OK;
    return refuse(error, COLLIDE_CONFLICT,
                  "the last tick is still pending; commit it or roll it back first");
}

void world_read_body(const world_state *w, uint32_t slot, uint64_t tick, collide_body *out)
{
    const body *b = body_at(&w->bodies, slot);
    const own_fields *own = &extra_of(&w->bodies, slot)->own;
    place now = place_of(w, slot);
    *out = b->def->body;
    out->id = b->id;
    out->parent = own->parent == NO_INDEX ? COLLIDE_NO_ID : body_at(&w->bodies, own->parent)->id;
    out->pos = b->flags & IS_CHILD ? own->relative : now.pos;
    out->world_pos = now.pos;
    out->remainder = now.remainder;
    out->push_remainder = own->push_remainder;
    out->velocity = own->velocity;
    out->ttl = own->last_tick == IMMORTAL ? COLLIDE_NO_TTL : (uint32_t)(own->last_tick - tick);
}

const sort_key *world_bodies_by_id(const world_state *w, arena *scratch)
{
    const body_table *all = &w->bodies;
    sort_key *keys = sort_keys_in(scratch, all->count);
    if (!keys)
        return NULL;
    size_t count = 0;
    for (uint32_t slot = 0; slot < all->slots.count; slot++) {
        if (!(body_at(all, slot)->flags & IS_DEAD))
            keys[count++] = (sort_key){.key = body_at(all, slot)->id, .item = slot};
    }
    sort_keys(keys, count);
    return keys;
}

const contact *world_contacts_by_id(const world_state *w, arena *scratch)
{
    const size_t count = contacts_count(&w->contacts);
    sort_key *keys = sort_keys_in(scratch, count);
    contact *sorted = arena_take(scratch, count, 2 * sizeof *sorted);
    if (!keys || !sorted)
        return NULL;
    contact *all = sorted + count;
    contacts_list(&w->contacts, all);
    for (size_t i = 0; i < count; i++) {
        collide_contact told;
        contact_describe(&w->bodies, all[i], &told);
        keys[i] = (sort_key){told.a, told.b, (uint32_t)i};
    }
    sort_keys(keys, count);
    for (size_t i = 0; i < count; i++)
        sorted[i] = all[keys[i].item];
    return sorted;
}

/* ---- Waking and sleeping ---- */

static uint64_t place_term(const awake_set *set, uint32_t index)
{
    return hash_place(set->ids[index], set->places[index].pos, set->places[index].remainder);
}

uint32_t world_wake(world_state *w, uint32_t slot)
{
    body *b = body_at(&w->bodies, slot);
    if (is_member(w, b))
        return b->awake;
    uint32_t index =
        b->awake != NO_INDEX ? b->awake : awake_take_index(&w->awake, &w->bodies, slot);
    if (b->proxy != NO_INDEX && !(b->flags & IS_BARRIER)) {
        grid_remove(&w->sleeping, b->proxy);
        b->proxy = NO_INDEX;
    }
    w->awake.flags[index] = b->flags;
    w->awake.place_hash += place_term(&w->awake, index);
    awake_note_change(&w->awake, b->id, index);
    return index;
}

void world_sleep(world_state *w, uint32_t index)
{
    uint32_t slot = w->awake.slots[index];
    body *b = body_at(&w->bodies, slot);
    if ((b->flags & (IS_TANGIBLE | IS_BARRIER)) == IS_TANGIBLE) {
        if (!grid_reserve(&w->sleeping, 1))
            return;
        b->proxy = grid_add(&w->sleeping, slot, box_of(w, slot));
    }
    w->awake.place_hash -= place_term(&w->awake, index);
    awake_note_change(&w->awake, b->id, NO_INDEX);
    awake_vacate(&w->awake, &w->bodies, index);
}

void world_trim_sleeping(world_state *w)
{
    const hash_grid *old = &w->sleeping;
    if (old->nodes.count <= 1024 || old->count >= old->nodes.count / 8)
        return;
    hash_grid smaller;
    grid_init(&smaller, old->nodes.memory);
    if (!grid_reserve(&smaller, old->count))
        return;
    for (const grid_node *node = old->nodes.items; node != array_end(&old->nodes); node++) {
        if (node->item != NO_INDEX)
            body_at(&w->bodies, node->item)->proxy = grid_add(&smaller, node->item, node->box);
    }
    grid_free(&w->sleeping);
    w->sleeping = smaller;
}

/* ---- Changing a body ---- */

static uint64_t body_term(const world_state *w, uint32_t slot)
{
    const map_cells *cells = body_at(&w->bodies, slot)->def->cells;
    uint64_t last_tick = extra_of(&w->bodies, slot)->own.last_tick;
    collide_body whole;
    world_read_body(w, slot, last_tick, &whole);
    whole.shape.cells = NULL;
    return hash_body(&whole, last_tick) + (cells ? cells->hash : 0);
}

static void list_map(census *c, uint32_t slot, bool listed)
{
    for (uint32_t i = 0; i < c->map_count; i++) {
        if (c->maps[i] == slot)
            c->maps[i] = c->maps[--c->map_count];
    }
    if (listed && c->map_count < MAX_MAPS_LISTED)
        c->maps[c->map_count++] = slot;
}

/* `sign` is 1 or -1. */
static void count_body(census *c, uint32_t slot, const body *b, int sign)
{
    c->children += b->flags & IS_CHILD ? (uint32_t)sign : 0;
    c->solid_actors += b->flags & IS_SOLID && b->flags & IS_ACTOR ? (uint32_t)sign : 0;
    c->blocked_platforms += (b->flags & (IS_PLATFORM | PASSES)) == IS_PLATFORM ? (uint32_t)sign : 0;
    c->stopped_by_sensors += b->flags & HAS_STOPPERS ? (uint32_t)sign : 0;
    if (!(b->flags & IS_WALL) && (b->flags & (IS_ACTOR | PASSES | IS_GHOST)) != IS_ACTOR)
        c->non_pushers += (uint32_t)sign;
    if (b->flags & SHAPE_IS_GENERAL)
        c->corners += (size_t)sign * shape_corner_count(&b->def->body.shape);
    if (b->def->cells) {
        c->tiles += (size_t)sign * b->def->cells->count;
        list_map(c, slot, sign > 0 && is_in_barriers(b->flags));
    }
    if (!(b->flags & IS_TANGIBLE))
        return;
    /* Small numbers are spread first, as hash_mix of twice one is often twice its hash_mix. */
    const uint64_t stamp = hash_mix(slot * HASH_ID_FACTOR + 1);
    for (uint32_t left = b->def->layer; left != 0; left &= left - 1) {
        int bit = __builtin_ctz(left);
        c->layer_sizes[bit] += (uint32_t)sign;
        c->layer_stamps[bit] += (uint64_t)(int64_t)sign * stamp;
        c->on_layer[bit] += b->flags & IS_WALL ? 0 : (uint32_t)sign;
        c->layers_in_use = (c->layers_in_use & ~(1U << bit)) | (uint32_t)(c->on_layer[bit] > 0)
                                                                   << bit;
    }
}

static void copy_to_awake_set(world_state *w, uint32_t slot)
{
    const body *b = body_at(&w->bodies, slot);
    w->awake.flags[b->awake] = b->flags;
    w->awake.definitions[b->awake] = b->def;
    if (w->awake.velocities)
        w->awake.velocities[b->awake] = extra_of(&w->bodies, slot)->own.velocity;
}

void world_withdraw(world_state *w, uint32_t slot)
{
    body *b = body_at(&w->bodies, slot);
    bodies_unregister(&w->bodies, slot);
    count_body(&w->census, slot, b, -1);
    w->hash -= body_term(w, slot);
    w->awake.place_hash -= place_term(&w->awake, b->awake);
    w->awake.flags[b->awake] = 0;
    if (b->proxy != NO_INDEX)
        grid_remove(&w->barriers, b->proxy);
    b->proxy = NO_INDEX;
}

void world_enrol(world_state *w, uint32_t slot)
{
    body *b = body_at(&w->bodies, slot);
    bodies_register(&w->bodies, slot);
    count_body(&w->census, slot, b, 1);
    w->hash += body_term(w, slot);
    w->awake.place_hash += place_term(&w->awake, b->awake);
    copy_to_awake_set(w, slot);
    if (is_in_barriers(b->flags))
        b->proxy = grid_add(&w->barriers, slot, box_of(w, slot));
}

void world_shift(world_state *w, uint32_t slot, vec2 pos)
{
    uint32_t index = body_at(&w->bodies, slot)->awake;
    uint64_t before = place_term(&w->awake, index);
    w->awake.places[index].pos = pos;
    uint64_t change = place_term(&w->awake, index) - before;
    w->awake.place_hash += change;
    w->hash += change;
}

void world_set_own(world_state *w, uint32_t slot, const own_fields *own)
{
    const body *b = body_at(&w->bodies, slot);
    const own_fields *old = &extra_of(&w->bodies, slot)->own;
    if (own->last_tick != old->last_tick) {
        world_withdraw(w, slot);
        bodies_set_own(&w->bodies, slot, own);
        world_enrol(w, slot);
        return;
    }
    w->hash += hash_velocity(b->id, own->velocity) - hash_velocity(b->id, old->velocity) +
               hash_push_remainder(b->id, own->push_remainder) -
               hash_push_remainder(b->id, old->push_remainder);
    bodies_set_own(&w->bodies, slot, own);
    copy_to_awake_set(w, slot);
}

/* ---- Invariants ---- */

static void assert_body(const world_state *w, uint32_t slot)
{
    const body *b = body_at(&w->bodies, slot);
    const hash_grid *grid = b->flags & IS_BARRIER ? &w->barriers : &w->sleeping;
    CHECK(bodies_find(&w->bodies, b->id) == slot);
    CHECK(b->awake == NO_INDEX ||
          (w->awake.slots[b->awake] == slot && w->awake.flags[b->awake] == b->flags));
    CHECK((b->proxy != NO_INDEX) ==
          (b->flags & IS_TANGIBLE && (b->flags & IS_BARRIER || b->awake == NO_INDEX)));
    aabb box = box_of(w, slot);
    aabb filed = b->proxy == NO_INDEX ? box : grid_box(grid, b->proxy);
    CHECK(aabb_contains(box, filed) && aabb_contains(filed, box));
}

void world_assert(const world_state *w)
{
    if (!ASSERTS_ARE_ON)
        return;
    uint64_t place_hash = 0;
    for (uint32_t index = 0; index < w->awake.count; index++) {
        if (w->awake.flags[index]) {
            assert_body(w, w->awake.slots[index]);
            place_hash += place_term(&w->awake, index);
        }
    }
    CHECK(place_hash == w->awake.place_hash);
    for (size_t i = 1; i < w->contacts.awake.count; i++)
        CHECK(w->contacts.awake.items[i - 1].key < w->contacts.awake.items[i].key);

    /* A few sleeping bodies a tick, so that they still cost next to nothing. */
    for (uint64_t i = 0; i < 8 && i < w->bodies.slots.count; i++) {
        uint32_t slot = (uint32_t)((w->tick * 8 + i) % w->bodies.slots.count);
        if (!(body_at(&w->bodies, slot)->flags & IS_DEAD))
            assert_body(w, slot);
    }
}
