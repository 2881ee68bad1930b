#include "proto/codec/geometry.h"

#include "proto/base/array.h"
#include "proto/model/shape.h"

#include <math.h>

static double max_units(uint32_t precision)
{
    return (double)COLLIDE_MAX_COORDINATE / precision;
}

/* The nearest step, halves away from zero. False if that is out of range. */
static bool to_steps(double units, uint32_t precision, int32_t *steps)
{
    double nearest = round(units * precision);
    if (fabs(nearest) > COLLIDE_MAX_COORDINATE)
        return false;
    *steps = (int32_t)nearest;
    return true;
}

static bool to_point(const double units[2], uint32_t precision, collide_vec *out)
{
    return to_steps(units[0], precision, &out->x) && to_steps(units[1], precision, &out->y);
}

static bool to_size(const double units[2], uint32_t precision, collide_vec *out)
{
    return to_point(units, precision, out) && out->x > 0 && out->y > 0;
}

static collide_status refuse_length(const wire_value *value, uint32_t precision,
                                    collide_error *error)
{
    return wire_expected(value, error, "from %.15g (one step) to %.15g at precision %u",
                         1.0 / precision, max_units(precision), precision);
}

collide_status point_read(const wire_value *value, uint32_t precision, collide_vec *out,
                          collide_error *error)
{
    if (!value)
        return COLLIDE_OK;
    double units[2];
    TRY(wire_read_numbers(value, 2, "[x, y]", units, error));
    if (!to_point(units, precision, out))
        return wire_expected(value, error, "within %.15g of the origin at precision %u",
                             max_units(precision), precision);
    return COLLIDE_OK;
}

collide_status size_read(const wire_value *value, uint32_t precision, collide_vec *out,
                         collide_error *error)
{
    if (!value)
        return COLLIDE_OK;
    double units[2];
    if (wire_read_numbers(value, 2, "", units, NULL) != COLLIDE_OK || units[0] <= 0 ||
        units[1] <= 0)
        return wire_expected(value, error, "two positive numbers");
    return to_size(units, precision, out) ? COLLIDE_OK : refuse_length(value, precision, error);
}

collide_status length_read(const wire_value *value, uint32_t precision, int32_t *out,
                           collide_error *error)
{
    if (!value)
        return COLLIDE_OK;
    double units;
    if (!wire_as_number(value, &units) || units <= 0)
        return wire_expected(value, error, "a positive number");
    if (!to_steps(units, precision, out) || *out == 0)
        return refuse_length(value, precision, error);
    return COLLIDE_OK;
}

void point_write(wire_buffer *out, collide_vec steps, uint32_t precision)
{
    double step = 1.0 / precision;
    wire_put_pair(out, steps.x * step, steps.y * step);
}

void normal_write(wire_buffer *out, collide_vec normal)
{
    wire_put_pair(out, (double)normal.x / COLLIDE_ONE, (double)normal.y / COLLIDE_ONE);
}

static const double directions[][2] = {
    [COLLIDE_MINUS_X] = {-1, 0},
    [COLLIDE_PLUS_X] = {1, 0},
    [COLLIDE_MINUS_Y] = {0, -1},
    [COLLIDE_PLUS_Y] = {0, 1},
};

collide_status direction_read(const wire_value *value, collide_direction *out, collide_error *error)
{
    if (!value)
        return COLLIDE_OK;
    if (wire_is_false(value)) {
        *out = COLLIDE_NO_DIRECTION;
        return COLLIDE_OK;
    }
    double given[2];
    if (wire_read_numbers(value, 2, "", given, NULL) == COLLIDE_OK) {
        for (size_t i = COLLIDE_MINUS_X; i < COUNT_OF(directions); i++) {
            if (given[0] == directions[i][0] && given[1] == directions[i][1]) {
                *out = (collide_direction)i;
                return COLLIDE_OK;
            }
        }
    }
    return wire_expected(value, error, "[1, 0], [-1, 0], [0, 1], [0, -1] or false");
}

void direction_write(wire_buffer *out, collide_direction direction)
{
    if (direction == COLLIDE_NO_DIRECTION || (size_t)direction >= COUNT_OF(directions))
        wire_put_bool(out, false);
    else
        wire_put_pair(out, directions[direction][0], directions[direction][1]);
}

static collide_status box_read(const wire_value *value, uint32_t precision, collide_box *box,
                               collide_error *error)
{
    double units[4];
    TRY(wire_read_numbers(value, 4, "[x, y, w, h]", units, error));
    if (!to_point(units, precision, &box->centre) || !to_size(units + 2, precision, &box->size))
        return wire_expected(value, error, "[x, y, w, h] within %.15g, with w and h at least %.15g",
                             max_units(precision), 1.0 / precision);
    return COLLIDE_OK;
}

static collide_status boxes_read(const wire_value *value, const codec *in, collide_shape *shape,
                                 collide_error *error)
{
    wire_values list = {0};
    TRY(wire_read_list(value, &list, error));
    if (list.count > COLLIDE_MAX_BOXES)
        return refuse(error, COLLIDE_LIMIT, "a body may have at most %d boxes, got %zu",
                      COLLIDE_MAX_BOXES, list.count);
    collide_box *boxes = wire_allocate(in->arena, list.count, sizeof *boxes);
    if (!boxes)
        return out_of_memory(error);
    for (size_t i = 0; i < list.count; i++)
        TRY(wire_in_item(box_read(&list.items[i], in->precision, &boxes[i], error), i, error));
    *shape = (collide_shape){.type = COLLIDE_BOXES, .count = (uint32_t)list.count, .boxes = boxes};
    return COLLIDE_OK;
}

static collide_status cells_from_list(wire_values list, wire_document *arena, wire_bytes *out,
                                      collide_error *error)
{
    char *cells = wire_allocate(arena, list.count, 1);
    if (!cells)
        return out_of_memory(error);
    for (size_t i = 0; i < list.count; i++) {
        uint64_t cell = 0;
        TRY(wire_in_item(wire_read_uint(&list.items[i], 0, UINT8_MAX, &cell, error), i, error));
        cells[i] = (char)cell;
    }
    *out = (wire_bytes){cells, list.count};
    return COLLIDE_OK;
}

static collide_status cells_read(const wire_value *value, wire_document *arena,
                                 collide_shape *shape, collide_error *error)
{
    if (!value)
        return COLLIDE_OK;
    wire_bytes cells = {0};
    wire_values list = {0};
    if (!wire_as_bytes(value, &cells)) {
        if (wire_read_list(value, &list, NULL) != COLLIDE_OK)
            return wire_expected(value, error, "a bin, or a list of numbers from 0 to 255");
        TRY(cells_from_list(list, arena, &cells, error));
    }
    if (cells.size > COLLIDE_MAX_TILES)
        return refuse(error, COLLIDE_LIMIT, "a world may have at most %d tiles, got %zu",
                      COLLIDE_MAX_TILES, cells.size);
    if (cells.size == 0 || cells.size % shape->columns != 0)
        return refuse(error, COLLIDE_INVALID, "must be whole rows of %u columns, got %zu cells",
                      shape->columns, cells.size);
    shape->cells = (const uint8_t *)cells.data;
    shape->count = (uint32_t)cells.size;
    return COLLIDE_OK;
}

static collide_status tiles_read(const wire_value *value, const codec *in, collide_shape *shape,
                                 collide_error *error)
{
    static const wire_field fields[] = {
        {.name = "size", .required = true},
        {.name = "columns", .required = true},
        {.name = "cells", .required = true},
        {0},
    };
    if (!in->from_daemon)
        TRY(wire_read_fields(value, fields, NULL, error));
    uint64_t columns = 1;
    TRY(WIRE_FIELD(error, value, "size", size_read, in->precision, &shape->size));
    TRY(WIRE_FIELD(error, value, "columns", wire_read_uint, 1, COLLIDE_MAX_TILES, &columns));
    shape->columns = (uint32_t)columns;
    return WIRE_FIELD(error, value, "cells", cells_read, in->arena, shape);
}

collide_status shape_read(collide_shape_type type, const wire_value *value, const codec *in,
                          collide_shape *shape, collide_error *error)
{
    *shape = (collide_shape){.type = type};
    switch (type) {
    case COLLIDE_BOX:
        return size_read(value, in->precision, &shape->size, error);
    case COLLIDE_CIRCLE:
        return length_read(value, in->precision, &shape->radius, error);
    case COLLIDE_BOXES:
        return boxes_read(value, in, shape, error);
    case COLLIDE_TILES:
        return tiles_read(value, in, shape, error);
    }
    return COLLIDE_OK;
}

static void boxes_write(wire_buffer *out, const collide_shape *shape, uint32_t precision)
{
    wire_put_array(out, shape->count);
    for (size_t i = 0; i < shape->count; i++) {
        const collide_box *box = &shape->boxes[i];
        int32_t steps[] = {box->centre.x, box->centre.y, box->size.x, box->size.y};
        wire_put_array(out, COUNT_OF(steps));
        for (size_t part = 0; part < COUNT_OF(steps); part++)
            wire_put_number(out, (double)steps[part] / precision);
    }
}

static void tiles_write(wire_buffer *out, const collide_shape *shape, uint32_t precision)
{
    wire_map tiles = wire_begin_map(out);
    point_write(wire_key(&tiles, "size"), shape->size, precision);
    wire_put_uint(wire_key(&tiles, "columns"), shape->columns);
    if (shape->cells)
        wire_put_bin(wire_key(&tiles, "cells"), shape->cells, shape->count);
}

void shape_write(const wire_map *body, const collide_shape *shape, uint32_t precision)
{
    if ((unsigned)shape->type >= SHAPE_TYPE_COUNT)
        return;
    wire_buffer *out = wire_key(body, SHAPE_TYPES[shape->type].key);
    switch (shape->type) {
    case COLLIDE_BOX:
        point_write(out, shape->size, precision);
        break;
    case COLLIDE_CIRCLE:
        wire_put_number(out, (double)shape->radius / precision);
        break;
    case COLLIDE_BOXES:
        boxes_write(out, shape, precision);
        break;
    case COLLIDE_TILES:
        tiles_write(out, shape, precision);
        break;
    }
}
