/* Searching one level for many small areas. Each area's buckets are listed as probes, and each
 * round then takes every probe one node down its bucket's list, so that their cache misses overlap.
 */
#include "service/core/broadphase/hash_grid.h"
#include "service/core/geometry/aabb_vector.h"

enum {
    MAX_SPAN = 4, /* cells, either way */
    MAX_PROBES = MAX_AREAS_AT_ONCE * MAX_SPAN * MAX_SPAN + SIMD_PADDING,
    MIN_NODES_FETCHED = 8192, /* a smaller grid stays in the cache */
};

_Static_assert(offsetof(grid_node, next) == 16 && offsetof(grid_node, item) == 24,
               "the second row of a node starts at the last word of its box");

typedef struct probes {
    size_t count;
    uint32_t nodes[MAX_PROBES];
    uint32_t tags[MAX_PROBES]; /* the area's number, and above it the low bits of the row */
} probes;

SIMD_INLINE vint vbox_meets(vbox a, vbox b)
{
    return ~((a.x0 > b.x1) | (b.x0 > a.x1) | (a.y0 > b.y1) | (b.y0 > a.y1));
}

SIMD_INLINE index_pair *append_found(index_pair *next, vint numbers, vint items, vint chosen)
{
    const lane_set lanes = lanes_where(chosen);
    vint_store_pairs(next, vint_compress(numbers, lanes), vint_compress(items, lanes));
    return next + lanes.count;
}

SIMD_INLINE size_t append_probes(probes *all, size_t count, vint nodes, vint tags, vint wanted)
{
    const lane_set lanes = lanes_where(wanted & ~nodes);
    vint_store(all->nodes + count, vint_compress(nodes, lanes));
    vint_store(all->tags + count, vint_compress(tags, lanes));
    return count + lanes.count;
}

/* The heads of four buckets in a row. */
SIMD_INLINE vrow load_heads(const grid_level *level, vint first)
{
    const int32_t mask = (int32_t)level->mask;
    if (vint_signs(first > mask - (MAX_SPAN - 1)) == 0)
        return vrow_load(level->heads, offsets_from(first << 2));
    return (vrow){vint_gather(level->heads, offsets_from(first << 2)),
                  vint_gather(level->heads, offsets_from(((first + 1) & mask) << 2)),
                  vint_gather(level->heads, offsets_from(((first + 2) & mask) << 2)),
                  vint_gather(level->heads, offsets_from(((first + 3) & mask) << 2))};
}

/* Leaves in the batch the areas that are too large. */
SIMD_INLINE void list_probes(const grid_level *shared, unsigned shift, const area_batch *batch,
                             area_numbers *left, probes *all)
{
    const grid_level level = *shared;
    uint32_t *next_left = left->items;
    size_t count = 0;
    for (size_t at = 0; at < batch->numbers->count; at += LANES) {
        const uint32_t *numbers = batch->numbers->items + at;
        const vbox area = vbox_load(batch->areas, offsets_of(numbers, sizeof(aabb)));
        const vint column = (area.x0 - (int32_t)level.widest) >> shift;
        const vint more_columns = (area.x1 >> shift) - column;
        vint row = (area.y0 - (int32_t)level.tallest) >> shift;
        vint more_rows = (area.y1 >> shift) - row;
        const vint valid = first_lanes(batch->numbers->count - at);
        const vint fits =
            vbox_is_in_range(area) & has_none(more_columns | more_rows, -(uint32_t)MAX_SPAN);
        next_left = append_where(next_left, vint_load(numbers), valid & ~fits);

        more_rows |= ~(valid & fits);
        for (; vint_signs(more_rows) != ALL_LANES; more_rows -= 1, row += 1) {
            const vint scattered = (vint)((vuint)row * GRID_ROW_FACTOR >> level.row_shift);
            const vrow heads = load_heads(&level, (column + scattered) & (int32_t)level.mask);
            const vint tags = vint_load(numbers) | row << AREA_NUMBER_BITS;
            const vint beyond = more_columns | more_rows >> 31;
            count = append_probes(all, count, heads.w0, tags, ~more_rows);
            count = append_probes(all, count, heads.w1, tags, beyond > 0);
            if (vint_signs(beyond > 1) != 0) {
                count = append_probes(all, count, heads.w2, tags, beyond > 1);
                count = append_probes(all, count, heads.w3, tags, beyond > 2);
            }
        }
    }
    all->count = count;
    left->count = (size_t)(next_left - left->items);
}

/* There must be room for a pair for each probe. */
SIMD_INLINE void follow_probes(const hash_grid *grid, unsigned shift, const aabb *areas,
                               probes *all, index_pair_array *found)
{
    const grid_node *nodes = grid->nodes.items;
    const size_t count = all->count;
    vint_store(all->nodes + count, vint_of((int32_t)all->nodes[0]));
    vint_store(all->tags + count, vint_of((int32_t)all->tags[0]));
    for (size_t i = 0, fetched = grid->count < MIN_NODES_FETCHED ? 0 : count; i < fetched; i++)
        __builtin_prefetch(&nodes[all->nodes[i]].next);

    index_pair *next = found->items + found->count;
    size_t left = 0;
    for (size_t at = 0; at < count; at += LANES) {
        const lane_offsets rows = offsets_of(all->nodes + at, sizeof(grid_node));
        const vbox box = vbox_load(nodes, rows);
        const vrow links = vrow_load(&nodes->box.y1, rows);
        const vint tags = vint_load(all->tags + at);
        const vint numbers = tags & ((1 << AREA_NUMBER_BITS) - 1);
        const vint valid = first_lanes(count - at);

        /* Another row of the same search may share the bucket. */
        const vint is_own_row = ((box.y0 >> shift) << AREA_NUMBER_BITS) == (tags ^ numbers);
        const vbox area = vbox_load(areas, offsets_from(numbers * (int32_t)sizeof(aabb)));
        next = append_found(next, numbers, links.w3, valid & is_own_row & vbox_meets(box, area));
        left = append_probes(all, left, links.w1, tags, valid);
    }
    all->count = left;
    found->count = (size_t)(next - found->items);
}

/* For a level that is one short list. */
SIMD_INLINE bool test_list(const hash_grid *grid, uint32_t first, const area_batch *batch,
                           index_pair_array *found)
{
    const grid_node *nodes = grid->nodes.items;
    for (size_t at = 0; at < batch->numbers->count; at += LANES) {
        const uint32_t *numbers = batch->numbers->items + at;
        const vbox area = vbox_load(batch->areas, offsets_of(numbers, sizeof(aabb)));
        for (uint32_t node = first; node != NO_INDEX; node = nodes[node].next) {
            const aabb own = nodes[node].box;
            const vint met = first_lanes(batch->numbers->count - at) &
                             vbox_meets(area, (vbox){vint_of(own.x0), vint_of(own.y0),
                                                     vint_of(own.x1), vint_of(own.y1)});
            if (vint_signs(met) == 0)
                continue;
            if (!array_reserve(found, found->count + LANES))
                return false;
            found->count = (size_t)(append_found(found->items + found->count, vint_load(numbers),
                                                 vint_of((int32_t)nodes[node].item), met) -
                                    found->items);
        }
    }
    return true;
}

void KERNEL(grid_search_kernel)(const hash_grid *grid, uint32_t number, const area_batch *batch,
                                area_numbers *left, index_pair_array *found, bool *searched)
{
    const grid_level *level = &grid->levels[number];
    const unsigned shift = grid_cell_shift(number);
    if (!level->heads) {
        left->count = 0;
        *searched = test_list(grid, level->only_head, batch, found);
        return;
    }
    if (max_l(level->widest, level->tallest) > MAX_KERNEL_LENGTH)
        return;
    probes all;
    list_probes(level, shift, batch, left, &all);
    while (all.count > 0 && (*searched = array_reserve(found, found->count + all.count + LANES)))
        follow_probes(grid, shift, batch->areas, &all, found);
}
