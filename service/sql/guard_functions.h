/* Replaces the built-in functions that can run for long without allocating, where neither the
 * progress handler nor guard_memory.h could stop them. */
#ifndef SERVICE_SQL_GUARD_FUNCTIONS_H
#define SERVICE_SQL_GUARD_FUNCTIONS_H

#include "service/sql/tables.h"

int sql_replace_functions(sqlite3 *db, sql_guard *guard);

#endif
