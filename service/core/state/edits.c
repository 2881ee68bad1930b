#include "service/core/state/edits.h"

#include "proto/base/error.h"
#include "service/core/state/validate.h"

#include <inttypes.h>

static collide_status located(collide_status status, collide_error *error, const char *list,
                              size_t entry)
{
    if (status)
        error_within(error, "%s[%zu]", list, entry);
    return status;
}

static collide_status in_field(collide_status status, collide_error *error, const char *field)
{
    error_within(error, "%s", field);
    return status;
}

static collide_status skip(editor *e, uint64_t id, collide_error *error)
{
    return array_push(&e->skipped, id) ? COLLIDE_OK : out_of_memory(error);
}

/* With its children, and theirs. */
static collide_status despawn(editor *e, uint32_t slot, uint32_t what, collide_error *error)
{
    bodies *b = e->bodies;
    if (b->traits[slot].flags & IS_DEAD)
        return COLLIDE_OK;
    edit *opened = journal_open(e->journal, b, slot);
    if (!opened)
        return out_of_memory(error);
    opened->what |= what;
    body_withdraw(b, slot);
    b->traits[slot].flags |= IS_DEAD;
    collide_status status = what & EDIT_STILLBORN ? skip(e, b->id[slot], error) : COLLIDE_OK;
    while (!status && b->first_child[slot] != NONE)
        status = despawn(e, b->first_child[slot], what, error);
    return status;
}

static collide_status despawn_listed(editor *e, uint32_t what, collide_error *error)
{
    collide_status status = COLLIDE_OK;
    for (size_t i = 0; !status && i < e->slots.count; i++)
        status = despawn(e, e->slots.items[i], what, error);
    return status;
}

/* All are looked up first, so a child named beside its parent is not skipped in either order. */
static collide_status despawn_batch(editor *e, collide_ids ids, collide_error *error)
{
    e->slots.count = 0;
    for (size_t i = 0; i < ids.count; i++) {
        uint32_t slot = bodies_find(e->bodies, ids.items[i]);
        if (slot == NONE ? !array_push(&e->skipped, ids.items[i]) : !array_push(&e->slots, slot))
            return out_of_memory(error);
    }
    return despawn_listed(e, 0, error);
}

static collide_status check_tiles_fit(size_t tiles, collide_error *error)
{
    if (tiles <= COLLIDE_MAX_TILES)
        return COLLIDE_OK;
    return refuse(error, COLLIDE_LIMIT,
                  "a world's maps hold at most %d cells; use larger tiles or despawn a map",
                  COLLIDE_MAX_TILES);
}

static parts *shared(parts *p)
{
    if (p)
        p->references++;
    return p;
}

/* Stores a withdrawn or new body. Of its shape and tag, those in `fields` are new. */
static collide_status store(editor *e, uint32_t slot, const collide_body *body, uint32_t fields,
                            uint32_t parent, collide_error *error)
{
    const details *old = details_of(e->bodies, slot);
    bool has_parts = body->shape.type >= COLLIDE_BOXES;
    parts *shape = !has_parts                     ? NULL
                   : fields & COLLIDE_FIELD_SHAPE ? parts_of_shape(&body->shape, body->id)
                                                  : shared(old->parts);
    parts *tag = !body->tag                   ? NULL
                 : fields & COLLIDE_FIELD_TAG ? parts_of_tag(body->tag)
                                              : shared(old->tag);
    if ((has_parts && !shape) || (body->tag && !tag)) {
        parts_release(shape);
        parts_release(tag);
        return out_of_memory(error);
    }
    /* A ttl of 0 still lasts until the next tick starts. */
    slot_write(e->bodies, slot, body, e->tick + (body->ttl == 0), parent, shape, tag);
    return COLLIDE_OK;
}

static collide_status refuse_lineage(collide_error *error)
{
    return in_field(refuse(error, COLLIDE_INVALID,
                           "parents must not form a loop or a chain of more than %d",
                           COLLIDE_MAX_ANCESTORS),
                    error, "parent");
}

/* Puts a child where its parent now has it, and then its own children. */
static collide_status place_family(editor *e, uint32_t slot, int ancestors, collide_error *error)
{
    bodies *b = e->bodies;
    if (ancestors > COLLIDE_MAX_ANCESTORS)
        return refuse_lineage(error);
    const details *d = details_of(b, slot);
    if (d->parent != NONE) {
        wide wanted = wide_plus(wide_of(b->place[d->parent].pos), wide_of(d->relative));
        vec pos = nearest_allowed(b->traits[slot].bounds, wanted);
        if (!vec_equal(pos, b->place[slot].pos)) {
            edit *opened = journal_open(e->journal, b, slot);
            if (!opened)
                return out_of_memory(error);
            opened->what |= EDIT_SHIFTED;
            body_shift(b, slot, pos);
        }
    }
    collide_status status = COLLIDE_OK;
    for (uint32_t child = b->first_child[slot]; !status && child != NONE;
         child = b->details[child].next_sibling)
        status = place_family(e, child, ancestors + 1, error);
    return status;
}

static collide_status place_body(editor *e, uint64_t id, collide_error *error)
{
    uint32_t slot = e->bodies->children > 0 ? bodies_find(e->bodies, id) : NONE;
    if (slot == NONE)
        return COLLIDE_OK;
    int ancestors = 0;
    for (uint32_t above = slot; (above = details_of(e->bodies, above)->parent) != NONE;) {
        if (++ancestors > COLLIDE_MAX_ANCESTORS)
            return refuse_lineage(error);
    }
    return place_family(e, slot, ancestors, error);
}

static collide_status spawn(editor *e, const collide_body *given, collide_error *error)
{
    bodies *b = e->bodies;
    if (bodies_find(b, given->id) != NONE)
        return in_field(refuse(error, COLLIDE_CONFLICT,
                               "id %" PRIu64 " is in use; despawn it first", given->id),
                        error, "id");
    const edit *opened = journal_new_body(e->journal, b, given->id);
    if (!opened)
        return out_of_memory(error);
    collide_body body = *given;
    body.world_pos = (vec){0, 0}; /* a child is placed once its parent is known */
    collide_status status = store(e, opened->slot, &body, EDIT_FIELDS, NONE, error);
    if (status)
        return status;
    b->traits[opened->slot].flags |= body.ttl == 0 ? IS_SPENT : 0;
    body_enrol(b, opened->slot);
    return COLLIDE_OK;
}

/* A child whose parent is gone is left out, as any command for a missing id is. */
static collide_status attach_children(editor *e, collide_bodies spawned, collide_error *error)
{
    bodies *b = e->bodies;
    e->slots.count = 0;
    for (size_t i = 0; i < spawned.count; i++) {
        const collide_body *body = &spawned.items[i];
        if (body->parent == COLLIDE_NO_ID)
            continue;
        uint32_t slot = bodies_find(b, body->id);
        uint32_t parent = bodies_find(b, body->parent);
        if (parent == NONE &&
            (!array_push(&e->slots, slot) || !array_push(&e->skipped, body->parent)))
            return out_of_memory(error);
        body_withdraw(b, slot);
        b->details[slot].parent = parent;
        body_enrol(b, slot);
    }
    collide_status status = COLLIDE_OK;
    for (size_t i = 0; !status && i < spawned.count; i++) {
        if (spawned.items[i].parent != COLLIDE_NO_ID)
            status = located(place_body(e, spawned.items[i].id, error), error, "spawn", i);
    }
    return status ? status : despawn_listed(e, EDIT_STILLBORN, error);
}

static collide_status check_spawns(editor *e, collide_bodies list, collide_error *error)
{
    /* The despawned keep their slots until the tick is committed. */
    size_t held = e->bodies->slots - e->bodies->free_slots.count;
    if (e->bodies->count + list.count > COLLIDE_MAX_BODIES ||
        held + list.count > 2 * (size_t)COLLIDE_MAX_BODIES)
        return in_field(refuse(error, COLLIDE_LIMIT,
                               "a world holds at most %d bodies; use several worlds",
                               COLLIDE_MAX_BODIES),
                        error, "spawn");
    size_t tiles = e->bodies->tiles;
    for (size_t i = 0; i < list.count; i++) {
        const collide_body *body = &list.items[i];
        tiles += body->shape.type == COLLIDE_TILES ? body->shape.count : 0;
        collide_status status = validate_body(body, e->precision, error);
        if (status || (status = check_tiles_fit(tiles, error)))
            return located(status, error, "spawn", i);
    }
    return COLLIDE_OK;
}

/* In order of id, so that a tick later reads the columns from front to back. */
static collide_status spawn_batch(editor *e, collide_bodies list, collide_error *error)
{
    if (list.count == 0)
        return COLLIDE_OK;
    collide_status status = check_spawns(e, list, error);
    if (status)
        return status;
    if (!bodies_reserve(e->bodies, list.count) || !sorter_start(e->sorter, list.count))
        return out_of_memory(error);
    for (size_t i = 0; i < list.count; i++)
        sorter_add(e->sorter, list.items[i].id, i, i);
    const sort_key *order = sorter_sort(e->sorter);
    for (size_t i = 0; !status && i < list.count; i++)
        status =
            located(spawn(e, &list.items[order[i].item], error), error, "spawn", order[i].item);
    return status ? status : attach_children(e, list, error);
}

static void merge_fields(collide_body *body, const collide_change *change)
{
#define TAKE(bit, field) \
    (body->field = change->fields & COLLIDE_FIELD_##bit ? change->body.field : body->field)
    if (change->fields & COLLIDE_FIELD_POS)
        body->remainder = body->push_remainder = (vec){0, 0};
    TAKE(POS, pos);
    TAKE(KIND, kind);
    TAKE(SHAPE, shape);
    TAKE(OFFSET, offset);
    TAKE(VELOCITY, velocity);
    TAKE(RESPONSE, response);
    TAKE(BOUNCINESS, bounciness);
    TAKE(MASS, mass);
    TAKE(SOLID, solid);
    TAKE(GHOST, ghost);
    TAKE(ONE_WAY, one_way);
    TAKE(TTL, ttl);
    TAKE(REMAINDER, remainder);
    TAKE(PUSH_REMAINDER, push_remainder);
    TAKE(LAYER, layer);
    TAKE(MASK, mask);
    TAKE(GROUP, group);
    TAKE(PARENT, parent);
    TAKE(ENABLED, enabled);
    TAKE(TAG, tag);
#undef TAKE
}

static collide_status check_cells(const collide_shape *map, const collide_change *change,
                                  collide_error *error)
{
    if (change->cells.count > 0 && map->type != COLLIDE_TILES)
        return in_field(
            refuse(error, COLLIDE_INVALID, "body %" PRIu64 " is not a tile map", change->body.id),
            error, "cells");
    for (size_t i = 0; i < change->cells.count; i++) {
        collide_cell cell = change->cells.items[i];
        uint32_t rows = map->count / map->columns;
        if (cell.column >= map->columns || cell.row >= rows || cell.value > UINT8_MAX)
            return located(refuse(error, COLLIDE_INVALID,
                                  "a cell is [column below %" PRIu32 ", row below %" PRIu32
                                  ", value to 255], "
                                  "got [%" PRIu32 ", %" PRIu32 ", %" PRIu32 "]",
                                  map->columns, rows, cell.column, cell.row, cell.value),
                           error, "cells", i);
    }
    return COLLIDE_OK;
}

static collide_status rewrite(editor *e, uint32_t slot, const collide_body *body,
                              const collide_change *change, uint32_t parent, collide_error *error)
{
    body_withdraw(e->bodies, slot);
    size_t tiles = e->bodies->tiles + (body->shape.type == COLLIDE_TILES ? body->shape.count : 0);
    collide_status status = check_tiles_fit(tiles, error);
    if (!status)
        status = store(e, slot, body, change->fields, parent, error);
    for (size_t i = 0; !status && i < change->cells.count; i++) {
        collide_cell cell = change->cells.items[i];
        if (!journal_set_cell(e->journal, e->bodies, slot,
                              cell.row * body->shape.columns + cell.column, (uint8_t)cell.value))
            status = out_of_memory(error);
    }
    body_enrol(e->bodies, slot);
    return status;
}

static collide_status set(editor *e, const collide_change *change, vec kept_place, uint32_t batch,
                          collide_error *error)
{
    bodies *b = e->bodies;
    uint32_t slot = bodies_find(b, change->body.id);
    if (slot == NONE)
        return skip(e, change->body.id, error);
    edit *opened = journal_open(e->journal, b, slot);
    if (!opened)
        return out_of_memory(error);
    if (opened->batch == batch)
        return in_field(refuse(error, COLLIDE_INVALID,
                               "id %" PRIu64 " is set twice; merge the entries", change->body.id),
                        error, "id");
    opened->batch = batch;

    collide_body body;
    slot_read(b, slot, e->tick, &body);
    if (change->fields & COLLIDE_FIELD_PARENT)
        body.pos = kept_place;
    merge_fields(&body, change);
    collide_status status = validate_body(&body, e->precision, error);
    if (status || (status = check_cells(&body.shape, change, error)))
        return status;
    uint32_t parent = body.parent == COLLIDE_NO_ID ? NONE : bodies_find(b, body.parent);
    if (parent == NONE && body.parent != COLLIDE_NO_ID)
        return skip(e, body.id, error) ? COLLIDE_LIMIT : skip(e, body.parent, error);
    opened->what |= (change->fields & EDIT_FIELDS) | (change->cells.count > 0 ? EDIT_CELLS : 0);
    return rewrite(e, slot, &body, change, parent, error);
}

/* The `pos` that leaves a body where it is when it changes parent. */
static vec place_kept_by(const bodies *b, const collide_change *change)
{
    uint32_t slot = change->fields & COLLIDE_FIELD_PARENT ? bodies_find(b, change->body.id) : NONE;
    if (slot == NONE)
        return (vec){0, 0};
    uint32_t parent = bodies_find(b, change->body.parent);
    wide kept =
        wide_between(parent == NONE ? (vec){0, 0} : b->place[parent].pos, b->place[slot].pos);
    return (vec){saturate(kept.x), saturate(kept.y)};
}

/* In three rounds, so that no entry sees another's effect and their order cannot matter. */
static collide_status set_batch(editor *e, const collide_batch *batch, uint32_t number,
                                collide_error *error)
{
    const collide_change *changes = batch->set.items;
    if (!array_reserve(&e->kept_places, batch->set.count))
        return out_of_memory(error);
    for (size_t i = 0; i < batch->set.count; i++)
        e->kept_places.items[i] = place_kept_by(e->bodies, &changes[i]);
    collide_status status = COLLIDE_OK;
    for (size_t i = 0; !status && i < batch->set.count; i++)
        status =
            located(set(e, &changes[i], e->kept_places.items[i], number, error), error, "set", i);
    for (size_t i = 0; !status && i < batch->set.count; i++)
        status = located(place_body(e, changes[i].body.id, error), error, "set", i);
    return status;
}

collide_status edits_apply(editor *e, const collide_batch *batches, size_t count,
                           collide_error *error)
{
    e->slots.count = e->skipped.count = 0;
    if (!bodies_expired(e->bodies, e->tick + 1, &e->slots))
        return out_of_memory(error);
    collide_status status = despawn_listed(e, 0, error);
    for (size_t i = 0; !status && i < count; i++) {
        status = despawn_batch(e, batches[i].despawn, error);
        if (!status)
            status = spawn_batch(e, batches[i].spawn, error);
        if (!status)
            status = set_batch(e, &batches[i], (uint32_t)i + 1, error);
    }
    return status;
}

collide_status edits_load(editor *e, collide_bodies saved, collide_error *error)
{
    e->skipped.count = 0;
    collide_status status = spawn_batch(e, saved, error);
    if (status)
        return status;
    if (e->skipped.count > 0)
        return refuse(error, COLLIDE_INVALID, "body %" PRIu64 " is a parent, but is missing",
                      e->skipped.items[0]);
    for (uint32_t slot = 0; slot < e->bodies->slots; slot++) {
        if (e->bodies->traits[slot].flags & IS_SPENT)
            body_set_last_tick(e->bodies, slot, e->tick);
    }
    return COLLIDE_OK;
}
