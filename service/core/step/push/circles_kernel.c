/* measure_pair, for two circles. Each rounded operation is the one that the scalar code does, in
 * the same order, so the bits agree. Pairs that need a sweep are left. */
#include "service/core/step/push/shove_vector.h"

/* The rest of a pair: its flags, `depth_at_base`, and the bits of its normal's floats. */
typedef struct pair_tail {
    vint flags, depth_at_base, normal_x, normal_y;
} pair_tail;

/* Where the centres lie, and how the latest move runs, as signs of exact products. */
typedef struct approach {
    vint began_inside, is_inside;
    vint began_closing, began_parting; /* neither, if the move is square to the line between them */
    vint is_closing;                   /* or has only just stopped closing */
} approach;

SIMD_INLINE approach approach_of(const circles *c, vint began_x, vint began_y)
{
    vlong closing[2];
    vlong parting[2];
    vlong still_closing[2];
    EACH_HALF (half) {
        vdouble toward = dot_of(began_x, began_y, c->closing_x, c->closing_y, half);
        closing[half] = (vlong)(toward > 0);
        parting[half] = (vlong)(toward < 0);
        still_closing[half] = (vlong)(dot_of(c->x, c->y, c->closing_x, c->closing_y, half) >= 0);
    }
    return (approach){is_shorter(began_x, began_y, c->radius), is_shorter(c->x, c->y, c->radius),
                      vint_of_longs(closing), vint_of_longs(parting), vint_of_longs(still_closing)};
}

/* `engage`, for the `wanted` lanes. Returns those of them that it has settled. */
SIMD_INLINE vint engage(const circles *c, vint min_side, vint wanted, pair_tail *tail)
{
    const vint began_x = c->x + c->closing_x;
    const vint began_y = c->y + c->closing_y;
    const approach way = approach_of(c, began_x, began_y);
    vint deepens = way.began_inside & way.began_closing;
    vint is_still = (c->closing_x | c->closing_y) == 0;
    vint misses = vint_select(way.began_inside, way.began_parting | is_still,
                              ~way.began_closing | (way.is_closing & ~way.is_inside));

    /* They meet along the line between their centres: as it was if they went deeper, else as it is.
     */
    vint x = -vint_select(deepens, began_x, c->x);
    vint y = -vint_select(deepens, began_y, c->y);
    vdouble normal_x[2];
    vdouble normal_y[2];
    vlong is_enough[2];
    EACH_HALF (half) {
        vdouble distance = vdouble_sqrt(dot_of(x, y, x, y, half));
        normal_x[half] = vdouble_of_ints(x, half) / distance;
        normal_y[half] = vdouble_of_ints(y, half) / distance;
        is_enough[half] =
            (vlong)((vdouble_of_ints(c->radius, half) - distance) * (double)SLIGHTEST_OVERLAP >
                    vdouble_of_ints(min_side, half));
    }
    vint meets = deepens | (way.is_inside & vint_of_longs(is_enough));
    vint is_exact = (vint_abs(c->x) | vint_abs(c->y) | vint_abs(c->closing_x) |
                     vint_abs(c->closing_y)) < MAX_KERNEL_LENGTH / 2;
    vint settled = wanted & is_exact & (deepens | misses) & (~meets | ((x != 0) & (y != 0)));
    meets &= settled;
    tail->flags |= meets & PAIR_MET;
    tail->normal_x = vint_select(meets, vint_of_rounded_floats(normal_x), tail->normal_x);
    tail->normal_y = vint_select(meets, vint_of_rounded_floats(normal_y), tail->normal_y);
    return settled;
}

/* minkowski_clearance */
SIMD_INLINE vdouble depth_of(const circles *c, const pair_tail *tail, int half)
{
    vdouble normal_x = vdouble_of_floats(tail->normal_x, half);
    vdouble normal_y = vdouble_of_floats(tail->normal_y, half);
    vdouble x = vdouble_of_ints(c->x, half);
    vdouble y = vdouble_of_ints(c->y, half);
    vdouble radius = vdouble_of_ints(c->radius, half);
    vdouble aside = x * normal_y - y * normal_x;
    vdouble square = radius * radius - aside * aside;
    return (x * normal_x + y * normal_y) +
           (vdouble)vint_select((vint)(square > 0), (vint)vdouble_sqrt(square), (vint)radius);
}

/* The bits of a positive float are a positive integer too. */
SIMD_INLINE shove *ask_along_axis(shove *next, const vpair *p, vint normal, int axis,
                                  const vdouble depth[2], vint a_takes_odd_step, lane_set lanes)
{
    vdouble covering[2];
    EACH_HALF (half)
        covering[half] = vdouble_ceil(vdouble_of_floats(normal & INT32_MAX, half) * depth[half]);
    vint whole = vint_of_doubles(covering);
    vint sides = ((normal > 0) & SIDE_POSITIVE) | axis;
    vint steps = (whole - a_takes_odd_step) >> 1;
    next = append_shoves(next, p->index_a, sides, (vint){0}, steps, lanes);
    return append_shoves(next, p->index_b, sides ^ SIDE_POSITIVE, (vint){0}, whole - steps, lanes);
}

SIMD_INLINE shove *ask_to_part(shove *next, const vpair *p, const pair_tail *tail,
                               const vdouble depth[2], vint chosen)
{
    vlong is_positive[2];
    vlong takes_odd_step[2];
    EACH_HALF (half) {
        is_positive[half] = (vlong)(depth[half] > 0);
        takes_odd_step[half] = (vlong)(vdouble_of_ints(p->a.move_x + p->b.move_x, half) *
                                               vdouble_of_floats(tail->normal_x, half) +
                                           vdouble_of_ints(p->a.move_y + p->b.move_y, half) *
                                               vdouble_of_floats(tail->normal_y, half) >
                                       0);
    }
    lane_set lanes = lanes_where(chosen & vint_of_longs(is_positive));
    next = ask_along_axis(next, p, tail->normal_x, 0, depth, vint_of_longs(takes_odd_step), lanes);
    return ask_along_axis(next, p, tail->normal_y, SIDE_ALONG_Y, depth,
                          vint_of_longs(takes_odd_step), lanes);
}

SIMD_INLINE void list_deep(const vpair *p, const vdouble depth[2], vint deep,
                           kernel_results *results)
{
    double depths[LANES];
    memcpy(depths, depth, sizeof depths);
    double *next = results->depths + results->deep.count;
    uint32_t lanes[LANES];
    vint_store(lanes, vint_compress(lane_numbers(), lanes_where(deep)));
    EACH_LANE (i)
        next[i] = depths[lanes[i]];
    batch_append(&results->deep, p->entries, deep);
}

/* Returns the lanes that are settled. Without `engages`, it leaves the pairs that may meet anew. */
SIMD_INLINE vint measure(const solver *all, vpair *p, vint settled, bool engages,
                         kernel_results *results)
{
    void *tails = &all->step->pairs.list.items->flags;
    const lane_offsets rows = pair_offsets(p->entries);
    const circles c = circles_of(p);
    const vint min_side = vint_min(p->a.box.x1 - p->a.box.x0, p->b.box.x1 - p->b.box.x0);
    const vrow row = vrow_load(tails, rows);
    pair_tail tail = {row.w0, row.w1, row.w2, row.w3};
    settled &=
        are_usual(all, p) & (has_none(p->flags, PAIR_SQUARELY) |
                             (vint_shift_right(p->a.flags | p->b.flags, BODY_FLAG_BITS) == 0));

    const vint may_meet = settled & has_none(p->flags, PAIR_MET) & ~circles_stayed_apart(&c);
    settled &= ~may_meet | (engages ? engage(&c, min_side, may_meet, &tail) : (vint){0});
    if (engages) {
        tail.flags |= may_meet & settled & (all->requested ? PAIR_NEAR : 0);
        vrow_store(tails, rows,
                   (vrow){tail.flags, tail.depth_at_base, tail.normal_x, tail.normal_y});
    }

    vdouble depth[2];
    vlong is_deep[2];
    EACH_HALF (half) {
        depth[half] = depth_of(&c, &tail, half);
        is_deep[half] = (vlong)(depth[half] > vdouble_of_ints(min_side, half) * TOO_DEEP);
    }
    const vint met = p->valid & settled & has_any(tail.flags, PAIR_MET);
    const vint deep = met & vint_of_longs(is_deep);
    if (all->kind == SETTLING) {
        shove *first = results->shoves.items;
        batch_append(&results->sinking, p->entries, deep & has_none(p->flags, PAIR_TOO_DEEP));
        results->shoves.count =
            (size_t)(ask_to_part(first + results->shoves.count, p, &tail, depth, met) - first);
    } else {
        list_deep(p, depth, deep, results);
    }
    return settled;
}

SIMD_INLINE void measure_batch(const solver *all, batch *entries, bool engages,
                               kernel_results *results)
{
    pair_columns columns;
    const size_t count = read_pairs(all->step, entries, &columns);
    uint32_t *left = entries->items;
    for (size_t at = 0; at < count; at += LANES) {
        vpair p;
        vpair_load(&p, entries, &columns, at);
        vint settled = (p.flags & PAIR_SHAPES) == SHAPE_IS_CIRCLE;
        if (vint_signs(settled) != 0) {
            vpair_load_bodies(&p, all->step, &columns, at);
            settled = measure(all, &p, settled, engages, results);
        }
        left = append_where(left, p.entries, p.valid & ~settled);
    }
    entries->count = (size_t)(left - entries->items);
}

/* After the first pass few pairs meet anew, so those are gathered into vectors of their own. */
void KERNEL(measure_circles_kernel)(const solver *all, batch *entries, kernel_results *results)
{
    if (!all->requested)
        measure_batch(all, entries, false, results);
    measure_batch(all, entries, true, results);
}
