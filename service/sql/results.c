/* The kinds of value that several tables give. */
#include "service/sql/table.h"

#include <inttypes.h>
#include <stdio.h>

void result_uint(sqlite3_context *out, uint64_t value)
{
    sqlite3_result_int64(out, (sqlite3_int64)value);
}

void result_length(sqlite3_context *out, const sql_cursor *cursor, double steps)
{
    sqlite3_result_double(out, steps / cursor->info.settings.precision);
}

void result_pair(sqlite3_context *out, uint64_t a, uint64_t b)
{
    char text[17];
    snprintf(text, sizeof text, "%016" PRIx64, collide_pair_hash(a, b));
    sqlite3_result_text(out, text, -1, SQLITE_TRANSIENT);
}
