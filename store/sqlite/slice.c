#include "store/sqlite/slice.h"

#include "store/format/snapshot.h"
#include "store/sqlite/branches.h"
#include "store/sqlite/files.h"

#include <inttypes.h>

/* Snapshots are taken between transactions, so one holds far less than lies between two. */
#define WORK_A_TRANSACTION (32 << 10)

/* ---- The bytes: a head, and then rows until they end ---- */

static uint64_t code_random(stream *bytes, uint64_t value)
{
    value = htole64(value);
    const void *read = code_raw(bytes, &value, sizeof value);
    if (bytes->reading && read)
        memcpy(&value, read, sizeof value);
    return le64toh(value);
}

static void code_settings(stream *bytes, store_settings *settings)
{
    settings->tick_rate = code_double(bytes, settings->tick_rate);
    settings->precision = code_u32(bytes, settings->precision);
    settings->down = (collide_direction)code_at_most(bytes, settings->down, COLLIDE_PLUS_Y);
    settings->auto_clock = code_bool(bytes, settings->auto_clock);
    settings->cell_size = code_u32(bytes, settings->cell_size);
}

static void code_head(stream *bytes, slice_head *head, store_bytes *snapshot)
{
    store_position *end = &head->end;
    stream_require(bytes, code_uint(bytes, STORE_FORMAT) == STORE_FORMAT);
    head->from = code_rising(bytes, head->from, 1);
    end->tick = code_rising(bytes, end->tick, head->from - 1);
    end->count = code_at_most(bytes, end->count, POSITION_BRANCHES);
    stream_require(bytes, end->count > 0);
    for (size_t i = 0; i < end->count; i++) {
        store_branch *branch = &end->branches[i];
        stream_require(bytes, i == 0 || branch[-1].first_tick > 0);
        branch->first_tick = code_at_most(bytes, branch->first_tick, position_branch_end(end, i));
        branch->id = code_uint(bytes, branch->id);
    }
    code_settings(bytes, &head->settings);
    head->started_ms = code_uint(bytes, head->started_ms);
    *snapshot = code_bytes(bytes, *snapshot);
    head->starts_log = snapshot->size > 0;
}

/* Each column is near the same one of the row before. */
static void code_row(stream *bytes, logged_row *row, const logged_row *last, store_bytes *data)
{
    store_summary *plain = &row->summary;
    const store_summary *near = &last->summary;
    plain->hash = code_random(bytes, plain->hash);
    row->checksum = code_random(bytes, row->checksum);
    plain->time_ms = code_near(bytes, plain->time_ms, near->time_ms);
    plain->bodies = code_near(bytes, plain->bodies, near->bodies);
    plain->contacts = code_near(bytes, plain->contacts, near->contacts);
    plain->moved = code_near(bytes, plain->moved, near->moved);
    plain->hits = code_near(bytes, plain->hits, near->hits);
    plain->begins = code_near(bytes, plain->begins, near->begins);
    plain->ends = code_near(bytes, plain->ends, near->ends);
    plain->marks = code_near(bytes, plain->marks, near->marks);
    row->rules = code_near(bytes, row->rules, last->rules);
    *data = code_bytes(bytes, *data);
}

static collide_status open_slice(stream *bytes, slice_head *head, store_bytes *snapshot,
                                 collide_error *error)
{
    *head = (slice_head){0};
    *snapshot = (store_bytes){0};
    code_head(bytes, head, snapshot);
    if (bytes->fault)
        return refuse(error, COLLIDE_STORAGE, "it is damaged, or of a format newer than %d",
                      STORE_FORMAT);
    return COLLIDE_OK;
}

collide_status slice_read_head(store_bytes slice, slice_head *head, collide_error *error)
{
    stream bytes = stream_reading(slice, NULL);
    store_bytes snapshot;
    return open_slice(&bytes, head, &snapshot, error);
}

/* ---- Out of a file ---- */

collide_status store_compare(store_reader *reader, const store_position *other,
                             store_comparison *found, collide_error *error)
{
    database *db = &reader->db;
    store_info info;
    collide_status status = store_reader_info(reader, &info, error);
    if (status)
        return status;
    uint64_t shared = branches_shared(db, other, info.tick);
    if (shared == 0 && branches_position(db, 0, 1).branches[0].id == 0)
        shared = branches_end(db, 0, info.tick);
    found->shared = branches_position(db, shared, POSITION_BRANCHES);
    uint64_t next = shared < info.first_tick ? info.first_tick : shared + 1;
    found->branch_end = branches_position(db, branches_end(db, next, info.tick), POSITION_BRANCHES);
    found->latest = branches_position(db, info.tick, POSITION_BRANCHES);
    return db_check(db, error, "read its branches");
}

/* Returns the last tick that it wrote. A row that cannot be read is left for the next slice to
 * report, unless it is the first. */
static uint64_t write_rows(store_reader *reader, slice_head *head, slice_limits limits, stream *out)
{
    database *db = &reader->db;
    uint64_t last = branches_end(db, head->from, reader->info.tick), tick = head->from;
    logged_row row, before = {0};
    stream data = {0};
    for (; tick <= last && tick - head->from < limits.rows && out->at < limits.bytes; tick++) {
        if (!reader_in_time(reader) || !schema_read_row(db, tick, &row, &data)) {
            if (tick > head->from)
                db_check(db, NULL, "read it");
            break;
        }
        store_bytes bytes = stream_written(&data);
        code_row(out, &row, &before, &bytes);
        before = row;
    }
    stream_free(&data);
    head->time_ms = before.summary.time_ms;
    return tick - 1;
}

collide_status store_read_slice(store_reader *reader, uint64_t tick, slice_limits limits,
                                store_bytes *slice, slice_head *head, collide_error *error)
{
    database *db = &reader->db;
    stream snapshot = {0}, rows = {0}, out = {0};
    *head = (slice_head){.from = (tick > reader->base ? tick : reader->base) + 1,
                         .settings = reader->info.settings,
                         .started_ms = reader->info.started_ms};
    if (tick <= reader->base)
        schema_read_snapshot_bytes(db, reader->base, &snapshot);
    head->end = branches_position(db, write_rows(reader, head, limits, &rows), POSITION_BRANCHES);
    store_bytes state = stream_written(&snapshot);
    if (!db->failure) {
        code_head(&out, head, &state);
        code_raw(&out, rows.data, rows.at);
        schema_accept(db, rows.fault ? rows.fault : out.fault);
    }
    stream_free(&snapshot);
    stream_free(&rows);
    *slice = stream_written(&out);
    return db_check(db, error, "read tick %" PRIu64, head->from);
}

void slice_free(store_bytes slice)
{
    free((void *)slice.data);
}

/* ---- Into a file ---- */

static void note_branches(store *file, const store_position *position)
{
    writer_begin(file);
    for (size_t i = position->count; i-- > 0;)
        branches_add(&file->db, position->branches[i]);
    writer_end(file);
    file->info.branch = file->log->info.branch = position->branches[0];
}

collide_status store_open_copy(const char *path, const store_uid *uid, store_bytes slice,
                               store **opened, collide_error *error)
{
    stream bytes = stream_reading(slice, NULL);
    slice_head head;
    store_bytes snapshot;
    *opened = NULL;
    collide_status status = open_slice(&bytes, &head, &snapshot, error);
    if (status)
        return status;
    store_info info = {*uid, head.settings, .started_ms = head.started_ms};
    replay_state state = replay_state_empty();
    fault cause = snapshot_read(snapshot, &state);
    if (cause == FAULT_MEMORY)
        status = out_of_memory(error);
    else if (cause || state.tick != head.from - 1)
        status = refuse(error, COLLIDE_STORAGE, "it has no sound state to start from");
    else
        status = write_start(path, &info, NULL, &state, &usual_options, error);
    replay_state_clear(&state);
    if (!status)
        status = store_open(path, NULL, opened, error);
    if (status)
        return status;
    store_position start = position_at(&head.end, head.from - 1);
    note_branches(*opened, &start);
    return db_check(&(*opened)->db, error, "create it");
}

/* Decoding the row advances the replay state, from which the snapshots and the index are made. */
static void append_row(store *file, logged_row row, store_bytes data)
{
    database *db = &file->db;
    store_reader *log = file->log;
    uint64_t checksum = row.checksum;
    schema_write_row(db, &row, data);
    if (row.checksum != checksum)
        db_fail(db, SQLITE_CORRUPT, "a row fails its checksum");
    store_tick tick = {.outcome.hash = row.summary.hash};
    if (db->failure || !schema_accept(db, row_read(&log->coder, &log->state, data, &tick)))
        return;
    if (!index_note(&log->tail, &log->state, &tick.outcome))
        db_fail(db, SQLITE_NOMEM, NULL);
    if (row.summary.time_ms < file->last_time_ms)
        schema_start_clock_run(db, row.summary.tick);
    queue_note_applied(file, tick.sources);
    writer_note_row(file, row.summary.tick, row.summary.hash, row.summary.time_ms);
}

static void append_rows(store *file, stream *bytes, logged_row *last, uint64_t last_tick)
{
    uint64_t work_before = file->log->work_since_snapshot;
    writer_begin(file);
    while (last->summary.tick < last_tick && !file->db.failure &&
           file->log->work_since_snapshot - work_before < WORK_A_TRANSACTION) {
        logged_row row = {.summary.tick = last->summary.tick + 1};
        store_bytes data = {0};
        code_row(bytes, &row, last, &data);
        *last = row;
        if (schema_accept(&file->db, bytes->fault) && row.summary.tick > file->info.tick)
            append_row(file, row, data);
    }
    if (last->summary.tick == last_tick)
        queue_forget_oldest(file);
    writer_end(file);
}

collide_status store_append_slice(store *file, store_bytes slice, uint64_t last_tick,
                                  collide_error *error)
{
    stream bytes = stream_reading(slice, NULL);
    slice_head head;
    store_bytes snapshot;
    collide_status status = open_slice(&bytes, &head, &snapshot, error);
    last_tick = head.end.tick < last_tick ? head.end.tick : last_tick;
    if (status || last_tick <= file->info.tick)
        return status;
    store_position joint = position_at(&head.end, file->info.tick);
    if (head.from > file->info.tick + 1 || position_branch(&joint) != file->info.branch.id)
        return refuse(error, COLLIDE_STORAGE, "it does not go on from tick %" PRIu64,
                      file->info.tick);
    if (position_branch(&head.end) != file->info.branch.id)
        note_branches(file, &head.end);

    for (logged_row last = {.summary.tick = head.from - 1}; last.summary.tick < last_tick;) {
        append_rows(file, &bytes, &last, last_tick);
        status = db_check(&file->db, error, "copy tick %" PRIu64, last.summary.tick);
        /* Its clock stands still, since a file that nobody has yet needs no timed syncs. */
        for (uint64_t due_ms = 0; !status && due_ms == 0;)
            status = store_maintain(file, 0, &due_ms, error);
        if (status)
            return status;
    }
    return COLLIDE_OK;
}
