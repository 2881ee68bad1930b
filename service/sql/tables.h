/* The virtual tables over a world's packed log: bodies, positions, contacts, hits and marks. */
#ifndef SERVICE_SQL_TABLES_H
#define SERVICE_SQL_TABLES_H

#include "store/sqlite.h"

#include <collide/types.h>

/* What the daemon holds a user's statement to. It must outlive the statement. */
typedef struct sql_guard {
    bool (*expired)(void *context);
    void *context;
    unsigned open_cursors; /* each may hold a world's state */
    collide_error error;   /* why a table failed, if one did */
} sql_guard;

/* Adds the tables to a connection whose main database is a world's file. `guard` may be NULL. */
int sql_add_tables(sqlite3 *db, sql_guard *guard);

#endif
