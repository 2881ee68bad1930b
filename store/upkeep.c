/* The work between ticks: syncs, checkpoints, snapshots and index segments. */
#include "store/format/snapshot.h"
#include "store/writer.h"

#include <string.h>

/* Leaves a quarter of the promised second for the sync itself. */
#define SYNC_DELAY_MS 750
#define RETRY_DELAY_MS 1000

#define CHECKPOINT_FRAMES 1000
/* Long enough for most reads that held a checkpoint up to have ended. */
#define CHECKPOINT_RETRY_MS 5
/* Past this, readers that overlap without a break are waited for, once a second. */
#define MAX_WAL_FRAMES (64 * (1 << 20) / PAGE_SIZE_BYTES)
#define RESTART_WAIT_MS 20

/* A snapshot is due when the rows since the last are so many times its size. That bounds both its
 * share of the file and the rows that a read must replay. One that is too large to write between
 * two ticks holds the world up, and so comes less often. */
#define ROWS_A_SNAPSHOT 5
#define ROWS_A_LARGE_SNAPSHOT 16
#define LARGE_SNAPSHOT_BYTES (256 << 10)
#define LEAST_SNAPSHOT_WORK (160 << 10)
#define SEGMENT_TAGS 512

static int note_wal_length(void *context, sqlite3 *handle, const char *schema, int frames)
{
    (void)handle, (void)schema;
    upkeep *state = context;
    if (frames <= state->wal_frames)
        state->checkpointed_frames = 0;
    state->wal_frames = frames;
    return SQLITE_OK;
}

void upkeep_start(store *file)
{
    database *db = &file->db;
    db_script(db, file->options.full_sync ? "PRAGMA synchronous = FULL"
                                          : "PRAGMA synchronous = NORMAL");
    /* Little that is written is read again, so few pages are kept once they are committed. */
    db_script(db, "PRAGMA secure_delete = OFF; PRAGMA journal_size_limit = 8388608;"
                  "PRAGMA cache_size = 32; PRAGMA cache_spill = 250");
    sqlite3_stmt *mode = db_select(db, "PRAGMA journal_mode = WAL", NULL);
    while (db_next(db, mode))
        if (strcmp(db_column_text(db, mode, 0), "wal") != 0)
            db_fail(db, SQLITE_CANTOPEN, "its file system cannot hold a WAL");

    file->upkeep = (upkeep){
        .snapshot_tick = db_number(db, "SELECT max(tick) FROM snapshots", NULL, 0),
        .review_due = true,
        .pruning = true,
    };
    if (db->failure)
        return;
    sqlite3_wal_hook(db->handle, note_wal_length, &file->upkeep);
    sqlite3_busy_timeout(db->handle, RESTART_WAIT_MS);
    /* A process that was killed may have left answered ticks unsynced. */
    if (db_file_size(db, SQLITE_FCNTL_JOURNAL_POINTER) > 0)
        upkeep_sync(file);
    /* Power loss can leave sound frames beyond a hole in the WAL. Writing the same bytes into the
     * hole again would bring back ticks that had been undone, so the WAL starts afresh. */
    int code =
        sqlite3_wal_checkpoint_v2(db->handle, "main", SQLITE_CHECKPOINT_TRUNCATE, NULL, NULL);
    if (code != SQLITE_OK && code != SQLITE_BUSY)
        db_fail(db, code, NULL);
}

void upkeep_finish(store *file)
{
    database *db = &file->db;
    db_let_go(db);
    if (file->upkeep.unsynced)
        upkeep_sync(file);
    sqlite3_busy_timeout(db->handle, READER_WAIT_MS);
    int code =
        sqlite3_wal_checkpoint_v2(db->handle, "main", SQLITE_CHECKPOINT_TRUNCATE, NULL, NULL);
    if (code != SQLITE_OK) {
        db_fail(db, code, NULL);
        return;
    }
    /* Out of WAL mode the file can be read in a read-only folder, and reading it leaves nothing
     * beside it. While a reader has it open this fails, and an empty WAL stays. */
    sqlite3_db_config(db->handle, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 0, NULL);
    sqlite3_busy_timeout(db->handle, RESTART_WAIT_MS);
    sqlite3_exec(db->handle, "PRAGMA synchronous = FULL; PRAGMA journal_mode = DELETE", NULL, NULL,
                 NULL);
}

void upkeep_sync(store *file)
{
    upkeep *state = &file->upkeep;
    db_sync(&file->db, SQLITE_FCNTL_JOURNAL_POINTER);
    state->unsynced = state->sync_failed = file->db.failure != 0;
    state->sync_due_ms = 0;
}

collide_status store_sync(store *file, collide_error *error)
{
    upkeep_sync(file);
    return db_check(&file->db, error, "sync it");
}

void store_note_synced(store *file, uint64_t began_ms)
{
    upkeep *state = &file->upkeep;
    if (!state->sync_failed && state->sync_due_ms != 0 &&
        state->sync_due_ms < began_ms + SYNC_DELAY_MS)
        state->sync_due_ms = began_ms + SYNC_DELAY_MS;
}

static void checkpoint(store *file, uint64_t now_ms)
{
    upkeep *state = &file->upkeep;
    bool waits = state->wal_frames > MAX_WAL_FRAMES && now_ms >= state->restart_after_ms;
    bool is_retry = state->checkpoint_due_ms != 0;
    int mode = waits ? SQLITE_CHECKPOINT_RESTART : SQLITE_CHECKPOINT_PASSIVE;
    int frames = 0, done = 0;
    db_let_go(&file->db);
    int code = sqlite3_wal_checkpoint_v2(file->db.handle, "main", mode, &frames, &done);
    if (code != SQLITE_OK && code != SQLITE_BUSY)
        db_fail(&file->db, code, NULL);
    if (waits)
        state->restart_after_ms = now_ms + RETRY_DELAY_MS;
    state->checkpointed_frames = state->wal_frames;
    state->checkpoint_due_ms = done < frames && !is_retry ? now_ms + CHECKPOINT_RETRY_MS : 0;
    if (code == SQLITE_OK && done == frames && !state->sync_failed) {
        state->unsynced = false;
        state->sync_due_ms = 0;
        /* The first write after this starts the WAL again, and syncs its header. Better here than
         * between a tick's request and its reply. */
        if (!file->options.full_sync)
            schema_touch(&file->db);
    }
}

static bool checkpoint_is_due(const upkeep *state, uint64_t now_ms)
{
    if (state->checkpoint_due_ms)
        return now_ms >= state->checkpoint_due_ms;
    return state->wal_frames - state->checkpointed_frames >= CHECKPOINT_FRAMES;
}

static bool snapshot_is_due(const store *file)
{
    const store_settings *settings = &file->info.settings;
    uint64_t work = file->log->work_since_snapshot;
    uint64_t ticks = file->info.tick - file->upkeep.snapshot_tick;
    uint64_t size = snapshot_estimate(&file->log->state);
    if (ticks == 0 || work < size)
        return false;
    /* The log is pruned back to a snapshot, so one that is kept short needs them closer. */
    if (settings->keep_ticks > 0 && ticks > settings->keep_ticks / 4 + 8)
        return true;
    if (settings->keep_bytes > 0 && work > settings->keep_bytes / 8 + PAGE_SIZE_BYTES)
        return true;
    uint64_t rows = size < LARGE_SNAPSHOT_BYTES ? ROWS_A_SNAPSHOT : ROWS_A_LARGE_SNAPSHOT;
    return work >= LEAST_SNAPSHOT_WORK && work >= rows * size;
}

/* A segment ends at every snapshot, so recovery replays no more than the rows since that. */
static void write_derived(store *file, bool with_snapshot)
{
    database *db = &file->db;
    store_reader *log = file->log;
    if (with_snapshot && ledger_compute_hash(&log->state) != file->info.hash)
        db_fail(db, SQLITE_MISMATCH, "the logged ticks do not add up to the world's hash");
    db_begin(db);
    if (log->tail.last_tick > log->tail.after)
        index_write(db, &log->tail, file->base);
    if (with_snapshot && !db->failure)
        schema_write_snapshot(db, &log->state);
    db_end(db);
    if (db->failure)
        return;
    index_restart(&log->tail, file->info.tick);
    if (with_snapshot) {
        log->work_since_snapshot = 0;
        file->upkeep.snapshot_tick = file->info.tick;
        file->upkeep.review_due = true;
    }
}

/* False if there was nothing to do. */
static bool take_step(store *file, uint64_t now_ms)
{
    const index_tail *tail = &file->log->tail;
    bool recovered = file->log->has_state;
    if (checkpoint_is_due(&file->upkeep, now_ms))
        checkpoint(file, now_ms);
    else if (recovered && snapshot_is_due(file))
        write_derived(file, true);
    else if (recovered && (tail->spans.count >= SEGMENT_SPANS || tail->tags.count >= SEGMENT_TAGS))
        write_derived(file, false);
    else
        return retention_step(file);
    return true;
}

static uint64_t sooner(uint64_t due_ms, uint64_t other_ms)
{
    return other_ms != 0 && other_ms < due_ms ? other_ms : due_ms;
}

collide_status store_maintain(store *file, uint64_t now_ms, uint64_t *due_ms, collide_error *error)
{
    upkeep *state = &file->upkeep;
    if (state->unsynced && state->sync_due_ms != 0 && now_ms >= state->sync_due_ms)
        upkeep_sync(file);

    *due_ms = STORE_NEVER;
    if (now_ms < state->retry_after_ms)
        *due_ms = state->retry_after_ms;
    else if (!file->db.failure && take_step(file, now_ms))
        *due_ms = now_ms;
    else
        *due_ms = sooner(*due_ms, state->checkpoint_due_ms);

    if (file->db.failure)
        *due_ms = state->retry_after_ms = now_ms + RETRY_DELAY_MS;
    if (state->unsynced && state->sync_due_ms == 0)
        state->sync_due_ms = now_ms + SYNC_DELAY_MS;
    *due_ms = sooner(*due_ms, state->sync_due_ms);
    return db_check(&file->db, error, "do its upkeep");
}

store_usage store_measure(store *file)
{
    store_usage usage = {
        .log_bytes = db_number(&file->db, "PRAGMA page_count", NULL, 0) * PAGE_SIZE_BYTES,
        .wal_bytes = db_file_size(&file->db, SQLITE_FCNTL_JOURNAL_POINTER),
    };
    db_check(&file->db, NULL, "measure it");
    return usage;
}
