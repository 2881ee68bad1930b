/* A hierarchical hash grid, for boxes that stay put from tick to tick.
 *
 * It has a level for each size of box. A box is filed once, under its minimum corner, at the level
 * whose cells are a little larger than it is. So a huge box among small ones costs no more than
 * they do. Once there is room for a node, adding cannot fail: a table that cannot grow only gets
 * more crowded. */
#ifndef CORE_BROADPHASE_HASH_GRID_H
#define CORE_BROADPHASE_HASH_GRID_H

#include "proto/base/array.h"
#include "proto/base/kernel.h"
#include "service/core/geometry/aabb.h"

enum { GRID_LEVELS = 17 };

typedef struct grid_node {
    aabb box;
    uint32_t next, previous; /* in its bucket; a free node's `next` is the next free one */
    uint32_t item;           /* NO_INDEX in a free node */
} grid_node;

typedef struct grid_level {
    uint32_t *heads; /* NULL while `only_head` is the whole table */
    uint32_t only_head;
    uint32_t mask, count;
    unsigned row_shift; /* leaves as many bits as the mask has */
    int64_t widest, tallest;
} grid_level;

typedef struct hash_grid {
    ARRAY(grid_node) nodes;
    uint32_t first_free;
    uint32_t count;
    uint32_t levels_in_use; /* a bit each */
    grid_level levels[GRID_LEVELS];
} hash_grid;

void grid_init(hash_grid *grid, memory_source *memory);
void grid_free(hash_grid *grid);

/* Makes room for this many more boxes. */
static inline bool grid_reserve(hash_grid *grid, size_t more)
{
    return array_reserve(&grid->nodes, grid->count + more);
}

/* Files a box that searches will report as `item`, and returns its proxy. */
uint32_t grid_add(hash_grid *grid, uint32_t item, aabb box);
void grid_move(hash_grid *grid, uint32_t proxy, aabb box);
void grid_remove(hash_grid *grid, uint32_t proxy);

static inline aabb grid_box(const hash_grid *grid, uint32_t proxy)
{
    return grid->nodes.items[proxy].box;
}

/* Appends, in no set order and once each, the item of every box that the sweep meets, and for a
 * diagonal one perhaps a few more. False if memory is short. */
bool grid_search(const hash_grid *grid, const swept_aabb *area, index_array *found);

/* Two indexes that a broadphase found together. */
typedef struct index_pair {
    uint32_t a, b;
} index_pair;

typedef ARRAY(index_pair) index_pair_array;

enum { MAX_AREAS_AT_ONCE = 128, AREA_NUMBER_BITS = 22 };

typedef struct area_numbers {
    size_t count;
    uint32_t items[MAX_AREAS_AT_ONCE + SIMD_PADDING];
} area_numbers;

/* The same for at least one of `areas`, whose cache misses then overlap. Each pair has an area's
 * number and an item. */
bool grid_search_each(const hash_grid *grid, simd_level simd, const aabb *areas,
                      area_numbers *numbers, index_pair_array *found);

/* ---- For the grid's own files ---- */

/* Each level's cells are four times as wide as the last's. */
static inline unsigned grid_cell_shift(uint32_t level)
{
    return 2 * level + 1;
}

/* Neighbours in a row are neighbours in the table, so a search reads few cache lines. Rows start
 * where Fibonacci hashing puts them, which keeps near ones far apart. */
#define GRID_ROW_FACTOR 0x9e3779b9U

static inline uint32_t grid_bucket(const grid_level *level, int64_t column, int64_t row)
{
    return ((uint32_t)column + ((uint32_t)row * GRID_ROW_FACTOR >> level->row_shift)) & level->mask;
}

static inline const uint32_t *grid_heads(const grid_level *level)
{
    return level->heads ? level->heads : &level->only_head;
}

typedef struct area_batch {
    const aabb *areas;
    const area_numbers *numbers; /* padded with copies of the first */
} area_batch;

/* Searches one level. `left` comes as a copy of the batch, and keeps the areas that were not
 * searched. It clears `searched` if memory is short. */
DECLARE_KERNEL(grid_search_kernel, const hash_grid *grid, uint32_t number, const area_batch *batch,
               area_numbers *left, index_pair_array *found, bool *searched);

#endif
