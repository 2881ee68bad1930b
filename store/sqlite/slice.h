/* A slice is a run of a log's rows, all of one branch, as bytes that can be kept anywhere. One that
 * starts a log also holds the state before its first row. A file can be made again from its slices,
 * whose rows are not coded again and keep their checksums. */
#ifndef STORE_SQLITE_SLICE_H
#define STORE_SQLITE_SLICE_H

#include "store/format/position.h"
#include "store/sqlite/store.h"

/* How a reader's log stands to a position in some history of the same match. */
typedef struct store_comparison {
    store_position latest;
    store_position shared;     /* the last tick that both have, or that a fork inherited */
    store_position branch_end; /* of the branch that has the next tick that can be read */
} store_comparison;

collide_status store_compare(store_reader *reader, const store_position *other,
                             store_comparison *found, collide_error *error);

typedef struct slice_head {
    uint64_t from;      /* the tick after `end` if it has no rows */
    store_position end; /* the last row's */
    bool starts_log;
    uint64_t time_ms; /* of the last row, or 0 */
    /* The world's, but that it keeps every tick, and its clock waits to be started. */
    store_settings settings;
    uint64_t started_ms;
} slice_head;

typedef struct slice_limits {
    uint64_t rows;
    size_t bytes; /* it takes no more rows once it is this long */
} slice_limits;

/* The slice that follows `tick`, or the first if the log starts no sooner. Free it whatever comes
 * back. */
collide_status store_read_slice(store_reader *reader, uint64_t tick, slice_limits limits,
                                store_bytes *slice, slice_head *head, collide_error *error);

void slice_free(store_bytes slice);

/* Leaves `time_ms` 0. */
collide_status slice_read_head(store_bytes slice, slice_head *head, collide_error *error);

/* Makes the empty file at `path` a world in the state that a slice starts a log with, and opens it.
 * Close whatever it leaves in `opened`. */
collide_status store_open_copy(const char *path, const store_uid *uid, store_bytes slice,
                               store **opened, collide_error *error);

/* Appends those of its rows that follow the file's latest, up to `last_tick`. It refuses a slice
 * that is damaged, leaves a gap, or is of another history. Close the file after a refusal. */
collide_status store_append_slice(store *file, store_bytes slice, uint64_t last_tick,
                                  collide_error *error);

#endif
