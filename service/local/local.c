/* The operations of a local world: the protocol's own on one side, and the core's on the other. */
#include "proto/codec/commands.h"
#include "proto/codec/limits.h"
#include "proto/codec/outcome.h"
#include "proto/codec/queries.h"
#include "proto/codec/requests.h"
#include "proto/model/ids.h"

#include <collide/local.h>
#include <collide/world.h>

enum { DEFAULT_REWIND_TICKS = 120, MAX_REWIND_TICKS = 100000 };

struct collide_local {
    collide_world *world; /* NULL until it is opened */
    wire_buffer reply, marks;
    intent_array move, push;
};

typedef struct local_call {
    collide_local *local;
    collide_world *world;
    const wire_value *request;
    codec in;
    wire_map reply;
    collide_error *error;
} local_call;

static collide_status write_stamp(const local_call *call)
{
    wire_put_uint(wire_key(&call->reply, "tick"), collide_world_tick(call->world));
    wire_put_hash(wire_key(&call->reply, "hash"), collide_world_hash(call->world));
    wire_put_uint(wire_key(&call->reply, "first_tick"), collide_world_rewind_start(call->world));
    return COLLIDE_OK;
}

static collide_status local_open(local_call *call)
{
    collide_error *error = call->error;
    if (call->world)
        return refuse(error, COLLIDE_CONFLICT, "a local world is opened once; make another");
    collide_settings settings = {.tick_rate = 60, .precision = 1024};
    uint64_t rewind_ticks = DEFAULT_REWIND_TICKS;
    int32_t cell_size = 0;
    TRY(rule_settings_read(call->request, &settings.tick_rate, &settings.precision, &settings.down,
                           error));
    TRY(WIRE_FIELD(error, call->request, "rewind_ticks", wire_read_uint, 0, MAX_REWIND_TICKS,
                   &rewind_ticks));
    if (!wire_is_false(wire_get(call->request, "cell_size")))
        TRY(WIRE_FIELD(error, call->request, "cell_size", length_read, settings.precision,
                       &cell_size));
    settings.rewind_ticks = (uint32_t)rewind_ticks;
    settings.cell_size = (uint32_t)cell_size;
    call->world = call->local->world = collide_world_create(&settings);
    wire_put_uint(wire_key(&call->reply, "rewind_ticks"), rewind_ticks);
    return call->world ? write_stamp(call) : out_of_memory(error);
}

/* ---- Steps and queries ---- */

static collide_status answer_queries(const local_call *call, query_list queries)
{
    collide_results *results = wire_allocate(call->in.arena, queries.count, sizeof *results);
    if (!results)
        return out_of_memory(call->error);
    TRY(collide_world_query(call->world, queries.items, queries.count, results, call->error));
    results_write(wire_key(&call->reply, "results"), queries, results, call->in.precision);
    return COLLIDE_OK;
}

static collide_status local_query(local_call *call)
{
    query_list queries = {0};
    TRY(WIRE_FIELD(call->error, call->request, "queries", queries_read, &call->in, &queries));
    return answer_queries(call, queries);
}

static collide_status commands_read(const local_call *call, collide_batch *batch,
                                    collide_commands *commands, tick_report *report)
{
    collide_local *local = call->local;
    const wire_value *request = call->request;
    collide_error *error = call->error;
    local->move.count = local->push.count = local->marks.size = 0;
    local->marks.failed = false;
    TRY(batch_read(request, &call->in, batch, error));
    TRY(WIRE_FIELD(error, request, "move", intents_read, call->in.precision, &local->move));
    TRY(WIRE_FIELD(error, request, "push", intents_read, call->in.precision, &local->push));
    TRY(WIRE_FIELD(error, request, "drop_through", wire_read_ids, call->in.arena,
                   &commands->drop_through));
    TRY(WIRE_FIELD(error, request, "mark", marks_read, &local->marks, &report->mark_count));
    commands->batches.items = batch;
    commands->batches.count = 1;
    commands->move = (collide_intents){local->move.items, local->move.count};
    commands->push = (collide_intents){local->push.items, local->push.count};
    report->marks = (wire_bytes){local->marks.data, local->marks.size};
    return COLLIDE_OK;
}

/* All that can still refuse a resolved tick. */
static collide_status write_tick(const local_call *call, tick_report *report,
                                 const report_form *form, query_list queries)
{
    if (wire_get(call->request, "queries"))
        TRY(answer_queries(call, queries));
    if (form->want & WANT_CONTINUE)
        TRY(collide_world_contacts(call->world, &report->contacts, call->error));
    if (form->want & WANT_GROUND)
        TRY(collide_world_ground(call->world, &report->ground, call->error));
    report_write(&call->reply, report, form);
    return call->reply.buffer->failed ? out_of_memory(call->error) : COLLIDE_OK;
}

static collide_status local_step(local_call *call)
{
    const uint64_t latest = collide_world_tick(call->world);
    uint64_t tick = latest + 1;
    TRY(WIRE_FIELD(call->error, call->request, "tick", wire_read_id, &tick));
    if (tick != latest + 1)
        return refuse_wrong_tick(call->error, latest, tick);

    collide_batch batch;
    collide_commands commands = {0};
    collide_outcome outcome;
    tick_report report = {.outcome = &outcome, .precision = call->in.precision};
    report_form form;
    query_list queries = {0};
    TRY(step_options_read(call->request, &commands.dt, &form, call->error));
    form.want &= ~(uint32_t)WANT_TIME_MS; /* it has no clock */
    TRY(WIRE_FIELD(call->error, call->request, "queries", queries_read, &call->in, &queries));
    TRY(commands_read(call, &batch, &commands, &report));

    TRY(collide_world_resolve(call->world, &commands, &outcome, call->error));
    const collide_status status = write_tick(call, &report, &form, queries);
    if (status)
        collide_world_rollback(call->world);
    else
        collide_world_commit(call->world);
    return status;
}

/* ---- States ---- */

static collide_status check_is_present(const local_call *call)
{
    uint64_t at = collide_world_tick(call->world);
    TRY(WIRE_FIELD(call->error, call->request, "at", wire_read_id, &at));
    if (at == collide_world_tick(call->world))
        return COLLIDE_OK;
    return refuse_field(
        call->error, COLLIDE_NOT_RECORDED, "at",
        "a local world has no log, and gives only its present state; rewind it first");
}

static collide_status local_state(local_call *call)
{
    collide_ids ids = {0};
    collide_contacts contacts = {0};
    TRY(check_is_present(call));
    if (wire_get(call->request, "ids")) {
        TRY(WIRE_FIELD(call->error, call->request, "ids", wire_read_ids, call->in.arena, &ids));
        ids.count = ids_sort((uint64_t *)ids.items, ids.count);
    } else {
        TRY(collide_world_ids(call->world, &ids, call->error));
    }
    if (ids.count > 0)
        TRY(collide_world_contacts(call->world, &contacts, call->error));
    TRY(keep_contacts_of(ids, call->in.arena, &contacts, call->error));

    const wire_list bodies = wire_begin_list(wire_key(&call->reply, "bodies"));
    for (size_t i = 0; i < ids.count; i++) {
        collide_body body;
        if (collide_world_body(call->world, ids.items[i], &body))
            body_write(wire_item(&bodies), &body, call->in.precision);
    }
    contacts_write(wire_key(&call->reply, "contacts"), contacts, call->in.precision);
    return write_stamp(call);
}

/* It costs one look-up, where a state measures every contact. */
static collide_status local_body(local_call *call)
{
    uint64_t id = 0;
    collide_body body;
    TRY(WIRE_FIELD(call->error, call->request, "id", wire_read_id, &id));
    if (collide_world_body(call->world, id, &body))
        body_write(wire_key(&call->reply, "body"), &body, call->in.precision);
    return COLLIDE_OK;
}

static collide_status local_snapshot(local_call *call)
{
    const void *data;
    size_t size;
    TRY(check_is_present(call));
    TRY(collide_world_save(call->world, &data, &size, call->error));
    wire_put_bin(wire_key(&call->reply, "data"), data, size);
    return write_stamp(call);
}

static collide_status local_restore(local_call *call)
{
    const wire_value *given = wire_get(call->request, "data");
    wire_bytes data;
    if (!wire_as_bytes(given, &data))
        return wire_in_field(wire_expected(given, call->error, "the bytes of a snapshot"), "data",
                             call->error);
    TRY(collide_world_restore(call->world, data.data, data.size, call->error));
    return write_stamp(call);
}

static collide_status local_rewind(local_call *call)
{
    uint64_t tick = 0;
    TRY(WIRE_FIELD(call->error, call->request, "tick", wire_read_id, &tick));
    TRY(collide_world_rewind(call->world, tick, call->error));
    return write_stamp(call);
}

static collide_status apply_message(const local_call *call, const wire_value *message)
{
    collide_outcome outcome;
    TRY(outcome_read(message, &call->in, &outcome, call->error));
    /* A partial world has no hash to show that a list was left out. */
    if (!wire_get(message, "remainders"))
        return refuse_field(call->error, COLLIDE_CONFLICT, "remainders",
                            "this is no exact tick: ask for it with want: [\"exact\"]");
    TRY(collide_world_apply(call->world, &outcome, call->error));
    return write_stamp(call);
}

static collide_status local_apply(local_call *call)
{
    const wire_value *given = wire_get(call->request, "outcome");
    wire_bytes frame;
    if (!wire_as_bytes(given, &frame))
        return apply_message(call, given);
    wire_document document;
    collide_status status = wire_parse(&document, frame.data, frame.size, SIZE_MAX, call->error);
    if (!status)
        status = apply_message(call, &document.root);
    wire_document_free(&document);
    return status;
}

/* ---- Requests ---- */

/* A name means nothing here, but a client that also talks to the daemon sends one. */
#define FIELDS(...)                                    \
    (const wire_field[])                               \
    {                                                  \
        {.name = "op"}, {.name = "world"}, __VA_ARGS__ \
    }
#define OPTIONAL(key) \
    {                 \
        .name = (key) \
    }
#define REQUIRED(key)                   \
    {                                   \
        .name = (key), .required = true \
    }

static const struct local_operation {
    const char *name;
    collide_status (*run)(local_call *call);
    const wire_field *fields;
} OPERATIONS[] = {
    {"step", local_step,
     FIELDS(OPTIONAL("tick"), OPTIONAL("dt"), OPTIONAL("want"), OPTIONAL("packed"),
            OPTIONAL("queries"), {.more = command_fields})},
    {"query", local_query, FIELDS(REQUIRED("queries"), {0})},
    {"state", local_state, FIELDS(OPTIONAL("at"), OPTIONAL("ids"), {0})},
    {"body", local_body, FIELDS(REQUIRED("id"), {0})},
    {"snapshot", local_snapshot, FIELDS(OPTIONAL("at"), {0})},
    {"restore", local_restore, FIELDS(REQUIRED("data"), {0})},
    {"rewind", local_rewind, FIELDS(REQUIRED("tick"), {0})},
    {"apply", local_apply, FIELDS(REQUIRED("outcome"), {0})},
    /* It takes the daemon's settings for the clock and the log, and has no use for them. */
    {"open", local_open,
     FIELDS(OPTIONAL("tick_rate"), OPTIONAL("precision"), OPTIONAL("down"), OPTIONAL("cell_size"),
            OPTIONAL("rewind_ticks"), OPTIONAL("clock"), OPTIONAL("keep_ticks"),
            OPTIONAL("keep_bytes"), OPTIONAL("labels"), {0})},
};

static collide_status serve(local_call *call)
{
    const wire_value *op = wire_get(call->request, "op");
    const struct local_operation *row = OPERATIONS, *end = OPERATIONS + COUNT_OF(OPERATIONS);
    while (row < end && !wire_is_text(op, row->name))
        row++;
    if (row == end)
        return wire_in_field(
            wire_expected(op, call->error,
                          "one that a local world has, which keeps no log or queue"),
            "op", call->error);
    TRY(wire_read_fields(call->request, row->fields, NULL, call->error));
    if (call->world)
        call->in.precision = collide_world_settings(call->world).precision;
    else if (row->run != local_open)
        return refuse(call->error, COLLIDE_NO_WORLD, "open the local world first");
    return row->run(call);
}

/* It has room for a refusal or a stamp, so that no change goes unanswered. */
static wire_map begin_reply(wire_buffer *out, bool ok)
{
    out->size = 0;
    out->failed = false;
    wire_reserve(out, 2 * sizeof(collide_error));
    const wire_map reply = wire_begin_map(out);
    wire_put_bool(wire_key(&reply, "ok"), ok);
    return reply;
}

const void *collide_local_call(collide_local *local, const void *request, size_t size,
                               size_t *reply_size)
{
    collide_error error;
    wire_document document = {0};
    local_call call = {
        local, local->world, &document.root, {.arena = &document}, begin_reply(&local->reply, true),
        &error};
    collide_status status = local->reply.failed
                                ? out_of_memory(&error)
                                : wire_parse(&document, request, size, MAX_REQUEST_VALUES, &error);
    if (!status)
        status = serve(&call);
    if (!status && local->reply.failed)
        status = out_of_memory(&error);
    if (status) {
        const wire_map refusal = begin_reply(&local->reply, false);
        refusal_write(wire_key(&refusal, "error"), &error);
    }
    wire_document_free(&document);
    *reply_size = local->reply.failed ? 0 : local->reply.size;
    return local->reply.failed ? NULL : local->reply.data;
}

collide_local *collide_local_create(void)
{
    return calloc(1, sizeof(collide_local));
}

void collide_local_destroy(collide_local *local)
{
    if (!local)
        return;
    collide_world_destroy(local->world);
    wire_buffer_free(&local->reply);
    wire_buffer_free(&local->marks);
    array_free(&local->move);
    array_free(&local->push);
    free(local);
}
