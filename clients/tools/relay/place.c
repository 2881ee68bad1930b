#include "clients/tools/relay/place.h"

#include "clients/c/json.h"
#include "clients/tools/relay/rclone.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#define DRAFT_ENDING ".draft"

place_label place_name(const char *place)
{
    place_label name;
    if (rclone_is_remote(place))
        rclone_name(place, name.text, sizeof name.text);
    else
        snprintf(name.text, sizeof name.text, "%s", place);
    return name;
}

collide_status place_prepare(const char *place, uint64_t *identity, collide_error *error)
{
    char path[PATH_MAX];
    struct stat found;
    if (rclone_is_remote(place)) {
        TRY(rclone_run(&(rclone_job){place, .arguments = (const char *[]){"version", NULL}},
                       error));
        rclone_name(place, path, sizeof path);
    } else {
        TRY(make_folders(place, error));
        if (!realpath(place, path) || stat(path, &found) != 0)
            return file_failed(error, "find", place);
        if (!S_ISDIR(found.st_mode))
            return refuse(error, COLLIDE_INVALID, "%s is not a folder", place);
    }
    *identity = checksum_bytes((wire_bytes){path, strlen(path)});
    return COLLIDE_OK;
}

static collide_status locate(const char *folder, const object *wanted, char path[PATH_MAX],
                             collide_error *error)
{
    return join_path(path, folder, object_format(wanted).text, error);
}

/* Runs rclone on these objects alone, so that it lists nothing. */
static collide_status run_on_objects(const char *remote, const char *const *arguments,
                                     const object *objects, size_t count, collide_error *error)
{
    wire_buffer paths = {0};
    for (size_t i = 0; i < count; i++) {
        buffer_append(&paths, object_format(&objects[i]).text);
        buffer_append(&paths, "\n");
    }
    rclone_job job = {remote, arguments, .input = {paths.data, paths.size}};
    collide_status status = paths.failed ? out_of_memory(error) : rclone_run(&job, error);
    wire_buffer_free(&paths);
    return status;
}

/* ---- Listing ---- */

/* False if memory is short. */
static bool note_object(object_list *objects, const char *uid, const char *name, uint64_t bytes)
{
    object_path path;
    object found;
    int length =
        snprintf(path.text, sizeof path.text, "%s%s%s", uid ? uid : "", uid ? "/" : "", name);
    if (length >= (int)sizeof path.text || !object_parse(path.text, &found))
        return true;
    found.bytes = bytes;
    return array_push(objects, found);
}

static collide_status list_match(const char *folder, const char *uid, object_list *objects,
                                 collide_error *error)
{
    char path[PATH_MAX];
    TRY(join_path(path, folder, uid, error));
    DIR *entries = opendir(path);
    if (!entries)
        return errno == ENOENT || errno == ENOTDIR ? COLLIDE_OK : file_failed(error, "list", path);
    bool has_room = true;
    struct stat found;
    for (struct dirent *entry; has_room && (entry = readdir(entries));)
        if (fstatat(dirfd(entries), entry->d_name, &found, 0) == 0 && S_ISREG(found.st_mode))
            has_room = note_object(objects, uid, entry->d_name, (uint64_t)found.st_size);
    closedir(entries);
    return has_room ? COLLIDE_OK : out_of_memory(error);
}

static collide_status list_folder(const char *folder, const char *uid, object_list *objects,
                                  collide_error *error)
{
    DIR *entries = opendir(folder);
    if (!entries)
        return file_failed(error, "list", folder);
    collide_status status = uid ? list_match(folder, uid, objects, error) : COLLIDE_OK;
    for (struct dirent *entry; !uid && status == COLLIDE_OK && (entry = readdir(entries));)
        if (is_uid(entry->d_name))
            status = list_match(folder, entry->d_name, objects, error);
    closedir(entries);
    return status;
}

static collide_status list_remote(const char *remote, const char *uid, object_list *objects,
                                  collide_error *error)
{
    char folder[64];
    snprintf(folder, sizeof folder, RCLONE_REMOTE "%s", uid ? uid : "");
    const char *arguments[] = {"lsf",  "--recursive", "--files-only", "--fast-list", "--format=sp",
                               folder, NULL};
    wire_buffer lines = {0};
    collide_status status = rclone_run(&(rclone_job){remote, arguments, .output = &lines}, error);
    buffer_text(&lines);
    char *rest = status == COLLIDE_OK && !lines.failed ? lines.data : NULL;
    for (char *line, *name; status == COLLIDE_OK && (line = strsep(&rest, "\n"));) {
        uint64_t bytes = strtoull(line, &name, 10);
        if (*name == ';' && !note_object(objects, uid, name + 1, bytes))
            status = out_of_memory(error);
    }
    wire_buffer_free(&lines);
    return status == COLLIDE_NO_WORLD && uid ? COLLIDE_OK : status;
}

collide_status place_list(const char *place, const char *uid, object_list *objects,
                          collide_error *error)
{
    objects->count = 0;
    TRY((rclone_is_remote(place) ? list_remote : list_folder)(place, uid, objects, error));
    if (objects->count > 0)
        qsort(objects->items, objects->count, sizeof(object), object_order);
    return COLLIDE_OK;
}

/* ---- Storing ---- */

static collide_status make_match_folder(const char *folder, const object *named,
                                        collide_error *error)
{
    char path[PATH_MAX];
    TRY(join_path(path, folder, named->uid.text, error));
    return make_folder(path, error);
}

static collide_status write_object(const char *folder, const upload *sent, collide_error *error)
{
    char path[PATH_MAX], draft[PATH_MAX + sizeof DRAFT_ENDING];
    TRY(make_match_folder(folder, &sent->object, error));
    TRY(locate(folder, &sent->object, path, error));
    snprintf(draft, sizeof draft, "%s" DRAFT_ENDING, path);
    collide_status status =
        sent->path ? duplicate_file(sent->path, draft, error)
                   : write_file(draft, (wire_bytes){sent->bytes.data, sent->bytes.size}, error);
    if (status == COLLIDE_OK && rename(draft, path) != 0)
        status = file_failed(error, "write", path);
    if (status != COLLIDE_OK)
        unlink(draft);
    return status;
}

/* The place itself is not made again, as its volume may only be unmounted. */
static collide_status put_in_folder(const char *folder, const upload *uploads, size_t count,
                                    collide_error *error)
{
    for (size_t i = 0; i < count; i++)
        TRY(write_object(folder, &uploads[i], error));
    for (size_t i = 0; i < count; i++) {
        char path[PATH_MAX];
        TRY(locate(folder, &uploads[i].object, path, error));
        TRY(sync_path(path, error));
        *strrchr(path, '/') = '\0';
        TRY(sync_path(path, error));
    }
    return sync_path(folder, error);
}

static collide_status stage(const char *folder, const upload *sent, collide_error *error)
{
    char path[PATH_MAX];
    TRY(make_match_folder(folder, &sent->object, error));
    TRY(locate(folder, &sent->object, path, error));
    if (!sent->path)
        return write_file(path, (wire_bytes){sent->bytes.data, sent->bytes.size}, error);
    return link(sent->path, path) == 0 ? COLLIDE_OK : file_failed(error, "link", path);
}

collide_status place_put(const char *place, const upload *uploads, size_t count, bool is_retry,
                         collide_error *error)
{
    if (count == 0)
        return COLLIDE_OK;
    if (!rclone_is_remote(place))
        return put_in_folder(place, uploads, count, error);
    scratch staged;
    TRY(scratch_make(&staged, error));
    collide_status status = COLLIDE_OK;
    for (size_t i = 0; status == COLLIDE_OK && i < count; i++)
        status = stage(staged.path, &uploads[i], error);
    /* A retry leaves alone what did arrive whole. */
    const char *arguments[] = {"copy", "--no-traverse", is_retry ? "--checksum" : "--no-check-dest",
                               "--",   staged.path,     RCLONE_REMOTE,
                               NULL};
    if (status == COLLIDE_OK)
        status = rclone_run(&(rclone_job){place, .arguments = arguments}, error);
    scratch_remove(&staged);
    return status;
}

/* ---- Reading and deleting ---- */

collide_status place_get(const char *place, const object *objects, size_t count, download *into,
                         collide_error *error)
{
    if (!rclone_is_remote(place)) {
        into->folder = place;
        return COLLIDE_OK;
    }
    if (!into->folder)
        TRY(scratch_make(&into->copies, error));
    into->folder = into->copies.path;
    /* The names hold checksums of their own, and one damaged object must not fail the others. */
    const char *arguments[] = {"copy", "--no-traverse", "--files-from-raw=-", "--ignore-checksum",
                               "--",   RCLONE_REMOTE,   into->folder,         NULL};
    return count > 0 ? run_on_objects(place, arguments, objects, count, error) : COLLIDE_OK;
}

collide_status download_check(const download *from, const object *wanted, char path[PATH_MAX],
                              collide_error *error)
{
    uint64_t checksum;
    TRY(locate(from->folder, wanted, path, error));
    TRY(checksum_file(path, &checksum, error));
    if (checksum != wanted->checksum)
        return refuse(error, COLLIDE_STORAGE, "%s is damaged or cut short",
                      object_format(wanted).text);
    return COLLIDE_OK;
}

void download_free(download *from)
{
    scratch_remove(&from->copies);
    from->folder = NULL;
}

/* What killed relays left, for a match whose objects are being deleted. */
static void delete_drafts(const char *folder, const object *of)
{
    char path[PATH_MAX];
    DIR *entries = join_path(path, folder, of->uid.text, NULL) == COLLIDE_OK ? opendir(path) : NULL;
    if (!entries)
        return;
    for (struct dirent *entry; (entry = readdir(entries));) {
        const char *ending = strrchr(entry->d_name, '.');
        if (ending && strcmp(ending, DRAFT_ENDING) == 0)
            unlinkat(dirfd(entries), entry->d_name, 0);
    }
    closedir(entries);
}

collide_status place_delete(const char *place, const object *objects, size_t count,
                            collide_error *error)
{
    const char *arguments[] = {"delete", "--no-traverse", "--files-from-raw=-", RCLONE_REMOTE,
                               NULL};
    if (count == 0)
        return COLLIDE_OK;
    if (rclone_is_remote(place))
        return run_on_objects(place, arguments, objects, count, error);
    for (size_t i = 0; i < count; i++) {
        char path[PATH_MAX];
        TRY(locate(place, &objects[i], path, error));
        if (unlink(path) != 0 && errno != ENOENT)
            return file_failed(error, "delete", path);
    }
    delete_drafts(place, objects);
    return COLLIDE_OK;
}
