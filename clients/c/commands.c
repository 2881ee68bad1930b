#include "proto/codec/commands.h"
#include "clients/c/handles.h"
#include "clients/c/json.h"
#include "proto/codec/limits.h"

#include <float.h>

/* Before the moves: the map's header, the key and the bin's header, and slack to align them. */
#define OPENING_BYTES 16
#define BIN32 0xc6

static const char *const list_names[COMMAND_KINDS] = {"despawn", "spawn", "set", "drop_through",
                                                      "mark"};

static void note_fault(command_list *commands, const collide_error *fault)
{
    if (commands->fault.code == COLLIDE_OK)
        commands->fault = *fault;
}

static wire_buffer *add_entry(command_list *commands, command_kind kind)
{
    commands->lists[kind].count++;
    return &commands->lists[kind].entries;
}

static wire_buffer *move_bytes(command_list *commands)
{
    if (commands->moves)
        return &commands->moves->bytes;
    frame *body = commands->spare;
    commands->spare = NULL;
    if (!body || atomic_load(&body->holders) > 1) {
        frame_release(body);
        body = frame_create();
    }
    if (!body)
        return NULL;
    body->bytes.size = 0;
    body->bytes.failed = false;
    wire_put_raw(&body->bytes, (char[OPENING_BYTES]){0}, OPENING_BYTES);
    commands->moves = body;
    return &body->bytes;
}

collide_packed_intent *collide_moves(collide_remote *world, size_t count)
{
    collide_error fault;
    wire_buffer *bytes = move_bytes(&world->commands);
    size_t size = count * sizeof(collide_packed_intent);
    if (count > MAX_INTENTS) {
        error_write(&fault, COLLIDE_LIMIT, "a tick takes at most %d moves", MAX_INTENTS);
    } else if (!bytes || !wire_reserve(bytes, size)) {
        (void)out_of_memory(&fault);
    } else {
        void *room = bytes->data + bytes->size;
        bytes->size += size;
        return room;
    }
    note_fault(&world->commands, &fault);
    return NULL;
}

void collide_move(collide_remote *world, uint64_t id, float dx, float dy)
{
    collide_packed_intent *intent = collide_moves(world, 1);
    if (intent)
        *intent = (collide_packed_intent){id, dx, dy};
}

void collide_push(collide_remote *world, uint64_t id, float dx, float dy)
{
    collide_packed_intent intent = {id, dx, dy};
    wire_put_raw(&world->commands.pushes, &intent, sizeof intent);
}

void collide_spawn(collide_remote *world, const collide_body_def *body)
{
    put_body(add_entry(&world->commands, COMMAND_SPAWN), fields_given(body), body);
}

void collide_set(collide_remote *world, uint32_t fields, const collide_body_def *body)
{
    put_body(add_entry(&world->commands, COMMAND_SET), fields, body);
}

void collide_set_cells(collide_remote *world, uint64_t id, const collide_cell *cells, size_t count)
{
    wire_buffer *out = add_entry(&world->commands, COMMAND_SET);
    wire_map change = wire_begin_map(out);
    wire_put_uint(wire_key(&change, "id"), id);
    wire_put_array(wire_key(&change, "cells"), count);
    for (size_t i = 0; i < count; i++) {
        wire_put_array(out, 3);
        wire_put_uint(out, cells[i].column);
        wire_put_uint(out, cells[i].row);
        wire_put_uint(out, cells[i].value);
    }
}

void collide_despawn(collide_remote *world, uint64_t id)
{
    wire_put_uint(add_entry(&world->commands, COMMAND_DESPAWN), id);
}

void collide_drop_through(collide_remote *world, uint64_t id)
{
    wire_put_uint(add_entry(&world->commands, COMMAND_DROP_THROUGH), id);
}

void collide_mark_bodies(collide_remote *world, const char *type, const char *json,
                         const uint64_t *ids, size_t count)
{
    json_t *data = NULL;
    collide_error fault;
    if (json && parse_json(json, strlen(json), "a mark's data", &data, &fault) != COLLIDE_OK) {
        note_fault(&world->commands, &fault);
        return;
    }
    wire_map mark = wire_begin_map(add_entry(&world->commands, COMMAND_MARK));
    wire_put_text(wire_key(&mark, "type"), type ? type : "");
    if (data)
        wire_put_json(wire_key(&mark, "data"), data);
    json_decref(data);
    if (count == 0)
        return;
    wire_list bodies = wire_begin_list(wire_key(&mark, "bodies"));
    for (size_t i = 0; i < count; i++)
        wire_put_uint(wire_item(&bodies), ids[i]);
}

void collide_mark(collide_remote *world, const char *type, const char *json)
{
    collide_mark_bodies(world, type, json, NULL, 0);
}

/* ---- Commands in JSON ---- */

static collide_status read_intent(const wire_value *value, collide_packed_intent *intent,
                                  collide_error *error)
{
    double numbers[3];
    TRY(wire_read_numbers(value, 3, "[id, dx, dy]", numbers, error));
    const wire_value *parts = value->via.array.ptr;
    TRY(wire_in_item(wire_read_id(&parts[0], &intent->id, error), 0, error));
    for (size_t i = 1; i < 3; i++)
        TRY(wire_in_item(wire_read_number(&parts[i], -FLT_MAX, FLT_MAX, &numbers[i], error), i,
                         error));
    intent->dx = (float)numbers[1];
    intent->dy = (float)numbers[2];
    return COLLIDE_OK;
}

static collide_status add_intents(const wire_value *value, collide_remote *world,
                                  void (*add)(collide_remote *, uint64_t, float, float),
                                  collide_error *error)
{
    wire_values list = {0};
    TRY(wire_read_list(value, &list, error));
    for (size_t i = 0; i < list.count; i++) {
        collide_packed_intent intent = {0};
        TRY(wire_in_item(read_intent(&list.items[i], &intent, error), i, error));
        add(world, intent.id, intent.dx, intent.dy);
    }
    return COLLIDE_OK;
}

static collide_status add_commands(collide_remote *world, const wire_value *commands,
                                   collide_error *error)
{
    TRY(wire_read_fields(commands, command_fields, NULL, error));
    for (command_kind kind = 0; kind < COMMAND_KINDS; kind++) {
        wire_values list = {0};
        TRY(WIRE_FIELD(error, commands, list_names[kind], wire_read_list, &list));
        for (size_t i = 0; i < list.count; i++)
            wire_put_value(add_entry(&world->commands, kind), &list.items[i]);
    }
    TRY(WIRE_FIELD(error, commands, "move", add_intents, world, collide_move));
    return WIRE_FIELD(error, commands, "push", add_intents, world, collide_push);
}

static collide_status add_json(collide_remote *world, const char *text, collide_error *error)
{
    json_t *json;
    TRY(parse_json(text, strlen(text), "the text of the commands", &json, error));
    wire_buffer packed = {0};
    if (json_is_array(json)) {
        wire_put_map(&packed, 1);
        wire_put_text(&packed, "spawn");
    }
    wire_put_json(&packed, json);
    json_decref(json);

    wire_document document = {0};
    collide_status status = packed.failed
                                ? out_of_memory(error)
                                : wire_parse(&document, packed.data, packed.size, SIZE_MAX, error);
    if (status == COLLIDE_OK)
        status = add_commands(world, &document.root, error);
    wire_document_free(&document);
    wire_buffer_free(&packed);
    return status;
}

void collide_add_json(collide_remote *world, const char *json)
{
    collide_error fault;
    if (add_json(world, json, &fault) != COLLIDE_OK)
        note_fault(&world->commands, &fault);
}

/* ---- Sealing ---- */

/* Returns how many keys it wrote. */
static size_t append_lists(const command_list *commands, wire_buffer *out)
{
    size_t keys = 0;
    for (command_kind kind = 0; kind < COMMAND_KINDS; kind++) {
        const wire_buffer *entries = &commands->lists[kind].entries;
        out->failed |= entries->failed;
        if (commands->lists[kind].count == 0)
            continue;
        wire_put_text(out, list_names[kind]);
        wire_put_array(out, commands->lists[kind].count);
        wire_put_raw(out, entries->data, entries->size);
        keys++;
    }
    out->failed |= commands->pushes.failed;
    if (commands->pushes.size) {
        wire_put_text(out, "push");
        wire_put_bin(out, commands->pushes.data, commands->pushes.size);
        keys++;
    }
    return keys;
}

/* The moves stay where the game wrote them, and the request's opening goes just before. */
static void prepend_opening(frame *body, size_t keys, size_t move_size)
{
    wire_buffer opening = {0};
    wire_put_map(&opening, keys + (move_size > 0));
    if (move_size > 0) {
        uint8_t header[] = {BIN32, move_size >> 24, move_size >> 16, move_size >> 8, move_size};
        wire_put_text(&opening, "move");
        wire_put_raw(&opening, header, sizeof header);
    }
    body->bytes.failed |= opening.failed;
    if (!body->bytes.failed) {
        CHECK(opening.size <= OPENING_BYTES);
        body->start = OPENING_BYTES - opening.size;
        memcpy(body->bytes.data + body->start, opening.data, opening.size);
    }
    wire_buffer_free(&opening);
}

static collide_status write_request(command_list *commands, const wire_buffer *fields,
                                    size_t field_count, collide_error *error)
{
    if (commands->fault.code != COLLIDE_OK) {
        if (error)
            *error = commands->fault;
        return commands->fault.code;
    }
    wire_buffer *bytes = move_bytes(commands);
    if (!bytes || fields->failed)
        return out_of_memory(error);
    size_t move_size = bytes->size - OPENING_BYTES;
    wire_put_raw(bytes, fields->data, fields->size);
    prepend_opening(commands->moves, field_count + append_lists(commands, bytes), move_size);
    if (bytes->failed)
        return out_of_memory(error);
    return check_request_size(bytes->size - commands->moves->start, error);
}

static void clear_lists(command_list *commands)
{
    for (command_kind kind = 0; kind < COMMAND_KINDS; kind++) {
        wire_buffer_free(&commands->lists[kind].entries);
        commands->lists[kind].count = 0;
    }
    wire_buffer_free(&commands->pushes);
    commands->fault.code = COLLIDE_OK;
}

collide_status commands_seal(command_list *commands, const wire_buffer *fields, size_t field_count,
                             frame **body, collide_error *error)
{
    collide_status status = write_request(commands, fields, field_count, error);
    if (status == COLLIDE_OK)
        *body = commands->moves;
    else
        frame_release(commands->moves);
    commands->moves = NULL;
    clear_lists(commands);
    return status;
}

void commands_recycle(command_list *commands, frame *body)
{
    frame_release(commands->spare);
    commands->spare = body;
}

void commands_free(command_list *commands)
{
    clear_lists(commands);
    frame_release(commands->moves);
    frame_release(commands->spare);
}
