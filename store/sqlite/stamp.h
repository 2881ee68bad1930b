/* Ties a WAL to its database. SQLite applies a WAL to whatever file has the right name.
 *
 * The table `stamp` holds a random number and the one before it. The writer renews it in a
 * transaction of its own after each checkpoint, so it is the first frame of every WAL. A database
 * belongs with a WAL if it has the number that the WAL started from, or one that the WAL gave it.
 */
#ifndef STORE_SQLITE_STAMP_H
#define STORE_SQLITE_STAMP_H

#include "store/sqlite/frames.h"

/* What a stamp says of the ticks after the file's last. The values are part of the format. */
typedef enum later_ticks { LATER_NONE, LATER_IN_WAL, LATER_MISSING } later_ticks;

/* Inside a transaction. */
void stamp_renew(database *db, later_ticks later);
later_ticks stamp_read(database *db);

/* These read the main file directly, and take no lock. */
bool stamp_is_in_wal_mode(sqlite3_file *main);
bool stamp_matches(sqlite3_file *main, wal_source wal);

typedef enum wal_kind { WAL_ABSENT, WAL_OWN, WAL_STALE } wal_kind;

/* Judges the WAL beside a file that is open, and that SQLite has not read yet. */
wal_kind stamp_judge_wal(database *db);

#endif
