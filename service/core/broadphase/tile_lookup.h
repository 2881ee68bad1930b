/* Finding the filled cells of a tile map under a small area, with no division and few branches. */
#ifndef CORE_BROADPHASE_TILE_LOOKUP_H
#define CORE_BROADPHASE_TILE_LOOKUP_H

#include "service/core/geometry/collider.h"

/* The largest area that it takes, in cells. */
enum {
    LOOKUP_COLUMNS = CELL_PADDING,
    LOOKUP_ROWS = 6,
    LOOKUP_CELLS = LOOKUP_COLUMNS * LOOKUP_ROWS
};

typedef struct tile_lookup {
    aabb box;
    vec2 tile;
    vec2d per_step; /* the reciprocal of the tile's size */
    vec2 shift;     /* its logarithm if it is a power of two, and else -1 */
    const uint8_t *cells;
    uint32_t columns;
    uint32_t slot; /* is copied to its primitives */
} tile_lookup;

/* False unless the collider is a map of plain boxes whose size fits kernels. */
bool tile_lookup_init(tile_lookup *map, const collider *c, uint32_t slot);

/* It writes in place, because a copy of what has just been written stalls the processor. */
static inline void tile_lookup_tile(const tile_lookup *map, uint32_t column, uint32_t row,
                                    primitive *tile)
{
    tile->box = tile_box(aabb_min(map->box), map->tile, column, row);
    tile->type = PRIMITIVE_BOX;
    tile->face = COLLIDE_NO_DIRECTION;
    tile->radius = 0;
    tile->cell = row * map->columns + column;
    tile->slot = map->slot;
    tile->polygon = NULL;
}

/* Writes the filled cells that an area meets, row by row, and returns the end of them. It needs
 * room for LOOKUP_CELLS. NULL if the area is too large. */
primitive *tile_lookup_list(const tile_lookup *map, const aabb *area, primitive *found);

#endif
