/* The few functions of msgpack-c that the codec calls and that are not in its headers. Debian does
 * not build the library for WebAssembly. */
#include "proto/base/arena.h"
#include "proto/base/error.h"

#include <msgpack.h>

/* ---- Zones. The header's inline code finds no room in one, and so always asks for more. ---- */

typedef struct arena_zone {
    msgpack_zone zone;
    arena memory;
} arena_zone;

msgpack_zone *msgpack_zone_new(size_t chunk_size)
{
    (void)chunk_size;
    arena_zone *made = calloc(1, sizeof *made);
    return made ? &made->zone : NULL;
}

void msgpack_zone_free(msgpack_zone *zone)
{
    if (zone)
        arena_free(&((arena_zone *)zone)->memory);
    free(zone);
}

void *msgpack_zone_malloc_expand(msgpack_zone *zone, size_t size)
{
    return arena_take(&((arena_zone *)zone)->memory, 1, size);
}

/* ---- Unpacking. wire_parse() has checked the lengths and depth, and refused extensions. ---- */

static uint64_t take_unsigned(const uint8_t **at, unsigned width)
{
    uint64_t value = 0;
    while (width-- > 0)
        value = value << 8 | *(*at)++;
    return value;
}

static msgpack_object integer_of(int64_t value)
{
    return (msgpack_object){value < 0 ? MSGPACK_OBJECT_NEGATIVE_INTEGER
                                      : MSGPACK_OBJECT_POSITIVE_INTEGER,
                            {.i64 = value}};
}

static msgpack_object take_number(const uint8_t **at, uint8_t lead)
{
    const unsigned width = 1U << (lead & 3), unused_bits = 64 - 8 * width;
    const union {
        uint64_t bits;
        float narrow;
        double wide;
    } value = {take_unsigned(at, width)};
    if (lead == 0xca)
        return (msgpack_object){MSGPACK_OBJECT_FLOAT32, {.f64 = value.narrow}};
    if (lead == 0xcb)
        return (msgpack_object){MSGPACK_OBJECT_FLOAT64, {.f64 = value.wide}};
    if (lead < 0xd0)
        return (msgpack_object){MSGPACK_OBJECT_POSITIVE_INTEGER, {.u64 = value.bits}};
    return integer_of((int64_t)(value.bits << unused_bits) >> unused_bits);
}

/* A str and a bin have the same members. */
static msgpack_object take_bytes(const uint8_t **at, msgpack_object_type type, uint64_t size)
{
    *at += size;
    return (msgpack_object){type, {.str = {(uint32_t)size, (const char *)*at - size}}};
}

static msgpack_object take_value(const uint8_t **at, arena *memory);

/* A map is laid out as an array of twice as many values is. */
static msgpack_object take_values(const uint8_t **at, msgpack_object_type type, uint64_t size,
                                  arena *memory)
{
    const size_t count = (size_t)size * (type == MSGPACK_OBJECT_MAP ? 2 : 1);
    msgpack_object *values = arena_take(memory, count, sizeof *values);
    for (size_t i = 0; i < count && !memory->memory.failed; i++)
        values[i] = take_value(at, memory);
    return (msgpack_object){type, {.array = {(uint32_t)size, values}}};
}

static msgpack_object take_value(const uint8_t **at, arena *memory)
{
    const uint8_t lead = *(*at)++;
    if (lead < 0x80 || lead >= 0xe0)
        return integer_of((int8_t)lead);
    if (lead < 0xa0)
        return take_values(at, lead < 0x90 ? MSGPACK_OBJECT_MAP : MSGPACK_OBJECT_ARRAY, lead & 0x0f,
                           memory);
    if (lead < 0xc0)
        return take_bytes(at, MSGPACK_OBJECT_STR, lead & 0x1f);
    if (lead == 0xc0)
        return (msgpack_object){.type = MSGPACK_OBJECT_NIL};
    if (lead <= 0xc3)
        return (msgpack_object){MSGPACK_OBJECT_BOOLEAN, {.boolean = lead == 0xc3}};
    if (lead <= 0xc6)
        return take_bytes(at, MSGPACK_OBJECT_BIN, take_unsigned(at, 1U << (lead - 0xc4)));
    if (lead <= 0xd3)
        return take_number(at, lead);
    if (lead <= 0xdb)
        return take_bytes(at, MSGPACK_OBJECT_STR, take_unsigned(at, 1U << (lead - 0xd9)));
    return take_values(at, lead < 0xde ? MSGPACK_OBJECT_ARRAY : MSGPACK_OBJECT_MAP,
                       take_unsigned(at, 2U << (lead & 1)), memory);
}

msgpack_unpack_return msgpack_unpack(const char *data, size_t len, size_t *off,
                                     msgpack_zone *result_zone, msgpack_object *result)
{
    arena *memory = &((arena_zone *)result_zone)->memory;
    const uint8_t *at = (const uint8_t *)data + *off;
    *result = take_value(&at, memory);
    *off = len;
    return memory->memory.failed ? MSGPACK_UNPACK_NOMEM_ERROR : MSGPACK_UNPACK_SUCCESS;
}

/* ---- For a mark's data ---- */

int msgpack_pack_object(msgpack_packer *pk, msgpack_object d)
{
    const bool is_map = d.type == MSGPACK_OBJECT_MAP;
    switch (d.type) {
    case MSGPACK_OBJECT_BOOLEAN:
        return d.via.boolean ? msgpack_pack_true(pk) : msgpack_pack_false(pk);
    case MSGPACK_OBJECT_POSITIVE_INTEGER:
        return msgpack_pack_uint64(pk, d.via.u64);
    case MSGPACK_OBJECT_NEGATIVE_INTEGER:
        return msgpack_pack_int64(pk, d.via.i64);
    case MSGPACK_OBJECT_FLOAT32:
        return msgpack_pack_float(pk, (float)d.via.f64);
    case MSGPACK_OBJECT_FLOAT64:
        return msgpack_pack_double(pk, d.via.f64);
    case MSGPACK_OBJECT_STR:
        return msgpack_pack_str_with_body(pk, d.via.str.ptr, d.via.str.size);
    case MSGPACK_OBJECT_BIN:
        return msgpack_pack_bin_with_body(pk, d.via.bin.ptr, d.via.bin.size);
    case MSGPACK_OBJECT_ARRAY:
    case MSGPACK_OBJECT_MAP: {
        int status = (is_map ? msgpack_pack_map : msgpack_pack_array)(pk, d.via.array.size);
        for (size_t i = 0; !status && i < (size_t)d.via.array.size << is_map; i++)
            status = msgpack_pack_object(pk, d.via.array.ptr[i]);
        return status;
    }
    default:
        return msgpack_pack_nil(pk);
    }
}

/* Only a map's keys are compared, and those are text or integers. */
bool msgpack_object_equal(const msgpack_object x, const msgpack_object y)
{
    if (x.type != y.type)
        return false;
    if (x.type != MSGPACK_OBJECT_STR)
        return x.via.u64 == y.via.u64;
    return x.via.str.size == y.via.str.size &&
           memcmp(x.via.str.ptr, y.via.str.ptr, x.via.str.size) == 0;
}
