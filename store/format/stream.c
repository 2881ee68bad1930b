#include "store/format/stream.h"

#include "proto/base/array.h"
#include "proto/base/error.h"

#include <string.h>

stream stream_reading(store_bytes bytes, arena *memory)
{
    return (stream){
        .data = (uint8_t *)bytes.data, .size = bytes.size, .reading = true, .memory = memory};
}

void stream_rewind(stream *bytes)
{
    bytes->at = 0;
    bytes->fault = FAULT_NONE;
}

void stream_free(stream *bytes)
{
    if (!bytes->reading)
        free(bytes->data);
    *bytes = (stream){0};
}

stream stream_grown(uint8_t *data, size_t size, size_t wanted)
{
    return array_grow(&data, &size, wanted, 1, NULL) ? (stream){.data = data, .size = size}
                                                     : (stream){0};
}

fault stream_finish(const stream *bytes)
{
    bool left_over = bytes->reading && bytes->at != bytes->size;
    return !bytes->fault && left_over ? FAULT_UNSOUND : bytes->fault;
}

varint varint_get(const uint8_t *data, size_t at, size_t size)
{
    uint64_t value = 0;
    for (size_t i = 0; i < VARINT_MAX_BYTES && at + i < size; i++) {
        value |= (uint64_t)(data[at + i] & 0x7f) << 7 * i;
        if (data[at + i] < 0x80)
            return (varint){value, i + 1};
    }
    return (varint){0};
}

const void *code_raw(stream *bytes, const void *data, size_t size)
{
    if (size == 0)
        return data;
    if (bytes->reading) {
        if (!stream_require(bytes, size <= bytes->size - bytes->at))
            return NULL;
        data = bytes->data + bytes->at;
    } else {
        if (!stream_require(bytes, data != NULL) || !stream_reserve(bytes, size))
            return data;
        memcpy(bytes->data + bytes->at, data, size);
    }
    bytes->at += size;
    return data;
}

store_bytes code_bytes(stream *bytes, store_bytes value)
{
    size_t size = code_uint(bytes, value.size);
    const void *data = code_raw(bytes, value.data, size);
    return bytes->fault ? (store_bytes){0} : (store_bytes){data, size};
}

const char *code_text(stream *bytes, const char *text, size_t max_bytes)
{
    size_t size =
        code_at_most(bytes, text && !bytes->reading ? strlen(text) + 1 : 0, max_bytes + 1);
    if (size == 0)
        return NULL;
    const char *letters = code_raw(bytes, text, size - 1);
    if (!bytes->reading)
        return text;
    if (bytes->fault)
        return NULL;
    text = arena_copy_text(bytes->memory, size > 1 ? letters : "", size - 1);
    if (!text)
        stream_fail(bytes, FAULT_MEMORY);
    return text;
}

static void write_items(stream *bytes, const char *items, size_t count, size_t item_size,
                        item_coder *code)
{
    /* A coder assigns to its item, and the caller's list is not ours to touch. */
    union {
        collide_change largest;
        max_align_t aligned;
    } copy;
    CHECK(item_size <= sizeof copy);
    for (size_t i = 0; i < count; i++, items += item_size) {
        memcpy(&copy, items, item_size);
        code(bytes, &copy, i > 0 ? items - item_size : NULL);
    }
}

static void *read_items(stream *bytes, size_t count, size_t item_size, item_coder *code)
{
    if (bytes->fault || !stream_require(bytes, count <= bytes->size - bytes->at))
        return NULL;
    char *items = arena_take(bytes->memory, count, item_size);
    if (!items) {
        stream_fail(bytes, FAULT_MEMORY);
        return NULL;
    }
    for (size_t i = 0; i < count && !bytes->fault; i++) {
        char *item = memset(items + i * item_size, 0, item_size);
        code(bytes, item, i > 0 ? item - item_size : NULL);
    }
    return bytes->fault ? NULL : items;
}

void code_items(stream *bytes, void *items, size_t *count, size_t item_size, item_coder *code)
{
    void *list;
    size_t coded = code_uint(bytes, *count);
    if (bytes->reading) {
        list = coded > 0 ? read_items(bytes, coded, item_size, code) : NULL;
        memcpy(items, &list, sizeof list);
        *count = list ? coded : 0;
    } else {
        memcpy(&list, items, sizeof list);
        write_items(bytes, list, coded, item_size, code);
    }
}

static void code_id(stream *bytes, void *item, const void *previous)
{
    uint64_t *id = item;
    *id = code_near(bytes, *id, previous ? *(const uint64_t *)previous : 0);
}

void code_ids(stream *bytes, collide_ids *ids)
{
    code_list(bytes, ids, code_id);
}
