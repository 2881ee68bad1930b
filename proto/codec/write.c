#include "proto/codec/write.h"

#include "proto/base/array.h"

#include <arpa/inet.h>
#include <math.h>
#include <string.h>

enum { MIN_CAPACITY = 256, LEAD_ARRAY32 = 0xdd, LEAD_MAP32 = 0xdf };

void wire_buffer_free(wire_buffer *buffer)
{
    free(buffer->data);
    *buffer = (wire_buffer){0};
}

bool wire_reserve(wire_buffer *buffer, size_t size)
{
    if (size > buffer->capacity - buffer->size && !buffer->failed)
        buffer->failed = !array_grow(&buffer->data, &buffer->capacity,
                                     buffer->size + size + MIN_CAPACITY, 1, NULL);
    return !buffer->failed;
}

static inline int append(void *target, const char *bytes, size_t size)
{
    wire_buffer *buffer = target;
    if (size > 0 && (size <= buffer->capacity - buffer->size || wire_reserve(buffer, size))) {
        memcpy(buffer->data + buffer->size, bytes, size);
        buffer->size += size;
    }
    return 0;
}

#define PACKER(out) (&(msgpack_packer){.data = (out), .callback = append})

void wire_put_raw(wire_buffer *out, const void *bytes, size_t size)
{
    append(out, bytes, size);
}

void wire_put_nil(wire_buffer *out)
{
    msgpack_pack_nil(PACKER(out));
}

void wire_put_bool(wire_buffer *out, bool value)
{
    if (value)
        msgpack_pack_true(PACKER(out));
    else
        msgpack_pack_false(PACKER(out));
}

void wire_put_uint(wire_buffer *out, uint64_t value)
{
    msgpack_pack_uint64(PACKER(out), value);
}

void wire_put_int(wire_buffer *out, int64_t value)
{
    msgpack_pack_int64(PACKER(out), value);
}

void wire_put_number(wire_buffer *out, double value)
{
    /* Past 32 bits an integer would reach JavaScript as a BigInt. */
    if (fabs(value) < 0x1p31 && value == (int32_t)value)
        msgpack_pack_int32(PACKER(out), (int32_t)value);
    else
        msgpack_pack_double(PACKER(out), value);
}

void wire_put_float(wire_buffer *out, double value)
{
    msgpack_pack_double(PACKER(out), value);
}

void wire_put_pair(wire_buffer *out, double x, double y)
{
    wire_put_array(out, 2);
    wire_put_number(out, x);
    wire_put_number(out, y);
}

void wire_put_sized_text(wire_buffer *out, const char *text, size_t size)
{
    msgpack_pack_str(PACKER(out), size);
    append(out, text, size);
}

void wire_put_text(wire_buffer *out, const char *text)
{
    wire_put_sized_text(out, text, strlen(text));
}

void wire_put_hash(wire_buffer *out, uint64_t hash)
{
    char digits[16];
    for (size_t i = sizeof digits; i-- > 0; hash >>= 4)
        digits[i] = "0123456789abcdef"[hash & 0xf];
    wire_put_sized_text(out, digits, sizeof digits);
}

void wire_put_bin(wire_buffer *out, const void *bytes, size_t size)
{
    msgpack_pack_bin(PACKER(out), size);
    append(out, bytes, size);
}

char *wire_put_blank_bin(wire_buffer *out, size_t size)
{
    msgpack_pack_bin(PACKER(out), size);
    if (!wire_reserve(out, size))
        return NULL;
    out->size += size;
    return out->data + out->size - size;
}

void wire_put_value(wire_buffer *out, const wire_value *value)
{
    if (value && value->type == WIRE_UNPARSED)
        wire_put_raw(out, value->via.ext.ptr, value->via.ext.size);
    else
        msgpack_pack_object(PACKER(out), value ? *value : (wire_value){0});
}

void wire_put_ids(wire_buffer *out, collide_ids ids)
{
    wire_put_array(out, ids.count);
    for (size_t i = 0; i < ids.count; i++)
        wire_put_uint(out, ids.items[i]);
}

void wire_put_array(wire_buffer *out, size_t count)
{
    msgpack_pack_array(PACKER(out), count);
}

void wire_put_map(wire_buffer *out, size_t count)
{
    msgpack_pack_map(PACKER(out), count);
}

/* A header in its widest form, so that any count can be written into it later. */
static size_t put_open_header(wire_buffer *out, uint8_t lead)
{
    size_t at = out->size;
    wire_put_raw(out, (uint8_t[]){lead, 0, 0, 0, 0}, 5);
    return at;
}

static void count_entry(wire_buffer *out, size_t header_at)
{
    if (out->failed)
        return;
    uint32_t count;
    memcpy(&count, out->data + header_at + 1, sizeof count);
    count = htonl(ntohl(count) + 1);
    memcpy(out->data + header_at + 1, &count, sizeof count);
}

wire_map wire_begin_map(wire_buffer *out)
{
    return (wire_map){out, put_open_header(out, LEAD_MAP32)};
}

wire_buffer *wire_key(const wire_map *map, const char *key)
{
    count_entry(map->buffer, map->header_at);
    wire_put_text(map->buffer, key);
    return map->buffer;
}

wire_list wire_begin_list(wire_buffer *out)
{
    return (wire_list){out, put_open_header(out, LEAD_ARRAY32)};
}

wire_buffer *wire_item(const wire_list *list)
{
    count_entry(list->buffer, list->header_at);
    return list->buffer;
}
