/* The inside of a store, for the store's own files. */
#ifndef STORE_WRITER_H
#define STORE_WRITER_H

#include "store/replay.h"
#include "store/store.h"
#include "store/wal.h"

/* How long opening and closing wait for readers. */
#define READER_WAIT_MS 3000

/* What store_maintain() goes by. */
typedef struct upkeep {
    bool unsynced, sync_failed;
    uint64_t sync_due_ms; /* or 0, until the clock is next seen */
    int wal_frames, checkpointed_frames;
    uint64_t checkpoint_due_ms; /* for one that a reader held up; or 0 */
    uint64_t restart_after_ms;
    uint64_t retry_after_ms;
    uint64_t snapshot_tick;
    bool pruning;    /* something older than the oldest snapshot may be left */
    bool review_due; /* of what the settings keep */
    uint64_t work_since_review;
} upkeep;

struct store {
    database db;
    gathering_vfs vfs;
    store_options options;
    /* Recovers the ledger and the index's tail, which the writer then advances. While it has no
     * state, memory and disk may disagree, and nothing is written until it has recovered. */
    store_reader *log;
    store_info info;
    uint64_t base; /* the oldest snapshot */
    upkeep upkeep;

    ARRAY(store_source) sources; /* their names are from malloc */
    uint64_t last_heard;
    size_t queued;
};

collide_status writer_recover(store *file, collide_error *error);

/* As db_begin() and db_end(), for a transaction that someone will be told is safe. */
void writer_begin(store *file);
void writer_end(store *file);

void queue_load(store *file);
void queue_free(store *file);
/* The queued submits, in `memory`. */
store_sources queue_sources(store *file, arena *memory);

void upkeep_start(store *file);
/* Folds the WAL into the file, and removes it if no reader is using it. */
void upkeep_finish(store *file);
void upkeep_sync(store *file);

/* False if there was nothing to do. */
bool retention_step(store *file);

#endif
