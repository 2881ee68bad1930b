/* Making and deleting whole files. A new one is built and synced under a name of its own
 * and then moved into place, so that a crash never leaves half a world. */
#include "store/sqlite/files.h"

#include "store/sqlite/branches.h"
#include "store/sqlite/syscalls.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

const store_options usual_options = {0};

collide_status system_failed(collide_error *error, const char *doing, const char *path)
{
    return refuse(error, COLLIDE_STORAGE, "cannot %s %s: %s", doing, path, strerror(errno));
}

static const char *const endings[] = {"-wal", "-shm", "-journal"};

void store_delete_companions(const char *path)
{
    for (size_t i = 0; i < COUNT_OF(endings); i++) {
        char name[PATH_MAX + 16];
        snprintf(name, sizeof name, "%s%s", path, endings[i]);
        unlink(name);
    }
}

collide_status sync_folder_of(const char *path, collide_error *error)
{
    char copy[PATH_MAX];
    snprintf(copy, sizeof copy, "%s", path);
    int folder = open(dirname(copy), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    /* Some file systems cannot sync a folder, and need not. */
    bool synced = folder >= 0 && (fsync(folder) == 0 || errno == EINVAL);
    collide_status status = synced ? COLLIDE_OK : system_failed(error, "sync the folder of", path);
    if (folder >= 0)
        close(folder);
    return status;
}

collide_status set_wal_aside(const char *path, collide_error *error)
{
    char wal[PATH_MAX + 16], aside[PATH_MAX + 48];
    struct stat found;
    snprintf(wal, sizeof wal, "%s-wal", path);
    if (stat(wal, &found) == 0 && found.st_size > 0) {
        for (unsigned copy = 1; copy == 1 || access(aside, F_OK) == 0; copy++)
            snprintf(aside, sizeof aside, "%s-stale-%u", wal, copy);
        if (rename(wal, aside) != 0)
            return system_failed(error, "set aside", wal);
    }
    store_delete_companions(path);
    return COLLIDE_OK;
}

collide_status store_delete(const char *path, collide_error *error)
{
    bool existed = unlink(path) == 0;
    if (!existed && errno != ENOENT)
        return system_failed(error, "delete", path);
    store_delete_companions(path);
    if (!existed)
        return refuse(error, COLLIDE_NO_WORLD, "there is no file %s", path);
    return sync_folder_of(path, error);
}

collide_status start_draft(const char *path, const store_options *options, char draft[PATH_MAX],
                           collide_error *error)
{
    errno = ENAMETOOLONG;
    bool fits = snprintf(draft, PATH_MAX, "%s.draft-XXXXXX", path) < PATH_MAX;
    int file = fits ? mkostemp(draft, O_CLOEXEC) : -1;
    if (file < 0)
        return system_failed(error, "create", path);
    if (options->mode)
        fchmod(file, options->mode);
    close(file);
    return COLLIDE_OK;
}

static bool is_of_a_draft(const char *name)
{
    for (size_t i = 0; i <= COUNT_OF(endings); i++) {
        char pattern[128];
        snprintf(pattern, sizeof pattern, "*.db.draft-[!.][!.][!.][!.][!.][!.]%s",
                 i < COUNT_OF(endings) ? endings[i] : "");
        if (fnmatch(pattern, name, 0) == 0)
            return true;
    }
    return false;
}

void store_sweep(const char *folder)
{
    DIR *entries = opendir(folder);
    if (!entries)
        return;
    for (struct dirent *entry; (entry = readdir(entries));)
        if (is_of_a_draft(entry->d_name))
            unlinkat(dirfd(entries), entry->d_name, 0);
    closedir(entries);
}

void store_sweep_stale_wals(const char *folder, uint64_t before_ms)
{
    DIR *entries = opendir(folder);
    if (!entries)
        return;
    for (struct dirent *entry; (entry = readdir(entries));) {
        const char *number = strrchr(entry->d_name, '-');
        struct stat found;
        if (fnmatch("*.db-wal-stale-[1-9]*", entry->d_name, 0) == 0 && !strchr(number, '.') &&
            fstatat(dirfd(entries), entry->d_name, &found, AT_SYMLINK_NOFOLLOW) == 0 &&
            (uint64_t)found.st_mtime < before_ms / 1000)
            unlinkat(dirfd(entries), entry->d_name, 0);
    }
    closedir(entries);
}

static collide_status check_vacant(const char *path, collide_error *error)
{
    struct stat found;
    if (lstat(path, &found) == 0)
        return refuse(error, COLLIDE_CONFLICT, "%s exists already", path);
    return COLLIDE_OK;
}

static collide_status move_into_place(const char *draft, const char *path, bool replace,
                                      collide_error *error)
{
    collide_status status = replace ? COLLIDE_OK : check_vacant(path, error);
    if (!status && !replace)
        status = set_wal_aside(path, error);
    if (status)
        return status;
    bool moved = (replace ? rename : rename_without_replacing)(draft, path) == 0;
    if (!moved && (errno == EINVAL || errno == ENOSYS))
        moved = rename(draft, path) == 0;
    if (!moved)
        return errno == EEXIST ? check_vacant(path, error) : system_failed(error, "create", path);
    if (replace)
        store_delete_companions(path);
    return sync_folder_of(path, error);
}

collide_status finish_draft(collide_status status, const char *draft, const char *path,
                            bool replace, collide_error *error)
{
    if (!status)
        status = move_into_place(draft, path, replace, error);
    if (status)
        unlink(draft);
    store_delete_companions(draft);
    return status;
}

collide_status write_start(const char *path, const store_info *info, const store_labels *labels,
                           const replay_state *state, const store_options *options,
                           collide_error *error)
{
    database db;
    db_open(&db, path, SQLITE_OPEN_READWRITE, options->vfs);
    db_script(&db, "PRAGMA journal_mode = MEMORY; PRAGMA synchronous = OFF");
    schema_create(&db, info, labels);
    if (info->branch.id != 0)
        branches_add(&db, info->branch);
    schema_write_snapshot(&db, state);
    db_sync(&db, SQLITE_FCNTL_FILE_POINTER);
    collide_status status = db_check(&db, error, "create it");
    db_close(&db);
    return status;
}

collide_status store_create(const char *path, const store_settings *settings,
                            const store_labels *labels, uint64_t started_ms,
                            const store_options *options, collide_error *error)
{
    options = options ? options : &usual_options;
    char draft[PATH_MAX];
    store_info info = {.settings = *settings, .started_ms = started_ms};
    collide_status status = store_make_uid(&info.uid, error);
    if (!status)
        status = start_draft(path, options, draft, error);
    if (status)
        return status;
    replay_state empty = replay_state_empty();
    status = write_start(draft, &info, labels, &empty, options, error);
    return finish_draft(status, draft, path, false, error);
}

static collide_status open_excerpt(store_reader *reader, store_info info,
                                   const store_labels *labels, const char *path,
                                   const store_options *options, store **opened,
                                   collide_error *error)
{
    info.finished_ms = 0;
    info.settings.auto_clock = info.settings.running = false;
    info.settings.keep_ticks = info.settings.keep_bytes = 0;
    options = options ? options : &usual_options;
    collide_status status = write_start(path, &info, labels, &reader->state, options, error);
    return status ? status : store_open(path, options, opened, error);
}

collide_status store_open_excerpt(store_reader *reader, const char *path,
                                  const store_options *options, store **opened,
                                  collide_error *error)
{
    store_labels labels = {0};
    /* Ticks can be salvaged without them. */
    collide_status status = store_read_labels(reader, &labels, error);
    if (!status || status == COLLIDE_STORAGE)
        status = open_excerpt(reader, reader->info, &labels, path, options, opened, error);
    array_free(&labels);
    if (status)
        return status;
    /* Its ticks are the same history, and start no branch of their own. */
    store *copy = *opened;
    writer_begin(copy);
    copy->has_branch = branches_copy(&reader->db, &copy->db);
    writer_end(copy);
    return db_check(&copy->db, error, "create it");
}

/* The fork holds the tick's own row too, so that it reads as any world does. */
static collide_status write_fork(store_reader *reader, uint64_t tick, const char *path,
                                 uint64_t started_ms, const store_options *options,
                                 collide_error *error)
{
    store *fork = NULL;
    const store_tick *last = NULL;
    store_info info = {.settings = reader->info.settings, .started_ms = started_ms};
    info.settings.auto_clock = info.settings.running = false;
    collide_status status = store_make_uid(&info.uid, error);
    if (!status)
        status = store_seek(reader, tick > 0 ? tick - 1 : 0, error);
    if (!status)
        status = open_excerpt(reader, info, NULL, path, options, &fork, error);
    if (!status && tick > 0)
        status = store_next(reader, &last, error);
    if (!status && last)
        status = store_append(fork, last, error);
    if (!status)
        status = store_set_settings(fork, &info.settings, error);
    collide_status closed = store_close(fork, status ? NULL : error);
    return status ? status : closed;
}

collide_status store_fork(store_reader *reader, uint64_t tick, const char *path,
                          uint64_t started_ms, const store_options *options, collide_error *error)
{
    options = options ? options : &usual_options;
    char draft[PATH_MAX];
    collide_status status = store_check_recorded(reader, tick, error);
    if (!status)
        status = check_vacant(path, error);
    if (!status)
        status = start_draft(path, options, draft, error);
    if (status)
        return status;
    return finish_draft(write_fork(reader, tick, draft, started_ms, options, error), draft, path,
                        false, error);
}
