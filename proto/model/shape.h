/* A shape as data, for code that stores or compares one and need not know what shapes exist. */
#ifndef PROTO_MODEL_SHAPE_H
#define PROTO_MODEL_SHAPE_H

#include <collide/types.h>

typedef struct shape_type {
    const char *name; /* as SQL gives it */
    const char *key;  /* the field of a body that gives it, in a request or a reply */
    bool has_size, has_radius, has_columns;
    size_t item_size; /* in its array, or 0 if it has none */
} shape_type;

/* Indexed by collide_shape_type. */
static const shape_type SHAPE_TYPES[] = {
    [COLLIDE_BOX] = {"box", "size", .has_size = true},
    [COLLIDE_CIRCLE] = {"circle", "radius", .has_radius = true},
    [COLLIDE_BOXES] = {"boxes", "boxes", .item_size = sizeof(collide_box)},
    [COLLIDE_TILES] = {"tiles", "tiles", .has_size = true, .has_columns = true, .item_size = 1},
};

enum { SHAPE_TYPE_COUNT = sizeof SHAPE_TYPES / sizeof *SHAPE_TYPES };

/* For error messages. */
#define SHAPE_KEYS_TEXT "size, radius, boxes and tiles"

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

/* Whether its type and one vector say all of it, as for a box or a circle. */
static inline bool shape_is_compact(collide_shape_type type)
{
    const shape_type *row = &SHAPE_TYPES[type];
    return row->item_size == 0 && !(row->has_size && row->has_radius);
}

/* That vector, and the shape again from it. */
static inline collide_vec shape_compact_size(const collide_shape *shape)
{
    return SHAPE_TYPES[shape->type].has_radius ? (collide_vec){shape->radius, 0} : shape->size;
}

static inline collide_shape shape_from_compact(collide_shape_type type, collide_vec size)
{
    return SHAPE_TYPES[type].has_radius ? (collide_shape){.type = type, .radius = size.x}
                                        : (collide_shape){.type = type, .size = size};
}

/* How many cells a `set` can edit one by one: 0 unless it is a tile map. */
static inline uint32_t shape_cell_count(const collide_shape *shape)
{
    return shape->type == COLLIDE_TILES ? shape->count : 0;
}

#endif
