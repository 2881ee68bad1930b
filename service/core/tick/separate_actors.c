/* Step 6: `push` intents apply, and actors that overlap push each other apart.
 *
 * A pass measures every pair against the same positions, and then moves each actor by the most
 * that was asked of it in each direction. So no order of pairs or ids favours anyone. */
#include "service/core/tick/pressure.h"

typedef struct push_pass {
    tick *tick;
    uint32_t number; /* from 1 */
    bool after_pushes, retreating;
    size_t partings;
} push_pass;

/* The deepest overlap that the rules allow. */
static double sinking_limit(const agent *a, const agent *b)
{
    return (double)least(rect_shorter_side(a->box), rect_shorter_side(b->box)) / 4;
}

static void list_for_shoving(tick *t, uint32_t index)
{
    agent *a = &t->agents[index];
    t->next_work.items[t->next_work.count] = index;
    t->next_work.count += !(a->state & SHOVING);
    a->state |= SHOVING;
}

static void shove(tick *t, uint32_t index, wide by)
{
    int32_t *asked = t->agents[index].shove;
    asked[0] = (int32_t)most(asked[0], saturate(-by.x));
    asked[1] = (int32_t)most(asked[1], saturate(by.x));
    asked[2] = (int32_t)most(asked[2], saturate(-by.y));
    asked[3] = (int32_t)most(asked[3], saturate(by.y));
    list_for_shoving(t, index);
}

/* The share of the parting that falls to a. One with its back to a wall gives nothing, and is as
 * good as a wall to the next in line. */
static double share_of_a(tick *t, const pair *p, real normal)
{
    agent *a = &t->agents[p->a];
    agent *b = &t->agents[p->b];
    if ((a->held | b->held) && is_along_an_axis(normal)) {
        uint8_t back_of_a = direction_bit(direction_of(normal));
        uint8_t back_of_b = direction_bit(direction_of(real_negated(normal)));
        bool a_is_held = a->held & back_of_a;
        bool b_is_held = b->held & back_of_b;
        if (a_is_held != b_is_held) {
            (a_is_held ? b : a)->held_next |= a_is_held ? back_of_a : back_of_b;
            return b_is_held;
        }
    }
    if (!((a->traits | b->traits) & HAS_MASS))
        return 0.5;
    double mass_a = details_of(t->bodies, a->slot)->mass;
    double mass_b = details_of(t->bodies, b->slot)->mass;
    return mass_b / (mass_a + mass_b);
}

/* An odd step goes to whoever is not being driven into the other, or a row one step too short
 * would pass it back and forth, and a whole-pixel actor could never push. */
static bool a_takes_odd_step(const tick *t, const pair *p, real normal)
{
    const agent *a = &t->agents[p->a];
    const agent *b = &t->agents[p->b];
    bool a_is_driven = a->shoved & direction_bit(direction_of(real_negated(normal)));
    bool b_is_driven = b->shoved & direction_bit(direction_of(normal));
    if (a_is_driven != b_is_driven)
        return b_is_driven;
    wide both = wide_plus(wide_of(t->errands[p->a].move), wide_of(t->errands[p->b].move));
    return dot(real_of(both), normal) > 0;
}

static int64_t part_of(int64_t whole, double share, bool takes_half)
{
    double exact = (double)magnitude(whole) * share;
    int64_t part = takes_half ? round_down(exact + 0.5) : round_up(exact - 0.5);
    return whole < 0 ? -part : part;
}

static void part(push_pass *pass, const pair *p, double depth)
{
    tick *t = pass->tick;
    real normal = pair_normal(p);
    wide whole = wide_toward(real_times(normal, depth), normal);
    double share = share_of_a(t, p, normal);
    bool takes_half = a_takes_odd_step(t, p, normal);
    wide of_a = {part_of(whole.x, share, takes_half), part_of(whole.y, share, takes_half)};
    shove(t, p->a, of_a);
    shove(t, p->b, wide_minus(of_a, whole));
}

static void measure(push_pass *pass, uint32_t at)
{
    tick *t = pass->tick;
    pair *p = &t->pairs.items[at];
    if (!(p->flags & PAIR_PUSHES))
        return;
    double depth = pair_depth(t, p, pass->number == 1 && !pass->after_pushes);
    if (depth <= 0)
        return;
    double limit = sinking_limit(&t->agents[p->a], &t->agents[p->b]);
    if (pass->retreating) {
        if (depth > limit && pair_depth_at_base(t, p) <= limit) {
            list_for_shoving(t, p->a);
            list_for_shoving(t, p->b);
        }
        return;
    }
    if (depth > limit && !(p->flags & PAIR_SUNK) && keep(t, &t->sunk, at))
        p->flags |= PAIR_SUNK;
    if (pass->number <= SETTLING_PASSES || depth > limit * 0.75) {
        pass->partings += pass->number > SETTLING_PASSES;
        part(pass, p, depth);
    }
}

/* Only pairs with a member that has moved can have changed. */
static void measure_jostled(push_pass *pass)
{
    tick *t = pass->tick;
    if (pass->number > SETTLING_PASSES + 2 && t->work.count < t->pairs.count / 16)
        link_pairs(t);
    if (t->linked && t->work.count < t->pairs.count / 16) {
        for (size_t i = 0; i < t->work.count; i++) {
            uint32_t index = t->work.items[i];
            EACH_PAIR_OF(t, index, at)
            {
                if (t->pairs.items[at].a == index || !t->jostled[t->pairs.items[at].a])
                    measure(pass, at);
            }
        }
        return;
    }
    for (uint32_t at = 0; at < t->pairs.count; at++) {
        if (t->jostled[t->pairs.items[at].a] | t->jostled[t->pairs.items[at].b])
            measure(pass, at);
    }
}

static void give_way(lane *l, uint32_t index)
{
    agent *a = &l->tick->agents[index];
    wide move = {(int64_t)a->shove[1] - a->shove[0], (int64_t)a->shove[3] - a->shove[2]};
    a->shoved |= (move.x < 0) | (move.x > 0) << 1 | (move.y < 0) << 2 | (move.y > 0) << 3;
    a->shove[0] = a->shove[1] = a->shove[2] = a->shove[3] = 0;
    if (!wide_is_zero(move))
        a->held_next |= force(l, index, move, AT_THE_END);
}

/* Where they began, no two were sunk too deep. */
static void retreat(lane *l, uint32_t index)
{
    agent *a = &l->tick->agents[index];
    wide back = wide_between(a->pos, l->tick->errands[index].base);
    if (a->retreats >= MAX_RETREATS) {
        return_to_base(l->tick, index);
        return;
    }
    a->retreats++;
    force(l, index, (wide){back.x - back.x / 2, back.y - back.y / 2}, AT_THE_END);
}

static void forget_jostled(tick *t)
{
    for (size_t i = 0; i < t->work.count; i++)
        t->jostled[t->work.items[i]] = false;
    t->work.count = 0;
}

static void move_listed(push_pass *pass)
{
    tick *t = pass->tick;
    forget_jostled(t);
    for (size_t i = 0; i < t->next_work.count; i++) {
        uint32_t index = t->next_work.items[i];
        agent *a = &t->agents[index];
        uint8_t retreats = a->retreats;
        a->state &= ~(uint32_t)SHOVING;
        a->from = a->pos;
        if (pass->retreating)
            retreat(&t->lanes[0], index);
        else
            give_way(&t->lanes[0], index);
        bool changed =
            !vec_equal(a->from, a->pos) || a->held_next & ~a->held || a->retreats != retreats;
        a->held |= a->held_next;
        t->jostled[index] = changed;
        t->work.items[t->work.count] = index;
        t->work.count += changed;
    }
    t->next_work.count = 0;
    widen_reaches(t);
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
static void first_pass(push_pass *pass)
{
    tick *t = pass->tick;
    bool meet_first = t->pushes.count > 0 || t->kinds & BOUNCES;
    for (uint32_t at = 0; meet_first && at < t->pairs.count; at++) {
        if (t->pairs.items[at].flags & PAIR_PUSHES)
            pair_depth(t, &t->pairs.items[at], true);
    }
    if (t->kinds & BOUNCES)
        bounce_actors(t);
    apply_pushes(t);
    pass->after_pushes = meet_first;
    for (uint32_t at = 0; at < t->pairs.count; at++)
        measure(pass, at);
}

static void retreat_while_sunk(push_pass *pass)
{
    tick *t = pass->tick;
    pass->retreating = true;
    for (size_t i = 0; i < t->sunk.count; i++)
        measure(pass, t->sunk.items[i]);
    do {
        pass->number++;
        measure_jostled(pass);
        move_listed(pass);
    } while (t->work.count > 0 && !tick_in_trouble(t));
}

void separate_actors(tick *t)
{
    t->work.count = t->next_work.count = 0;
    if (!(t->pair_kinds & (PAIR_PUSHES | PAIR_BLOCKS)) && t->pushes.count == 0)
        return;
    if (!make_room(t, &t->work, t->capacity + 1) || !make_room(t, &t->next_work, t->capacity + 1))
        return;
    push_pass pass = {.tick = t, .number = 1};
    first_pass(&pass);
    move_listed(&pass);
    while (t->work.count > 0 && pass.number < MAX_PUSH_PASSES && pass.partings < MAX_PARTINGS &&
           !tick_in_trouble(t)) {
        pass.number++;
        measure_jostled(&pass);
        move_listed(&pass);
    }
    t->push_passes = pass.number++;
    if (t->sunk.count > 0 || t->work.count > 0)
        retreat_while_sunk(&pass);
    forget_jostled(t);
}
