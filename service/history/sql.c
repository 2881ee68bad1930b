/* A user's read-only SQL, over the virtual tables.
 *
 * Each page runs the statement again and passes over the rows already sent. Two things make the
 * pages one answer: later pages see no tick after the first page's last, and the rows passed over
 * must have the hash of those that were sent. */
#include "service/history/page.h"

#include "proto/codec/describe.h"
#include "service/sql/guard.h"
#include "service/sql/guard_memory.h"

#include <string.h>
#include <xxhash.h>

const wire_field history_sql_fields[] = {{.name = "sql", .required = true},
                                         {.name = "params"},
                                         {.name = "limit"},
                                         {.name = "cursor"},
                                         {0}};

enum { CURSOR_ROWS, CURSOR_HASH, CURSOR_LAST_TICK };

typedef struct statement {
    read_call *call;
    sqlite3 *db;
    sql_guard guard;
    sqlite3_stmt *rows;
} statement;

static bool ran_out_of_time(const statement *run, int code)
{
    return run->guard.timed_out || code == SQLITE_INTERRUPT;
}

static collide_status refuse_statement(const statement *run, int code)
{
    collide_error *error = run->call->error;
    if (ran_out_of_time(run, code))
        return refuse(error, COLLIDE_BUSY,
                      "the statement ran out of time; bound it by `tick`, `body` or `pair`, or use "
                      "the SQLite extension, which has no deadline");
    if (run->guard.denied)
        return refuse(error, COLLIDE_FORBIDDEN,
                      "only a SELECT may run here: the log cannot be written, and nothing can be "
                      "attached or loaded");
    const char *reason = sqlite3_errmsg(run->db);
    if (run->guard.error.code) {
        *error = run->guard.error;
        if (error->code != COLLIDE_INVALID)
            return error->code;
    } else if (code == SQLITE_NOMEM) {
        error_write(error, COLLIDE_LIMIT, "is too long to compile, or needs more than %d MB",
                    SQL_MAX_MEMORY_MB);
    } else {
        bool storage = code == SQLITE_CORRUPT || code == SQLITE_IOERR || code == SQLITE_FULL;
        error_write(error,
                    storage                 ? COLLIDE_STORAGE
                    : code == SQLITE_TOOBIG ? COLLIDE_LIMIT
                                            : COLLIDE_INVALID,
                    "%s", text_is_utf8(reason, strlen(reason)) ? reason : sqlite3_errstr(code));
    }
    error_within(error, "sql");
    return error->code;
}

static collide_status prepare(statement *run, wire_bytes sql)
{
    const char *rest, *end = sql.data + sql.size;
    sqlite3_stmt *second = NULL;
    int code = sql_guarded_prepare(run->db, &run->guard, sql.data, end, &run->rows, &rest);
    if (code == SQLITE_OK && run->rows)
        code = sql_guarded_prepare(run->db, &run->guard, rest, end, &second, NULL);
    bool is_one = run->rows && !second;
    sqlite3_finalize(second);
    if (code != SQLITE_OK)
        return refuse_statement(run, code);
    if (!is_one)
        return wire_in_field(refuse(run->call->error, COLLIDE_INVALID, "must be one statement"),
                             "sql", run->call->error);
    return COLLIDE_OK;
}

/* SQLITE_MISMATCH for what SQL has no value for. */
static int bind_value(sqlite3_stmt *rows, int place, const wire_value *value)
{
    wire_bytes bytes;
    double number;
    if (value->type == MSGPACK_OBJECT_NIL)
        return sqlite3_bind_null(rows, place);
    if (value->type == MSGPACK_OBJECT_BOOLEAN)
        return sqlite3_bind_int(rows, place, value->via.boolean);
    if (value->type == MSGPACK_OBJECT_NEGATIVE_INTEGER ||
        (value->type == MSGPACK_OBJECT_POSITIVE_INTEGER && value->via.u64 <= INT64_MAX))
        return sqlite3_bind_int64(rows, place, value->via.i64);
    if (wire_as_number(value, &number))
        return sqlite3_bind_double(rows, place, number);
    if (!wire_as_bytes(value, &bytes))
        return SQLITE_MISMATCH;
    const char *data = bytes.size > 0 ? bytes.data : "";
    if (value->type == MSGPACK_OBJECT_STR)
        return sqlite3_bind_text(rows, place, data, (int)bytes.size, SQLITE_STATIC);
    return sqlite3_bind_blob(rows, place, data, (int)bytes.size, SQLITE_STATIC);
}

static collide_status bind_all(const wire_value *list, sqlite3_stmt *rows, collide_error *error)
{
    wire_values values = {0};
    TRY(wire_read_list(list, &values, error));
    int places = sqlite3_bind_parameter_count(rows);
    if (values.count != (size_t)places)
        return refuse(error, COLLIDE_INVALID, "must have %d values for the statement, got %zu",
                      places, values.count);
    for (size_t i = 0; i < values.count; i++)
        if (bind_value(rows, (int)i + 1, &values.items[i]) != SQLITE_OK)
            return wire_in_item(wire_expected(&values.items[i], error,
                                              "a number, nil, or text or bytes of at most %d bytes",
                                              SQL_MAX_BYTES),
                                i, error);
    return COLLIDE_OK;
}

/* SQL can make text of any bytes, and a client would reject a reply with such a str in it. */
static void write_text(wire_buffer *out, const char *text, size_t size)
{
    if (text_is_utf8(text, size))
        wire_put_sized_text(out, text, size);
    else
        wire_put_bin(out, text, size);
}

static void write_value(wire_buffer *out, sqlite3_stmt *row, int column)
{
    int type = sqlite3_column_type(row, column);
    if (type == SQLITE_INTEGER) {
        wire_put_int(out, sqlite3_column_int64(row, column));
    } else if (type == SQLITE_FLOAT) {
        wire_put_float(out, sqlite3_column_double(row, column));
    } else if (type == SQLITE_NULL) {
        wire_put_nil(out);
    } else {
        const char *bytes = sqlite3_column_blob(row, column);
        size_t size = bytes ? (size_t)sqlite3_column_bytes(row, column) : 0;
        if (type == SQLITE_TEXT)
            write_text(out, bytes ? bytes : "", size);
        else
            wire_put_bin(out, bytes ? bytes : "", size);
    }
}

static collide_status write_columns(const statement *run)
{
    const wire_map *reply = &run->call->reply;
    int columns = sqlite3_column_count(run->rows);
    wire_put_array(wire_key(reply, "columns"), (size_t)columns);
    for (int i = 0; i < columns; i++) {
        const char *name = sqlite3_column_name(run->rows, i);
        if (!name)
            return out_of_memory(run->call->error);
        write_text(reply->buffer, name, strlen(name));
    }
    wire_put_array(wire_key(reply, "types"), (size_t)columns);
    for (int i = 0; i < columns; i++) {
        const char *type = sqlite3_column_decltype(run->rows, i);
        write_text(reply->buffer, type ? type : "", type ? strlen(type) : 0);
    }
    return COLLIDE_OK;
}

/* Gives `hash` with the row added, small enough for a cursor. */
static uint64_t write_row(wire_buffer *out, sqlite3_stmt *row, uint64_t hash)
{
    size_t start = out->size;
    int columns = sqlite3_column_count(row);
    wire_put_array(out, (size_t)columns);
    for (int i = 0; i < columns; i++)
        write_value(out, row, i);
    return out->failed ? 0 : XXH3_64bits_withSeed(out->data + start, out->size - start, hash) >> 1;
}

static collide_status pass_sent_rows(statement *run, cursor place)
{
    wire_buffer row = {0};
    uint64_t hash = 0;
    int code = SQLITE_ROW;
    for (uint64_t i = 0; i < place.numbers[CURSOR_ROWS] && code == SQLITE_ROW; i++) {
        row.size = 0;
        code = sql_guarded_step(run->rows, &run->guard);
        if (code == SQLITE_ROW)
            hash = write_row(&row, run->rows, hash);
    }
    bool failed = row.failed;
    wire_buffer_free(&row);
    if (failed)
        return out_of_memory(run->call->error);
    if (code != SQLITE_ROW && code != SQLITE_DONE)
        return refuse_statement(run, code);
    if (code == SQLITE_ROW && hash == place.numbers[CURSOR_HASH])
        return COLLIDE_OK;
    return wire_in_field(refuse(run->call->error, COLLIDE_CONFLICT,
                                "the rows already sent have changed, so this page would not follow "
                                "them. Their ticks may have been pruned, or the statement may use "
                                "random() or the time. Ask again, from a later `tick` if need be"),
                         "cursor", run->call->error);
}

static collide_status write_rows(statement *run, page *out, cursor place)
{
    uint64_t *hash = &place.numbers[CURSOR_HASH];
    wire_list rows = wire_begin_list(wire_key(&run->call->reply, "rows"));
    int code;
    while ((code = sql_guarded_step(run->rows, &run->guard)) == SQLITE_ROW && !page_is_full(out)) {
        *hash = write_row(wire_item(&rows), run->rows, *hash);
        out->entries++;
    }
    if (code == SQLITE_DONE)
        return COLLIDE_OK;
    if (code != SQLITE_ROW && !(ran_out_of_time(run, code) && out->entries > 0))
        return refuse_statement(run, code);
    place.numbers[CURSOR_ROWS] += out->entries;
    cursor_put(run->call, place, 0, 0);
    return COLLIDE_OK;
}

static collide_status run_statement(statement *run, const store_info *info)
{
    read_call *call = run->call;
    wire_bytes sql = {0};
    page out;
    cursor place = {.numbers[CURSOR_LAST_TICK] = history_latest(call, info)};
    TRY(WIRE_FIELD(call->error, call->request, "sql", wire_read_text, SQL_MAX_BYTES, &sql));
    TRY(page_start(call, &out));
    TRY(cursor_read(call, &place));
    uint64_t last_tick = place.numbers[CURSOR_LAST_TICK];
    run->guard.last_tick = last_tick < info->tick ? last_tick : SQL_EVERY_TICK;
    int code = sql_impose_guard(run->db, &run->guard);
    if (code != SQLITE_OK)
        return refuse_statement(run, code);
    TRY(prepare(run, sql));
    TRY(WIRE_FIELD(call->error, call->request, "params", bind_all, run->rows));
    TRY(pass_sent_rows(run, place));
    TRY(write_columns(run));
    return write_rows(run, &out, place);
}

collide_status history_sql(read_call *call)
{
    store_info info;
    TRY(history_begin(call, &info));
    statement run = {
        .call = call,
        .db = store_reader_connection(call->reader),
        .guard = {.expired = call_has_expired, .context = call},
    };
    collide_status status = run_statement(&run, &info);
    sqlite3_finalize(run.rows);
    sql_lift_guard(run.db);
    return status;
}
