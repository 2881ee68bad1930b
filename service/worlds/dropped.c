#include "service/worlds/dropped.h"

#include "service/common/log.h"
#include "service/worlds/state.h"

#include <dirent.h>
#include <errno.h>
#include <stdio.h>
#include <unistd.h>

#define ENDING ".dropped"

collide_status dropped_path(const service *host, const char *name, const store_uid *uid,
                            char path[PATH_MAX], collide_error *error)
{
    if (service_is_read_only(host))
        return refuse_no_world(name, error);
    if (snprintf(path, PATH_MAX, "%s/%s.%s" ENDING, host->options.folder, name, uid->text) >=
        PATH_MAX)
        return refuse(error, COLLIDE_STORAGE, "the path of the data folder is too long");
    return COLLIDE_OK;
}

bool dropped_is_kept(const service *host, const char *name, const store_uid *uid)
{
    char path[PATH_MAX];
    return dropped_path(host, name, uid, path, NULL) == COLLIDE_OK && access(path, F_OK) == 0;
}

/* With links, a crash at any point leaves the file and its WAL together under one name or both. */
static collide_status link_file(const char *from, const char *to, collide_error *error)
{
    char from_wal[PATH_MAX + sizeof "-wal"], to_wal[sizeof from_wal];
    snprintf(from_wal, sizeof from_wal, "%s-wal", from);
    snprintf(to_wal, sizeof to_wal, "%s-wal", to);
    store_delete(to, NULL);
    if ((link(from_wal, to_wal) != 0 && errno != ENOENT) || link(from, to) != 0)
        return refuse(error, COLLIDE_STORAGE,
                      "cannot keep %s for a relay that has yet to deliver it: %s", from,
                      strerror(errno));
    return COLLIDE_OK;
}

collide_status dropped_keep(service *host, const char *name, collide_error *error)
{
    char from[PATH_MAX], to[PATH_MAX];
    catalog_entry entry = {0};
    collide_error unreadable; /* then no relay could read it either */
    snprintf(entry.name, sizeof entry.name, "%s", name);
    TRY(files_path(host, name, from, error));
    bool is_needed =
        holds_may_exist(&host->holds) &&
        files_describe_path(host, from, &entry.info, &entry.labels, &unreadable) == COLLIDE_OK &&
        holds_keep(&host->holds, &entry);
    array_free(&entry.labels);
    if (!is_needed)
        return COLLIDE_OK;
    TRY(dropped_path(host, name, &entry.info.uid, to, error));
    return link_file(from, to, error);
}

void dropped_discard(service *host, const char *name, const store_uid *uid)
{
    char path[PATH_MAX];
    if (!holds_know(&host->holds, name, uid) &&
        dropped_path(host, name, uid, path, NULL) == COLLIDE_OK)
        store_delete(path, NULL);
}

/* False for any other file. */
static bool read_name(const char *file_name, char name[WORLD_NAME_SIZE])
{
    size_t size = strlen(file_name), tail = 1 + STORE_UID_DIGITS + strlen(ENDING);
    if (size <= tail || strcmp(file_name + size - strlen(ENDING), ENDING) != 0 ||
        !world_name_is_valid(file_name, size - tail))
        return false;
    snprintf(name, WORLD_NAME_SIZE, "%.*s", (int)(size - tail), file_name);
    return true;
}

static void review_file(service *host, const char *file_name)
{
    char path[PATH_MAX];
    catalog_entry entry = {0};
    collide_error error;
    if (!read_name(file_name, entry.name) ||
        snprintf(path, sizeof path, "%s/%s", host->options.folder, file_name) >= PATH_MAX)
        return;
    if (files_describe_path(host, path, &entry.info, &entry.labels, &error) == COLLIDE_OK) {
        holds_note_dropped(&host->holds, &entry, host->options.host.wall_ms());
        dropped_discard(host, entry.name, &entry.info.uid);
    } else if (error.code != COLLIDE_NO_WORLD) {
        log_event(LOG_WARN, "%s", error.message);
    }
    array_free(&entry.labels);
}

void dropped_review(service *host)
{
    DIR *entries = service_is_read_only(host) ? NULL : opendir(host->options.folder);
    if (!entries)
        return;
    for (struct dirent *entry; (entry = readdir(entries));)
        review_file(host, entry->d_name);
    closedir(entries);
}
