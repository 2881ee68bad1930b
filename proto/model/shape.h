/* A shape as data, for code that stores or compares one and need not know what shapes exist. */
#ifndef PROTO_MODEL_SHAPE_H
#define PROTO_MODEL_SHAPE_H

#include <collide/types.h>

typedef struct shape_type {
    const char *name; /* as SQL gives it */
    const char *key;  /* the field of a body that gives it, in a request or a reply */
    bool has_size, has_radius;
    bool has_items; /* `count` boxes, cells or points */
} shape_type;

/* Indexed by collide_shape_type. */
static const shape_type SHAPE_TYPES[] = {
    [COLLIDE_BOX] = {"box", "size", .has_size = true},
    [COLLIDE_CIRCLE] = {"circle", "radius", .has_radius = true},
    [COLLIDE_BOXES] = {"boxes", "boxes", .has_items = true},
    [COLLIDE_TILES] = {"tiles", "tiles", .has_size = true, .has_items = true},
    [COLLIDE_ROUNDED] = {"rounded", "size", .has_size = true, .has_radius = true},
    [COLLIDE_POLYGON] = {"polygon", "polygon", .has_items = true},
    [COLLIDE_CHAIN] = {"chain", "chain", .has_items = true},
};

enum { SHAPE_TYPE_COUNT = sizeof SHAPE_TYPES / sizeof *SHAPE_TYPES };

/* For error messages. */
#define SHAPE_KEYS_TEXT "size, radius, boxes, tiles, polygon and chain"

/* With every member that its type does not use set to zero. The functions below take such shapes.
 */
collide_shape shape_normalised(const collide_shape *shape);

/* The order of tile shapes does not count. */
bool shapes_equal(const collide_shape *a, const collide_shape *b);

/* The bytes of all that it points to. NULL `cells` take none. */
size_t shape_data_size(const collide_shape *shape);

/* A shape that points only into `room`, which has that many bytes and is aligned for a pointer.
 * Its tile shapes are in order of value. */
collide_shape shape_copy(const collide_shape *shape, void *room);

/* What a map lists for this value, or NULL. */
const collide_tile_shape *shape_of_tile(const collide_shape *map, uint32_t value);

/* Whether its type and one vector say all of it, as for a box or a circle. */
static inline bool shape_is_compact(collide_shape_type type)
{
    const shape_type *row = &SHAPE_TYPES[type];
    return !row->has_items && !(row->has_size && row->has_radius);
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
