/* classify_listed, for a box or a circle among the boxes of one wall. */
#include "service/core/step/contacts/contacts.h"
#include "service/core/step/move/walls_vector.h"

/* The awake bodies of a range that may have a barrier near, and have none of these flags. */
SIMD_INLINE void list_obstructed(const step *s, size_t *from, size_t until, uint32_t passed_over,
                                 batch *obstructed)
{
    uint32_t *next = obstructed->items;
    size_t at = *from;
    for (; at + LANES <= until; at += LANES) {
        const vstatus status =
            vstatus_load(s->motions.bodies + at, offsets_in_a_row(sizeof(awake_body)));
        next = append_where(next, lane_numbers() + (int32_t)at,
                            ((status.state & (IS_AWAKE | IS_UNOBSTRUCTED)) == IS_AWAKE) &
                                has_none(status.flags, passed_over));
    }
    obstructed->count = (size_t)(next - obstructed->items);
    *from = at;
}

/* How far a box and a wall overlap, on the axis where that is less and where it is more. */
typedef struct overlap {
    vint least, most;
} overlap;

SIMD_INLINE overlap overlap_of(vbox box, vbox wall)
{
    const vint x = vint_min(box.x1 - wall.x0, wall.x1 - box.x0);
    const vint y = vint_min(box.y1 - wall.y0, wall.y1 - box.y0);
    return (overlap){vint_min(x, y), vint_max(x, y)};
}

/* Only the signs count. */
typedef struct nearness {
    vint touches;
    vint is_at_corner; /* a circle that may touch */
    vint may_have_passed;
} nearness;

SIMD_INLINE nearness nearness_to(const vwalls *walls, vbox box, vint flags, vrow asked)
{
    const vint zero = {0};
    const vint is_circle = has_any(flags, SHAPE_IS_CIRCLE);
    const vint gap = is_circle & TOUCH_GAP;
    const vint min_across = vint_select(is_circle, (box.x1 - box.x0) >> 1, vint_of(1));
    const vbox began = vbox_moved(box, asked.w0 - box.x0, asked.w1 - box.y0);
    const vbox swept = {began.x0 + vint_min(asked.w2, zero), began.y0 + vint_min(asked.w3, zero),
                        began.x1 + vint_max(asked.w2, zero), began.y1 + vint_max(asked.w3, zero)};
    const vint is_diagonal =
        has_none(flags, SHAPE_IS_CIRCLE | PASSES) & (asked.w2 != 0) & (asked.w3 != 0);
    nearness near = {0};
    for (int k = 0; k < walls->count; k++) {
        const overlap now = overlap_of(box, walls->boxes[k]);
        const vint is_near = ~(now.least + gap);
        near.touches |= is_near & (now.most >= min_across);
        near.is_at_corner |= is_near & is_circle;
        near.may_have_passed |=
            ~vint_select(is_diagonal, overlap_of(began, walls->boxes[k]).least,
                         overlap_of(swept, walls->boxes[k]).least + (TOUCH_GAP + 1));
    }
    return near;
}

void KERNEL(walls_kernel)(const step *s, size_t *from, size_t until, uint32_t passed_over,
                          batch *left, classified_walls *classified)
{
    enum { PLAIN_WALLS = WALLS_LISTED | WALLS_ARE_BOXES | WALLS_OF_ONE };
    list_obstructed(s, from, until, passed_over, left);
    uint32_t *next_left = left->items;
    for (size_t at = 0, count = batch_pad(left); at < count; at += LANES) {
        const uint32_t *indexes = left->items + at;
        const lane_offsets rows = offsets_of(indexes, sizeof(awake_body));
        const vstatus status = vstatus_load(s->motions.bodies, rows);
        const vint valid = first_lanes(count - at);
        const vint own = vint_load(indexes);
        vint taken = valid & ((status.state & (PLAIN_WALLS | WENT_FAR)) == PLAIN_WALLS) &
                     has_any(status.flags, SHAPE_IS_SIMPLE) &
                     has_none(status.flags, IS_SENSOR | NEEDS_SCALAR);

        vwalls walls;
        taken &= load_walls(s, indexes, taken, &walls);
        const nearness near =
            nearness_to(&walls, vbox_load(s->motions.bodies, rows), status.flags,
                        vrow_load(s->motions.moves, offsets_of(indexes, sizeof(motion))));
        const vint has_strayed =
            has_any(status.state, IS_BENT | HAS_HITS | HAS_OWN_ORIGIN) |
            (has_any(status.state, WAS_FORCED) & has_any(status.flags, PASSES));
        taken &= near.touches | (~near.is_at_corner & (has_strayed | ~near.may_have_passed));
        batch_append(&classified->touching, own, taken & near.touches);
        batch_append(&classified->doubtful, own, taken & has_strayed & ~near.touches);
        next_left = append_where(next_left, own, valid & ~taken);
    }
    left->count = (size_t)(next_left - left->items);
}
