/* Step 4: platforms move, carry their riders, and then push what is in their way. */
#include "service/core/tick/shortcuts.h"

/* A circle on a round platform rides it while it is within 45 degrees of the top. */
static const double STEEPEST_SEAT = 0.7;

static bool is_movable_actor(const agent *a)
{
    return a->traits & IS_ACTOR && !(a->traits & PASSES);
}

static bool began_resting_on(const tick *t, uint32_t actor, uint32_t platform)
{
    figure rider = origin_figure(t, actor);
    figure seat = origin_figure(t, platform);
    if (seat.face && t->agents[actor].state & DROPS)
        return false;
    if (seat.face)
        figure_keep_faces(&seat, seat.box, rider.box);
    pair_walk walk;
    pair_walk_start(&walk, &rider, &seat, ROUND_TOUCH_GAP);
    while (pair_walk_next(&walk)) {
        hull h = hull_of(&walk.a, &walk.b);
        if (!pieces_touch(&walk.a, &walk.b, false) || hull_overlaps(h))
            continue;
        real normal = direction_normal(seat.face);
        if (!seat.face)
            hull_depth(h, &normal);
        if (dot(normal, direction_normal(t->settings->down)) < -STEEPEST_SEAT)
            return true;
    }
    return false;
}

static real net_move(const tick *t, uint32_t index)
{
    return real_of(wide_between(t->errands[index].origin, t->agents[index].corner));
}

/* One that stands on two goes with the one that rises most. */
static bool is_carrier(const tick *t, uint32_t actor, uint32_t platform)
{
    real down = direction_normal(t->settings->down);
    if (!began_resting_on(t, actor, platform))
        return false;
    event own = {.time = dot(net_move(t, platform), down), agent_id(t, platform)};
    EACH_PAIR_OF (t, actor, at) {
        uint32_t rival = partner_in(&t->pairs.items[at], actor);
        event other = {.time = dot(net_move(t, rival), down), agent_id(t, rival)};
        if (t->agents[rival].state & SWEEPING && event_precedes(&other, &own) &&
            began_resting_on(t, actor, rival))
            return false;
    }
    return true;
}

/* Front first, so that solid actors make room for each other. */
static void list_actor(tick *t, uint32_t at, uint32_t platform)
{
    uint32_t actor = partner_in(&t->pairs.items[at], platform);
    double ahead = dot(real_of(wide_of(agent_position(t, actor))), net_move(t, platform));
    (void)keep(t, &t->events, (event){-ahead, agent_id(t, actor), .item = at, .version = platform});
}

static void carry(tick *t, uint32_t actor, uint32_t platform)
{
    path route;
    walked_path(t, platform, &route);
    for (int i = 1; i < route.count; i++) {
        wide leg = wide_nearest(real_minus(route.points[i].at, route.points[i - 1].at));
        force(&t->lanes[0], actor, leg, THROUGH_THE_TICK);
    }
    widen_reaches(t);
}

static void carry_riders(tick *t)
{
    t->events.count = 0;
    for (size_t i = 0; i < t->platforms.count; i++) {
        uint32_t platform = t->platforms.items[i];
        EACH_PAIR_OF (t, platform, at) {
            uint32_t actor = partner_in(&t->pairs.items[at], platform);
            if (is_movable_actor(&t->agents[actor]) && is_carrier(t, actor, platform))
                list_actor(t, at, platform);
        }
    }
    events_sort(&t->events);
    for (size_t i = 0; i < t->events.count; i++) {
        const event *e = &t->events.items[i];
        carry(t, partner_in(&t->pairs.items[e->item], e->version), e->version);
    }
}

/* How far along the normal the actor must go to stay ahead of the piece that met it. */
static double push_needed(const meeting *m, const path *actor, const path *route)
{
    piece own = m->a;
    piece pusher = m->b;
    own.box = rect_moved(own.box, wide_negated(wide_nearest(path_point(actor, m->time))));
    pusher.box = rect_moved(pusher.box, wide_negated(wide_nearest(path_point(route, m->time))));
    hull h = hull_of(&own, &pusher);
    double needed = 0;
    for (const waypoint *w = route->points; w < route->points + route->count; w++) {
        if (w->time >= m->time && w->time > 0)
            needed = greater(needed, hull_support(h, m->normal) + dot(w->at, m->normal));
    }
    return needed;
}

static void push_actor(tick *t, uint32_t at, uint32_t platform)
{
    uint32_t actor = partner_in(&t->pairs.items[at], platform);
    agent *a = &t->agents[actor];
    figure pusher = agent_figure(t, platform);
    if (pusher.face && a->state & DROPS)
        return;
    if (pusher.face)
        figure_keep_faces(&pusher, origin_box(t, platform), origin_box(t, actor));
    path route;
    walked_path(t, platform, &route);

    /* Clear of one box of a compound, it may be in the way of the next. */
    for (int pushes = 0; pushes < MAX_BLOCKS; pushes++) {
        figure own = agent_figure(t, actor);
        path so_far;
        path_straight(&so_far, wide_between(a->corner, t->errands[actor].origin), (wide){0, 0});
        meeting m;
        if (!figures_meet(&own, &so_far, &pusher, &route, (meet_query){.rule = MEET_DEEPEN}, &m))
            return;
        wide push = wide_toward(real_times(m.normal, push_needed(&m, &so_far, &route)), m.normal);
        if (wide_is_zero(push))
            return;
        vec aim = vec_plus(a->corner, push);
        t->pairs.items[at].flags |= PAIR_MET;
        force(&t->lanes[0], actor, push, THROUGH_THE_TICK);
        widen_reaches(t);
        if (!vec_equal(a->corner, aim) || (!own.parts && !pusher.parts))
            return;
    }
}

static void push_actors(tick *t, uint32_t platform)
{
    t->events.count = 0;
    EACH_PAIR_OF (t, platform, at) {
        if (is_movable_actor(&t->agents[partner_in(&t->pairs.items[at], platform)]))
            list_actor(t, at, platform);
    }
    events_sort(&t->events);
    for (size_t i = 0; i < t->events.count; i++)
        push_actor(t, t->events.items[i].item, platform);
    t->agents[platform].state &= ~(uint32_t)UNDER_WAY;
}

/* All near it look at their contacts now, and again when it may have stopped. */
static void rouse_neighbours(tick *t, uint32_t platform)
{
    EACH_PAIR_OF (t, platform, at) {
        uint32_t index = partner_in(&t->pairs.items[at], platform);
        agent *a = &t->agents[index];
        stir(t, index);
        a->state |= RESTLESS;
        if (a->traits & IS_ACTOR)
            a->from = t->errands[index].base = t->errands[index].walked = a->corner;
    }
}

void move_platforms(tick *t)
{
    for (size_t i = 0; i < t->platforms.count; i++) {
        agent *a = &t->agents[t->platforms.items[i]];
        walk(&t->lanes[0], t->platforms.items[i]);
        a->state |= UNDER_WAY;
        if (t->bodies->home[slot_of(t, a)] == HOME_BARRIERS) {
            cells_remove(t->barriers, slot_of(t, a));
            cells_add(t->barriers, slot_of(t, a), a->box);
        }
    }
    widen_reaches(t);
    if (t->settings->down)
        carry_riders(t);
    for (size_t i = 0; i < t->platforms.count && !tick_in_trouble(t); i++)
        push_actors(t, t->platforms.items[i]);
    for (size_t i = 0; i < t->platforms.count; i++)
        rouse_neighbours(t, t->platforms.items[i]);
    t->platforms_moved = true;
    survey_terrain(t);
}
