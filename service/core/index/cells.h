/* The spatial hash, for what stays put from tick to tick.
 *
 * It has a level for each size of box. A box is filed once, under its least corner, at the level
 * whose cells are a little larger than it, so a huge box among small ones costs no more than
 * they do. Filing and removing never fail: a table that cannot grow just gets crowded. */
#ifndef CORE_INDEX_CELLS_H
#define CORE_INDEX_CELLS_H

#include "proto/base/array.h"
#include "service/core/geometry/plane.h"

#define NONE UINT32_MAX

enum { CELL_LEVELS = 17, LOOSE_BOXES = 4 };

typedef ARRAY(uint32_t) index_list;

/* Both have the same count. */
typedef struct index_pairs {
    index_list a, b;
} index_pairs;

typedef struct cell_node {
    rect box;
    uint32_t next, previous;
    uint32_t level; /* CELL_LEVELS for a loose box */
} cell_node;

typedef struct cell_level {
    uint32_t *heads; /* NULL while `only_head` is the whole table */
    uint32_t only_head;
    uint32_t mask, count;
    int64_t widest, tallest;
} cell_level;

/* A zeroed one is empty. Its owner names each box by a small number, its handle. */
typedef struct cells {
    ARRAY(cell_node) nodes;
    cell_level levels[CELL_LEVELS];
    uint32_t levels_in_use; /* a bit each */
    uint32_t count;
    /* The first few are in no level: most worlds have one map, and hashing would only slow it. */
    uint32_t loose[LOOSE_BOXES];
    uint32_t loose_count;
} cells;

static inline bool cells_reserve(cells *index, size_t handles)
{
    return array_reserve(&index->nodes, handles);
}

static inline rect cells_box(const cells *index, uint32_t handle)
{
    return index->nodes.items[handle].box;
}

void cells_add(cells *index, uint32_t handle, rect box);
void cells_remove(cells *index, uint32_t handle);
void cells_clear(cells *index);
void cells_free(cells *index);

/* Appends, in no set order and once each, every box that the swath meets, and for a slanting one
 * perhaps a few more. False if memory is short. */
bool cells_search(const cells *index, swath area, index_list *found);

enum { AREAS_AT_ONCE = 128 };

/* The same for between one and that many of `areas`, with their cache misses overlapping. Appends
 * the number of an area to `a`, and the box that it meets to `b`. */
bool cells_search_each(const cells *index, const rect *areas, const uint32_t *numbers, size_t count,
                       index_pairs *found);

#endif
