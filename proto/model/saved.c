/* Each body is written as the fields in which it differs from the one before, by the table of
 * fields. Integers are varints, zigzagged if they may be negative. */
#include "proto/model/saved.h"

#include "proto/base/error.h"
#include "proto/model/fields.h"
#include "proto/model/hash.h"
#include "proto/model/shape.h"

#include <inttypes.h>
#include <math.h>

static const uint8_t SAVED_MAGIC[] = {'C', 'L', 'D', 'W'};
enum { SAVED_VERSION = 1, MAX_VARINT_BYTES = 10 };

static uint64_t little_endian(const uint8_t *bytes, size_t count)
{
    uint64_t value = 0;
    for (size_t i = 0; i < count; i++)
        value |= (uint64_t)bytes[i] << 8 * i;
    return value;
}

/* Each round is one to one, so damage within any 8 aligned bytes is sure to show. */
static uint64_t checksum_of(const uint8_t *bytes, size_t size)
{
    uint64_t sum = size;
    for (; size >= 8; bytes += 8, size -= 8)
        sum = hash_mix(sum ^ little_endian(bytes, 8)) + 1;
    return hash_mix(sum ^ little_endian(bytes, size));
}

static void store_little_endian(uint8_t *bytes, uint64_t value)
{
    for (size_t i = 0; i < sizeof value; i++)
        bytes[i] = (uint8_t)(value >> 8 * i);
}

void saved_seal(uint8_t *bytes, size_t size)
{
    const size_t covered = size - SAVED_CHECKSUM_BYTES;
    store_little_endian(bytes + covered, checksum_of(bytes, covered));
}

static bool holds_doubles(const body_field *field)
{
    return field->type == FIELD_NUMBER || field->type == FIELD_VELOCITY;
}

/* ---- Writing ---- */

static void put_bytes(saved_writer *writer, const void *bytes, size_t size)
{
    writer->failed |= !array_append(writer->out, bytes, size);
}

static void put_varint(saved_writer *writer, uint64_t value)
{
    byte_array *out = writer->out;
    if (!array_reserve(out, out->count + MAX_VARINT_BYTES)) {
        writer->failed = true;
        return;
    }
    for (; value >= 0x80; value >>= 7)
        out->items[out->count++] = (uint8_t)(value | 0x80);
    out->items[out->count++] = (uint8_t)value;
}

static void put_fixed(saved_writer *writer, uint64_t value)
{
    uint8_t bytes[8];
    store_little_endian(bytes, value);
    put_bytes(writer, bytes, sizeof bytes);
}

static void put_doubles(saved_writer *writer, const double *values, size_t size)
{
    for (size_t i = 0; i < size / sizeof *values; i++) {
        const double value = values[i] + 0.0; /* -0 is 0 */
        uint64_t bits;
        memcpy(&bits, &value, sizeof bits);
        put_fixed(writer, bits);
    }
}

/* For anything that is made of 32-bit integers. */
static void put_words(saved_writer *writer, const void *words, size_t size)
{
    for (size_t at = 0; at < size; at += sizeof(uint32_t)) {
        uint32_t word;
        memcpy(&word, (const char *)words + at, sizeof word);
        put_varint(writer, word << 1 ^ (0 - (word >> 31)));
    }
}

/* Its count, and then its items. */
#define PUT_LIST(writer, items, count) \
    (put_varint((writer), (count)), put_words((writer), (items), (count) * sizeof *(items)))

static void put_map(saved_writer *writer, const collide_shape *map)
{
    put_varint(writer, map->columns);
    put_varint(writer, map->count);
    put_bytes(writer, map->cells, map->count);
    put_varint(writer, map->tile_shapes.count);
    for (uint32_t value = 1; map->tile_shapes.count > 0 && value <= UINT8_MAX; value++) {
        const collide_tile_shape *tile = shape_of_tile(map, value);
        if (!tile)
            continue;
        put_varint(writer, value);
        put_varint(writer, tile->one_way);
        PUT_LIST(writer, tile->polygon.items, tile->polygon.count);
        PUT_LIST(writer, tile->boxes.items, tile->boxes.count);
    }
}

static void put_shape(saved_writer *writer, const collide_shape *shape)
{
    const shape_type *type = &SHAPE_TYPES[shape->type];
    put_varint(writer, shape->type);
    if (type->has_size)
        put_words(writer, &shape->size, sizeof shape->size);
    if (type->has_radius)
        put_words(writer, &shape->radius, sizeof shape->radius);
    if (shape->type == COLLIDE_TILES)
        put_map(writer, shape);
    else if (shape->type == COLLIDE_BOXES)
        PUT_LIST(writer, shape->boxes, shape->count);
    else if (type->has_items)
        PUT_LIST(writer, shape->points, shape->count);
}

static void put_field(saved_writer *writer, const body_field *field, const collide_body *body)
{
#define VALUE(type) FIELD_VALUE(type, body, field)
    if (field->type == FIELD_SHAPE)
        put_shape(writer, &VALUE(collide_shape));
    else if (field->type == FIELD_TEXT && VALUE(char *))
        put_varint(writer, 1), put_bytes(writer, VALUE(char *), strlen(VALUE(char *)) + 1);
    else if (field->type == FIELD_TEXT)
        put_varint(writer, 0);
    else if (field->type == FIELD_BOOL)
        put_varint(writer, VALUE(bool));
    else if (field->type == FIELD_ID)
        put_varint(writer, VALUE(uint64_t) + 1);
    else if (holds_doubles(field))
        put_doubles(writer, &VALUE(double), field->size);
    else
        put_words(writer, &VALUE(char), field->size);
#undef VALUE
}

void saved_write_header(saved_writer *writer, byte_array *out, const saved_header *header)
{
    *writer = (saved_writer){out, .tick = header->tick, .last = DEFAULT_BODY};
    out->count = 0;
    put_bytes(writer, SAVED_MAGIC, sizeof SAVED_MAGIC);
    put_varint(writer, SAVED_VERSION);
    put_varint(writer, COLLIDE_RULES_VERSION);
    put_varint(writer, header->tick);
    put_doubles(writer, &header->tick_rate, sizeof header->tick_rate);
    put_varint(writer, header->precision);
    put_varint(writer, header->down);
    put_varint(writer, header->is_partial);
    put_varint(writer, header->bodies);
    put_varint(writer, header->contacts);
}

void saved_write_body(saved_writer *writer, const collide_body *body)
{
    const uint32_t differing = body_differing_fields(body, &writer->last, ALL_BODY_FIELDS);
    put_varint(writer, body->id - writer->last.id);
    put_varint(writer, differing);
    EACH_BODY_FIELD (field) {
        if (differing & field->bit)
            put_field(writer, field, body);
    }
    writer->last = *body;
}

void saved_write_contact(saved_writer *writer, const collide_contact *contact)
{
    put_varint(writer, contact->a - writer->last_a);
    put_varint(writer, contact->b - contact->a);
    put_varint(writer, writer->tick - contact->since);
    put_varint(writer, contact->brief);
    if (contact->brief) {
        put_words(writer, &contact->normal, sizeof contact->normal);
        put_varint(writer, contact->depth);
    }
    writer->last_a = contact->a;
}

bool saved_write_end(saved_writer *writer)
{
    put_fixed(writer, 0);
    if (!writer->failed)
        saved_seal(writer->out->items, writer->out->count);
    return !writer->failed;
}

/* ---- Reading. After any damage, every value reads as zero. ---- */

static uint64_t note_damage(saved_reader *reader)
{
    reader->is_damaged = true;
    reader->at = reader->end;
    return 0;
}

static size_t bytes_left(const saved_reader *reader)
{
    return (size_t)(reader->end - reader->at);
}

static uint64_t take_varint(saved_reader *reader, uint64_t max)
{
    uint64_t value = 0;
    for (unsigned shift = 0; shift < 64 && reader->at < reader->end; shift += 7) {
        const uint8_t byte = *reader->at++;
        value |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80)
            return value <= max ? value : note_damage(reader);
    }
    return note_damage(reader);
}

static const uint8_t *take_bytes(saved_reader *reader, size_t size)
{
    if (size > bytes_left(reader))
        return note_damage(reader), NULL;
    reader->at += size;
    return reader->at - size;
}

static void take_doubles(saved_reader *reader, void *values, size_t size)
{
    for (size_t at = 0; at < size; at += sizeof(double)) {
        const uint8_t *bytes = take_bytes(reader, sizeof(double));
        const uint64_t bits = bytes ? little_endian(bytes, sizeof bits) : 0;
        memcpy((char *)values + at, &bits, sizeof bits);
    }
}

static void take_words(saved_reader *reader, void *words, size_t size)
{
    for (size_t at = 0; at < size; at += sizeof(uint32_t)) {
        const uint32_t zigzag = (uint32_t)take_varint(reader, UINT32_MAX);
        const uint32_t word = zigzag >> 1 ^ (0 - (zigzag & 1));
        memcpy((char *)words + at, &word, sizeof word);
    }
}

/* Each item takes a byte at least, so memory is taken only in proportion to the bytes. */
static uint32_t take_count(saved_reader *reader)
{
    const uint64_t count = take_varint(reader, UINT32_MAX);
    return (uint32_t)(count <= bytes_left(reader) ? count : note_damage(reader));
}

static const void *take_items(saved_reader *reader, size_t count, size_t item_size)
{
    void *items = count > 0 ? arena_take(reader->memory, count, item_size) : NULL;
    if (items)
        take_words(reader, items, count * item_size);
    return items;
}

#define TAKE_LIST(reader, items, count) \
    ((count) = take_count(reader), (items) = take_items((reader), (count), sizeof *(items)))

static void take_map(saved_reader *reader, collide_shape *map)
{
    map->columns = (uint32_t)take_varint(reader, UINT32_MAX);
    map->count = take_count(reader);
    map->cells = take_bytes(reader, map->count);
    const size_t count = map->tile_shapes.count = (size_t)take_varint(reader, UINT8_MAX);
    collide_tile_shape *tiles = count > 0 ? arena_take(reader->memory, count, sizeof *tiles) : NULL;
    map->tile_shapes.items = tiles;
    for (size_t i = 0; tiles && i < count; i++) {
        tiles[i].value = (uint32_t)take_varint(reader, UINT8_MAX);
        tiles[i].one_way = (collide_direction)take_varint(reader, COLLIDE_PLUS_Y);
        TAKE_LIST(reader, tiles[i].polygon.items, tiles[i].polygon.count);
        TAKE_LIST(reader, tiles[i].boxes.items, tiles[i].boxes.count);
    }
}

static collide_shape take_shape(saved_reader *reader)
{
    collide_shape shape = {.type = (collide_shape_type)take_varint(reader, SHAPE_TYPE_COUNT - 1)};
    const shape_type *type = &SHAPE_TYPES[shape.type];
    if (type->has_size)
        take_words(reader, &shape.size, sizeof shape.size);
    if (type->has_radius)
        take_words(reader, &shape.radius, sizeof shape.radius);
    if (shape.type == COLLIDE_TILES)
        take_map(reader, &shape);
    else if (shape.type == COLLIDE_BOXES)
        TAKE_LIST(reader, shape.boxes, shape.count);
    else if (type->has_items)
        TAKE_LIST(reader, shape.points, shape.count);
    return shape;
}

static const char *take_text(saved_reader *reader)
{
    if (take_varint(reader, 1) == 0)
        return NULL;
    const uint8_t *end = memchr(reader->at, 0, bytes_left(reader));
    return (const char *)take_bytes(reader, end ? (size_t)(end + 1 - reader->at) : SIZE_MAX);
}

static void take_field(saved_reader *reader, const body_field *field)
{
    void *value = (char *)&reader->body + field->offset;
    if (field->type == FIELD_SHAPE)
        *(collide_shape *)value = take_shape(reader);
    else if (field->type == FIELD_TEXT)
        *(const char **)value = take_text(reader);
    else if (field->type == FIELD_BOOL)
        *(bool *)value = take_varint(reader, 1);
    else if (field->type == FIELD_ID)
        *(uint64_t *)value = take_varint(reader, COLLIDE_MAX_ID + 1) - 1;
    else if (holds_doubles(field))
        take_doubles(reader, value, field->size);
    else
        take_words(reader, value, field->size);
}

static collide_status reading_status(const saved_reader *reader, collide_error *error)
{
    if (reader->memory->memory.failed)
        return out_of_memory(error);
    if (reader->is_damaged)
        return refuse(error, COLLIDE_MALFORMED, "the saved world is damaged or cut short");
    return COLLIDE_OK;
}

static collide_status check_envelope(saved_reader *reader, const uint8_t *bytes, size_t size,
                                     collide_error *error)
{
    if (size < sizeof SAVED_MAGIC || memcmp(bytes, SAVED_MAGIC, sizeof SAVED_MAGIC) != 0)
        return refuse(error, COLLIDE_MALFORMED, "these bytes are not a saved world");
    if (size < sizeof SAVED_MAGIC + SAVED_CHECKSUM_BYTES ||
        checksum_of(bytes, size - SAVED_CHECKSUM_BYTES) !=
            little_endian(bytes + size - SAVED_CHECKSUM_BYTES, SAVED_CHECKSUM_BYTES))
        return note_damage(reader), reading_status(reader, error);
    reader->at = bytes + sizeof SAVED_MAGIC;
    reader->end = bytes + size - SAVED_CHECKSUM_BYTES;

    const uint64_t version = take_varint(reader, UINT64_MAX);
    const uint64_t rules = take_varint(reader, UINT64_MAX);
    if (version != SAVED_VERSION || rules != COLLIDE_RULES_VERSION)
        return refuse(error, COLLIDE_CONFLICT,
                      "the world was saved in version %" PRIu64 " under rules %" PRIu64
                      ", and this release has version %d and rules %d; use one release on both "
                      "sides",
                      version, rules, SAVED_VERSION, COLLIDE_RULES_VERSION);
    return COLLIDE_OK;
}

collide_status saved_read_header(saved_reader *reader, const void *data, size_t size, arena *memory,
                                 saved_header *header, collide_error *error)
{
    *reader = (saved_reader){.memory = memory, .body = DEFAULT_BODY};
    collide_status status = check_envelope(reader, data, size, error);
    if (status)
        return status;
    header->tick = reader->tick = take_varint(reader, COLLIDE_MAX_ID);
    take_doubles(reader, &header->tick_rate, sizeof header->tick_rate);
    header->precision = (uint32_t)take_varint(reader, UINT32_MAX);
    header->down = (collide_direction)take_varint(reader, COLLIDE_PLUS_Y);
    header->is_partial = take_varint(reader, 1);
    header->bodies = take_varint(reader, COLLIDE_MAX_BODIES);
    header->contacts = take_varint(reader, COLLIDE_MAX_CONTACTS);
    if (!(header->tick_rate >= 1 / COLLIDE_MAX_DT && header->tick_rate < INFINITY) ||
        header->precision == 0 || header->bodies + header->contacts > bytes_left(reader))
        note_damage(reader);
    return reading_status(reader, error);
}

collide_status saved_read_body(saved_reader *reader, collide_error *error)
{
    const uint64_t gap = take_varint(reader, COLLIDE_MAX_ID - reader->body.id);
    if (reader->bodies_read++ > 0 && gap == 0)
        note_damage(reader);
    reader->body.id += gap;
    const uint64_t differing = take_varint(reader, ALL_BODY_FIELDS);
    EACH_BODY_FIELD (field) {
        if (differing & field->bit)
            take_field(reader, field);
    }
    return reading_status(reader, error);
}

collide_status saved_read_contact(saved_reader *reader, collide_error *error)
{
    const collide_contact last = reader->contact;
    collide_contact *next = &reader->contact;
    *next = (collide_contact){.a = last.a + take_varint(reader, COLLIDE_MAX_ID - last.a)};
    next->b = next->a + take_varint(reader, COLLIDE_MAX_ID - next->a);
    next->since = reader->tick - take_varint(reader, reader->tick);
    next->brief = take_varint(reader, 1);
    if (next->brief) {
        take_words(reader, &next->normal, sizeof next->normal);
        next->depth = (uint32_t)take_varint(reader, UINT32_MAX);
    }
    if (next->b == next->a || (next->a == last.a && next->b <= last.b))
        note_damage(reader);
    return reading_status(reader, error);
}

collide_status saved_read_end(saved_reader *reader, collide_error *error)
{
    if (bytes_left(reader) > 0)
        note_damage(reader);
    return reading_status(reader, error);
}
