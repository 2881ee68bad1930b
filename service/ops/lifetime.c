/* Making, forking, closing and deleting worlds. */
#include "service/common/log.h"
#include "service/ops/ops.h"
#include "service/worlds/state.h"

#include <inttypes.h>

static collide_status make_world(world_call *call)
{
    store_settings settings = settings_default();
    TRY(settings_read(call->request, &settings, call->error));
    return world_load(call->service, call->world, &settings, call->error);
}

static collide_status join_world(world_call *call, bool discard_queue)
{
    loaded_world *loaded = call->world->loaded;
    store_settings settings = loaded->settings;
    TRY(settings_read(call->request, &settings, call->error));
    TRY(settings_check_fixed(&loaded->settings, &settings, call->error));
    TRY(world_configure(call->service, call->world, &settings, call->error));
    if (!discard_queue)
        return COLLIDE_OK;

    bool lent = reserve_lend(&call->service->reserve);
    collide_status status = store_clear_queue(loaded->file, call->error);
    reserve_take_back(&call->service->reserve, lent);
    TRY(world_wrote(call->service, call->world, status));
    log_event(LOG_WARN, "discarded %zu submits queued for world %s", loaded->next.submits.count,
              call->world->name);
    pending_rewind(&loaded->next, (pending_level){0});
    return COLLIDE_OK;
}

collide_status op_open(world_call *call)
{
    bool discard_queue = false;
    TRY(WIRE_FIELD(call->error, call->request, "discard_queue", wire_read_bool, &discard_queue));
    collide_status status = world_load(call->service, call->world, NULL, call->error);
    bool created = status == COLLIDE_NO_WORLD;
    if (created)
        status = make_world(call);
    else if (status == COLLIDE_OK)
        status = join_world(call, discard_queue);
    TRY(status);

    const store *file = call->world->loaded->file;
    store_info info = store_describe(file);
    wire_put_bool(wire_key(&call->reply, "created"), created);
    info_write(&call->reply, &info);
    store_sources sources = store_list_sources(file);
    wire_map seqs = wire_begin_map(wire_key(&call->reply, "sources"));
    for (size_t i = 0; i < sources.count; i++)
        wire_put_uint(wire_key(&seqs, sources.items[i].name), sources.items[i].seq);
    return COLLIDE_OK;
}

/* A killed daemon may have left a WAL, or a clock marked as running. This takes no world's place.
 */
static collide_status close_file(world_call *call)
{
    char path[PATH_MAX];
    store *file;
    TRY(files_path(call->service, call->world->name, path, call->error));
    collide_status status = files_open(call->service, path, &file, call->error);
    if (status == COLLIDE_NO_WORLD)
        return refuse_no_world(call->world->name, call->error);
    TRY(status);
    store_settings settings = store_describe(file).settings;
    if (settings.running) {
        settings.running = false;
        status = files_configure(call->service, file, &settings, call->error);
    }
    collide_status closed = files_close(call->service, file, status ? NULL : call->error);
    return status ? status : closed;
}

collide_status op_close(world_call *call)
{
    if (call->is_being_read) {
        call->fate = CALL_WAITS_FOR_READS;
        return COLLIDE_OK;
    }
    if (!call->world->loaded)
        return close_file(call);
    store_settings settings = call->world->loaded->settings;
    settings.running = false;
    if (store_check_place(call->world->loaded->file, NULL) == COLLIDE_OK)
        TRY(world_configure(call->service, call->world, &settings, call->error));
    return world_unload(call->service, call->world, call->error);
}

collide_status op_drop(world_call *call)
{
    if (call->is_being_read) {
        call->fate = CALL_WAITS_FOR_READS;
        return COLLIDE_OK;
    }
    char path[PATH_MAX];
    world *subject = call->world;
    TRY(files_path(call->service, subject->name, path, call->error));
    bool was_loaded = subject->loaded != NULL;
    /* What took the match's place may be the only copy of another. */
    bool is_spared = was_loaded && store_was_replaced(subject->loaded->file);
    world_abandon(call->service, subject,
                  call->error); /* a file that will not close can still go */
    collide_status status = is_spared ? COLLIDE_OK : store_delete(path, call->error);
    if (status == COLLIDE_NO_WORLD && !was_loaded)
        return refuse_no_world(subject->name, call->error);
    if (status != COLLIDE_NO_WORLD)
        TRY(status);

    registry_vacate(call->service, subject, is_spared);
    registry_start_epoch(call->service, subject);
    log_event(LOG_INFO, "dropped world %s%s", subject->name,
              is_spared ? ", and left the file that had taken its place" : "");
    return COLLIDE_OK;
}

collide_status op_fork(read_call *call)
{
    char name[WORLD_NAME_SIZE], path[PATH_MAX];
    store_info info;
    TRY(WIRE_FIELD(call->error, call->request, "name", world_name_read, name));
    TRY(store_reader_info(call->reader, &info, call->error));
    uint64_t at = info.tick;
    TRY(WIRE_FIELD(call->error, call->request, "at", wire_read_id, &at));
    TRY(wire_in_field(store_check_recorded(call->reader, at, call->error), "at", call->error));
    TRY(files_path(call->service, name, path, call->error));
    TRY(reserve_require(&call->service->reserve, call->error));
    TRY(store_seek(call->reader, at, call->error));
    uint64_t hash = store_reached(call->reader).hash;

    collide_status status =
        store_fork(call->reader, at, path, &call->service->options.store, call->error);
    if (status == COLLIDE_CONFLICT)
        return wire_in_field(refuse(call->error, status,
                                    "world \"%s\" exists; drop it or choose another name", name),
                             "name", call->error);
    TRY(status);
    log_event(LOG_INFO, "forked world %s from %s at tick %" PRIu64, name, call->world, at);
    wire_put_text(wire_key(&call->reply, "name"), name);
    wire_put_uint(wire_key(&call->reply, "tick"), at);
    wire_put_hash(wire_key(&call->reply, "hash"), hash);
    return COLLIDE_OK;
}
