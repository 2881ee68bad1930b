/* Getting a reader onto a file, and off it again. */
#include "store/sqlite/branches.h"
#include "store/sqlite/claims.h"
#include "store/sqlite/replay.h"
#include "store/sqlite/stamp.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* A writer locks readers out only for the moment that it takes to open or close the file. */
#define LOCK_WAIT_MS 1000

static void begin_reading(database *db, const char *first_statement)
{
    if (db->failure)
        return;
    sqlite3_busy_timeout(db->handle, LOCK_WAIT_MS);
    /* Without this SQLite reads nothing at all from a file that is cut short. */
    sqlite3_db_config(db->handle, SQLITE_DBCONFIG_WRITABLE_SCHEMA, 1, NULL);
    db_script(db, first_statement);
    db_script(db, "BEGIN; PRAGMA schema_version");
}

/* Reads the main file alone, with no locks, and leaves nothing beside it. */
static void reopen_alone(database *db, const char *path, const char *vfs)
{
    char name[3 * PATH_MAX];
    size_t length = (size_t)snprintf(name, sizeof name, "file:");
    for (const char *letter = path; *letter && length + 20 < sizeof name; letter++)
        length += (size_t)snprintf(name + length, 4, "%%%02x", (unsigned char)*letter);
    snprintf(name + length, sizeof name - length, "?immutable=1");
    database named = *db;
    db_close(db);
    db_open(db, name, SQLITE_OPEN_READONLY | SQLITE_OPEN_URI, vfs);
    memcpy(db->name, named.name, sizeof db->name);
    begin_reading(db, "");
}

/* Reading through a WAL takes a -shm file, which cannot be made in a read-only folder. Nobody can
 * be writing a file that has none, so such a one is read with no locks and a private index. */
static void reopen_if_folder_is_read_only(database *db, const char *path, wal_kind wal)
{
    char shared_memory[PATH_MAX];
    snprintf(shared_memory, sizeof shared_memory, "%s-shm", path);
    if ((db->failure != SQLITE_CANTOPEN && db->failure != SQLITE_READONLY) ||
        sqlite3_extended_errcode(db->handle) == SQLITE_READONLY_ROLLBACK ||
        access(shared_memory, F_OK) == 0)
        return;
    if (wal == WAL_ABSENT) {
        reopen_alone(db, path, NULL);
        return;
    }
    db_close(db);
    db_open(db, path, SQLITE_OPEN_READONLY, "unix-none");
    begin_reading(db, "PRAGMA locking_mode = EXCLUSIVE");
}

/* Format 1 has no stamp, so only WAL mode says that such a file was in use. */
static bool is_format_1_in_use(database *db)
{
    enum { USER_VERSION_OFFSET = 60 };
    sqlite3_file *main = db_file(db, SQLITE_FCNTL_FILE_POINTER);
    uint8_t format[4];
    return stamp_is_in_wal_mode(main) &&
           frames_read_file(main, format, sizeof format, USER_VERSION_OFFSET) &&
           big_endian_32(format) == 1;
}

/* A writer never empties the WAL of a file that is in use, but a reader may make an empty one. */
static bool lacks_its_wal(database *db, wal_kind wal)
{
    bool has_frames = db_file_size(db, SQLITE_FCNTL_JOURNAL_POINTER) > 0;
    if (schema_format(db) == 1)
        return !has_frames && wal != WAL_OWN && is_format_1_in_use(db);
    later_ticks later = stamp_read(db);
    if (db->failure == SQLITE_CORRUPT) /* the ticks may be sound all the same */
        db_check(db, NULL, "read it");
    return later == LATER_MISSING || (later == LATER_IN_WAL && !has_frames);
}

collide_status reader_connect(database *db, const char *path, const char *vfs, bool *lacks_wal,
                              collide_error *error)
{
    struct stat found;
    bool exists = stat(path, &found) == 0;
    if (!exists && errno == ENOENT)
        return refuse(error, COLLIDE_NO_WORLD, "there is no file %s", path);
    if (exists && !S_ISREG(found.st_mode))
        return refuse(error, COLLIDE_STORAGE, "%s is not a world's file", path);
    if (exists && claim_allows_reading(path, &found, error) != COLLIDE_OK)
        return COLLIDE_STORAGE;

    db_open(db, path, SQLITE_OPEN_READONLY, vfs);
    wal_kind wal = stamp_judge_wal(db);
    if (wal == WAL_STALE || (!db->failure && wal == WAL_ABSENT && is_format_1_in_use(db))) {
        reopen_alone(db, path, vfs);
    } else if (!db->failure) {
        begin_reading(db, "");
        if (db->failure && !vfs)
            reopen_if_folder_is_read_only(db, path, wal);
    }
    collide_status status = schema_recognise(db, error);
    if (status)
        db_close(db);
    else
        *lacks_wal = lacks_its_wal(db, wal);
    return status;
}

bool store_has_stale_wal(const char *path, const char *vfs)
{
    char wal[PATH_MAX];
    snprintf(wal, sizeof wal, "%s-wal", path);
    if (access(wal, F_OK) != 0)
        return false;
    database db;
    db_open(&db, path, SQLITE_OPEN_READONLY, vfs);
    bool is_stale = stamp_judge_wal(&db) == WAL_STALE;
    db_close(&db);
    return is_stale;
}

store_reader *store_reader_create(const char *vfs)
{
    store_reader *reader = calloc(1, sizeof *reader);
    if (reader) {
        reader->vfs = vfs;
        reader->state = replay_state_empty();
    }
    return reader;
}

static void forget_state(store_reader *reader)
{
    reader->has_state = reader->has_tail = false;
    store_keep_memo(reader, (store_memo){0});
    collide_shape_cache_destroy(reader->shapes);
    reader->shapes = NULL;
    replay_state_clear(&reader->state);
    index_free(&reader->tail);
    row_coder_free(&reader->coder);
    stream_free(&reader->row);
}

void store_reader_destroy(store_reader *reader)
{
    if (!reader)
        return;
    store_reader_end(reader);
    forget_state(reader);
    free(reader->path);
    free(reader);
}

static void check_length(database *db)
{
    /* With a WAL the file may rightly be short of its last pages. */
    if (db_file_size(db, SQLITE_FCNTL_JOURNAL_POINTER) > 0 || db->borrowed)
        return;
    sqlite3_file *file = db_file(db, SQLITE_FCNTL_FILE_POINTER);
    uint8_t pages[4] = {0};
    enum { PAGE_COUNT_OFFSET = 28 };
    if (file)
        frames_read_file(file, pages, sizeof pages, PAGE_COUNT_OFFSET);
    uint64_t count = big_endian_32(pages);
    uint64_t page_size = db_number(db, "PRAGMA page_size", NULL, 0);
    if (db_file_size(db, SQLITE_FCNTL_FILE_POINTER) < count * page_size)
        db_fail(db, SQLITE_CORRUPT, "it is cut short");
}

static void read_extent(store_reader *reader)
{
    database *db = &reader->db;
    store_info *info = &reader->info;
    check_length(db);
    reader->base = db_number(db, "SELECT min(tick) FROM snapshots", NULL, UINT64_MAX);
    sqlite3_stmt *last =
        db_select(db, "SELECT tick, hash, time_ms FROM log ORDER BY tick DESC LIMIT 1", NULL);
    bool has_rows = db_next(db, last);
    info->tick = has_rows ? db_column(last, 0) : reader->base;
    info->hash = has_rows ? db_column(last, 1) : 0;
    store_info_note_time(info, has_rows ? db_column(last, 2) : 0);
    db_stop(last);
    if (info->tick > COLLIDE_MAX_ID || reader->base > info->tick)
        db_fail(db, SQLITE_CORRUPT, "it has no snapshot to start from");
    else if (!has_rows)
        info->hash = schema_snapshot_hash(db, info->tick);
    if (!db->borrowed)
        info->branch = branches_position(db, info->tick, 1).branches[0];
    info->first_tick = schema_first_tick(&info->settings, reader->base, info->tick);
}

/* The state is still good if the row that led to it is still there. */
static void check_memory(store_reader *reader, const char *path)
{
    bool same = reader->has_state && reader->path && strcmp(reader->path, path) == 0 &&
                reader->state.tick > 0 &&
                db_number(&reader->db, "SELECT checksum = ? FROM log WHERE tick = ?",
                          DB_VALUES(DB_INT(reader->checksum), DB_INT(reader->state.tick)), false);
    db_check(&reader->db, NULL, "read it");
    reader->has_tail &= reader->tail.last_tick == reader->state.tick;
    if (same)
        return;
    forget_state(reader);
    free(reader->path);
    reader->path = strdup(path);
}

static collide_status read_file_info(store_reader *reader, const char *path, collide_error *error)
{
    database *db = &reader->db;
    reader->held_work = 0;
    schema_read_settings(db, &reader->info.settings);
    collide_status status = db_check(db, error, "read it");
    if (!status) {
        read_extent(reader);
        bool damaged = db->failure == SQLITE_CORRUPT;
        reader->damage.code = db_check(db, &reader->damage, "find its latest tick");
        status = damaged ? COLLIDE_OK : store_reader_info(reader, &reader->info, error);
    }
    if (status)
        store_reader_end(reader);
    else
        check_memory(reader, path);
    return status;
}

collide_status store_reader_begin(store_reader *reader, const char *path, collide_error *error)
{
    store_reader_end(reader);
    collide_status status =
        reader_connect(&reader->db, path, reader->vfs, &reader->info.lacks_wal, error);
    if (status)
        return status;
    schema_read_world(&reader->db, &reader->info);
    return read_file_info(reader, path, error);
}

collide_status store_reader_borrow(store_reader *reader, sqlite3 *db, collide_error *error)
{
    store_reader_end(reader);
    db_borrow(&reader->db, db);
    return read_file_info(reader, "", error);
}

void store_reader_end(store_reader *reader)
{
    db_close(&reader->db);
    reader->expired = NULL;
    array_free(&reader->bodies);
    array_free(&reader->contacts);
    array_free(&reader->spans);
    array_free(&reader->ids);
    stream_free(&reader->marks_row);
    arena_free(&reader->marks);
}

sqlite3 *store_reader_connection(const store_reader *reader)
{
    return reader->db.handle;
}

collide_status store_reader_info(const store_reader *reader, store_info *info, collide_error *error)
{
    *info = reader->info;
    if (reader->damage.code && error)
        *error = reader->damage;
    return reader->damage.code;
}

collide_status store_read_labels(store_reader *reader, store_labels *labels, collide_error *error)
{
    schema_read_labels(&reader->db, labels);
    return db_check(&reader->db, error, "read its labels");
}

void store_reader_limit(store_reader *reader, bool (*expired)(void *context), void *context)
{
    reader->expired = expired;
    reader->expired_context = context;
}
