/* The rows of `sql` replies, copied into an ordinary SQLite table. */
#ifndef CLIENTS_TOOLS_CTL_PLAIN_TABLE_H
#define CLIENTS_TOOLS_CTL_PLAIN_TABLE_H

#include "clients/tools/ctl/ctl.h"

#include <sqlite3.h>

/* Set the first two members, and finalize `insert` at the end. */
typedef struct plain_table {
    sqlite3 *db;
    const char *name;
    sqlite3_stmt *insert; /* NULL until the first page has made the table */
} plain_table;

/* Opens a database that is thrown away after any failure, and begins its one transaction. With an
 * empty path it is a temporary one. Close it whatever comes back. */
bool plain_open(ctl *c, const char *path, sqlite3 **db);
bool plain_execute(ctl *c, sqlite3 *db, const char *sql);

bool plain_table_add_page(ctl *c, plain_table *into, const json_t *reply);

#endif
