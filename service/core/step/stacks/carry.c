/* Riders go where their supports have gone since the stacks were last settled. */
#include "service/core/step/stacks/riders.h"
#include "service/core/step/state/events.h"

/* What is left of a support's move along one axis. A push that has moved the rider the same way
 * counts toward it, and a rider that a wall kept behind lets its support come back. */
static int64_t owed_along(int64_t support_moved, int64_t own_moved, int64_t *lag)
{
    const int64_t least = min_l(support_moved, 0);
    const int64_t most = max_l(support_moved, 0);
    const int64_t caught_up = clamp_l(-*lag, least, most);
    *lag += caught_up;
    return clamp_l(support_moved - caught_up - clamp_l(own_moved, least, most), least, most);
}

static vec2l support_move(const step *s, const rider *r)
{
    return r->support == NO_INDEX ? (vec2l){0, 0}
                                  : vec2l_between(r->support_seen, body_of(s, r->support)->corner);
}

/* A platform's riders follow each leg of its path, and its rise is a push on those in their way. */
static void follow_platform(step *s, uint32_t index, uint32_t platform)
{
    path route;
    walked_path(s, platform, &route);
    for (int i = 1; i < route.count; i++) {
        vec2l move = vec2l_nearest(vec2d_sub(route.points[i].at, route.points[i - 1].at));
        const vec2l rise = steps_down(s, min_l(along_down(s, move), 0));
        if (push_through_actors(s, index, rise))
            move = vec2l_sub(move, rise);
        move_stopped_by(s, index, move, 0, CARRIED, THROUGH_THE_TICK);
    }
}

static void carry(step *s, rider *r, unsigned stoppers, force_time when)
{
    const vec2l moved = support_move(s, r);
    if (vec2l_is_zero(moved))
        return;
    if (body_of(s, r->support)->flags & IS_PLATFORM) {
        follow_platform(s, r->index, r->support);
        return;
    }
    const vec2 from = body_of(s, r->index)->corner;
    const vec2l own = vec2l_between(r->own_seen, from);
    const vec2l owed = {owed_along(moved.x, own.x, &r->lag.x),
                        owed_along(moved.y, own.y, &r->lag.y)};
    const uint32_t index = r->index;
    note_support(s, r->support_pair);
    move_stopped_by(s, index, owed, stoppers, CARRIED, when);
    r = rider_at(s, index);
    r->lag = vec2l_add(r->lag, vec2l_add(owed, offset_to(s, r->index, from)));

    /* A round actor that shoves a stack overlaps its upper for a pass or two, and lifts it. */
    const int64_t lifted = min_l(along_down(s, moved), 0) - along_down(s, own);
    if (stoppers && lifted > 0)
        move_stopped_by(s, index, steps_down(s, lifted), stoppers | LOWERS, CARRIED, when);
}

void stacks_follow_rise(step *s, uint32_t index)
{
    rider *r = rider_at(s, index);
    if (!r)
        return;
    find_support_of(s, r);
    if (r->support == NO_INDEX || body_of(s, r->support)->flags & IS_PLATFORM)
        return;
    const int64_t rise = -along_down(s, support_move(s, r));
    const int64_t risen = max_l(along_down(s, offset_to(s, index, r->own_seen)), 0);
    if (rise > risen)
        move_stopped_by(s, index, steps_down(s, risen - rise), 0, CARRIED, THROUGH_THE_TICK);
}

static bool began_lower(const step *s, uint32_t index, uint32_t other)
{
    const collide_direction down = s->world->settings.down;
    const int64_t by =
        aabb_extent(origin_box(s, index), down) - aabb_extent(origin_box(s, other), down);
    return by != 0 ? by > 0 : id_of(s, index) < id_of(s, other);
}

/* Compounds may stand on each other in a ring, which the chain has met if its last rides one of its
 * own. The lowest then rides nothing, so it does not matter where the ring was entered. */
static bool break_ring(const step *s, const index_array *chain)
{
    rider *lowest = rider_at(s, chain->items[chain->count - 1]);
    const uint32_t first_in_ring = lowest->support;
    for (size_t i = chain->count; i-- > 0;) {
        if (began_lower(s, chain->items[i], lowest->index))
            lowest = rider_at(s, chain->items[i]);
        if (chain->items[i] == first_in_ring) {
            lowest->support = NO_INDEX;
            return true;
        }
    }
    return false;
}

/* Lists a rider and those under it that this walk has yet to reach, top first. */
static void list_down_from(step *s, uint32_t index, index_array *chain)
{
    chain->count = 0;
    rider *r = rider_at(s, index);
    for (; r && r->visit != s->stacks->visit; r = rider_at(s, r->support)) {
        r->visit = s->stacks->visit;
        array_add(chain, r->index);
    }
    if (!r || chain->count == 0 || !break_ring(s, chain))
        return;
    for (size_t i = 0; i < chain->count; i++)
        rider_at(s, chain->items[i])->visit--;
    list_down_from(s, index, chain);
}

/* Finding a support takes a search of the barriers, which a stack at rest is spared. */
static void find_moving_supports(step *s)
{
    const stack_set *all = s->stacks;
    index_array moving = IN_ARENA(step_scratch(s));
    for (size_t i = 0; i < all->stacked.count; i++) {
        const pair *p = pair_at(s, all->stacked.items[i]);
        const uint32_t lower = partner_in(p, upper_in(p));
        const rider *r = rider_at(s, lower);
        if (!vec2_equal(body_of(s, lower)->corner, origin_of(s, lower)) ||
            (r && r->support != NO_INDEX))
            array_add(&moving, upper_in(p));
    }
    while (moving.count > 0) {
        rider *r = rider_at(s, moving.items[--moving.count]);
        if (r->support_is_known)
            continue;
        find_support_of(s, r);
        EACH_PAIR_OF (s, r->index, at) {
            if (relation_in(pair_at(s, at), r->index) == UPPERS)
                array_add(&moving, upper_in(pair_at(s, at)));
        }
    }
}

/* Front first, so that riders make room for each other. */
static void list_turns(step *s, index_array *chain, event_array *turns)
{
    stack_set *all = s->stacks;
    all->visit++;
    for (size_t i = 0; i < all->riders.count; i++) {
        for (list_down_from(s, all->riders.items[i].index, chain); chain->count > 0;) {
            rider *r = rider_at(s, chain->items[--chain->count]);
            const rider *under = rider_at(s, r->support);
            r->due = vec2l_add(support_move(s, r), under ? under->due : (vec2l){0, 0});
            const double ahead =
                dot(vec2d_of(vec2l_of(position_of(s, r->index))), vec2d_of(r->due));
            if (!vec2l_is_zero(r->due))
                array_add(turns, (event){-ahead, id_of(s, r->index), .item = r->index});
        }
    }
    events_sort(turns);
}

static bool carry_riders(step *s, unsigned stoppers, force_time when)
{
    index_array chain = IN_ARENA(step_scratch(s));
    event_array turns = IN_ARENA(step_scratch(s));
    find_moving_supports(s);
    list_turns(s, &chain, &turns);
    s->stacks->visit++;
    for (size_t i = 0; i < turns.count && !step_failed(s); i++) {
        for (list_down_from(s, turns.items[i].item, &chain); chain.count > 0;)
            carry(s, rider_at(s, chain.items[--chain.count]), stoppers, when);
    }
    return turns.count > 0;
}

static void note_places(step *s)
{
    for (size_t i = 0; i < s->stacks->riders.count; i++) {
        rider *r = &s->stacks->riders.items[i];
        r->own_seen = body_of(s, r->index)->corner;
        r->due = (vec2l){0, 0};
        if (r->support != NO_INDEX)
            r->support_seen = body_of(s, r->support)->corner;
    }
}

bool stacks_settle(step *s, unsigned stoppers, force_time when)
{
    stacks_find(s);
    if (!s->world->settings.down || step_failed(s))
        return false;

    /* A lower that has been put back takes its other riders with it. */
    bool has_moved = false;
    for (int round = 1;; round++) {
        has_moved |= s->stacks && carry_riders(s, stoppers, when);
        land_on_risen_actors(s);
        if (!s->stacks)
            break;
        const bool has_lifted = lift_uppers(s, when);
        has_moved |= has_lifted;
        find_moving_supports(s);
        note_places(s);
        if (!has_lifted || !put_lowers_back(s, when) || round == STACK_ROUNDS)
            break;
        undo_lifts(s, when);
    }
    for (size_t i = 0; s->stacks && i < s->stacks->lifts.count; i++)
        note_support(s, s->stacks->lifts.items[i]);
    if (s->stacks && stoppers)
        part_stacked_pairs(s);
    return has_moved;
}

void stacks_follow_requested_moves(step *s)
{
    stacks_find(s);
    const bool may_land = s->world->settings.down && s->pairs.kinds & PAIR_PUSHES;
    stack_set *all = may_land ? stacks_of(s) : s->stacks;
    if (!all)
        return;
    for (size_t i = 0; i < all->floored.count; i++)
        body_of(s, all->floored.items[i])->state &= ~(uint32_t)IS_AMONG_ACTORS;
    s->obstacles.primitives.count = 0;

    /* A rider's own move is not set against its support's. */
    for (size_t i = 0; i < all->riders.count; i++) {
        rider *r = &all->riders.items[i];
        r->own_seen = body_of(s, r->index)->corner;
        r->lag = r->due = (vec2l){0, 0};
    }
    all->moves_are_fresh = true;
    stacks_settle(s, 0, AT_THE_END);
    for (int round = 0; round < STACK_ROUNDS && land_where_paths_meet(s); round++)
        stacks_settle(s, 0, AT_THE_END);
    all->moves_are_fresh = false;
}
