#include "clients/tools/viewer/archived.h"

#include "clients/tools/relay/files.h"
#include "proto/base/error.h"

#include <string.h>
#include <unistd.h>

static uint64_t time_at(const json_t *request, const char *key, uint64_t otherwise)
{
    const json_t *given = json_object_get(request, key);
    return json_integer_value(given) > 0 ? (uint64_t)json_integer_value(given) : otherwise;
}

collide_status archived_list(const archived_matches *matches, const json_t *request, json_t **reply,
                             collide_error *error)
{
    json_t *worlds;
    TRY(archive_list(matches->place, time_at(request, "since_ms", 0),
                     time_at(request, "until_ms", UINT64_MAX), &worlds, error));
    *reply = json_pack("{so}", "worlds", worlds);
    return *reply ? COLLIDE_OK : out_of_memory(error);
}

static collide_status path_of(const archived_matches *matches, const store_uid *uid,
                              char path[PATH_MAX], collide_error *error)
{
    char name[sizeof uid->text + sizeof ".db"];
    snprintf(name, sizeof name, "%s.db", uid->text);
    return join_path(path, matches->folder, name, error);
}

static collide_status fetch(archived_matches *matches, const char *uid, collide_error *error)
{
    archived_copy *copy = matches->copies;
    while (copy < matches->copies + MAX_COPIES && (!*uid || strcmp(copy->uid.text, uid) != 0))
        copy++;
    bool is_new = copy == matches->copies + MAX_COPIES;
    if (!is_new && copy->finished)
        return COLLIDE_OK;

    /* The daemon sees the file only once it is whole. */
    char draft[PATH_MAX], path[PATH_MAX];
    archive_fetched fetched;
    TRY(join_path(draft, matches->folder, "fetching", error));
    TRY(archive_fetch(matches->place, uid, UINT64_MAX, draft, &fetched, error));
    if (is_new) {
        copy = &matches->copies[matches->oldest++ % MAX_COPIES];
        if (*copy->uid.text && path_of(matches, &copy->uid, path, NULL) == COLLIDE_OK)
            unlink(path);
        snprintf(copy->uid.text, sizeof copy->uid.text, "%s", uid);
        copy->finished = false;
    }
    TRY(path_of(matches, &copy->uid, path, error));
    if (rename(draft, path) != 0)
        return file_failed(error, "make", path);
    copy->finished = fetched.finished;
    return COLLIDE_OK;
}

collide_status archived_fetch(archived_matches *matches, const char *uid, collide_error *error)
{
    pthread_mutex_lock(&matches->lock);
    collide_status status = fetch(matches, uid, error);
    pthread_mutex_unlock(&matches->lock);
    return status;
}
