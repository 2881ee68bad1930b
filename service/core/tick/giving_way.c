#include "service/core/tick/giving_way.h"

#include "service/core/kernels/agent_kernels.h"
#include "service/core/tick/shortcuts.h"

/* So few are listed. Finding them by their flags would take time that grows with the world. */
enum { FEW_SHOVES = 64 };

static inline void gather(int32_t *asked, uint8_t *orders, shove s)
{
    size_t way = s.target & SHOVE_PLACE;
    asked[way] = asked[way] > s.steps ? asked[way] : s.steps;
    orders[way / 4] |= (uint8_t)(s.target >> SHOVE_ORDERS_SHIFT);
}

static void gather_all(const tick *t, lane *source)
{
    int32_t *asked = (int32_t *)t->asked;
    uint8_t *orders = t->orders;
    const shove *shoves = source->shoves.items;
#pragma GCC unroll 4
    for (size_t i = 0, count = source->shoves.count; i < count; i++)
        gather(asked, orders, shoves[i]);
    source->shoves.count = 0;
}

void gather_shoves(lane *l, size_t first)
{
    const tick *t = l->tick;
    const uint32_t least_way = 4 * l->first_agent;
    const uint32_t ways = 4 * l->end_agent - least_way;
    if (l->shoves_made <= FEW_SHOVES)
        return;
    if (ways == 4 * t->count) {
        gather_all(t, l);
        return;
    }
    int32_t *asked = (int32_t *)t->asked;
    uint8_t *orders = t->orders;
    shove *shoves = l->shoves.items;
    size_t kept = first;
    for (size_t i = first, count = l->shoves.count; i < count; i++) {
        if ((shoves[i].target & SHOVE_PLACE) - least_way < ways)
            gather(asked, orders, shoves[i]);
        else
            shoves[kept++] = shoves[i];
    }
    l->shoves.count = kept;
}

/* Where they began, no two were sunk too deep. A solid actor that has taken the place is not
 * displaced, so then the way back ends at it. */
OUT_OF_LINE static void go_back(lane *l, uint32_t index)
{
    tick *t = l->tick;
    wide back = wide_between(t->agents[index].corner, t->errands[index].base);
    figure there = figure_moved(agent_figure(t, index), back);
    bool taken = false;
    if (t->pair_kinds & PAIR_BLOCKS) {
        EACH_PAIR_OF (t, index, at) {
            figure other = agent_figure(t, partner_in(&t->pairs.items[at], index));
            taken |= t->pairs.items[at].flags & PAIR_BLOCKS && figures_overlap(&there, &other);
        }
    }
    if (taken)
        force(l, index, back, AT_THE_END);
    else
        return_to_base(t, index);
}

/* Returns whether anything that a pass reads has changed. */
static inline bool give_way(lane *l, uint32_t index, pass_kind kind)
{
    const tick *t = l->tick;
    agent *a = &t->agents[index];
    quad asked = t->asked[index];
    wide move = {(int64_t)asked[2] - asked[0], (int64_t)asked[3] - asked[1]};
    a->state |= DRIFTED | (kind == SPREADING ? PILED : 0);
    a->from = a->corner;
    if (kind == YIELDING && (t->yields[index] >= MAX_YIELDS || t->orders[index] & ORDER_BACK)) {
        if (t->yields[index] <= MAX_YIELDS)
            go_back(l, index);
        t->yields[index] = MAX_YIELDS + 1;
        return !vec_equal(a->from, a->corner);
    }
    if (kind == YIELDING)
        t->yields[index]++;
    unsigned held = a->held | (t->orders[index] & ORDER_HELD);
    if (!wide_is_zero(move))
        held |= force(l, index, move, AT_THE_END);
    bool changed = !vec_equal(a->from, a->corner) | (held != a->held) | (kind == YIELDING);
    a->held = held;
    return changed;
}

static void give_way_in_run(lane *l, run *shoved)
{
    const tick *t = l->tick;
    run struck;
    struck.count = 0;
    if (t->bodies->solid_actors == 0)
        WITH_AVX2(t->settings->portable, give_way_eights(l, shoved, &struck));
    note_struck(l, &struck, true);
    for (size_t i = 0; i < shoved->count; i++) {
        uint32_t index = shoved->items[i];
        l->jostled += t->jostled[index] = give_way(l, index, t->pushing.kind);
        t->asked[index] = quad_of(0);
    }
}

static void give_way_in_blocks(lane *l, size_t first_block, size_t end_block)
{
    const tick *t = l->tick;
    size_t from = first_block * FLAG_BLOCK;
    size_t until = end_block * FLAG_BLOCK;
    for (size_t at = from; at < until;) {
        run shoved;
        shoved.count = flags_list(t->orders, &at, until, shoved.items, RUN);
        give_way_in_run(l, &shoved);
    }
    memset(t->orders + from, 0, until - from);
}

LANE_KERNEL(give_way_in_blocks)

void forget_jostled(tick *t)
{
    pushing *pass = &t->pushing;
    for (size_t i = 0; pass->listed && i < pass->shoved.count; i++)
        t->jostled[pass->shoved.items[i]] = false;
    if (!pass->listed && pass->jostled > 0)
        memset(t->jostled, 0, t->count);
    pass->jostled = pass->shoved.count = 0;
    pass->listed = false;
}

static void list_shoved(const tick *t, const lane *source, run *shoved)
{
    for (size_t i = 0; i < source->shoves.count; i++) {
        uint32_t index = (source->shoves.items[i].target & SHOVE_PLACE) / 4;
        if (t->orders[index] == 0)
            shoved->items[shoved->count++] = index;
        t->orders[index] |= ORDER_GIVEN;
    }
}

static void give_way_to_few(tick *t)
{
    run *shoved = &t->pushing.shoved;
    for (lane *l = t->lanes; l < t->lanes + lanes_in_use(t); l++) {
        list_shoved(t, l, shoved);
        gather_all(t, l);
    }
    run due;
    due.count = shoved->count;
    memcpy(due.items, shoved->items, due.count * sizeof *due.items);
    give_way_in_run(&t->lanes[0], &due);
    for (size_t i = 0; i < shoved->count; i++)
        t->orders[shoved->items[i]] = 0;
    t->pushing.listed = true;
}

static void give_way_to_many(tick *t, size_t shoves)
{
    for (lane *l = t->lanes; l < t->lanes + lanes_in_use(t); l++)
        gather_all(t, l);
    run_in_parts(t, t->bodies->solid_actors > 0 ? 1 : lanes_for(t, shoves),
                 (t->count + FLAG_BLOCK - 1) / FLAG_BLOCK,
                 KERNEL(give_way_in_blocks, t->settings->portable));
}

void give_way_to_shoves(tick *t)
{
    size_t shoves = 0;
    for (lane *l = t->lanes; l < t->lanes + lanes_in_use(t); l++) {
        shoves += l->shoves_made;
        l->shoves_made = 0;
    }
    forget_jostled(t);
    if (shoves <= FEW_SHOVES)
        give_way_to_few(t);
    else
        give_way_to_many(t, shoves);
    for (lane *l = t->lanes; l < t->lanes + lanes_in_use(t); l++) {
        t->pushing.jostled += l->jostled;
        l->jostled = 0;
    }
    widen_reaches(t);
}
