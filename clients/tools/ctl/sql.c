#include "clients/tools/ctl/commands.h"
#include "clients/tools/ctl/matches.h"
#include "clients/tools/ctl/plain_table.h"
#include "clients/tools/ctl/session.h"
#include "clients/tools/ctl/sql_matches.h"
#include "clients/tools/ctl/table.h"

#include <math.h>

/* What reads as a JSON number or string is one, and anything else is text. */
static json_t *parameter(const char *text)
{
    json_t *value = json_loads(text, JSON_DECODE_ANY, NULL);
    if (json_is_number(value) || json_is_string(value))
        return value;
    json_decref(value);
    return json_string_nocheck(text);
}

/* ---- --then ---- */

typedef struct gathered {
    plain_table rows;
    sqlite3_stmt *then;
} gathered;

static bool prepare_then(ctl *c, gathered *all)
{
    const char *rest;
    sqlite3_stmt *second = NULL;
    if (sqlite3_prepare_v2(all->rows.db, ctl_value(c, "then"), -1, &all->then, &rest) !=
            SQLITE_OK ||
        sqlite3_prepare_v2(all->rows.db, rest, -1, &second, NULL) != SQLITE_OK)
        return ctl_fail(c, "--then: %s", sqlite3_errmsg(all->rows.db));
    bool is_one = all->then && !second && sqlite3_column_count(all->then) > 0 &&
                  sqlite3_stmt_readonly(all->then);
    sqlite3_finalize(second);
    return is_one || ctl_misuse(c, "--then takes one SELECT, on the table `rows`");
}

/* A mistake in --then shows after the first page, and not after the last match. */
static bool gather_page(ctl *c, json_t *reply, void *context)
{
    gathered *all = context;
    return plain_table_add_page(c, &all->rows, reply) && (all->then || prepare_then(c, all));
}

static json_t *cell_of(sqlite3_stmt *row, int column)
{
    int type = sqlite3_column_type(row, column);
    if (type == SQLITE_INTEGER)
        return json_integer(sqlite3_column_int64(row, column));
    if (type == SQLITE_FLOAT && isfinite(sqlite3_column_double(row, column)))
        return json_real(sqlite3_column_double(row, column));
    if (type != SQLITE_TEXT && type != SQLITE_BLOB)
        return json_null();
    const unsigned char *bytes = sqlite3_column_blob(row, column);
    size_t size = bytes ? (size_t)sqlite3_column_bytes(row, column) : 0;
    if (type == SQLITE_TEXT)
        return json_stringn_nocheck(bytes ? (const char *)bytes : "", size);
    json_t *list = json_array();
    for (size_t i = 0; i < size; i++)
        json_array_append_new(list, json_integer(bytes[i]));
    return list;
}

static int is_interrupted(void *unused)
{
    (void)unused;
    return ctl_interrupted();
}

static bool print_then(ctl *c, const gathered *all, table *t)
{
    enum { STEPS_BETWEEN_LOOKS = 10000 };
    int columns = sqlite3_column_count(all->then), code;
    json_t *names = json_array();
    for (int i = 0; i < columns; i++)
        json_array_append_new(names, json_string_nocheck(sqlite3_column_name(all->then, i)));
    table_name_columns(t, names);
    sqlite3_progress_handler(all->rows.db, STEPS_BETWEEN_LOOKS, is_interrupted, NULL);
    while ((code = sqlite3_step(all->then)) == SQLITE_ROW) {
        json_t *row = json_array();
        for (int i = 0; i < columns; i++)
            t->failed |= json_array_append_new(row, cell_of(all->then, i)) != 0;
        table_add(t, row);
    }
    return code == SQLITE_DONE ||
           (!ctl_interrupted() && ctl_fail(c, "--then: %s", sqlite3_errmsg(all->rows.db)));
}

/* ---- The command ---- */

static bool ask(ctl *c, sql_page_taker *take, void *context, size_t *unread)
{
    bool is_across = ctl_switch(c, "all") || selects_matches(c);
    json_t *parameters = json_array();
    for (size_t i = 0; ctl_nth_value(c, "param", i); i++)
        json_array_append_new(parameters, parameter(ctl_nth_value(c, "param", i)));
    lift_sql_deadline(c);
    json_t *request = is_across ? ctl_bare_request(c, "sql") : ctl_request(c, "sql");
    request = ctl_with(c, request, "sql", json_string_nocheck(ctl_operand(c, 0)));
    request = ctl_with(c, request, "params", parameters);
    if (!is_across)
        return ctl_pages(c, request, take, context);
    bool done = request && sql_on_matches(c, request, take, context, unread);
    json_decref(request);
    return done;
}

static bool ask_and_then(ctl *c, table *t, size_t *unread)
{
    gathered all = {.rows.name = "rows"};
    bool done = plain_open(c, "", &all.rows.db) && ask(c, gather_page, &all, unread) &&
                (!all.then || print_then(c, &all, t));
    sqlite3_finalize(all.then);
    sqlite3_finalize(all.rows.insert);
    sqlite3_close(all.rows.db);
    return done;
}

static bool run_sql(ctl *c)
{
    table t = table_for(c, NULL);
    size_t unread = 0;
    bool done = ctl_switch(c, "then") ? ask_and_then(c, &t, &unread)
                                      : ask(c, table_add_sql_page, &t, &unread);
    if (!table_finish(c, &t, done, t.columns ? "No rows." : NULL))
        return false;
    return unread == 0 || ctl_fail(c, "the answer leaves out %zu %s that could not be read", unread,
                                   unread == 1 ? "match" : "matches");
}

const ctl_command sql_command = {
    .name = "sql",
    .operands = "STATEMENT",
    .summary = "Run read-only SQL over the history of one match, or of many",
    .details =
        "The tables are ticks, bodies, latest_bodies, positions, intents, contacts, "
        "contact_ticks, hits, ground, marks and labels. Conditions on tick, body and pair use the "
        "log's indexes. With --all or any option that selects matches, it runs on each "
        "match in turn, and each row starts with world and uid.",
    .example = "sql dungeon 'SELECT other, count(*) FROM hits WHERE body = 2 GROUP BY other'",
    .traits = CTL_READS | CTL_MATCHES | CTL_TABLE,
    .options =
        (const ctl_option[]){
            {"param", "VALUE", "A number or text for the next ?; may be repeated"},
            {"all", NULL, "Run it on every match"},
            {"then", "SQL", "Run this once over all the results, which are the table `rows`"},
            {0}},
    .run = run_sql,
};
