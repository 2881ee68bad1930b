#include "service/core/index/cells.h"

#include "service/core/index/sort.h"

#include <string.h>

enum { FITS_THE_CACHE = 8192 }; /* boxes */

/* Each level's cells are four times as wide as the last's. */
static unsigned level_shift(uint32_t level)
{
    return 2 * level + 1;
}

static uint32_t level_for(rect box)
{
    int64_t side = rect_longer_side(box);
    return bit_length((uint64_t)(side + side / 4)) / 2;
}

/* Neighbours in a row are neighbours in the table, so a search reads few cache lines. */
static uint32_t bucket_of(const cell_level *level, int64_t column, int64_t row)
{
    uint64_t scattered = (uint64_t)row * UINT64_C(0x9e3779b97f4a7c15) >> 32;
    return (uint32_t)((uint64_t)column + scattered) & level->mask;
}

static uint32_t *head_for(cell_level *level, const cell_node *node)
{
    unsigned shift = level_shift(node->level);
    if (!level->heads)
        return &level->only_head;
    return &level->heads[bucket_of(level, (int64_t)node->box.x0 >> shift,
                                   (int64_t)node->box.y0 >> shift)];
}

static const uint32_t *heads_of(const cell_level *level)
{
    return level->heads ? level->heads : &level->only_head;
}

static void link_node(cells *index, cell_level *level, uint32_t handle)
{
    cell_node *node = &index->nodes.items[handle];
    uint32_t *head = head_for(level, node);
    node->previous = NONE;
    node->next = *head;
    if (*head != NONE)
        index->nodes.items[*head].previous = handle;
    *head = handle;
}

static void resize(cells *index, cell_level *level, uint32_t buckets)
{
    uint32_t *heads = malloc(buckets * sizeof *heads);
    if (!heads)
        return;
    memset(heads, 0xff, buckets * sizeof *heads);
    cell_level old = *level;
    level->heads = heads;
    level->mask = buckets - 1;
    for (uint32_t bucket = 0; bucket <= old.mask; bucket++) {
        for (uint32_t handle = heads_of(&old)[bucket], next; handle != NONE; handle = next) {
            next = index->nodes.items[handle].next;
            link_node(index, level, handle);
        }
    }
    free(old.heads);
}

void cells_add(cells *index, uint32_t handle, rect box)
{
    cell_node *node = &index->nodes.items[handle];
    node->box = box;
    index->count++;
    if (index->loose_count < LOOSE_BOXES) {
        node->level = CELL_LEVELS;
        index->loose[index->loose_count++] = handle;
        return;
    }

    node->level = level_for(box);
    cell_level *level = &index->levels[node->level];
    if (level->count++ == 0) {
        level->only_head = NONE;
        level->widest = level->tallest = 0;
        index->levels_in_use |= 1U << node->level;
    }
    level->widest = most(level->widest, rect_width(box));
    level->tallest = most(level->tallest, rect_height(box));
    if (level->count > 2 && 2 * level->count > level->mask + 1)
        resize(index, level, level->heads ? 4 * (level->mask + 1) : 16);
    link_node(index, level, handle);
}

static void remove_loose(cells *index, uint32_t handle)
{
    uint32_t at = 0;
    while (index->loose[at] != handle)
        at++;
    index->loose[at] = index->loose[--index->loose_count];
}

void cells_remove(cells *index, uint32_t handle)
{
    const cell_node *node = &index->nodes.items[handle];
    index->count--;
    if (node->level == CELL_LEVELS) {
        remove_loose(index, handle);
        return;
    }

    cell_level *level = &index->levels[node->level];
    if (node->next != NONE)
        index->nodes.items[node->next].previous = node->previous;
    if (node->previous != NONE)
        index->nodes.items[node->previous].next = node->next;
    else
        *head_for(level, node) = node->next;
    if (--level->count == 0)
        index->levels_in_use &= ~(1U << node->level);
    if (level->mask >= 255 && level->count < level->mask / 64)
        resize(index, level, (level->mask + 1) / 4);
}

void cells_clear(cells *index)
{
    for (uint32_t i = 0; i < CELL_LEVELS; i++) {
        cell_level *level = &index->levels[i];
        if (level->heads && level->count > 0)
            memset(level->heads, 0xff, (level->mask + (size_t)1) * sizeof *level->heads);
        level->count = 0;
    }
    index->levels_in_use = index->count = index->loose_count = 0;
}

void cells_free(cells *index)
{
    for (uint32_t i = 0; i < CELL_LEVELS; i++)
        free(index->levels[i].heads);
    array_free(&index->nodes);
    *index = (cells){0};
}

static bool search_whole_level(const cells *index, const cell_level *level, rect bounds,
                               index_list *found)
{
    const cell_node *nodes = index->nodes.items;
    for (uint32_t bucket = 0; bucket <= level->mask; bucket++) {
        for (uint32_t at = heads_of(level)[bucket]; at != NONE; at = nodes[at].next) {
            if (rect_meets(nodes[at].box, bounds) && !array_push(found, at))
                return false;
        }
    }
    return true;
}

static bool search_level(const cells *index, uint32_t number, swath area, rect bounds,
                         index_list *found)
{
    const cell_level *level = &index->levels[number];
    unsigned shift = level_shift(number);
    int64_t first_row = (bounds.y0 - level->tallest) >> shift;
    int64_t last_row = (int64_t)bounds.y1 >> shift;
    int64_t rows = last_row - first_row + 1;
    int64_t columns_a_row = ((rect_width(area.box) + level->widest) >> shift) + 1;
    if (rows * columns_a_row + (magnitude(area.move.x) >> shift) > level->mask)
        return search_whole_level(index, level, bounds, found);

    const cell_node *nodes = index->nodes.items;
    for (int64_t row = first_row; row <= last_row; row++) {
        int64_t x0 = bounds.x0;
        int64_t x1 = bounds.x1;
        int64_t y0 = row * ((int64_t)1 << shift);
        swath_narrow(area, y0, y0 + ((int64_t)1 << shift) + level->tallest, &x0, &x1);
        for (int64_t column = (x0 - level->widest) >> shift; column <= x1 >> shift; column++) {
            uint32_t at = level->heads[bucket_of(level, column, row)];
            for (; at != NONE; at = nodes[at].next) {
                rect box = nodes[at].box;
                /* Another cell of this search may share the bucket. */
                if (rect_meets(box, bounds) && (int64_t)box.x0 >> shift == column &&
                    (int64_t)box.y0 >> shift == row && !array_push(found, at))
                    return false;
            }
        }
    }
    return true;
}

bool cells_search(const cells *index, swath area, index_list *found)
{
    rect bounds = swath_bounds(area);
    for (uint32_t i = 0; i < index->loose_count; i++) {
        uint32_t handle = index->loose[i];
        if (rect_meets(cells_box(index, handle), bounds) && !array_push(found, handle))
            return false;
    }
    for (uint32_t left = index->levels_in_use; left != 0; left &= left - 1) {
        if (!search_level(index, (uint32_t)__builtin_ctz(left), area, bounds, found))
            return false;
    }
    return true;
}

void cells_prefetch(const cells *index, rect area, bool deep)
{
    for (uint32_t left = index->levels_in_use; left != 0; left &= left - 1) {
        const cell_level *level = &index->levels[__builtin_ctz(left)];
        unsigned shift = level_shift((uint32_t)__builtin_ctz(left));
        if (level->count < FITS_THE_CACHE || !level->heads)
            continue;
        int64_t first_row = (area.y0 - level->tallest) >> shift;
        int64_t first_column = (area.x0 - level->widest) >> shift;
        int64_t last_column = least((int64_t)area.x1 >> shift, first_column + 2);
        for (int64_t row = first_row; row <= least((int64_t)area.y1 >> shift, first_row + 2);
             row++) {
            __builtin_prefetch(&level->heads[bucket_of(level, first_column, row)]);
            for (int64_t column = first_column; deep && column <= last_column; column++) {
                uint32_t head = level->heads[bucket_of(level, column, row)];
                __builtin_prefetch(&index->nodes.items[head == NONE ? 0 : head]);
            }
        }
    }
}
