#include "service/core/kernels/eight_pairs.h"

#if HAVE_AVX2
/* How far a must go each way to leave b: now, and as the latest moves began. */
typedef struct exits {
    eight now[4], began[4];
    eight closing_x, closing_y;
} exits;

/* One of the four ways. Only the signs count. */
typedef struct ways {
    eight along_y, back;
} ways;

IN_KERNEL exits exits_of(const eight_pairs *p)
{
    eight closing_x = p->a.move_x - p->b.move_x;
    eight closing_y = p->a.move_y - p->b.move_y;
    eight now[4] = {p->a.x1 - p->b.x0, p->a.y1 - p->b.y0, p->b.x1 - p->a.x0, p->b.y1 - p->a.y0};
    return (exits){{now[0], now[1], now[2], now[3]},
                   {now[0] - closing_x, now[1] - closing_y, now[2] + closing_x, now[3] + closing_y},
                   closing_x,
                   closing_y};
}

/* Negative where something has kept them apart all the way. */
IN_KERNEL eight stayed_apart(const exits *e, eight gap)
{
    return least8(least8(most8(e->now[0], e->began[0]), most8(e->now[1], e->began[1])),
                  least8(most8(e->now[2], e->began[2]), most8(e->now[3], e->began[3]))) +
           gap;
}

/* Of the circle, in a pair that has one. It meets a face as its box does, if the two overlap
 * across that by this much or more. */
IN_KERNEL eight radii_of(const eight_pairs *p)
{
    eight width = choose(sign_from(p->a.traits, IS_ROUND), p->a.x1 - p->a.x0, p->b.x1 - p->b.x0);
    return width >> 1 & ~has_none(p->flags, PAIR_ONE_OF_EACH);
}

IN_KERNEL eight overlap_across(const eight out[4], ways w)
{
    return choose(w.along_y, least8(out[0], out[2]), least8(out[1], out[3]));
}

IN_KERNEL ways shortest_way(const eight out[4])
{
    eight along_y = least8(out[1], out[3]) - least8(out[0], out[2]);
    return (ways){along_y, choose(along_y, out[3] - out[1], out[2] - out[0])};
}

IN_KERNEL ways choose_ways(eight mask, ways where_set, ways elsewhere)
{
    return (ways){choose(mask, where_set.along_y, elsewhere.along_y),
                  choose(mask, where_set.back, elsewhere.back)};
}

IN_KERNEL eight depth_along(const exits *e, ways w)
{
    return choose(w.along_y, choose(w.back, e->now[3], e->now[1]),
                  choose(w.back, e->now[2], e->now[0]));
}

/* Whether a × b < c × d. */
IN_KERNEL eight product_is_less(eight a, eight b, eight c, eight d)
{
#define ODD(values) _mm256_srli_epi64((__m256i)(values), 32)
    __m256i even = _mm256_cmpgt_epi64(_mm256_mul_epi32((__m256i)c, (__m256i)d),
                                      _mm256_mul_epi32((__m256i)a, (__m256i)b));
    __m256i odd =
        _mm256_cmpgt_epi64(_mm256_mul_epi32(ODD(c), ODD(d)), _mm256_mul_epi32(ODD(a), ODD(b)));
#undef ODD
    return (eight)_mm256_blend_epi32(even, odd, 0xaa);
}

/* As in sweep.c. */
typedef struct passage {
    eight enter, leave, length, happens;
} passage;

IN_KERNEL passage passage_of(eight exit_back, eight exit_on, eight move)
{
    eight enter = -choose(move, exit_on, exit_back);
    eight leave = choose(move, exit_back, exit_on);
    eight scale = most8(magnitude8(move), eight_of(1));
    return (passage){most8(enter, eight_of(-1)), least8(leave, scale), scale,
                     (enter < magnitude8(move)) & (leave > 0)};
}

typedef struct sweep {
    eight enters, misses; /* between the two, it may graze */
    ways way;
} sweep;

/* The twin of `hull_sweep`. */
IN_KERNEL sweep sweep_of(const exits *e)
{
    passage x = passage_of(e->began[0], e->began[2], e->closing_x);
    passage y = passage_of(e->began[1], e->began[3], e->closing_y);
    eight by_x = product_is_less(y.enter, x.length, x.enter, y.length);
    /* It enters when the later axis does, unless the other has left by then. */
    eight enter = choose(by_x, x.enter, y.enter);
    eight length = choose(by_x, x.length, y.length);
    eight other_leave = choose(by_x, y.leave, x.leave);
    eight other_length = choose(by_x, y.length, x.length);
    eight slants = (e->closing_x != 0) & (e->closing_y != 0);
    return (sweep){x.happens & y.happens &
                       product_is_less(enter, other_length, other_leave, length),
                   slants & product_is_less(other_leave, length, enter, other_length),
                   {~by_x, choose(by_x, e->closing_x, e->closing_y) - 1}};
}

IN_KERNEL shove *part_boxes(shove *next, const eight_pairs *p, ways w, eight way, eight depth,
                            eight parted)
{
    eight together = choose(w.along_y, p->a.move_y + p->b.move_y, p->a.move_x + p->b.move_x);
    eight a_takes_odd_step = choose(w.back, -together, together) >> 31;
    eight bit = eight_of(1) << way;
    eight opposite = eight_of(1) << (way ^ WAY_BACK);
    eight a_gives = (shifted_down(p->a.traits, HELD_SHIFT) & bit) == 0;
    eight b_gives = (shifted_down(p->b.traits, HELD_SHIFT) & opposite) == 0;
    eight steps = choose(a_gives ^ b_gives, depth & a_gives, (depth - a_takes_odd_step) >> 1);
    /* One that has drifted already learns nothing from being asked for no steps. */
    next = append_shoves(next, p->index_a, way, opposite & a_gives & ~b_gives, steps,
                         choice_of(parted & (a_gives | ~b_gives | has_none(p->a.state, DRIFTED))));
    return append_shoves(next, p->index_b, way ^ WAY_BACK, bit & b_gives & ~a_gives, depth - steps,
                         choice_of(parted & (b_gives | ~a_gives | has_none(p->b.state, DRIFTED))));
}

/* What the twin of `pair_depth` has learnt so far. Only the signs count. */
typedef struct engagement {
    eight settled; /* nothing below is in doubt */
    eight met, apart, began_touching;
    eight slight; /* any overlap that they have now is not worth parting */
    ways way;
} engagement;

/* Most pairs have met already, or stay apart, or press on where they touched. */
IN_KERNEL engagement engage_at_a_glance(const eight_pairs *p, const exits *e, eight side, eight gap)
{
    eight began_x = least8(e->began[0], e->began[2]);
    eight began_y = least8(e->began[1], e->began[3]);
    eight began = least8(began_x, began_y);
    eight overlap = least8(least8(e->now[0], e->now[1]), least8(e->now[2], e->now[3]));
    ways known = {sign_from(p->flags, 1 << PAIR_WAY_SHIFT),
                  sign_from(p->flags, WAY_BACK << PAIR_WAY_SHIFT)};
    engagement found = {.met = sign_from(p->flags, PAIR_MET),
                        .apart = stayed_apart(e, gap),
                        .began_touching = ~began & -(began_x | began_y),
                        .slight = overlap <= side / SLIGHTEST_OVERLAP};
    found.way = choose_ways(found.met, known, shortest_way(e->began));
    found.met |= found.began_touching & (depth_along(e, found.way) > began);
    found.settled = found.met | found.apart | (found.began_touching & found.slight);
    return found;
}

/* Those whose circle, if they have one, has made no difference. */
IN_KERNEL eight are_as_boxes(const eight_pairs *p, const exits *e, const engagement *found,
                             eight radius)
{
    eight had_met = sign_from(p->flags, PAIR_MET);
    eight met_on_face = choose(had_met, sign_from(p->flags, PAIR_SQUARELY),
                               overlap_across(e->began, found->way) >= radius);
    return (radius == 0) | (found->apart & ~had_met) |
           (met_on_face & (overlap_across(e->now, found->way) >= radius));
}

/* The twin of `meet_on_the_way`, but for two on one spot. */
IN_KERNEL void engage_by_sweeping(const exits *e, engagement *found)
{
    sweep swept = sweep_of(e);
    eight from_outside = ~found->settled & ~found->began_touching;
    eight enters = from_outside & swept.enters;
    eight on_one_spot = (e->now[0] == e->now[2]) & (e->now[1] == e->now[3]);
    eight modest = (magnitude8(e->closing_x) | magnitude8(e->closing_y)) < MODEST;
    found->way = choose_ways(found->settled, found->way,
                             choose_ways(enters, swept.way, shortest_way(e->now)));
    found->apart |= from_outside & swept.misses;
    found->met |= enters | (~found->settled & ~found->slight);
    found->settled |= modest & (enters | ~on_one_spot);
}

/* Takes the pairs with one of these `shapes`. */
IN_KERNEL void measure(lane *l, run *pairs, run *sinking, uint32_t shapes, bool sweeps)
{
    const tick *t = l->tick;
    const pushing pass = t->pushing;
    const size_t count = run_pad(pairs);
    const eight zero = {0};
    shove *next = l->shoves.items + l->shoves.count;
    uint32_t *left = pairs->items;
    for (size_t at = 0; at < count; at += 8) {
        eight_pairs p = load_pairs(t, pairs, at);
        exits e = exits_of(&p);
        eight side = least8(least8(p.a.x1 - p.a.x0, p.a.y1 - p.a.y0),
                            least8(p.b.x1 - p.b.x0, p.b.y1 - p.b.y0));
        eight radius = shapes & PAIR_ONE_OF_EACH ? radii_of(&p) : zero;
        engagement found = engage_at_a_glance(&p, &e, side, (radius > 0) & ROUND_TOUCH_GAP);
        if (shapes & PAIR_ONE_OF_EACH)
            found.settled &= are_as_boxes(&p, &e, &found, radius);
        if (sweeps)
            engage_by_sweeping(&e, &found);
        eight settled = found.settled & are_usual(&p, PAIR_PUSHES, PAIR_PUSHES, pass.requested) &
                        ~has_none(p.flags, shapes);
        eight way = shifted_down(found.way.along_y, 31) | shifted_down(found.way.back, 31) << 1;
        eight news = choose(found.met, PAIR_MET | PAIR_SQUARELY | way << PAIR_WAY_SHIFT, zero) |
                     choose(found.apart, zero, eight_of(pass.requested ? PAIR_NEAR : 0));
        store_flags(t, &p, choose(settled, p.flags | news, p.flags));

        eight depth = depth_along(&e, found.way);
        eight deep = found.met & (depth > TOO_DEEP_32NDS * side >> 5);
        if (pass.kind == SETTLING) {
            append_to(sinking, p.entry, p.valid & settled & deep & has_none(p.flags, PAIR_SUNK));
            next = part_boxes(next, &p, found.way, way, depth,
                              p.valid & settled & found.met & (depth > 0));
        } else {
            settled &= ~deep;
        }
        left = append_chosen(left, p.entry, p.valid & ~settled);
    }
    run_end_at(pairs, left);
    l->shoves.count = (size_t)(next - l->shoves.items);
}

AVX2 void measure_boxes(lane *l, run *pairs, run *sinking)
{
    if (l->tick->pair_kinds & PAIR_ONE_OF_EACH)
        measure(l, pairs, sinking, PAIR_BOXES | PAIR_ONE_OF_EACH, false);
    else
        measure(l, pairs, sinking, PAIR_BOXES, false);
    if (pairs->count > 0)
        measure(l, pairs, sinking, PAIR_BOXES, true);
}

AVX2 void sort_out_boxes(const tick *t, run *pairs, sorted_pairs *sorted)
{
    const size_t count = run_pad(pairs);
    uint32_t *left = pairs->items;
    for (size_t at = 0; at < count; at += 8) {
        eight_pairs p = load_pairs(t, pairs, at);
        exits e = exits_of(&p);
        eight depth_x = least8(e.now[0], e.now[2]);
        eight depth_y = least8(e.now[1], e.now[3]);
        eight depth = least8(depth_x, depth_y);
        eight flush = (depth == 0) & ((depth_x | depth_y) != 0);
        eight usual = are_usual(&p, 0, PAIR_BLOCKS, false) &
                      ~has_none(p.flags, PAIR_BOXES | PAIR_ONE_OF_EACH);
        eight gap = {0};
        if (t->pair_kinds & PAIR_ONE_OF_EACH) {
            eight radius = radii_of(&p);
            gap = (radius > 0) & ROUND_TOUCH_GAP;
            usual &= (radius == 0) | (depth < -gap) |
                     ((depth >= 0) & (most8(depth_x, depth_y) >= radius));
        }
        sort_out(&p, usual & p.valid, depth > 0, flush, ~stayed_apart(&e, gap), sorted);
        left = append_chosen(left, p.entry, ~usual & p.valid);
    }
    run_end_at(pairs, left);
}
#endif
