#include "store/sqlite/branches.h"

#include <sys/random.h>

/* An id is a time in milliseconds and then so many random bits. The time makes the later of two
 * rival branches known, and it never falls along one history, whatever the clock does. */
#define RANDOM_BITS 20

static bool has_table(database *db)
{
    return db_number(db, "PRAGMA user_version", NULL, 0) > 1;
}

/* The ticks of a format 1 file are one branch. Its id is below any that has a time in it, and
 * follows from the last row, since copies of such a file may have gone separate ways. */
static uint64_t first_id(database *db)
{
    enum { SHIFT = 16 };
    return db_number(db, "SELECT checksum FROM log ORDER BY tick DESC LIMIT 1", NULL, 0) >> SHIFT;
}

void branches_create(database *db)
{
    db_script(db, "CREATE TABLE branches (first_tick INTEGER PRIMARY KEY, id INTEGER)");
    branches_add(db, (store_branch){.id = first_id(db)});
}

store_branch branches_next(database *db, store_branch last, uint64_t tick, uint64_t time_ms)
{
    uint32_t bits = 0;
    if (getrandom(&bits, sizeof bits, 0) != sizeof bits)
        db_fail(db, SQLITE_IOERR, "the system gave no random bytes for a branch");
    uint64_t least_ms = (last.id >> RANDOM_BITS) + 1;
    time_ms = time_ms > least_ms ? time_ms : least_ms;
    return (store_branch){tick, time_ms << RANDOM_BITS | bits >> (32 - RANDOM_BITS)};
}

void branches_add(database *db, store_branch branch)
{
    /* An export may list branches that start after its last tick. */
    db_run(db, "DELETE FROM branches WHERE first_tick >= ?", DB_VALUES(DB_INT(branch.first_tick)));
    db_run(db, "INSERT INTO branches VALUES (?, ?)",
           DB_VALUES(DB_INT(branch.first_tick), DB_INT(branch.id)));
}

bool branches_copy(database *from, database *to)
{
    if (has_table(from)) {
        sqlite3_stmt *rows =
            db_select(from, "SELECT first_tick, id FROM branches ORDER BY first_tick", NULL);
        while (db_next(from, rows))
            branches_add(to, (store_branch){db_column(rows, 0), db_column(rows, 1)});
    } else {
        branches_add(to, (store_branch){.id = first_id(from)});
    }
    return db_check(from, NULL, "read it") == COLLIDE_OK;
}

store_position branches_position(database *db, uint64_t tick, size_t count)
{
    store_position found = {.tick = tick};
    if (!has_table(db)) {
        found.branches[found.count++].id = first_id(db);
        return found;
    }
    sqlite3_stmt *rows = db_select(db,
                                   "SELECT first_tick, id FROM branches WHERE first_tick BETWEEN 0"
                                   " AND ? ORDER BY first_tick DESC LIMIT ?",
                                   DB_VALUES(DB_INT(tick), DB_INT(count)));
    while (db_next(db, rows) && found.count < POSITION_BRANCHES)
        found.branches[found.count++] = (store_branch){db_column(rows, 0), db_column(rows, 1)};
    db_stop(rows);
    if (found.count == 0)
        db_fail(db, SQLITE_CORRUPT, "its first branch is missing");
    return found;
}

uint64_t branches_end(database *db, uint64_t tick, uint64_t latest)
{
    if (!has_table(db))
        return latest;
    return db_number(db,
                     "SELECT min(first_tick) - 1 FROM branches WHERE first_tick > ? AND"
                     " first_tick <= ?",
                     DB_VALUES(DB_INT(tick), DB_INT(latest)), latest);
}

uint64_t branches_shared(database *db, const store_position *other, uint64_t latest)
{
    for (size_t i = 0; i < other->count; i++) {
        store_branch theirs = other->branches[i];
        if (theirs.first_tick > latest ||
            branches_position(db, theirs.first_tick, 1).branches[0].id != theirs.id)
            continue;
        uint64_t our_end = branches_end(db, theirs.first_tick, latest);
        uint64_t their_end = position_branch_end(other, i);
        return our_end < their_end ? our_end : their_end;
    }
    return 0;
}
