/* From bytes to a tree of values. msgpack-c allocates from the counts that a frame claims, so the
 * frame is measured first. */
#include "proto/codec/read.h"

#include <string.h>

enum { ZONE_CHUNK_BYTES = 1000 }; /* within malloc's per-thread cache; most frames need no more */

/* A frame with so many maps fills a world, and its like will not come each tick. Small chunks would
 * stay resident in the heap afterwards. malloc maps a chunk of over 32 MB on its own, so that costs
 * only the pages that are used, and only until it is freed. */
enum { BULK_FRAME_MAPS = 20000, BULK_CHUNK_BYTES = 40 << 20 };

typedef struct token {
    size_t bytes;    /* its header and payload */
    size_t children; /* values inside it */
    bool is_container, is_extension;
} token;

static size_t big_endian(const uint8_t *bytes, size_t width)
{
    size_t value = 0;
    for (size_t i = 0; i < width; i++)
        value = value << 8 | bytes[i];
    return value;
}

/* False if the header is cut short or is no msgpack. */
static bool read_token(const uint8_t *at, size_t left, token *out)
{
    /* For each lead byte from 0xc0: how many header bytes follow it. */
    static const uint8_t widths[32] = {0, 0, 0, 0, 1, 2, 4, 0, 0, 0, 4, 8, 1, 2, 4, 8,
                                       1, 2, 4, 8, 0, 0, 0, 0, 0, 1, 2, 4, 2, 4, 2, 4};
    uint8_t lead = *at;
    *out = (token){.bytes = 1};
    if (lead < 0x80 || lead >= 0xe0)
        return true;
    if (lead < 0xa0) {
        out->is_container = true;
        out->children = (size_t)(lead & 0x0f) * (lead < 0x90 ? 2 : 1);
        return true;
    }
    if (lead < 0xc0) {
        out->bytes += lead & 0x1f;
        return true;
    }

    size_t width = widths[lead - 0xc0];
    if (lead == 0xc1 || width >= left)
        return false;
    out->bytes += width;
    out->is_extension = (lead >= 0xc7 && lead <= 0xc9) || (lead >= 0xd4 && lead <= 0xd8);
    out->is_container = lead >= 0xdc;
    if (out->is_container)
        out->children = big_endian(at + 1, width) * (lead >= 0xde ? 2 : 1);
    else if (lead <= 0xc6 || lead >= 0xd9)
        out->bytes += big_endian(at + 1, width);
    return true;
}

static bool is_map(uint8_t lead)
{
    return (lead & 0xf0) == 0x80 || lead == 0xde || lead == 0xdf;
}

static collide_status measure(const uint8_t *frame, size_t size, size_t max_values, size_t *maps,
                              collide_error *error)
{
    size_t owed[WIRE_MAX_DEPTH + 1] = {1}; /* values still to come at each depth */
    size_t depth = 0, at = 0, values = 1;
    while (owed[depth] > 0) {
        token next;
        if (at == size || !read_token(frame + at, size - at, &next) ||
            next.bytes + next.children > size - at)
            return refuse(error, COLLIDE_MALFORMED,
                          "the msgpack is cut short or damaged at byte %zu of %zu", at, size);
        if (next.is_extension)
            return refuse(error, at == 0 ? COLLIDE_MALFORMED : COLLIDE_INVALID,
                          "msgpack extension types are not accepted (byte %zu); with msgpackr, "
                          "set useRecords: false",
                          at);
        if (next.is_container && depth == WIRE_MAX_DEPTH)
            return refuse(error, COLLIDE_LIMIT, "lists and maps may nest at most %d deep",
                          WIRE_MAX_DEPTH);
        values += next.children;
        if (values > max_values)
            return refuse(error, COLLIDE_LIMIT,
                          "a message may hold at most %zu values; split it, or send intents and "
                          "tile cells as bins",
                          max_values);
        owed[depth]--;
        if (next.is_container) {
            owed[++depth] = next.children;
            *maps += is_map(frame[at]);
        }
        at += next.bytes;
        while (depth > 0 && owed[depth] == 0)
            depth--;
    }
    if (at < size)
        return refuse(error, COLLIDE_MALFORMED,
                      "%zu bytes follow the map; send one msgpack map in a frame", size - at);
    return COLLIDE_OK;
}

/* Steps over one whole value. False if it is cut short or holds too much. */
static bool skip_value(const uint8_t *frame, size_t size, size_t *at, size_t *values_left)
{
    for (size_t owed = 1; owed > 0; owed--) {
        token next;
        if (*at == size || !read_token(frame + *at, size - *at, &next) || next.bytes > size - *at ||
            next.children > *values_left)
            return false;
        *at += next.bytes;
        *values_left -= next.children;
        owed += next.children;
    }
    return true;
}

/* The text of the whole value from `start` to `end`; no data if it is no str. */
static wire_bytes text_between(const uint8_t *start, const uint8_t *end)
{
    bool is_short = (*start & 0xe0) == 0xa0;
    if (!is_short && (*start < 0xd9 || *start > 0xdb))
        return (wire_bytes){0};
    start += is_short ? 1 : 1 + (1 << (*start - 0xd9));
    return (wire_bytes){(const char *)start, (size_t)(end - start)};
}

wire_bytes wire_peek_text(wire_bytes frame, const char *key, size_t max_values)
{
    const uint8_t *bytes = (const uint8_t *)frame.data;
    token map;
    if (frame.size == 0 || !is_map(*bytes) || !read_token(bytes, frame.size, &map) ||
        map.children > max_values)
        return (wire_bytes){0};

    bool is_wanted = false;
    for (size_t i = 0, at = map.bytes; i < map.children; i++) {
        size_t start = at;
        if (!skip_value(bytes, frame.size, &at, &max_values))
            break;
        wire_bytes text = text_between(bytes + start, bytes + at);
        if (is_wanted)
            return text;
        is_wanted = i % 2 == 0 && text.data && text.size == strlen(key) &&
                    memcmp(text.data, key, text.size) == 0;
    }
    return (wire_bytes){0};
}

static wire_bytes take(wire_bytes *bytes, size_t size)
{
    wire_bytes taken = {bytes->data, size};
    *bytes = (wire_bytes){bytes->data + size, bytes->size - size};
    return taken;
}

wire_bytes wire_take_value(wire_bytes *bytes)
{
    size_t size = 0, values_left = bytes->size;
    if (!skip_value((const uint8_t *)bytes->data, bytes->size, &size, &values_left))
        return *bytes = (wire_bytes){0};
    return take(bytes, size);
}

size_t wire_take_header(wire_bytes *bytes)
{
    token header;
    if (bytes->size == 0 || !read_token((const uint8_t *)bytes->data, bytes->size, &header) ||
        !header.is_container || header.children > bytes->size)
        return 0;
    take(bytes, header.bytes);
    return header.children;
}

bool wire_peek_uint(wire_bytes value, uint64_t *out)
{
    const uint8_t *bytes = (const uint8_t *)value.data;
    if (value.size == 0 || (*bytes >= 0x80 && (*bytes < 0xcc || *bytes > 0xcf)))
        return false;
    *out = value.size == 1 ? *bytes : 0;
    for (size_t i = 1; i < value.size; i++)
        *out = *out << 8 | bytes[i];
    return true;
}

static bool need_zone(wire_document *document, size_t chunk_bytes)
{
    if (!document->zone)
        document->zone = msgpack_zone_new(chunk_bytes);
    return document->zone != NULL;
}

collide_status wire_parse(wire_document *document, const void *frame, size_t size,
                          size_t max_values, collide_error *error)
{
    *document = (wire_document){0};
    uint8_t lead = size > 0 ? *(const uint8_t *)frame : 0;
    bool is_record = lead == 0xd4 || lead == 0xd5; /* measure() has a hint for those */
    if (!is_map(lead) && !is_record)
        return refuse(error, COLLIDE_MALFORMED, "a message must be one msgpack map%s",
                      lead == '{' ? "; this looks like JSON" : "");
    size_t maps = 0, used = 0;
    TRY(measure(frame, size, max_values, &maps, error));

    size_t chunk_bytes = maps < BULK_FRAME_MAPS ? ZONE_CHUNK_BYTES : BULK_CHUNK_BYTES;
    if (!need_zone(document, chunk_bytes) ||
        msgpack_unpack(frame, size, &used, document->zone, &document->root) !=
            MSGPACK_UNPACK_SUCCESS) {
        document->root = (wire_value){0};
        return out_of_memory(error);
    }
    return COLLIDE_OK;
}

/* False if it is damaged, or memory is short. */
static bool take_to_depth(wire_document *document, wire_bytes *bytes, unsigned depth,
                          wire_value *out)
{
    token first;
    size_t used = 0;
    const uint8_t *at = (const uint8_t *)bytes->data;
    if (bytes->size == 0 || !read_token(at, bytes->size, &first) || first.is_extension ||
        first.bytes + first.children > bytes->size)
        return false;
    if (!first.is_container)
        return msgpack_unpack(take(bytes, first.bytes).data, first.bytes, &used, document->zone,
                              out) == MSGPACK_UNPACK_SUCCESS;
    if (depth == 0) {
        wire_bytes whole = wire_take_value(bytes);
        *out = (wire_value){WIRE_UNPARSED, {.ext = {.size = (uint32_t)whole.size, whole.data}}};
        return whole.data != NULL;
    }

    take(bytes, first.bytes);
    uint32_t count = (uint32_t)(is_map(*at) ? first.children / 2 : first.children);
    bool is_sound;
    if (is_map(*at)) {
        msgpack_object_kv *pairs = wire_allocate(document, count, sizeof *pairs);
        *out = (wire_value){MSGPACK_OBJECT_MAP, {.map = {count, pairs}}};
        is_sound = pairs != NULL;
        for (uint32_t i = 0; is_sound && i < count; i++)
            is_sound = take_to_depth(document, bytes, depth - 1, &pairs[i].key) &&
                       take_to_depth(document, bytes, depth - 1, &pairs[i].val);
    } else {
        wire_value *items = wire_allocate(document, count, sizeof *items);
        *out = (wire_value){MSGPACK_OBJECT_ARRAY, {.array = {count, items}}};
        is_sound = items != NULL;
        for (uint32_t i = 0; is_sound && i < count; i++)
            is_sound = take_to_depth(document, bytes, depth - 1, &items[i]);
    }
    return is_sound;
}

collide_status wire_parse_to_depth(wire_document *document, wire_bytes frame, unsigned depth,
                                   collide_error *error)
{
    *document = (wire_document){0};
    if (need_zone(document, ZONE_CHUNK_BYTES) &&
        take_to_depth(document, &frame, depth, &document->root) && frame.size == 0)
        return COLLIDE_OK;
    document->root = (wire_value){0};
    return refuse(error, COLLIDE_MALFORMED, "the msgpack is damaged, or memory is short");
}

void wire_document_free(wire_document *document)
{
    msgpack_zone_free(document->zone);
    *document = (wire_document){0};
}

void *wire_allocate(wire_document *document, size_t count, size_t item_size)
{
    size_t size;
    if (__builtin_mul_overflow(count, item_size, &size) || size > SIZE_MAX / 4 ||
        !need_zone(document, ZONE_CHUNK_BYTES))
        return NULL;
    return msgpack_zone_malloc(document->zone, size ? size : 1);
}
