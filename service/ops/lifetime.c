/* Making, forking, closing, finishing and deleting worlds. */
#include "service/common/log.h"
#include "service/ops/ops.h"
#include "service/worlds/free_space.h"
#include "service/worlds/state.h"
#include "service/worlds/tick.h"

#include <inttypes.h>

/* ---- open ---- */

/* Changes the settings and labels that the request names. */
static collide_status recipe_read(const world_call *call, world_recipe *recipe)
{
    TRY(settings_read(call->request, &recipe->settings, call->error));
    return WIRE_FIELD(call->error, call->request, "labels", labels_read, true, &recipe->labels);
}

/* What the request would make of a world that exists. */
static collide_status recipe_change(const world_call *call, const store_settings *settings,
                                    const store_labels *labels, world_recipe *recipe)
{
    recipe->settings = *settings;
    if (!labels_copy(&recipe->labels, labels))
        return out_of_memory(call->error);
    TRY(recipe_read(call, recipe));
    return settings_check_fixed(settings, &recipe->settings, call->error);
}

static collide_status make_world(world_call *call, world_recipe *recipe)
{
    recipe->settings = settings_default();
    TRY(recipe_read(call, recipe));
    return world_load(call->service, call->world, recipe, call->error);
}

static collide_status join_world(world_call *call, bool discard_queue, world_recipe *recipe)
{
    loaded_world *loaded = call->world->loaded;
    TRY(recipe_change(call, &loaded->settings, store_list_labels(loaded->file), recipe));
    TRY(world_label(call->service, call->world, &recipe->labels, call->error));
    TRY(world_configure(call->service, call->world, &recipe->settings, call->error));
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

/* A game that restarts and opens its world as before learns that the match is over. */
static collide_status join_finished(world_call *call, world_recipe *recipe)
{
    store_info info;
    store_labels labels = {0};
    collide_status status =
        files_describe(call->service, call->world->name, &info, &labels, call->error);
    if (status == COLLIDE_OK)
        status = recipe_change(call, &info.settings, &labels, recipe);
    recipe->settings.running = false;
    if (status == COLLIDE_OK && !(settings_equal(&recipe->settings, &info.settings) &&
                                  labels_equal(&recipe->labels, &labels)))
        status = world_refuse_finished(call->world, call->error);
    array_free(&labels);
    TRY(status);
    wire_put_bool(wire_key(&call->reply, "created"), false);
    match_write(&call->reply, &info, &recipe->labels);
    wire_put_map(wire_key(&call->reply, "sources"), 0);
    return COLLIDE_OK;
}

static collide_status open_world(world_call *call, world_recipe *recipe)
{
    bool discard_queue = false;
    TRY(WIRE_FIELD(call->error, call->request, "discard_queue", wire_read_bool, &discard_queue));
    if (call->unloaded && call->unloaded->finished_ms > 0)
        return join_finished(call, recipe);
    collide_status status = call_load(call);
    bool created = status == COLLIDE_NO_WORLD;
    if (created)
        status = make_world(call, recipe);
    else if (status == COLLIDE_OK)
        status = join_world(call, discard_queue, recipe);
    TRY(status);

    const store *file = call->world->loaded->file;
    store_info info = store_describe(file);
    wire_put_bool(wire_key(&call->reply, "created"), created);
    match_write(&call->reply, &info, store_list_labels(file));
    store_sources sources = store_list_sources(file);
    wire_map seqs = wire_begin_map(wire_key(&call->reply, "sources"));
    for (size_t i = 0; i < sources.count; i++)
        wire_put_uint(wire_key(&seqs, sources.items[i].name), sources.items[i].seq);
    return COLLIDE_OK;
}

collide_status op_open(world_call *call)
{
    world_recipe recipe = {0};
    collide_status status = open_world(call, &recipe);
    array_free(&recipe.labels);
    return status;
}

/* ---- close, finish and drop ---- */

/* Changes the file of a world that is not loaded. This takes no place among the loaded worlds. */
static collide_status with_file(world_call *call, collide_status (*change)(world_call *, store *))
{
    char path[PATH_MAX];
    store *file;
    const char *name = call->world->name;
    TRY(files_path(call->service, name, path, call->error));
    TRY(catalog_claim(call->service, name, call->error));
    collide_status status = files_open(call->service, path, &file, call->error);
    if (status == COLLIDE_OK) {
        status = change(call, file);
        collide_status closed = files_close(call->service, file, status ? NULL : call->error);
        status = status ? status : closed;
    }
    catalog_release(call->service, name);
    return status == COLLIDE_NO_WORLD ? refuse_no_world(name, call->error) : status;
}

/* A killed daemon may have left a WAL, or a clock marked as running. */
static collide_status stop_clock(world_call *call, store *file)
{
    store_settings settings = store_describe(file).settings;
    if (!settings.running)
        return COLLIDE_OK;
    settings.running = false;
    return files_configure(call->service, file, &settings, call->error);
}

collide_status op_close(world_call *call)
{
    if (call->is_being_read) {
        call->fate = CALL_WAITS_FOR_READS;
        return COLLIDE_OK;
    }
    if (call->unloaded && call->unloaded->finished_ms > 0 &&
        !files_inspect(call->service, call->world->name).has_wal)
        return COLLIDE_OK;
    if (!call->world->loaded)
        return with_file(call, stop_clock);
    store_settings settings = call->world->loaded->settings;
    settings.running = false;
    if (store_check_place(call->world->loaded->file, NULL) == COLLIDE_OK)
        TRY(world_configure(call->service, call->world, &settings, call->error));
    return world_unload(call->service, call->world, call->error);
}

/* Marks the file as finished and writes the reply, or with submits waiting does nothing. */
static collide_status finish_file(world_call *call, store *file)
{
    service *host = call->service;
    if (store_count_queued(file) > 0)
        return COLLIDE_OK;
    if (store_describe(file).finished_ms == 0) {
        bool lent = reserve_lend(&host->reserve);
        collide_status status = catalog_finish(host, call->world->name, file, call->error);
        reserve_take_back(&host->reserve, lent);
        TRY(status);
        log_event(LOG_INFO, "finished world %s at tick %" PRIu64, call->world->name,
                  store_describe(file).tick);
    }
    store_info info = store_describe(file);
    if (!call->world->loaded)
        last_seen_note(host, call->world, &info);
    match_write(&call->reply, &info, store_list_labels(file));
    return COLLIDE_OK;
}

static collide_status finish_again(world_call *call)
{
    store_info info;
    store_labels labels = {0};
    collide_status status =
        files_describe(call->service, call->world->name, &info, &labels, call->error);
    if (status == COLLIDE_OK)
        match_write(&call->reply, &info, &labels);
    array_free(&labels);
    return status;
}

collide_status op_finish(world_call *call)
{
    service *host = call->service;
    world *subject = call->world;
    if (call->unloaded && call->unloaded->finished_ms > 0)
        return finish_again(call);
    if (call->is_being_read) {
        call->fate = CALL_WAITS_FOR_READS;
        return COLLIDE_OK;
    }
    if (!subject->loaded) {
        TRY(with_file(call, finish_file));
        if (subject->last.info.finished_ms > 0)
            return COLLIDE_OK;
        TRY(call_load(call));
    }
    if (store_count_queued(subject->loaded->file) > 0)
        TRY(tick_make(host, subject, &(tick_order){.started_ns = call->started_ns}, call->error));
    TRY(finish_file(call, subject->loaded->file));
    world_abandon(host, subject, call->error); /* it is finished even if its WAL has to stay */
    return COLLIDE_OK;
}

collide_status op_drop(world_call *call)
{
    if (call->is_being_read) {
        call->fate = CALL_WAITS_FOR_READS;
        return COLLIDE_OK;
    }
    return world_drop(call->service, call->world, NULL, call->error);
}

/* ---- fork ---- */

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
    TRY(free_space_admit_world(call->service, call->error));
    TRY(store_seek(call->reader, at, call->error));
    uint64_t hash = store_reached(call->reader).hash;

    collide_status status =
        store_fork(call->reader, at, path, call->service->options.host.wall_ms(),
                   &call->service->options.store, call->error);
    if (status == COLLIDE_CONFLICT)
        return wire_in_field(refuse(call->error, status,
                                    "world \"%s\" exists; drop it or choose another name", name),
                             "name", call->error);
    TRY(status);
    catalog_refresh(call->service, name, NULL, NULL);
    log_event(LOG_INFO, "forked world %s from %s at tick %" PRIu64, name, call->world, at);
    wire_put_text(wire_key(&call->reply, "name"), name);
    wire_put_uint(wire_key(&call->reply, "tick"), at);
    wire_put_hash(wire_key(&call->reply, "hash"), hash);
    return COLLIDE_OK;
}
