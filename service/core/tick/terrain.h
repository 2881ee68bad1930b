/* The tile maps that most of a tick's agents walk on, laid out so that seeing that none of their
 * cells is near takes a few instructions. */
#ifndef CORE_TICK_TERRAIN_H
#define CORE_TICK_TERRAIN_H

#include "service/core/tick/agent.h"

enum { MAX_TERRAIN_MAPS = 4 };

typedef double quad_real __attribute__((vector_size(32)));

typedef struct terrain_map {
    quad low, high; /* its least and greatest step, twice */
    double per_step[4];
    const uint8_t *cells;
    uint32_t columns, slot;
    vec tile;
} terrain_map;

/* A barrier that the survey found within an agent's reach. */
typedef struct barrier_sighting {
    uint32_t slot;
    uint32_t earlier; /* or NONE */
} barrier_sighting;

typedef struct terrain {
    terrain_map maps[MAX_TERRAIN_MAPS];
    uint32_t count;
    bool surveyed;   /* agents near any other barrier have been marked */
    bool has_others; /* which says nothing of those outside the strips */
} terrain;

static inline bool terrain_is_all(const terrain *ground, uint32_t state, bool alone)
{
    return ground->surveyed &&
           !(ground->has_others && (alone || state & (BY_BARRIER | STRAY | GUEST)));
}

/* The columns and rows that an area meets, or else the nearest ones. */
static inline quad terrain_span(const terrain_map *map, quad area)
{
    quad steps = quad_least(quad_most(area + LOW_EDGES, map->low), map->high) - map->low;
    /* The middle of a step is far enough from any seam for the reciprocal to be exact. */
    quad_real per_step = {map->per_step[0], map->per_step[1], map->per_step[2], map->per_step[3]};
    return __builtin_convertvector((__builtin_convertvector(steps, quad_real) + 0.5) * per_step,
                                   quad);
}

static inline uint64_t eight_cells(const terrain_map *map, int32_t column, int32_t row)
{
    uint64_t bytes;
    memcpy(&bytes, map->cells + (uint32_t)row * map->columns + (uint32_t)column, sizeof bytes);
    return bytes;
}

static inline bool terrain_may_meet(const terrain *ground, quad area)
{
    uint64_t found = 0;
    for (const terrain_map *map = ground->maps; map < ground->maps + ground->count; map++) {
        quad span = terrain_span(map, area);
        uint32_t more_columns = (uint32_t)(span[2] - span[0]);
        uint32_t more_rows = (uint32_t)(span[3] - span[1]);
        uint64_t filled = eight_cells(map, span[0], span[1]) | eight_cells(map, span[0], span[3]) |
                          eight_cells(map, span[0], span[1] + (int32_t)(more_rows / 2));
        found |= filled << ((56 - 8 * more_columns) & 63) | more_columns / CELL_PADDING |
                 (more_rows > 2);
    }
    return found != 0;
}

#endif
