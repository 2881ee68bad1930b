#include "store/sqlite/db.h"

#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static void take_name(database *db, const char *path)
{
    const char *slash = strrchr(path, '/');
    snprintf(db->name, sizeof db->name, "%s", slash ? slash + 1 : path);
}

void db_open(database *db, const char *path, int flags, const char *vfs)
{
    *db = (database){0};
    take_name(db, path);
    char plain[PATH_MAX];
    bool is_uri = flags & SQLITE_OPEN_URI;
    if (snprintf(plain, sizeof plain, "%s%s", path[0] == '/' || is_uri ? "" : "./", path) >=
        (int)sizeof plain) {
        db_fail(db, SQLITE_CANTOPEN, "its path is too long");
        return;
    }
    int code = sqlite3_open_v2(plain, &db->handle, flags | SQLITE_OPEN_NOMUTEX, vfs);
    if (code != SQLITE_OK) {
        db_fail(db, code, NULL);
        return;
    }
    /* The file may be anyone's, so nothing in its schema gets to act. */
    sqlite3_db_config(db->handle, SQLITE_DBCONFIG_TRUSTED_SCHEMA, 0, NULL);
    sqlite3_db_config(db->handle, SQLITE_DBCONFIG_ENABLE_TRIGGER, 0, NULL);
}

void db_borrow(database *db, sqlite3 *handle)
{
    *db = (database){.handle = handle, .borrowed = true};
    const char *path = sqlite3_db_filename(handle, "main");
    take_name(db, path && path[0] ? path : "the database");
}

void db_close(database *db)
{
    for (size_t i = 0; i < db->statements.count; i++)
        sqlite3_finalize(db->statements.items[i].prepared);
    array_free(&db->statements);
    db->kept_open = NULL;
    if (!db->borrowed)
        sqlite3_close(db->handle);
    db->handle = NULL;
}

void db_fail(database *db, int code, const char *reason)
{
    if (db->failure)
        return;
    db->failure = code & 0xff;
    if (!reason) {
        bool explained = db->handle && sqlite3_errcode(db->handle) == db->failure;
        reason = explained ? sqlite3_errmsg(db->handle) : sqlite3_errstr(code);
    }
    bool systems = db->failure == SQLITE_IOERR || db->failure == SQLITE_CANTOPEN;
    int cause = systems && db->handle ? sqlite3_system_errno(db->handle) : 0;
    snprintf(db->reason, sizeof db->reason, "%s%s%s", reason, cause ? ": " : "",
             cause ? strerror(cause) : "");
}

static sqlite3_stmt *prepare(database *db, const char *sql)
{
    for (size_t i = 0; i < db->statements.count; i++)
        if (db->statements.items[i].sql == sql)
            return db->statements.items[i].prepared;

    sqlite3_stmt *prepared = NULL;
    int code = sqlite3_prepare_v2(db->handle, sql, -1, &prepared, NULL);
    if (code == SQLITE_OK && array_push(&db->statements, (db_statement){sql, prepared}))
        return prepared;
    db_fail(db, code == SQLITE_OK ? SQLITE_NOMEM : code, NULL);
    sqlite3_finalize(prepared);
    return NULL;
}

static int bind_value(sqlite3_stmt *statement, int place, const db_value *value)
{
    switch (value->type) {
    case SQLITE_INTEGER:
        return sqlite3_bind_int64(statement, place, value->integer);
    case SQLITE_FLOAT:
        return sqlite3_bind_double(statement, place, value->real);
    case SQLITE_TEXT:
        return sqlite3_bind_text(statement, place, value->bytes.data, -1, SQLITE_STATIC);
    default:
        return sqlite3_bind_blob64(statement, place, value->bytes.size ? value->bytes.data : "",
                                   value->bytes.size, SQLITE_STATIC);
    }
}

sqlite3_stmt *db_select(database *db, const char *sql, const db_value *values)
{
    sqlite3_stmt *rows = db->failure ? NULL : prepare(db, sql);
    if (!rows)
        return NULL;
    sqlite3_reset(rows);
    int count = values ? sqlite3_bind_parameter_count(rows) : 0;
    for (int i = 0; i < count; i++) {
        int code = bind_value(rows, i + 1, &values[i]);
        if (code != SQLITE_OK)
            db_fail(db, code, NULL);
    }
    return rows;
}

bool db_next(database *db, sqlite3_stmt *rows)
{
    int code = db->failure ? SQLITE_DONE : sqlite3_step(rows);
    if (code == SQLITE_ROW)
        return true;
    if (code != SQLITE_DONE)
        db_fail(db, code, NULL);
    sqlite3_reset(rows);
    return false;
}

void db_stop(sqlite3_stmt *rows)
{
    sqlite3_reset(rows);
}

void db_run(database *db, const char *sql, const db_value *values)
{
    sqlite3_stmt *rows = db_select(db, sql, values);
    while (db_next(db, rows))
        continue;
}

uint64_t db_number(database *db, const char *sql, const db_value *values, uint64_t otherwise)
{
    sqlite3_stmt *rows = db_select(db, sql, values);
    if (db_next(db, rows) && sqlite3_column_type(rows, 0) != SQLITE_NULL)
        otherwise = db_column(rows, 0);
    db_stop(rows);
    return otherwise;
}

void db_script(database *db, const char *sql)
{
    int code = db->failure ? SQLITE_OK : sqlite3_exec(db->handle, sql, NULL, NULL, NULL);
    if (code != SQLITE_OK)
        db_fail(db, code, NULL);
}

store_bytes db_column_bytes(database *db, sqlite3_stmt *row, int column)
{
    const void *data = sqlite3_column_blob(row, column);
    if (!data && sqlite3_errcode(db->handle) == SQLITE_NOMEM)
        db_fail(db, SQLITE_NOMEM, NULL);
    return (store_bytes){data, data ? (size_t)sqlite3_column_bytes(row, column) : 0};
}

const char *db_column_text(database *db, sqlite3_stmt *row, int column)
{
    const char *text = (const char *)sqlite3_column_text(row, column);
    if (!text && sqlite3_errcode(db->handle) == SQLITE_NOMEM)
        db_fail(db, SQLITE_NOMEM, NULL);
    return text ? text : "";
}

collide_status db_check(database *db, collide_error *error, const char *doing, ...)
{
    int failure = db->failure;
    if (!failure)
        return COLLIDE_OK;
    db->failure = 0;
    for (size_t i = 0; i < db->statements.count; i++)
        sqlite3_reset(db->statements.items[i].prepared);

    char task[96];
    va_list arguments;
    va_start(arguments, doing);
    vsnprintf(task, sizeof task, doing, arguments);
    va_end(arguments);

    if (failure == SQLITE_NOMEM)
        return out_of_memory(error);
    if (failure == SQLITE_TOOBIG)
        return refuse(error, COLLIDE_LIMIT, "%s: cannot %s: it is too large", db->name, task);
    if (failure == SQLITE_INTERRUPT)
        return refuse(error, COLLIDE_BUSY, "could not %s in time; try again", task);
    if (failure == SQLITE_BUSY || failure == SQLITE_PROTOCOL)
        return refuse(error, COLLIDE_BUSY, "%s: cannot %s while another program holds the file",
                      db->name, task);
    if (failure == SQLITE_CORRUPT)
        return refuse(error, COLLIDE_STORAGE,
                      "%s is damaged: cannot %s: %s. `collidectl salvage` copies out the "
                      "ticks that are sound",
                      db->name, task, db->reason);
    return refuse(error, COLLIDE_STORAGE, "%s: cannot %s: %s", db->name, task, db->reason);
}

static const char rollback[] = "ROLLBACK";

void db_begin(database *db)
{
    /* Prepared now, because memory may be short when it is needed. */
    db_select(db, rollback, NULL);
    /* A rollback that itself failed may have left the last one open. */
    if (!db->failure && !sqlite3_get_autocommit(db->handle))
        db_script(db, "ROLLBACK");
    db_run(db, "BEGIN", NULL);
}

void db_end(database *db)
{
    db_run(db, "COMMIT", NULL);
    if (db->failure && db->handle && !sqlite3_get_autocommit(db->handle)) {
        sqlite3_stmt *undo = prepare(db, rollback);
        sqlite3_step(undo);
        sqlite3_reset(undo);
    }
}

void db_keep_reading(database *db)
{
    if (db->failure || sqlite3_stmt_busy(db->kept_open))
        return;
    db->kept_open = db_select(db, "SELECT 1 FROM sqlite_schema", NULL);
    db_next(db, db->kept_open);
    db_check(db, NULL, "read it"); /* it only saves time */
}

void db_let_go(database *db)
{
    sqlite3_reset(db->kept_open);
}

sqlite3_file *db_file(database *db, int which)
{
    sqlite3_file *file = NULL;
    if (db->handle)
        sqlite3_file_control(db->handle, "main", which, &file);
    return file && file->pMethods ? file : NULL;
}

void db_sync(database *db, int which)
{
    sqlite3_file *file = db->failure ? NULL : db_file(db, which);
    int code = file ? file->pMethods->xSync(file, SQLITE_SYNC_NORMAL) : SQLITE_OK;
    if (code != SQLITE_OK)
        db_fail(db, code,
                code == SQLITE_IOERR_FSYNC ? "the disk failed a sync" : sqlite3_errstr(code));
}

uint64_t db_file_size(database *db, int which)
{
    sqlite3_file *file = db_file(db, which);
    sqlite3_int64 size = 0;
    return file && file->pMethods->xFileSize(file, &size) == SQLITE_OK ? (uint64_t)size : 0;
}
