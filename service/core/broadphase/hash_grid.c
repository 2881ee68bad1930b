/* Adding, moving and removing the grid's boxes. */
#include "service/core/broadphase/hash_grid.h"

/* A level with no more boxes than this is one list. */
enum { MAX_UNHASHED = 6, MIN_BUCKETS = 32 };

static uint32_t level_for(aabb box)
{
    int64_t side = aabb_longer_side(box);
    return bit_length((uint64_t)(side + side / 4)) / 2;
}

static uint32_t *head_for(hash_grid *grid, uint32_t number, aabb box)
{
    grid_level *level = &grid->levels[number];
    unsigned shift = grid_cell_shift(number);
    return level->heads ? &level->heads[grid_bucket(level, (int64_t)box.x0 >> shift,
                                                    (int64_t)box.y0 >> shift)]
                        : &level->only_head;
}

static void link_node(hash_grid *grid, uint32_t number, uint32_t proxy)
{
    grid_node *node = &grid->nodes.items[proxy];
    uint32_t *head = head_for(grid, number, node->box);
    node->previous = NO_INDEX;
    node->next = *head;
    if (*head != NO_INDEX)
        grid->nodes.items[*head].previous = proxy;
    *head = proxy;
}

static void free_heads(hash_grid *grid, const grid_level *level)
{
    memory_free(grid->nodes.memory, level->heads, (level->mask + (size_t)1) * sizeof *level->heads);
}

static void resize_table(hash_grid *grid, uint32_t number, uint32_t buckets)
{
    uint32_t *heads = memory_take(grid->nodes.memory, buckets * sizeof *heads);
    if (!heads)
        return;
    memset(heads, 0xff, buckets * sizeof *heads);
    const grid_level old = grid->levels[number];
    grid->levels[number].heads = heads;
    grid->levels[number].mask = buckets - 1;
    grid->levels[number].row_shift = 32 - bit_length(buckets - 1);
    for (uint32_t bucket = 0; bucket <= old.mask; bucket++) {
        for (uint32_t proxy = grid_heads(&old)[bucket], next; proxy != NO_INDEX; proxy = next) {
            next = grid->nodes.items[proxy].next;
            link_node(grid, number, proxy);
        }
    }
    free_heads(grid, &old);
}

static void file_node(hash_grid *grid, uint32_t proxy, aabb box)
{
    uint32_t number = level_for(box);
    grid_level *level = &grid->levels[number];
    if (level->count++ == 0) {
        level->only_head = NO_INDEX;
        level->widest = level->tallest = 0;
        grid->levels_in_use |= 1U << number;
    }
    level->widest = max_l(level->widest, aabb_width(box));
    level->tallest = max_l(level->tallest, aabb_height(box));
    if (level->count > MAX_UNHASHED && 2 * level->count > level->mask + 1)
        resize_table(grid, number, level->heads ? 2 * (level->mask + 1) : MIN_BUCKETS);
    grid->nodes.items[proxy].box = box;
    link_node(grid, number, proxy);
}

static void unfile_node(hash_grid *grid, uint32_t proxy)
{
    const grid_node *node = &grid->nodes.items[proxy];
    uint32_t number = level_for(node->box);
    grid_level *level = &grid->levels[number];
    if (node->next != NO_INDEX)
        grid->nodes.items[node->next].previous = node->previous;
    if (node->previous != NO_INDEX)
        grid->nodes.items[node->previous].next = node->next;
    else
        *head_for(grid, number, node->box) = node->next;
    if (--level->count == 0)
        grid->levels_in_use &= ~(1U << number);
    if (level->mask >= 8 * MIN_BUCKETS && level->count < level->mask / 32)
        resize_table(grid, number, (level->mask + 1) / 4);
}

void grid_init(hash_grid *grid, memory_source *memory)
{
    *grid = (hash_grid){.nodes.memory = memory, .first_free = NO_INDEX};
}

void grid_free(hash_grid *grid)
{
    for (uint32_t i = 0; i < GRID_LEVELS; i++)
        free_heads(grid, &grid->levels[i]);
    array_free(&grid->nodes);
    grid_init(grid, grid->nodes.memory);
}

uint32_t grid_add(hash_grid *grid, uint32_t item, aabb box)
{
    uint32_t proxy = grid->first_free;
    if (proxy == NO_INDEX)
        proxy = (uint32_t)grid->nodes.count++;
    else
        grid->first_free = grid->nodes.items[proxy].next;
    grid->count++;
    grid->nodes.items[proxy].item = item;
    file_node(grid, proxy, box);
    return proxy;
}

void grid_move(hash_grid *grid, uint32_t proxy, aabb box)
{
    unfile_node(grid, proxy);
    file_node(grid, proxy, box);
}

void grid_remove(hash_grid *grid, uint32_t proxy)
{
    unfile_node(grid, proxy);
    grid->nodes.items[proxy].item = NO_INDEX;
    grid->nodes.items[proxy].next = grid->first_free;
    grid->first_free = proxy;
    grid->count--;
}
