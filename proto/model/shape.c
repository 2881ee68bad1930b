#include "proto/model/shape.h"

#include <string.h>

collide_shape shape_normalised(const collide_shape *shape)
{
    collide_shape plain = {.type = shape->type};
    if ((unsigned)shape->type >= SHAPE_TYPE_COUNT)
        return plain;
    const shape_type *row = &SHAPE_TYPES[shape->type];
    if (row->has_size)
        plain.size = shape->size;
    if (row->has_radius)
        plain.radius = shape->radius;
    if (row->has_items)
        plain.count = shape->count;
    if (shape->type == COLLIDE_BOXES)
        plain.boxes = shape->boxes;
    if (shape->type == COLLIDE_POLYGON || shape->type == COLLIDE_CHAIN)
        plain.points = shape->points;
    if (shape->type == COLLIDE_TILES) {
        plain.columns = shape->columns;
        plain.cells = shape->cells;
        plain.tile_shapes = shape->tile_shapes;
    }
    return plain;
}

const collide_tile_shape *shape_of_tile(const collide_shape *map, uint32_t value)
{
    for (size_t i = 0; i < map->tile_shapes.count; i++) {
        if (map->tile_shapes.items[i].value == value)
            return &map->tile_shapes.items[i];
    }
    return NULL;
}

/* ---- Comparing ---- */

static bool items_equal(const void *a, const void *b, size_t bytes)
{
    return a == b || bytes == 0 || (a && b && memcmp(a, b, bytes) == 0);
}

#define LISTS_EQUAL(a, b) \
    ((a).count == (b).count && items_equal((a).items, (b).items, (a).count * sizeof *(a).items))

static bool tile_shapes_equal(const collide_shape *a, const collide_shape *b)
{
    if (a->tile_shapes.count != b->tile_shapes.count)
        return false;
    for (size_t i = 0; i < a->tile_shapes.count; i++) {
        const collide_tile_shape *one = &a->tile_shapes.items[i];
        const collide_tile_shape *other = &b->tile_shapes.items[i];
        if (other->value != one->value)
            other = shape_of_tile(b, one->value);
        if (!other || one->one_way != other->one_way ||
            !LISTS_EQUAL(one->polygon, other->polygon) || !LISTS_EQUAL(one->boxes, other->boxes))
            return false;
    }
    return true;
}

bool shapes_equal(const collide_shape *a, const collide_shape *b)
{
    if (a->type != b->type || a->size.x != b->size.x || a->size.y != b->size.y ||
        a->radius != b->radius || a->count != b->count || a->columns != b->columns)
        return false;
    return a->count == 0 || (items_equal(a->boxes, b->boxes, a->count * sizeof *a->boxes) &&
                             items_equal(a->points, b->points, a->count * sizeof *a->points) &&
                             items_equal(a->cells, b->cells, a->count) && tile_shapes_equal(a, b));
}

/* ---- Copying ---- */

size_t shape_data_size(const collide_shape *shape)
{
    size_t size = shape->count * ((shape->boxes ? sizeof *shape->boxes : 0) +
                                  (shape->points ? sizeof *shape->points : 0) +
                                  (shape->cells ? sizeof *shape->cells : 0));
    for (size_t i = 0; i < shape->tile_shapes.count; i++) {
        const collide_tile_shape *tile = &shape->tile_shapes.items[i];
        size += sizeof *tile + tile->polygon.count * sizeof *tile->polygon.items +
                tile->boxes.count * sizeof *tile->boxes.items;
    }
    return size;
}

/* Returns the copy, or NULL if there is nothing to copy, and moves `*room` past it. */
static const void *copy_items(char **room, const void *items, size_t bytes)
{
    if (!items || bytes == 0)
        return NULL;
    *room += bytes;
    return memcpy(*room - bytes, items, bytes);
}

/* An insertion sort, as there are at most 255 and they mostly come in order. */
static const collide_tile_shape *copy_tile_shapes(char **room, const collide_shape *map)
{
    collide_tile_shape *sorted = (void *)*room;
    *room += map->tile_shapes.count * sizeof *sorted;
    for (size_t i = 0; i < map->tile_shapes.count; i++) {
        collide_tile_shape tile = map->tile_shapes.items[i];
        tile.polygon.items =
            copy_items(room, tile.polygon.items, tile.polygon.count * sizeof *tile.polygon.items);
        tile.boxes.items =
            copy_items(room, tile.boxes.items, tile.boxes.count * sizeof *tile.boxes.items);
        size_t at = i;
        for (; at > 0 && sorted[at - 1].value > tile.value; at--)
            sorted[at] = sorted[at - 1];
        sorted[at] = tile;
    }
    return sorted;
}

collide_shape shape_copy(const collide_shape *shape, void *room)
{
    /* From the strictest alignment to the least. */
    char *next = room;
    collide_shape copy = *shape;
    copy.tile_shapes.items = shape->tile_shapes.count > 0 ? copy_tile_shapes(&next, shape) : NULL;
    copy.boxes = copy_items(&next, shape->boxes, shape->count * sizeof *shape->boxes);
    copy.points = copy_items(&next, shape->points, shape->count * sizeof *shape->points);
    copy.cells = copy_items(&next, shape->cells, shape->count);
    return copy;
}
