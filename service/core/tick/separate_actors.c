/* Step 6: `push` intents apply, and actors that overlap push each other apart.
 *
 * A pass measures every pair against the same positions, and then moves each actor by the most
 * that was asked of it each way. So no order of pairs or ids favours anyone. A few passes cannot
 * carry the weight of a great crowd, so what they leave too deep is given back instead. */
#include "service/core/tick/parting.h"
#include "service/core/tick/shortcuts.h"

static inline uint32_t entry_for(const bool *jostled, const pair *pairs, uint32_t at)
{
    return at + jostled[pairs[at].a] * A_MOVED + jostled[pairs[at].b] * B_MOVED;
}

static void measure_all(push_pass *pass)
{
    tick *t = pass->tick;
    uint32_t listed[BOX_RUN];
    for (uint32_t first = 0; first < t->pairs.count; first += BOX_RUN) {
        size_t count = (size_t)least(BOX_RUN, (int64_t)t->pairs.count - first);
        for (uint32_t i = 0; pass->requested && i < BOX_RUN; i++)
            listed[i] = (first + i) | A_MOVED | B_MOVED;
        for (uint32_t i = 0; !pass->requested && i < count; i++)
            listed[i] = entry_for(t->jostled, t->pairs.items, first + i);
        measure_pairs(pass, listed, count);
    }
}

static void list_pairs_by_links(tick *t, index_list *listed)
{
    for (size_t i = 0; i < t->work.count; i++) {
        uint32_t index = t->work.items[i];
        EACH_PAIR_OF(t, index, at)
        {
            listed->items[listed->count] = entry_for(t->jostled, t->pairs.items, at);
            listed->count += t->pairs.items[at].a == index || !t->jostled[t->pairs.items[at].a];
        }
    }
}

static void list_pairs_by_scan(tick *t, index_list *listed)
{
    const bool *jostled = t->jostled;
    const pair *pairs = t->pairs.items;
    uint32_t *next = listed->items;
    for (uint32_t at = 0, count = (uint32_t)t->pairs.count; at < count; at++) {
        uint32_t entry = entry_for(jostled, pairs, at);
        *next = entry;
        next += entry > PAIR_NUMBER;
    }
    listed->count = (size_t)(next - listed->items);
}

/* Only pairs with a member that has moved can have changed. */
static void measure_jostled(push_pass *pass)
{
    tick *t = pass->tick;
    index_list *listed = &t->listed_pairs;
    bool few = t->work.count < t->pairs.count / 16;
    if (few && t->push_passes > SETTLING_PASSES + 4)
        link_pairs(t);
    listed->count = 0;
    if (t->work.count == 0 || !make_room(t, listed, t->pairs.count + 1))
        return;
    (few && t->linked ? list_pairs_by_links : list_pairs_by_scan)(t, listed);
    measure_pairs(pass, listed->items, listed->count);
}

/* Returns whether anything that a pass reads has changed. */
static inline bool give_way(lane *l, uint32_t index, pass_kind kind)
{
    agent *a = &l->tick->agents[index];
    wide move = {(int64_t)a->shove[2] - a->shove[0], (int64_t)a->shove[3] - a->shove[1]};
    quad_store(a->shove, quad_of(0));
    a->state = (a->state & ~(uint32_t)SHOVING) | DRIFTED | (kind == SPREADING ? PILED : 0);
    a->from = a->pos;
    /* Where they began, no two were sunk too deep. */
    if (kind == YIELDING && a->yields == MAX_YIELDS) {
        return_to_base(l->tick, index);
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

static void give_way_in_range(lane *l, size_t from, size_t until)
{
    const tick *t = l->tick;
    bool quick = t->pass->kind == SETTLING && allows_shortcuts(t) && t->bodies->solid_actors == 0;
    for (; from < until; from += BOX_RUN) {
        uint32_t others[BOX_RUN];
        const uint32_t *listed = t->next_work.items + from;
        size_t count = until - from < BOX_RUN ? until - from : BOX_RUN;
        if (quick) {
            count = give_way_freely(t, listed, count, others);
            listed = others;
        }
        for (size_t i = 0; i < count; i++)
            __builtin_prefetch(&t->errands[listed[i]].near);
        for (size_t i = 0; i < count; i++)
            t->jostled[listed[i]] = give_way(l, listed[i], t->pass->kind);
    }
}

LANE_KERNEL(give_way_in_range)

static void forget_jostled(tick *t)
{
    for (size_t i = 0; i < t->work.count; i++)
        t->jostled[t->work.items[i]] = false;
    t->work.count = 0;
}

/* Returns whether another pass is needed. */
static bool move_listed(push_pass *pass)
{
    tick *t = pass->tick;
    forget_jostled(t);
    if (t->bodies->solid_actors == 0)
        run_kernel(t, t->next_work.count, give_way_in_range);
    else
        give_way_in_range(&t->lanes[0], 0, t->next_work.count);
    index_list moved = t->next_work;
    t->next_work = t->work;
    t->work = moved;
    t->work.count = 0;
    for (size_t i = 0; i < moved.count; i++) {
        t->work.items[t->work.count] = moved.items[i];
        t->work.count += t->jostled[moved.items[i]];
    }
    widen_reaches(t);
    pass->requested = false;
    t->push_passes++;
    return t->work.count > 0 && !tick_in_trouble(t);
}

/* Front first, so that solid actors on one conveyor make room for each other. */
static void apply_pushes(tick *t)
{
    t->events.count = 0;
    for (uint32_t i = 0; i < t->pushes.count; i++) {
        const forced_intent *push = &t->pushes.items[i];
        double ahead =
            dot(real_of(wide_of(t->agents[push->agent].pos)), real_of(wide_of(push->move)));
        if (!vec_is_zero(push->move))
            (void)keep(t, &t->events, (event){-ahead, agent_id(t, push->agent), .item = i});
    }
    if (t->bodies->solid_actors > 0)
        events_sort(&t->events);
    for (size_t i = 0; i < t->events.count; i++) {
        const forced_intent *push = &t->pushes.items[t->events.items[i].item];
        agent *a = &t->agents[push->agent];
        a->from = a->pos;
        force(&t->lanes[0], push->agent, wide_of(push->move), THROUGH_THE_TICK);
        if (a->traits & IS_PROJECTILE)
            t->errands[push->agent].base = t->errands[push->agent].walked = a->pos;
        t->jostled[push->agent] = true;
        t->work.items[t->work.count++] = push->agent;
    }
    widen_reaches(t);
}

/* Actors meet on their requested paths, before any push has moved them. */
static void meet_then_push(push_pass *pass)
{
    tick *t = pass->tick;
    for (uint32_t at = 0; at < t->pairs.count; at++) {
        if (t->pairs.items[at].flags & PAIR_PUSHES)
            pair_depth(t, &t->pairs.items[at], true);
    }
    if (t->kinds & BOUNCES)
        bounce_actors(t);
    apply_pushes(t);
    pass->requested = t->work.count == 0;
}

/* A pair that was too deep may not have been measured since, if neither of the two could move. */
static void start_kind(push_pass *pass, pass_kind kind)
{
    tick *t = pass->tick;
    pass->kind = kind;
    index_list *listed = &t->listed_pairs;
    listed->count = 0;
    for (size_t i = 0; i < t->sunk.count; i++) {
        const pair *p = &t->pairs.items[t->sunk.items[i]];
        if (!t->jostled[p->a] && !t->jostled[p->b])
            (void)keep(t, listed, t->sunk.items[i]);
    }
    measure_pairs(pass, listed->items, listed->count);
}

void separate_actors(tick *t)
{
    t->work.count = t->next_work.count = 0;
    if (!(t->pair_kinds & (PAIR_PUSHES | PAIR_BLOCKS)) && t->pushes.count == 0)
        return;
    if (!make_room(t, &t->work, t->capacity + 1) || !make_room(t, &t->next_work, t->capacity + 1))
        return;
    push_pass pass = {.tick = t, .kind = SETTLING, .requested = true};
    t->pass = &pass;
    if (t->pushes.count > 0 || t->kinds & BOUNCES)
        meet_then_push(&pass);
    measure_all(&pass);
    while (move_listed(&pass) && t->push_passes < SETTLING_PASSES)
        measure_jostled(&pass);

    if (pass.found_pile) {
        start_kind(&pass, SPREADING);
        do
            measure_jostled(&pass);
        while (move_listed(&pass) && t->push_passes < MAX_PUSH_PASSES &&
               pass.partings < MAX_PARTINGS);
    }
    start_kind(&pass, YIELDING);
    do
        measure_jostled(&pass);
    while (move_listed(&pass));
    forget_jostled(t);
    t->pass = NULL;
}
