/* The work between ticks: syncs, checkpoints, snapshots and index segments. */
#include "store/format/snapshot.h"
#include "store/sqlite/writer.h"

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
#define USUAL_WAL_LIMIT "PRAGMA journal_size_limit = 8388608"

/* A snapshot is due when the rows since the last are so many times its size. That bounds both its
 * share of the file and the rows that a read must replay. One that is too large to write between
 * two ticks holds the world up, and so comes less often. */
#define ROWS_A_SNAPSHOT 5
#define ROWS_A_LARGE_SNAPSHOT 16
#define LARGE_SNAPSHOT_BYTES (256 << 10)
#define MIN_SNAPSHOT_WORK (160 << 10)
#define SEGMENT_TAGS 512

static int note_wal_length(void *context, sqlite3 *handle, const char *schema, int frames)
{
    (void)handle, (void)schema;
    maintenance *state = context;
    if (frames <= state->wal_frames)
        state->checkpointed_frames = 0;
    state->wal_frames = frames;
    return SQLITE_OK;
}

/* True if it copied every frame. The stamp is renewed next, as the WAL may then start again. */
static bool copy_frames(store *file, int mode)
{
    database *db = &file->db;
    maintenance *state = &file->maintenance;
    int frames = 0, done = 0;
    db_let_go(db);
    if (place_is_spoilt(file))
        place_require(file);
    if (db->failure)
        return false;
    int code = sqlite3_wal_checkpoint_v2(db->handle, "main", mode, &frames, &done);
    if (code != SQLITE_OK && code != SQLITE_BUSY)
        db_fail(db, code, NULL);
    state->stamp_due = true;
    state->checkpointed_frames = state->wal_frames;
    bool is_whole = !db->failure && frames >= 0 && done == frames;
    if (is_whole && !vfs_needs_sync(&file->vfs)) {
        state->unsynced = false;
        state->sync_due_ms = 0;
    }
    return is_whole;
}

/* The first write to a WAL that has started again syncs its header. Better here than between a
 * tick's request and its reply. */
static bool checkpoint(store *file, int mode)
{
    bool is_whole = copy_frames(file, mode);
    writer_stamp(file, true);
    file->maintenance.is_marked_in_use |= is_whole;
    return is_whole;
}

/* A change of mode alters only the file's first sector, so it needs no journal, which a kill could
 * leave to be played into another file. */
static void enter_wal_mode(database *db)
{
    if (!db->failure && !db_file(db, SQLITE_FCNTL_JOURNAL_POINTER))
        db_script(db, "PRAGMA journal_mode = MEMORY");
    sqlite3_stmt *mode = db_select(db, "PRAGMA journal_mode = WAL", NULL);
    while (db_next(db, mode))
        if (strcmp(db_column_text(db, mode, 0), "wal") != 0)
            db_fail(db, SQLITE_CANTOPEN, "its file system cannot hold a WAL");
}

void maintenance_start(store *file)
{
    database *db = &file->db;
    db_script(db, file->options.full_sync ? "PRAGMA synchronous = FULL"
                                          : "PRAGMA synchronous = NORMAL");
    /* Little that is written is read again, so few pages are kept once they are committed. */
    db_script(db, "PRAGMA secure_delete = OFF; " USUAL_WAL_LIMIT
                  "; PRAGMA cache_size = 32; PRAGMA cache_spill = 250");
    enter_wal_mode(db);
    file->maintenance = (maintenance){
        .snapshot_tick = db_number(db, "SELECT max(tick) FROM snapshots", NULL, 0),
        .review_due = true,
        .pruning = true,
    };
    if (db->failure)
        return;
    sqlite3_wal_hook(db->handle, note_wal_length, &file->maintenance);
    sqlite3_busy_timeout(db->handle, RESTART_WAIT_MS);
    if (schema_format(db) < STORE_FORMAT) {
        writer_begin(file);
        schema_migrate(db, &file->info);
        writer_end(file);
    }
    /* Power loss can leave sound frames beyond a hole in the WAL. Writing the same bytes into the
     * hole again would bring back ticks that had been undone, and a random stamp rules that out. */
    writer_stamp(file, true);
    if (!checkpoint(file, SQLITE_CHECKPOINT_RESTART)) {
        /* A process that was killed may have left answered ticks unsynced. */
        maintenance_sync(file);
        file->maintenance.checkpoint_due_ms = 1;
    }
}

void maintenance_finish(store *file)
{
    database *db = &file->db;
    db_let_go(db);
    if (file->maintenance.unsynced)
        maintenance_sync(file);
    if (place_is_spoilt(file))
        return;
    writer_stamp(file, false);
    sqlite3_busy_timeout(db->handle, READER_WAIT_MS);
    int code = db->failure ? SQLITE_OK
                           : sqlite3_wal_checkpoint_v2(db->handle, "main",
                                                       SQLITE_CHECKPOINT_TRUNCATE, NULL, NULL);
    if (code != SQLITE_OK)
        db_fail(db, code, NULL);
    /* Leaving WAL mode deletes the WAL by its name, which may now be another file's. */
    if (db->failure || place_inspect(file) != PLACE_KEPT)
        return;
    /* Out of WAL mode the file can be read in a read-only folder, and reading it leaves nothing
     * beside it. While a reader has it open this fails, and an empty WAL stays. */
    sqlite3_db_config(db->handle, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 0, NULL);
    sqlite3_busy_timeout(db->handle, RESTART_WAIT_MS);
    sqlite3_exec(db->handle, "PRAGMA journal_mode = MEMORY", NULL, NULL, NULL);
}

void maintenance_sync(store *file)
{
    maintenance *state = &file->maintenance;
    db_sync(&file->db, SQLITE_FCNTL_JOURNAL_POINTER);
    state->unsynced = file->db.failure != 0;
    state->sync_due_ms = 0;
}

collide_status store_sync(store *file, uint64_t now_ms, collide_error *error)
{
    if (!vfs_sync_wal(&file->vfs))
        return refuse(error, COLLIDE_STORAGE, "%s: cannot sync it", file->db.name);
    file->maintenance.synced_from_ms = now_ms;
    return COLLIDE_OK;
}

static bool sync_is_due(maintenance *state, uint64_t now_ms)
{
    uint64_t put_off_ms = state->synced_from_ms + SYNC_DELAY_MS;
    if (state->sync_due_ms != 0 && state->sync_due_ms < put_off_ms)
        state->sync_due_ms = put_off_ms;
    return state->unsynced && state->sync_due_ms != 0 && now_ms >= state->sync_due_ms;
}

static void timed_checkpoint(store *file, uint64_t now_ms)
{
    maintenance *state = &file->maintenance;
    bool waits = state->wal_frames > MAX_WAL_FRAMES && now_ms >= state->restart_after_ms;
    bool is_retry = state->checkpoint_due_ms != 0;
    bool is_whole = checkpoint(file, waits ? SQLITE_CHECKPOINT_RESTART : SQLITE_CHECKPOINT_PASSIVE);
    if (waits)
        state->restart_after_ms = now_ms + RETRY_DELAY_MS;
    if (!state->is_marked_in_use)
        state->checkpoint_due_ms = now_ms + RETRY_DELAY_MS;
    else
        state->checkpoint_due_ms = !is_whole && !is_retry ? now_ms + CHECKPOINT_RETRY_MS : 0;
}

static bool wal_is_long(const store *file)
{
    uint64_t frames =
        (uint64_t)(file->maintenance.wal_frames - file->maintenance.checkpointed_frames);
    uint64_t max_bytes = file->options.max_wal_bytes;
    return frames >= CHECKPOINT_FRAMES || (max_bytes > 0 && frames * FRAME_BYTES >= max_bytes);
}

static bool checkpoint_is_due(const store *file, uint64_t now_ms)
{
    uint64_t due_ms = file->maintenance.checkpoint_due_ms;
    return due_ms ? now_ms >= due_ms : wal_is_long(file);
}

static bool snapshot_is_due(const store *file)
{
    const store_settings *settings = &file->info.settings;
    uint64_t work = file->log->work_since_snapshot;
    uint64_t ticks = file->info.tick - file->maintenance.snapshot_tick;
    uint64_t size = snapshot_estimate(&file->log->state);
    if (ticks == 0 || work < size)
        return false;
    /* The log is pruned back to a snapshot, so one that is kept short needs them closer. */
    if (settings->keep_ticks > 0 && ticks > settings->keep_ticks / 4 + 8)
        return true;
    if (settings->keep_bytes > 0 && work > settings->keep_bytes / 8 + PAGE_SIZE_BYTES)
        return true;
    uint64_t rows = size < LARGE_SNAPSHOT_BYTES ? ROWS_A_SNAPSHOT : ROWS_A_LARGE_SNAPSHOT;
    return work >= MIN_SNAPSHOT_WORK && work >= rows * size;
}

/* A segment ends at every snapshot, so recovery replays no more than the rows since that. */
static void write_derived(store *file, bool with_snapshot)
{
    database *db = &file->db;
    store_reader *log = file->log;
    if (with_snapshot && replay_compute_hash(&log->state) != file->info.hash)
        db_fail(db, SQLITE_MISMATCH, "the logged ticks do not add up to the world's hash");
    writer_begin(file);
    if (log->tail.last_tick > log->tail.after)
        index_write(db, &log->tail, file->base);
    if (with_snapshot && !db->failure)
        schema_write_snapshot(db, &log->state);
    writer_end(file);
    if (db->failure)
        return;
    index_restart(&log->tail, file->info.tick);
    if (with_snapshot) {
        log->work_since_snapshot = 0;
        file->maintenance.snapshot_tick = file->info.tick;
        file->maintenance.review_due = true;
    }
}

/* False if there was nothing to do. */
static bool take_step(store *file, uint64_t now_ms)
{
    const index_tail *tail = &file->log->tail;
    bool recovered = file->log->has_state;
    if (checkpoint_is_due(file, now_ms))
        timed_checkpoint(file, now_ms);
    else if (recovered && snapshot_is_due(file))
        write_derived(file, true);
    else if (recovered && (tail->spans.count >= SEGMENT_SPANS || tail->tags.count >= SEGMENT_TAGS))
        write_derived(file, false);
    else
        return retention_step(file, false);
    return true;
}

static uint64_t sooner(uint64_t due_ms, uint64_t other_ms)
{
    return other_ms != 0 && other_ms < due_ms ? other_ms : due_ms;
}

collide_status store_maintain(store *file, uint64_t now_ms, uint64_t *due_ms, collide_error *error)
{
    maintenance *state = &file->maintenance;
    if (sync_is_due(state, now_ms))
        maintenance_sync(file);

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
    return db_check(&file->db, error, "do its maintenance");
}

/* With no limit on its size, the WAL is cut to the stamp as it starts again. */
static void shrink_wal(store *file)
{
    if (db_file_size(&file->db, SQLITE_FCNTL_JOURNAL_POINTER) > WAL_HEADER_BYTES + FRAME_BYTES)
        checkpoint(file, SQLITE_CHECKPOINT_RESTART);
}

collide_status store_make_room(store *file, collide_error *error)
{
    database *db = &file->db;
    db_script(db, "PRAGMA journal_size_limit = 0");
    shrink_wal(file);
    file->maintenance.review_due = true;
    while (!db->failure && retention_step(file, true))
        if (wal_is_long(file))
            shrink_wal(file);
    shrink_wal(file);
    if (!db->failure)
        file->maintenance.retry_after_ms = 0;
    collide_status status = db_check(db, error, "make room");
    db_script(db, USUAL_WAL_LIMIT);
    return status ? status : db_check(db, error, "make room");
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
