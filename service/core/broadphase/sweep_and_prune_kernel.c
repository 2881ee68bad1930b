#include "service/core/broadphase/sweep_and_prune.h"
#include "service/core/geometry/aabb_vector.h"

void KERNEL(sap_bounds_kernel)(sap *index, const sap_input *input, size_t *at)
{
    vbox bounds = {vint_of(INT32_MAX), vint_of(INT32_MAX), vint_of(-INT32_MAX),
                   vint_of(-INT32_MAX)};
    size_t next = *at;
    for (; next + LANES <= input->count; next += LANES) {
        vbox box = vbox_load(input->boxes + next, offsets_in_a_row(sizeof(aabb)));
        vint kept = vint_load_bytes(input->left_out + next) == 0;
        bounds = (vbox){vint_select(kept, vint_min(bounds.x0, box.x0), bounds.x0),
                        vint_select(kept, vint_min(bounds.y0, box.y0), bounds.y0),
                        vint_select(kept, vint_max(bounds.x1, box.x1), bounds.x1),
                        vint_select(kept, vint_max(bounds.y1, box.y1), bounds.y1)};
    }
    *at = next;
    EACH_LANE (i)
        index->bounds = aabb_union(index->bounds,
                                   (aabb){bounds.x0[i], bounds.y0[i], bounds.x1[i], bounds.y1[i]});
}

SIMD_INLINE uint64_t *append_keys(uint64_t *next, vuint cells, vint items, vint chosen)
{
    lane_set lanes = lanes_where(chosen);
    vint_store_pairs(next, vint_compress((vint)(cells << SAP_CELL_SHIFT) | items, lanes),
                     vint_compress((vint)(cells >> (32 - SAP_CELL_SHIFT)), lanes));
    return next + lanes.count;
}

void KERNEL(sap_keys_kernel)(sap *index, const sap_input *input, uint64_t *keys, size_t *at,
                             size_t until)
{
    const sap s = *index;
    if (s.cell_bits > 31 || s.size_limit > 1 << 30)
        return;
    const aabb *boxes = input->boxes;
    const uint8_t *left_out = input->left_out;
    uint64_t *next_key = keys + s.count;
    vint widest = {0};
    size_t next = *at;
    for (; next + LANES <= until; next += LANES) {
        vint kept = vint_load_bytes(left_out + next) == 0;
        if (vint_signs(kept) == 0)
            continue;
        vbox box = vbox_load(boxes + next, offsets_in_a_row(sizeof(aabb)));
        vint width = (box.x1 - box.x0) & kept;
        if (vint_signs(has_none(width | ((box.y1 - box.y0) & kept), (uint32_t)-s.size_limit)) !=
            ALL_LANES)
            break;
        widest = vint_max(widest, width);

        vuint row = (vuint)(box.y0 - s.bounds.y0) >> s.row_shift;
        vint more_rows = (vint)(((vuint)(box.y1 - s.bounds.y0) >> s.row_shift) - row) & kept;
        vuint cells = row << s.column_bits | (vuint)(box.x0 - s.bounds.x0) >> s.column_shift;
        vint items = lane_numbers() + (int32_t)next;
        next_key = append_keys(next_key, cells, items, kept);
        do {
            cells += 1U << s.column_bits;
            next_key = append_keys(next_key, cells, items | 1 << SAP_ITEM_BITS, more_rows > 0);
            more_rows -= 1;
        } while (vint_signs(more_rows > 0) != 0);
    }
    *at = next;
    index->count = (size_t)(next_key - keys);
    EACH_LANE (i)
        index->widest = max_l(index->widest, widest[i]);
}

void KERNEL(sap_entries_kernel)(const sap *index, const aabb *boxes, const uint64_t *keys,
                                size_t *at, size_t until)
{
    typedef uint64_t vkey __attribute__((vector_size(sizeof(vint))));
    const sap s = *index;
    const unsigned row_shift = SAP_CELL_SHIFT + s.column_bits;
    size_t next = *at;
    for (; next + LANES <= until; next += LANES) {
        vkey first = (vkey)vint_load(keys + next);
        vkey last = (vkey)vint_load(keys + next + LANES / 2);
        vint low_words = vint_of_longs((vlong[]){(vlong)first, (vlong)last});
        vint items = low_words & ((1 << SAP_ITEM_BITS) - 1);
        vint_store(s.row + next, vint_of_longs((vlong[]){(vlong)(first >> row_shift),
                                                         (vlong)(last >> row_shift)}));
        vint_store(s.item + next, items | (sign_from(low_words, 1 << SAP_ITEM_BITS) & INT32_MIN));
        vbox box = vbox_load(boxes, offsets_from(items * (int32_t)sizeof(aabb)));
        vint_store(s.x0 + next, box.x0);
        vint_store(s.y0 + next, box.y0);
        vint_store(s.x1 + next, box.x1);
        vint_store(s.y1 + next, box.y1);
    }
    *at = next;
}

/* Takes a vector of entries, each against the one that follows it by 1, then by 2, and so on. It
 * goes in rounds, because the end of the scan is hard to predict, and most need only one. */
void KERNEL(sap_pairs_kernel)(const sap *index, size_t *at, size_t until, sap_pairs *found)
{
    enum { ROUND = 4 };
    _Static_assert(ROUND + LANES <= SAP_PADDING, "a round may read past the last entry");
    const sap s = *index;
    uint32_t *firsts = found->a;
    uint32_t *seconds = found->b;
    const vuint left = (vuint)vint_of(s.bounds.x0);
    const uint32_t within_column = (1U << s.column_shift) - 1;
    size_t count = found->count;
    size_t own = *at;
    for (; own + LANES <= until && count < SAP_ENOUGH_PAIRS; own += LANES) {
        vbox box = {vint_load(s.x0 + own), vint_load(s.y0 + own), vint_load(s.x1 + own),
                    vint_load(s.y1 + own)};
        vint items = vint_load(s.item + own);
        vint row = vint_load(s.row + own);

        /* The greatest x in the last column, or in range if that is less. */
        vint end = (vint)((((vuint)box.x1 - left) | within_column) + left);
        end = vint_select(end < box.x1, vint_of(INT32_MAX), end);
        size_t other = own + 1;
        do {
#pragma GCC unroll 4
            for (int i = 0; i < ROUND; i++, other++) {
                vint same_row = vint_load(s.row + other) == row;
                vint other_items = vint_load(s.item + other);
                vint apart =
                    (vint_load(s.x0 + other) > box.x1) | (box.x0 > vint_load(s.x1 + other)) |
                    (vint_load(s.y0 + other) > box.y1) | (box.y0 > vint_load(s.y1 + other));
                lane_set met = lanes_where(same_row & ~(apart | (items & other_items)));
                vint_store(firsts + count, vint_compress(items & INT32_MAX, met));
                vint_store(seconds + count, vint_compress(other_items & INT32_MAX, met));
                count += met.count;
            }
        } while (vint_signs((vint_load(s.row + other) == row) & (vint_load(s.x0 + other) <= end)) !=
                 0);
    }
    found->count = count;
    *at = own;
}
