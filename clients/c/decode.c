#include "clients/c/decode.h"

#include "clients/c/body_members.h"
#include "clients/c/json.h"
#include "proto/codec/bodies.h"

static uint64_t as_whole(const wire_value *value)
{
    return value && value->type == MSGPACK_OBJECT_POSITIVE_INTEGER ? value->via.u64 : 0;
}

static double as_number(const wire_value *value)
{
    double number = 0;
    return value && wire_as_number(value, &number) ? number : 0;
}

static wire_values as_list(const wire_value *value)
{
    if (!value || value->type != MSGPACK_OBJECT_ARRAY)
        return (wire_values){0};
    return (wire_values){value->via.array.ptr, value->via.array.size};
}

static const wire_value *item(const wire_value *value, size_t index)
{
    wire_values list = as_list(value);
    return index < list.count ? &list.items[index] : NULL;
}

static collide_xy xy_at(const wire_value *list, size_t index)
{
    return (collide_xy){as_number(item(list, index)), as_number(item(list, index + 1))};
}

static collide_xy reply_xy(const wire_value *map, const char *key)
{
    return xy_at(wire_get(map, key), 0);
}

static collide_cell as_cell(const wire_value *value)
{
    return (collide_cell){(uint32_t)as_whole(item(value, 0)), (uint32_t)as_whole(item(value, 1)),
                          (uint32_t)as_whole(item(value, 2))};
}

static double reply_number(const wire_value *map, const char *key)
{
    return as_number(wire_get(map, key));
}

static bool reply_is(const wire_value *map, const char *key, bool wanted)
{
    const wire_value *value = wire_get(map, key);
    return value && value->type == MSGPACK_OBJECT_BOOLEAN && value->via.boolean == wanted;
}

static unsigned reply_choice(const wire_value *map, const char *key, const char *const *names)
{
    const wire_value *value = wire_get(map, key);
    for (unsigned i = 0; value && names[i]; i++)
        if (wire_is_text(value, names[i]))
            return i;
    return 0;
}

uint64_t reply_whole(const wire_value *map, const char *key)
{
    return as_whole(wire_get(map, key));
}

bool reply_flag(const wire_value *map, const char *key)
{
    const wire_value *value = wire_get(map, key);
    return value && value->type == MSGPACK_OBJECT_BOOLEAN && value->via.boolean;
}

uint64_t reply_hash(const wire_value *map, const char *key)
{
    uint64_t hash = 0;
    return wire_read_hash(wire_get(map, key), &hash, NULL) == COLLIDE_OK ? hash : 0;
}

wire_values reply_list(const wire_value *map, const char *key)
{
    return as_list(wire_get(map, key));
}

static wire_bytes reply_string(const wire_value *map, const char *key)
{
    const wire_value *value = wire_get(map, key);
    wire_bytes bytes;
    return value && wire_as_bytes(value, &bytes) && bytes.size ? bytes : (wire_bytes){"", 0};
}

void reply_text(const wire_value *map, const char *key, char *out, size_t size)
{
    wire_bytes text = reply_string(map, key);
    size_t length = text.size < size ? text.size : size - 1;
    memcpy(out, text.data, length);
    out[length] = '\0';
}

reply_origin origin_of(const wire_value *reply)
{
    reply_origin origin;
    reply_text(reply, "epoch", origin.epoch, sizeof origin.epoch);
    reply_text(reply, "uid", origin.uid, sizeof origin.uid);
    return origin;
}

static const char *keep_text(wire_document *arena, wire_bytes text)
{
    char *copy = wire_allocate(arena, text.size + 1, 1);
    if (copy) {
        memcpy(copy, text.data, text.size);
        copy[text.size] = '\0';
    }
    return copy;
}

collide_status decode_status(const wire_value *reply, collide_error *error)
{
    if (reply_is(reply, "ok", true))
        return COLLIDE_OK;
    const wire_value *refusal = wire_get(reply, "error");
    const wire_value *name = wire_get(refusal, "code");
    if (!name)
        return refuse(error, COLLIDE_MALFORMED, "the reply has neither `ok` nor an error");

    collide_status code = COLLIDE_INVALID;
    for (collide_status known = COLLIDE_MALFORMED; known <= COLLIDE_FORBIDDEN; known++)
        if (wire_is_text(name, collide_status_name(known)))
            code = known;
    if (error) {
        error->code = code;
        error->tick = reply_whole(refusal, "tick");
        reply_text(refusal, "path", error->path, sizeof error->path);
        reply_text(refusal, "message", error->message, sizeof error->message);
    }
    return code;
}

/* ---- Packed ticks ---- */

static collide_status decode_records(const wire_value *reply, const wire_value *sizes,
                                     const char *name, size_t least_size, collide_records *records,
                                     collide_error *error)
{
    wire_bytes bin = reply_string(reply, name);
    size_t stride = bin.size > 0 ? reply_whole(sizes, name) : least_size;
    if (stride < least_size || bin.size % stride != 0)
        return refuse(error, COLLIDE_MALFORMED, "the reply's `%s` is not whole records", name);
    *records = (collide_records){(const uint8_t *)bin.data, bin.size / stride, stride};
    return COLLIDE_OK;
}

collide_status decode_tick(const wire_value *reply, wire_document *arena, collide_tick *tick,
                           collide_error *error)
{
    uint64_t precision = reply_whole(reply, "precision");
    if (precision == 0)
        return refuse(error, COLLIDE_MALFORMED, "the packed reply has no `precision`");
    *tick = (collide_tick){.tick = reply_whole(reply, "tick"),
                           .hash = reply_hash(reply, "hash"),
                           .unit = 1 / (double)precision};
    const struct {
        const char *name;
        size_t size;
        collide_records *records;
    } lists[] = {
        {"moved", sizeof(collide_packed_moved), &tick->moved},
        {"hits", sizeof(collide_packed_hit), &tick->hits},
        {"begin", sizeof(collide_packed_begin), &tick->begins},
        {"continue", sizeof(collide_packed_continue), &tick->continues},
        {"end", sizeof(collide_packed_end), &tick->ends},
        {"despawned", sizeof(uint64_t), &tick->despawned},
        {"crushed", sizeof(uint64_t), &tick->crushed},
        {"at_edge", sizeof(uint64_t), &tick->at_edge},
        {"skipped", sizeof(uint64_t), &tick->skipped},
        {"ground", sizeof(collide_packed_ground), &tick->ground},
    };
    const wire_value *sizes = wire_get(reply, "sizes");
    for (size_t i = 0; i < COUNT_OF(lists); i++)
        TRY(decode_records(reply, sizes, lists[i].name, lists[i].size, lists[i].records, error));
    tick->event_count = tick->ends.count + tick->begins.count + tick->continues.count;

    wire_values results = reply_list(reply, "results");
    collide_answer *answers = wire_allocate(arena, results.count, sizeof *answers);
    if (!answers)
        return out_of_memory(error);
    for (size_t i = 0; i < results.count; i++)
        if (!decode_answer(&results.items[i], arena, &answers[i]))
            return out_of_memory(error);
    tick->answers = answers;
    tick->answer_count = results.count;
    return COLLIDE_OK;
}

/* ---- Plain lists ---- */

static bool decode_cells(wire_values list, wire_document *arena, collide_found *found)
{
    if (list.count == 0)
        return true;
    collide_cell *cells = wire_allocate(arena, list.count, sizeof *cells);
    for (size_t i = 0; cells && i < list.count; i++)
        cells[i] = as_cell(&list.items[i]);
    found->cells.items = cells;
    found->cells.count = list.count;
    return cells != NULL;
}

bool decode_answer(const wire_value *results, wire_document *arena, collide_answer *answer)
{
    wire_values list = as_list(results);
    collide_found *found = wire_allocate(arena, list.count, sizeof *found);
    if (!found)
        return false;
    for (size_t i = 0; i < list.count; i++) {
        const wire_value *result = &list.items[i];
        found[i] = (collide_found){.id = reply_whole(result, "id"),
                                   .time = reply_number(result, "time"),
                                   .distance = reply_number(result, "distance"),
                                   .point = reply_xy(result, "point"),
                                   .normal = reply_xy(result, "normal"),
                                   .cell = as_cell(wire_get(result, "cell")),
                                   .has_more_cells = reply_is(result, "has_more_cells", true)};
        if (!decode_cells(reply_list(result, "cells"), arena, &found[i]))
            return false;
    }
    *answer = (collide_answer){found, list.count};
    return true;
}

collide_event decode_contact(const wire_value *value, collide_event_type type, uint64_t tick)
{
    const wire_value *layers = wire_get(value, "layers");
    return (collide_event){
        .type = type,
        .reason = reply_choice(value, "reason", reason_names),
        .tick = tick,
        .pair = reply_hash(value, "pair"),
        .a = reply_whole(value, "a"),
        .b = reply_whole(value, "b"),
        .since = type == COLLIDE_EVENT_BEGIN ? tick : reply_whole(value, "since"),
        .layers = {(uint32_t)as_whole(item(layers, 0)), (uint32_t)as_whole(item(layers, 1))},
        .normal = reply_xy(value, "normal"),
        .point = reply_xy(value, "point"),
        .depth = reply_number(value, "depth"),
        .time = reply_number(value, "time"),
    };
}

/* Or an entry of `ground`, which has some of the same fields. */
static collide_event decode_hit(const wire_value *value)
{
    return (collide_event){
        .a = reply_whole(value, "id"),
        .b = reply_whole(value, "other"),
        .normal = reply_xy(value, "normal"),
        .point = reply_xy(value, "point"),
        .time = reply_number(value, "time"),
        .velocity = reply_xy(value, "velocity"),
        .has_velocity = wire_get(value, "velocity") != NULL,
        .cell = as_cell(wire_get(value, "cell")),
    };
}

static bool decode_mark(const wire_value *value, wire_document *arena, collide_event *event)
{
    wire_buffer json = {0};
    wire_json_text(wire_get(value, "data"), &json);
    event->mark = keep_text(arena, reply_string(value, "type"));
    event->json = json.failed ? NULL : keep_text(arena, (wire_bytes){json.data, json.size});
    wire_buffer_free(&json);
    const wire_values named = reply_list(value, "bodies");
    uint64_t *ids = named.count > 0 ? wire_allocate(arena, named.count, sizeof *ids) : NULL;
    for (size_t i = 0; ids && i < named.count; i++)
        ids[i] = as_whole(&named.items[i]);
    event->bodies = (collide_ids){ids, named.count};
    return event->mark && event->json && (ids || named.count == 0);
}

bool decode_events(const wire_value *tick, wire_document *arena, event_array *events)
{
    static const struct {
        const char *name;
        collide_event_type type;
    } lists[] = {
        {"end", COLLIDE_EVENT_END},           {"begin", COLLIDE_EVENT_BEGIN},
        {"continue", COLLIDE_EVENT_CONTINUE}, {"hits", COLLIDE_EVENT_HIT},
        {"crushed", COLLIDE_EVENT_CRUSHED},   {"marks", COLLIDE_EVENT_MARK},
        {"ground", COLLIDE_EVENT_GROUND},
    };
    uint64_t number = reply_whole(tick, "tick");
    for (size_t i = 0; i < COUNT_OF(lists); i++) {
        collide_event_type type = lists[i].type;
        wire_values list = reply_list(tick, lists[i].name);
        for (size_t j = 0; j < list.count; j++) {
            collide_event event = {0};
            if (type == COLLIDE_EVENT_HIT || type == COLLIDE_EVENT_GROUND)
                event = decode_hit(&list.items[j]);
            else if (type == COLLIDE_EVENT_CRUSHED)
                event.a = as_whole(&list.items[j]);
            else if (type != COLLIDE_EVENT_MARK)
                event = decode_contact(&list.items[j], type, number);
            else if (!decode_mark(&list.items[j], arena, &event))
                return false;
            event.type = type;
            event.tick = number;
            if (!array_push(events, event))
                return false;
        }
    }
    return true;
}

collide_span decode_span(const wire_value *value)
{
    return (collide_span){reply_hash(value, "pair"), reply_whole(value, "a"),
                          reply_whole(value, "b"), reply_whole(value, "begin"),
                          reply_whole(value, "end")};
}

collide_waypoint decode_waypoint(const wire_value *value)
{
    collide_xy pos = xy_at(value, 1);
    return (collide_waypoint){as_whole(item(value, 0)), pos.x, pos.y};
}

/* ---- Bodies ---- */

/* These two leave `out` and `count` alone if the value is absent. */
static bool decode_boxes(const wire_value *value, wire_document *arena, const collide_box_def **out,
                         uint32_t *count)
{
    if (!value)
        return true;
    wire_values list = as_list(value);
    collide_box_def *boxes = wire_allocate(arena, list.count, sizeof *boxes);
    for (size_t i = 0; boxes && i < list.count; i++)
        boxes[i] = (collide_box_def){xy_at(&list.items[i], 0), xy_at(&list.items[i], 2)};
    *out = boxes;
    *count = (uint32_t)list.count;
    return boxes != NULL;
}

static bool decode_points(const wire_value *value, wire_document *arena, const collide_xy **out,
                          uint32_t *count)
{
    if (!value)
        return true;
    wire_values list = as_list(value);
    collide_xy *points = wire_allocate(arena, list.count, sizeof *points);
    for (size_t i = 0; points && i < list.count; i++)
        points[i] = xy_at(&list.items[i], 0);
    *out = points;
    *count = (uint32_t)list.count;
    return points != NULL;
}

static bool decode_tile_shape(const wire_value *value, wire_document *arena,
                              collide_tile_shape_def *tile)
{
    *tile = (collide_tile_shape_def){.value = (uint32_t)reply_whole(value, "value")};
    (void)direction_read(wire_get(value, "one_way"), &tile->one_way, NULL);
    if (wire_get(value, "polygon"))
        return decode_points(wire_get(value, "polygon"), arena, &tile->polygon, &tile->count);
    return decode_boxes(wire_get(value, "boxes"), arena, &tile->boxes, &tile->count);
}

static bool decode_tile_shapes(wire_values list, wire_document *arena, collide_body_def *body)
{
    if (list.count == 0)
        return true;
    collide_tile_shape_def *tiles = wire_allocate(arena, list.count, sizeof *tiles);
    for (size_t i = 0; tiles && i < list.count; i++) {
        if (!decode_tile_shape(&list.items[i], arena, &tiles[i]))
            return false;
    }
    body->tile_shapes = tiles;
    body->tile_shape_count = (uint32_t)list.count;
    return tiles != NULL;
}

static bool decode_tiles(const wire_value *tiles, wire_document *arena, collide_body_def *body)
{
    wire_bytes bin = reply_string(tiles, "cells");
    wire_values list = reply_list(tiles, "cells");
    size_t count = bin.size + list.count; /* one of them is empty */
    uint8_t *cells = wire_allocate(arena, count, 1);
    if (!cells)
        return false;
    memcpy(cells, bin.data, bin.size);
    for (size_t i = 0; i < list.count; i++)
        cells[i] = (uint8_t)as_whole(&list.items[i]);
    body->cells = cells;
    body->count = (uint32_t)count;
    body->columns = (uint32_t)reply_whole(tiles, "columns");
    body->size = reply_xy(tiles, "size");
    return decode_tile_shapes(reply_list(tiles, "shapes"), arena, body);
}

/* False if memory is short. */
static bool decode_field(const wire_value *map, const body_field *field, wire_document *arena,
                         collide_body_def *body)
{
    void *out = (char *)body + member_offset(field);
    const char *key = field->name;
    switch (field->type) {
    case FIELD_BOOL:
        *(bool *)out = reply_is(map, key, !FIELD_VALUE(bool, &DEFAULT_BODY, field));
        break;
    case FIELD_BITS:
    case FIELD_TICKS:
        *(uint32_t *)out = (uint32_t)reply_whole(map, key);
        break;
    case FIELD_CHOICE:
        *(uint32_t *)out = reply_choice(map, key, field->names);
        break;
    case FIELD_DIRECTION:
        (void)direction_read(wire_get(map, key), out, NULL);
        break;
    case FIELD_NUMBER:
    case FIELD_LENGTH:
        *(double *)out = reply_number(map, key);
        break;
    case FIELD_POINT:
    case FIELD_REMAINDER:
    case FIELD_VELOCITY:
        *(collide_xy *)out = reply_xy(map, key);
        break;
    case FIELD_ID:
        *(uint64_t *)out = reply_whole(map, key);
        break;
    case FIELD_TEXT:
        if (!wire_get(map, key))
            break;
        *(const char **)out = keep_text(arena, reply_string(map, key));
        return *(const char **)out != NULL;
    case FIELD_SHAPE:
        break;
    }
    return true;
}

/* Whether the map gives the field as 0, which would otherwise be taken for its default. */
static bool is_meant_zero(const wire_value *map, const body_field *field)
{
    static const collide_body zero;
    double number;
    return memcmp(&FIELD_VALUE(char, &DEFAULT_BODY, field), &FIELD_VALUE(char, &zero, field),
                  field->size) != 0 &&
           wire_as_number(wire_get(map, field->name), &number) && number == 0;
}

bool decode_body(const wire_value *value, wire_document *arena, collide_body_def *body)
{
    *body = (collide_body_def){
        .id = reply_whole(value, "id"),
        .size = reply_xy(value, "size"),
        .radius = reply_number(value, "radius"),
    };
    EACH_BODY_FIELD (field) {
        if (!decode_field(value, field, arena, body))
            return false;
        body->zeros |= is_meant_zero(value, field) ? field->bit : 0;
    }
    if (wire_get(value, "tiles"))
        return decode_tiles(wire_get(value, "tiles"), arena, body);
    if (wire_get(value, "polygon"))
        return decode_points(wire_get(value, "polygon"), arena, &body->polygon, &body->count);
    if (wire_get(value, "chain"))
        return decode_points(wire_get(value, "chain"), arena, &body->chain, &body->count);
    return decode_boxes(wire_get(value, "boxes"), arena, &body->boxes, &body->count);
}
