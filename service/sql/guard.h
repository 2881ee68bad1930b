/* Makes a connection safe for a user's SQL: it cannot write, attach, load or run for ever. */
#ifndef SERVICE_SQL_GUARD_H
#define SERVICE_SQL_GUARD_H

#include "service/sql/tables.h"

/* Of a statement, and of any text or blob in it. SQLite cannot be stopped inside one function
 * call, and the time of replace() and json_patch() grows with the square of this. */
#define SQL_MAX_BYTES 65536

/* Adds the tables too. Call sql_lift_guard() before `guard` goes. */
int sql_impose_guard(sqlite3 *db, sql_guard *guard);
void sql_lift_guard(sqlite3 *db);

/* Compile and run the user's statement with these, which hold it to its time and memory. The first
 * sets `denied` for any statement that would write, even one that is wrong in other ways too. */
int sql_guarded_prepare(sqlite3 *db, sql_guard *guard, const char *sql, const char *end,
                        sqlite3_stmt **statement, const char **rest);
int sql_guarded_step(sqlite3_stmt *statement, sql_guard *guard);

#endif
