/* Searching the grid. Whether a bucket is empty cannot be predicted, so a loop that sees many
 * buckets picks out the full ones without a branch. */
#include "service/core/broadphase/hash_grid.h"

enum { BUCKETS_AT_ONCE = 256 };

static bool search_whole_level(const hash_grid *grid, const grid_level *level, aabb bounds,
                               index_array *found)
{
    const grid_node *nodes = grid->nodes.items;
    const uint32_t *heads = grid_heads(level);
    for (size_t first = 0; first <= level->mask; first += BUCKETS_AT_ONCE) {
        uint32_t next[BUCKETS_AT_ONCE];
        size_t count = 0;
        for (size_t at = first; at < first + BUCKETS_AT_ONCE && at <= level->mask; at++) {
            next[count] = heads[at];
            count += heads[at] != NO_INDEX;
        }
        while (count > 0) {
            if (!array_reserve(found, found->count + count))
                return false;
            size_t left = 0;
            for (size_t i = 0; i < count; i++) {
                const grid_node *node = &nodes[next[i]];
                found->items[found->count] = node->item;
                found->count += quads_meet(quad_load(&node->box), quad_load(&bounds));
                next[left] = node->next;
                left += node->next != NO_INDEX;
            }
            count = left;
        }
    }
    return true;
}

static bool search_list(const hash_grid *grid, uint32_t at, aabb bounds, index_array *found)
{
    for (const grid_node *nodes = grid->nodes.items; at != NO_INDEX; at = nodes[at].next) {
        if (quads_meet(quad_load(&nodes[at].box), quad_load(&bounds)) &&
            !array_push(found, nodes[at].item))
            return false;
    }
    return true;
}

static bool search_level(const hash_grid *grid, uint32_t number, const swept_aabb *area,
                         aabb bounds, index_array *found)
{
    const grid_level *level = &grid->levels[number];
    if (!level->heads)
        return search_list(grid, level->only_head, bounds, found);
    unsigned shift = grid_cell_shift(number);
    int64_t first_row = (bounds.y0 - level->tallest) >> shift;
    int64_t last_row = (int64_t)bounds.y1 >> shift;
    int64_t columns_a_row = ((aabb_width(area->box) + level->widest) >> shift) + 1;
    if ((last_row - first_row + 1) * columns_a_row + (abs_l(area->move.x) >> shift) > level->mask)
        return search_whole_level(grid, level, bounds, found);

    const grid_node *nodes = grid->nodes.items;
    const int64_t cell = (int64_t)1 << shift;
    for (int64_t row = first_row; row <= last_row; row++) {
        int64_t x0 = bounds.x0;
        int64_t x1 = bounds.x1;
        swept_narrow(area, row * cell, (row + 1) * cell + level->tallest, &x0, &x1);
        for (int64_t column = (x0 - level->widest) >> shift; column <= x1 >> shift; column++) {
            for (uint32_t at = level->heads[grid_bucket(level, column, row)]; at != NO_INDEX;
                 at = nodes[at].next) {
                const aabb *box = &nodes[at].box;
                /* Another cell of this search may share the bucket. */
                if (quads_meet(quad_load(box), quad_load(&bounds)) &&
                    (int64_t)box->x0 >> shift == column && (int64_t)box->y0 >> shift == row &&
                    !array_push(found, nodes[at].item))
                    return false;
            }
        }
    }
    return true;
}

bool grid_search(const hash_grid *grid, const swept_aabb *area, index_array *found)
{
    aabb bounds = swept_bounds(*area);
    bool searched = true;
    for (uint32_t left = grid->levels_in_use; searched && left != 0; left &= left - 1)
        searched = search_level(grid, (uint32_t)__builtin_ctz(left), area, bounds, found);
    return searched;
}

bool grid_search_each(const hash_grid *grid, simd_level simd, const aabb *areas,
                      area_numbers *numbers, index_pair_array *found)
{
    for (size_t i = 0; i < SIMD_PADDING; i++)
        numbers->items[numbers->count + i] = numbers->items[0];
    const area_batch batch = {areas, numbers};
    index_array items = {.memory = found->memory};
    bool searched = true;
    for (uint32_t levels = grid->levels_in_use; searched && levels != 0; levels &= levels - 1) {
        const uint32_t number = (uint32_t)__builtin_ctz(levels);
        area_numbers left = *numbers;
        RUN_KERNEL(simd, grid_search_kernel, grid, number, &batch, &left, found, &searched);
        for (size_t i = 0; searched && i < left.count; i++) {
            const aabb area = areas[left.items[i]];
            items.count = 0;
            searched = search_level(grid, number, &(swept_aabb){.box = area}, area, &items);
            for (size_t k = 0; searched && k < items.count; k++)
                searched = array_push(found, (index_pair){left.items[i], items.items[k]});
        }
    }
    array_free(&items);
    return searched;
}
