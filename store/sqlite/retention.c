/* Pruning. Deleting the oldest snapshot moves the start of the log on to the next in one step, and
 * the rows and segments that nobody can reach then go a few at a time. */
#include "store/sqlite/writer.h"

#define ROWS_A_STEP 256
#define MOVES_A_STEP 400000 /* rows of large worlds go fewer at a time */
#define REVIEW_WORK (16 << 10)
#define VACUUM_STEP "PRAGMA incremental_vacuum(64)"

/* The last of the next few rows to delete, or 0 if none is left. */
static uint64_t last_row_to_delete(store *file)
{
    sqlite3_stmt *rows =
        db_select(&file->db, "SELECT tick, moved FROM log WHERE tick <= ? ORDER BY tick LIMIT ?",
                  DB_VALUES(DB_INT(file->base), DB_INT(ROWS_A_STEP)));
    uint64_t last = 0, moves = 0;
    for (int count = 0; (count < 4 || moves < MOVES_A_STEP) && db_next(&file->db, rows); count++) {
        last = db_column(rows, 0);
        moves += db_column(rows, 1);
    }
    db_stop(rows);
    return last;
}

static bool delete_unreachable(store *file)
{
    database *db = &file->db;
    writer_begin(file);
    uint64_t last = last_row_to_delete(file);
    if (last > 0)
        schema_delete_rows(db, last);
    bool had_segment = index_prune(db, file->base);
    writer_end(file);
    return last > 0 || had_segment || db->failure;
}

/* Drops the oldest snapshot if the settings can do without all up to the next. The latest row
 * always stays, since a retry is answered from it. */
static bool advance_base(store *file, uint64_t used_bytes)
{
    const store_settings *settings = &file->info.settings;
    uint64_t next = db_number(&file->db, "SELECT min(tick) FROM snapshots WHERE tick > ?",
                              DB_VALUES(DB_INT(file->base)), UINT64_MAX);
    if (next >= file->info.tick)
        return false;
    bool too_old = settings->keep_ticks > 0 && file->info.tick - next >= settings->keep_ticks;
    bool too_large = settings->keep_bytes > 0 && used_bytes > settings->keep_bytes;
    if (!too_old && !too_large)
        return false;
    writer_begin(file);
    db_run(&file->db, "DELETE FROM snapshots WHERE tick < ?", DB_VALUES(DB_INT(next)));
    writer_end(file);
    if (!file->db.failure)
        file->base = next;
    return true;
}

bool retention_step(store *file, bool is_short)
{
    database *db = &file->db;
    maintenance *state = &file->maintenance;
    const store_settings *settings = &file->info.settings;
    if (state->pruning) {
        state->pruning = delete_unreachable(file);
        return true;
    }
    if ((settings->keep_ticks == 0 && settings->keep_bytes == 0 && !is_short) ||
        (!state->review_due && state->work_since_review < REVIEW_WORK))
        return false;

    state->work_since_review = 0;
    uint64_t free_pages = db_number(db, "PRAGMA freelist_count", NULL, 0);
    uint64_t used_pages = db_number(db, "PRAGMA page_count", NULL, 0) - free_pages;
    state->pruning = advance_base(file, used_pages * PAGE_SIZE_BYTES);
    /* Free pages are soon used again, unless the settings have just been cut. */
    bool shrinks = !state->pruning && free_pages > (is_short ? 0 : used_pages / 2 + 64);
    if (shrinks) {
        db_let_go(db);
        writer_begin(file);
        db_run(db, VACUUM_STEP, NULL);
        writer_end(file);
        shrinks = db_number(db, "PRAGMA freelist_count", NULL, free_pages) < free_pages;
    }
    state->review_due = state->pruning || shrinks;
    return state->review_due;
}
