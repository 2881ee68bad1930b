#include "proto/codec/opaque.h"

#include "proto/codec/describe.h"

#include <math.h>

typedef struct budget {
    size_t max_bytes;
    size_t min_bytes; /* that the values seen so far must take */
} budget;

static collide_status check(const wire_value *value, unsigned depth, budget *room,
                            collide_error *error);

static collide_status refuse_size(const budget *room, collide_error *error)
{
    return refuse(error, COLLIDE_LIMIT, "must be at most %zu bytes of msgpack", room->max_bytes);
}

static collide_status check_map(const msgpack_object_map *map, unsigned depth, budget *room,
                                collide_error *error)
{
    for (size_t i = 0; i < map->size; i++) {
        const wire_value *key = &map->ptr[i].key;
        if (key->type != MSGPACK_OBJECT_STR && key->type != MSGPACK_OBJECT_POSITIVE_INTEGER &&
            key->type != MSGPACK_OBJECT_NEGATIVE_INTEGER)
            return wire_expected(key, error, "keyed by strings or integers");
        TRY(check(key, depth, room, error));
        TRY(check(&map->ptr[i].val, depth, room, error));
        for (size_t before = 0; before < i; before++)
            if (msgpack_object_equal(map->ptr[before].key, *key))
                return wire_expected(key, error, "free of repeated keys");
    }
    return COLLIDE_OK;
}

static collide_status check(const wire_value *value, unsigned depth, budget *room,
                            collide_error *error)
{
    wire_bytes bytes = {0};
    room->min_bytes += wire_as_bytes(value, &bytes) ? 1 + bytes.size : 1;
    if (room->min_bytes > room->max_bytes)
        return refuse_size(room, error);
    if (depth > OPAQUE_MAX_DEPTH)
        return refuse(error, COLLIDE_LIMIT, "must nest at most %d deep", OPAQUE_MAX_DEPTH);

    switch (value->type) {
    case MSGPACK_OBJECT_FLOAT32:
    case MSGPACK_OBJECT_FLOAT64:
        return isfinite(value->via.f64) ? COLLIDE_OK : wire_expected(value, error, "finite");
    case MSGPACK_OBJECT_STR:
        return text_is_utf8(bytes.data, bytes.size)
                   ? COLLIDE_OK
                   : wire_expected(value, error, "UTF-8 where it is a string");
    case MSGPACK_OBJECT_ARRAY:
        for (size_t i = 0; i < value->via.array.size; i++)
            TRY(check(&value->via.array.ptr[i], depth + 1, room, error));
        return COLLIDE_OK;
    case MSGPACK_OBJECT_MAP:
        return check_map(&value->via.map, depth + 1, room, error);
    default:
        return COLLIDE_OK;
    }
}

collide_status opaque_copy(const wire_value *value, size_t max_bytes, wire_buffer *out,
                           collide_error *error)
{
    budget room = {.max_bytes = max_bytes};
    if (value)
        TRY(check(value, 0, &room, error));
    size_t start = out->size;
    wire_put_value(out, value);
    if (out->size - start > max_bytes) {
        out->size = start;
        return refuse_size(&room, error);
    }
    return out->failed ? out_of_memory(error) : COLLIDE_OK;
}
