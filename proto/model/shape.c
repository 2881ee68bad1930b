#include "proto/model/shape.h"

#include <string.h>

shape_array shape_array_of(const collide_shape *shape)
{
    if (shape->type == COLLIDE_BOXES)
        return (shape_array){shape->boxes, shape->count * sizeof *shape->boxes};
    if (shape->type == COLLIDE_TILES)
        return (shape_array){shape->cells, shape->count};
    return (shape_array){0};
}

void shape_set_array(collide_shape *shape, const void *items)
{
    if (shape->type == COLLIDE_BOXES)
        shape->boxes = items;
    if (shape->type == COLLIDE_TILES)
        shape->cells = items;
}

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
    if (row->item_size > 0)
        plain.count = shape->count;
    if (row->has_columns)
        plain.columns = shape->columns;
    shape_set_array(&plain, shape_array_of(shape).items);
    return plain;
}

bool shapes_equal(const collide_shape *a, const collide_shape *b)
{
    if (a->type != b->type || a->size.x != b->size.x || a->size.y != b->size.y ||
        a->radius != b->radius || a->count != b->count || a->columns != b->columns)
        return false;
    shape_array one = shape_array_of(a);
    shape_array other = shape_array_of(b);
    return one.bytes == 0 || one.items == other.items ||
           (one.items && other.items && memcmp(one.items, other.items, one.bytes) == 0);
}
