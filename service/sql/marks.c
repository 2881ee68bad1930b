/* `marks`: the game's own events, with their data as JSON for SQLite's functions to take apart. */
#include "service/sql/parsed_marks.h"
#include "service/sql/table.h"

#include "proto/model/ids.h"

#include <math.h>
#include <stdlib.h>

enum { TICK, TYPE, DATA, BODIES, ORDINAL, BODY, COLUMNS };

static const sql_column columns[COLUMNS + 1] = {
    [TICK] = {"tick", "INTEGER", KEY_TICK, false},
    [TYPE] = {.name = "type", .type = "TEXT"},
    [DATA] = {.name = "data", .type = "TEXT"},
    [BODIES] = {.name = "bodies", .type = "TEXT"},
    [ORDINAL] = {.name = "ordinal", .type = "INTEGER", .is_hidden = true},
    [BODY] = {"body", "INTEGER", KEY_BODY, true},
};

typedef struct marks_cursor {
    sql_cursor base;
    uint64_t tick;
    parsed_marks parsed;
    size_t ordinal;
} marks_cursor;

static void close_marks(sql_cursor *base)
{
    marks_free(&((marks_cursor *)base)->parsed);
}

static void start(sql_cursor *base)
{
    close_marks(base);
    ((marks_cursor *)base)->tick = first_row(base) - 1;
}

static collide_status next_mark(sql_cursor *base)
{
    marks_cursor *cursor = (marks_cursor *)base;
    for (cursor->ordinal++; cursor->ordinal >= cursor->parsed.marks.count; cursor->ordinal = 0) {
        store_marks logged;
        TRY(store_find_marks(base->reader, cursor->tick + 1, base->bounds[KEY_TICK].max, &logged,
                             &base->error));
        base->done = logged.tick == STORE_OPEN;
        if (base->done)
            break;
        TRY(marks_parse(&cursor->parsed, &logged, &base->error));
        cursor->tick = logged.tick;
    }
    return COLLIDE_OK;
}

static bool names_a_wanted_body(const marks_cursor *cursor)
{
    const sql_cursor *base = &cursor->base;
    wire_values ids = {0};
    wire_read_list(wire_get(&cursor->parsed.marks.items[cursor->ordinal], "bodies"), &ids, NULL);
    for (size_t i = 0; i < ids.count; i++) {
        uint64_t id = 0;
        COLLIDE_LIST(uint64_t) listed;
        if (wire_read_id(&ids.items[i], &id, NULL) == COLLIDE_OK &&
            id >= base->bounds[KEY_BODY].min && id <= base->bounds[KEY_BODY].max &&
            (base->lists[KEY_BODY].count == 0 ||
             take_ids_between(&listed, &base->lists[KEY_BODY], id, id + 1) > 0))
            return true;
    }
    return false;
}

static collide_status next(sql_cursor *base)
{
    do {
        TRY(store_check_time(base->reader, &base->error));
        TRY(next_mark(base));
    } while (!base->done && base->compared & 1U << KEY_BODY &&
             !names_a_wanted_body((marks_cursor *)base));
    return COLLIDE_OK;
}

/* Bytes become hex digits, since JSON has nothing for them. */
static void append_string(sqlite3_str *json, const char *text, size_t size, bool as_hex)
{
    sqlite3_str_appendchar(json, 1, '"');
    for (const unsigned char *at = (const unsigned char *)text; size-- > 0; at++) {
        if (as_hex)
            sqlite3_str_appendf(json, "%02x", *at);
        else if (*at < ' ' || *at == '"' || *at == '\\')
            sqlite3_str_appendf(json, "\\u%04x", *at);
        else
            sqlite3_str_appendchar(json, 1, (char)*at);
    }
    sqlite3_str_appendchar(json, 1, '"');
}

/* The fewest digits that SQLite's own printf needs, whatever the process's locale. */
static void append_real(sqlite3_str *json, double number)
{
    char short_form[32];
    sqlite3_snprintf(sizeof short_form, short_form, "%!.15g", number);
    if (!isfinite(number))
        sqlite3_str_appendall(json, "null");
    else if (strtod(short_form, NULL) == number)
        sqlite3_str_appendall(json, short_form);
    else
        sqlite3_str_appendf(json, "%!.17g", number);
}

static void append_json(sqlite3_str *json, const wire_value *value);

static void append_map(sqlite3_str *json, const msgpack_object_map *map)
{
    sqlite3_str_appendchar(json, 1, '{');
    for (uint32_t i = 0; i < map->size; i++) {
        const wire_value *key = &map->ptr[i].key;
        bool is_string = key->type == MSGPACK_OBJECT_STR || key->type == MSGPACK_OBJECT_BIN;
        bool is_nested = key->type == MSGPACK_OBJECT_ARRAY || key->type == MSGPACK_OBJECT_MAP;
        sqlite3_str_appendchar(json, i > 0, ',');
        sqlite3_str_appendchar(json, !is_string, '"');
        if (!is_nested)
            append_json(json, key);
        sqlite3_str_appendall(json, is_string ? ":" : "\":");
        append_json(json, &map->ptr[i].val);
    }
    sqlite3_str_appendchar(json, 1, '}');
}

static void append_json(sqlite3_str *json, const wire_value *value)
{
    switch (value->type) {
    case MSGPACK_OBJECT_BOOLEAN:
        sqlite3_str_appendall(json, value->via.boolean ? "true" : "false");
        break;
    case MSGPACK_OBJECT_POSITIVE_INTEGER:
        sqlite3_str_appendf(json, "%llu", (unsigned long long)value->via.u64);
        break;
    case MSGPACK_OBJECT_NEGATIVE_INTEGER:
        sqlite3_str_appendf(json, "%lld", (long long)value->via.i64);
        break;
    case MSGPACK_OBJECT_FLOAT32:
    case MSGPACK_OBJECT_FLOAT64:
        append_real(json, value->via.f64);
        break;
    case MSGPACK_OBJECT_STR:
        append_string(json, value->via.str.ptr, value->via.str.size, false);
        break;
    case MSGPACK_OBJECT_BIN:
        append_string(json, value->via.bin.ptr, value->via.bin.size, true);
        break;
    case MSGPACK_OBJECT_ARRAY:
        sqlite3_str_appendchar(json, 1, '[');
        for (uint32_t i = 0; i < value->via.array.size; i++) {
            sqlite3_str_appendchar(json, i > 0, ',');
            append_json(json, &value->via.array.ptr[i]);
        }
        sqlite3_str_appendchar(json, 1, ']');
        break;
    case MSGPACK_OBJECT_MAP:
        append_map(json, &value->via.map);
        break;
    default:
        sqlite3_str_appendall(json, "null");
    }
}

static void result_json(sqlite3_context *out, const wire_value *value)
{
    sqlite3_str *json = sqlite3_str_new(NULL);
    append_json(json, value);
    char *text = sqlite3_str_finish(json);
    if (text)
        sqlite3_result_text(out, text, -1, sqlite3_free);
    else
        sqlite3_result_error_nomem(out);
}

static void column(sql_cursor *base, sqlite3_context *out, int index)
{
    const marks_cursor *cursor = (marks_cursor *)base;
    const wire_value *mark = &cursor->parsed.marks.items[cursor->ordinal];
    const wire_value *value = wire_get(mark, columns[index].name);
    wire_bytes type;
    if (index == TICK || index == ORDINAL)
        result_uint(out, index == TICK ? cursor->tick : cursor->ordinal);
    else if (index == TYPE && value && wire_as_bytes(value, &type))
        sqlite3_result_text(out, type.data, (int)type.size, SQLITE_TRANSIENT);
    else if (value)
        result_json(out, value);
}

const sql_table marks_table = {
    .name = "marks",
    .columns = columns,
    .primary_key = "tick, ordinal",
    .order = KEY_TICK,
    .without_arguments = "use `bodies ->> 0` or json_each(bodies) for anything else",
    .cursor_size = sizeof(marks_cursor),
    .start = start,
    .next = next,
    .column = column,
    .close = close_marks,
};
