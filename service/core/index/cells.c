#include "service/core/index/cell_buckets.h"
#include "service/core/index/sort.h"

#include <string.h>

static uint32_t level_for(rect box)
{
    int64_t side = rect_longer_side(box);
    return bit_length((uint64_t)(side + side / 4)) / 2;
}

static uint32_t *head_for(cell_level *level, const cell_node *node)
{
    unsigned shift = level_shift(node->level);
    if (!level->heads)
        return &level->only_head;
    return &level->heads[bucket_of(level, (int64_t)node->box.x0 >> shift,
                                   (int64_t)node->box.y0 >> shift)];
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
