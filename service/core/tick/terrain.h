/* The tile maps that most of a tick's agents walk on, laid out so that seeing that none of their
 * cells is near takes a few instructions. */
#ifndef CORE_TICK_TERRAIN_H
#define CORE_TICK_TERRAIN_H

#include "service/core/tick/agent.h"

/* The most cells that a kernel looks at for one agent. */
enum { WINDOW_WIDTH = 4, WINDOW_HEIGHT = 8 };

/* Division of a number below 2^31, as a product and a shift. */
typedef struct divisor {
    uint32_t factor, shift;
} divisor;

typedef struct terrain_map {
    rect steps; /* its least and greatest */
    vec tile;
    divisor by_width, by_height;
    const uint8_t *cells;
    uint32_t columns, slot;
    uint32_t layer, mask, group;
} terrain_map;

/* A barrier that the survey found within an agent's reach. */
typedef struct barrier_sighting {
    uint32_t slot;
    uint32_t earlier; /* or NONE */
} barrier_sighting;

typedef struct terrain {
    terrain_map maps[MAPS_LISTED];
    uint32_t count;
    bool surveyed;   /* agents near any other barrier have been marked */
    bool has_others; /* which says nothing of those outside the strips */
} terrain;

static inline bool terrain_is_all(const terrain *ground, uint32_t state, bool alone)
{
    return ground->surveyed &&
           !(ground->has_others && (alone || state & (BY_BARRIER | STRAY | GUEST)));
}

static inline piece terrain_tile(const terrain_map *map, uint32_t column, uint32_t row)
{
    return (piece){.box = tile_box(map->steps, map->tile, column, row),
                   .cell = row * map->columns + column,
                   .slot = map->slot};
}

#endif
