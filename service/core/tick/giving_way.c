#include "service/core/tick/giving_way.h"

#include "service/core/tick/shortcuts.h"

enum { RUN = 256 };

OUT_OF_LINE static void take_orders(agent *a, shove s)
{
    a->held_next |= s.order & SHOVE_HOLDS ? 1U << ((s.order >> SHOVE_WAY_SHIFT & 3) ^ WAY_BACK) : 0;
    a->yields = s.order & SHOVE_BACK && a->yields < MAX_YIELDS ? MAX_YIELDS : a->yields;
}

/* Gathers the shoves for a range of agents, and lists those in `shoved`. */
static void gather_shoves(lane *l, const lane *source, uint32_t from, uint32_t until)
{
    if (source->shoves.count == 0 ||
        !make_room(l, &l->shoved, l->shoved.count + source->shoves.count + 1))
        return;
    agent *agents = l->tick->agents;
    uint32_t *next = l->shoved.items + l->shoved.count;
    const shove *end = source->shoves.items + source->shoves.count;
    for (const shove *at = source->shoves.items; at < end; at++) {
        shove s = *at;
        uint32_t index = s.order & SHOVE_AGENT;
        if (index - from >= until - from)
            continue;
        agent *a = &agents[index];
        int32_t *asked = &a->shove[s.order >> SHOVE_WAY_SHIFT & 3];
        *asked = *asked > s.steps ? *asked : s.steps;
        if (__builtin_expect(s.order >= SHOVE_HOLDS, false))
            take_orders(a, s);
        uint32_t state = a->state;
        a->state = state | SHOVING;
        *next = index;
        next += !(state & SHOVING);
    }
    l->shoved.count = (size_t)(next - l->shoved.items);
}

/* Where they began, no two were sunk too deep. A solid actor that has taken the place is not
 * displaced, so then the way back ends at it. */
OUT_OF_LINE static void go_back(lane *l, uint32_t index)
{
    tick *t = l->tick;
    wide back = wide_between(t->agents[index].pos, t->errands[index].base);
    figure there = figure_moved(agent_figure(t, index), back);
    bool taken = false;
    if (t->pair_kinds & PAIR_BLOCKS) {
        EACH_PAIR_OF(t, index, at)
        {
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
    agent *a = &l->tick->agents[index];
    wide move = {(int64_t)a->shove[2] - a->shove[0], (int64_t)a->shove[3] - a->shove[1]};
    quad_store(a->shove, quad_of(0));
    a->state = (a->state & ~(uint32_t)SHOVING) | DRIFTED | (kind == SPREADING ? PILED : 0);
    a->from = a->pos;
    if (kind == YIELDING && a->yields >= MAX_YIELDS) {
        if (a->yields == MAX_YIELDS)
            go_back(l, index);
        a->yields = MAX_YIELDS + 1;
        return !vec_equal(a->from, a->pos);
    }
    a->yields += kind == YIELDING;
    if (!wide_is_zero(move))
        a->held_next |= force(l, index, move, AT_THE_END);
    bool changed = !vec_equal(a->from, a->pos) | (a->held_next != a->held) | (kind == YIELDING);
    a->held = a->held_next;
    return changed;
}

/* Those with no barrier near and room in their reach are moved here, with no branch on which. */
static size_t give_way_freely(const tick *t, const uint32_t *listed, size_t count, uint32_t *left)
{
    agent *agents = t->agents;
    const rect *reach = t->reach;
    bool *jostled = t->jostled;
    size_t others = 0;
    for (size_t i = 0; i < count; i++) {
        __builtin_prefetch(&agents[listed[i]]);
        __builtin_prefetch(&reach[listed[i]]);
    }
    for (size_t i = 0; i < count; i++) {
        uint32_t index = listed[i];
        agent *a = &agents[index];
        quad asked = quad_load(a->shove);
        quad net = quad_least(quad_most(asked - quad_halves_swapped(asked), quad_of(-MODEST)),
                              quad_of(MODEST));
        quad box = quad_load(&a->box);
        bool free = quad_signs((net == MODEST) | (quad_outward(box) + net + ROUND_TOUCH_GAP >
                                                  quad_outward(quad_load(&reach[index])))) == 0;
        free &= ((a->state & (IN_THE_CLEAR | STUCK)) == IN_THE_CLEAR) & (a->held == a->held_next);
        left[others] = index;
        others += !free;

        quad done = quad_of(-(int32_t)free);
        quad move = quad_outward(net) & done;
        quad pos = quad_of_vec(&a->pos);
        quad_store(&a->box, box + move);
        quad_store(&a->pos, pos + (move & LOW_EDGES));
        quad_store(a->shove, asked & ~done);
        a->state = (a->state & ~(uint32_t)SHOVING) | DRIFTED;
        jostled[index] = quad_signs(net) != 0;
    }
    return others;
}

static void give_way_in_run(lane *l, const uint32_t *listed, size_t count)
{
    const tick *t = l->tick;
    uint32_t others[RUN];
    if (t->pushing.kind == SETTLING && allows_shortcuts(t) && t->bodies->solid_actors == 0) {
        count = give_way_freely(t, listed, count, others);
        listed = others;
    }
    for (size_t i = 0; i < count; i++)
        __builtin_prefetch(&t->errands[listed[i]].near);
    for (size_t i = 0; i < count; i++) {
        __builtin_prefetch(listed_near(t, listed[i]).items);
        __builtin_prefetch(latest_hit(t, listed[i]));
    }
    for (size_t i = 0; i < count; i++)
        t->jostled[listed[i]] = give_way(l, listed[i], t->pushing.kind);
}

static void give_way_in_range(lane *l, size_t from, size_t until)
{
    const tick *t = l->tick;
    for (const lane *source = t->lanes; source < t->lanes + lanes_in_use(t); source++)
        gather_shoves(l, source, (uint32_t)from, (uint32_t)until);
    if (!make_room(l, &l->jostled, l->shoved.count + 1))
        return;
    for (size_t first = 0; first < l->shoved.count; first += RUN)
        give_way_in_run(l, l->shoved.items + first,
                        (size_t)least(RUN, (int64_t)(l->shoved.count - first)));
    const bool *jostled = t->jostled;
    uint32_t *next = l->jostled.items;
    for (size_t i = 0, count = l->shoved.count; i < count; i++) {
        *next = l->shoved.items[i];
        next += jostled[*next];
    }
    l->jostled.count = (size_t)(next - l->jostled.items);
    l->shoved.count = 0;
}

LANE_KERNEL(give_way_in_range)

void gather_shoves_early(lane *l)
{
    gather_shoves(l, l, 0, l->tick->count);
    l->shoves.count = 0;
}

void forget_jostled(tick *t)
{
    bool *jostled = t->jostled;
    for (lane *l = t->lanes; l < t->lanes + lanes_in_use(t); l++) {
        for (const uint32_t *index = l->jostled.items; l->jostled.count > 0; l->jostled.count--)
            jostled[*index++] = false;
    }
}

void give_way_to_shoves(tick *t)
{
    size_t shoves = 0;
    for (const lane *l = t->lanes; l < t->lanes + lanes_in_use(t); l++)
        shoves += l->shoves.count;
    forget_jostled(t);
    bool gathered = t->lanes[0].shoved.count > 0;
    if (shoves > 0 || gathered)
        run_in_parts(t, t->bodies->solid_actors > 0 || gathered ? 1 : lanes_for(t, shoves),
                     t->count, KERNEL(give_way_in_range, t->settings->portable));
    for (lane *l = t->lanes; l < t->lanes + lanes_in_use(t); l++)
        l->shoves.count = 0;
    widen_reaches(t);
}
