/* The inside of a reader, for the store's own files. */
#ifndef STORE_SQLITE_REPLAY_H
#define STORE_SQLITE_REPLAY_H

#include "store/format/row.h"
#include "store/sqlite/index.h"
#include "store/sqlite/schema.h"

/* What a row costs to replay besides its bytes, as so many more bytes. */
#define ROW_OVERHEAD 200

struct store_reader {
    const char *vfs;
    database db;
    char *path; /* that `state` and `tail` are of */
    store_info info;
    uint64_t base; /* the oldest snapshot */
    collide_error damage;
    bool (*expired)(void *context);
    void *expired_context;
    size_t held_work; /* done in the current transaction */

    bool has_state;
    replay_state state;
    uint64_t checksum;            /* of the row that reached the state */
    uint64_t work_since_snapshot; /* the last that it started from */
    store_memo memo;
    collide_shape_cache *shapes;
    bool has_tail;
    index_tail tail;

    row_coder coder;
    stream row;
    store_tick tick;

    /* What the calls return. */
    ARRAY(collide_body) bodies;
    ARRAY(collide_contact) contacts;
    ARRAY(store_span) spans;
    ARRAY(uint64_t) ids;
    stream marks_row;
    arena marks;
};

/* Opens a world's file, read-only, however it was left and whether or not its folder is writable.
 */
collide_status reader_connect(database *db, const char *path, const char *vfs, bool *lacks_wal,
                              collide_error *error);

/* Goes to the latest tick, and fills the tail with all that the file's index lacks. */
collide_status reader_catch_up(store_reader *reader, collide_error *error);

/* Notes a failure if the reader's time is up. */
bool reader_in_time(store_reader *reader);

#endif
