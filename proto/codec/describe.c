#include "proto/codec/describe.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

/* The length of the character at the start of `text`, or 0 if it is not valid UTF-8. */
static size_t character_length(const char *text, size_t size)
{
    static const uint32_t min[] = {0, 0, 0x80, 0x800, 0x10000};
    const uint8_t *bytes = (const uint8_t *)text;
    if (bytes[0] < 0x80)
        return 1;
    size_t length = bytes[0] >= 0xf0 ? 4 : bytes[0] >= 0xe0 ? 3 : 2;
    if (bytes[0] < 0xc0 || bytes[0] > 0xf4 || length > size)
        return 0;
    uint32_t code = bytes[0] & (0x7fU >> length);
    for (size_t i = 1; i < length; i++) {
        if ((bytes[i] & 0xc0) != 0x80)
            return 0;
        code = code << 6 | (bytes[i] & 0x3f);
    }
    bool is_surrogate = code >= 0xd800 && code <= 0xdfff;
    return code < min[length] || code > 0x10ffff || is_surrogate ? 0 : length;
}

bool text_is_utf8(const char *text, size_t size)
{
    for (size_t at = 0, length; at < size; at += length) {
        length = character_length(text + at, size - at);
        if (length == 0)
            return false;
    }
    return true;
}

static bool is_full(const description *out)
{
    return out->length == sizeof out->text;
}

/* A piece goes in whole or not at all, and the first that does not fit becomes "...". */
PRINTF_LIKE(2) static void add(description *out, const char *format, ...)
{
    if (is_full(out))
        return;
    size_t room = sizeof out->text - sizeof "..." - out->length;
    va_list arguments;
    va_start(arguments, format);
    size_t length = (size_t)vsnprintf(out->text + out->length, room + 1, format, arguments);
    va_end(arguments);
    if (length <= room) {
        out->length += length;
        return;
    }
    memcpy(out->text + out->length, "...", sizeof "...");
    out->length = sizeof out->text;
}

static void add_text(description *out, const char *text, size_t size)
{
    for (size_t at = 0; at < size && !is_full(out);) {
        size_t length = character_length(text + at, size - at);
        uint8_t lead = (uint8_t)text[at];
        if (length == 0 || lead < 0x20 || lead == 0x7f ||
            (lead == 0xc2 && (uint8_t)text[at + 1] < 0xa0)) {
            add(out, "\\x%02x", lead);
            at++;
        } else {
            add(out, "%.*s", (int)length, text + at);
            at += length;
        }
    }
}

static void add_value(description *out, const wire_value *value)
{
    switch (value ? value->type : MSGPACK_OBJECT_NIL) {
    case MSGPACK_OBJECT_BOOLEAN:
        add(out, "%s", value->via.boolean ? "true" : "false");
        break;
    case MSGPACK_OBJECT_POSITIVE_INTEGER:
        add(out, "%" PRIu64, value->via.u64);
        break;
    case MSGPACK_OBJECT_NEGATIVE_INTEGER:
        add(out, "%" PRId64, value->via.i64);
        break;
    case MSGPACK_OBJECT_FLOAT32:
    case MSGPACK_OBJECT_FLOAT64:
        add(out, "%.15g", value->via.f64);
        break;
    case MSGPACK_OBJECT_STR:
        add(out, "\"");
        add_text(out, value->via.str.ptr, value->via.str.size);
        add(out, "\"");
        break;
    case MSGPACK_OBJECT_BIN:
        add(out, "a bin of %" PRIu32 " bytes", value->via.bin.size);
        break;
    case MSGPACK_OBJECT_ARRAY:
        add(out, "[");
        for (size_t i = 0; i < value->via.array.size && !is_full(out); i++) {
            add(out, "%s", i > 0 ? ", " : "");
            add_value(out, &value->via.array.ptr[i]);
        }
        add(out, "]");
        break;
    case MSGPACK_OBJECT_MAP:
        add(out, "a map");
        break;
    default:
        add(out, "nil");
    }
}

description describe_value(const wire_value *value)
{
    description out = {0};
    add_value(&out, value);
    return out;
}

description describe_text(const char *text, size_t size)
{
    description out = {0};
    add_text(&out, text, size);
    return out;
}
