/* The two ways to give a world commands. */
#include "proto/codec/requests.h"
#include "service/ops/ops.h"
#include "service/worlds/state.h"
#include "service/worlds/tick.h"

/* Adds the step's commands to what is pending, and reads the rest of it. */
static collide_status order_read(world_call *call, pending_level before, tick_order *order)
{
    loaded_world *loaded = call->world->loaded;
    collide_error *error = call->error;
    codec in = {.arena = &call->asked->document, .precision = loaded->settings.precision};
    *order = (tick_order){
        .started_ns = call->started_ns,
        .asked = call->asked,
        .dt = 1 / loaded->settings.tick_rate,
        .has_queries = wire_get(call->request, "queries") != NULL,
    };
    TRY(step_options_read(call->request, &order->dt, &order->form, error));
    TRY(WIRE_FIELD(error, call->request, "queries", queries_read, &in, &order->queries));
    TRY(pending_add(&loaded->next, in.arena, in.precision, error));
    TRY(pending_digest(&loaded->next, before, order->dt, order->queries, &order->digest, error));

    uint64_t since_ns = call->started_ns;
    service_time_stage(call->service, STAGE_DECODE, &since_ns);
    return COLLIDE_OK;
}

static collide_status check_tick(world_call *call, bool *is_retry)
{
    uint64_t latest = collide_world_tick(call->world->loaded->core), tick = latest + 1;
    TRY(WIRE_FIELD(call->error, call->request, "tick", wire_read_id, &tick));
    *is_retry = tick == latest && latest > 0;
    if (*is_retry || tick == latest + 1)
        return COLLIDE_OK;
    return refuse_wrong_tick(call->error, latest, tick);
}

collide_status op_step(world_call *call)
{
    TRY(call_load(call));
    loaded_world *loaded = call->world->loaded;
    call->asked->origin = world_origin(call->world);
    if (loaded->settings.auto_clock)
        return refuse(call->error, COLLIDE_CONFLICT,
                      "this world has an auto clock; use `submit`, or `open` it with clock "
                      "\"manual\"");
    bool is_retry;
    TRY(check_tick(call, &is_retry));

    tick_order order;
    pending_level before = pending_measure(&loaded->next);
    collide_status status = order_read(call, before, &order);
    if (status == COLLIDE_OK)
        status = is_retry ? tick_repeat(call->service, call->world, &order, call->error)
                          : tick_make(call->service, call->world, &order, call->error);
    if (status != COLLIDE_OK || is_retry)
        pending_rewind(&loaded->next, before);
    return status;
}

/* ---- submit ---- */

static collide_status source_read(world_call *call, char name[MAX_SOURCE_BYTES + 1], uint64_t *seq)
{
    const wire_value *source = wire_get(call->request, "source");
    TRY(WIRE_FIELD(call->error, call->request, "source", wire_read_string, name,
                   MAX_SOURCE_BYTES + 1));
    TRY(WIRE_FIELD(call->error, call->request, "seq", wire_read_id, seq));
    if (source && *name == '\0')
        return wire_in_field(wire_expected(source, call->error, "a name"), "source", call->error);
    if (!source != !wire_get(call->request, "seq"))
        return wire_in_field(refuse(call->error, COLLIDE_INVALID, "must be given with %s",
                                    source ? "source" : "seq"),
                             source ? "seq" : "source", call->error);
    return COLLIDE_OK;
}

static collide_status enqueue(world_call *call, pending_level before, store_source source)
{
    loaded_world *loaded = call->world->loaded;
    pending *next = &loaded->next;
    wire_bytes frame = call->asked->frame;
    if (frame.size > MAX_SUBMIT_BYTES)
        return refuse(call->error, COLLIDE_LIMIT, "a submit may be at most %d bytes; split it",
                      MAX_SUBMIT_BYTES);
    if (before.submits >= MAX_SUBMITS || before.submit_bytes + frame.size > MAX_SUBMIT_BYTES)
        return refuse(call->error, COLLIDE_BUSY,
                      "%zu submits of %zu bytes wait already; try again after the next tick",
                      before.submits, before.submit_bytes);

    TRY(world_may_grow(call->service, call->world, call->error));
    TRY(pending_submit(next, frame, loaded->settings.precision, call->error));
    if (next->batches.count > before.batches) {
        loaded->remembers_step = false;
        TRY(collide_world_check(loaded->core, next->batches.items, next->batches.count,
                                call->error));
    }
    store_bytes bytes = {frame.data, frame.size};
    return world_wrote(call->service, call->world,
                       store_enqueue(loaded->file, source, bytes, call->error));
}

collide_status op_submit(world_call *call)
{
    char name[MAX_SOURCE_BYTES + 1] = "";
    uint64_t seq = 0, last_seq;
    TRY(source_read(call, name, &seq));
    TRY(call_load(call));
    loaded_world *loaded = call->world->loaded;
    wire_put_uint(wire_key(&call->reply, "tick"), collide_world_tick(loaded->core) + 1);
    if (*name && store_last_seq(loaded->file, name, &last_seq) && seq <= last_seq) {
        wire_put_bool(wire_key(&call->reply, "repeated"), true);
        return COLLIDE_OK;
    }

    pending_level before = pending_measure(&loaded->next);
    collide_status status = enqueue(call, before, (store_source){*name ? name : NULL, seq});
    if (status != COLLIDE_OK)
        pending_rewind(&loaded->next, before);
    return status;
}
