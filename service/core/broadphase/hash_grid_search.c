/* Searching the grid. Whether a bucket is empty cannot be predicted, so the loops that see many
 * buckets pick out the full ones without a branch. */
#include "service/core/broadphase/hash_grid.h"

/* An area that spans more cells than this, either way, gets a search of its own. */
enum { MAX_SPAN = 3 };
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

/* ---- Many areas at once ---- */

typedef struct area_batch {
    const aabb *areas;
    const uint32_t *numbers;
    size_t count;
    aabb bounds;
} area_batch;

/* One area's way down the list of one bucket. */
typedef struct probe {
    uint32_t node, area;
    int32_t row;
} probe;

/* Each round takes every probe one node on. */
static bool follow_probes(const hash_grid *grid, unsigned shift, const aabb *areas, probe *probes,
                          size_t count, index_pair_array *found)
{
    const grid_node *nodes = grid->nodes.items;
    while (count > 0) {
        if (!array_reserve(found, found->count + count))
            return false;
        for (size_t i = 0; i < count; i++)
            __builtin_prefetch(&nodes[probes[i].node]);
        index_pair *next = found->items + found->count;
        probe *left = probes;
        for (size_t i = 0; i < count; i++) {
            probe p = probes[i];
            const grid_node *node = &nodes[p.node];
            *next = (index_pair){p.area, node->item};
            /* Another row of this search may share the bucket. */
            next += quads_meet(quad_load(&node->box), quad_load(&areas[p.area])) &
                    ((int64_t)node->box.y0 >> shift == p.row);
            *left = (probe){node->next, p.area, p.row};
            left += node->next != NO_INDEX;
        }
        found->count = (size_t)(next - found->items);
        count = (size_t)(left - probes);
    }
    return true;
}

static bool search_alone(const hash_grid *grid, uint32_t number, aabb area, uint32_t area_number,
                         index_array *items, index_pair_array *found)
{
    items->count = 0;
    bool searched = search_level(grid, number, &(swept_aabb){.box = area}, area, items);
    for (size_t i = 0; searched && i < items->count; i++)
        searched = array_push(found, (index_pair){area_number, items->items[i]});
    return searched;
}

static bool probe_level(const hash_grid *grid, uint32_t number, const area_batch *batch,
                        index_pair_array *found)
{
    const grid_level level = grid->levels[number];
    const unsigned shift = grid_cell_shift(number);
    index_array items = {.memory = found->memory};
    probe probes[MAX_AREAS_AT_ONCE * MAX_SPAN * MAX_SPAN + 1];
    probe *next = probes;
    bool searched = true;
    for (size_t i = 0, count = batch->count; i < count; i++) {
        const uint32_t which = batch->numbers[i];
        const aabb *area = &batch->areas[which];
        int64_t row = (area->y0 - level.tallest) >> shift;
        int64_t column = (area->x0 - level.widest) >> shift;
        int64_t last_row = (int64_t)area->y1 >> shift;
        int64_t more_columns = ((int64_t)area->x1 >> shift) - column;
        if (last_row - row >= MAX_SPAN || more_columns >= MAX_SPAN) {
            searched = searched && search_alone(grid, number, *area, which, &items, found);
            continue;
        }
        for (; row <= last_row; row++) {
            uint32_t first = grid_bucket(&level, column, row);
#pragma GCC unroll 3
            for (uint32_t along = 0; along < MAX_SPAN; along++) {
                uint32_t head = level.heads[(first + along) & level.mask];
                *next = (probe){head, which, (int32_t)row};
                next += (head != NO_INDEX) & (along <= more_columns);
            }
        }
    }
    array_free(&items);
    return searched &&
           follow_probes(grid, shift, batch->areas, probes, (size_t)(next - probes), found);
}

/* Neighbouring areas are searched for together, so most of a short list is near none of them. */
static bool test_list(const hash_grid *grid, uint32_t at, const area_batch *batch,
                      index_pair_array *found)
{
    for (const grid_node *nodes = grid->nodes.items; at != NO_INDEX; at = nodes[at].next) {
        quad box = quad_load(&nodes[at].box);
        for (size_t i = 0, count = quads_meet(box, quad_load(&batch->bounds)) ? batch->count : 0;
             i < count; i++) {
            if (quads_meet(box, quad_load(&batch->areas[batch->numbers[i]])) &&
                !array_push(found, (index_pair){batch->numbers[i], nodes[at].item}))
                return false;
        }
    }
    return true;
}

bool grid_search_each(const hash_grid *grid, const aabb *areas, const uint32_t *numbers,
                      size_t count, index_pair_array *found)
{
    area_batch batch = {areas, numbers, count, areas[numbers[0]]};
    for (size_t i = 1; i < count; i++)
        batch.bounds = aabb_union(batch.bounds, areas[numbers[i]]);
    bool searched = true;
    for (uint32_t left = grid->levels_in_use; searched && left != 0; left &= left - 1) {
        uint32_t number = (uint32_t)__builtin_ctz(left);
        const grid_level *level = &grid->levels[number];
        searched = level->heads ? probe_level(grid, number, &batch, found)
                                : test_list(grid, level->only_head, &batch, found);
    }
    return searched;
}
