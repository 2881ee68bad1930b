#include "proto/codec/shapes.h"

#include "proto/base/array.h"

#include <math.h>

const char *const shape_keys[SHAPE_KEY_COUNT] = {"size",  "radius",  "boxes",
                                                 "tiles", "polygon", "chain"};

/* ---- Reading ---- */

collide_status size_and_radius_read(const wire_value *size_given, const wire_value *radius_given,
                                    uint32_t precision, collide_vec *size, int32_t *radius,
                                    collide_error *error)
{
    TRY(wire_in_field(size_read(size_given, precision, size, error), "size", error));
    if (!size_given || !radius_given)
        return wire_in_field(length_read(radius_given, precision, radius, error), "radius", error);
    TRY(wire_in_field(distance_read(radius_given, precision, radius, error), "radius", error));

    /* Rounding must not take the radius of a capsule past half of its shorter side. */
    double sides[2], units = 0;
    TRY(wire_read_numbers(size_given, 2, "", sides, error));
    int32_t half = (size->x < size->y ? size->x : size->y) / 2;
    if (*radius > half && wire_as_number(radius_given, &units) &&
        2 * units <= fmin(sides[0], sides[1]))
        *radius = half;
    return COLLIDE_OK;
}

static collide_status points_read(const wire_value *value, const codec *in, size_t min, size_t max,
                                  collide_points *out, collide_error *error)
{
    if (!value)
        return COLLIDE_OK;
    wire_values list = {0};
    TRY(wire_read_list(value, &list, error));
    if (list.count < min || list.count > max)
        return refuse(error, list.count < min ? COLLIDE_INVALID : COLLIDE_LIMIT,
                      "must have %zu to %zu points [x, y], got %zu", min, max, list.count);
    collide_vec *points = wire_allocate(in->arena, list.count, sizeof *points);
    if (!points)
        return out_of_memory(error);
    for (size_t i = 0; i < list.count; i++)
        TRY(wire_in_item(point_read(&list.items[i], in->precision, &points[i], error), i, error));
    *out = (collide_points){points, list.count};
    return COLLIDE_OK;
}

collide_status polygon_read(const wire_value *value, const codec *in, collide_points *corners,
                            collide_error *error)
{
    return points_read(value, in, 3, COLLIDE_MAX_POLYGON_CORNERS, corners, error);
}

static collide_status boxes_read(const wire_value *value, const codec *in, const collide_box **out,
                                 size_t *count, collide_error *error)
{
    if (!value)
        return COLLIDE_OK;
    wire_values list = {0};
    TRY(wire_read_list(value, &list, error));
    if (list.count > COLLIDE_MAX_BOXES)
        return refuse(error, COLLIDE_LIMIT, "a shape may have at most %d boxes, got %zu",
                      COLLIDE_MAX_BOXES, list.count);
    collide_box *boxes = wire_allocate(in->arena, list.count, sizeof *boxes);
    if (!boxes)
        return out_of_memory(error);
    for (size_t i = 0; i < list.count; i++)
        TRY(wire_in_item(box_read(&list.items[i], in->precision, &boxes[i], error), i, error));
    *out = boxes;
    *count = list.count;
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

static collide_status tile_shape_read(const wire_value *value, const codec *in,
                                      collide_tile_shape *tile, collide_error *error)
{
    static const wire_field fields[] = {
        {.name = "value", .required = true},
        {.name = "polygon"},
        {.name = "boxes"},
        {.name = "one_way"},
        {0},
    };
    if (!in->from_daemon)
        TRY(wire_read_fields(value, fields, NULL, error));
    uint64_t number = 0;
    TRY(WIRE_FIELD(error, value, "value", wire_read_uint, 1, UINT8_MAX, &number));
    *tile = (collide_tile_shape){.value = (uint32_t)number};
    TRY(WIRE_FIELD(error, value, "polygon", polygon_read, in, &tile->polygon));
    TRY(WIRE_FIELD(error, value, "boxes", boxes_read, in, &tile->boxes.items, &tile->boxes.count));
    /* For a body, no boxes mean no collider. Here they would be taken for the whole cell. */
    if (wire_get(value, "boxes") && tile->boxes.count == 0)
        return refuse_field(error, COLLIDE_INVALID, "boxes",
                            "boxes must not be empty; leave it out for the whole cell, or make "
                            "the cells 0 for no collider");
    return WIRE_FIELD(error, value, "one_way", direction_read, &tile->one_way);
}

static collide_status tile_shapes_read(const wire_value *value, const codec *in,
                                       collide_shape *shape, collide_error *error)
{
    wire_values list = {0};
    TRY(wire_read_list(value, &list, error));
    if (list.count > UINT8_MAX)
        return refuse(error, COLLIDE_INVALID,
                      "must have at most one entry for each value from 1 to 255, got %zu",
                      list.count);
    if (list.count == 0)
        return COLLIDE_OK;
    collide_tile_shape *tiles = wire_allocate(in->arena, list.count, sizeof *tiles);
    if (!tiles)
        return out_of_memory(error);
    for (size_t i = 0; i < list.count; i++)
        TRY(wire_in_item(tile_shape_read(&list.items[i], in, &tiles[i], error), i, error));
    shape->tile_shapes.items = tiles;
    shape->tile_shapes.count = list.count;
    return COLLIDE_OK;
}

static collide_status tiles_read(const wire_value *value, const codec *in, collide_shape *shape,
                                 collide_error *error)
{
    static const wire_field fields[] = {
        {.name = "size", .required = true},
        {.name = "columns", .required = true},
        {.name = "cells", .required = true},
        {.name = "shapes"},
        {0},
    };
    if (!in->from_daemon)
        TRY(wire_read_fields(value, fields, NULL, error));
    uint64_t columns = 1;
    TRY(WIRE_FIELD(error, value, "size", size_read, in->precision, &shape->size));
    TRY(WIRE_FIELD(error, value, "columns", wire_read_uint, 1, COLLIDE_MAX_TILES, &columns));
    shape->columns = (uint32_t)columns;
    TRY(WIRE_FIELD(error, value, "cells", cells_read, in->arena, shape));
    return WIRE_FIELD(error, value, "shapes", tile_shapes_read, in, shape);
}

/* The shapes that have a key to themselves. */
static collide_status keyed_shape_read(size_t key, const wire_value *value, const codec *in,
                                       collide_shape *shape, collide_error *error)
{
    if (key == SHAPE_KEY_TILES) {
        shape->type = COLLIDE_TILES;
        return tiles_read(value, in, shape, error);
    }
    if (key == SHAPE_KEY_BOXES) {
        size_t count = 0;
        TRY(boxes_read(value, in, &shape->boxes, &count, error));
        shape->type = COLLIDE_BOXES;
        shape->count = (uint32_t)count;
        return COLLIDE_OK;
    }
    collide_points points = {0};
    TRY(key == SHAPE_KEY_POLYGON
            ? polygon_read(value, in, &points, error)
            : points_read(value, in, 2, COLLIDE_MAX_CHAIN_POINTS, &points, error));
    shape->type = key == SHAPE_KEY_POLYGON ? COLLIDE_POLYGON : COLLIDE_CHAIN;
    shape->points = points.items;
    shape->count = (uint32_t)points.count;
    return COLLIDE_OK;
}

collide_status shape_read(const wire_value *const given[SHAPE_KEY_COUNT], const codec *in,
                          collide_shape *shape, collide_error *error)
{
    const wire_value *size = given[SHAPE_KEY_SIZE], *radius = given[SHAPE_KEY_RADIUS];
    *shape = (collide_shape){0};
    TRY(size_and_radius_read(size, radius, in->precision, &shape->size, &shape->radius, error));
    if (shape->radius > 0)
        shape->type = size ? COLLIDE_ROUNDED : COLLIDE_CIRCLE;

    bool has_shape = size || radius;
    for (size_t key = SHAPE_KEY_BOXES; key < SHAPE_KEY_COUNT; key++) {
        if (!given[key])
            continue;
        if (has_shape)
            return refuse_field(error, COLLIDE_INVALID, shape_keys[key],
                                "give only one of " SHAPE_KEYS_TEXT ", or size with radius");
        TRY(wire_in_field(keyed_shape_read(key, given[key], in, shape, error), shape_keys[key],
                          error));
        has_shape = true;
    }
    return COLLIDE_OK;
}

/* ---- Writing ---- */

void points_write(wire_buffer *out, collide_points points, uint32_t precision)
{
    wire_put_array(out, points.count);
    for (size_t i = 0; i < points.count; i++)
        point_write(out, points.items[i], precision);
}

static void boxes_write(wire_buffer *out, const collide_box *boxes, size_t count,
                        uint32_t precision)
{
    wire_put_array(out, count);
    for (size_t i = 0; i < count; i++) {
        int32_t steps[] = {boxes[i].centre.x, boxes[i].centre.y, boxes[i].size.x, boxes[i].size.y};
        wire_put_array(out, COUNT_OF(steps));
        for (size_t part = 0; part < COUNT_OF(steps); part++)
            wire_put_number(out, (double)steps[part] / precision);
    }
}

static void tile_shape_write(wire_buffer *out, const collide_tile_shape *tile, uint32_t precision)
{
    wire_map map = wire_begin_map(out);
    wire_put_uint(wire_key(&map, "value"), tile->value);
    if (tile->polygon.count > 0)
        points_write(wire_key(&map, "polygon"), tile->polygon, precision);
    if (tile->boxes.count > 0)
        boxes_write(wire_key(&map, "boxes"), tile->boxes.items, tile->boxes.count, precision);
    if (tile->one_way)
        direction_write(wire_key(&map, "one_way"), tile->one_way);
}

static void tiles_write(wire_buffer *out, const collide_shape *shape, uint32_t precision)
{
    wire_map tiles = wire_begin_map(out);
    point_write(wire_key(&tiles, "size"), shape->size, precision);
    wire_put_uint(wire_key(&tiles, "columns"), shape->columns);
    if (shape->cells)
        wire_put_bin(wire_key(&tiles, "cells"), shape->cells, shape->count);
    if (shape->tile_shapes.count > 0)
        wire_put_array(wire_key(&tiles, "shapes"), shape->tile_shapes.count);
    for (size_t i = 0; i < shape->tile_shapes.count; i++)
        tile_shape_write(out, &shape->tile_shapes.items[i], precision);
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
        boxes_write(out, shape->boxes, shape->count, precision);
        break;
    case COLLIDE_TILES:
        tiles_write(out, shape, precision);
        break;
    case COLLIDE_ROUNDED:
        point_write(out, shape->size, precision);
        wire_put_number(wire_key(body, "radius"), (double)shape->radius / precision);
        break;
    case COLLIDE_POLYGON:
    case COLLIDE_CHAIN:
        points_write(out, (collide_points){shape->points, shape->count}, precision);
        break;
    }
}
