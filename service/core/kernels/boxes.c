#include "service/core/kernels/eight.h"

#if HAVE_AVX2
/* How far a must go each way to leave b: now, and as the latest moves began. */
typedef struct exits {
    eight now[4], began[4];
} exits;

AVX2 static inline exits exits_of(const eight_pairs *p)
{
    eight closing_x = p->a.move_x - p->b.move_x;
    eight closing_y = p->a.move_y - p->b.move_y;
    eight now[4] = {p->a.x1 - p->b.x0, p->a.y1 - p->b.y0, p->b.x1 - p->a.x0, p->b.y1 - p->a.y0};
    return (exits){
        {now[0], now[1], now[2], now[3]},
        {now[0] - closing_x, now[1] - closing_y, now[2] + closing_x, now[3] + closing_y}};
}

AVX2 static inline eight came_near(const exits *e)
{
    return ((e->now[0] & e->began[0]) | (e->now[1] & e->began[1]) | (e->now[2] & e->began[2]) |
            (e->now[3] & e->began[3])) >= 0;
}

AVX2 static inline shove *part_boxes(shove *next, const eight_pairs *p, eight along_y, eight back,
                                     eight depth, eight parted)
{
    eight way = (along_y & 1) | (back & WAY_BACK);
    eight together = choose(along_y, p->a.move_y + p->b.move_y, p->a.move_x + p->b.move_x);
    eight a_takes_odd_step = choose(back, together > 0, together < 0);
    eight a_is_held = (p->a.held >> way & 1) != 0;
    eight b_is_held = (p->b.held >> (way ^ WAY_BACK) & 1) != 0;
    eight steps = choose(a_is_held ^ b_is_held, depth & b_is_held, (depth - a_takes_odd_step) >> 1);
    choice chosen = choice_of(parted);
    next = append_shoves(
        next, p->index_a | way << SHOVE_WAY_SHIFT | (b_is_held & ~a_is_held & SHOVE_HOLDS), steps,
        chosen);
    return append_shoves(next,
                         p->index_b | (way ^ WAY_BACK) << SHOVE_WAY_SHIFT |
                             (a_is_held & ~b_is_held & SHOVE_HOLDS),
                         depth - steps, chosen);
}

AVX2 void measure_boxes(lane *l, pair_run *run)
{
    const tick *t = l->tick;
    const pushing pass = t->pushing;
    shove *next = l->shoves.items + l->shoves.count;
    size_t count = run->count;
    prepare_run(t, run);
    run->count = 0;
    for (size_t at = 0; at < count; at += 8) {
        eight_pairs p;
        load_pairs(t, run->items + at, count - at, &p);
        exits e = exits_of(&p);
        eight near = came_near(&e);
        eight overlap = least8(least8(e.now[0], e.now[1]), least8(e.now[2], e.now[3])) > 0;
        eight began_x = least8(e.began[0], e.began[2]);
        eight began_y = least8(e.began[1], e.began[3]);
        eight began_touching = (least8(began_x, began_y) >= 0) & ((began_x | began_y) != 0);

        /* If they have not met, they do so by pressing on the side where they touched. */
        eight met = (p.flags & PAIR_MET) != 0;
        eight along_y = choose(met, (p.flags & 1 << PAIR_WAY_SHIFT) != 0, began_y < began_x);
        eight back = choose(met, (p.flags & WAY_BACK << PAIR_WAY_SHIFT) != 0,
                            choose(along_y, e.began[3] < e.began[1], e.began[2] < e.began[0]));
        eight depth =
            choose(along_y, choose(back, e.now[3], e.now[1]), choose(back, e.now[2], e.now[0]));
        met |= began_touching & (depth > least8(began_x, began_y));

        eight side = least8(least8(p.a.x1 - p.a.x0, p.a.y1 - p.a.y0),
                            least8(p.b.x1 - p.b.x0, p.b.y1 - p.b.y0));
        eight deep = depth >= (side >> 2) - (side >> 5);
        deep &= pass.kind == SETTLING ? (p.flags & PAIR_SUNK) == 0 : deep;
        eight hard = choose(met, deep, near & (~began_touching | overlap)) |
                     is_unusual(&p, pass.requested) |
                     ((p.flags & (PAIR_PUSHES | PAIR_BOXES)) != (PAIR_PUSHES | PAIR_BOXES));
        eight way = (along_y & 1) | (back & WAY_BACK);
        eight flags =
            p.flags | (~hard & ((met & (PAIR_MET | way << PAIR_WAY_SHIFT)) | (near & PAIR_NEAR)));
#pragma GCC unroll 8
        for (int i = 0; i < 8; i++)
            ((pair *)p.rows[i])->flags = (uint32_t)flags[i];
        append_chosen(run, p.entry, hard & p.valid);
        if (pass.kind == SETTLING)
            next = part_boxes(next, &p, along_y, back, depth, met & ~hard & p.valid & (depth > 0));
    }
    l->shoves.count = (size_t)(next - l->shoves.items);
}

AVX2 void sort_out_boxes(const tick *t, pair_run *run, sorted_pairs *sorted)
{
    size_t count = run->count;
    prepare_run(t, run);
    run->count = 0;
    for (size_t at = 0; at < count; at += 8) {
        eight_pairs p;
        load_pairs(t, run->items + at, count - at, &p);
        exits e = exits_of(&p);
        eight depth_x = least8(e.now[0], e.now[2]);
        eight depth_y = least8(e.now[1], e.now[3]);
        eight flush = (least8(depth_x, depth_y) == 0) & ((depth_x | depth_y) != 0);
        eight hard = ((p.flags & (PAIR_BOXES | PAIR_BLOCKS)) != PAIR_BOXES) | is_unusual(&p, false);
        sort_out(&p, ~hard & p.valid, least8(depth_x, depth_y) > 0, flush, came_near(&e), sorted);
        append_chosen(run, p.entry, hard & p.valid);
    }
}
#endif
