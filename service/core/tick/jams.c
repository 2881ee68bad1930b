#include "service/core/tick/jams.h"

#include "service/core/tick/pressure.h"

static void join(tick *t, uint32_t index)
{
    if (t->agents[index].state & JAMMED || !keep(t, &t->work, index))
        return;
    t->agents[index].state |= JAMMED;
    t->jam_of[index] = (uint32_t)t->jams.count;
}

static void gather_jam(tick *t, uint32_t first)
{
    jam found = {0};
    link_pairs(t);
    t->work.count = 0;
    join(t, first);
    for (; found.count < t->work.count; found.count++) {
        uint32_t index = t->work.items[found.count];
        found.held |= t->agents[index].held;
        found.moved =
            wide_plus(found.moved, wide_between(t->errands[index].base, t->agents[index].corner));
        EACH_PAIR_OF(t, index, at)
        {
            const pair *p = &t->pairs.items[at];
            if ((p->flags & (PAIR_PUSHES | PAIR_MET)) == (PAIR_PUSHES | PAIR_MET))
                join(t, partner_in(p, index));
        }
    }
    (void)keep(t, &t->jams, found);
}

void find_jams(tick *t)
{
    for (const lane *l = t->lanes; l < t->lanes + lanes_in_use(t); l++) {
        for (size_t i = 0; i < l->sunk.count && !t->trouble; i++) {
            pair p = t->pairs.items[l->sunk.items[i]];
            const agent *a = &t->agents[p.a];
            if (!(a->state & JAMMED) &&
                pair_depth(t, &p, false) > smaller_side(a, &t->agents[p.b]) * TOO_DEEP)
                gather_jam(t, p.a);
        }
    }
}

static const jam *jam_holding(const tick *t, uint32_t index)
{
    return t->agents[index].state & JAMMED && !t->trouble ? &t->jams.items[t->jam_of[index]] : NULL;
}

static double flow_along(const jam *whole, int64_t moved, unsigned axis)
{
    return whole->held >> (axis + (moved > 0) * WAY_BACK) & 1 ? 0 : (double)moved / whole->count;
}

/* Moving as one brings no two closer, unless a wall stops some of them. So a jam does not flow
 * toward a wall that it presses on, and an actor that this has not eased falls back on standing
 * still. */
real jam_flow(const tick *t, const pair *p)
{
    const jam *of_a = jam_holding(t, p->a);
    const jam *of_b = jam_holding(t, p->b);
    const jam *whole = of_a ? of_a : of_b;
    if (!whole || (of_b && of_b != whole) ||
        most(t->yields[p->a], t->yields[p->b]) >= MAX_YIELDS * 2 / 3)
        return (real){0, 0};
    return (real){flow_along(whole, whole->moved.x, 0), flow_along(whole, whole->moved.y, 1)};
}
