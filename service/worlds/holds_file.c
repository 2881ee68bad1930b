#include "service/worlds/holds_file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#define FILE_NAME "holds.sqlite"

/* The columns from `latest` on are empty until the world is dropped. */
static const char tables[] =
    "CREATE TABLE IF NOT EXISTS holds (name TEXT PRIMARY KEY, owner INTEGER, destination INTEGER)"
    " WITHOUT ROWID;"
    "CREATE TABLE IF NOT EXISTS worlds (hold TEXT, name TEXT, uid TEXT, level_ms INTEGER,"
    " position TEXT, labels_hash INTEGER, finished INTEGER, started_ms INTEGER, last_ms INTEGER,"
    " finished_ms INTEGER, latest TEXT, labels BLOB, PRIMARY KEY (hold, name, uid)) WITHOUT ROWID";

static collide_status find_path(const service_options *options, char path[PATH_MAX],
                                collide_error *error)
{
    if (snprintf(path, PATH_MAX, "%s/" FILE_NAME, options->folder) >= PATH_MAX)
        return refuse(error, COLLIDE_STORAGE, "the path of the data folder is too long");
    return COLLIDE_OK;
}

static void open_file(database *db, const char *path, const service_options *options)
{
    db_open(db, path, SQLITE_OPEN_READWRITE, options->store.vfs);
    db_script(db, "PRAGMA locking_mode = EXCLUSIVE; PRAGMA journal_mode = WAL;"
                  " PRAGMA synchronous = NORMAL; PRAGMA wal_autocheckpoint = 200");
    db_script(db, tables);
}

/* ---- Reading ---- */

static bool read_position(database *db, sqlite3_stmt *row, int column, store_position *position)
{
    const char *text = db_column_text(db, row, column);
    return position_parse(text, strlen(text), position);
}

static void read_world(hold_table *self, database *db, sqlite3_stmt *row)
{
    store_uid uid;
    snprintf(uid.text, sizeof uid.text, "%s", db_column_text(db, row, 2));
    hold *owner = hold_find(self, db_column_text(db, row, 0));
    held_world *held =
        owner ? held_enter(owner, db_column_text(db, row, 1), &uid, db_column(row, 3)) : NULL;
    store_bytes labels = db_column_bytes(db, row, 11);
    const char *text = labels.data;
    size_t ends = 0;
    for (size_t i = 0; i < labels.size; i++)
        ends += text[i] == '\0';
    if (!owner || ends % 2 != 0 || (labels.size > 0 && text[labels.size - 1] != '\0')) {
        db_fail(db, SQLITE_CORRUPT, "a world's row is not sound");
        return;
    }
    if (!held || !array_append(&held->labels, text, labels.size)) {
        db_fail(db, SQLITE_NOMEM, NULL);
        return;
    }
    held->is_unsaved = false;
    held->has_delivered = read_position(db, row, 4, &held->delivered.position);
    held->delivered.labels_hash = db_column(row, 5);
    held->delivered.finished = db_column(row, 6);
    held->started_ms = db_column(row, 7);
    held->last_ms = db_column(row, 8);
    held->finished_ms = db_column(row, 9);
    held->latest = held->delivered;
    held->latest.finished = held->finished_ms > 0;
    held->is_dropped = read_position(db, row, 10, &held->latest.position);
}

collide_status holds_file_read(hold_table *self, const service_options *options,
                               collide_error *error)
{
    char path[PATH_MAX];
    database *db = &self->file;
    TRY(find_path(options, path, error));
    if (access(path, F_OK) != 0 && errno == ENOENT)
        return COLLIDE_OK;
    open_file(db, path, options);
    sqlite3_stmt *rows = db_select(db, "SELECT * FROM holds LIMIT ?", DB_VALUES(DB_INT(MAX_HOLDS)));
    while (db_next(db, rows)) {
        hold *added = hold_add(self, db_column_text(db, rows, 0));
        if (added) {
            added->owner = db_column(rows, 1);
            added->destination = db_column(rows, 2);
        } else {
            db_fail(db, SQLITE_NOMEM, NULL);
        }
    }
    for (rows = db_select(db, "SELECT * FROM worlds", NULL); db_next(db, rows);)
        read_world(self, db, rows);
    collide_status status = db_check(db, error, "read it");
    if (status != COLLIDE_OK)
        db_close(db);
    return status;
}

/* ---- Writing ---- */

/* What is to be written, copied so that the lock can be let go. */
typedef struct changes {
    bool is_rewrite, is_unknown, has_room;
    hold holds[MAX_HOLDS];
    size_t hold_count;
} changes;

static bool copy_world(hold *to, const held_world *held)
{
    held_world *copy = malloc(sizeof *copy);
    if (!copy || !array_push(&to->worlds, copy)) {
        free(copy);
        return false;
    }
    *copy = *held;
    copy->labels = (store_labels){0};
    return labels_copy(&copy->labels, &held->labels);
}

static void take_changes(hold_table *self, changes *found)
{
    *found =
        (changes){self->needs_rewrite, self->is_unknown, true, .hold_count = self->taken.count};
    self->needs_rewrite = false;
    for (size_t i = 0; i < self->taken.count; i++) {
        hold *from = &self->taken.items[i], *to = &found->holds[i];
        *to = (hold){.owner = from->owner, .destination = from->destination};
        memcpy(to->name, from->name, sizeof to->name);
        size_t kept = 0;
        for (size_t at = 0; at < from->worlds.count; at++) {
            held_world *held = from->worlds.items[at];
            if (held->is_unsaved || found->is_rewrite)
                found->has_room &= copy_world(to, held);
            held->is_unsaved = false;
            if (held->is_forgotten)
                held_free(held);
            else
                from->worlds.items[kept++] = held;
        }
        from->worlds.count = kept;
    }
}

static void write_world(database *db, const hold *owner, const held_world *held)
{
    if (held->is_forgotten) {
        db_run(db, "DELETE FROM worlds WHERE hold = ? AND name = ? AND uid = ?",
               DB_VALUES(DB_TEXT(owner->name), DB_TEXT(held->name), DB_TEXT(held->uid.text)));
        return;
    }
    position_text delivered = position_format(&held->delivered.position);
    position_text latest = position_format(&held->latest.position);
    db_run(db, "REPLACE INTO worlds VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
           DB_VALUES(DB_TEXT(owner->name), DB_TEXT(held->name), DB_TEXT(held->uid.text),
                     DB_INT(held->level_ms), DB_TEXT(held->has_delivered ? delivered.text : ""),
                     DB_INT(held->delivered.labels_hash), DB_INT(held->delivered.finished),
                     DB_INT(held->started_ms), DB_INT(held->last_ms), DB_INT(held->finished_ms),
                     DB_TEXT(held->is_dropped ? latest.text : ""),
                     DB_BLOB(((store_bytes){held->labels.items, held->labels.count}))));
}

static collide_status write_changes(database *db, const changes *found, bool is_promise,
                                    collide_error *error)
{
    db_begin(db);
    if (found->is_rewrite)
        db_script(db, "DELETE FROM holds; DELETE FROM worlds");
    for (const hold *next = found->holds; next < found->holds + found->hold_count; next++) {
        if (found->is_rewrite)
            db_run(db, "INSERT INTO holds VALUES (?, ?, ?)",
                   DB_VALUES(DB_TEXT(next->name), DB_INT(next->owner), DB_INT(next->destination)));
        for (size_t i = 0; i < next->worlds.count; i++)
            write_world(db, next, next->worlds.items[i]);
    }
    db_end(db);
    if (is_promise)
        db_sync(db, SQLITE_FCNTL_JOURNAL_POINTER);
    return db_check(db, error, "save the holds");
}

static collide_status write_file(hold_table *self, const service_options *options,
                                 const changes *found, bool is_promise, collide_error *error)
{
    char path[PATH_MAX];
    TRY(find_path(options, path, error));
    if (!found->has_room)
        return out_of_memory(error);
    if (found->is_unknown || (found->hold_count == 0 && !found->is_rewrite))
        return COLLIDE_OK;
    if (found->hold_count == 0 || !self->file.handle) {
        db_close(&self->file);
        collide_status deleted = store_delete(path, error);
        if (deleted != COLLIDE_NO_WORLD)
            TRY(deleted);
    }
    if (found->hold_count == 0)
        return COLLIDE_OK;
    if (!self->file.handle) {
        int made = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
        if (made < 0)
            return refuse(error, COLLIDE_STORAGE, "cannot make %s: %s", path, strerror(errno));
        close(made);
        open_file(&self->file, path, options);
        collide_status status = db_check(&self->file, error, "create it");
        if (status != COLLIDE_OK) {
            db_close(&self->file);
            return status;
        }
    }
    return write_changes(&self->file, found, is_promise, error);
}

collide_status holds_file_write(hold_table *self, const service_options *options, bool is_promise,
                                collide_error *error)
{
    changes found;
    pthread_mutex_lock(&self->file_lock);
    pthread_mutex_lock(&self->lock);
    take_changes(self, &found);
    pthread_mutex_unlock(&self->lock);

    collide_status status = write_file(self, options, &found, is_promise, error);
    for (size_t i = 0; i < found.hold_count; i++)
        hold_clear(&found.holds[i]);

    pthread_mutex_lock(&self->lock);
    self->needs_rewrite |= status != COLLIDE_OK;
    pthread_mutex_unlock(&self->lock);
    pthread_mutex_unlock(&self->file_lock);
    return status;
}
