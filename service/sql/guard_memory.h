/* Holds SQLite's allocations on one thread to a user's statement's time and memory.
 *
 * SQLite calls a progress handler only at the jumps of a running program: not while it compiles,
 * which can take exponential time, nor between the thousands of function calls that one row can
 * make. Both allocate as they go, and stop cleanly when an allocation fails. */
#ifndef SERVICE_SQL_GUARD_MEMORY_H
#define SERVICE_SQL_GUARD_MEMORY_H

#include "service/sql/tables.h"

#define SQL_MAX_MEMORY_MB 256

/* Charges this thread's allocations to `guard`, until it is called with NULL. */
void sql_charge_memory_to(sql_guard *guard);

#endif
