#include "store/format/replay_state.h"

#include "proto/base/prefetch.h"
#include "proto/model/fields.h"
#include "proto/model/hash.h"
#include "proto/model/shape.h"

#include <string.h>

#define BODIES_A_PAGE 128
#define CONTACTS_A_PAGE 32

_Static_assert(SHAPE_TYPE_COUNT <= UINT8_MAX + 1, "a record keeps its shape's type in a byte");

/* The fields that an extra has members for. */
#define EXTRA_FIELDS                                                             \
    (COLLIDE_FIELD_VELOCITY | COLLIDE_FIELD_PUSH_REMAINDER | COLLIDE_FIELD_TTL | \
     COLLIDE_FIELD_SHAPE | COLLIDE_FIELD_TAG)

void replay_fetch_if_small(const replay_state *state)
{
    table_fetch_if_small(&state->contacts);
    table_fetch_if_small(&state->bodies);
    PREFETCH_ITEMS(state->hits.items, state->hits.count);
}

replay_state replay_state_empty(void)
{
    return (replay_state){
        .hash = HASH_EMPTY_WORLD,
        .bodies = {.record_size = sizeof(replay_body), .page_records = BODIES_A_PAGE},
        .contacts = {.record_size = sizeof(replay_contact),
                     .page_records = CONTACTS_A_PAGE,
                     .paired = true},
    };
}

static collide_shape *own_shape(const replay_body *body)
{
    return body && body->extra ? body->extra->shape : NULL;
}

static void free_extra(replay_state *state, replay_extra *extra)
{
    if (!extra)
        return;
    if (extra->shape)
        state->array_bytes -= shape_data_size(extra->shape);
    free(extra->shape);
    free(extra->tag);
    free(extra);
}

void replay_state_clear(replay_state *state)
{
    for (table_cursor at = table_start(&state->bodies); at.record; table_step(&at))
        free_extra(state, ((replay_body *)at.record)->extra);
    table_clear(&state->bodies);
    table_clear(&state->contacts);
    array_free(&state->hits);
    array_free(&state->transients);
    array_free(&state->despawned);
    array_free(&state->retagged);
    arena_free(&state->lost_tags);
    *state = replay_state_empty();
}

static uint32_t ttl_of(const replay_state *state, const replay_extra *extra)
{
    if (extra->last_tick == UINT64_MAX)
        return COLLIDE_NO_TTL;
    return extra->last_tick > state->tick ? (uint32_t)(extra->last_tick - state->tick) : 0;
}

/* The body as it would be with no extra. */
static inline collide_body view_record(const replay_body *record)
{
    collide_body body = DEFAULT_BODY;
    body.id = record->id;
    body.pos = body.world_pos = record->pos;
    body.remainder = record->remainder;
    body.shape = shape_from_compact(record->shape_type, record->size);
    body.kind = record->kind;
    body.response = record->response;
    body.one_way = record->one_way;
    body.solid = record->solid;
    body.ghost = record->ghost;
    body.enabled = record->enabled;
    body.layer = record->layer;
    body.mask = record->mask;
    return body;
}

/* The reverse. A value that is too large for its bits here gets packed in the extra. */
static void fill_record(replay_body *record, const collide_body *body)
{
    record->pos = body->world_pos;
    record->remainder = body->remainder;
    record->shape_type = (uint8_t)body->shape.type;
    record->size = shape_compact_size(&body->shape);
    record->kind = body->kind;
    record->response = body->response;
    record->one_way = body->one_way;
    record->solid = body->solid;
    record->ghost = body->ghost;
    record->enabled = body->enabled;
    record->layer = body->layer;
    record->mask = body->mask;
}

collide_body replay_view(const replay_state *state, const replay_body *record)
{
    collide_body body = view_record(record);
    const replay_extra *extra = record->extra;
    if (!extra)
        return body;
    body.velocity = extra->velocity;
    body.push_remainder = extra->push_remainder;
    body.ttl = ttl_of(state, extra);
    body.tag = extra->tag;
    if (extra->shape)
        body.shape = *extra->shape;
    const char *next = extra->packed;
    EACH_BODY_FIELD (field) {
        if (extra->packed_fields & field->bit & ~EXTRA_FIELDS) {
            memcpy((char *)&body + field->offset, next, field->size);
            next += field->size;
        }
    }
    return body;
}

static int compare_pairs(const void *contact, const void *transient)
{
    const replay_contact *x = contact;
    const replay_transient *y = transient;
    return x->a != y->a ? (x->a > y->a) - (x->a < y->a) : (x->b > y->b) - (x->b < y->b);
}

collide_contact replay_view_contact(const replay_state *state, const replay_contact *contact)
{
    collide_contact view = {.a = contact->a, .b = contact->b, .since = contact->since};
    const replay_transient *transient = NULL;
    if (state->transients.count > 0)
        transient = bsearch(contact, state->transients.items, state->transients.count,
                            sizeof *transient, compare_pairs);
    if (transient) {
        view.brief = true;
        view.normal = transient->normal;
        view.depth = transient->depth;
    }
    return view;
}

/* All but the shape and the tag. NULL if memory is short. */
static replay_extra *make_extra(const collide_body *body, uint32_t packed_fields, uint64_t tick)
{
    char packed[sizeof *body];
    size_t size = 0;
    EACH_BODY_FIELD (field) {
        if (packed_fields & field->bit) {
            memcpy(packed + size, &FIELD_VALUE(char, body, field), field->size);
            size += field->size;
        }
    }
    replay_extra *extra = malloc(sizeof *extra + size);
    if (!extra)
        return NULL;
    *extra = (replay_extra){
        .velocity = body->velocity,
        .push_remainder = body->push_remainder,
        .last_tick = body->ttl == COLLIDE_NO_TTL ? UINT64_MAX : tick + body->ttl,
        .packed_fields = packed_fields,
    };
    memcpy(extra->packed, packed, size);
    return extra;
}

replay_extra *replay_extra_of(replay_body *body)
{
    if (!body->extra)
        body->extra = make_extra(&DEFAULT_BODY, 0, 0);
    return body->extra;
}

/* Copies the shape. A map that comes without cells keeps the shape of the body that it replaces. */
static fault keep_shape(replay_state *state, replay_extra *extra, const collide_shape *given,
                        replay_extra *replaced)
{
    const collide_shape shape = shape_normalised(given);
    if (shape_cell_count(&shape) > 0 && !shape.cells) {
        if (!replaced || !replaced->shape || shape_cell_count(replaced->shape) != shape.count)
            return FAULT_UNSOUND;
        extra->shape = replaced->shape;
        replaced->shape = NULL;
        return FAULT_NONE;
    }
    size_t bytes = shape_data_size(&shape);
    extra->shape = malloc(sizeof shape + bytes);
    if (!extra->shape)
        return FAULT_MEMORY;
    *extra->shape = shape_copy(&shape, extra->shape + 1);
    state->array_bytes += bytes;
    return FAULT_NONE;
}

/* Gives a record that was just filled from `body` an extra, if it needs one. */
static fault add_extra(replay_state *state, replay_body *record, const collide_body *body,
                       replay_extra *replaced)
{
    const collide_body held = view_record(record);
    uint32_t missing = body_differing_fields(body, &held, ALL_BODY_FIELDS & ~COLLIDE_FIELD_SHAPE);
    /* Ticks move a record's `pos`, and a child's own is relative to its parent. */
    missing &= ~(uint32_t)COLLIDE_FIELD_POS;
    missing |= body->parent != COLLIDE_NO_ID ? COLLIDE_FIELD_POS : 0;
    bool is_compact = shape_is_compact(body->shape.type);
    if (!missing && is_compact)
        return FAULT_NONE;

    replay_extra *extra = record->extra = make_extra(body, missing & ~EXTRA_FIELDS, state->tick);
    if (extra && body->tag)
        extra->tag = strdup(body->tag);
    if (!extra || (body->tag && !extra->tag))
        return FAULT_MEMORY;
    return is_compact ? FAULT_NONE : keep_shape(state, extra, &body->shape, replaced);
}

fault replay_put(replay_state *state, table_cursor *bodies, const collide_body *body)
{
    replay_body *record = replay_seek(bodies, body->id);
    if (!record)
        record = table_insert(&state->bodies, bodies, (table_key){.major = body->id});
    if (!record)
        return FAULT_MEMORY;

    replay_extra *replaced = record->extra;
    record->extra = NULL;
    fill_record(record, body);
    fault cause = add_extra(state, record, body, replaced);
    free_extra(state, replaced);
    return cause;
}

static const char *tag_of(const replay_body *body)
{
    return body && body->extra ? body->extra->tag : NULL;
}

/* False if memory is short. */
static bool describe_loss(replay_state *state, const replay_body *body, replay_loss *loss)
{
    const char *tag = tag_of(body);
    *loss = (replay_loss){.id = body->id, .layer = body->layer};
    if (tag)
        loss->tag = arena_copy_text(&state->lost_tags, tag, strlen(tag));
    return !tag || loss->tag;
}

static fault despawn(replay_state *state, collide_ids ids)
{
    table_cursor at = table_start(&state->bodies);
    for (size_t i = 0; i < ids.count; i++) {
        replay_body *body = replay_seek(&at, ids.items[i]);
        if (!body)
            continue; /* spawned and despawned in this one tick */
        replay_loss loss;
        if (!describe_loss(state, body, &loss) || !array_push(&state->despawned, loss))
            return FAULT_MEMORY;
        free_extra(state, body->extra);
        table_remove(&state->bodies, &at);
    }
    return FAULT_NONE;
}

static fault put_all(replay_state *state, collide_bodies bodies)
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

        const replay_body *held = replay_seek(&at, body.id);
        const char *tag = tag_of(held);
        replay_loss loss;
        if (tag && (!body.tag || strcmp(tag, body.tag) != 0) &&
            (!describe_loss(state, held, &loss) || !array_push(&state->retagged, loss)))
            return FAULT_MEMORY;
        cause = replay_put(state, &at, &body);
    }
    return cause;
}

static fault edit_cells(replay_state *state, const collide_outcome *outcome)
{
    table_cursor at = table_start(&state->bodies);
    for (size_t i = 0; i < outcome->cells.count; i++) {
        const collide_cell_edit *edit = &outcome->cells.items[i];
        collide_shape *map = own_shape(replay_seek(&at, edit->id));
        if (!map)
            return FAULT_UNSOUND;
        uint64_t index = (uint64_t)edit->cell.row * map->columns + edit->cell.column;
        if (index >= shape_cell_count(map))
            return FAULT_UNSOUND;
        ((uint8_t *)map->cells)[index] = (uint8_t)edit->cell.value;
    }
    return FAULT_NONE;
}

fault replay_edit(replay_state *state, const collide_outcome *outcome)
{
    state->tick++;
    state->hash = outcome->hash;
    array_reset(&state->transients);
    state->despawned.count = state->retagged.count = 0;
    arena_reset(&state->lost_tags);

    fault cause = despawn(state, outcome->despawned);
    if (!cause)
        cause = put_all(state, outcome->spawned);
    if (!cause)
        cause = put_all(state, outcome->changed);
    return cause ? cause : edit_cells(state, outcome);
}

static fault seek_extra(table_cursor *bodies, uint64_t id, replay_extra **extra)
{
    replay_body *body = replay_seek(bodies, id);
    if (!body)
        return FAULT_UNSOUND;
    *extra = replay_extra_of(body);
    return *extra ? FAULT_NONE : FAULT_MEMORY;
}

fault replay_settle(replay_state *state, const collide_outcome *outcome)
{
    replay_extra *extra;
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

fault replay_touch(replay_state *state, const collide_contact *contact)
{
    replay_transient transient = {contact->a, contact->b, contact->normal, contact->depth};
    return !contact->brief || array_push(&state->transients, transient) ? FAULT_NONE : FAULT_MEMORY;
}

fault replay_open_contact(replay_state *state, table_cursor *contacts,
                          const collide_contact *contact)
{
    table_key pair = {contact->a, contact->b};
    if (table_seek(contacts, pair))
        return FAULT_UNSOUND;
    replay_contact *held = table_insert(&state->contacts, contacts, pair);
    if (!held)
        return FAULT_MEMORY;
    held->since = contact->since;
    return replay_touch(state, contact);
}

uint64_t replay_compute_hash(const replay_state *state)
{
    uint64_t hash = HASH_EMPTY_WORLD;
    for (table_cursor at = table_start(&state->bodies); at.record; table_step(&at)) {
        collide_body body = replay_view(state, at.record);
        hash += hash_body(&body, state->tick);
    }
    for (table_cursor at = table_start(&state->contacts); at.record; table_step(&at)) {
        const replay_contact *contact = at.record;
        hash += hash_contact(contact->a, contact->b, contact->since);
    }
    return hash;
}
