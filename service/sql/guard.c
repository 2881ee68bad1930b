#include "service/sql/guard.h"

#include "proto/base/array.h"
#include "service/sql/guard_functions.h"
#include "service/sql/guard_memory.h"
#include "service/sql/guard_verb.h"

#define STEPS_BETWEEN_CLOCK_READS 16
#define MAX_COLUMNS 128
#define MAX_PROGRAM_STEPS 20000

static bool is_allowed(int action, const char *function)
{
    static const char *const barred[] = {"load_extension", "fts3_tokenizer", "rtreecheck"};
    if (action != SQLITE_FUNCTION)
        return action == SQLITE_SELECT || action == SQLITE_READ || action == SQLITE_RECURSIVE;
    for (size_t i = 0; i < COUNT_OF(barred); i++)
        if (sqlite3_stricmp(function, barred[i]) == 0)
            return false;
    return true;
}

static int authorize(void *guard, int action, const char *first, const char *second,
                     const char *schema, const char *view)
{
    (void)first, (void)schema, (void)view;
    if (is_allowed(action, second))
        return SQLITE_OK;
    ((sql_guard *)guard)->denied = true;
    return SQLITE_DENY;
}

static int check_clock(void *guard)
{
    return sql_out_of_time(guard);
}

/* A virtual table's first use looks like a write to the authorizer. */
static int touch_tables(sqlite3 *db)
{
    sqlite3_str *text = sqlite3_str_new(db);
    sqlite3_str_appendall(text, "SELECT 1 FROM json_each('0'), json_tree('0')");
    for (size_t i = 0; sql_table_name(i); i++)
        sqlite3_str_appendf(text, ", %s", sql_table_name(i));
    char *sql = sqlite3_str_finish(text);
    sqlite3_stmt *statement = NULL;
    int code = sql ? sqlite3_prepare_v2(db, sql, -1, &statement, NULL) : SQLITE_NOMEM;
    sqlite3_finalize(statement);
    sqlite3_free(sql);
    return code;
}

/* `ticks` is the file's own view, so a temporary one must stand in front of it. */
static int hide_later_ticks(sqlite3 *db, uint64_t last_tick)
{
    char sql[128];
    sqlite3_snprintf(sizeof sql, sql,
                     "CREATE TEMP VIEW ticks AS SELECT * FROM main.ticks WHERE +tick <= %llu",
                     (unsigned long long)last_tick);
    return sqlite3_exec(db, sql, NULL, NULL, NULL);
}

/* Format 1 has no labels, and one statement should run on matches of any age. */
static int supply_labels(sqlite3 *db)
{
    sqlite3_stmt *statement;
    int code = sqlite3_prepare_v2(db, "SELECT 1 FROM labels", -1, &statement, NULL);
    sqlite3_finalize(statement);
    if (code != SQLITE_ERROR)
        return code;
    return sqlite3_exec(db, "CREATE TEMP VIEW labels (name, value) AS SELECT '', '' WHERE 0", NULL,
                        NULL, NULL);
}

int sql_impose_guard(sqlite3 *db, sql_guard *guard)
{
    sqlite3_db_config(db, SQLITE_DBCONFIG_DEFENSIVE, 1, NULL);
    int code = sql_add_tables(db, guard);
    if (code == SQLITE_OK)
        code = sql_replace_functions(db, guard);
    if (code == SQLITE_OK && guard->last_tick != SQL_EVERY_TICK)
        code = hide_later_ticks(db, guard->last_tick);
    if (code == SQLITE_OK)
        code = supply_labels(db);
    if (code == SQLITE_OK)
        code = touch_tables(db);
    sqlite3_limit(db, SQLITE_LIMIT_ATTACHED, 0);
    sqlite3_limit(db, SQLITE_LIMIT_LENGTH, SQL_MAX_BYTES);
    sqlite3_limit(db, SQLITE_LIMIT_COLUMN, MAX_COLUMNS);
    sqlite3_limit(db, SQLITE_LIMIT_VDBE_OP, MAX_PROGRAM_STEPS);
    sqlite3_progress_handler(db, STEPS_BETWEEN_CLOCK_READS, check_clock, guard);
    return code == SQLITE_OK ? sqlite3_set_authorizer(db, authorize, guard) : code;
}

void sql_lift_guard(sqlite3 *db)
{
    sqlite3_progress_handler(db, 0, NULL, NULL);
    sqlite3_set_authorizer(db, NULL, NULL);
}

int sql_guarded_prepare(sqlite3 *db, sql_guard *guard, const char *sql, const char *end,
                        sqlite3_stmt **statement, const char **rest)
{
    sql_charge_memory_to(guard);
    int code = sqlite3_prepare_v2(db, sql, (int)(end - sql), statement, rest);
    sql_charge_memory_to(NULL);
    /* SQLite turns down a write to a view or a virtual table before it asks the authorizer. */
    guard->denied |=
        code == SQLITE_OK ? !sqlite3_stmt_readonly(*statement) : sql_has_writing_verb(sql, end);
    return guard->denied ? SQLITE_AUTH : code;
}

int sql_guarded_step(sqlite3_stmt *statement, sql_guard *guard)
{
    sql_charge_memory_to(guard);
    int code = sqlite3_step(statement);
    sql_charge_memory_to(NULL);
    return code;
}
