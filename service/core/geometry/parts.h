/* A shape that is not one upright box or circle, worked out once as lists of primitives. They are
 * relative to the body's position, or in a map to a cell's minimum corner. */
#ifndef CORE_GEOMETRY_PARTS_H
#define CORE_GEOMETRY_PARTS_H

#include "proto/base/memory.h"
#include "service/core/geometry/shape.h"

/* Neighbours in a list are mostly neighbours in space, as a chain's are. So a long list has the
 * bounds of each GROUP of its items, and after them those of each GROUP of groups. */
enum { GROUP = 16 };

typedef struct part_list {
    const primitive *items;
    const aabb *groups; /* or NULL */
    uint32_t count;
} part_list;

typedef struct part_set {
    part_list whole;
    part_list faces; /* what there is of it for those that meet it one-way */
    collide_direction one_way;
} part_set;

typedef struct shape_parts {
    part_set own;
    const collide_shape *map;        /* if it is one, and then `own` has only its `one_way` */
    const part_set *const *by_value; /* for a map with tile shapes; NULL for an unlisted value */
    aabb bounds;
    uint32_t traits;
    uint16_t face; /* as its collider's */
    size_t size;
} shape_parts;

/* For a valid body whose shape is SHAPE_IS_GENERAL. A map's point into `body`. NULL if memory is
 * short. */
shape_parts *shape_parts_create(const collide_body *body, memory_source *memory);
void shape_parts_free(shape_parts *parts, memory_source *memory);

static inline uint32_t group_count(uint32_t count)
{
    return (count + GROUP - 1) / GROUP;
}

#endif
