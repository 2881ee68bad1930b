#include "service/sql/tables.h"

#include "service/sql/arguments.h"
#include "service/sql/conditions.h"

#include <limits.h>

#define MAX_GUARDED_CURSORS 12

static const sql_table *const all_tables[] = {
    &bodies_table,        &latest_bodies_table, &positions_table, &intents_table, &contacts_table,
    &contact_ticks_table, &hits_table,          &ground_table,    &marks_table};

typedef struct virtual_table {
    sqlite3_vtab base;
    const sql_table *table;
    sqlite3 *db;
    sql_guard *guard;
    sql_cursor *unstarted; /* the latest to be opened, until its first scan */
} virtual_table;

static int declare(sqlite3 *db, const sql_table *table)
{
    sqlite3_str *text = sqlite3_str_new(db);
    sqlite3_str_appendall(text, "CREATE TABLE x (");
    for (const sql_column *column = table->columns; column->name; column++)
        sqlite3_str_appendf(text, "%s %s%s, ", column->name, column->type,
                            column->is_hidden ? " HIDDEN" : "");
    sqlite3_str_appendf(text, "PRIMARY KEY (%s)) WITHOUT ROWID", table->primary_key);
    char *schema = sqlite3_str_finish(text);
    int code = schema ? sqlite3_declare_vtab(db, schema) : SQLITE_NOMEM;
    sqlite3_free(schema);
    return code;
}

static int connect_table(sqlite3 *db, void *model, int count, const char *const *arguments,
                         sqlite3_vtab **connected, char **message)
{
    (void)count, (void)arguments, (void)message;
    int code = declare(db, ((const virtual_table *)model)->table);
    if (code != SQLITE_OK)
        return code;
    virtual_table *table = malloc(sizeof *table);
    if (!table)
        return SQLITE_NOMEM;
    *table = *(const virtual_table *)model;
    *connected = &table->base;
    return SQLITE_OK;
}

static int disconnect_table(sqlite3_vtab *table)
{
    free(table);
    return SQLITE_OK;
}

static int plan_scan(sqlite3_vtab *table, sqlite3_index_info *plan)
{
    return conditions_plan(((virtual_table *)table)->table, plan);
}

static int fail(virtual_table *table, const collide_error *error)
{
    if (table->guard)
        table->guard->error = *error;
    sqlite3_free(table->base.zErrMsg);
    table->base.zErrMsg = sqlite3_mprintf("%s", error->message);
    return error->code == COLLIDE_BUSY ? SQLITE_INTERRUPT : SQLITE_ERROR;
}

static collide_status begin_reading(const virtual_table *table, sql_cursor *cursor)
{
    sql_guard *guard = table->guard;
    cursor->reader = store_reader_create(NULL);
    if (!cursor->reader)
        return out_of_memory(&cursor->error);
    TRY(store_reader_borrow(cursor->reader, table->db, &cursor->error));
    if (guard)
        store_reader_limit(cursor->reader, guard->expired, guard->context);
    TRY(store_reader_info(cursor->reader, &cursor->info, &cursor->error));
    if (guard && guard->last_tick < cursor->info.tick)
        cursor->info.tick = guard->last_tick;
    return COLLIDE_OK;
}

/* The limit on a user's values is far below the size of a snapshot. Returns the limit to put back.
 */
static int lift_length_limit(const virtual_table *table)
{
    return sqlite3_limit(table->db, SQLITE_LIMIT_LENGTH, table->guard ? INT_MAX : -1);
}

static int open_cursor(sqlite3_vtab *base, sqlite3_vtab_cursor **opened)
{
    virtual_table *table = (virtual_table *)base;
    sql_cursor *cursor = calloc(1, table->table->cursor_size);
    if (!cursor)
        return SQLITE_NOMEM;
    int limit = lift_length_limit(table);
    collide_status status = begin_reading(table, cursor);
    sqlite3_limit(table->db, SQLITE_LIMIT_LENGTH, limit);
    if (status) {
        int code = fail(table, &cursor->error);
        store_reader_destroy(cursor->reader);
        free(cursor);
        return code;
    }
    if (table->guard)
        table->guard->open_cursors++;
    table->unstarted = cursor;
    *opened = &cursor->base;
    return SQLITE_OK;
}

static int close_cursor(sqlite3_vtab_cursor *base)
{
    sql_cursor *cursor = (sql_cursor *)base;
    virtual_table *table = (virtual_table *)base->pVtab;
    /* For each term of an OR, SQLite opens a new cursor and then closes the one that it replaces.
     */
    if (table->unstarted == cursor)
        table->unstarted = NULL;
    else if (table->unstarted)
        table->unstarted->arguments = cursor->arguments;
    for (int key = 0; key < KEY_COUNT; key++)
        array_free(&cursor->lists[key]);
    if (table->guard)
        table->guard->open_cursors--;
    if (table->table->close)
        table->table->close(cursor);
    store_reader_destroy(cursor->reader);
    free(cursor);
    return SQLITE_OK;
}

static int next_row(sqlite3_vtab_cursor *base)
{
    sql_cursor *cursor = (sql_cursor *)base;
    virtual_table *table = (virtual_table *)base->pVtab;
    int limit = lift_length_limit(table);
    collide_status status = table->table->next(cursor);
    sqlite3_limit(table->db, SQLITE_LIMIT_LENGTH, limit);
    return status ? fail(table, &cursor->error) : SQLITE_OK;
}

static collide_status bound_scan(const virtual_table *table, sql_cursor *cursor, const char *plan,
                                 sqlite3_value **values)
{
    if (table->guard && table->guard->open_cursors > MAX_GUARDED_CURSORS)
        return refuse(&cursor->error, COLLIDE_LIMIT,
                      "a statement may read the log's tables in at most %d places",
                      MAX_GUARDED_CURSORS);
    sql_bounds recorded = {cursor->info.first_tick, cursor->info.tick};
    if (table->table->only_latest_tick && recorded.min < recorded.max)
        recorded.min = recorded.max;
    TRY(conditions_apply(cursor, plan, values, recorded));
    TRY(arguments_check(table->table, cursor));
    return store_check_time(cursor->reader, &cursor->error);
}

static int start_scan(sqlite3_vtab_cursor *base, int number, const char *plan, int count,
                      sqlite3_value **values)
{
    (void)number, (void)count;
    sql_cursor *cursor = (sql_cursor *)base;
    virtual_table *table = (virtual_table *)base->pVtab;
    table->unstarted = NULL;
    if (bound_scan(table, cursor, plan, values))
        return fail(table, &cursor->error);
    if (cursor->done)
        return SQLITE_OK;
    table->table->start(cursor);
    return next_row(base);
}

static int is_done(sqlite3_vtab_cursor *base)
{
    return ((sql_cursor *)base)->done;
}

static int read_column(sqlite3_vtab_cursor *base, sqlite3_context *out, int index)
{
    sql_cursor *cursor = (sql_cursor *)base;
    virtual_table *table = (virtual_table *)base->pVtab;
    const sql_column *column = &table->table->columns[index];
    if (!is_argument(column))
        table->table->column(cursor, out, index);
    else if (arguments_read(table->table, cursor, column->key, out))
        return fail(table, &cursor->error);
    return SQLITE_OK;
}

/* With no xCreate, each table exists under its own name and leaves nothing in the file. */
static const sqlite3_module module = {
    .xConnect = connect_table,
    .xBestIndex = plan_scan,
    .xDisconnect = disconnect_table,
    .xOpen = open_cursor,
    .xClose = close_cursor,
    .xFilter = start_scan,
    .xNext = next_row,
    .xEof = is_done,
    .xColumn = read_column,
};

int sql_add_tables(sqlite3 *db, sql_guard *guard)
{
    int code = SQLITE_OK;
    for (size_t i = 0; i < COUNT_OF(all_tables) && code == SQLITE_OK; i++) {
        virtual_table *model = malloc(sizeof *model);
        if (!model)
            return SQLITE_NOMEM;
        *model = (virtual_table){.table = all_tables[i], .db = db, .guard = guard};
        code = sqlite3_create_module_v2(db, all_tables[i]->name, &module, model, free);
    }
    return code;
}

const char *sql_table_name(size_t index)
{
    return index < COUNT_OF(all_tables) ? all_tables[index]->name : NULL;
}
