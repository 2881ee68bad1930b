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

#include "proto/base/arena.h"
#include "proto/model/hash.h"
#include "store/format/tick.h"

#include <endian.h>
#include <math.h>
#include <string.h>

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

/* The same memory with room for `wanted` bytes, or none if memory is short. */
stream stream_grown(uint8_t *data, size_t size, size_t wanted);

static inline void stream_fail(stream *bytes, fault cause)
{
    if (!bytes->fault)
        bytes->fault = cause;
}

static inline bool stream_reserve(stream *bytes, size_t more)
{
    if (__builtin_expect(bytes->size - bytes->at < more, 0)) {
        stream grown = stream_grown(bytes->data, bytes->size, bytes->at + more);
        if (!grown.data) {
            stream_fail(bytes, FAULT_MEMORY);
            return false;
        }
        bytes->data = grown.data;
        bytes->size = grown.size;
    }
    return true;
}

static inline store_bytes stream_written(const stream *bytes)
{
    return (store_bytes){bytes->data, bytes->at};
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

/* For a function that codes long lists: calls code(bytes, ...) on a copy of the stream that no
 * stored byte can alias, compiled once for each direction. Mark the function STREAM_LOOP. */
#define STREAM_LOOP __attribute__((flatten))
#define CODE_IN_REGISTERS(bytes, code, ...) \
    do {                                    \
        stream copy = *(bytes);             \
        if (copy.reading) {                 \
            copy.reading = true;            \
            code(&copy, __VA_ARGS__);       \
        } else {                            \
            copy.reading = false;           \
            code(&copy, __VA_ARGS__);       \
        }                                   \
        *(bytes) = copy;                    \
    } while (0)

typedef struct varint {
    uint64_t value;
    size_t size; /* 0 if it does not end */
} varint;

varint varint_get(const uint8_t *data, size_t at, size_t size);

/* Returns its length. Lengths are a toss-up, so eight bytes are made with no branch. */
static inline size_t varint_put(uint8_t out[VARINT_MAX_BYTES], uint64_t value)
{
    const uint64_t more = UINT64_C(0x8080808080808080);
    size_t size = (size_t)(70 - __builtin_clzll(value | 1)) * 37 >> 8; /* divided by 7 */
    uint64_t spread = (value & 0xfffffff) | (value << 4 & UINT64_C(0x0fffffff00000000));
    spread += (spread & UINT64_C(0x0fffc0000fffc000)) * 3;
    spread += spread & UINT64_C(0x3f803f803f803f80);
    if (size > 8) {
        out[8] = (uint8_t)(value >> 56); /* its top bit also says whether a tenth follows */
        out[9] = 1;
    }
    spread = htole64(spread | (size > 8 ? more : more >> 8 >> 8 * (8 - size)));
    memcpy(out, &spread, sizeof spread);
    return size;
}

/* Seven bits a byte, least first. */
static inline uint64_t code_uint(stream *bytes, uint64_t value)
{
    if (bytes->reading) {
        if (bytes->at < bytes->size && bytes->data[bytes->at] < 0x80)
            return bytes->data[bytes->at++];
        varint got = varint_get(bytes->data, bytes->at, bytes->size);
        bytes->at += got.size;
        stream_require(bytes, got.size > 0);
        return got.value;
    }
    if (!stream_reserve(bytes, VARINT_MAX_BYTES))
        return value;
    size_t at = bytes->at;
    if (value < 0x80)
        bytes->data[at++] = (uint8_t)value;
    else
        at += varint_put(bytes->data + at, value);
    bytes->at = at;
    return value;
}

/* The same, or nothing and 0. Whether it is there may be a toss-up, so writing has no branch. */
static inline uint64_t code_uint_if(stream *bytes, bool is_there, uint64_t value)
{
    if (bytes->reading)
        return is_there ? code_uint(bytes, 0) : 0;
    if (stream_reserve(bytes, VARINT_MAX_BYTES))
        bytes->at += varint_put(bytes->data + bytes->at, value) & -(size_t)is_there;
    return value;
}

static inline uint8_t code_byte(stream *bytes, uint8_t value)
{
    if (bytes->reading)
        return stream_require(bytes, bytes->at < bytes->size) ? bytes->data[bytes->at++] : 0;
    if (stream_reserve(bytes, 1))
        bytes->data[bytes->at++] = value;
    return value;
}

static inline uint64_t code_at_most(stream *bytes, uint64_t value, uint64_t max)
{
    value = code_uint(bytes, value);
    return stream_require(bytes, value <= max) ? value : 0;
}

static inline uint32_t code_u32(stream *bytes, uint32_t value)
{
    return (uint32_t)code_at_most(bytes, value, UINT32_MAX);
}

static inline bool code_bool(stream *bytes, bool value)
{
    return code_at_most(bytes, value, 1);
}

/* 0, -1, 1, -2 are folded to 0, 1, 2, 3. */
static inline uint64_t fold_sign(uint64_t change)
{
    return change << 1 ^ (0 - (change >> 63));
}

static inline uint64_t unfold_sign(uint64_t folded)
{
    return folded >> 1 ^ (0 - (folded & 1));
}

/* As its difference from `near`, which wraps. */
static inline uint64_t code_near(stream *bytes, uint64_t value, uint64_t near)
{
    return near + unfold_sign(code_uint(bytes, fold_sign(value - near)));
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

/* An id that is not below `min`, as the gap between them. */
static inline uint64_t code_rising(stream *bytes, uint64_t id, uint64_t min)
{
    return min + code_at_most(bytes, id - min, COLLIDE_MAX_ID - min);
}

#define ORIGIN ((collide_vec){0, 0})

static inline bool vec_equal(collide_vec a, collide_vec b)
{
    return hash_vec_bits(a) == hash_vec_bits(b);
}

/* Any finite number, bit for bit. Round ones are short. */
static inline double code_double(stream *bytes, double value)
{
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    bits = __builtin_bswap64(code_uint(bytes, __builtin_bswap64(bits)));
    memcpy(&value, &bits, sizeof value);
    return stream_require(bytes, isfinite(value)) ? value : 0;
}

static inline int64_t code_intent_axis(stream *bytes, int64_t fine, int64_t near)
{
    fine = (int64_t)code_near(bytes, (uint64_t)fine, (uint64_t)near);
    return stream_require(bytes, fine >= -COLLIDE_MAX_INTENT && fine <= COLLIDE_MAX_INTENT) ? fine
                                                                                            : 0;
}

static inline collide_vec code_normal(stream *bytes, collide_vec normal)
{
    static const collide_vec axes[] = {
        {0, 0}, {-COLLIDE_ONE, 0}, {COLLIDE_ONE, 0}, {0, -COLLIDE_ONE}, {0, COLLIDE_ONE}};
    uint64_t axis = normal.x != 0 ? 1 + (normal.x > 0) : 3 + (normal.y > 0);
    axis = code_at_most(bytes, vec_equal(normal, axes[axis]) ? axis : 0, 4);
    return axis ? axes[axis] : code_vec(bytes, normal, ORIGIN);
}

static inline collide_cell code_cell(stream *bytes, collide_cell cell, collide_cell near)
{
    cell.column = (uint32_t)code_near(bytes, cell.column, near.column);
    cell.row = (uint32_t)code_near(bytes, cell.row, near.row);
    cell.value = code_u32(bytes, cell.value);
    return cell;
}

/* What is read points into the stream. */
const void *code_raw(stream *bytes, const void *data, size_t size);
store_bytes code_bytes(stream *bytes, store_bytes value);
/* Or NULL. */
const char *code_text(stream *bytes, const char *text, size_t max_bytes);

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
