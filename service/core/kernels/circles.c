/* Each operation here is the one that the scalar twin does, in the same order, so the bits agree.
 */
#include "service/core/kernels/eight_pairs.h"

#if HAVE_AVX2
/* Doubles go four to a register, so the eight pairs are taken in halves. */
typedef double four __attribute__((vector_size(32)));

IN_KERNEL quad half_of(eight values, int half)
{
    return (quad)(half ? _mm256_extracti128_si256((__m256i)values, 1)
                       : _mm256_castsi256_si128((__m256i)values));
}

IN_KERNEL four reals_of(eight values, int half)
{
    return (four)_mm256_cvtepi32_pd((__m128i)half_of(values, half));
}

IN_KERNEL eight joined(const quad halves[2])
{
    return (eight)_mm256_set_m128i((__m128i)halves[1], (__m128i)halves[0]);
}

IN_KERNEL quad above(four a, four b)
{
    __m256 mask = (__m256)_mm256_cmp_pd((__m256d)a, (__m256d)b, _CMP_GT_OQ);
    return (quad)_mm_shuffle_ps(_mm256_castps256_ps128(mask), _mm256_extractf128_ps(mask, 1), 0x88);
}

/* From a's centre to b's, and the two radii together. */
typedef struct circles {
    eight x, y, radius;
    eight closing_x, closing_y;
} circles;

IN_KERNEL circles circles_of(const eight_pairs *p)
{
    return (circles){((p->b.x0 - p->a.x0) + (p->b.x1 - p->a.x1)) >> 1,
                     ((p->b.y0 - p->a.y0) + (p->b.y1 - p->a.y1)) >> 1,
                     ((p->a.x1 - p->a.x0) + (p->b.x1 - p->b.x0)) >> 1, p->a.move_x - p->b.move_x,
                     p->a.move_y - p->b.move_y};
}

IN_KERNEL eight longer_than(eight x, eight y, eight length, bool or_as_long)
{
    quad halves[2];
#pragma GCC unroll 2
    for (int half = 0; half < 2; half++) {
        four squared =
            reals_of(x, half) * reals_of(x, half) + reals_of(y, half) * reals_of(y, half);
        four limit = reals_of(length, half) * reals_of(length, half);
        halves[half] = or_as_long ? ~above(limit, squared) : above(squared, limit);
    }
    return joined(halves);
}

IN_KERNEL eight stayed_apart(const circles *c)
{
    return longer_than(c->x, c->y,
                       c->radius + magnitude8(c->closing_x) + magnitude8(c->closing_y) +
                           (ROUND_TOUCH_GAP + 1),
                       false);
}

/* Two that began overlapping and press on meet along the line that their centres were on. Gives
 * those their normals, and returns which they are. */
IN_KERNEL eight engage(const circles *c, eight wanted, eight *normal_x, eight *normal_y)
{
    eight x = c->x + c->closing_x;
    eight y = c->y + c->closing_y;
    quad presses[2];
    quad unit_x[2];
    quad unit_y[2];
#pragma GCC unroll 2
    for (int half = 0; half < 2; half++) {
        four away_x = reals_of(-x, half);
        four away_y = reals_of(-y, half);
        four squared = away_x * away_x + away_y * away_y;
        four distance = (four)_mm256_sqrt_pd((__m256d)squared);
        four nx = away_x / distance;
        four ny = away_y / distance;
        presses[half] = above((four){0}, reals_of(c->closing_x, half) * nx +
                                             reals_of(c->closing_y, half) * ny) &
                        above(reals_of(c->radius, half) * reals_of(c->radius, half), squared);
        unit_x[half] = (quad)_mm256_cvtpd_ps((__m256d)nx);
        unit_y[half] = (quad)_mm256_cvtpd_ps((__m256d)ny);
    }
    eight engaged = wanted & joined(presses) & (x != 0) & (y != 0);
    *normal_x = choose(engaged, joined(unit_x), *normal_x);
    *normal_y = choose(engaged, joined(unit_y), *normal_y);
    return engaged;
}

typedef struct parting {
    eight positive, deep, a_takes_odd_step;
    eight steps_x, steps_y;
} parting;

IN_KERNEL quad steps_covering(four normal, four depth)
{
    __m256d length = _mm256_andnot_pd(_mm256_set1_pd(-0.0), (__m256d)normal) * (__m256d)depth;
    return (quad)_mm256_cvtpd_epi32(_mm256_ceil_pd(length));
}

IN_KERNEL parting parting_of(const eight_pairs *p, const circles *c, eight normal_x, eight normal_y)
{
    eight side = least8(p->a.x1 - p->a.x0, p->b.x1 - p->b.x0);
    quad found[5][2];
#pragma GCC unroll 2
    for (int half = 0; half < 2; half++) {
        four nx = (four)_mm256_cvtps_pd((__m128)half_of(normal_x, half));
        four ny = (four)_mm256_cvtps_pd((__m128)half_of(normal_y, half));
        four x = reals_of(c->x, half);
        four y = reals_of(c->y, half);
        four radius = reals_of(c->radius, half);
        four aside = x * ny - y * nx;
        __m256d square = (__m256d)(radius * radius - aside * aside);
        __m256d in_line = _mm256_cmp_pd(square, _mm256_setzero_pd(), _CMP_GT_OQ);
        four depth = (x * nx + y * ny) +
                     (four)_mm256_blendv_pd((__m256d)radius, _mm256_sqrt_pd(square), in_line);
        four together = reals_of(p->a.move_x + p->b.move_x, half) * nx +
                        reals_of(p->a.move_y + p->b.move_y, half) * ny;
        found[0][half] = above(depth, (four){0});
        found[1][half] = above(depth, reals_of(side, half) * TOO_DEEP);
        found[2][half] = above(together, (four){0});
        found[3][half] = steps_covering(nx, depth);
        found[4][half] = steps_covering(ny, depth);
    }
    return (parting){joined(found[0]), joined(found[1]), joined(found[2]), joined(found[3]),
                     joined(found[4])};
}

/* A positive float is a positive integer too. */
IN_KERNEL shove *part_along(shove *next, const eight_pairs *p, eight normal, int axis, eight whole,
                            eight odd, choice chosen)
{
    eight way = ((normal > 0) & WAY_BACK) | axis;
    eight steps = (whole - odd) >> 1;
    next = append_shoves(next, p->index_a, way, (eight){0}, steps, chosen);
    return append_shoves(next, p->index_b, way ^ WAY_BACK, (eight){0}, whole - steps, chosen);
}

/* After the settling passes, only a pair that meets anew or is too deep has anything to say. Floats
 * are enough to find the rest, given an allowance for their rounding. */
IN_KERNEL void drop_the_shallow(const tick *t, run *pairs)
{
    typedef float floats __attribute__((vector_size(32)));
#define FLOATS(values) __builtin_convertvector((values), floats)
    const size_t count = run_pad(pairs);
    uint32_t *left = pairs->items;
    for (size_t at = 0; at < count; at += 8) {
        eight_pairs p = load_pairs(t, pairs, at);
        circles c = circles_of(&p);
        four_columns rest = load_columns(&t->pairs.items->flags, p.rows.at);
        floats x = FLOATS(c.x);
        floats y = FLOATS(c.y);
        floats radius = FLOATS(c.radius);
        floats within = FLOATS(c.radius + magnitude8(c.closing_x) + magnitude8(c.closing_y) +
                               (ROUND_TOUCH_GAP + 1));
        eight apart = x * x + y * y > within * within * (1 + 0x1p-16F);

        floats aside = x * (floats)rest.c2 - y * (floats)rest.c1;
        floats square = radius * radius - aside * aside;
        floats depth =
            x * (floats)rest.c1 + y * (floats)rest.c2 + (floats)_mm256_sqrt_ps((__m256)square);
        floats allowance = FLOATS(magnitude8(c.x) + magnitude8(c.y) + c.radius) * 0x1p-16F;
        floats limit = FLOATS(least8(p.a.x1 - p.a.x0, p.b.x1 - p.b.x0)) * (float)TOO_DEEP;
        eight shallow = (square * 16 > radius * radius) & (allowance * 256 < radius) &
                        (depth + allowance < limit);
        eight dropped =
            are_usual(&p, PAIR_PUSHES | PAIR_CIRCLES, PAIR_PUSHES | PAIR_CIRCLES, false) &
            choose(has_none(p.flags, PAIR_MET), apart, shallow);
        left = append_chosen(left, p.entry, p.valid & ~dropped);
    }
#undef FLOATS
    run_end_at(pairs, left);
}

IN_KERNEL void settle(lane *l, run *pairs, run *sinking)
{
    const tick *t = l->tick;
    const pushing pass = t->pushing;
    const size_t count = run_pad(pairs);
    shove *next = l->shoves.items + l->shoves.count;
    uint32_t *left = pairs->items;
    for (size_t at = 0; at < count; at += 8) {
        eight_pairs p = load_pairs(t, pairs, at);
        circles c = circles_of(&p);
        four_columns rest = load_columns(&t->pairs.items->flags, p.rows.at);
        eight hard =
            ~are_usual(&p, PAIR_PUSHES | PAIR_CIRCLES, PAIR_PUSHES | PAIR_CIRCLES, pass.requested) |
            (shifted_down(p.a.traits | p.b.traits, HELD_SHIFT) != 0);
        eight met = (p.flags & PAIR_MET) != 0;
        eight may_meet = ~met & ~stayed_apart(&c);
        if (pass.requested) {
            eight engaged = engage(&c, may_meet & ~hard, &rest.c1, &rest.c2);
            rest.c0 |= engaged & (PAIR_MET | PAIR_NEAR);
            store_columns(&t->pairs.items->flags, p.rows.at, rest);
            met |= engaged;
        }
        parting found = parting_of(&p, &c, rest.c1, rest.c2);
        hard |= may_meet & ~met;
        left = append_chosen(left, p.entry, hard & p.valid);

        eight taken = met & ~hard & p.valid;
        append_to(sinking, p.entry, taken & found.deep & has_none(p.flags, PAIR_SUNK));
        choice chosen = choice_of(taken & found.positive);
        next = part_along(next, &p, rest.c1, 0, found.steps_x, found.a_takes_odd_step, chosen);
        next = part_along(next, &p, rest.c2, 1, found.steps_y, found.a_takes_odd_step, chosen);
    }
    run_end_at(pairs, left);
    l->shoves.count = (size_t)(next - l->shoves.items);
}

AVX2 void measure_circles(lane *l, run *pairs, run *sinking)
{
    if (l->tick->pushing.kind == SETTLING)
        settle(l, pairs, sinking);
    else
        drop_the_shallow(l->tick, pairs);
}

AVX2 void sort_out_circles(const tick *t, run *pairs, sorted_pairs *sorted)
{
    const size_t count = run_pad(pairs);
    uint32_t *left = pairs->items;
    for (size_t at = 0; at < count; at += 8) {
        eight_pairs p = load_pairs(t, pairs, at);
        circles c = circles_of(&p);
        eight usual = are_usual(&p, PAIR_CIRCLES, PAIR_CIRCLES | PAIR_BLOCKS, false);
        sort_out(&p, usual & p.valid, ~longer_than(c.x, c.y, c.radius, true),
                 ~longer_than(c.x, c.y, c.radius + ROUND_TOUCH_GAP, false), ~stayed_apart(&c),
                 sorted);
        left = append_chosen(left, p.entry, ~usual & p.valid);
    }
    run_end_at(pairs, left);
}
#endif
