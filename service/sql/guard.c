#include "service/sql/guard.h"

#include <stdio.h>
#include <string.h>

#define STEPS_BETWEEN_CLOCK_READS 16
#define MAX_COLUMNS 128
#define MAX_PATTERN_BYTES 256
#define MAX_PROGRAM_STEPS 20000

static int authorize(void *context, int action, const char *first, const char *second,
                     const char *schema, const char *view)
{
    (void)context, (void)first, (void)schema, (void)view;
    if (action == SQLITE_FUNCTION)
        return sqlite3_stricmp(second, "load_extension") == 0 ||
                       sqlite3_stricmp(second, "fts3_tokenizer") == 0
                   ? SQLITE_DENY
                   : SQLITE_OK;
    bool reads = action == SQLITE_SELECT || action == SQLITE_READ || action == SQLITE_RECURSIVE;
    return reads ? SQLITE_OK : SQLITE_DENY;
}

static int check_clock(void *context)
{
    const sql_guard *guard = context;
    return guard->expired(guard->context);
}

/* Formats one conversion, such as "%08.3f". Returns what follows it, or NULL if it is refused. */
static const char *append_conversion(sqlite3_str *text, const char *format, sqlite3_value *value)
{
    char spec[32];
    int length = 1 + (int)strspn(format + 1, "-+ #0,!123456789.");
    const char *type = format + length + strspn(format + length, "l");
    if (length > 16 || *type == '\0' || !strchr("diuxXofeEgGsqQw", *type))
        return NULL;
    bool is_integer = strchr("diuxXo", *type);
    snprintf(spec, sizeof spec, "%.*s%s%c", length, format, is_integer ? "ll" : "", *type);
    if (is_integer)
        sqlite3_str_appendf(text, spec, value ? sqlite3_value_int64(value) : 0);
    else if (strchr("feEgG", *type))
        sqlite3_str_appendf(text, spec, value ? sqlite3_value_double(value) : 0.0);
    else
        sqlite3_str_appendf(text, spec, value ? sqlite3_value_text(value) : NULL);
    return type + 1;
}

/* SQLite's own printf() spends many seconds on '%.2000000000c', and cannot be interrupted. */
static void bounded_printf(sqlite3_context *out, int count, sqlite3_value **values)
{
    const char *format = count > 0 ? (const char *)sqlite3_value_text(values[0]) : NULL;
    if (!format)
        return;
    sqlite3_str *text = sqlite3_str_new(sqlite3_context_db_handle(out));
    for (int next = 1; format && *format && sqlite3_str_errcode(text) == SQLITE_OK;) {
        if (format[0] == '%' && format[1] != '%') {
            format = append_conversion(text, format, next < count ? values[next++] : NULL);
            continue;
        }
        sqlite3_str_appendchar(text, 1, *format);
        format += *format == '%' ? 2 : 1;
    }
    int code = sqlite3_str_errcode(text);
    char *result = sqlite3_str_finish(text);
    if (!format)
        sqlite3_result_error(out, "printf() takes no %c, %n or * here", -1);
    else if (code != SQLITE_OK)
        sqlite3_result_error_code(out, code);
    else
        sqlite3_result_text(out, result ? result : "", -1, SQLITE_TRANSIENT);
    sqlite3_free(result);
}

static int replace_function(sqlite3 *db, const char *name)
{
    return sqlite3_create_function(db, name, -1,
                                   SQLITE_UTF8 | SQLITE_DETERMINISTIC | SQLITE_INNOCUOUS, NULL,
                                   bounded_printf, NULL, NULL);
}

/* A virtual table's first use looks like a write to the authorizer. */
static int touch_tables(sqlite3 *db)
{
    sqlite3_stmt *statement;
    int code = sqlite3_prepare_v2(
        db,
        "SELECT 1 FROM bodies, positions, contacts, hits, marks, json_each('0'), json_tree('0')",
        -1, &statement, NULL);
    sqlite3_finalize(statement);
    return code;
}

int sql_impose_guard(sqlite3 *db, sql_guard *guard)
{
    sqlite3_db_config(db, SQLITE_DBCONFIG_DEFENSIVE, 1, NULL);
    int code = sql_add_tables(db, guard);
    if (code == SQLITE_OK)
        code = replace_function(db, "printf");
    if (code == SQLITE_OK)
        code = replace_function(db, "format");
    if (code == SQLITE_OK)
        code = touch_tables(db);
    sqlite3_limit(db, SQLITE_LIMIT_ATTACHED, 0);
    sqlite3_limit(db, SQLITE_LIMIT_LENGTH, SQL_MAX_BYTES);
    sqlite3_limit(db, SQLITE_LIMIT_COLUMN, MAX_COLUMNS);
    sqlite3_limit(db, SQLITE_LIMIT_LIKE_PATTERN_LENGTH, MAX_PATTERN_BYTES);
    sqlite3_limit(db, SQLITE_LIMIT_VDBE_OP, MAX_PROGRAM_STEPS);
    sqlite3_progress_handler(db, STEPS_BETWEEN_CLOCK_READS, check_clock, guard);
    return code == SQLITE_OK ? sqlite3_set_authorizer(db, authorize, NULL) : code;
}

void sql_lift_guard(sqlite3 *db)
{
    sqlite3_progress_handler(db, 0, NULL, NULL);
    sqlite3_set_authorizer(db, NULL, NULL);
}
