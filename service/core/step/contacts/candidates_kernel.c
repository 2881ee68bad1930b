/* classify_pair, for boxes, for circles, and for a circle on the face of a box. */
#include "service/core/step/contacts/contacts.h"
#include "service/core/step/state/pair_vector.h"

/* Only the signs count. */
typedef struct nearness {
    vint known;    /* the rest holds for this lane */
    vint overlaps; /* by some area */
    vint touches;
    vint stayed_apart; /* on straight paths */
} nearness;

SIMD_INLINE nearness nearness_of_boxes(const vpair *p)
{
    const exits e = exits_of(p);
    const vint radius = radius_of_circle(p);
    const vint gap = (radius > 0) & TOUCH_GAP;
    vint depth_x = vint_min(e.now[0], e.now[2]);
    vint depth_y = vint_min(e.now[1], e.now[3]);
    vint depth = vint_min(depth_x, depth_y);
    vint is_as_boxes =
        (radius == 0) | (depth < -gap) | ((depth >= 0) & (vint_max(depth_x, depth_y) >= radius));
    return (nearness){sign_from(p->flags, SHAPE_IS_BOX) & is_as_boxes, depth > 0,
                      ~depth & -(depth_x | depth_y), boxes_stayed_apart(&e, gap)};
}

SIMD_INLINE nearness nearness_of_circles(const vpair *p)
{
    const circles c = circles_of(p);
    return (nearness){(p->flags & PAIR_SHAPES) == SHAPE_IS_CIRCLE, is_shorter(c.x, c.y, c.radius),
                      ~is_longer(c.x, c.y, c.radius + TOUCH_GAP), circles_stayed_apart(&c)};
}

/* Returns the lanes that it has taken. */
SIMD_INLINE vint classify(const vpair *p, nearness near, classified_pairs *classified)
{
    const vint numbers = p->entries & PAIR_NUMBER;
    const vint taken =
        p->valid & near.known & has_none(p->flags, PAIR_BLOCKS) & ~either_has(p, WENT_FAR);
    const vint pushes = sign_from(p->flags, PAIR_PUSHES);
    vint touching =
        vint_select(sign_from(p->a.flags | p->b.flags, IS_SENSOR), near.overlaps, near.touches);
    vint may_have_touched = vint_select(pushes, has_any(p->flags, PAIR_NEAR | PAIR_MET),
                                        ~near.stayed_apart | either_has(p, NOT_STRAIGHT));
    batch_append(&classified->touching, numbers, taken & touching);
    batch_append(&classified->doubtful, numbers, taken & may_have_touched & ~touching);
    batch_append(&classified->overlapping, numbers,
                 taken & pushes & near.overlaps & ~either_has(p, STAYS_AWAKE));
    return taken;
}

void KERNEL(classify_kernel)(const step *s, batch *entries, classified_pairs *classified)
{
    pair_columns columns;
    const size_t count = read_pairs(s, entries, &columns);
    uint32_t *left = entries->items;
    for (size_t at = 0; at < count; at += LANES) {
        vpair p;
        vpair_load(&p, entries, &columns, at);
        vpair_load_bodies(&p, s, &columns, at);
        vint taken = {0};
        if (vint_signs(sign_from(p.flags, SHAPE_IS_BOX)) != 0)
            taken = classify(&p, nearness_of_boxes(&p), classified);
        if (vint_signs((p.flags & PAIR_SHAPES) == SHAPE_IS_CIRCLE) != 0)
            taken |= classify(&p, nearness_of_circles(&p), classified);
        left = append_where(left, p.entries, p.valid & ~taken);
    }
    entries->count = (size_t)(left - entries->items);
}
