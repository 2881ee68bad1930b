/* The questions that a file's indexes and plain columns answer. What the index does not have yet
 * comes from replaying the last few ticks. */
#include "proto/model/ids.h"
#include "store/sqlite/replay.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

typedef struct segment {
    uint64_t last_tick, min_begin;
} segment;

/* The segments that end at `from` or later, as far as the tail. If the reader has let go of its
 * transaction, the last may since have been merged with later ticks: see is_past_the_end(). */
static sqlite3_stmt *select_segments(store_reader *reader, uint64_t from)
{
    return db_select(&reader->db,
                     "SELECT last_tick, least_begin FROM segments WHERE last_tick BETWEEN ?1 AND"
                     " coalesce((SELECT min(last_tick) FROM segments WHERE last_tick >= ?2), ?2)"
                     " ORDER BY last_tick",
                     DB_VALUES(DB_INT(from), DB_INT(reader->tail.after)));
}

/* Whether it ended after the latest tick that the reader sees. */
static bool is_past_the_end(const store_reader *reader, store_span span)
{
    return span.end != STORE_OPEN && span.end > reader->info.tick;
}

static bool next_segment(store_reader *reader, sqlite3_stmt *rows, segment *found)
{
    reader_in_time(reader);
    if (!db_next(&reader->db, rows))
        return false;
    *found = (segment){db_column(rows, 0), db_column(rows, 1)};
    return true;
}

/* ---- Contacts ---- */

typedef struct contact_search {
    store_reader *reader;
    store_search wanted;
    uint64_t last_begin; /* nothing that began later can be in the page */
} contact_search;

static int compare_numbers(uint64_t a, uint64_t b)
{
    return (a > b) - (a < b);
}

static int compare_spans(const void *left, const void *right)
{
    const store_span *x = left, *y = right;
    if (x->begin != y->begin)
        return compare_numbers(x->begin, y->begin);
    return x->a != y->a ? compare_numbers(x->a, y->a) : compare_numbers(x->b, y->b);
}

/* Sorts what was found, and drops repeats and all past the page. */
static void trim_page(contact_search *search)
{
    store_span *spans = search->reader->spans.items;
    size_t found = search->reader->spans.count, kept = 0;
    if (found > 1)
        qsort(spans, found, sizeof *spans, compare_spans);
    for (size_t i = 0; i < found && kept < search->wanted.limit; i++)
        if (kept == 0 || compare_spans(&spans[kept - 1], &spans[i]) != 0)
            spans[kept++] = spans[i];
    search->reader->spans.count = kept;
    if (kept > 0 && kept == search->wanted.limit)
        search->last_begin = spans[kept - 1].begin;
}

static void consider_contact(void *context, store_span span)
{
    contact_search *search = context;
    const store_search *wanted = &search->wanted;
    if (span.a == span.b || span.begin > search->last_begin || span.end <= wanted->from)
        return;
    if (wanted->subject == STORE_BODY && span.a != wanted->key && span.b != wanted->key)
        return;
    if (wanted->subject == STORE_PAIR && collide_pair_hash(span.a, span.b) != wanted->key)
        return;
    if (compare_spans(&span, &wanted->min) < 0 || is_past_the_end(search->reader, span))
        return;
    if (!array_push(&search->reader->spans, span))
        db_fail(&search->reader->db, SQLITE_NOMEM, NULL);
    if (search->reader->spans.count / 2 > wanted->limit)
        trim_page(search);
}

static void search_segments(contact_search *search)
{
    database *db = &search->reader->db;
    const store_search *wanted = &search->wanted;
    uint64_t from = wanted->from > wanted->min.begin ? wanted->from : wanted->min.begin;
    segment next;
    for (sqlite3_stmt *rows = select_segments(search->reader, from);
         next_segment(search->reader, rows, &next);) {
        if (next.min_begin > search->last_begin)
            continue;
        if (wanted->subject == STORE_BODY)
            index_visit_body(db, next.last_tick, wanted->key, consider_contact, search);
        else if (wanted->subject == STORE_PAIR)
            index_visit_pair(db, next.last_tick, wanted->key, consider_contact, search);
        else
            index_visit_all(db, next.last_tick, search->last_begin, consider_contact, search);
    }
}

collide_status store_find_contacts(store_reader *reader, const store_search *search,
                                   store_spans *spans, collide_error *error)
{
    collide_status status = reader_catch_up(reader, error);
    if (status)
        return status;
    contact_search page = {reader, *search, search->to};
    reader->spans.count = 0;
    search_segments(&page);
    for (size_t i = 0; i < reader->tail.spans.count; i++)
        consider_contact(&page, reader->tail.spans.items[i]);
    for (table_cursor at = table_start(&reader->state.contacts); at.record; table_step(&at)) {
        const replay_contact *open = at.record;
        consider_contact(&page, (store_span){open->since, open->a, open->b, STORE_OPEN});
    }
    trim_page(&page);
    *spans = (store_spans){reader->spans.items, reader->spans.count};
    return db_check(&reader->db, error, "look up contacts");
}

/* ---- Spawns and tags ---- */

typedef struct spawn_search {
    const store_reader *reader;
    uint64_t id, from, found;
} spawn_search;

static void consider_spawn(void *context, store_span span)
{
    spawn_search *search = context;
    if (span.a == search->id && span.b == search->id && span.begin >= search->from &&
        span.begin < search->found && !is_past_the_end(search->reader, span))
        search->found = span.begin;
}

collide_status store_find_spawn(store_reader *reader, uint64_t id, uint64_t from, uint64_t *tick,
                                collide_error *error)
{
    bool caught_up = reader->has_tail && reader->tail.last_tick == reader->info.tick;
    collide_status status = caught_up ? COLLIDE_OK : reader_catch_up(reader, error);
    if (status)
        return status;
    spawn_search search = {reader, id, from, STORE_OPEN};
    segment next;
    sqlite3_stmt *rows = select_segments(reader, from);
    while (search.found == STORE_OPEN && next_segment(reader, rows, &next))
        index_visit_body(&reader->db, next.last_tick, id, consider_spawn, &search);
    db_stop(rows);
    for (size_t i = 0; i < reader->tail.spans.count; i++)
        consider_spawn(&search, reader->tail.spans.items[i]);
    *tick = search.found;
    return db_check(&reader->db, error, "look up body %" PRIu64, id);
}

static void add_id(store_reader *reader, uint64_t id)
{
    if (!array_push(&reader->ids, id))
        db_fail(&reader->db, SQLITE_NOMEM, NULL);
}

static void add_past_carriers(store_reader *reader, const tag_search *search)
{
    sqlite3_stmt *rows =
        db_select(&reader->db,
                  "SELECT DISTINCT id FROM lost_tags WHERE tag = ? AND id >= ? AND +tick > ?"
                  " ORDER BY id LIMIT ?",
                  DB_VALUES(DB_TEXT(search->tag), DB_INT(search->min_id),
                            DB_INT(reader->info.first_tick), DB_INT(search->limit)));
    while (db_next(&reader->db, rows))
        add_id(reader, db_column(rows, 0));
    for (size_t i = 0; i < reader->tail.tags.count; i++) {
        const lost_tag *lost = &reader->tail.tags.items[i];
        if (lost->id >= search->min_id && lost->tick > reader->info.first_tick &&
            strcmp(lost->tag, search->tag) == 0)
            add_id(reader, lost->id);
    }
}

collide_status store_find_tag(store_reader *reader, const tag_search *search, collide_ids *ids,
                              collide_error *error)
{
    collide_status status = search->ever ? reader_catch_up(reader, error) : COLLIDE_OK;
    if (status)
        return status;
    reader->ids.count = 0;
    table_cursor at = table_start(&reader->state.bodies);
    for (replay_seek(&at, search->min_id); at.record; table_step(&at)) {
        const replay_body *body = at.record;
        if (body->extra && body->extra->tag && strcmp(body->extra->tag, search->tag) == 0)
            add_id(reader, body->id);
    }
    if (search->ever)
        add_past_carriers(reader, search);

    size_t count = ids_sort(reader->ids.items, reader->ids.count);
    *ids = (collide_ids){reader->ids.items, count < search->limit ? count : search->limit};
    return db_check(&reader->db, error, "look up a tag");
}

collide_status store_find_lost_tag(store_reader *reader, uint64_t id, uint64_t tick,
                                   char tag[COLLIDE_MAX_TAG_BYTES + 1], collide_error *error)
{
    bool caught_up = reader->has_tail && reader->tail.last_tick == reader->info.tick;
    collide_status status = caught_up ? COLLIDE_OK : reader_catch_up(reader, error);
    if (status)
        return status;
    sqlite3_stmt *row = db_select(
        &reader->db, "SELECT tag FROM lost_tags WHERE id = ? AND tick <= ? ORDER BY tick DESC",
        DB_VALUES(DB_INT(id), DB_INT(tick)));
    const char *last = db_next(&reader->db, row) ? db_column_text(&reader->db, row, 0) : "";
    for (size_t i = 0; i < reader->tail.tags.count; i++)
        if (reader->tail.tags.items[i].id == id && reader->tail.tags.items[i].tick <= tick)
            last = reader->tail.tags.items[i].tag;
    snprintf(tag, COLLIDE_MAX_TAG_BYTES + 1, "%s", last);
    db_stop(row);
    return db_check(&reader->db, error, "look up a tag");
}

/* ---- Plain columns ---- */

static uint64_t time_of(store_reader *reader, uint64_t tick)
{
    return db_number(&reader->db, "SELECT time_ms FROM log WHERE tick = ?", DB_VALUES(DB_INT(tick)),
                     0);
}

/* The last tick from `first` to `last` made by that time, or 0. Their times do not fall. */
static uint64_t search_run(store_reader *reader, uint64_t first, uint64_t last, uint64_t time_ms)
{
    uint64_t low = first, high = last + 1;
    while (low < high) {
        uint64_t middle = low + (high - low) / 2;
        if (time_of(reader, middle) <= time_ms)
            low = middle + 1;
        else
            high = middle;
    }
    return low > first ? low - 1 : 0;
}

/* After the clock was set back, several runs have a tick at or before the time. The latest wins,
 * unless an earlier one's is much nearer: the later run may not have passed through that time. */
static uint64_t search_times(store_reader *reader, uint64_t time_ms)
{
    enum { MUCH_NEARER_MS = 1000 };
    database *db = &reader->db;
    uint64_t first = reader->info.first_tick > 0 ? reader->info.first_tick : 1;
    uint64_t last = reader->info.tick, found = 0, to_beat_ms = 0;
    if (schema_format(db) > 1) {
        sqlite3_stmt *runs = db_select(db,
                                       "SELECT max(first_tick, ?) FROM clock_runs WHERE first_tick "
                                       "<= ? ORDER BY first_tick DESC",
                                       DB_VALUES(DB_INT(first), DB_INT(last)));
        while (to_beat_ms <= time_ms && last >= first && db_next(db, runs)) {
            uint64_t tick = search_run(reader, db_column(runs, 0), last, time_ms);
            uint64_t made_ms = time_of(reader, tick);
            if (tick > 0 && made_ms >= to_beat_ms) {
                found = tick;
                to_beat_ms = made_ms + MUCH_NEARER_MS;
            }
            last = db_column(runs, 0) - 1;
        }
        db_stop(runs);
    }
    /* Format 1 did not note when the clock was set back, so its ticks take a scan. */
    return found ? found
                 : db_number(db,
                             "SELECT tick FROM log WHERE tick BETWEEN ? AND ? AND time_ms <= ?"
                             " ORDER BY tick DESC LIMIT 1",
                             DB_VALUES(DB_INT(first), DB_INT(last), DB_INT(time_ms)), 0);
}

collide_status store_find_time(store_reader *reader, uint64_t *time_ms, uint64_t *tick,
                               collide_error *error)
{
    *tick = search_times(reader, *time_ms);
    *time_ms = time_of(reader, *tick);
    collide_status status = db_check(&reader->db, error, "look up a time");
    if (!status && *tick == 0)
        return refuse(error, COLLIDE_NOT_RECORDED, "no recorded tick is as old as that");
    return status;
}

collide_status store_summarise(store_reader *reader, uint64_t from, uint64_t to,
                               bool (*visit)(void *context, const store_summary *summary),
                               void *context, collide_error *error)
{
    sqlite3_stmt *rows = db_select(
        &reader->db, "SELECT " SUMMARY_COLUMNS " FROM log WHERE tick BETWEEN ? AND ? ORDER BY tick",
        DB_VALUES(DB_INT(from), DB_INT(to)));
    while (db_next(&reader->db, rows)) {
        store_summary summary = schema_summary(rows);
        if (!visit(context, &summary))
            break;
    }
    db_stop(rows);
    return db_check(&reader->db, error, "read its ticks");
}

collide_status store_find_rules(store_reader *reader, uint64_t tick, uint64_t *rules,
                                collide_error *error)
{
    *rules =
        db_number(&reader->db, "SELECT rules FROM log WHERE tick = ?", DB_VALUES(DB_INT(tick)), 0);
    return db_check(&reader->db, error, "read tick %" PRIu64, tick);
}

collide_status store_find_marks(store_reader *reader, uint64_t from, uint64_t to,
                                store_marks *marks, collide_error *error)
{
    database *db = &reader->db;
    uint64_t tick =
        db_number(db, "SELECT tick FROM log WHERE tick BETWEEN ? AND ? AND marks ORDER BY tick",
                  DB_VALUES(DB_INT(from), DB_INT(to)), STORE_OPEN);
    logged_row row;
    store_tick head = {0};
    arena_reset(&reader->marks);
    if (tick != STORE_OPEN && schema_read_row(db, tick, &row, &reader->marks_row))
        schema_accept(db,
                      row_read_marks(stream_written(&reader->marks_row), &reader->marks, &head));
    *marks = (store_marks){tick, head.mark_count, head.marks};
    return db_check(db, error, "read its marks");
}

collide_status store_find_snapshot(store_reader *reader, uint64_t from, uint64_t to, uint64_t *tick,
                                   collide_error *error)
{
    *tick = db_number(&reader->db, "SELECT min(tick) FROM snapshots WHERE tick BETWEEN ? AND ?",
                      DB_VALUES(DB_INT(from), DB_INT(to)), from);
    return db_check(&reader->db, error, "find a snapshot");
}

collide_status store_check_derived(store_reader *reader, uint64_t from, uint64_t to,
                                   collide_error *error)
{
    schema_check_snapshots(&reader->db, from, to);
    index_check(&reader->db, from, to);
    return db_check(&reader->db, error, "check ticks %" PRIu64 " to %" PRIu64, from, to);
}
