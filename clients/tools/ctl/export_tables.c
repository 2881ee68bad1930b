/* The log's virtual tables, copied out row by row. */
#include "clients/tools/ctl/export.h"
#include "clients/tools/ctl/plain_table.h"
#include "clients/tools/ctl/table.h"
#include "proto/base/array.h"

#include <inttypes.h>

/* A page of SQL runs its statement again from the start, so the range is copied a window of ticks
 * at a time, which grows or shrinks to stay within these. */
#define MAX_WINDOW_ROWS 65536
#define MAX_WINDOW_TICKS 1024
#define MIN_LEAD_TICKS 8
/* On a busy machine even one tick can miss the deadline of a statement. */
#define MAX_TRIES_OF_A_TICK 16

typedef struct table_plan {
    const char *name;
    const char *rows; /* ?1 to ?2 is the window, and ?3 to ?4 the whole range */
} table_plan;

#define IN_WINDOW "tick BETWEEN ?1 AND ?2"

static const table_plan plans[] = {
    {.name = "ticks", .rows = "ticks WHERE " IN_WINDOW},
    {.name = "bodies", .rows = "bodies WHERE " IN_WINDOW},
    {.name = "latest_bodies", .rows = "bodies WHERE tick = ?2 AND tick = ?4"},
    {.name = "positions", .rows = "positions WHERE " IN_WINDOW},
    {.name = "intents", .rows = "intents WHERE " IN_WINDOW},
    {.name = "contacts",
     .rows = "contacts WHERE " IN_WINDOW " AND begin_tick >= iif(?1 = ?3, 0, ?1)"},
    {.name = "hits", .rows = "hits WHERE " IN_WINDOW},
    {.name = "ground", .rows = "ground WHERE " IN_WINDOW},
    {.name = "marks", .rows = "marks WHERE " IN_WINDOW},
    {.name = "labels", .rows = "labels WHERE ?1 = ?3"},
};

typedef struct copy {
    const table_plan *plans;
    size_t count;
    bool (*take)(ctl *, size_t table, json_t *reply, void *sink);
    void *sink;
} copy;

/* A window's replies are held until it is known that retention took none of its ticks. */
typedef struct window {
    uint64_t from, to;
    json_t *replies[COUNT_OF(plans)];
    size_t table, rows;
    bool too_large; /* it has too many rows, or took too long */
    bool is_last_try;
} window;

static bool hold_reply(ctl *c, json_t *reply, void *context)
{
    window *part = context;
    part->rows += json_array_size(json_object_get(reply, "rows"));
    part->too_large = part->rows > MAX_WINDOW_ROWS && part->from < part->to;
    return !part->too_large &&
           (json_array_append(part->replies[part->table], reply) == 0 || ctl_out_of_memory(c));
}

static bool fetch_window(ctl *c, const copy *job, const export_range *range, window *part)
{
    for (size_t i = 0; i < job->count; i++) {
        /* A request must have as many values as the statement has places for. */
        json_t *sql = json_sprintf("SELECT * FROM %s AND ?4 >= ?3", job->plans[i].rows);
        json_t *values = json_pack("[IIII]", (json_int_t)part->from, (json_int_t)part->to,
                                   (json_int_t)range->from, (json_int_t)range->to);
        json_t *request = ctl_with(c, ctl_request(c, "sql"), "sql", sql);
        part->table = i;
        part->replies[i] = json_array();
        if (!ctl_pages_unless_busy(c, ctl_with(c, request, "params", values), hold_reply, part,
                                   part->is_last_try ? NULL : &part->too_large))
            return false;
    }
    return true;
}

static bool write_window(ctl *c, const copy *job, const window *part)
{
    for (size_t i = 0; i < job->count; i++) {
        json_t *reply;
        size_t index;
        json_array_foreach (part->replies[i], index, reply)
            if (!job->take(c, i, reply, job->sink))
                return false;
    }
    return true;
}

static bool find_first_tick(ctl *c, uint64_t *tick)
{
    json_t *reply = ctl_call(c, ctl_request(c, "resolve"));
    bool found = reply != NULL;
    *tick = whole_at(reply, "first_tick");
    json_decref(reply);
    return found;
}

/* Writes nothing if `*first_tick` turns out to be past the window's start. */
static bool copy_window(ctl *c, const copy *job, const export_range *range, window *part,
                        uint64_t *first_tick)
{
    bool done = fetch_window(c, job, range, part) && find_first_tick(c, first_tick) &&
                (*first_tick > part->from || write_window(c, job, part));
    for (size_t i = 0; i < job->count; i++)
        json_decref(part->replies[i]);
    return done;
}

static bool copy_tables(ctl *c, const copy *job, export_range *range)
{
    uint64_t ticks = 1, lead = 0, tries = 0;
    for (uint64_t next = range->from; next <= range->to;) {
        window part = {.from = next, .to = range->to - next < ticks ? range->to : next + ticks - 1};
        part.is_last_try = part.from == part.to && ++tries == MAX_TRIES_OF_A_TICK;
        uint64_t first_tick;
        if (!copy_window(c, job, range, &part, &first_tick)) {
            if (!part.too_large)
                return false;
            ticks = (part.to - part.from + 2) / 2;
            continue;
        }
        tries = 0;
        if (first_tick > next) {
            /* With no start asked for and nothing written, start far enough ahead of retention. */
            lead = 2 * lead + MIN_LEAD_TICKS;
            if (next > range->from || ctl_value(c, "from") || first_tick > range->to)
                return ctl_fail(c,
                                "tick %" PRIu64 " was pruned before it could be exported; "
                                "give a later --from",
                                next);
            next = range->from = range->to - first_tick < lead ? range->to : first_tick + lead;
            continue;
        }
        next = part.to + 1;
        if (part.rows < MAX_WINDOW_ROWS / 4 && ticks < MAX_WINDOW_TICKS)
            ticks *= 2;
        ctl_progress(c, "Exporting", next - range->from, range->to - range->from + 1);
    }
    return true;
}

static bool print_rows(ctl *c, size_t index, json_t *reply, void *rows)
{
    (void)index;
    return table_add_sql_page(c, reply, rows);
}

bool export_csv_table(ctl *c, export_range *range, const output *out)
{
    const char *name = ctl_value(c, "table");
    for (size_t i = 0; i < COUNT_OF(plans); i++) {
        if (strcmp(plans[i].name, name) == 0) {
            table t = {.style = TABLE_CSV, .out = out->stream};
            copy job = {&plans[i], 1, print_rows, &t};
            return table_finish(c, &t, copy_tables(c, &job, range), NULL);
        }
    }
    return ctl_misuse(c,
                      "--table takes events, ticks, bodies, latest_bodies, positions, intents, "
                      "contacts, hits, ground, marks or labels, not '%s'",
                      name);
}

/* ---- SQLite ---- */

static bool insert_rows(ctl *c, size_t which, json_t *reply, void *tables)
{
    return plain_table_add_page(c, (plain_table *)tables + which, reply);
}

bool export_sqlite(ctl *c, export_range *range, const output *out)
{
    if (!out->draft)
        return ctl_misuse(c, "a database needs a file; name one with --output");
    sqlite3 *db;
    bool done = plain_open(c, out->draft, &db);
    plain_table tables[COUNT_OF(plans)];
    for (size_t i = 0; i < COUNT_OF(plans); i++)
        tables[i] = (plain_table){db, plans[i].name, NULL};
    done = done && copy_tables(c, &(copy){plans, COUNT_OF(plans), insert_rows, tables}, range);
    for (size_t i = 0; i < COUNT_OF(plans); i++)
        sqlite3_finalize(tables[i].insert);
    done = done && plain_execute(c, db, "COMMIT");
    sqlite3_close(db);
    return done;
}
