#include "service/core/step/intents/intents.h"
#include "service/core/step/state/body_vector.h"

#include "proto/model/intent_vector.h"

/* The top word of the longest intent that the kernel takes. */
enum { MAX_TOP_WORD = MAX_KERNEL_LENGTH / 2 >> 16 };

SIMD_INLINE vbox fat_aabbs_for(vbox box, vint flags, vint move_x, vint move_y)
{
    const vint zero = {0};
    vint pace = vint_max(vint_abs(move_x), vint_abs(move_y));
    vint side = vbox_shorter_side(box);
    vint margin =
        vint_select(pace == 0, side >> 3, vint_min(pace - (pace >> 1) + (pace >> 3), side >> 1));
    margin = (margin & has_any(flags, IS_ACTOR | IS_CHILD)) + TOUCH_GAP;
    return (vbox){
        box.x0 + vint_min(move_x, zero) - margin, box.y0 + vint_min(move_y, zero) - margin,
        box.x1 + vint_max(move_x, zero) + margin, box.y1 + vint_max(move_y, zero) + margin};
}

void KERNEL(velocity_kernel)(const collide_velocity *velocities, double dt, vec2l *fine,
                             size_t *done, size_t count)
{
    enum { BODIES = sizeof(vdouble) / sizeof *velocities };
    size_t at = 0;
    for (; at + BODIES <= count; at += BODIES) {
        const vlong steps = vintent_from_steps((vdouble)vint_load(velocities + at) * dt);
        vint_store(fine + at, (vint)((vlong)vint_load(fine + at) + steps));
    }
    *done = at;
}

/* What each lane needs of its body's definition. */
typedef struct vdefinitions {
    const definition *shared; /* by all the lanes, or NULL */
    vbox bounds;
    vint masks;
} vdefinitions;

SIMD_INLINE bool all_are(const definition *const *defs, const definition *one)
{
    uintptr_t differences = 0;
    EACH_LANE (i)
        differences |= (uintptr_t)defs[i] ^ (uintptr_t)one;
    return differences == 0;
}

/* Neighbours mostly share a definition, and then the last vector's serve again. */
SIMD_INLINE void load_definitions(vdefinitions *last, const definition *const *defs)
{
    if (all_are(defs, last->shared))
        return;
    const void *bounds[LANES];
    int32_t masks[LANES];
    EACH_LANE (i) {
        bounds[i] = &defs[i]->bounds;
        masks[i] = (int32_t)defs[i]->mask;
    }
    *last = (vdefinitions){all_are(defs, defs[0]) ? defs[0] : NULL,
                           vbox_of_row(vrow_gather(bounds)), vint_of_words(masks)};
}

void KERNEL(start_kernel)(step *s, size_t first, const vec2l *fine, size_t *done, size_t count,
                          batch *left, uint32_t *kinds)
{
    const awake_set set = s->world->awake;
    const motions m = s->motions;
    const uint32_t layers_in_use = s->world->census.layers_in_use;
    const lane_offsets rows = offsets_in_a_row(16);
    const lane_offsets body_rows = offsets_in_a_row(sizeof(awake_body));
    vint all_flags = {0};
    vdefinitions defs = {0};
    size_t at = *done;
    for (; at + LANES <= count; at += LANES) {
        const size_t index = first + at;
        load_definitions(&defs, set.definitions + index);
        vint flags = vint_load(set.flags + index);
        vrow places = vrow_load(set.places + index, rows);
        vbox box = vbox_moved(defs.bounds, places.w0, places.w1);

        vrow asked = vrow_load(fine + at, rows);
        vint takes = has_none(flags, TAKES_NO_INTENTS | IS_SPENT);
        vint move_x = vintent_take_steps(asked.w0 & takes, asked.w1 & takes, &places.w2);
        vint move_y = vintent_take_steps(asked.w2 & takes, asked.w3 & takes, &places.w3);
        vint fits =
            has_none((asked.w1 + MAX_TOP_WORD) | (asked.w3 + MAX_TOP_WORD), -2U * MAX_TOP_WORD) &
            has_none(flags, NEEDS_SCALAR);
        if (vint_signs(fits) != ALL_LANES)
            batch_append(left, lane_numbers() + (int32_t)at, ~fits);

        vint moves_on =
            ((move_x | move_y) != 0) | ((flags & (HAS_VELOCITY | IS_CHILD)) == HAS_VELOCITY);
        vint has_pairs = ((flags & (IS_TANGIBLE | IS_SPENT | IS_BARRIER)) == IS_TANGIBLE) &
                         has_any(defs.masks, layers_in_use);
        vrow_store(set.next_places + index, rows, places);
        vbox_store(m.bodies + index, body_rows, box);
        vstatus_store(
            m.bodies + index, body_rows,
            (vstatus){box.x0, box.y0, ((flags != 0) & IS_AWAKE) | (moves_on & STAYS_AWAKE), flags});
        vrow_store(m.moves + index, rows, (vrow){box.x0, box.y0, move_x, move_y});
        vbox_store(m.fat + index, rows, fat_aabbs_for(box, flags, move_x, move_y));
        vint_store_bytes(m.isolated + index, has_pairs + 1);
        all_flags |= flags;
    }
    *done = at;
    EACH_LANE (i)
        *kinds |= (uint32_t)all_flags[i];
}
