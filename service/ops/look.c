/* `state` and `query`, from memory where the world is loaded and that is quick, and otherwise from
 * the log. */
#include "proto/codec/requests.h"
#include "proto/model/ids.h"
#include "service/history/history.h"
#include "service/ops/ops.h"
#include "service/worlds/state.h"

static collide_status pass_on(world_call *call)
{
    call->fate = CALL_PASSED_TO_READER;
    return COLLIDE_OK;
}

static void write_state(world_call *call, collide_ids ids, collide_contacts contacts)
{
    const loaded_world *loaded = call->world->loaded;
    store_info info = loaded ? store_describe(loaded->file) : *call->unloaded;
    info_write(&call->reply, &info);
    epoch_tick_write(&call->reply, &call->asked->origin);
    wire_list bodies = wire_begin_list(wire_key(&call->reply, "bodies"));
    for (size_t i = 0; i < ids.count; i++) {
        collide_body body;
        if (collide_world_body(loaded->core, ids.items[i], &body))
            body_write(wire_item(&bodies), &body, info.settings.precision);
    }
    contacts_write(wire_key(&call->reply, "contacts"), contacts, info.settings.precision);
}

collide_status op_state(world_call *call)
{
    const wire_value *fields = call->request;
    if (wire_get(fields, "at") || wire_get(fields, "before") || wire_get(fields, "cursor") ||
        wire_get(fields, "limit") || !(call->world->loaded || call->unloaded))
        return pass_on(call);
    collide_ids ids = {0};
    collide_contacts contacts = {0};
    wire_document *arena = &call->asked->document;
    TRY(WIRE_FIELD(call->error, fields, "ids", wire_read_ids, arena, &ids));

    bool is_whole = !wire_get(fields, "ids");
    if (!is_whole && ids.count == 0) {
        write_state(call, ids, contacts);
        return COLLIDE_OK;
    }
    if (!call->world->loaded)
        return pass_on(call);

    collide_world *core = call->world->loaded->core;
    collide_stats stats = collide_world_stats(core);
    if ((is_whole ? stats.bodies + stats.contacts : ids.count) > SMALL_STATE_ENTRIES)
        return pass_on(call);
    TRY(collide_world_contacts(core, &contacts, call->error));
    if (is_whole) {
        TRY(collide_world_ids(core, &ids, call->error));
    } else {
        ids.count = ids_sort((uint64_t *)ids.items, ids.count);
        TRY(keep_contacts_of(ids, arena, &contacts, call->error));
    }
    write_state(call, ids, contacts);
    return COLLIDE_OK;
}

collide_status op_logged_state(read_call *call)
{
    store_info info;
    TRY(history_state(call));
    TRY(store_reader_info(call->reader, &info, call->error));
    wire_put_uint(wire_key(&call->reply, "first_tick"), info.first_tick);
    /* Another daemon may have made the last ticks since this request's turn. */
    wire_put_bool(wire_key(&call->reply, "finished"),
                  info.finished_ms > 0 && call->turn_tick >= info.tick);
    epoch_tick_write(&call->reply, &call->origin);
    settings_write(&call->reply, &info.settings);
    return COLLIDE_OK;
}

collide_status op_query(world_call *call)
{
    if (!call->world->loaded)
        return pass_on(call);
    const loaded_world *loaded = call->world->loaded;
    codec in = {.arena = &call->asked->document, .precision = loaded->settings.precision};
    query_list queries = {0};
    TRY(WIRE_FIELD(call->error, call->request, "queries", queries_read, &in, &queries));
    if (any_query_is_old(loaded->core, queries))
        return pass_on(call);

    collide_results *results = wire_allocate(in.arena, queries.count, sizeof *results);
    if (!results)
        return out_of_memory(call->error);
    TRY(collide_world_query(loaded->core, queries.items, queries.count, results, call->error));
    results_write(wire_key(&call->reply, "results"), queries, results, in.precision);
    return COLLIDE_OK;
}
