#include "clients/c/json.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define NO_CHARACTER UINT32_MAX

const char *buffer_text(wire_buffer *buffer)
{
    wire_put_raw(buffer, "", 1);
    if (buffer->failed)
        return "";
    buffer->size--;
    return buffer->data;
}

void buffer_append(wire_buffer *buffer, const char *text)
{
    wire_put_raw(buffer, text, strlen(text));
}

collide_status parse_json(const char *text, size_t size, const char *what, json_t **value,
                          collide_error *error)
{
    static const char byte_order_mark[] = "\xef\xbb\xbf";
    size_t skip = size >= 3 && memcmp(text, byte_order_mark, 3) == 0 ? 3 : 0;
    json_error_t fault;
    *value = json_loadb(text + skip, size - skip,
                        JSON_DECODE_ANY | JSON_REJECT_DUPLICATES | JSON_ALLOW_NUL, &fault);
    if (!*value)
        return refuse(error, COLLIDE_MALFORMED, "%s is not JSON: line %d, column %d: %s", what,
                      fault.line, fault.column, fault.text);
    return COLLIDE_OK;
}

void wire_put_json(wire_buffer *out, const json_t *value)
{
    const char *key;
    json_t *member;
    size_t index;
    switch (json_typeof(value)) {
    case JSON_OBJECT:
        wire_put_map(out, json_object_size(value));
        json_object_foreach ((json_t *)value, key, member) {
            wire_put_text(out, key);
            wire_put_json(out, member);
        }
        break;
    case JSON_ARRAY:
        wire_put_array(out, json_array_size(value));
        json_array_foreach (value, index, member)
            wire_put_json(out, member);
        break;
    case JSON_STRING:
        wire_put_sized_text(out, json_string_value(value), json_string_length(value));
        break;
    case JSON_INTEGER:
        wire_put_int(out, json_integer_value(value));
        break;
    case JSON_REAL:
        /* Always a float, so that the daemon can refuse one too large to be a whole id. */
        wire_put_value(out, &(wire_value){MSGPACK_OBJECT_FLOAT64, {.f64 = json_real_value(value)}});
        break;
    case JSON_NULL:
        wire_put_nil(out);
        break;
    default:
        wire_put_bool(out, json_is_true(value));
    }
}

static json_t *map_to_json(const msgpack_object_map *map)
{
    json_t *object = json_object();
    wire_buffer name = {0};
    for (size_t i = 0; object && i < map->size; i++) {
        const wire_value *key = &map->ptr[i].key;
        name.size = 0;
        if (key->type == MSGPACK_OBJECT_STR)
            wire_put_raw(&name, key->via.str.ptr, key->via.str.size);
        else
            wire_json_text(key, &name);
        json_t *member = wire_to_json(&map->ptr[i].val);
        if (json_object_set_new_nocheck(object, buffer_text(&name), member) != 0 || name.failed) {
            json_decref(object);
            object = NULL;
        }
    }
    wire_buffer_free(&name);
    return object;
}

static json_t *list_to_json(const wire_value *value)
{
    bool bin = value->type == MSGPACK_OBJECT_BIN;
    size_t count = bin ? value->via.bin.size : value->via.array.size;
    json_t *array = json_array();
    for (size_t i = 0; array && i < count; i++) {
        json_t *item = bin ? json_integer((uint8_t)value->via.bin.ptr[i])
                           : wire_to_json(&value->via.array.ptr[i]);
        if (json_array_append_new(array, item) != 0) {
            json_decref(array);
            array = NULL;
        }
    }
    return array;
}

json_t *wire_to_json(const wire_value *value)
{
    switch (value ? value->type : MSGPACK_OBJECT_NIL) {
    case MSGPACK_OBJECT_BOOLEAN:
        return json_boolean(value->via.boolean);
    case MSGPACK_OBJECT_POSITIVE_INTEGER:
        return value->via.u64 <= INT64_MAX ? json_integer((json_int_t)value->via.u64)
                                           : json_sprintf("%" PRIu64, value->via.u64);
    case MSGPACK_OBJECT_NEGATIVE_INTEGER:
        return json_integer(value->via.i64);
    case MSGPACK_OBJECT_FLOAT32:
    case MSGPACK_OBJECT_FLOAT64:
        return isfinite(value->via.f64) ? json_real(value->via.f64) : json_null();
    case MSGPACK_OBJECT_STR:
        return json_stringn_nocheck(value->via.str.size ? value->via.str.ptr : "",
                                    value->via.str.size);
    case MSGPACK_OBJECT_BIN:
    case MSGPACK_OBJECT_ARRAY:
        return list_to_json(value);
    case MSGPACK_OBJECT_MAP:
        return map_to_json(&value->via.map);
    default:
        return json_null();
    }
}

/* ---- Writing ---- */

/* Reads one UTF-8 character, or takes one byte and gives NO_CHARACTER. */
static uint32_t next_character(wire_bytes text, size_t *at)
{
    static const uint32_t least[] = {0, 0x80, 0x800, 0x10000};
    uint8_t lead = (uint8_t)text.data[(*at)++];
    if (lead < 0x80)
        return lead;
    size_t more = lead >= 0xf0 ? 3 : lead >= 0xe0 ? 2 : 1;
    if (lead < 0xc0 || lead > 0xf4 || more > text.size - *at)
        return NO_CHARACTER;
    uint32_t code = lead & (0x3fU >> more);
    for (size_t i = 0; i < more; i++) {
        uint8_t byte = (uint8_t)text.data[*at + i];
        if ((byte & 0xc0) != 0x80)
            return NO_CHARACTER;
        code = code << 6 | (byte & 0x3f);
    }
    if (code < least[more] || code > 0x10ffff || (code >= 0xd800 && code <= 0xdfff))
        return NO_CHARACTER;
    *at += more;
    return code;
}

static bool commands_a_terminal(uint32_t code)
{
    return code < 0x20 || (code >= 0x7f && code < 0xa0) || (code >= 0x2028 && code <= 0x202e) ||
           (code >= 0x2066 && code <= 0x2069);
}

void write_escaped(wire_bytes text, const char *quoted, wire_buffer *out)
{
    size_t plain_from = 0;
    for (size_t at = 0; at < text.size;) {
        size_t start = at;
        uint32_t code = next_character(text, &at);
        char escape[16];
        if (code == '\n' || code == '\t')
            snprintf(escape, sizeof escape, "\\%c", code == '\n' ? 'n' : 't');
        else if (code == NO_CHARACTER || commands_a_terminal(code))
            snprintf(escape, sizeof escape, "\\u%04x", code == NO_CHARACTER ? 0xfffd : code);
        else if (code < 0x80 && strchr(quoted, (int)code))
            snprintf(escape, sizeof escape, "\\%c", (int)code);
        else
            continue;
        wire_put_raw(out, text.data + plain_from, start - plain_from);
        buffer_append(out, escape);
        plain_from = at;
    }
    if (plain_from < text.size)
        wire_put_raw(out, text.data + plain_from, text.size - plain_from);
}

static void write_string(const char *text, size_t size, wire_buffer *out)
{
    buffer_append(out, "\"");
    write_escaped((wire_bytes){text, size}, "\"\\", out);
    buffer_append(out, "\"");
}

static void write_number(const json_t *value, wire_buffer *out)
{
    char digits[40];
    if (json_is_integer(value)) {
        snprintf(digits, sizeof digits, "%" JSON_INTEGER_FORMAT, json_integer_value(value));
    } else {
        double number = json_real_value(value);
        for (int precision = 15; precision <= 17; precision++) {
            snprintf(digits, sizeof digits, "%.*g", precision, number);
            if (strtod(digits, NULL) == number)
                break;
        }
        /* The game's locale may have another decimal point. */
        char *comma = strchr(digits, ',');
        if (comma)
            *comma = '.';
    }
    buffer_append(out, digits);
}

static void write_value(const json_t *value, wire_buffer *out)
{
    const char *key, *separator = "";
    json_t *member;
    size_t index;
    if (json_is_object(value)) {
        buffer_append(out, "{");
        json_object_foreach ((json_t *)value, key, member) {
            buffer_append(out, separator);
            write_string(key, strlen(key), out);
            buffer_append(out, ":");
            write_value(member, out);
            separator = ",";
        }
        buffer_append(out, "}");
    } else if (json_is_array(value)) {
        buffer_append(out, "[");
        json_array_foreach (value, index, member) {
            buffer_append(out, index ? "," : "");
            write_value(member, out);
        }
        buffer_append(out, "]");
    } else if (json_is_string(value)) {
        write_string(json_string_value(value), json_string_length(value), out);
    } else if (json_is_number(value)) {
        write_number(value, out);
    } else {
        buffer_append(out, json_is_true(value) ? "true" : json_is_false(value) ? "false" : "null");
    }
}

void write_json(const json_t *value, wire_buffer *text)
{
    write_value(value, text);
    (void)buffer_text(text);
}

void wire_json_text(const wire_value *value, wire_buffer *text)
{
    json_t *json = wire_to_json(value);
    text->failed |= !json;
    write_json(json, text);
    json_decref(json);
}
