/* Step 6: `push` intents apply, and actors that overlap push each other apart.
 *
 * A pass measures every pair against the same positions, and then moves each actor by the most
 * that was asked of it each way. So no order of pairs or ids favours anyone. A few passes cannot
 * carry the weight of a great crowd, so what they leave too deep is given back instead. */
#include "service/core/tick/giving_way.h"
#include "service/core/tick/jams.h"
#include "service/core/tick/parting.h"
#include "service/core/tick/shortcuts.h"

static inline uint32_t entry_for(const bool *jostled, const pair *pairs, uint32_t at)
{
    return at + (jostled[pairs[at].a] + 2U * jostled[pairs[at].b]) * A_MOVED;
}

static void measure_range(lane *l, size_t from, size_t until)
{
    const tick *t = l->tick;
    const bool *jostled = t->jostled;
    const pair *pairs = t->pairs.items;
    const uint32_t least_entry = t->pushing.everyone ? 0 : A_MOVED;
    run due;
    for (; t->pushing.requested && from < until; from += RUN) {
        run_fill(&due, from, until, A_MOVED | B_MOVED);
        measure_run(l, &due);
    }
    due.count = 0;
    for (uint32_t at = (uint32_t)from; at < until;) {
        /* As many as are sure to fit, so that the loop has one thing to check. */
        uint32_t end = (uint32_t)least((int64_t)until, at + (int64_t)(RUN - due.count));
        uint32_t *next = due.items + due.count;
#pragma GCC unroll 4
        for (; at < end; at++) {
            *next = entry_for(jostled, pairs, at);
            next += *next >= least_entry;
        }
        due.count = (size_t)(next - due.items);
        if (due.count > RUN * 3 / 4 || at == until)
            measure_run(l, &due);
    }
}

/* Pairs are in order of place, as the agents are when there are lanes. */
static void share_out_agents(tick *t, unsigned lanes)
{
    for (unsigned i = 0; i < lanes; i++) {
        t->lanes[i].first_agent = (uint32_t)((uint64_t)t->count * i / lanes);
        t->lanes[i].end_agent = (uint32_t)((uint64_t)t->count * (i + 1) / lanes);
    }
}

static void measure_in_turn(tick *t, run *due, uint32_t at)
{
    due->items[due->count++] = entry_for(t->jostled, t->pairs.items, at);
    if (due->count == RUN)
        measure_run(&t->lanes[0], due);
}

static void measure_pairs_of(tick *t, run *due, const uint32_t *agents, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (!t->jostled[agents[i]])
            continue;
        EACH_PAIR_OF (t, agents[i], at) {
            if (t->pairs.items[at].a == agents[i] || !t->jostled[t->pairs.items[at].a])
                measure_in_turn(t, due, at);
        }
    }
}

static void measure_by_links(tick *t)
{
    run due;
    due.count = 0;
    if (t->pushing.listed)
        measure_pairs_of(t, &due, t->pushing.shoved.items, t->pushing.shoved.count);
    for (size_t next = 0; !t->pushing.listed && next < t->count;) {
        uint32_t moved[RUN];
        measure_pairs_of(t, &due, moved, flags_list(t->jostled, &next, t->count, moved, RUN));
    }
    measure_run(&t->lanes[0], &due);
}

/* Only pairs with a member that has moved can have changed. Returns whether any has now. */
static bool make_pass(tick *t)
{
    size_t jostled = t->pushing.jostled;
    bool few = !t->pushing.everyone && jostled < t->pairs.count / (t->linked ? 32 : 64);
    if (few && jostled > 0 && t->push_passes > SETTLING_PASSES + 4)
        link_pairs(t);
    share_out_agents(t, few && t->linked ? 1 : lanes_for(t, t->pairs.count));
    if (few && t->linked)
        measure_by_links(t);
    else if (jostled > 0 || t->pushing.everyone)
        run_on_lanes(t, t->pairs.count, measure_range);
    give_way_to_shoves(t);
    t->pushing.requested = t->pushing.everyone = false;
    t->push_passes++;
    return t->pushing.jostled > 0 && !tick_in_trouble(t);
}

/* Front first, so that solid actors on one conveyor make room for each other. */
static void apply_pushes(tick *t)
{
    t->events.count = 0;
    for (uint32_t i = 0; i < t->pushes.count; i++) {
        const forced_intent *push = &t->pushes.items[i];
        double ahead =
            dot(real_of(wide_of(agent_position(t, push->agent))), real_of(wide_of(push->move)));
        if (!vec_is_zero(push->move))
            (void)keep(t, &t->events, (event){-ahead, agent_id(t, push->agent), .item = i});
    }
    if (t->bodies->solid_actors > 0)
        events_sort(&t->events);
    for (size_t i = 0; i < t->events.count; i++) {
        const forced_intent *push = &t->pushes.items[t->events.items[i].item];
        agent *a = &t->agents[push->agent];
        a->from = a->corner;
        force(&t->lanes[0], push->agent, wide_of(push->move), THROUGH_THE_TICK);
        if (a->traits & IS_PROJECTILE)
            t->errands[push->agent].base = t->errands[push->agent].walked = a->corner;
        t->jostled[push->agent] = true;
        t->pushing.jostled++;
    }
    widen_reaches(t);
}

/* Actors meet on their requested paths, before any push has moved them. */
static void meet_then_push(tick *t)
{
    for (uint32_t at = 0; at < t->pairs.count; at++) {
        if (t->pairs.items[at].flags & PAIR_PUSHES)
            pair_depth(t, &t->pairs.items[at], true);
    }
    if (t->kinds & BOUNCES)
        bounce_actors(t);
    apply_pushes(t);
    t->pushing.requested = t->pushing.jostled == 0;
}

/* A pair that was too deep has not been measured since, if neither of the two could move. */
static void start_passes(tick *t, pass_kind kind)
{
    t->pushing.kind = kind;
    share_out_agents(t, 1);
    run due;
    due.count = 0;
    for (const lane *l = t->lanes; l < t->lanes + lanes_in_use(t); l++) {
        for (size_t i = 0; i < l->sunk.count; i++) {
            if (entry_for(t->jostled, t->pairs.items, l->sunk.items[i]) < A_MOVED)
                measure_in_turn(t, &due, l->sunk.items[i]);
        }
    }
    measure_run(&t->lanes[0], &due);
}

static bool may_go_on_spreading(const tick *t)
{
    bool found_pile = false;
    size_t partings = 0;
    for (const lane *l = t->lanes; l < t->lanes + lanes_in_use(t); l++) {
        found_pile |= l->found_pile;
        partings += l->partings;
    }
    return found_pile && t->push_passes < MAX_PUSH_PASSES && partings < MAX_PARTINGS;
}

void separate_actors(tick *t)
{
    if (!(t->pair_kinds & (PAIR_PUSHES | PAIR_BLOCKS)) && t->pushes.count == 0)
        return;
    t->pushing.kind = SETTLING;
    t->pushing.requested = t->pushing.everyone = true;
    if (t->pushes.count > 0 || t->kinds & BOUNCES)
        meet_then_push(t);
    while (make_pass(t) && t->push_passes < SETTLING_PASSES) {
    }
    if (may_go_on_spreading(t)) {
        start_passes(t, SPREADING);
        while (make_pass(t) && may_go_on_spreading(t)) {
        }
    }
    find_jams(t);
    start_passes(t, YIELDING);
    while (make_pass(t)) {
    }
    forget_jostled(t);
}
