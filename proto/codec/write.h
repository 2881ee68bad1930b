/* Writes msgpack into a growing buffer. No call fails: if memory runs short the buffer remembers
 * it, so check `failed` once at the end. */
#ifndef PROTO_CODEC_WRITE_H
#define PROTO_CODEC_WRITE_H

#include "proto/codec/read.h"

/* A zeroed one is empty. `data` is from malloc. */
typedef struct wire_buffer {
    char *data;
    size_t size, capacity;
    bool failed;
} wire_buffer;

void wire_buffer_free(wire_buffer *buffer);

/* Makes room for `size` more bytes, so that a large message is not moved as it grows. */
bool wire_reserve(wire_buffer *buffer, size_t size);

void wire_put_nil(wire_buffer *out);
void wire_put_bool(wire_buffer *out, bool value);
void wire_put_uint(wire_buffer *out, uint64_t value);
void wire_put_int(wire_buffer *out, int64_t value);
/* An integer if it is a whole number of 32 bits, and otherwise a float64. */
void wire_put_number(wire_buffer *out, double value);
/* Always a float64. */
void wire_put_float(wire_buffer *out, double value);
/* [x, y] */
void wire_put_pair(wire_buffer *out, double x, double y);
void wire_put_text(wire_buffer *out, const char *text);
void wire_put_sized_text(wire_buffer *out, const char *text, size_t size);
/* 16 lower-case hex digits. */
void wire_put_hash(wire_buffer *out, uint64_t hash);
void wire_put_bin(wire_buffer *out, const void *bytes, size_t size);
/* A bin for the caller to fill, at any alignment. NULL if memory is short. */
char *wire_put_blank_bin(wire_buffer *out, size_t size);
/* Bytes that are msgpack already. */
void wire_put_raw(wire_buffer *out, const void *bytes, size_t size);
void wire_put_value(wire_buffer *out, const wire_value *value);
void wire_put_ids(wire_buffer *out, collide_ids ids);

/* Headers, for when the count is known. Its items, or keys and values, follow. */
void wire_put_array(wire_buffer *out, size_t count);
void wire_put_map(wire_buffer *out, size_t count);

/* A map or list that counts its entries as they come, and needs no closing:
 *
 *     wire_map reply = wire_begin_map(&buffer);
 *     wire_put_uint(wire_key(&reply, "tick"), 7);
 *     wire_list ids = wire_begin_list(wire_key(&reply, "ids"));
 *     wire_put_uint(wire_item(&ids), 1);
 */
typedef struct wire_map {
    wire_buffer *buffer;
    size_t header_at;
} wire_map;

typedef struct wire_list {
    wire_buffer *buffer;
    size_t header_at;
} wire_list;

wire_map wire_begin_map(wire_buffer *out);
wire_buffer *wire_key(const wire_map *map, const char *key);
wire_list wire_begin_list(wire_buffer *out);
wire_buffer *wire_item(const wire_list *list);

#endif
