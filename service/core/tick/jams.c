#include "service/core/tick/jams.h"

#include "service/core/tick/pressure.h"

static const size_t LOOK_AHEAD = 8;

/* Moving as one brings no two closer, unless a wall stops some of them. So a jam does not flow
 * toward a wall that it presses on. `held` has the ways that bar any of its members. */
static double flow_along(int64_t moved, unsigned axis, unsigned held, size_t count)
{
    return held >> (axis + (moved > 0) * WAY_BACK) & 1 ? 0 : (double)moved / (double)count;
}

static void gather_jam(tick *t, uint32_t first)
{
    link_pairs(t);
    if (t->trouble || !make_room(t, &t->work, t->count + 1))
        return;
    uint32_t *members = t->work.items;
    size_t count = 0;
    unsigned held = 0;
    wide moved = {0, 0};
    members[count++] = first;
    t->agents[first].state |= JAMMED;
    for (size_t i = 0; i < count; i++) {
        uint32_t index = members[i];
        t->jam_of[index] = (uint32_t)t->jams.count;
        held |= t->agents[index].held;
        moved = wide_plus(moved, wide_between(t->errands[index].base, t->agents[index].corner));
        EACH_PAIR_OF (t, index, at) {
            const pair *p = &t->pairs.items[at];
            members[count] = partner_in(p, index);
            agent *other = &t->agents[members[count]];
            uint32_t joins = ~other->state & JAMMED * ((p->flags & (PAIR_PUSHES | PAIR_MET)) ==
                                                       (PAIR_PUSHES | PAIR_MET));
            other->state |= joins;
            count += joins != 0;
        }
    }
    (void)keep(t, &t->jams,
               (real){flow_along(moved.x, 0, held, count), flow_along(moved.y, 1, held, count)});
}

static bool is_too_deep(const tick *t, const pair *p)
{
    const agent *a = &t->agents[p->a];
    const agent *b = &t->agents[p->b];
    /* Nearly all have been parted since, and two boxes show that at once. */
    if (p->flags & PAIR_BOXES && exit_of(a->box, b->box, pair_way(p)) <= 0)
        return false;
    pair copy = *p;
    return pair_depth(t, &copy, false) > smaller_side(a, b) * TOO_DEEP;
}

void find_jams(tick *t)
{
    for (const lane *l = t->lanes; l < t->lanes + lanes_in_use(t); l++) {
        for (size_t i = 0; i < l->sunk.count && !t->trouble; i++) {
            if (i + 2 * LOOK_AHEAD < l->sunk.count) {
                const pair *soon = &t->pairs.items[l->sunk.items[i + LOOK_AHEAD]];
                __builtin_prefetch(&t->pairs.items[l->sunk.items[i + 2 * LOOK_AHEAD]]);
                __builtin_prefetch(&t->agents[soon->a]);
                __builtin_prefetch(&t->agents[soon->b]);
            }
            const pair *p = &t->pairs.items[l->sunk.items[i]];
            if (!(t->agents[p->a].state & JAMMED) && is_too_deep(t, p))
                gather_jam(t, p->a);
        }
    }
}
