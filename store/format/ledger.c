#include "store/format/ledger.h"

#include "proto/model/hash.h"

#include <string.h>

#define BODIES_A_PAGE 64
#define CONTACTS_A_PAGE 16

static const ledger_extra plain = {
    .parent = COLLIDE_NO_ID, .last_tick = UINT64_MAX, .mass = 1, .bounciness = 1};

ledger ledger_empty(void)
{
    return (ledger){
        .hash = HASH_EMPTY_WORLD,
        .bodies = {.record_size = sizeof(ledger_body), .page_records = BODIES_A_PAGE},
        .contacts = {.record_size = sizeof(ledger_contact),
                     .page_records = CONTACTS_A_PAGE,
                     .paired = true},
    };
}

static size_t part_bytes(collide_shape_type type, uint32_t count)
{
    return type == COLLIDE_BOXES ? count * sizeof(collide_box) : type == COLLIDE_TILES ? count : 0;
}

static void drop_extra(ledger *state, ledger_body *body)
{
    if (!body->extra)
        return;
    state->part_bytes -= part_bytes(body->shape, body->extra->count);
    free(body->extra->parts);
    free(body->extra->tag);
    free(body->extra);
    body->extra = NULL;
}

void ledger_clear(ledger *state)
{
    for (table_cursor at = table_start(&state->bodies); at.record; table_step(&at))
        drop_extra(state, at.record);
    table_clear(&state->bodies);
    table_clear(&state->contacts);
    array_free(&state->hits);
    array_free(&state->brushes);
    array_free(&state->despawned);
    array_free(&state->retagged);
    arena_free(&state->lost_tags);
    *state = ledger_empty();
}

static uint32_t ttl_of(const ledger *state, const ledger_extra *extra)
{
    if (extra->last_tick == UINT64_MAX)
        return COLLIDE_NO_TTL;
    return extra->last_tick > state->tick ? (uint32_t)(extra->last_tick - state->tick) : 0;
}

collide_body ledger_view(const ledger *state, const ledger_body *body)
{
    const ledger_extra *extra = body->extra ? body->extra : &plain;
    bool round = body->shape == COLLIDE_CIRCLE;
    return (collide_body){
        .id = body->id,
        .parent = extra->parent,
        .pos = extra->parent == COLLIDE_NO_ID ? body->pos : extra->pos_in_parent,
        .world_pos = body->pos,
        .offset = extra->offset,
        .remainder = body->remainder,
        .push_remainder = extra->push_remainder,
        .shape = {.type = body->shape,
                  .size = round ? ORIGIN : body->size,
                  .radius = round ? body->size.x : 0,
                  .count = extra->count,
                  .columns = extra->columns,
                  .boxes = body->shape == COLLIDE_BOXES ? extra->parts : NULL,
                  .cells = body->shape == COLLIDE_TILES ? extra->parts : NULL},
        .velocity = extra->velocity,
        .mass = extra->mass,
        .bounciness = extra->bounciness,
        .layer = body->layer,
        .mask = body->mask,
        .group = extra->group,
        .ttl = ttl_of(state, extra),
        .kind = body->kind,
        .response = body->response,
        .one_way = body->one_way,
        .solid = body->solid,
        .ghost = body->ghost,
        .enabled = body->enabled,
        .tag = extra->tag,
    };
}

static int compare_pairs(const void *contact, const void *brush)
{
    const ledger_contact *x = contact;
    const ledger_brush *y = brush;
    return x->a != y->a ? (x->a > y->a) - (x->a < y->a) : (x->b > y->b) - (x->b < y->b);
}

collide_contact ledger_view_contact(const ledger *state, const ledger_contact *contact)
{
    collide_contact view = {.a = contact->a, .b = contact->b, .since = contact->since};
    const ledger_brush *brush = NULL;
    if (state->brushes.count > 0)
        brush = bsearch(contact, state->brushes.items, state->brushes.count, sizeof *brush,
                        compare_pairs);
    if (brush) {
        view.brief = true;
        view.normal = brush->normal;
        view.depth = brush->depth;
    }
    return view;
}

static ledger_extra *copy_extra(const ledger_extra *extra)
{
    ledger_extra *copy = malloc(sizeof *copy);
    if (copy)
        *copy = *extra;
    return copy;
}

ledger_extra *ledger_extra_of(ledger_body *body)
{
    if (!body->extra)
        body->extra = copy_extra(&plain);
    return body->extra;
}

static bool is_plain(const collide_body *body)
{
    return body->velocity.x == 0 && body->velocity.y == 0 && vec_equal(body->offset, ORIGIN) &&
           vec_equal(body->push_remainder, ORIGIN) && body->parent == COLLIDE_NO_ID &&
           body->ttl == COLLIDE_NO_TTL && body->mass == 1 && body->bounciness == 1 &&
           body->group == 0 && body->shape.type < COLLIDE_BOXES && !body->tag;
}

/* All but the boxes or cells. NULL if memory is short. */
static ledger_extra *make_extra(const collide_body *body, uint64_t tick)
{
    const collide_shape *shape = &body->shape;
    ledger_extra *extra = copy_extra(&(ledger_extra){
        .velocity = body->velocity,
        .offset = body->offset,
        .push_remainder = body->push_remainder,
        .parent = body->parent,
        .pos_in_parent = body->pos,
        .last_tick = body->ttl == COLLIDE_NO_TTL ? UINT64_MAX : tick + body->ttl,
        .mass = body->mass,
        .bounciness = body->bounciness,
        .group = body->group,
        .count = shape->type >= COLLIDE_BOXES ? shape->count : 0,
        .columns = shape->type == COLLIDE_TILES ? shape->columns : 0,
    });
    if (!extra || !body->tag)
        return extra;
    extra->tag = strdup(body->tag);
    if (extra->tag)
        return extra;
    free(extra);
    return NULL;
}

/* Copies the shape's boxes or cells. A map that has none takes those of the body it replaces. */
static fault take_parts(ledger_extra *extra, const collide_shape *shape, ledger_body *replaced)
{
    size_t size = part_bytes(shape->type, shape->count);
    const void *parts = shape->type == COLLIDE_TILES ? (const void *)shape->cells : shape->boxes;
    if (size == 0)
        return FAULT_NONE;
    if (parts) {
        extra->parts = malloc(size);
        if (!extra->parts)
            return FAULT_MEMORY;
        memcpy(extra->parts, parts, size);
        return FAULT_NONE;
    }
    if (replaced->shape != shape->type || !replaced->extra ||
        replaced->extra->count != shape->count)
        return FAULT_UNSOUND;
    extra->parts = replaced->extra->parts;
    replaced->extra->parts = NULL;
    return FAULT_NONE;
}

fault ledger_put(ledger *state, table_cursor *bodies, const collide_body *body)
{
    ledger_body *held = ledger_seek(bodies, body->id);
    if (!held)
        held = table_insert(&state->bodies, bodies, (table_key){.major = body->id});
    if (!held)
        return FAULT_MEMORY;

    const collide_shape *shape = &body->shape;
    ledger_extra *extra = NULL;
    fault cause = FAULT_NONE;
    if (!is_plain(body)) {
        extra = make_extra(body, state->tick);
        if (!extra)
            return FAULT_MEMORY;
        cause = take_parts(extra, shape, held);
    }
    drop_extra(state, held);
    state->part_bytes += part_bytes(shape->type, shape->count);

    held->extra = extra;
    held->pos = body->world_pos;
    held->remainder = body->remainder;
    held->kind = body->kind;
    held->response = body->response;
    held->shape = shape->type;
    held->one_way = body->one_way;
    held->solid = body->solid;
    held->ghost = body->ghost;
    held->enabled = body->enabled;
    held->size = shape->type == COLLIDE_CIRCLE  ? (collide_vec){shape->radius, 0}
                 : shape->type == COLLIDE_BOXES ? ORIGIN
                                                : shape->size;
    held->layer = body->layer;
    held->mask = body->mask;
    return cause;
}

static const char *tag_of(const ledger_body *body)
{
    return body && body->extra ? body->extra->tag : NULL;
}

/* False if memory is short. */
static bool describe_loss(ledger *state, const ledger_body *body, ledger_loss *loss)
{
    const char *tag = tag_of(body);
    *loss = (ledger_loss){.id = body->id, .layer = body->layer};
    if (tag)
        loss->tag = arena_copy_text(&state->lost_tags, tag, strlen(tag));
    return !tag || loss->tag;
}

static fault despawn(ledger *state, collide_ids ids)
{
    table_cursor at = table_start(&state->bodies);
    for (size_t i = 0; i < ids.count; i++) {
        ledger_body *body = ledger_seek(&at, ids.items[i]);
        if (!body)
            continue; /* spawned and despawned in this one tick */
        ledger_loss loss;
        if (!describe_loss(state, body, &loss) || !array_push(&state->despawned, loss))
            return FAULT_MEMORY;
        drop_extra(state, body);
        table_remove(&state->bodies, &at);
    }
    return FAULT_NONE;
}

static fault put_all(ledger *state, collide_bodies bodies)
{
    table_cursor at = table_start(&state->bodies);
    fault cause = FAULT_NONE;
    for (size_t i = 0; i < bodies.count && !cause; i++) {
        collide_body body = bodies.items[i];
        if (i > 0 && body.id <= bodies.items[i - 1].id)
            return FAULT_UNSOUND;
        /* In an outcome its ttl still counts this tick. */
        if (body.ttl != COLLIDE_NO_TTL && body.ttl > 0)
            body.ttl--;

        const ledger_body *held = ledger_seek(&at, body.id);
        const char *tag = tag_of(held);
        ledger_loss loss;
        if (tag && (!body.tag || strcmp(tag, body.tag) != 0) &&
            (!describe_loss(state, held, &loss) || !array_push(&state->retagged, loss)))
            return FAULT_MEMORY;
        cause = ledger_put(state, &at, &body);
    }
    return cause;
}

static fault edit_cells(ledger *state, const collide_outcome *outcome)
{
    table_cursor at = table_start(&state->bodies);
    for (size_t i = 0; i < outcome->cells.count; i++) {
        const collide_cell_edit *edit = &outcome->cells.items[i];
        const ledger_body *map = ledger_seek(&at, edit->id);
        if (!map || map->shape != COLLIDE_TILES)
            return FAULT_UNSOUND;
        uint64_t index = (uint64_t)edit->cell.row * map->extra->columns + edit->cell.column;
        if (index >= map->extra->count)
            return FAULT_UNSOUND;
        ((uint8_t *)map->extra->parts)[index] = (uint8_t)edit->cell.value;
    }
    return FAULT_NONE;
}

fault ledger_edit(ledger *state, const collide_outcome *outcome)
{
    state->tick++;
    state->hash = outcome->hash;
    array_reset(&state->brushes);
    state->despawned.count = state->retagged.count = 0;
    arena_reset(&state->lost_tags);

    fault cause = despawn(state, outcome->despawned);
    if (!cause)
        cause = put_all(state, outcome->spawned);
    if (!cause)
        cause = put_all(state, outcome->changed);
    return cause ? cause : edit_cells(state, outcome);
}

static fault seek_extra(table_cursor *bodies, uint64_t id, ledger_extra **extra)
{
    ledger_body *body = ledger_seek(bodies, id);
    if (!body)
        return FAULT_UNSOUND;
    *extra = ledger_extra_of(body);
    return *extra ? FAULT_NONE : FAULT_MEMORY;
}

fault ledger_settle(ledger *state, const collide_outcome *outcome)
{
    ledger_extra *extra;
    table_cursor at = table_start(&state->bodies);
    for (size_t i = 0; i < outcome->push_remainders.count; i++) {
        const collide_carry *carry = &outcome->push_remainders.items[i];
        fault cause = seek_extra(&at, carry->id, &extra);
        if (cause)
            return cause;
        extra->push_remainder = carry->remainder;
    }
    at = table_start(&state->bodies);
    for (size_t i = 0; i < outcome->vanished.count; i++) {
        fault cause = seek_extra(&at, outcome->vanished.items[i], &extra);
        if (cause)
            return cause;
        extra->last_tick = state->tick;
    }
    return FAULT_NONE;
}

fault ledger_touch(ledger *state, const collide_contact *contact)
{
    ledger_brush brush = {contact->a, contact->b, contact->normal, contact->depth};
    return !contact->brief || array_push(&state->brushes, brush) ? FAULT_NONE : FAULT_MEMORY;
}

fault ledger_open_contact(ledger *state, table_cursor *contacts, const collide_contact *contact)
{
    table_key pair = {contact->a, contact->b};
    if (table_seek(contacts, pair))
        return FAULT_UNSOUND;
    ledger_contact *held = table_insert(&state->contacts, contacts, pair);
    if (!held)
        return FAULT_MEMORY;
    held->since = contact->since;
    return ledger_touch(state, contact);
}

uint64_t ledger_compute_hash(const ledger *state)
{
    uint64_t hash = HASH_EMPTY_WORLD;
    for (table_cursor at = table_start(&state->bodies); at.record; table_step(&at)) {
        collide_body body = ledger_view(state, at.record);
        hash += hash_body(&body, state->tick);
    }
    for (table_cursor at = table_start(&state->contacts); at.record; table_step(&at)) {
        const ledger_contact *contact = at.record;
        hash += hash_contact(contact->a, contact->b, contact->since);
    }
    return hash;
}
