/* measure_pair, for two boxes, and for a circle on the face of a box. It takes pairs that have met
 * already, or stay apart, or press on where they touched, or stay face to face. The rest need a
 * sweep, and are left. */
#include "service/core/step/push/shove_vector.h"

/* One of the four sides. Only the signs count. */
typedef struct vside {
    vint along_y, positive;
} vside;

SIMD_INLINE vint by_side(vside side, vint minus_x, vint minus_y, vint plus_x, vint plus_y)
{
    return vint_select(side.along_y, vint_select(side.positive, plus_y, minus_y),
                       vint_select(side.positive, plus_x, minus_x));
}

SIMD_INLINE vside side_met(vint pair_flags)
{
    return (vside){sign_from(pair_flags, SIDE_ALONG_Y << PAIR_SIDE_SHIFT),
                   sign_from(pair_flags, SIDE_POSITIVE << PAIR_SIDE_SHIFT)};
}

SIMD_INLINE vside shortest_exit(const vint exit[4])
{
    vint along_y = vint_min(exit[1], exit[3]) - vint_min(exit[0], exit[2]);
    return (vside){along_y, vint_select(along_y, exit[3] - exit[1], exit[2] - exit[0])};
}

SIMD_INLINE vint overlap_across(const vint exit[4], vside side)
{
    return vint_select(side.along_y, vint_min(exit[0], exit[2]), vint_min(exit[1], exit[3]));
}

/* What pair_depth would find. Of the first three, only the signs count. */
typedef struct engagement {
    vint settled, met, apart;
    vside side;
    vint depth;
} engagement;

SIMD_INLINE engagement engage(const vpair *p, const exits *e, vint min_side, vint gap)
{
    vint began_x = vint_min(e->began[0], e->began[2]);
    vint began_y = vint_min(e->began[1], e->began[3]);
    vint began = vint_min(began_x, began_y);
    vint began_touching = ~began & -(began_x | began_y);
    vint overlap = vint_min(vint_min(e->now[0], e->now[1]), vint_min(e->now[2], e->now[3]));
    vint is_slight = overlap <= min_side >> __builtin_ctz(SLIGHTEST_OVERLAP);
    vside shortest = shortest_exit(e->began);

    engagement found = {.met = sign_from(p->flags, PAIR_MET), .apart = boxes_stayed_apart(e, gap)};
    const vside met = side_met(p->flags);
    found.side = (vside){vint_select(found.met, met.along_y, shortest.along_y),
                         vint_select(found.met, met.positive, shortest.positive)};
    found.depth = by_side(found.side, e->now[0], e->now[1], e->now[2], e->now[3]);
    vint face_to_face = began & (overlap_across(e->began, found.side) > 0) &
                        (overlap_across(e->now, found.side) > 0);
    found.met |= (began_touching | face_to_face) & (found.depth > vint_max(began, vint_of(0)));
    found.settled = found.met | found.apart | face_to_face | (began_touching & is_slight);
    return found;
}

/* Those whose circle, if they have one, has made no difference. */
SIMD_INLINE vint are_as_boxes(const vpair *p, const exits *e, const engagement *found, vint radius)
{
    vint had_met = sign_from(p->flags, PAIR_MET);
    vint met_on_face = vint_select(had_met, sign_from(p->flags, PAIR_SQUARELY),
                                   overlap_across(e->began, found->side) >= radius);
    return (radius == 0) | (found->apart & ~had_met) |
           (met_on_face & (overlap_across(e->now, found->side) >= radius));
}

SIMD_INLINE shove *ask_to_part(shove *next, const vpair *p, const engagement *found, vint sides,
                               vint chosen)
{
    vint together =
        vint_select(found->side.along_y, p->a.move_y + p->b.move_y, p->a.move_x + p->b.move_x);
    vint a_takes_odd_step = vint_select(found->side.positive, -together, together) >> 31;
    vint bit = by_side(found->side, vint_of(1), vint_of(2), vint_of(4), vint_of(8));
    vint opposite = (bit << 2 | bit >> 2) & ORDER_HELD;
    vint a_gives = (vint_shift_right(p->a.flags, BODY_FLAG_BITS) & bit) == 0;
    vint b_gives = (vint_shift_right(p->b.flags, BODY_FLAG_BITS) & opposite) == 0;
    vint steps = vint_select(a_gives ^ b_gives, found->depth & a_gives,
                             (found->depth - a_takes_odd_step) >> 1);

    /* One that has been forced already learns nothing from being asked for no steps. */
    next = append_shoves(
        next, p->index_a, sides, opposite & a_gives & ~b_gives, steps,
        lanes_where(chosen & (a_gives | ~b_gives | has_none(p->a.state, WAS_FORCED))));
    return append_shoves(
        next, p->index_b, sides ^ SIDE_POSITIVE, bit & b_gives & ~a_gives, found->depth - steps,
        lanes_where(chosen & (b_gives | ~a_gives | has_none(p->b.state, WAS_FORCED))));
}

/* Most boxes that have met are flush after the first pass, which takes far less to see. */
SIMD_INLINE void drop_flush_boxes(const step *s, batch *entries)
{
    const awake_body *bodies = s->motions.bodies;
    pair_columns columns;
    const size_t count = read_pairs(s, entries, &columns);
    uint32_t *left = entries->items;
    for (size_t at = 0; at < count; at += LANES) {
        vpair p;
        vpair_load(&p, entries, &columns, at);
        const vbox a = vbox_load(bodies, offsets_of(columns.a + at, sizeof *bodies));
        const vbox b = vbox_load(bodies, offsets_of(columns.b + at, sizeof *bodies));
        const vint depth =
            by_side(side_met(p.flags), a.x1 - b.x0, a.y1 - b.y0, b.x1 - a.x0, b.y1 - a.y0);
        const vint is_flush =
            ((p.flags & (BOXES_THAT_MET | PAIR_SHAPES)) == BOXES_THAT_MET) & (depth <= 0);
        left = append_where(left, p.entries, p.valid & ~is_flush);
    }
    entries->count = (size_t)(left - entries->items);
}

SIMD_INLINE void store_flags(const step *s, const vpair *p, vint flags)
{
    if (vint_signs(flags == p->flags) == ALL_LANES)
        return;
    char *first = (char *)&s->pairs.list.items->flags;
    const lane_offsets rows = pair_offsets(p->entries);
    uint32_t words[LANES];
    vint_store(words, flags);
    KEEP_IN_MEMORY(words);
    EACH_LANE (i)
        memcpy(first + rows.at[i], &words[i], sizeof words[i]);
}

void KERNEL(measure_boxes_kernel)(const solver *all, batch *entries, kernel_results *results)
{
    const step *s = all->step;
    if (all->passes > 0 && s->pairs.shapes & 1 << SHAPE_IS_BOX)
        drop_flush_boxes(s, entries);
    pair_columns columns;
    const size_t count = read_pairs(s, entries, &columns);
    const vint near = vint_of(all->requested ? PAIR_NEAR : 0);
    shove *next = results->shoves.items + results->shoves.count;
    uint32_t *left = entries->items;
    for (size_t at = 0; at < count; at += LANES) {
        vpair p;
        vpair_load(&p, entries, &columns, at);
        vint settled = sign_from(p.flags, SHAPE_IS_BOX);
        if (vint_signs(settled) != 0) {
            vpair_load_bodies(&p, s, &columns, at);
            exits e = exits_of(&p);
            vint min_side = vint_min(vbox_shorter_side(p.a.box), vbox_shorter_side(p.b.box));
            vint has_circle = sign_from(p.flags, SHAPE_IS_CIRCLE);
            engagement found = engage(&p, &e, min_side, has_circle >> 31 & TOUCH_GAP);
            settled &= found.settled & are_usual(all, &p);
            if (vint_signs(has_circle) != 0)
                settled &= are_as_boxes(&p, &e, &found, radius_of_circle(&p));

            vint sides = vint_shift_right(found.side.along_y, 31) |
                         vint_shift_right(found.side.positive, 31) << 1;
            vint changed_bits =
                (found.met >> 31 & (PAIR_MET | PAIR_SQUARELY | sides << PAIR_SIDE_SHIFT)) |
                (~found.apart >> 31 & near);
            store_flags(s, &p, p.flags | (changed_bits & settled >> 31));

            vint deep = found.met & (found.depth > TOO_DEEP_32NDS * min_side >> 5);
            if (all->kind == SETTLING) {
                batch_append(&results->sinking, p.entries,
                             p.valid & settled & deep & has_none(p.flags, PAIR_TOO_DEEP));
                next = ask_to_part(next, &p, &found, sides,
                                   p.valid & settled & found.met & (found.depth > 0));
            } else {
                settled &= ~deep;
            }
        }
        left = append_where(left, p.entries, p.valid & ~settled);
    }
    entries->count = (size_t)(left - entries->items);
    results->shoves.count = (size_t)(next - results->shoves.items);
}
