/* A user's read-only SQL, over the virtual tables. */
#include "service/history/page.h"

#include "proto/codec/describe.h"
#include "service/sql/guard.h"

#include <string.h>

const wire_field history_sql_fields[] = {{.name = "sql", .required = true},
                                         {.name = "params"},
                                         {.name = "limit"},
                                         {.name = "cursor"},
                                         {0}};

typedef struct statement {
    read_call *call;
    sqlite3 *db;
    sql_guard guard;
    sqlite3_stmt *rows;
} statement;

static collide_status refuse_statement(const statement *run, int code)
{
    collide_error *error = run->call->error;
    const char *reason = sqlite3_errmsg(run->db);
    if (text_is_utf8(reason, strlen(reason)))
        error_write(error, COLLIDE_INVALID, "%s", reason);
    else
        error_write(error, COLLIDE_INVALID, "%s", sqlite3_errstr(code));

    if (code == SQLITE_INTERRUPT)
        return refuse(error, COLLIDE_BUSY,
                      "the statement ran out of time; bound it by `tick`, `body` or `pair`, or use "
                      "the SQLite extension, which has no deadline");
    if (run->guard.error.code) {
        *error = run->guard.error;
        return error->code;
    }
    if (code == SQLITE_AUTH || code == SQLITE_READONLY || strstr(reason, "not authorized") ||
        strstr(reason, "modif"))
        return refuse(error, COLLIDE_FORBIDDEN,
                      "only a SELECT may run here: the log cannot be written, and nothing can be "
                      "attached or loaded");
    if (code == SQLITE_NOMEM || code == SQLITE_TOOBIG)
        error->code = COLLIDE_LIMIT;
    if (code == SQLITE_CORRUPT || code == SQLITE_IOERR || code == SQLITE_FULL)
        error->code = COLLIDE_STORAGE;
    error_within(error, "sql");
    return error->code;
}

static collide_status prepare(statement *run, wire_bytes sql)
{
    const char *rest;
    sqlite3_stmt *second = NULL;
    int code = sqlite3_prepare_v2(run->db, sql.data, (int)sql.size, &run->rows, &rest);
    if (code == SQLITE_OK && run->rows && !sqlite3_stmt_readonly(run->rows))
        code = SQLITE_READONLY;
    if (code == SQLITE_OK && run->rows)
        code = sqlite3_prepare_v2(run->db, rest, (int)(sql.data + sql.size - rest), &second, NULL);
    if (code != SQLITE_OK)
        return refuse_statement(run, code);
    bool is_one = run->rows && !second;
    sqlite3_finalize(second);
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
        wire_put_number(out, sqlite3_column_double(row, column));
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

static collide_status write_rows(statement *run, page *out, uint64_t sent)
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

    wire_list rows = wire_begin_list(wire_key(reply, "rows"));
    int code;
    for (uint64_t index = 0; (code = sqlite3_step(run->rows)) == SQLITE_ROW; index++) {
        if (index < sent)
            continue;
        if (page_is_full(out))
            break;
        wire_put_array(wire_item(&rows), (size_t)columns);
        for (int i = 0; i < columns; i++)
            write_value(reply->buffer, run->rows, i);
        out->entries++;
    }
    if (code == SQLITE_ROW || (code == SQLITE_INTERRUPT && out->entries > 0))
        cursor_put(run->call, (cursor){{sent + out->entries}}, 0, 0);
    else if (code != SQLITE_DONE)
        return refuse_statement(run, code);
    return COLLIDE_OK;
}

static collide_status run_statement(statement *run)
{
    read_call *call = run->call;
    wire_bytes sql = {0};
    page out;
    cursor place = {0};
    TRY(WIRE_FIELD(call->error, call->request, "sql", wire_read_text, SQL_MAX_BYTES, &sql));
    TRY(page_start(call, &out));
    TRY(cursor_read(call, &place));
    int code = sql_impose_guard(run->db, &run->guard);
    if (code != SQLITE_OK)
        return refuse_statement(run, code);
    TRY(prepare(run, sql));
    TRY(WIRE_FIELD(call->error, call->request, "params", bind_all, run->rows));
    return write_rows(run, &out, place.numbers[0]);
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
    collide_status status = run_statement(&run);
    sqlite3_finalize(run.rows);
    sql_lift_guard(run.db);
    return status;
}
