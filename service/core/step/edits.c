#include "service/core/step/edits.h"

#include "proto/base/error.h"
#include "proto/model/fields.h"
#include "proto/model/shape.h"
#include "service/core/world/validate.h"

#include <inttypes.h>

typedef struct editor {
    world_state *world;
    body_table *bodies;
    id_array *skipped;
    arena *scratch;
    index_array doomed; /* slots that are about to be despawned */
    collide_error *error;
    bool is_loading; /* the bodies are another world's, and not a command's */
} editor;

static collide_status in_entry(collide_status status, collide_error *error, const char *list,
                               size_t entry)
{
    if (status)
        error_within(error, "%s[%zu]", list, entry);
    return status;
}

static collide_status skip(editor *e, uint64_t id)
{
    return array_push(e->skipped, id) ? COLLIDE_OK : out_of_memory(e->error);
}

/* ---- Despawning ---- */

/* With its children, and theirs. */
static collide_status despawn(editor *e, uint32_t slot, uint32_t what)
{
    if (body_at(e->bodies, slot)->flags & IS_DEAD)
        return COLLIDE_OK;
    edit *opened = transaction_open(e->world, slot);
    if (!opened)
        return out_of_memory(e->error);
    opened->what |= what;
    transaction_kill(e->world, slot);
    collide_status status =
        what & EDIT_ORPHANED ? skip(e, body_at(e->bodies, slot)->id) : COLLIDE_OK;
    for (uint32_t child; !status && (child = extra_of(e->bodies, slot)->first_child) != NO_INDEX;)
        status = despawn(e, child, what);
    return status;
}

static collide_status despawn_doomed(editor *e, uint32_t what)
{
    collide_status status = COLLIDE_OK;
    for (size_t i = 0; !status && i < e->doomed.count; i++)
        status = despawn(e, e->doomed.items[i], what);
    e->doomed.count = 0;
    return status;
}

/* All are looked up first, so a child named beside its parent is not skipped in either order. */
static collide_status despawn_batch(editor *e, collide_ids ids)
{
    for (size_t i = 0; i < ids.count; i++) {
        uint32_t slot = bodies_find(e->bodies, ids.items[i]);
        if (slot == NO_INDEX ? !array_push(e->skipped, ids.items[i])
                             : !array_push(&e->doomed, slot))
            return out_of_memory(e->error);
    }
    return despawn_doomed(e, 0);
}

/* ---- What spawning and setting share ---- */

/* What the world's shapes would add up to. */
typedef struct shape_totals {
    size_t tiles, corners;
} shape_totals;

static shape_totals present_totals(const editor *e)
{
    return (shape_totals){e->world->census.tiles, e->world->census.corners};
}

/* What a valid body needs of the world that it joins. It is added to the totals. */
static collide_status check_fits(const editor *e, const collide_body *given, shape_totals *totals)
{
    totals->tiles += shape_cell_count(&given->shape);
    totals->corners += shape_corner_count(&given->shape);
    if (totals->tiles > COLLIDE_MAX_TILES)
        return refuse(e->error, COLLIDE_LIMIT,
                      "a world's maps hold at most %d cells; use larger tiles or despawn a map",
                      COLLIDE_MAX_TILES);
    if (totals->corners > COLLIDE_MAX_CORNERS)
        return refuse(e->error, COLLIDE_LIMIT,
                      "a world's polygons, chains and tile shapes have at most %d corners in all; "
                      "simplify them, or use a tile map",
                      COLLIDE_MAX_CORNERS);
    if (given->response == COLLIDE_WALK && !e->world->settings.down)
        return refuse_field(e->error, COLLIDE_INVALID, "response",
                            "walk needs a world that has down; open one with it, or use slide");
    return COLLIDE_OK;
}

/* For what a command gives. A saved wall may have a velocity, which rules version 1 allowed. */
static collide_status check_wall_is_still(const collide_body *given, collide_error *error)
{
    if (given->kind != COLLIDE_WALL || (given->velocity.x == 0 && given->velocity.y == 0))
        return COLLIDE_OK;
    return refuse_field(error, COLLIDE_INVALID, "velocity",
                        "a wall has no use for a velocity: it neither moves nor carries. Leave it "
                        "out, or make the body a platform");
}

/* Stores a valid body in a slot that is new or withdrawn. `fields` are those that may differ. */
static collide_status store(editor *e, uint32_t slot, collide_body *given, uint32_t fields,
                            uint32_t parent)
{
    world_state *w = e->world;
    body *b = body_at(e->bodies, slot);
    body_normalise(given);
    const bool has_velocity = given->velocity.x != 0 || given->velocity.y != 0;
    if ((has_velocity && !awake_reserve_velocities(&w->awake)) ||
        !bodies_reserve_extras(e->bodies, 2) || !grid_reserve(&w->barriers, 1))
        return out_of_memory(e->error);
    definition *replaced = NULL;
    if (fields & shared_fields()) {
        definition *def = definition_acquire(&e->bodies->definitions, given,
                                             fields & COLLIDE_FIELD_SHAPE ? NULL : b->def->cells);
        if (!def)
            return out_of_memory(e->error);
        replaced = b->def;
        b->def = def;
    }
    if (parent != NO_INDEX)
        bodies_own_extra(e->bodies, parent);

    /* The shape of `given` may point into the old definition. */
    b->flags = flags_of_body(given, b->def->bounds);
    definition_release(&e->bodies->definitions, replaced);
    w->awake.places[b->awake] =
        (place){b->flags & IS_CHILD ? given->world_pos : given->pos, given->remainder};
    /* A ttl of 0 still lasts until the next tick starts. */
    uint64_t last_tick =
        given->ttl == COLLIDE_NO_TTL ? IMMORTAL : w->tick + given->ttl + (given->ttl == 0);
    bodies_set_own(
        e->bodies, slot,
        &(own_fields){given->velocity, given->push_remainder, given->pos, last_tick, parent});
    return COLLIDE_OK;
}

static collide_status refuse_lineage(collide_error *error)
{
    return refuse_field(error, COLLIDE_INVALID, "parent",
                        "parents must not form a loop or a chain of more than %d",
                        COLLIDE_MAX_ANCESTORS);
}

/* Puts a child where its parent now has it, and then its own children. */
static collide_status place_family(editor *e, uint32_t slot, int ancestors)
{
    if (ancestors > COLLIDE_MAX_ANCESTORS)
        return refuse_lineage(e->error);
    const body_extra *extra = extra_of(e->bodies, slot);
    if (extra->own.parent != NO_INDEX) {
        vec2l wanted = vec2l_add(vec2l_of(place_of(e->world, extra->own.parent).pos),
                                 vec2l_of(extra->own.relative));
        vec2 pos = nearest_position_in_range(body_at(e->bodies, slot)->def->bounds, wanted);
        if (!vec2_equal(pos, place_of(e->world, slot).pos)) {
            edit *opened = transaction_open(e->world, slot);
            if (!opened)
                return out_of_memory(e->error);
            opened->what |= EDIT_SHIFTED;
            world_shift(e->world, slot, pos);
        }
    }
    collide_status status = COLLIDE_OK;
    for (uint32_t child = extra->first_child; !status && child != NO_INDEX;
         child = extra_of(e->bodies, child)->next_sibling)
        status = place_family(e, child, ancestors + 1);
    return status;
}

static collide_status place_body(editor *e, uint64_t id)
{
    uint32_t slot = e->world->census.children > 0 ? bodies_find(e->bodies, id) : NO_INDEX;
    if (slot == NO_INDEX)
        return COLLIDE_OK;
    int ancestors = 0;
    for (uint32_t above = slot; (above = extra_of(e->bodies, above)->own.parent) != NO_INDEX;) {
        if (++ancestors > COLLIDE_MAX_ANCESTORS)
            return refuse_lineage(e->error);
    }
    return place_family(e, slot, ancestors);
}

/* ---- Spawning ---- */

static collide_status spawn(editor *e, const collide_body *given)
{
    if (bodies_find(e->bodies, given->id) != NO_INDEX)
        return refuse_field(e->error, COLLIDE_CONFLICT, "id",
                            "id %" PRIu64 " is in use; despawn it first", given->id);
    uint32_t slot = transaction_new_body(e->world, given->id)->slot;
    collide_body fields = *given;
    fields.world_pos = (vec2){0, 0}; /* a child is placed once its parent is known */
    collide_status status = store(e, slot, &fields, EDIT_FIELDS, NO_INDEX);
    if (status)
        return status;
    body_at(e->bodies, slot)->flags |= given->ttl == 0 ? IS_SPENT : 0;
    transaction_revive(e->world, slot);
    return COLLIDE_OK;
}

/* A child whose parent is gone is left out, as any command for a missing id is. */
static collide_status attach(editor *e, const collide_body *child)
{
    uint32_t slot = bodies_find(e->bodies, child->id);
    uint32_t parent = bodies_find(e->bodies, child->parent);
    if (parent == NO_INDEX)
        return array_push(&e->doomed, slot) ? skip(e, child->parent) : out_of_memory(e->error);
    if (!bodies_reserve_extras(e->bodies, 1))
        return out_of_memory(e->error);
    bodies_own_extra(e->bodies, parent);
    world_withdraw(e->world, slot);
    bodies_own_extra(e->bodies, slot)->own.parent = parent;
    world_enrol(e->world, slot);
    return COLLIDE_OK;
}

static collide_status attach_children(editor *e, collide_bodies spawned)
{
    collide_status status = COLLIDE_OK;
    for (size_t i = 0; !status && i < spawned.count; i++) {
        if (spawned.items[i].parent != COLLIDE_NO_ID)
            status = attach(e, &spawned.items[i]);
    }
    for (size_t i = 0; !status && i < spawned.count; i++) {
        if (spawned.items[i].parent != COLLIDE_NO_ID)
            status = in_entry(place_body(e, spawned.items[i].id), e->error, "spawn", i);
    }
    return status ? status : despawn_doomed(e, EDIT_ORPHANED);
}

static collide_status check_spawns(const editor *e, collide_bodies list)
{
    /* The despawned keep their slots until the tick is committed. */
    if (e->bodies->count + list.count > COLLIDE_MAX_BODIES ||
        e->bodies->held + list.count > 2 * (size_t)COLLIDE_MAX_BODIES)
        return refuse_field(e->error, COLLIDE_LIMIT, "spawn",
                            "a world holds at most %d bodies; use several worlds",
                            COLLIDE_MAX_BODIES);
    shape_totals totals = present_totals(e);
    for (size_t i = 0; i < list.count; i++) {
        collide_status status =
            validate_body(&list.items[i], e->world->settings.precision, e->error);
        if (!status && !e->is_loading)
            status = check_wall_is_still(&list.items[i], e->error);
        if (!status)
            status = check_fits(e, &list.items[i], &totals);
        if (status)
            return in_entry(status, e->error, "spawn", i);
    }
    return COLLIDE_OK;
}

static collide_status spawn_batch(editor *e, collide_bodies list)
{
    if (list.count == 0)
        return COLLIDE_OK;
    collide_status status = check_spawns(e, list);
    if (!status && !transaction_reserve_bodies(e->world, list.count))
        status = out_of_memory(e->error);
    for (size_t i = 0; !status && i < list.count; i++)
        status = in_entry(spawn(e, &list.items[i]), e->error, "spawn", i);
    return status ? status : attach_children(e, list);
}

/* ---- Setting ---- */

static collide_status check_cells(const collide_shape *map, const collide_change *change,
                                  collide_error *error)
{
    if (change->cells.count > 0 && shape_cell_count(map) == 0)
        return refuse_field(error, COLLIDE_INVALID, "cells", "body %" PRIu64 " is not a tile map",
                            change->body.id);
    for (size_t i = 0; i < change->cells.count; i++) {
        collide_cell cell = change->cells.items[i];
        uint32_t rows = map->count / map->columns;
        if (cell.column >= map->columns || cell.row >= rows || cell.value > UINT8_MAX)
            return in_entry(refuse(error, COLLIDE_INVALID,
                                   "a cell is [column below %" PRIu32 ", row below %" PRIu32
                                   ", value to 255], "
                                   "got [%" PRIu32 ", %" PRIu32 ", %" PRIu32 "]",
                                   map->columns, rows, cell.column, cell.row, cell.value),
                            error, "cells", i);
    }
    return COLLIDE_OK;
}

static collide_status rewrite(editor *e, uint32_t slot, collide_body *merged,
                              const collide_change *change, uint32_t parent)
{
    world_withdraw(e->world, slot);
    shape_totals totals = present_totals(e);
    collide_status status = check_fits(e, merged, &totals);
    if (!status)
        status = store(e, slot, merged, change->fields, parent);
    for (size_t i = 0; !status && i < change->cells.count; i++) {
        collide_cell cell = change->cells.items[i];
        if (!transaction_set_cell(e->world, slot, cell.row * merged->shape.columns + cell.column,
                                  (uint8_t)cell.value))
            status = out_of_memory(e->error);
    }
    world_enrol(e->world, slot);
    return status;
}

static collide_status set(editor *e, const collide_change *change, vec2 kept_pos, uint32_t batch)
{
    uint32_t slot = bodies_find(e->bodies, change->body.id);
    if (slot == NO_INDEX)
        return skip(e, change->body.id);
    edit *opened = transaction_open(e->world, slot);
    if (!opened)
        return out_of_memory(e->error);
    if (opened->batch == batch)
        return refuse_field(e->error, COLLIDE_INVALID, "id",
                            "id %" PRIu64 " is set twice; merge the entries", change->body.id);
    opened->batch = batch;

    collide_body merged;
    world_read_body(e->world, slot, e->world->tick, &merged);
    if (change->fields & COLLIDE_FIELD_PARENT)
        merged.pos = kept_pos;
    if (change->fields & COLLIDE_FIELD_POS)
        merged.remainder = merged.push_remainder = (vec2){0, 0};
    if (change->fields & COLLIDE_FIELD_KIND && change->body.kind == COLLIDE_WALL)
        merged.velocity = (collide_velocity){0, 0};
    body_copy_fields(&merged, &change->body, change->fields);
    collide_status status = validate_body(&merged, e->world->settings.precision, e->error);
    if (!status && !e->is_loading && change->fields & COLLIDE_FIELD_VELOCITY)
        status = check_wall_is_still(&merged, e->error);
    if (status || (status = check_cells(&merged.shape, change, e->error)))
        return status;

    uint32_t parent =
        merged.parent == COLLIDE_NO_ID ? NO_INDEX : bodies_find(e->bodies, merged.parent);
    if (parent == NO_INDEX && merged.parent != COLLIDE_NO_ID)
        return skip(e, merged.id) ? COLLIDE_LIMIT : skip(e, merged.parent);
    opened->what |= (change->fields & EDIT_FIELDS) | (change->cells.count > 0 ? EDIT_CELLS : 0);
    return rewrite(e, slot, &merged, change, parent);
}

/* The `pos` that leaves a body where it is when it changes parent. */
static vec2 pos_kept_by(const editor *e, const collide_change *change)
{
    uint32_t slot =
        change->fields & COLLIDE_FIELD_PARENT ? bodies_find(e->bodies, change->body.id) : NO_INDEX;
    if (slot == NO_INDEX)
        return (vec2){0, 0};
    uint32_t parent = bodies_find(e->bodies, change->body.parent);
    return vec2_saturated(
        vec2l_between(parent == NO_INDEX ? (vec2){0, 0} : place_of(e->world, parent).pos,
                      place_of(e->world, slot).pos));
}

/* In three rounds, so that no entry sees another's effect and their order cannot matter. */
static collide_status set_batch(editor *e, const collide_batch *batch, uint32_t number)
{
    const collide_change *changes = batch->set.items;
    const size_t count = batch->set.count;
    if (count == 0)
        return COLLIDE_OK;
    vec2 *kept = arena_take(e->scratch, count, sizeof *kept);
    if (!kept)
        return out_of_memory(e->error);
    for (size_t i = 0; i < count; i++)
        kept[i] = pos_kept_by(e, &changes[i]);
    collide_status status = COLLIDE_OK;
    for (size_t i = 0; !status && i < count; i++)
        status = in_entry(set(e, &changes[i], kept[i], number), e->error, "set", i);
    for (size_t i = 0; !status && i < count; i++)
        status = in_entry(place_body(e, changes[i].body.id), e->error, "set", i);
    return status;
}

static editor editor_of(world_state *w, id_array *skipped, arena *scratch, collide_error *error)
{
    return (editor){w, &w->bodies, skipped, scratch, {.memory = &scratch->memory}, .error = error};
}

static collide_status expire_and_edit(editor *e, const collide_batch *batches, size_t count)
{
    if (!bodies_expired(e->bodies, e->world->tick + 1, &e->doomed))
        return out_of_memory(e->error);
    collide_status status = despawn_doomed(e, 0);
    for (size_t i = 0; !status && i < count; i++) {
        status = despawn_batch(e, batches[i].despawn);
        if (!status)
            status = spawn_batch(e, batches[i].spawn);
        if (!status)
            status = set_batch(e, &batches[i], (uint32_t)i + 1);
    }
    return status;
}

collide_status edits_apply(world_state *w, const collide_batch *batches, size_t count,
                           id_array *skipped, arena *scratch, collide_error *error)
{
    editor e = editor_of(w, skipped, scratch, error);
    return expire_and_edit(&e, batches, count);
}

collide_status edits_follow(world_state *w, const collide_batch *batches, size_t count,
                            arena *scratch, collide_error *error)
{
    id_array skipped = {.memory = &scratch->memory};
    editor e = editor_of(w, &skipped, scratch, error);
    e.is_loading = true;
    return expire_and_edit(&e, batches, count);
}

collide_status edits_despawn(world_state *w, collide_ids ids, arena *scratch, collide_error *error)
{
    id_array skipped = {.memory = &scratch->memory};
    editor e = editor_of(w, &skipped, scratch, error);
    return despawn_batch(&e, ids);
}

collide_status edits_load(world_state *w, collide_bodies saved, arena *scratch,
                          collide_error *error)
{
    id_array skipped = {.memory = &scratch->memory};
    editor e = editor_of(w, &skipped, scratch, error);
    e.is_loading = true;
    collide_status status = spawn_batch(&e, saved);
    if (status)
        return status;
    if (skipped.count > 0)
        return refuse(error, COLLIDE_INVALID, "body %" PRIu64 " is a parent, but is missing",
                      skipped.items[0]);

    /* A saved `ttl` of 0 has run out already. */
    for (size_t i = 0; i < saved.count; i++) {
        if (saved.items[i].ttl == 0) {
            const uint32_t slot = bodies_find(&w->bodies, saved.items[i].id);
            own_fields own = extra_of(&w->bodies, slot)->own;
            own.last_tick = w->tick;
            world_set_own(w, slot, &own);
        }
    }
    return COLLIDE_OK;
}
