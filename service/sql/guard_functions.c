#include "service/sql/guard_functions.h"

#include "proto/base/array.h"

#include <stdio.h>
#include <string.h>

/* Matching takes the length of the text times that of the pattern. */
#define MAX_PATTERN_BYTES 256

/* Fails the call if it is not. */
static bool in_time(sqlite3_context *out)
{
    if (!sql_out_of_time(sqlite3_user_data(out)))
        return true;
    sqlite3_result_error_code(out, SQLITE_INTERRUPT);
    return false;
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
    if (!format || !in_time(out))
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

/* ---- Searching text. SQLite's own take quadratic time. ---- */

typedef struct text {
    const char *start, *end;
} text;

/* False if the call has its result already: NULL, or a failure. */
static bool read_texts(sqlite3_context *out, int count, sqlite3_value **values, text *texts)
{
    for (int i = 0; i < count; i++) {
        texts[i].start = (const char *)sqlite3_value_text(values[i]);
        if (!texts[i].start)
            return false;
        texts[i].end = texts[i].start + sqlite3_value_bytes(values[i]);
    }
    return in_time(out);
}

static size_t size_of(text part)
{
    return (size_t)(part.end - part.start);
}

static const char *find(text whole, text part)
{
    return memmem(whole.start, size_of(whole), part.start, size_of(part));
}

static bool continues_character(char byte)
{
    return (byte & 0xc0) == 0x80;
}

static void linear_instr(sqlite3_context *out, int count, sqlite3_value **values)
{
    bool in_bytes = sqlite3_value_type(values[0]) == SQLITE_BLOB &&
                    sqlite3_value_type(values[1]) == SQLITE_BLOB;
    text given[2] = {0};
    if (!read_texts(out, count, values, given))
        return;
    const char *found = find(given[0], given[1]);
    int place = found != NULL;
    for (const char *at = given[0].start; found && at < found; at++)
        place += in_bytes || !continues_character(*at);
    sqlite3_result_int(out, place);
}

static text first_character(text whole)
{
    text first = {whole.start, whole.start + 1};
    while (first.end < whole.end && continues_character(*first.end))
        first.end++;
    return first;
}

static text last_character(text whole)
{
    text last = {whole.end - 1, whole.end};
    while (last.start > whole.start && continues_character(*last.start))
        last.start--;
    return last;
}

/* No character of UTF-8 is part of another, so a search for its bytes finds only itself. */
static void trim_ends(sqlite3_context *out, sqlite3_value **values, bool left, bool right)
{
    text given[2];
    if (!read_texts(out, 2, values, given))
        return;
    text rest = given[0], set = given[1];
    bool is_long = size_of(set) > MAX_PATTERN_BYTES;
    while (left && size_of(rest) > 0 && find(set, first_character(rest))) {
        rest.start = first_character(rest).end;
        if (is_long && !in_time(out))
            return;
    }
    while (right && size_of(rest) > 0 && find(set, last_character(rest))) {
        rest.end = last_character(rest).start;
        if (is_long && !in_time(out))
            return;
    }
    sqlite3_result_text(out, rest.start, (int)size_of(rest), SQLITE_TRANSIENT);
}

static void timed_ltrim(sqlite3_context *out, int count, sqlite3_value **values)
{
    (void)count;
    trim_ends(out, values, true, false);
}

static void timed_rtrim(sqlite3_context *out, int count, sqlite3_value **values)
{
    (void)count;
    trim_ends(out, values, false, true);
}

static void timed_trim(sqlite3_context *out, int count, sqlite3_value **values)
{
    (void)count;
    trim_ends(out, values, true, true);
}

/* ---- Patterns. The matching is SQLite's own. ---- */

/* The pattern comes first. False if the call has its result already. */
static bool read_match(sqlite3_context *out, int count, sqlite3_value **values, text *texts)
{
    if (sqlite3_value_type(values[0]) == SQLITE_BLOB ||
        sqlite3_value_type(values[1]) == SQLITE_BLOB) {
        sqlite3_result_int(out, false);
        return false;
    }
    if (sqlite3_value_bytes(values[0]) > MAX_PATTERN_BYTES) {
        sqlite3_result_error(out, "LIKE or GLOB pattern too complex", -1);
        return false;
    }
    return read_texts(out, count, values, texts);
}

static void timed_glob(sqlite3_context *out, int count, sqlite3_value **values)
{
    text given[2] = {0};
    if (read_match(out, count, values, given))
        sqlite3_result_int(out, sqlite3_strglob(given[0].start, given[1].start) == 0);
}

static bool read_escape(text given, unsigned *escape)
{
    size_t size = size_of(given);
    if (size == 0 || size > 4 || first_character(given).end != given.end)
        return false;
    *escape = (unsigned char)*given.start & (size == 1 ? 0xff : 0x7fU >> size);
    for (size_t i = 1; i < size; i++)
        *escape = *escape << 6 | (given.start[i] & 0x3f);
    return *escape != '%' && *escape != '_';
}

static void timed_like(sqlite3_context *out, int count, sqlite3_value **values)
{
    text given[3] = {0};
    if (!read_match(out, count, values, given))
        return;
    unsigned escape = 0;
    if (count == 3 && !read_escape(given[2], &escape))
        sqlite3_result_error(out, "ESCAPE expression must be one character, and not % or _", -1);
    else
        sqlite3_result_int(out, sqlite3_strlike(given[0].start, given[1].start, escape) == 0);
}

int sql_replace_functions(sqlite3 *db, sql_guard *guard)
{
    static const struct {
        const char *name;
        int arguments;
        void (*run)(sqlite3_context *out, int count, sqlite3_value **values);
    } functions[] = {
        {"printf", -1, bounded_printf}, {"format", -1, bounded_printf}, {"instr", 2, linear_instr},
        {"ltrim", 2, timed_ltrim},      {"rtrim", 2, timed_rtrim},      {"trim", 2, timed_trim},
        {"glob", 2, timed_glob},        {"like", 2, timed_like},        {"like", 3, timed_like},
    };
    int code = SQLITE_OK;
    for (size_t i = 0; i < COUNT_OF(functions) && code == SQLITE_OK; i++)
        code = sqlite3_create_function(db, functions[i].name, functions[i].arguments,
                                       SQLITE_UTF8 | SQLITE_DETERMINISTIC | SQLITE_INNOCUOUS, guard,
                                       functions[i].run, NULL, NULL);
    return code;
}
