/* A shape as data, for code that stores or compares one and need not know what shapes exist. */
#ifndef PROTO_MODEL_SHAPE_H
#define PROTO_MODEL_SHAPE_H

#include <collide/types.h>

/* The array that a shape points to, such as its boxes or cells. */
typedef struct shape_array {
    const void *items;
    size_t bytes;
} shape_array;

shape_array shape_array_of(const collide_shape *shape);

/* Points it at another copy of that array. */
void shape_set_array(collide_shape *shape, const void *items);

/* With every member that its type does not use set to zero. */
collide_shape shape_normalised(const collide_shape *shape);

/* For normalised shapes. */
bool shapes_equal(const collide_shape *a, const collide_shape *b);

/* How many cells a `set` can edit one by one: 0 unless it is a tile map. */
static inline uint32_t shape_cell_count(const collide_shape *shape)
{
    return shape->type == COLLIDE_TILES ? shape->count : 0;
}

#endif
