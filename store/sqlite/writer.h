/* The inside of a store, for the store's own files. */
#ifndef STORE_SQLITE_WRITER_H
#define STORE_SQLITE_WRITER_H

#include "store/sqlite/claims.h"
#include "store/sqlite/replay.h"
#include "store/sqlite/store.h"
#include "store/sqlite/vfs.h"
#include "store/sqlite/watch.h"

#include <sys/stat.h>

/* How long opening and closing wait for readers. */
#define READER_WAIT_MS 3000

/* What store_maintain() goes by. */
typedef struct maintenance {
    bool unsynced;
    uint64_t sync_due_ms;            /* or 0, until the clock is next seen */
    _Atomic uint64_t synced_from_ms; /* when the last sync on another thread began */
    int wal_frames, checkpointed_frames;
    uint64_t checkpoint_due_ms; /* for one that a reader held up; or 0 */
    bool is_marked_in_use;      /* in the main file itself */
    bool stamp_due;
    uint64_t restart_after_ms;
    uint64_t retry_after_ms;
    uint64_t snapshot_tick;
    bool pruning;    /* something older than the oldest snapshot may be left */
    bool review_due; /* of what the settings keep */
    uint64_t work_since_review;
} maintenance;

/* The files that the writer has open. */
typedef struct place {
    const char *main_path, *wal_path; /* the connection's own */
    struct stat main;
    uint64_t wal_inode, index_inode;
    bool is_overwritten;
    bool was_kept; /* at the last look */
    watched_files watched;
} place;

typedef enum place_state {
    PLACE_KEPT,
    PLACE_WAL_MOVED,
    PLACE_MOVED,
    PLACE_OVERWRITTEN
} place_state;

struct store {
    database db;
    writer_vfs vfs;
    place place;
    file_claim claim;
    store_options options;
    /* Recovers the replay state and the index's tail, which the writer then advances. While it has
     * no state, memory and disk may disagree, and nothing is written until it has recovered. */
    store_reader *log;
    store_info info;
    store_labels labels;
    uint64_t base;         /* the oldest snapshot */
    uint64_t last_time_ms; /* of the latest tick */
    bool has_branch;       /* `info.branch` is this store's to add ticks to */
    maintenance maintenance;

    ARRAY(store_source) sources; /* their names are from malloc */
    uint64_t last_heard;
    size_t queued;
};

collide_status writer_recover(store *file, collide_error *error);

/* As db_begin() and db_end(). Every write goes between them. */
void writer_begin(store *file);
void writer_end(store *file);
/* Renews the stamp, in a transaction of its own. */
void writer_stamp(store *file, bool in_use);

/* The same, for a transaction that someone will be told is safe. */
void writer_begin_promise(store *file);
void writer_end_promise(store *file);

/* Once a row has been coded, in either direction, and written. */
void writer_note_row(store *file, uint64_t tick, uint64_t hash, uint64_t time_ms);

void place_note(store *file);
place_state place_inspect(store *file);
/* Whether the files that it has open, wherever they now are, no longer hold what it wrote. */
bool place_is_spoilt(store *file);
/* Notes a failure unless what is written can be found again. */
void place_require(store *file);
/* The same, but it mostly relies on the watch. */
void place_require_for_tick(store *file, uint64_t time_ms);

void queue_load(store *file);
void queue_free(store *file);
/* For ticks that are being copied in: these keep the table of sources as the original had it. */
void queue_note_applied(store *file, store_sources applied);
void queue_forget_oldest(store *file);
/* The queued submits, in `memory`. */
store_sources queue_sources(store *file, arena *memory);

/* Puts the file in WAL mode and the current format, and marks it as in use. */
void maintenance_start(store *file);
/* Folds the WAL into the file, and removes it if no reader is using it. */
void maintenance_finish(store *file);
void maintenance_sync(store *file);

/* False if there was nothing to do. With `is_short`, every free page goes back to the disk. */
bool retention_step(store *file, bool is_short);

#endif
