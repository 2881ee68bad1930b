/* The table `branches`, of which store/format/position.h gives the purpose. Its first row is at
 * tick 0. That has the id 0, and covers the ticks that a fork inherited, unless the file was of
 * format 1. Failures are left in the database. */
#ifndef STORE_SQLITE_BRANCHES_H
#define STORE_SQLITE_BRANCHES_H

#include "store/format/position.h"
#include "store/sqlite/db.h"

/* Makes the table, in a file that is new or of format 1. */
void branches_create(database *db);

/* The branch that goes on from `last`, for a tick made at that time. */
store_branch branches_next(database *db, store_branch last, uint64_t tick, uint64_t time_ms);
/* Makes it the latest. */
void branches_add(database *db, store_branch branch);
/* False, with no failure, if the source's are damaged. */
bool branches_copy(database *from, database *to);

/* The tick with at most `count` of its branches. */
store_position branches_position(database *db, uint64_t tick, size_t count);

/* The last tick, up to `latest`, of the branch that has this tick. */
uint64_t branches_end(database *db, uint64_t tick, uint64_t latest);

/* The last tick, up to `latest`, that the file is known to share with another history. */
uint64_t branches_shared(database *db, const store_position *other, uint64_t latest);

#endif
