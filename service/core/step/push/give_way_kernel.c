/* start_giving_way, and the move itself for an actor that has nothing near it. */
#include "service/core/step/push/solver.h"
#include "service/core/step/state/body_vector.h"

/* Whether a move along one axis leaves the touching gap inside the fat AABB. */
SIMD_INLINE vint has_room(vint move, vint to_min, vint to_max)
{
    return (-move <= to_min - TOUCH_GAP) & (move <= to_max - TOUCH_GAP);
}

void KERNEL(give_way_kernel)(const solver *all, batch *shoved, batch *unfinished)
{
    awake_body *bodies = all->step->motions.bodies;
    const aabb *fats = all->step->motions.fat;
    const quad *all_asked = all->asked;
    const uint8_t *all_orders = all->orders;
    uint8_t *is_jostled = all->is_jostled;
    const int32_t marks = WAS_FORCED | (all->kind == SPREADING ? IS_PILED : 0);
    const vint always_jostled = vint_of(all->kind == YIELDING);
    vint blocked[BATCH_SIZE / LANES];
    int32_t changed[BATCH_SIZE];
    uint32_t *next = unfinished->items + unfinished->count;
    for (size_t at = 0, count = batch_pad(shoved); at < count; at += LANES) {
        const uint32_t *indexes = shoved->items + at;
        const lane_offsets rows = offsets_of(indexes, sizeof(awake_body));
        const vbox box = vbox_load(bodies, rows);
        const vstatus status = vstatus_load(bodies, rows);
        const vbox fat = vbox_load(fats, offsets_of(indexes, sizeof *fats));
        const vrow asked = vrow_load(all_asked, offsets_of(indexes, sizeof *all_asked));
        int32_t words[LANES];
        EACH_LANE (i)
            words[i] = all_orders[indexes[i]];
        const vint held = vint_of_words(words) << BODY_FLAG_BITS;

        const vint move_x = asked.w2 - asked.w0;
        const vint move_y = asked.w3 - asked.w1;
        const vint moves = (move_x | move_y) != 0;
        const vint is_free =
            has_room(move_x, box.x0 - fat.x0, fat.x1 - box.x1) &
            has_room(move_y, box.y0 - fat.y0, fat.y1 - box.y1) &
            ((status.state & (IS_UNOBSTRUCTED | IS_STUCK | NEAR_SOLID)) == IS_UNOBSTRUCTED);
        vbox_store(bodies, rows, vbox_moved(box, move_x & is_free, move_y & is_free));
        vstatus_store(bodies, rows,
                      (vstatus){box.x0, box.y0, status.state | marks, status.flags | held});
        blocked[at / LANES] = moves & ~is_free;
        vint_store(changed + at,
                   always_jostled | (((moves & is_free) | ((held & ~status.flags) != 0)) & 1));
    }
    for (size_t at = 0, count = shoved->count; at < count; at += LANES) {
        const uint32_t *indexes = shoved->items + at;
        next =
            append_where(next, vint_load(indexes), first_lanes(count - at) & blocked[at / LANES]);
        EACH_LANE (i)
            is_jostled[indexes[i]] = (uint8_t)changed[at + (size_t)i];
    }
    unfinished->count = (size_t)(next - unfinished->items);
    shoved->count = 0;
}
