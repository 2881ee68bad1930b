#include "proto/codec/bodies.h"

#include "proto/base/array.h"

#include <math.h>
#include <string.h>

const char *const kind_names[] = {"actor", "wall", "platform", "projectile", "sensor", NULL};
const char *const response_names[] = {"",       "slide",  "slide_xy", "stop",
                                      "vanish", "bounce", "pass",     NULL};
const char *const reason_names[] = {"apart", "despawned", "filtered", NULL};

typedef enum form {
    AS_ID,
    AS_KIND,
    AS_POINT,
    AS_SIZE,
    AS_RADIUS,
    AS_BOXES,
    AS_TILES,
    AS_VELOCITY,
    AS_RESPONSE,
    AS_BOUNCINESS,
    AS_MASS,
    AS_BOOL,
    AS_DIRECTION,
    AS_TTL,
    AS_REMAINDER,
    AS_BITS,
    AS_PARENT,
    AS_TAG
} form;

/* Each field's name, its member of collide_body, its form, and its bit in a change. */
#define BODY_FIELDS(ROW)                                                              \
    ROW("id", id, AS_ID, 0)                                                           \
    ROW("kind", kind, AS_KIND, COLLIDE_FIELD_KIND)                                    \
    ROW("pos", pos, AS_POINT, COLLIDE_FIELD_POS)                                      \
    ROW("size", shape, AS_SIZE, COLLIDE_FIELD_SHAPE)                                  \
    ROW("radius", shape, AS_RADIUS, COLLIDE_FIELD_SHAPE)                              \
    ROW("boxes", shape, AS_BOXES, COLLIDE_FIELD_SHAPE)                                \
    ROW("tiles", shape, AS_TILES, COLLIDE_FIELD_SHAPE)                                \
    ROW("offset", offset, AS_POINT, COLLIDE_FIELD_OFFSET)                             \
    ROW("velocity", velocity, AS_VELOCITY, COLLIDE_FIELD_VELOCITY)                    \
    ROW("response", response, AS_RESPONSE, COLLIDE_FIELD_RESPONSE)                    \
    ROW("bounciness", bounciness, AS_BOUNCINESS, COLLIDE_FIELD_BOUNCINESS)            \
    ROW("mass", mass, AS_MASS, COLLIDE_FIELD_MASS)                                    \
    ROW("solid", solid, AS_BOOL, COLLIDE_FIELD_SOLID)                                 \
    ROW("ghost", ghost, AS_BOOL, COLLIDE_FIELD_GHOST)                                 \
    ROW("one_way", one_way, AS_DIRECTION, COLLIDE_FIELD_ONE_WAY)                      \
    ROW("ttl", ttl, AS_TTL, COLLIDE_FIELD_TTL)                                        \
    ROW("remainder", remainder, AS_REMAINDER, COLLIDE_FIELD_REMAINDER)                \
    ROW("push_remainder", push_remainder, AS_REMAINDER, COLLIDE_FIELD_PUSH_REMAINDER) \
    ROW("layer", layer, AS_BITS, COLLIDE_FIELD_LAYER)                                 \
    ROW("mask", mask, AS_BITS, COLLIDE_FIELD_MASK)                                    \
    ROW("group", group, AS_BITS, COLLIDE_FIELD_GROUP)                                 \
    ROW("parent", parent, AS_PARENT, COLLIDE_FIELD_PARENT)                            \
    ROW("enabled", enabled, AS_BOOL, COLLIDE_FIELD_ENABLED)                           \
    ROW("tag", tag, AS_TAG, COLLIDE_FIELD_TAG)

#define AS_KEY(key, member, form, bit) {.name = (key), .required = (form) == AS_ID},
const wire_field body_fields[] = {BODY_FIELDS(AS_KEY){0}};
static const wire_field change_fields[] = {BODY_FIELDS(AS_KEY){.name = "cells"}, {0}};

#define AS_MEMBER(key, member, form, bit) \
    {offsetof(collide_body, member), sizeof((collide_body *)0)->member, form, bit},
static const struct member {
    size_t offset, size;
    form form;
    uint32_t bit;
} members[] = {BODY_FIELDS(AS_MEMBER)};

enum { FIELD_COUNT = COUNT_OF(members) };

/* ---- Reading ---- */

static collide_status velocity_read(const wire_value *value, uint32_t precision,
                                    collide_velocity *out, collide_error *error)
{
    double units[2], most = COLLIDE_MAX_VELOCITY / precision;
    TRY(wire_read_numbers(value, 2, "[x, y]", units, error));
    if (fabs(units[0]) > most || fabs(units[1]) > most)
        return wire_expected(value, error, "at most %.15g on each axis", most);
    *out = (collide_velocity){units[0] * precision, units[1] * precision};
    return COLLIDE_OK;
}

static collide_status remainder_read(const wire_value *value, uint32_t precision, collide_vec *out,
                                     collide_error *error)
{
    double units[2], most = 0.5 / precision, fine = (double)precision * COLLIDE_FINE;
    TRY(wire_read_numbers(value, 2, "[x, y]", units, error));
    if (fabs(units[0]) > most || fabs(units[1]) > most)
        return wire_expected(value, error, "at most half a step (%.15g) on each axis", most);
    *out = (collide_vec){(int32_t)round(units[0] * fine), (int32_t)round(units[1] * fine)};
    return COLLIDE_OK;
}

/* JavaScript's bit operators give signed numbers, so ~0 and 1 << 31 arrive negative. */
static collide_status bits_read(const wire_value *value, uint32_t *out, collide_error *error)
{
    if (value->type != MSGPACK_OBJECT_NEGATIVE_INTEGER)
        return wire_read_u32(value, out, error);
    return wire_expected(value, error, "from 0 to 4294967295 (in JavaScript, bits >>> 0)");
}

static collide_status tag_read(const wire_value *value, wire_document *arena, const char **out,
                               collide_error *error)
{
    char text[COLLIDE_MAX_TAG_BYTES + 1];
    TRY(wire_read_string(value, text, sizeof text, error));
    size_t size = strlen(text) + 1;
    char *tag = wire_allocate(arena, size, 1);
    if (!tag)
        return out_of_memory(error);
    *out = size > 1 ? memcpy(tag, text, size) : NULL;
    return COLLIDE_OK;
}

/* `body` starts at its defaults, so a `false` that clears a field need write nothing. */
static collide_status member_read(const struct member *member, const wire_value *value,
                                  const codec *in, collide_body *body, collide_error *error)
{
    void *out = (char *)body + member->offset;
    uint64_t ttl = COLLIDE_NO_TTL;
    switch (member->form) {
    case AS_ID:
        return wire_read_id(value, out, error);
    case AS_KIND:
        return wire_read_choice(value, kind_names, out, error);
    case AS_POINT:
        return point_read(value, in->precision, out, error);
    case AS_SIZE:
        return size_read(value, in->precision, &body->shape.size, error);
    case AS_RADIUS:
        body->shape.type = COLLIDE_CIRCLE;
        return length_read(value, in->precision, &body->shape.radius, error);
    case AS_BOXES:
        return boxes_read(value, in, out, error);
    case AS_TILES:
        return tiles_read(value, in, out, error);
    case AS_VELOCITY:
        return velocity_read(value, in->precision, out, error);
    case AS_RESPONSE:
        return wire_is_false(value) ? COLLIDE_OK
                                    : wire_read_choice(value, response_names, out, error);
    case AS_BOUNCINESS:
        return wire_read_number(value, 0, COLLIDE_MAX_BOUNCINESS, out, error);
    case AS_MASS:
        return wire_read_number(value, COLLIDE_MIN_MASS, COLLIDE_MAX_MASS, out, error);
    case AS_BOOL:
        return wire_read_bool(value, out, error);
    case AS_DIRECTION:
        return direction_read(value, out, error);
    case AS_TTL:
        if (!wire_is_false(value))
            TRY(wire_read_uint(value, 0, COLLIDE_MAX_TTL, &ttl, error));
        body->ttl = (uint32_t)ttl;
        return COLLIDE_OK;
    case AS_REMAINDER:
        return remainder_read(value, in->precision, out, error);
    case AS_BITS:
        return bits_read(value, out, error);
    case AS_PARENT:
        return wire_is_false(value) ? COLLIDE_OK : wire_read_id(value, out, error);
    case AS_TAG:
        return wire_is_false(value) ? COLLIDE_OK : tag_read(value, in->arena, out, error);
    }
    return COLLIDE_OK;
}

/* Reads the members that the map has into a default body, and sets their bits in `fields`. */
static collide_status members_read(const wire_value *map, const wire_field *keys, const codec *in,
                                   collide_body *body, uint32_t *fields, collide_error *error)
{
    const wire_value *found[COUNT_OF(change_fields)] = {0};
    for (size_t i = 0; in->from_daemon && i < FIELD_COUNT; i++)
        found[i] = wire_get(map, keys[i].name);
    if (!in->from_daemon)
        TRY(wire_read_fields(map, keys, found, error));

    *body = collide_body_default(0);
    *fields = 0;
    for (size_t i = 0; i < FIELD_COUNT; i++) {
        if (!found[i])
            continue;
        collide_status status =
            *fields & members[i].bit
                ? refuse(error, COLLIDE_INVALID, "give only one of size, radius, boxes and tiles")
                : member_read(&members[i], found[i], in, body, error);
        TRY(wire_in_field(status, keys[i].name, error));
        *fields |= members[i].bit;
    }
    body->world_pos = body->pos;
    return COLLIDE_OK;
}

collide_status body_read(const wire_value *value, const codec *in, collide_body *body,
                         collide_error *error)
{
    uint32_t fields;
    TRY(members_read(value, body_fields, in, body, &fields, error));
    if (!(fields & COLLIDE_FIELD_POS))
        return wire_in_field(refuse(error, COLLIDE_INVALID, "must be given"), "pos", error);
    if (!(fields & COLLIDE_FIELD_SHAPE))
        return refuse(error, COLLIDE_INVALID,
                      "a body needs one of size, radius, boxes and tiles; for no collider, give "
                      "boxes: []");
    return COLLIDE_OK;
}

collide_status bodies_read(const wire_value *value, const codec *in, collide_bodies *bodies,
                           collide_error *error)
{
    if (!value)
        return COLLIDE_OK;
    wire_values list = {0};
    TRY(wire_read_maps(value, &list, error));
    collide_body *items = wire_allocate(in->arena, list.count, sizeof *items);
    if (!items)
        return out_of_memory(error);
    for (size_t i = 0; i < list.count; i++)
        TRY(wire_in_item(body_read(&list.items[i], in, &items[i], error), i, error));
    *bodies = (collide_bodies){items, list.count};
    return COLLIDE_OK;
}

static collide_status cell_read(const wire_value *value, collide_cell *cell, collide_error *error)
{
    wire_values parts = {0};
    if (wire_read_list(value, &parts, NULL) != COLLIDE_OK || parts.count != 3 ||
        wire_read_u32(&parts.items[0], &cell->column, NULL) != COLLIDE_OK ||
        wire_read_u32(&parts.items[1], &cell->row, NULL) != COLLIDE_OK ||
        wire_read_u32(&parts.items[2], &cell->value, NULL) != COLLIDE_OK || cell->value > UINT8_MAX)
        return wire_expected(value, error, "[column, row, value], whole, with value 0 to 255");
    return COLLIDE_OK;
}

static collide_status edits_read(const wire_value *value, wire_document *arena,
                                 collide_change *change, collide_error *error)
{
    wire_values list = {0};
    TRY(wire_read_list(value, &list, error));
    if (list.count == 0)
        return COLLIDE_OK;
    collide_cell *cells = wire_allocate(arena, list.count, sizeof *cells);
    if (!cells)
        return out_of_memory(error);
    for (size_t i = 0; i < list.count; i++)
        TRY(wire_in_item(cell_read(&list.items[i], &cells[i], error), i, error));
    change->cells.items = cells;
    change->cells.count = list.count;
    return COLLIDE_OK;
}

collide_status change_read(const wire_value *value, const codec *in, collide_change *change,
                           collide_error *error)
{
    *change = (collide_change){0};
    TRY(members_read(value, change_fields, in, &change->body, &change->fields, error));
    return WIRE_FIELD(error, value, "cells", edits_read, in->arena, change);
}

/* ---- Writing ---- */

static void name_write(wire_buffer *out, const char *const *names, size_t count, unsigned index)
{
    if (index < count - 1 && *names[index])
        wire_put_text(out, names[index]);
    else
        wire_put_bool(out, false);
}

static void optional_write(wire_buffer *out, uint64_t value, uint64_t none)
{
    if (value == none)
        wire_put_bool(out, false);
    else
        wire_put_uint(out, value);
}

static void member_write(wire_buffer *out, const struct member *member, const collide_body *body,
                         uint32_t precision)
{
    const void *value = (const char *)body + member->offset;
    const collide_vec *vec = value;
    double fine = (double)precision * COLLIDE_FINE;
    switch (member->form) {
    case AS_ID:
        wire_put_uint(out, body->id);
        break;
    case AS_KIND:
        name_write(out, kind_names, COUNT_OF(kind_names), body->kind);
        break;
    case AS_POINT:
        point_write(out, *vec, precision);
        break;
    case AS_VELOCITY:
        wire_put_pair(out, body->velocity.x / precision, body->velocity.y / precision);
        break;
    case AS_RESPONSE:
        name_write(out, response_names, COUNT_OF(response_names), body->response);
        break;
    case AS_BOUNCINESS:
    case AS_MASS:
        wire_put_number(out, *(const double *)value);
        break;
    case AS_BOOL:
        wire_put_bool(out, *(const bool *)value);
        break;
    case AS_DIRECTION:
        direction_write(out, body->one_way);
        break;
    case AS_TTL:
        optional_write(out, body->ttl, COLLIDE_NO_TTL);
        break;
    case AS_REMAINDER:
        wire_put_pair(out, vec->x / fine, vec->y / fine);
        break;
    case AS_BITS:
        wire_put_uint(out, *(const uint32_t *)value);
        break;
    case AS_PARENT:
        optional_write(out, body->parent, COLLIDE_NO_ID);
        break;
    case AS_TAG:
        if (body->tag)
            wire_put_text(out, body->tag);
        else
            wire_put_bool(out, false);
        break;
    default: /* shapes, which choose their own key */
        break;
    }
}

static void members_write(const wire_map *map, const collide_body *body, uint32_t fields,
                          uint32_t precision)
{
    for (size_t i = 0; i < FIELD_COUNT; i++) {
        const struct member *member = &members[i];
        if (member->form != AS_ID && !(fields & member->bit))
            continue;
        if (member->bit == COLLIDE_FIELD_SHAPE)
            shape_write(map, &body->shape, precision);
        else
            member_write(wire_key(map, body_fields[i].name), member, body, precision);
        fields &= ~member->bit;
    }
}

void body_write(wire_buffer *out, const collide_body *body, uint32_t precision)
{
    collide_body plain = collide_body_default(body->id);
    uint32_t fields = COLLIDE_FIELD_KIND | COLLIDE_FIELD_POS | COLLIDE_FIELD_SHAPE;
    for (const struct member *member = members; member < members + FIELD_COUNT; member++)
        if (!(fields & member->bit) && memcmp((const char *)body + member->offset,
                                              (char *)&plain + member->offset, member->size) != 0)
            fields |= member->bit;
    wire_map map = wire_begin_map(out);
    members_write(&map, body, fields, precision);
}

void bodies_write(wire_buffer *out, collide_bodies bodies, uint32_t precision)
{
    wire_put_array(out, bodies.count);
    for (size_t i = 0; i < bodies.count; i++)
        body_write(out, &bodies.items[i], precision);
}

void change_write(wire_buffer *out, const collide_change *change, uint32_t precision)
{
    wire_map map = wire_begin_map(out);
    members_write(&map, &change->body, change->fields, precision);
    if (change->cells.count == 0)
        return;
    wire_put_array(wire_key(&map, "cells"), change->cells.count);
    for (size_t i = 0; i < change->cells.count; i++)
        cell_write(out, change->cells.items[i]);
}

void cell_write(wire_buffer *out, collide_cell cell)
{
    wire_put_array(out, 3);
    wire_put_uint(out, cell.column);
    wire_put_uint(out, cell.row);
    wire_put_uint(out, cell.value);
}
