/* A stream of bytes that is either being written or being read.
 *
 * A code_* function writes its value and returns it, or ignores it and returns the one read. So one
 * function is both a format's encoder and its decoder, and the two cannot drift apart:
 *
 *     hit.time = code_i32(bytes, hit.time, 0);
 *
 * No call fails. The stream remembers its first fault, and reads zeros once it has run out. */
#ifndef STORE_FORMAT_STREAM_H
#define STORE_FORMAT_STREAM_H

#include "store/format/arena.h"
#include "store/tick.h"

#define VARINT_MAX_BYTES 10

typedef enum fault { FAULT_NONE, FAULT_UNSOUND, FAULT_MEMORY } fault;

/* A zeroed one is empty, and for writing. */
typedef struct stream {
    uint8_t *data;
    size_t at;
    size_t size; /* what can be read, or the room for writing */
    bool reading;
    fault fault;
    arena *memory; /* for the lists and text that are read */
} stream;

stream stream_reading(store_bytes bytes, arena *memory);
/* Empties one that is for writing. */
void stream_rewind(stream *bytes);
void stream_free(stream *bytes);
bool stream_grow(stream *bytes, size_t more);

static inline bool stream_reserve(stream *bytes, size_t more)
{
    return bytes->size - bytes->at >= more || stream_grow(bytes, more);
}

static inline store_bytes stream_written(const stream *bytes)
{
    return (store_bytes){bytes->data, bytes->at};
}

static inline void stream_fail(stream *bytes, fault cause)
{
    if (!bytes->fault)
        bytes->fault = cause;
}

/* Returns `holds`. If it does not, the stream is unsound. */
static inline bool stream_require(stream *bytes, bool holds)
{
    if (!holds)
        stream_fail(bytes, FAULT_UNSOUND);
    return holds;
}

/* Its fault. One that was read and has bytes left over is unsound. */
fault stream_finish(const stream *bytes);

uint64_t stream_read_long(stream *bytes);

/* Seven bits a byte, least first. */
static inline uint64_t code_uint(stream *bytes, uint64_t value)
{
    if (bytes->reading) {
        if (bytes->at < bytes->size && bytes->data[bytes->at] < 0x80)
            return bytes->data[bytes->at++];
        return stream_read_long(bytes);
    }
    if (!stream_reserve(bytes, VARINT_MAX_BYTES))
        return value;
    uint8_t *out = bytes->data + bytes->at;
    size_t at = bytes->at + 1;
    uint64_t rest = value;
    for (; rest >= 0x80; rest >>= 7, at++)
        *out++ = (uint8_t)(rest | 0x80);
    *out = (uint8_t)rest;
    bytes->at = at;
    return value;
}

static inline uint64_t code_at_most(stream *bytes, uint64_t value, uint64_t most)
{
    value = code_uint(bytes, value);
    return stream_require(bytes, value <= most) ? value : 0;
}

static inline uint32_t code_u32(stream *bytes, uint32_t value)
{
    return (uint32_t)code_at_most(bytes, value, UINT32_MAX);
}

static inline bool code_bool(stream *bytes, bool value)
{
    return code_at_most(bytes, value, 1);
}

/* As its difference from `near`, which wraps: 0, -1, 1, -2 are coded as 0, 1, 2, 3. */
static inline uint64_t code_near(stream *bytes, uint64_t value, uint64_t near)
{
    uint64_t change = value - near;
    uint64_t folded = code_uint(bytes, change << 1 ^ (0 - (change >> 63)));
    return near + (folded >> 1 ^ (0 - (folded & 1)));
}

static inline int32_t code_i32(stream *bytes, int32_t value, int32_t near)
{
    return (int32_t)code_near(bytes, (uint64_t)(int64_t)value, (uint64_t)(int64_t)near);
}

static inline collide_vec code_vec(stream *bytes, collide_vec value, collide_vec near)
{
    value.x = code_i32(bytes, value.x, near.x);
    value.y = code_i32(bytes, value.y, near.y);
    return value;
}

/* An id that is not below `least`, as the gap between them. */
static inline uint64_t code_rising(stream *bytes, uint64_t id, uint64_t least)
{
    return least + code_at_most(bytes, id - least, COLLIDE_MAX_ID - least);
}

#define ORIGIN ((collide_vec){0, 0})

static inline bool vec_equal(collide_vec a, collide_vec b)
{
    return (a.x == b.x) & (a.y == b.y);
}

/* Any finite number, bit for bit. Round ones are short. */
double code_double(stream *bytes, double value);
int64_t code_intent_axis(stream *bytes, int64_t fine, int64_t near);
collide_vec code_normal(stream *bytes, collide_vec normal);

/* What is read points into the stream. */
const void *code_raw(stream *bytes, const void *data, size_t size);
store_bytes code_bytes(stream *bytes, store_bytes value);
/* Or NULL. */
const char *code_text(stream *bytes, const char *text, size_t most_bytes);

/* Codes one item, which takes at least a byte. `previous` is the item before, or NULL. An item that
 * is being read starts as zeros. */
typedef void item_coder(stream *bytes, void *item, const void *previous);

/* Codes a count and the items. `items` is the address of the list's pointer. */
void code_items(stream *bytes, void *items, size_t *count, size_t item_size, item_coder *code);

#define code_list(bytes, list, code) \
    code_items((bytes), &(list)->items, &(list)->count, sizeof *(list)->items, (code))

/* Ids in any order. Close ones are short. */
void code_ids(stream *bytes, collide_ids *ids);

#endif
