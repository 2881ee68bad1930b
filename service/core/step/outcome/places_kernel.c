#include "service/core/step/outcome/outcome.h"
#include "service/core/step/state/body_vector.h"

void KERNEL(places_kernel)(const step *s, size_t *from, size_t until, uint8_t *changed_bits,
                           batch *still)
{
    const awake_set set = s->world->awake;
    const awake_body *bodies = s->motions.bodies;
    uint32_t *next = still->items + still->count;
    size_t at = *from;
    for (; at + LANES <= until; at += LANES) {
        /* Places stay as rows. Only what is asked of them is sorted into lanes. */
        vint same[4];
#pragma GCC unroll 4
        for (int row = 0; row < 4; row++) {
            const void *corners[LANES], *bounds[LANES], *before[LANES], *after[LANES];
            size_t offsets[LANES];
            EACH_LANE (i) {
                corners[i] = &bodies[at + (size_t)i].box;
                bounds[i] = &set.definitions[at + (size_t)i]->bounds;
                before[i] = &set.places[at + (size_t)i];
                after[i] = &set.next_places[at + (size_t)i];
                offsets[i] = (size_t)i * sizeof(place);
            }
            const vint now = vint_select((lane_numbers() & 2) == 0,
                                         load_rows_from(corners, row) - load_rows_from(bounds, row),
                                         load_rows_from(after, row));
            same[row] = now == load_rows_from(before, row);
            store_rows_from((char *)&set.next_places[at], offsets, row, now);
        }
        const vrow kept = vrow_transposed((vrow){same[0], same[1], same[2], same[3]});
        const vint stayed = kept.w0 & kept.w1;
        const vint state = vstatus_load(bodies + at, offsets_in_a_row(sizeof(awake_body))).state;
        vint_store_bytes(changed_bits + at, (~stayed & HAS_MOVED) |
                                                (~(kept.w2 & kept.w3) & HAS_NEW_REMAINDER) |
                                                (has_any(state, EVENTFUL | HAS_HITS) & HAS_EVENTS));
        next = append_where(next, lane_numbers() + (int32_t)at,
                            stayed & ((state & (IS_AWAKE | STAYS_AWAKE | IS_BENT)) == IS_AWAKE));
    }
    still->count = (size_t)(next - still->items);
    *from = at;
}
