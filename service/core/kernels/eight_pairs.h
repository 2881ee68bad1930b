/* Eight pairs and their agents, as vectors. Only for AVX2. */
#ifndef CORE_KERNELS_EIGHT_PAIRS_H
#define CORE_KERNELS_EIGHT_PAIRS_H

#include "service/core/kernels/eight_agents.h"
#include "service/core/kernels/pair_kernels.h"

#if HAVE_AVX2

typedef struct eight_agents {
    eight x0, y0, x1, y1;
    eight move_x, move_y;
    eight state, traits; /* the second with `held` in its top bits */
} eight_agents;

typedef struct eight_pairs {
    eight entry, valid;
    eight index_a, index_b, flags, normal_x;
    eight_agents a, b;
    eight_offsets rows;
} eight_pairs;

IN_KERNEL eight_agents load_agents(const agent *agents, eight indexes, eight moved)
{
    eight_offsets rows = offsets_from(indexes * (int32_t)sizeof(agent));
    eight_boxes box = load_boxes(&agents->box, rows.at);
    eight_marks marks = load_marks(agents, rows.at);
    return (eight_agents){box.x0,
                          box.y0,
                          box.x1,
                          box.y1,
                          (box.x0 - marks.from_x) & moved,
                          (box.y0 - marks.from_y) & moved,
                          marks.state,
                          marks.traits};
}

IN_KERNEL eight_pairs load_pairs(const tick *t, const run *pairs, size_t at)
{
    stretch ahead = due_to_fetch(t, pairs, at);
    for (size_t i = ahead.from; i < ahead.until; i++) {
        const pair *soon = &t->pairs.items[pairs->items[i] & PAIR_NUMBER];
        __builtin_prefetch(&t->agents[soon->a]);
        __builtin_prefetch(&t->agents[soon->b]);
    }
    eight_pairs p = {.entry = load8(pairs->items + at), .valid = first_lanes(pairs->count - at)};
    p.rows = offsets_from((p.entry & (int32_t)PAIR_NUMBER) * (int32_t)sizeof(pair));
    four_columns own = load_columns(t->pairs.items, p.rows.at);
    p.index_a = own.c0;
    p.index_b = own.c1;
    p.flags = own.c2;
    p.normal_x = own.c3;
    p.a = load_agents(t->agents, own.c0, p.entry << 1 >> 31);
    p.b = load_agents(t->agents, own.c1, p.entry >> 31);
    return p;
}

IN_KERNEL void store_flags(const tick *t, const eight_pairs *p, eight flags)
{
    store_columns(t->pairs.items, p->rows.at,
                  (four_columns){p->index_a, p->index_b, flags, p->normal_x});
}

/* `orders` are those beside ORDER_GIVEN. */
IN_KERNEL shove *append_shoves(shove *next, eight agents, eight way, eight orders, eight steps,
                               choice chosen)
{
    eight targets = agents << 2 | way | (orders | ORDER_GIVEN) << SHOVE_ORDERS_SHIFT;
    store_twos(next, chosen_first(targets, chosen), chosen_first(steps, chosen));
    return next + chosen.count;
}

/* Pairs with these of those flags, and whose latest moves are short straight lines. */
IN_KERNEL eight are_usual(const eight_pairs *p, uint32_t these, uint32_t those, bool requested)
{
    return ((p->flags & (int32_t)those) == (int32_t)these) &
           has_none(p->a.state | p->b.state, requested ? BENT | FLUNG : FLUNG);
}

IN_KERNEL void sort_out(const eight_pairs *p, eight taken, eight overlap, eight flush, eight passed,
                        sorted_pairs *sorted)
{
    eight number = p->entry & (int32_t)PAIR_NUMBER;
    eight touching = overlap | (flush & has_none(p->a.traits | p->b.traits, IS_SENSOR));
    eight passive = has_none(p->flags, PAIR_PUSHES);
    eight near = choose(passive, passed | ~has_none(p->a.state | p->b.state, ROUNDABOUT),
                        ~has_none(p->flags, PAIR_NEAR | PAIR_MET));
    append_in_touch(&sorted->touching, number, p->index_a, p->index_b, taken & touching);
    eight pressed = taken & overlap & ~passive;
    eight still = has_none(p->a.state | p->b.state, DRIFTED);
    append_to(&sorted->restless, choose(has_none(p->a.state, STIRRED), p->index_b, p->index_a),
              pressed & ~still);
    append_to(&sorted->overlapping, number, pressed & still);
    append_to(&sorted->doubtful, number, taken & near & ~touching);
}
#endif

#endif
