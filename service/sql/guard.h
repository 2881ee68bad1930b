/* Makes a connection safe for a user's SQL: it cannot write, attach, load or run for ever. */
#ifndef SERVICE_SQL_GUARD_H
#define SERVICE_SQL_GUARD_H

#include "service/sql/tables.h"

/* Of a statement, and of any text or blob in it. SQLite cannot be stopped inside one function
 * call, and the time of some grows with the square of this. */
#define SQL_MAX_BYTES 65536

/* Adds the tables too. Call sql_lift_guard() before `guard` goes. */
int sql_impose_guard(sqlite3 *db, sql_guard *guard);
void sql_lift_guard(sqlite3 *db);

#endif
