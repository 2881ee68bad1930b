/* The log's virtual tables, copied out row by row. */
#include "clients/ctl/export.h"
#include "clients/ctl/table.h"
#include "proto/array.h"

#include <sqlite3.h>

/* A page of SQL runs its statement again from the start, so each statement covers few ticks. */
#define WINDOW_TICKS 128

/* Conditions, in which ?1 and ?2 are a first and last tick. */
typedef struct table_plan {
    const char *name;
    const char *once;       /* over the whole range */
    const char *per_window; /* and then over each window of it */
} table_plan;

#define IN_WINDOW "tick BETWEEN ?1 AND ?2"

static const table_plan plans[] = {
    {"ticks", NULL, IN_WINDOW},
    {"bodies", "tick = ?2 AND ?1 <= ?2", NULL},
    {"positions", NULL, IN_WINDOW},
    {"contacts", "tick = ?1 AND begin_tick < ?1 AND ?1 <= ?2", "begin_tick BETWEEN ?1 AND ?2"},
    {"hits", NULL, IN_WINDOW},
    {"marks", NULL, IN_WINDOW},
};

typedef struct copy {
    uint64_t from, to;
    bool (*take)(ctl *, json_t *reply, void *sink);
    void *sink;
    uint64_t tables_done, tables;
} copy;

static bool select_rows(ctl *c, const copy *job, const char *name, const char *condition,
                        uint64_t from, uint64_t to)
{
    json_t *request = ctl_with(c, ctl_request(c, "sql"), "sql",
                               json_sprintf("SELECT * FROM %s WHERE %s", name, condition));
    request = ctl_with(c, request, "params", json_pack("[II]", (json_int_t)from, (json_int_t)to));
    return ctl_pages(c, request, job->take, job->sink);
}

static bool copy_table(ctl *c, copy *job, const table_plan *plan)
{
    if (plan->once && !select_rows(c, job, plan->name, plan->once, job->from, job->to))
        return false;
    uint64_t ticks = job->to - job->from + 1;
    for (uint64_t start = job->from; plan->per_window && start <= job->to; start += WINDOW_TICKS) {
        uint64_t end = job->to - start < WINDOW_TICKS ? job->to : start + WINDOW_TICKS - 1;
        if (!select_rows(c, job, plan->name, plan->per_window, start, end))
            return false;
        ctl_progress(c, "Exporting", job->tables_done * ticks + end - job->from,
                     job->tables * ticks);
    }
    job->tables_done++;
    return true;
}

bool export_csv_table(ctl *c, uint64_t from, uint64_t to, const output *out)
{
    const char *name = ctl_value(c, "table");
    for (size_t i = 0; i < COUNT_OF(plans); i++) {
        if (strcmp(plans[i].name, name) == 0) {
            table t = {.style = TABLE_CSV, .out = out->stream};
            copy job = {from, to, table_add_sql_page, &t, .tables = 1};
            return table_finish(c, &t, copy_table(c, &job, &plans[i]), NULL);
        }
    }
    return ctl_misuse(
        c, "--table takes events, ticks, bodies, positions, contacts, hits or marks, not '%s'",
        name);
}

/* ---- SQLite ---- */

typedef struct database {
    sqlite3 *connection;
    const char *table;
    sqlite3_stmt *insert;
} database;

static bool database_failed(ctl *c, const database *db)
{
    return ctl_fail(c, "cannot write the database: %s", sqlite3_errmsg(db->connection));
}

static bool execute(ctl *c, const database *db, const char *sql)
{
    if (!sql)
        return ctl_out_of_memory(c);
    return sqlite3_exec(db->connection, sql, NULL, NULL, NULL) == SQLITE_OK ||
           database_failed(c, db);
}

static bool create_table(ctl *c, database *db, const json_t *columns)
{
    sqlite3_str *create = sqlite3_str_new(NULL), *insert = sqlite3_str_new(NULL);
    sqlite3_str_appendf(create, "CREATE TABLE \"%w\" (", db->table);
    sqlite3_str_appendf(insert, "INSERT INTO \"%w\" VALUES (", db->table);
    for (size_t i = 0; i < json_array_size(columns); i++) {
        const char *after = i + 1 < json_array_size(columns) ? ", " : ")";
        sqlite3_str_appendf(create, "\"%w\"%s", json_string_value(json_array_get(columns, i)),
                            after);
        sqlite3_str_appendf(insert, "?%s", after);
    }
    char *create_sql = sqlite3_str_finish(create), *insert_sql = sqlite3_str_finish(insert);
    bool made =
        execute(c, db, insert_sql ? create_sql : NULL) &&
        (sqlite3_prepare_v2(db->connection, insert_sql, -1, &db->insert, NULL) == SQLITE_OK ||
         database_failed(c, db));
    sqlite3_free(create_sql);
    sqlite3_free(insert_sql);
    return made;
}

static int bind_value(sqlite3_stmt *insert, int place, const json_t *value)
{
    if (json_is_integer(value))
        return sqlite3_bind_int64(insert, place, json_integer_value(value));
    if (json_is_real(value))
        return sqlite3_bind_double(insert, place, json_real_value(value));
    if (json_is_string(value))
        return sqlite3_bind_text(insert, place, json_string_value(value),
                                 (int)json_string_length(value), SQLITE_STATIC);
    return sqlite3_bind_null(insert, place);
}

static bool insert_rows(ctl *c, json_t *reply, void *sink)
{
    database *db = sink;
    if (!db->insert && !create_table(c, db, json_object_get(reply, "columns")))
        return false;
    json_t *row;
    size_t index;
    json_array_foreach (json_object_get(reply, "rows"), index, row) {
        for (int i = 0; i < sqlite3_bind_parameter_count(db->insert); i++)
            if (bind_value(db->insert, i + 1, json_array_get(row, (size_t)i)) != SQLITE_OK)
                return database_failed(c, db);
        if (sqlite3_step(db->insert) != SQLITE_DONE)
            return database_failed(c, db);
        sqlite3_reset(db->insert);
    }
    return true;
}

bool export_sqlite(ctl *c, uint64_t from, uint64_t to, const output *out)
{
    if (!out->draft)
        return ctl_misuse(c, "a database needs a file; name one with --output");
    database db = {0};
    copy job = {from, to, insert_rows, &db, .tables = COUNT_OF(plans)};
    /* With "./" before it, a name that starts with "file:" is not taken for a URI. */
    char *path = sqlite3_mprintf("%s%s", *out->draft == '/' ? "" : "./", out->draft);
    bool done = path && sqlite3_open(path, &db.connection) == SQLITE_OK;
    sqlite3_free(path);
    /* The draft is thrown away after any failure, so it needs no journal. */
    done = done ? execute(c, &db, "PRAGMA journal_mode = OFF; BEGIN") : database_failed(c, &db);
    for (size_t i = 0; done && i < COUNT_OF(plans); i++) {
        db.table = plans[i].name;
        done = copy_table(c, &job, &plans[i]);
        sqlite3_finalize(db.insert);
        db.insert = NULL;
    }
    done = done && execute(c, &db, "COMMIT");
    sqlite3_close(db.connection);
    return done;
}
