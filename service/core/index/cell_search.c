#include "service/core/geometry/quad.h"
#include "service/core/index/cell_buckets.h"

/* An area that spans more cells than this each way has a search to itself. */
enum { SPAN = 3 };

enum { BUCKETS_AT_ONCE = 256, FEW_BOXES = 8 };

/* Whether a bucket is empty is a coin toss, so the full ones are picked out without a branch. */
static bool search_whole_level(const cells *index, const cell_level *level, rect bounds,
                               index_list *found)
{
    const cell_node *nodes = index->nodes.items;
    const uint32_t *heads = heads_of(level);
    for (size_t first = 0; first <= level->mask; first += BUCKETS_AT_ONCE) {
        uint32_t next[BUCKETS_AT_ONCE];
        size_t count = 0;
        for (size_t at = first,
                    end = (size_t)least((int64_t)first + BUCKETS_AT_ONCE, level->mask + 1L);
             at < end; at++) {
            next[count] = heads[at];
            count += heads[at] != NONE;
        }
        while (count > 0) {
            if (!array_reserve(found, found->count + count))
                return false;
            size_t left = 0;
            for (size_t i = 0; i < count; i++) {
                const cell_node *node = &nodes[next[i]];
                found->items[found->count] = next[i];
                found->count += rect_meets(node->box, bounds);
                next[left] = node->next;
                left += node->next != NONE;
            }
            count = left;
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
    if (!level->heads || rows * columns_a_row + (magnitude(area.move.x) >> shift) > level->mask)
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

static bool search_loose(const cells *index, rect bounds, index_list *found)
{
    for (uint32_t i = 0; i < index->loose_count; i++) {
        uint32_t handle = index->loose[i];
        if (rect_meets(cells_box(index, handle), bounds) && !array_push(found, handle))
            return false;
    }
    return true;
}

bool cells_search(const cells *index, swath area, index_list *found)
{
    rect bounds = swath_bounds(area);
    bool searched = search_loose(index, bounds, found);
    for (uint32_t left = index->levels_in_use; searched && left != 0; left &= left - 1)
        searched = search_level(index, (uint32_t)__builtin_ctz(left), area, bounds, found);
    return searched;
}

typedef struct area_list {
    const rect *areas;
    const uint32_t *numbers;
    size_t count;
    rect bounds;
} area_list;

/* One area's way down the boxes of one bucket. */
typedef struct probe {
    uint32_t node, area;
    int32_t row;
} probe;

/* Pairs an area with the boxes that were last added to `b`. */
static bool credit_to(index_pairs *found, uint32_t number)
{
    if (!array_reserve(&found->a, found->b.count))
        return false;
    while (found->a.count < found->b.count)
        found->a.items[found->a.count++] = number;
    return true;
}

/* Each round takes every probe one box on. */
static bool follow_probes(const cells *index, unsigned shift, const rect *areas, probe *probes,
                          size_t count, index_pairs *found)
{
    const cell_node *nodes = index->nodes.items;
    while (count > 0) {
        size_t met = found->a.count;
        if (!array_reserve(&found->a, met + count) || !array_reserve(&found->b, met + count))
            return false;
        for (size_t i = 0; i < count; i++)
            __builtin_prefetch(&nodes[probes[i].node]);
        uint32_t *numbers = found->a.items;
        uint32_t *handles = found->b.items;
        probe *left = probes;
        for (size_t i = 0; i < count; i++) {
            probe p = probes[i];
            const cell_node *node = &nodes[p.node];
            numbers[met] = p.area;
            handles[met] = p.node;
            /* Another row of this search may share the bucket. */
            met += quads_meet(quad_load(&node->box), quad_load(&areas[p.area])) &
                   ((int64_t)node->box.y0 >> shift == p.row);
            *left = (probe){node->next, p.area, p.row};
            left += node->next != NONE;
        }
        found->a.count = found->b.count = met;
        count = (size_t)(left - probes);
    }
    return true;
}

static bool search_level_for_each(const cells *index, uint32_t number, const area_list *asked,
                                  index_pairs *found)
{
    const rect *areas = asked->areas;
    const cell_level level = index->levels[number];
    const unsigned shift = level_shift(number);
    probe probes[AREAS_AT_ONCE * SPAN * SPAN + 1];
    probe *next = probes;
    for (size_t i = 0, count = asked->count; i < count; i++) {
        const uint32_t which = asked->numbers[i];
        const rect *area = &areas[which];
        int64_t row = (area->y0 - level.tallest) >> shift;
        int64_t column = (area->x0 - level.widest) >> shift;
        int64_t last_row = (int64_t)area->y1 >> shift;
        int64_t more_columns = ((int64_t)area->x1 >> shift) - column;
        if (last_row - row >= SPAN || more_columns >= SPAN || !level.heads) {
            if (!search_level(index, number, (swath){*area, {0}}, *area, &found->b) ||
                !credit_to(found, which))
                return false;
            continue;
        }
        for (; row <= last_row; row++) {
            uint32_t first = bucket_of(&level, column, row);
#pragma GCC unroll 3
            for (uint32_t along = 0; along < SPAN; along++) {
                uint32_t head = level.heads[(first + along) & level.mask];
                *next = (probe){head, which, (int32_t)row};
                next += (head != NONE) & (along <= more_columns);
            }
        }
    }
    return follow_probes(index, shift, areas, probes, (size_t)(next - probes), found);
}

/* Neighbouring areas are searched for together, so most of a few boxes are near none of them. */
static bool test_each(const cells *index, const uint32_t *handles, size_t handle_count,
                      const area_list *asked, index_pairs *found)
{
    for (size_t i = 0; i < handle_count; i++) {
        rect box = cells_box(index, handles[i]);
        for (size_t k = 0; rect_meets(box, asked->bounds) && k < asked->count; k++) {
            if (quads_meet(quad_load(&box), quad_load(&asked->areas[asked->numbers[k]])) &&
                !(array_push(&found->b, handles[i]) && credit_to(found, asked->numbers[k])))
                return false;
        }
    }
    return true;
}

static bool test_small_level(const cells *index, const cell_level *level, const area_list *asked,
                             index_pairs *found)
{
    uint32_t handles[FEW_BOXES];
    size_t count = 0;
    for (uint32_t bucket = 0; count < level->count; bucket++) {
        for (uint32_t at = heads_of(level)[bucket]; at != NONE; at = index->nodes.items[at].next)
            handles[count++] = at;
    }
    return test_each(index, handles, count, asked, found);
}

bool cells_search_each(const cells *index, const rect *areas, const uint32_t *numbers, size_t count,
                       index_pairs *found)
{
    area_list asked = {areas, numbers, count, areas[numbers[0]]};
    for (size_t i = 1; i < count; i++)
        asked.bounds = rect_union(asked.bounds, areas[numbers[i]]);
    bool searched = test_each(index, index->loose, index->loose_count, &asked, found);
    for (uint32_t left = index->levels_in_use; searched && left != 0; left &= left - 1) {
        uint32_t number = (uint32_t)__builtin_ctz(left);
        searched = index->levels[number].count <= FEW_BOXES
                       ? test_small_level(index, &index->levels[number], &asked, found)
                       : search_level_for_each(index, number, &asked, found);
    }
    return searched;
}
