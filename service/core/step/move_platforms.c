/* Step 4: platforms move, carry their riders, and then push what is in their way. */
#include "service/core/geometry/contact.h"
#include "service/core/step/move/move.h"
#include "service/core/step/stages.h"
#include "service/core/step/state/events.h"
#include "service/core/step/state/pairs.h"

/* A circle on a round platform rides it while it is within 45 degrees of the top. */
static const double STEEPEST_SEAT = 0.7;

static bool is_movable_actor(const step *s, uint32_t index)
{
    return (body_of(s, index)->flags & (IS_ACTOR | PASSES)) == IS_ACTOR;
}

static vec2d net_move(const step *s, uint32_t index)
{
    return vec2d_of(vec2l_between(origin_of(s, index), body_of(s, index)->corner));
}

/* Front first, so that solid actors make room for each other. */
static void list_actor(const step *s, uint32_t at, uint32_t platform, event_array *turns)
{
    uint32_t actor = partner_in(pair_at(s, at), platform);
    double ahead = dot(vec2d_of(vec2l_of(position_of(s, actor))), net_move(s, platform));
    array_add(turns, (event){-ahead, id_of(s, actor), .item = at, .detail = platform});
}

/* ---- Carrying ---- */

static bool began_standing_on(const step *s, uint32_t actor, uint32_t platform)
{
    collider rider = collider_at(s, actor, origin_of(s, actor));
    collider seat = collider_at(s, platform, origin_of(s, platform));
    if (!keep_faces_for(s, actor, &seat, seat.whole.box))
        return false;
    pair_iterator it;
    for (primitive_pairs_start(&it, &rider, &seat, TOUCH_GAP); primitive_pairs_next(&it);) {
        minkowski m = minkowski_of(&it.a, &it.b);
        if (!primitives_in_contact(&it.a, &it.b, false) || minkowski_overlaps(&m))
            continue;
        vec2d normal = direction_normal(it.b.face);
        if (!it.b.face)
            minkowski_depth(&m, &normal);
        if (dot(normal, direction_normal(s->world->settings.down)) < -STEEPEST_SEAT)
            return true;
    }
    return false;
}

static event carrier_rank(const step *s, uint32_t platform)
{
    return (event){.rank = dot(net_move(s, platform), direction_normal(s->world->settings.down)),
                   id_of(s, platform)};
}

/* One that stands on two goes with the one that rises most. */
static bool is_carrier(const step *s, uint32_t actor, uint32_t platform)
{
    if (!began_standing_on(s, actor, platform))
        return false;
    event own = carrier_rank(s, platform);
    EACH_PAIR_OF (s, actor, at) {
        uint32_t rival = partner_in(pair_at(s, at), actor);
        if (!(body_of(s, rival)->state & IS_MOVING_PLATFORM))
            continue;
        event other = carrier_rank(s, rival);
        if (event_precedes(&other, &own) && began_standing_on(s, actor, rival))
            return false;
    }
    return true;
}

static void carry(step *s, uint32_t actor, uint32_t platform)
{
    path route;
    walked_path(s, platform, &route);
    for (int i = 1; i < route.count; i++)
        move_by_force(s->workers, actor,
                      vec2l_nearest(vec2d_sub(route.points[i].at, route.points[i - 1].at)),
                      THROUGH_THE_TICK);
    pairs_widen_requested(s);
}

static void carry_riders(step *s, const index_array *platforms, event_array *turns)
{
    for (size_t i = 0; i < platforms->count; i++) {
        uint32_t platform = platforms->items[i];
        EACH_PAIR_OF (s, platform, at) {
            uint32_t actor = partner_in(pair_at(s, at), platform);
            if (is_movable_actor(s, actor) && is_carrier(s, actor, platform))
                list_actor(s, at, platform, turns);
        }
    }
    events_sort(turns);
    for (size_t i = 0; i < turns->count; i++) {
        const event *turn = &turns->items[i];
        carry(s, partner_in(pair_at(s, turn->item), turn->detail), turn->detail);
    }
}

/* ---- Pushing ---- */

/* How far along the normal the actor must go to stay ahead of the primitive that met it. */
static double push_needed(const meeting *met, const path *actor, const path *route)
{
    primitive own = met->a;
    primitive pusher = met->b;
    own.box = aabb_moved(own.box, vec2l_neg(vec2l_nearest(path_point(actor, met->time))));
    pusher.box = aabb_moved(pusher.box, vec2l_neg(vec2l_nearest(path_point(route, met->time))));
    minkowski m = minkowski_of(&own, &pusher);
    double needed = 0;
    for (const waypoint *w = route->points; w < route->points + route->count; w++) {
        if (w->time >= met->time && w->time > 0)
            needed = max_d(needed, minkowski_support(&m, met->normal) + dot(w->at, met->normal));
    }
    return needed;
}

static void push_actor(step *s, uint32_t at, uint32_t platform)
{
    const uint32_t actor = partner_in(pair_at(s, at), platform);
    moving_collider pusher;
    walked_collider(s, platform, &pusher);
    if (!keep_faces_for(s, actor, &pusher.shape, origin_box(s, platform)))
        return;

    /* Clear of one box of a compound, it may be in the way of the next. */
    for (int pushes = 0; pushes < MAX_BLOCKS; pushes++) {
        moving_collider own;
        own.shape = collider_of(s, actor);
        path_straight(&own.path, offset_to(s, actor, origin_of(s, actor)), (vec2l){0, 0});
        meeting met;
        if (!colliders_meet(&own, &pusher, (meeting_query){.rule = MEET_DEEPEN}, &met))
            return;
        vec2l push = steps_along(met.normal, push_needed(&met, &own.path, &pusher.path));
        if (vec2l_is_zero(push))
            return;
        vec2 aim = vec2_add(body_of(s, actor)->corner, push);
        pair_at(s, at)->flags |= PAIR_MET;
        move_by_force(s->workers, actor, push, THROUGH_THE_TICK);
        pairs_widen_requested(s);
        if (!vec2_equal(body_of(s, actor)->corner, aim) ||
            (!own.shape.parts && !pusher.shape.parts))
            return;
    }
}

static void push_actors(step *s, uint32_t platform, event_array *turns)
{
    turns->count = 0;
    EACH_PAIR_OF (s, platform, at) {
        if (is_movable_actor(s, partner_in(pair_at(s, at), platform)))
            list_actor(s, at, platform, turns);
    }
    events_sort(turns);
    for (size_t i = 0; i < turns->count; i++)
        push_actor(s, turns->items[i].item, platform);
    body_of(s, platform)->state &= ~(uint32_t)IS_UNDER_WAY;
}

/* All that are near it look at their contacts now, and again when it may have stopped. */
static void wake_neighbours(step *s, uint32_t platform)
{
    EACH_PAIR_OF (s, platform, at) {
        uint32_t index = partner_in(pair_at(s, at), platform);
        awake_body *b = body_of(s, index);
        pairs_wake(s, index);
        b->state |= STAYS_AWAKE;
        if (b->flags & IS_ACTOR) {
            b->from = b->corner;
            motion_rebase(s, index);
        }
    }
}

void move_platforms(step *s, const plans *planned)
{
    const index_array *platforms = &planned->platforms;
    event_array turns = IN_ARENA(step_scratch(s));
    for (size_t i = 0; i < platforms->count; i++) {
        move_as_requested(s->workers, platforms->items[i]);
        body_of(s, platforms->items[i])->state |= IS_UNDER_WAY;
        barriers_refile(s, platforms->items[i]);
    }
    pairs_widen_requested(s);
    if (s->world->settings.down)
        carry_riders(s, platforms, &turns);
    for (size_t i = 0; i < platforms->count && !step_failed(s); i++)
        push_actors(s, platforms->items[i], &turns);
    for (size_t i = 0; i < platforms->count; i++)
        wake_neighbours(s, platforms->items[i]);
    barriers_survey(s);
}
