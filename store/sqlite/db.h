/* One SQLite connection, with its prepared statements.
 *
 * It remembers its first failure and does nothing more until that is collected, so a transaction
 * is a plain run of statements with one check at the end. */
#ifndef STORE_SQLITE_DB_H
#define STORE_SQLITE_DB_H

#include "proto/base/array.h"
#include "proto/base/error.h"
#include "store/format/tick.h"
#include "store/sqlite/sqlite.h"

typedef struct db_statement {
    const char *sql;
    sqlite3_stmt *prepared;
} db_statement;

typedef struct database {
    sqlite3 *handle;
    bool borrowed;
    ARRAY(db_statement) statements;
    sqlite3_stmt *kept_open; /* one of them, or NULL */
    int failure;             /* an SQLite code */
    char reason[200];
    char name[96]; /* the file's, without its folder */
} database;

typedef struct db_value {
    int type; /* SQLITE_INTEGER and so on */
    int64_t integer;
    double real;
    store_bytes bytes;
} db_value;

#define DB_INT(value) ((db_value){.type = SQLITE_INTEGER, .integer = (int64_t)(value)})
#define DB_REAL(value) ((db_value){.type = SQLITE_FLOAT, .real = (value)})
#define DB_TEXT(value) ((db_value){.type = SQLITE_TEXT, .bytes = {.data = (value)}})
#define DB_BLOB(value) ((db_value){.type = SQLITE_BLOB, .bytes = (value)})
#define DB_VALUES(...) ((const db_value[]){__VA_ARGS__})

/* `flags` are sqlite3_open_v2()'s. The path is never taken for a URI. */
void db_open(database *db, const char *path, int flags, const char *vfs);
void db_borrow(database *db, sqlite3 *handle);
void db_close(database *db);

/* `sql` is a literal, and `values` has one for each of its parameters. They must last until the
 * last row is read. NULL after a failure, which the other calls accept. */
sqlite3_stmt *db_select(database *db, const char *sql, const db_value *values);
bool db_next(database *db, sqlite3_stmt *rows);
/* For rows that are not read to the end. */
void db_stop(sqlite3_stmt *rows);

void db_run(database *db, const char *sql, const db_value *values);
/* The first column of the first row, or `otherwise` if there is none or it is NULL. */
uint64_t db_number(database *db, const char *sql, const db_value *values, uint64_t otherwise);
/* Several statements, run once. */
void db_script(database *db, const char *sql);

static inline uint64_t db_column(sqlite3_stmt *row, int column)
{
    return (uint64_t)sqlite3_column_int64(row, column);
}

store_bytes db_column_bytes(database *db, sqlite3_stmt *row, int column);
const char *db_column_text(database *db, sqlite3_stmt *row, int column);

/* Notes a failure. With no reason, it takes the connection's. */
void db_fail(database *db, int code, const char *reason);

/* Collects the failure, if any, as a refusal that names the file and what was being done. */
collide_status db_check(database *db, collide_error *error, const char *doing, ...) PRINTF_LIKE(3);

void db_begin(database *db);
/* Commits, or after a failure rolls back. Call db_check() next. */
void db_end(database *db);

/* Between these two the connection stays in one read transaction, whatever it commits, which saves
 * each commit four of its six locking calls. It cannot checkpoint or vacuum meanwhile. A failure
 * also lets go. */
void db_keep_reading(database *db);
void db_let_go(database *db);

/* `which` is SQLITE_FCNTL_FILE_POINTER or SQLITE_FCNTL_JOURNAL_POINTER. NULL if it is not open. */
sqlite3_file *db_file(database *db, int which);
void db_sync(database *db, int which);
uint64_t db_file_size(database *db, int which);

#endif
