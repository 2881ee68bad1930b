#include "proto/codec/read.h"

#include "proto/codec/describe.h"
#include "proto/codec/suggest.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#define FLOATS_ARE_WHOLE_BELOW 0x1p53

collide_status wire_expected(const wire_value *value, collide_error *error, const char *format, ...)
{
    char expected[256];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(expected, sizeof expected, format, arguments);
    va_end(arguments);
    description got = describe_value(value);
    return refuse(error, COLLIDE_INVALID, "must be %s, got %s", expected, got.text);
}

collide_status wire_in_field(collide_status status, const char *name, collide_error *error)
{
    if (status == COLLIDE_OK || !error)
        return status;
    error_within(error, "%s", name);
    if (strncmp(error->message, "must ", strlen("must ")) == 0) {
        collide_error bare = *error;
        error_write(error, bare.code, "%s %s", bare.path, bare.message);
        memcpy(error->path, bare.path, sizeof error->path);
    }
    return status;
}

collide_status wire_in_item(collide_status status, size_t index, collide_error *error)
{
    if (status != COLLIDE_OK)
        error_within(error, "[%zu]", index);
    return status;
}

/* ---- Maps ---- */

bool wire_is_text(const wire_value *value, const char *text)
{
    if (!value || value->type != MSGPACK_OBJECT_STR)
        return false;
    const msgpack_object_str *given = &value->via.str;
    for (size_t i = 0; i < given->size; i++)
        if (text[i] != given->ptr[i] || text[i] == '\0')
            return false;
    return text[given->size] == '\0';
}

bool wire_is_false(const wire_value *value)
{
    return value && value->type == MSGPACK_OBJECT_BOOLEAN && !value->via.boolean;
}

static const wire_value *unless_nil(const wire_value *value)
{
    return value->type == MSGPACK_OBJECT_NIL ? NULL : value;
}

const wire_value *wire_get_sized(const wire_value *map, const char *key, size_t size)
{
    if (!map || map->type != MSGPACK_OBJECT_MAP)
        return NULL;
    const msgpack_object_kv *entry = map->via.map.ptr;
    for (size_t left = map->via.map.size; left > 0; left--, entry++)
        if (entry->key.type == MSGPACK_OBJECT_STR && entry->key.via.str.size == size &&
            memcmp(entry->key.via.str.ptr, key, size) == 0)
            return unless_nil(&entry->val);
    return NULL;
}

/* The row itself, or the first of the table that it leads on to; NULL at the very end. */
static const wire_field *row_at(const wire_field *row)
{
    while (row && !row->name)
        row = row->more;
    return row;
}

static collide_status refuse_key(const wire_value *key, const wire_field *fields,
                                 collide_error *error)
{
    if (key->type != MSGPACK_OBJECT_STR) {
        description got = describe_value(key);
        return refuse(error, COLLIDE_INVALID, "keys must be strings, got %s", got.text);
    }
    suggestion best = {.typed = key->via.str.ptr, .size = key->via.str.size};
    for (const wire_field *row = row_at(fields); row; row = row_at(row + 1))
        suggestion_offer(&best, row->name);
    description name = describe_text(best.typed, best.size);
    error_write(error, COLLIDE_INVALID, "unknown field \"%s\"; did you mean \"%s\"?", name.text,
                best.nearest ? best.nearest : "");
    return wire_in_field(COLLIDE_INVALID, name.text, error);
}

collide_status wire_read_fields(const wire_value *map, const wire_field *fields,
                                const wire_value **found, collide_error *error)
{
    bool is_map = map && map->type == MSGPACK_OBJECT_MAP;
    if (!is_map && !(map && map->type == MSGPACK_OBJECT_ARRAY && map->via.array.size == 0))
        return wire_expected(map, error, "a map");

    uint64_t seen = 0, present = 0;
    for (size_t i = 0; is_map && i < map->via.map.size; i++) {
        const msgpack_object_kv *entry = &map->via.map.ptr[i];
        const wire_field *row = row_at(fields);
        unsigned index = 0;
        for (; row && !wire_is_text(&entry->key, row->name); row = row_at(row + 1))
            index++;
        if (!row)
            return refuse_key(&entry->key, fields, error);
        if (seen >> index & 1)
            return wire_in_field(refuse(error, COLLIDE_INVALID, "must be given only once"),
                                 row->name, error);
        seen |= UINT64_C(1) << index;
        present |= (uint64_t)(unless_nil(&entry->val) != NULL) << index;
        if (found)
            found[index] = &entry->val;
    }

    unsigned index = 0;
    for (const wire_field *row = row_at(fields); row; row = row_at(row + 1), index++) {
        if (present >> index & 1)
            continue;
        if (row->required)
            return wire_in_field(refuse(error, COLLIDE_INVALID, "must be given"), row->name, error);
        if (found)
            found[index] = NULL;
    }
    return COLLIDE_OK;
}

/* ---- Numbers ---- */

bool wire_as_number(const wire_value *value, double *out)
{
    switch (value ? value->type : MSGPACK_OBJECT_NIL) {
    case MSGPACK_OBJECT_POSITIVE_INTEGER:
        *out = (double)value->via.u64;
        return true;
    case MSGPACK_OBJECT_NEGATIVE_INTEGER:
        *out = (double)value->via.i64;
        return true;
    case MSGPACK_OBJECT_FLOAT32:
    case MSGPACK_OBJECT_FLOAT64:
        *out = value->via.f64 + 0.0; /* turns -0 into 0 */
        return isfinite(*out);
    default:
        return false;
    }
}

static bool as_uint(const wire_value *value, uint64_t *out)
{
    if (value->type == MSGPACK_OBJECT_POSITIVE_INTEGER) {
        *out = value->via.u64;
        return true;
    }
    double number;
    if (!wire_as_number(value, &number) || number < 0 || number >= FLOATS_ARE_WHOLE_BELOW)
        return false;
    *out = (uint64_t)number;
    return (double)*out == number;
}

collide_status wire_read_uint(const wire_value *value, uint64_t min, uint64_t max, uint64_t *out,
                              collide_error *error)
{
    if (!value)
        return COLLIDE_OK;
    uint64_t number;
    if (!as_uint(value, &number) || number < min || number > max)
        return wire_expected(value, error, "a whole number from %" PRIu64 " to %" PRIu64, min, max);
    *out = number;
    return COLLIDE_OK;
}

collide_status wire_read_u32(const wire_value *value, uint32_t *out, collide_error *error)
{
    uint64_t number = 0;
    TRY(wire_read_uint(value, 0, UINT32_MAX, &number, error));
    if (value)
        *out = (uint32_t)number;
    return COLLIDE_OK;
}

collide_status wire_read_id(const wire_value *value, uint64_t *out, collide_error *error)
{
    if (wire_read_uint(value, 0, COLLIDE_MAX_ID, out, NULL) != COLLIDE_OK)
        return wire_expected(value, error,
                             "a whole number from 0 to 2^63 - 1 (as a float, below 2^53)");
    return COLLIDE_OK;
}

collide_status wire_read_number(const wire_value *value, double min, double max, double *out,
                                collide_error *error)
{
    if (!value)
        return COLLIDE_OK;
    double number;
    if (wire_as_number(value, &number) && number >= min && number <= max) {
        *out = number;
        return COLLIDE_OK;
    }
    if (max >= DBL_MAX)
        return wire_expected(value, error, "a finite number, at least %.15g", min);
    return wire_expected(value, error, "a number from %.15g to %.15g", min, max);
}

collide_status wire_read_numbers(const wire_value *value, size_t count, const char *shape,
                                 double *out, collide_error *error)
{
    if (!value)
        return COLLIDE_OK;
    bool good = value->type == MSGPACK_OBJECT_ARRAY && value->via.array.size == count;
    for (size_t i = 0; good && i < count; i++)
        good = wire_as_number(&value->via.array.ptr[i], &out[i]);
    return good ? COLLIDE_OK : wire_expected(value, error, "%s, in finite numbers", shape);
}

collide_status wire_read_bool(const wire_value *value, bool *out, collide_error *error)
{
    if (!value)
        return COLLIDE_OK;
    if (value->type != MSGPACK_OBJECT_BOOLEAN)
        return wire_expected(value, error, "true or false");
    *out = value->via.boolean;
    return COLLIDE_OK;
}

/* ---- Text ---- */

bool wire_as_bytes(const wire_value *value, wire_bytes *out)
{
    if (value && value->type == MSGPACK_OBJECT_BIN)
        *out = (wire_bytes){value->via.bin.ptr, value->via.bin.size};
    else if (value && value->type == MSGPACK_OBJECT_STR)
        *out = (wire_bytes){value->via.str.ptr, value->via.str.size};
    else
        return false;
    return true;
}

collide_status wire_read_text(const wire_value *value, size_t max_bytes, wire_bytes *out,
                              collide_error *error)
{
    if (!value)
        return COLLIDE_OK;
    const msgpack_object_str *text = &value->via.str;
    if (value->type != MSGPACK_OBJECT_STR || text->size > max_bytes ||
        !text_is_utf8(text->ptr, text->size))
        return wire_expected(value, error, "UTF-8 text of at most %zu bytes", max_bytes);
    if (memchr(text->ptr, '\0', text->size))
        return wire_expected(value, error, "text with no NUL character");
    *out = (wire_bytes){text->ptr, text->size};
    return COLLIDE_OK;
}

collide_status wire_read_string(const wire_value *value, char *out, size_t size,
                                collide_error *error)
{
    wire_bytes text = {0};
    TRY(wire_read_text(value, size - 1, &text, error));
    if (text.data) {
        memcpy(out, text.data, text.size);
        out[text.size] = '\0';
    }
    return COLLIDE_OK;
}

collide_status wire_read_choice(const wire_value *value, const char *const *names, unsigned *out,
                                collide_error *error)
{
    if (!value)
        return COLLIDE_OK;
    for (unsigned i = 0; names[i]; i++) {
        if (*names[i] && wire_is_text(value, names[i])) {
            *out = i;
            return COLLIDE_OK;
        }
    }

    char choices[224] = "";
    size_t length = 0;
    for (unsigned i = 0; names[i] && length < sizeof choices; i++)
        if (*names[i])
            length += (size_t)snprintf(choices + length, sizeof choices - length, "%s%s",
                                       length > 0 ? ", " : "", names[i]);
    return wire_expected(value, error, "one of %s", choices);
}

collide_status wire_read_hash(const wire_value *value, uint64_t *out, collide_error *error)
{
    /* Each digit's value plus 1. */
    static const uint8_t digits[256] = {
        ['0'] = 1, 2,  3,  4,  5,  6,          7,  8,  9,  10, ['a'] = 11,
        12,        13, 14, 15, 16, ['A'] = 11, 12, 13, 14, 15, 16,
    };
    if (!value)
        return COLLIDE_OK;
    wire_bytes text = {0};
    bool is_hex =
        value->type == MSGPACK_OBJECT_STR && wire_as_bytes(value, &text) && text.size == 16;
    uint64_t hash = 0;
    for (size_t i = 0; is_hex && i < text.size; i++) {
        unsigned digit = digits[(uint8_t)text.data[i]];
        is_hex = digit > 0;
        hash = hash << 4 | (digit - 1);
    }
    if (!is_hex)
        return wire_expected(value, error, "16 hex digits");
    *out = hash;
    return COLLIDE_OK;
}

/* ---- Lists ---- */

collide_status wire_read_list(const wire_value *value, wire_values *out, collide_error *error)
{
    if (!value)
        return COLLIDE_OK;
    if (value->type == MSGPACK_OBJECT_ARRAY)
        *out = (wire_values){value->via.array.ptr, value->via.array.size};
    else if (value->type == MSGPACK_OBJECT_MAP && value->via.map.size == 0)
        *out = (wire_values){0};
    else
        return wire_expected(value, error, "a list");
    return COLLIDE_OK;
}

collide_status wire_read_ids(const wire_value *value, wire_document *arena, collide_ids *out,
                             collide_error *error)
{
    if (!value)
        return COLLIDE_OK;
    wire_values list = {0};
    TRY(wire_read_list(value, &list, error));
    uint64_t *ids = wire_allocate(arena, list.count, sizeof *ids);
    if (!ids)
        return out_of_memory(error);
    for (size_t i = 0; i < list.count; i++)
        TRY(wire_in_item(wire_read_id(&list.items[i], &ids[i], error), i, error));
    *out = (collide_ids){ids, list.count};
    return COLLIDE_OK;
}

collide_status wire_read_maps(const wire_value *value, wire_values *out, collide_error *error)
{
    TRY(wire_read_list(value, out, error));
    for (size_t i = 0; value && i < out->count; i++) {
        const wire_value *item = &out->items[i];
        if (item->type != MSGPACK_OBJECT_MAP || item->via.map.size == 0)
            return wire_in_item(wire_expected(item, error, "a map that is not empty"), i, error);
    }
    return COLLIDE_OK;
}
