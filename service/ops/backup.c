/* Copying a world to the backups folder, and back. */
#include "proto/codec/describe.h"
#include "service/common/log.h"
#include "service/ops/ops.h"
#include "service/worlds/state.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static void path_write(const wire_map *reply, const char *key, const char *path)
{
    if (path[0] && text_is_utf8(path, strlen(path)))
        wire_put_text(wire_key(reply, key), path);
}

typedef struct backup_place {
    char name[WORLD_NAME_SIZE], path[PATH_MAX];
    char kept[PATH_MAX]; /* where a file that was in the way went */
} backup_place;

static collide_status place_read(service *host, const wire_value *fields, const char *usual_name,
                                 backup_place *place, collide_error *error)
{
    snprintf(place->name, sizeof place->name, "%s", usual_name);
    TRY(WIRE_FIELD(error, fields, "name", world_name_read, place->name));
    return files_backup_path(host, place->name, place->path, error);
}

static void place_write(const wire_map *reply, const backup_place *place)
{
    if (place->kept[0])
        log_event(LOG_INFO, "the file that was replaced is kept as %s", place->kept);
    wire_put_text(wire_key(reply, "name"), place->name);
    path_write(reply, "path", place->path);
    path_write(reply, "kept", place->kept);
}

collide_status op_backup(read_call *call)
{
    backup_place place;
    TRY(reserve_require(&call->service->reserve, call->error));
    TRY(place_read(call->service, call->request, call->world, &place, call->error));
    TRY(store_backup(call->path, place.path, &call->service->options.store, place.kept,
                     call->error));
    log_event(LOG_INFO, "copied world %s to %s", call->world, place.path);
    place_write(&call->reply, &place);
    return COLLIDE_OK;
}

/* Only the writer can still read a file that has lost its name. */
collide_status op_rescue(world_call *call)
{
    loaded_world *loaded = call->world->loaded;
    if (!loaded || store_check_place(loaded->file, NULL) == COLLIDE_OK) {
        call->fate = CALL_PASSED_TO_READER;
        return COLLIDE_OK;
    }
    backup_place place;
    TRY(place_read(call->service, call->request, call->world->name, &place, call->error));
    TRY(world_rescue(call->world, place.path, place.kept, call->error));
    place_write(&call->reply, &place);
    return COLLIDE_OK;
}

/* The daemon opens no path that a client names, so this must be one of its own backups. */
static collide_status find_by_path(world_call *call, backup_place *place)
{
    char path[PATH_MAX], own[PATH_MAX];
    TRY(WIRE_FIELD(call->error, call->request, "path", wire_read_string, path, sizeof path));
    memcpy(place->name, files_name_of(path).text, sizeof place->name);
    TRY(files_backup_path(call->service, place->name, place->path, call->error));
    if (realpath(place->path, own) && (strcmp(path, own) == 0 || strcmp(path, place->path) == 0))
        return COLLIDE_OK;
    return wire_in_field(refuse(call->error, COLLIDE_INVALID,
                                "must be in the daemon's backups; copy it to %s first",
                                place->path),
                         "path", call->error);
}

static collide_status find_backup(world_call *call, backup_place *place)
{
    if (wire_get(call->request, "path") && wire_get(call->request, "name"))
        return wire_in_field(refuse(call->error, COLLIDE_INVALID, "cannot be given with `name`"),
                             "path", call->error);
    if (wire_get(call->request, "path"))
        return find_by_path(call, place);
    TRY(place_read(call->service, call->request, call->world->name, place, call->error));
    if (access(place->path, F_OK) == 0)
        return COLLIDE_OK;
    return wire_in_field(refuse(call->error, COLLIDE_INVALID, "there is no backup %s", place->path),
                         "name", call->error);
}

static collide_status swap_files(world_call *call, backup_place *place)
{
    const store_options *options = &call->service->options.store;
    char path[PATH_MAX], draft[PATH_MAX];
    TRY(files_path(call->service, call->world->name, path, call->error));
    TRY(store_prepare_restore(place->path, path, options, draft, call->error));
    /* A file that will not close is kept with its WAL. */
    collide_status status = world_unload(call->service, call->world, call->error);
    if (!call->world->loaded)
        return store_finish_restore(place->path, path, options, draft, place->kept, call->error);
    store_delete(draft, NULL);
    return status;
}

collide_status op_restore(world_call *call)
{
    if (call->is_being_read) {
        call->fate = CALL_WAITS_FOR_READS;
        return COLLIDE_OK;
    }
    service *host = call->service;
    world *subject = call->world;
    backup_place place;
    store_info info;
    if (call->unloaded && call->unloaded->finished_ms > 0)
        return world_refuse_finished(subject, call->error);
    TRY(find_backup(call, &place));
    TRY(swap_files(call, &place));
    registry_start_epoch(host, subject);
    catalog_refresh(host, subject->name, NULL, NULL);
    log_event(LOG_INFO, "restored world %s from %s", subject->name, place.path);

    TRY(last_seen_refresh(host, subject, &info, call->error));
    if (info.settings.running && world_load(host, subject, NULL, call->error) != COLLIDE_OK)
        log_event(LOG_WARN, "world %s waits to be opened: %s", subject->name, call->error->message);
    place_write(&call->reply, &place);
    wire_put_uint(wire_key(&call->reply, "tick"), info.tick);
    wire_put_hash(wire_key(&call->reply, "hash"), info.hash);
    if (info.lacks_wal)
        wire_put_bool(wire_key(&call->reply, "lacks_wal"), true);
    return COLLIDE_OK;
}
