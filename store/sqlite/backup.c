/* Backups and restores. Neither ever destroys ticks that it has no other copy of. */
#include "store/sqlite/files.h"
#include "store/sqlite/stamp.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <libgen.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

/* ---- Copying ---- */

static collide_status copy_out(database *from, const store_info *info, const char *draft,
                               const char *vfs, collide_error *error)
{
    /* SQLite would take a name that starts with "file:" for a URI. */
    db_run(from, "VACUUM INTO CASE WHEN ?1 GLOB '/*' THEN ?1 ELSE './' || ?1 END",
           DB_VALUES(DB_TEXT(draft)));
    collide_status status = db_check(from, error, "copy it");
    if (status)
        return status;

    database db;
    db_open(&db, draft, SQLITE_OPEN_READWRITE, vfs);
    db_script(&db, "PRAGMA journal_mode = MEMORY; PRAGMA synchronous = OFF");
    db_begin(&db);
    if (schema_format(&db) < STORE_FORMAT)
        schema_migrate(&db, info);
    stamp_renew(&db, info->lacks_wal ? LATER_MISSING : LATER_NONE);
    db_end(&db);
    db_sync(&db, SQLITE_FCNTL_FILE_POINTER);
    status = db_check(&db, error, "finish it");
    db_close(&db);
    return status;
}

static collide_status copy_file(const char *from, const char *draft, const char *vfs,
                                collide_error *error)
{
    database db = {0};
    store_info info;
    collide_status status = reader_connect(&db, from, vfs, &info.lacks_wal, error);
    if (status)
        return status;
    schema_read_world(&db, &info);
    db_script(&db, "COMMIT");
    sqlite3_db_config(db.handle, SQLITE_DBCONFIG_WRITABLE_SCHEMA, 0, NULL);
    status = copy_out(&db, &info, draft, vfs, error);
    db_close(&db);
    return status;
}

/* ---- Keeping what would be replaced ---- */

static collide_status describe(const char *path, const char *vfs, store_info *info,
                               collide_error *error)
{
    store_reader *reader = store_reader_create(vfs);
    collide_status status = reader ? store_reader_begin(reader, path, error) : out_of_memory(error);
    if (!status)
        status = store_reader_info(reader, info, error);
    store_reader_destroy(reader);
    return status;
}

static void folder_of(const char *path, char folder[PATH_MAX])
{
    char copy[PATH_MAX];
    snprintf(copy, sizeof copy, "%s", path);
    snprintf(folder, PATH_MAX, "%s", dirname(copy));
}

/* Two backups may be given one name at once. Closing the descriptor unlocks the folder. */
static collide_status lock_folder_of(const char *path, int *lock, collide_error *error)
{
    char folder[PATH_MAX];
    folder_of(path, folder);
    *lock = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (*lock < 0)
        return system_failed(error, "open", folder);
    flock(*lock, LOCK_EX);
    return COLLIDE_OK;
}

/* A free name beside `neighbour` for the file at `path`, short enough to be a world's name. */
static collide_status name_kept(const char *path, const char *neighbour, const char *vfs,
                                char kept[PATH_MAX], collide_error *error)
{
    enum { MAX_STEM = 28 };
    char folder[PATH_MAX], label[32] = "unreadable";
    store_info info;
    folder_of(neighbour, folder);
    if (describe(path, vfs, &info, NULL) == COLLIDE_OK)
        snprintf(label, sizeof label, "%.8s-%" PRIu64, info.uid.text, info.tick);
    const char *name = strrchr(path, '/') ? strrchr(path, '/') + 1 : path;
    int stem = (int)(strrchr(name, '.') ? (size_t)(strrchr(name, '.') - name) : strlen(name));

    for (unsigned copy = 1; copy == 1 || access(kept, F_OK) == 0; copy++) {
        char number[16] = "";
        if (copy > 1)
            snprintf(number, sizeof number, "-%u", copy);
        if (snprintf(kept, PATH_MAX, "%s/%.*s-%s%s.db", folder, stem < MAX_STEM ? stem : MAX_STEM,
                     name, label, number) >= PATH_MAX)
            return refuse(error, COLLIDE_STORAGE, "the path of the backups is too long");
    }
    return COLLIDE_OK;
}

/* Gives a file and any WAL of its a second name each. */
static bool link_with_wal(const char *path, const char *kept)
{
    char wal[PATH_MAX + 8], kept_wal[PATH_MAX + 8];
    snprintf(wal, sizeof wal, "%s-wal", path);
    snprintf(kept_wal, sizeof kept_wal, "%s-wal", kept);
    if (link(path, kept) != 0)
        return false;
    if (link(wal, kept_wal) == 0 || errno == ENOENT)
        return true;
    unlink(kept);
    return false;
}

static collide_status keep_copy(const char *path, const char *kept, const store_options *options,
                                collide_error *error)
{
    char draft[PATH_MAX];
    collide_status status = start_draft(kept, options, draft, error);
    if (status)
        return status;
    return finish_draft(copy_file(path, draft, options->vfs, error), draft, kept, false, error);
}

static bool has_ticks_in_wal(const char *path, const char *vfs)
{
    char wal[PATH_MAX + 8];
    struct stat found;
    snprintf(wal, sizeof wal, "%s-wal", path);
    return stat(wal, &found) == 0 && found.st_size > 0 && !store_has_stale_wal(path, vfs);
}

/* The file keeps its own name until it is replaced, so a crash never leaves that name empty. */
static collide_status keep(const char *path, const char *neighbour, const store_options *options,
                           char kept[PATH_MAX], collide_error *error)
{
    collide_status status = name_kept(path, neighbour, options->vfs, kept, error);
    if (status)
        return status;
    /* People take a backup for one file, so a WAL is folded in unless damage or space forbids. */
    if (has_ticks_in_wal(path, options->vfs) && keep_copy(path, kept, options, NULL) == COLLIDE_OK)
        return COLLIDE_OK;
    if (link_with_wal(path, kept))
        return sync_folder_of(kept, error);
    /* The backups are on another file system, or on one that has no links. */
    return keep_copy(path, kept, options, error);
}

/* Of a tick's time, commands and outcome. 0 if the file has no row for it. */
static uint64_t checksum_of_tick(const char *path, const char *vfs, uint64_t tick)
{
    database db = {0};
    bool lacks_wal;
    if (reader_connect(&db, path, vfs, &lacks_wal, NULL) != COLLIDE_OK)
        return 0;
    uint64_t checksum =
        db_number(&db, "SELECT checksum FROM log WHERE tick = ?", DB_VALUES(DB_INT(tick)), 0);
    db_close(&db);
    return checksum;
}

/* The uid is not enough: after a restore, a match goes on differently under the same one. */
static bool is_earlier_copy(const char *path, const char *of, const char *vfs)
{
    store_info old, new;
    if (describe(path, vfs, &old, NULL) != COLLIDE_OK ||
        describe(of, vfs, &new, NULL) != COLLIDE_OK || strcmp(old.uid.text, new.uid.text) != 0 ||
        old.tick > new.tick)
        return false;
    /* Only retention may shorten the history. A state that was rescued alone has none. */
    bool is_pruned =
        (new.settings.keep_ticks || new.settings.keep_bytes) && new.first_tick <= new.tick;
    if (new.first_tick > old.first_tick && !is_pruned)
        return false;
    return old.tick < new.first_tick ||
           checksum_of_tick(path, vfs, old.tick) == checksum_of_tick(of, vfs, old.tick);
}

/* Moves the draft to `path`. What was there is kept beside `neighbour`, if it must be. */
static collide_status replace(collide_status status, const char *draft, const char *path,
                              const char *neighbour, const store_options *options,
                              char kept[PATH_MAX], collide_error *error)
{
    int lock = -1;
    bool is_backup = path == neighbour;
    kept[0] = '\0';
    if (!status)
        status = lock_folder_of(neighbour, &lock, error);
    if (!status && access(path, F_OK) == 0) {
        if (!is_backup || !is_earlier_copy(path, draft, options->vfs))
            status = keep(path, neighbour, options, kept, error);
    } else if (!status) {
        status = set_wal_aside(path, error);
    }
    status = finish_draft(status, draft, path, true, error);
    if (lock >= 0)
        close(lock);
    return status;
}

/* ---- The operations ---- */

collide_status store_backup(const char *from, const char *path, const store_options *options,
                            char kept[PATH_MAX], collide_error *error)
{
    options = options ? options : &usual_options;
    char draft[PATH_MAX];
    collide_status status = start_draft(path, options, draft, error);
    if (status)
        return status;
    status = copy_file(from, draft, options->vfs, error);
    return replace(status, draft, path, path, options, kept, error);
}

static collide_status write_rescue(store *file, const char *draft, collide_error *error)
{
    db_let_go(&file->db);
    if (!place_is_spoilt(file))
        return copy_out(&file->db, &file->info, draft, file->options.vfs, error);
    if (!file->log->has_state)
        return refuse(error, COLLIDE_STORAGE, "%s: nothing is left of it to rescue", file->db.name);
    return write_start(draft, &file->info, &file->labels, &file->log->state, &file->options, error);
}

collide_status store_rescue(store *file, const char *path, char kept[PATH_MAX],
                            collide_error *error)
{
    char draft[PATH_MAX];
    collide_status status = start_draft(path, &file->options, draft, error);
    if (status)
        return status;
    status = write_rescue(file, draft, error);
    return replace(status, draft, path, path, &file->options, kept, error);
}

collide_status store_prepare_restore(const char *backup, const char *path,
                                     const store_options *options, char draft[PATH_MAX],
                                     collide_error *error)
{
    options = options ? options : &usual_options;
    collide_status status = start_draft(path, options, draft, error);
    if (status)
        return status;
    store *trial = NULL;
    store_info info;
    status = describe(backup, options->vfs, &info, error);
    if (!status)
        status = copy_file(backup, draft, options->vfs, error);
    if (!status)
        status = store_open(draft, options, &trial, error);
    if (!status)
        status = store_close(trial, error);
    if (status)
        store_delete(draft, NULL);
    return status;
}

collide_status store_finish_restore(const char *backup, const char *path,
                                    const store_options *options, const char *draft,
                                    char kept[PATH_MAX], collide_error *error)
{
    return replace(COLLIDE_OK, draft, path, backup, options ? options : &usual_options, kept,
                   error);
}
