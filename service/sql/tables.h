/* The virtual tables over a world's packed log. */
#ifndef SERVICE_SQL_TABLES_H
#define SERVICE_SQL_TABLES_H

#include "store/sqlite/sqlite.h"

#include <collide/types.h>

#define SQL_EVERY_TICK UINT64_MAX

/* What the daemon holds a user's statement to. It must outlive the statement. */
typedef struct sql_guard {
    bool (*expired)(void *context);
    void *context;
    uint64_t last_tick; /* the tables show none later; or SQL_EVERY_TICK */

    unsigned open_cursors; /* each may hold a world's state */
    int64_t memory_bytes, bytes_since_clock_read;

    /* Why it was stopped. SQLite's own code does not always say. */
    bool timed_out, denied;
    collide_error error; /* of a table */
} sql_guard;

static inline bool sql_out_of_time(sql_guard *guard)
{
    guard->timed_out = guard->timed_out || guard->expired(guard->context);
    return guard->timed_out;
}

/* Adds the tables to a connection whose main database is a world's file. `guard` may be NULL. */
int sql_add_tables(sqlite3 *db, sql_guard *guard);

/* NULL past the last table. */
const char *sql_table_name(size_t index);

#endif
