#include "proto/base/prefetch.h"
#include "store/sqlite/branches.h"
#include "store/sqlite/files.h"
#include "store/sqlite/stamp.h"

#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <unistd.h>

collide_status writer_recover(store *file, collide_error *error)
{
    store_reader *log = file->log;
    if (log->has_state && log->has_tail)
        return COLLIDE_OK;
    log->has_state = false;
    collide_status status = store_reader_borrow(log, file->db.handle, error);
    if (!status)
        status = reader_catch_up(log, error);
    if (!status)
        status = store_check_hash(log, error);
    store_reader_end(log);
    log->has_state = !status;
    if (status)
        return status;
    file->info = log->info;
    file->base = log->base;
    row_coder_free(&log->coder);
    stream_free(&log->row);
    return COLLIDE_OK;
}

/* Writes nothing until the file has proved to be a sound world. */
static collide_status open_for_writing(store *file, const char *path, collide_error *error)
{
    database *db = &file->db;
    if (!vfs_start(&file->vfs, file->options.vfs))
        return out_of_memory(error);
    db_open(db, path, SQLITE_OPEN_READWRITE, file->vfs.name);
    if (!db->failure) {
        sqlite3_db_config(db->handle, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, NULL);
        sqlite3_busy_timeout(db->handle, READER_WAIT_MS);
    }
    collide_status status = schema_recognise(db, error);
    if (status)
        return status;
    if (db_number(db, "PRAGMA page_size", NULL, 0) != PAGE_SIZE_BYTES)
        db_fail(db, SQLITE_CORRUPT, "its page size was changed");
    schema_read_world(db, &file->log->info);
    schema_read_labels(db, &file->labels);
    status = db_check(db, error, "read it");
    if (!status)
        status = writer_recover(file, error);
    if (status)
        return status;
    file->last_time_ms =
        db_number(db, "SELECT time_ms FROM log ORDER BY tick DESC LIMIT 1", NULL, 0);
    file->info.branch = file->log->info.branch =
        branches_position(db, file->info.tick, 1).branches[0];
    queue_load(file);
    maintenance_start(file);
    place_note(file);
    return db_check(db, error, "open it for writing");
}

static collide_status open_file(store *file, const char *path, collide_error *error)
{
    collide_status status = store_reader_begin(file->log, path, error);
    if (!status)
        status = store_reader_info(file->log, &file->info, error);
    store_reader_end(file->log);
    /* A reader cannot undo the journal that release 1.0.0 left if killed as it opened or closed. */
    char journal[PATH_MAX];
    snprintf(journal, sizeof journal, "%s-journal", path);
    if (status && access(journal, F_OK) != 0)
        return status;

    status = claim_take(&file->claim, path, error);
    if (!status && store_has_stale_wal(path, file->options.vfs))
        status = set_wal_aside(path, error);
    return status ? status : open_for_writing(file, path, error);
}

static void release(store *file)
{
    watch_remove(&file->place.watched);
    store_reader_destroy(file->log);
    db_close(&file->db);
    vfs_stop(&file->vfs);
    claim_release(&file->claim);
    queue_free(file);
    array_free(&file->labels);
    free(file);
}

collide_status store_open(const char *path, const store_options *options, store **opened,
                          collide_error *error)
{
    *opened = NULL;
    store *file = calloc(1, sizeof *file);
    if (!file)
        return out_of_memory(error);
    if (options)
        file->options = *options;
    file->log = store_reader_create(file->options.vfs);
    collide_status status = file->log ? open_file(file, path, error) : out_of_memory(error);
    if (status)
        release(file);
    else
        *opened = file;
    return status;
}

collide_status store_close(store *file, collide_error *error)
{
    if (!file)
        return COLLIDE_OK;
    maintenance_finish(file);
    collide_status status = db_check(&file->db, error, "fold its WAL in");
    release(file);
    return status;
}

store_info store_describe(const store *file)
{
    store_info info = file->info;
    info.first_tick = schema_first_tick(&info.settings, file->base, info.tick);
    return info;
}

static void begin_transaction(store *file)
{
    /* Maintenance must not build on pages that are another file's, or are gone. */
    if (file->place.is_overwritten || file->vfs.has_lost_writes)
        place_require(file);
    if (vfs_needs_sync(&file->vfs))
        maintenance_sync(file);
    vfs_begin(&file->vfs);
    db_begin(&file->db);
}

void writer_end(store *file)
{
    db_end(&file->db);
    vfs_end(&file->vfs, !file->db.failure);
}

void writer_stamp(store *file, bool in_use)
{
    begin_transaction(file);
    /* Ticks that were missing still are, until the match goes on without them. */
    stamp_renew(&file->db, file->info.lacks_wal ? LATER_MISSING
                           : in_use             ? LATER_IN_WAL
                                                : LATER_NONE);
    writer_end(file);
    file->maintenance.stamp_due = file->db.failure != 0;
}

void writer_begin(store *file)
{
    if (file->maintenance.stamp_due)
        writer_stamp(file, true);
    begin_transaction(file);
}

void writer_begin_promise(store *file)
{
    place_require(file);
    writer_begin(file);
}

void writer_end_promise(store *file)
{
    writer_end(file);
    if (!file->db.failure && !file->options.full_sync)
        file->maintenance.unsynced = true;
    /* A checkpoint lets the WAL be used again, which may be all the room that is needed. */
    if (file->db.failure == SQLITE_FULL || file->db.failure == SQLITE_IOERR)
        file->maintenance.checkpoint_due_ms = 1;
}

collide_status store_set_settings(store *file, const store_settings *settings, collide_error *error)
{
    writer_begin_promise(file);
    schema_write_settings(&file->db, settings);
    writer_end_promise(file);
    collide_status status = db_check(&file->db, error, "save its settings");
    if (!status) {
        file->info.settings = *settings;
        file->maintenance.review_due = true;
    }
    return status;
}

const store_labels *store_list_labels(const store *file)
{
    return &file->labels;
}

collide_status store_set_labels(store *file, const store_labels *labels, collide_error *error)
{
    if (!array_reserve(&file->labels, labels->count))
        return out_of_memory(error);
    writer_begin_promise(file);
    schema_write_labels(&file->db, labels);
    writer_end_promise(file);
    collide_status status = db_check(&file->db, error, "save its labels");
    if (!status)
        labels_copy(&file->labels, labels);
    return status;
}

size_t store_count_queued(const store *file)
{
    return file->queued;
}

collide_status store_finish(store *file, uint64_t finished_ms, collide_error *error)
{
    database *db = &file->db;
    CHECK(file->queued == 0 && finished_ms > 0);
    writer_begin_promise(file);
    db_run(db, "UPDATE world SET finished_ms = ?", DB_VALUES(DB_INT(finished_ms)));
    db_run(db, "UPDATE settings SET running = 0", NULL);
    writer_end_promise(file);
    collide_status status = db_check(db, error, "finish it");
    if (status)
        return status;
    file->info.finished_ms = file->log->info.finished_ms = finished_ms;
    file->info.settings.running = false;
    /* Whoever hears of it stops following the world. After a failure, closing syncs again. */
    maintenance_sync(file);
    db_check(db, NULL, "sync it");
    return COLLIDE_OK;
}

/* The writer's own reader must stay at the latest tick, so this takes another. */
static collide_status load_through(store *file, collide_world *world, uint64_t ticks,
                                   collide_error *error)
{
    store_reader *past = store_reader_create(NULL);
    if (!past)
        return out_of_memory(error);
    collide_status status = store_reader_borrow(past, file->db.handle, error);
    if (!status)
        status = store_seek(past, file->info.tick - ticks, error);
    if (!status)
        status = store_load_reached(past, world, error);
    for (; !status && ticks > 0; ticks--)
        status = store_apply_next(past, world, error);
    store_reader_end(past);
    store_reader_destroy(past);
    return status;
}

collide_status store_load(store *file, collide_world *world, uint64_t ticks, collide_error *error)
{
    const uint64_t recorded = file->info.tick - file->info.first_tick;
    collide_status status = writer_recover(file, error);
    const uint64_t fitting = COLLIDE_MAX_REWOUND_MOVES / (file->log->state.bodies.count + 1);
    ticks = ticks < recorded ? ticks : recorded;
    ticks = ticks < fitting ? ticks : fitting;
    if (!status && ticks == 0)
        status = store_load_reached(file->log, world, error);
    store_reader_end(file->log);
    return !status && ticks > 0 ? load_through(file, world, ticks, error) : status;
}

static logged_row describe_row(const store_tick *tick, const replay_state *state)
{
    const collide_outcome *outcome = &tick->outcome;
    return (logged_row){
        .summary = {outcome->tick, tick->time_ms, outcome->hash, state->bodies.count,
                    state->contacts.count, outcome->moved.count, outcome->hits.count,
                    outcome->begin.count, outcome->end.count, tick->mark_count},
        .rules = tick->rules ? tick->rules : COLLIDE_RULES_VERSION,
    };
}

/* Codes the tick, which advances the replay state and the index's tail. */
static void code_tick(store *file, const store_tick *tick)
{
    store_reader *log = file->log;
    store_tick whole = *tick;
    arena names = {0};
    if (file->queued > 0)
        whole.sources = queue_sources(file, &names);
    if (!file->db.failure) {
        log->has_state = false;
        fault cause = row_write(&log->coder, &log->state, &whole, file->options.workers);
        if (!cause && !index_note(&log->tail, &log->state, &tick->outcome))
            cause = FAULT_MEMORY;
        if (cause == FAULT_UNSOUND)
            db_fail(&file->db, SQLITE_MISMATCH, "its outcome does not follow from the tick before");
        schema_accept(&file->db, cause);
    }
    arena_free(&names);
}

typedef struct committing {
    store *file;
    const store_tick *tick;
    void (*side_job)(void *argument);
    void *argument;
} committing;

static void commit_row(store *file, const store_tick *tick)
{
    database *db = &file->db;
    logged_row row = describe_row(tick, &file->log->state);
    store_branch branch = file->info.branch;
    writer_begin(file);
    if (!db->failure)
        schema_write_row(db, &row, stream_written(&file->log->coder.row));
    if (!file->has_branch) {
        branch = branches_next(db, branch, row.summary.tick, tick->time_ms);
        branches_add(db, branch);
    }
    if (tick->time_ms < file->last_time_ms)
        schema_start_clock_run(db, tick->outcome.tick);
    if (file->info.lacks_wal)
        stamp_renew(db, LATER_IN_WAL);
    if (file->queued > 0)
        db_run(db, "DELETE FROM queue", NULL);
    writer_end_promise(file);
    if (!db->failure) {
        file->info.branch = file->log->info.branch = branch;
        file->has_branch = true;
    }
    db_keep_reading(db);
}

void writer_note_row(store *file, uint64_t tick, uint64_t hash, uint64_t time_ms)
{
    store_reader *log = file->log;
    log->work_since_snapshot += ROW_OVERHEAD + log->coder.work;
    file->maintenance.work_since_review += ROW_OVERHEAD + log->coder.work;
    file->info.tick = tick;
    file->info.hash = hash;
    file->info.lacks_wal = log->info.lacks_wal = false;
    file->last_time_ms = time_ms;
    store_info_note_time(&file->info, time_ms);
}

static void commit_or_run_side_job(void *argument, unsigned part)
{
    const committing *job = argument;
    if (part == 0)
        commit_row(job->file, job->tick);
    else
        job->side_job(job->argument);
}

collide_status store_append(store *file, const store_tick *tick, collide_error *error)
{
    return store_append_during(file, tick, NULL, NULL, error);
}

collide_status store_append_during(store *file, const store_tick *tick, void (*side_job)(void *),
                                   void *argument, collide_error *error)
{
    replay_fetch_if_small(&file->log->state);
    PREFETCH_ITEMS(file->log->coder.spare_hits.items, tick->outcome.hits.count);
    /* Before the tick is coded, so that the state in memory can still be rescued. */
    place_require_for_tick(file, tick->time_ms);
    if (vfs_needs_sync(&file->vfs))
        maintenance_sync(file);
    collide_status status = db_check(&file->db, error, "commit tick %" PRIu64, tick->outcome.tick);
    if (!status)
        status = writer_recover(file, error);
    if (status)
        return status;
    CHECK(tick->outcome.tick == file->info.tick + 1);

    database *db = &file->db;
    store_reader *log = file->log;
    store_workers workers = file->options.workers;
    code_tick(file, tick);
    if (side_job && workers.run) {
        workers.run(workers.context, commit_or_run_side_job,
                    &(committing){file, tick, side_job, argument}, 2);
    } else {
        commit_row(file, tick);
        if (side_job)
            side_job(argument);
    }
    status = db_check(db, error, "commit tick %" PRIu64, tick->outcome.tick);
    if (status)
        return status;

    log->has_state = true;
    writer_note_row(file, tick->outcome.tick, tick->outcome.hash, tick->time_ms);
    file->queued = 0;
    row_coder_trim(&log->coder);
    return COLLIDE_OK;
}
