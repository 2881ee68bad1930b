#include "proto/codec/bodies.h"

#include "proto/base/array.h"

#include <math.h>
#include <string.h>

const char *const reason_names[] = {"apart", "despawned", "filtered", NULL};

static size_t key_count(const body_field *field)
{
    return field->type == FIELD_SHAPE ? SHAPE_KEY_COUNT : 1;
}

body_keys list_body_keys(void)
{
    body_keys keys = {{{.name = "id", .required = true}}};
    wire_field *next = &keys.rows[1];
    EACH_BODY_FIELD (field) {
        for (size_t i = 0; i < key_count(field); i++)
            next++->name = field->type == FIELD_SHAPE ? shape_keys[i] : field->name;
    }
    return keys;
}

/* ---- Reading ---- */

static collide_status velocity_read(const wire_value *value, uint32_t precision,
                                    collide_velocity *out, collide_error *error)
{
    double units[2], max = COLLIDE_MAX_VELOCITY / precision;
    TRY(wire_read_numbers(value, 2, "[x, y]", units, error));
    if (fabs(units[0]) > max || fabs(units[1]) > max)
        return wire_expected(value, error, "at most %.15g on each axis", max);
    *out = (collide_velocity){units[0] * precision, units[1] * precision};
    return COLLIDE_OK;
}

static collide_status remainder_read(const wire_value *value, uint32_t precision, collide_vec *out,
                                     collide_error *error)
{
    double units[2], max = 0.5 / precision, fine = (double)precision * COLLIDE_FINE;
    TRY(wire_read_numbers(value, 2, "[x, y]", units, error));
    if (fabs(units[0]) > max || fabs(units[1]) > max)
        return wire_expected(value, error, "at most half a step (%.15g) on each axis", max);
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

static collide_status text_read(const wire_value *value, wire_document *arena, const char **out,
                                collide_error *error)
{
    char text[COLLIDE_MAX_TAG_BYTES + 1];
    TRY(wire_read_string(value, text, sizeof text, error));
    size_t size = strlen(text) + 1;
    char *copy = wire_allocate(arena, size, 1);
    if (!copy)
        return out_of_memory(error);
    *out = size > 1 ? memcpy(copy, text, size) : NULL;
    return COLLIDE_OK;
}

static collide_status ticks_read(const wire_value *value, uint32_t *out, collide_error *error)
{
    uint64_t ticks = 0;
    TRY(wire_read_uint(value, 0, COLLIDE_MAX_TTL, &ticks, error));
    *out = (uint32_t)ticks;
    return COLLIDE_OK;
}

/* Any field but the shape. `body` starts at its defaults, so a `false` that clears a field need
 * write nothing. */
static collide_status field_read(const body_field *field, const wire_value *value, const codec *in,
                                 collide_body *body, collide_error *error)
{
    void *out = (char *)body + field->offset;
    if (field_is_clearable(field) && wire_is_false(value))
        return COLLIDE_OK;
    switch (field->type) {
    case FIELD_BOOL:
        return wire_read_bool(value, out, error);
    case FIELD_BITS:
        return bits_read(value, out, error);
    case FIELD_CHOICE:
        return wire_read_choice(value, field->names, out, error);
    case FIELD_DIRECTION:
        return direction_read(value, out, error);
    case FIELD_NUMBER:
        return wire_read_number(value, field->min, field->max, out, error);
    case FIELD_POINT:
        return point_read(value, in->precision, out, error);
    case FIELD_LENGTH:
        return distance_read(value, in->precision, out, error);
    case FIELD_REMAINDER:
        return remainder_read(value, in->precision, out, error);
    case FIELD_VELOCITY:
        return velocity_read(value, in->precision, out, error);
    case FIELD_TICKS:
        return ticks_read(value, out, error);
    case FIELD_ID:
        return wire_read_id(value, out, error);
    case FIELD_TEXT:
        return text_read(value, in->arena, out, error);
    case FIELD_SHAPE:
        break;
    }
    return COLLIDE_OK;
}

static bool any_is_given(const wire_value *const *values, size_t count)
{
    bool any = false;
    for (size_t i = 0; i < count; i++)
        any |= values[i] != NULL;
    return any;
}

/* Reads the fields that the map has into a default body, and sets their bits in `fields`. */
static collide_status fields_read(const wire_value *map, const body_keys *keys, const codec *in,
                                  collide_body *body, uint32_t *fields, collide_error *error)
{
    const wire_value *found[COUNT_OF(keys->rows)] = {0};
    for (size_t i = 0; in->from_daemon && i < BODY_KEY_COUNT; i++)
        found[i] = wire_get(map, keys->rows[i].name);
    if (!in->from_daemon)
        TRY(wire_read_fields(map, keys->rows, found, error));

    *body = DEFAULT_BODY;
    *fields = 0;
    TRY(wire_in_field(wire_read_id(found[0], &body->id, error), "id", error));
    const wire_value *const *given = &found[1];
    EACH_BODY_FIELD (field) {
        if (any_is_given(given, key_count(field))) {
            TRY(field->type == FIELD_SHAPE
                    ? shape_read(given, in, &body->shape, error)
                    : wire_in_field(field_read(field, *given, in, body, error), field->name,
                                    error));
            *fields |= field->bit;
        }
        given += key_count(field);
    }
    body->world_pos = body->pos;
    return COLLIDE_OK;
}

collide_status body_read(const wire_value *value, const codec *in, collide_body *body,
                         collide_error *error)
{
    const body_keys keys = list_body_keys();
    uint32_t fields;
    TRY(fields_read(value, &keys, in, body, &fields, error));
    if (!(fields & COLLIDE_FIELD_POS))
        return wire_in_field(refuse(error, COLLIDE_INVALID, "must be given"), "pos", error);
    if (!(fields & COLLIDE_FIELD_SHAPE))
        return refuse(error, COLLIDE_INVALID,
                      "a body needs one of " SHAPE_KEYS_TEXT "; for no collider, give boxes: []");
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
    body_keys keys = list_body_keys();
    keys.rows[BODY_KEY_COUNT].name = "cells";
    TRY(fields_read(value, &keys, in, &change->body, &change->fields, error));
    return WIRE_FIELD(error, value, "cells", edits_read, in->arena, change);
}

/* ---- Writing ---- */

static void choice_write(wire_buffer *out, const body_field *field, uint32_t choice)
{
    if (choice <= field->max && *field->names[choice])
        wire_put_text(out, field->names[choice]);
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

static void field_write(const wire_map *map, const body_field *field, const collide_body *body,
                        uint32_t precision)
{
#define VALUE(type) FIELD_VALUE(type, body, field)
    const double fine = (double)precision * COLLIDE_FINE;
    wire_buffer *out = field->type == FIELD_SHAPE ? NULL : wire_key(map, field->name);
    switch (field->type) {
    case FIELD_BOOL:
        wire_put_bool(out, VALUE(bool));
        break;
    case FIELD_BITS:
        wire_put_uint(out, VALUE(uint32_t));
        break;
    case FIELD_CHOICE:
        choice_write(out, field, VALUE(uint32_t));
        break;
    case FIELD_DIRECTION:
        direction_write(out, VALUE(collide_direction));
        break;
    case FIELD_NUMBER:
        wire_put_number(out, VALUE(double));
        break;
    case FIELD_POINT:
        point_write(out, VALUE(collide_vec), precision);
        break;
    case FIELD_LENGTH:
        wire_put_number(out, (double)VALUE(int32_t) / precision);
        break;
    case FIELD_REMAINDER:
        wire_put_pair(out, VALUE(collide_vec).x / fine, VALUE(collide_vec).y / fine);
        break;
    case FIELD_VELOCITY:
        wire_put_pair(out, VALUE(collide_velocity).x / precision,
                      VALUE(collide_velocity).y / precision);
        break;
    case FIELD_TICKS:
        optional_write(out, VALUE(uint32_t), COLLIDE_NO_TTL);
        break;
    case FIELD_ID:
        optional_write(out, VALUE(uint64_t), COLLIDE_NO_ID);
        break;
    case FIELD_TEXT:
        if (VALUE(char *))
            wire_put_text(out, VALUE(char *));
        else
            wire_put_bool(out, false);
        break;
    case FIELD_SHAPE:
        shape_write(map, &VALUE(collide_shape), precision);
        break;
    }
#undef VALUE
}

static void fields_write(const wire_map *map, const collide_body *body, uint32_t fields,
                         uint32_t precision)
{
    wire_put_uint(wire_key(map, "id"), body->id);
    EACH_BODY_FIELD (field) {
        if (fields & field->bit)
            field_write(map, field, body, precision);
    }
}

void body_write(wire_buffer *out, const collide_body *body, uint32_t precision)
{
    uint32_t fields = COLLIDE_FIELD_KIND | COLLIDE_FIELD_POS | COLLIDE_FIELD_SHAPE;
    EACH_BODY_FIELD (field) {
        if (!(fields & field->bit) &&
            memcmp(&FIELD_VALUE(char, body, field), &FIELD_VALUE(char, &DEFAULT_BODY, field),
                   field->size) != 0)
            fields |= field->bit;
    }
    wire_map map = wire_begin_map(out);
    fields_write(&map, body, fields, precision);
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
    fields_write(&map, &change->body, change->fields, precision);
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
