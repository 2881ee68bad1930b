/* Step 4: platforms move, carry their riders, and then push what is in their way. */
#include "service/core/geometry/contact.h"
#include "service/core/step/solids/solids.h"
#include "service/core/step/stacks/stacks.h"
#include "service/core/step/stages.h"
#include "service/core/step/state/events.h"
#include "service/core/step/state/pairs.h"

/* Actors can be left in a platform's way by each other: pushed back into it, or blocked by a solid
 * one. A second pass moves those on, together with all who are ahead of them. */
typedef enum push_pass { FIRST_PASS, SECOND_PASS } push_pass;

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

/* It has followed every leg of the platform's path, so nothing of the platform has run into it. */
static bool has_ridden_along(const step *s, uint32_t actor, uint32_t platform)
{
    return stacks_support_of(s, actor) == platform &&
           vec2d_equal(net_move(s, actor), net_move(s, platform));
}

static void push_actor(step *s, uint32_t at, uint32_t platform, push_pass pass)
{
    const uint32_t actor = partner_in(pair_at(s, at), platform);
    if (has_ridden_along(s, actor, platform))
        return;
    if (pass == FIRST_PASS)
        stacks_follow_rise(s, actor);
    moving_collider pusher;
    walked_collider(s, platform, &pusher);
    if (!keep_faces_for(s, actor, &pusher.shape, origin_box(s, platform)))
        return;

    /* Clear of one box of a compound, it may be in the way of the next. Two may push it to and fro,
     * but the others that it has pushed would not come back with it. */
    vec2l passed_on = {0, 0};
    for (int pushes = 0; pushes < MAX_BLOCKS; pushes++) {
        moving_collider own;
        own.shape = collider_of(s, actor);
        path_straight(&own.path, offset_to(s, actor, origin_of(s, actor)), (vec2l){0, 0});
        meeting met;
        if (!colliders_meet(&own, &pusher, (meeting_query){.rule = MEET_DEEPEN}, &met))
            return;
        vec2l push = steps_along(met.normal, push_needed(&met, &own.path, &pusher.path));
        if (vec2l_is_zero(push) || dot(vec2d_of(push), vec2d_of(passed_on)) < 0)
            return;
        push = stacks_level_push(s, actor, push);
        vec2 aim = vec2_add(body_of(s, actor)->corner, push);
        pair_touch(pair_at(s, at), actor, met.normal);
        pair_at(s, at)->flags |= PAIR_MET;
        if (pass == FIRST_PASS ? push_through_actors(s, actor, push) : push_as_one(s, actor, push))
            passed_on = vec2l_add(passed_on, push);
        else if (pass == FIRST_PASS)
            move_stopped_by(s, actor, push, 0, PLATFORM_PUSHED, THROUGH_THE_TICK);
        pairs_widen_requested(s);
        if (!vec2_equal(body_of(s, actor)->corner, aim) ||
            (!own.shape.parts && !pusher.shape.parts))
            return;
    }
}

static bool is_left_inside(const step *s, uint32_t actor, uint32_t platform)
{
    if (!has_met_an_actor(s, actor))
        return false;
    const collider own = collider_of(s, actor);
    const collider pusher = two_way_collider_of(s, platform);
    return colliders_overlap(&own, &pusher);
}

/* Returns whether it has pushed any. */
static bool push_actors(step *s, uint32_t platform, push_pass pass, event_array *turns)
{
    /* Others may be paired with it too, by the margins of fat AABBs, which must not show. */
    path route;
    walked_path(s, platform, &route);
    const aabb covered = path_bounds(&route, body_of(s, platform)->box);
    turns->count = 0;
    EACH_PAIR_OF (s, platform, at) {
        const uint32_t actor = partner_in(pair_at(s, at), platform);
        if (is_movable_actor(s, actor) &&
            aabb_meets(covered, aabb_union(origin_box(s, actor), body_of(s, actor)->box)) &&
            (pass == FIRST_PASS || is_left_inside(s, actor, platform)))
            list_actor(s, at, platform, turns);
    }
    events_sort(turns);
    stacks_put_riders_last(s, platform, turns);
    body_of(s, platform)->state |= IS_UNDER_WAY;
    bool has_pushed = false;
    for (size_t i = 0; i < turns->count; i++) {
        push_actor(s, turns->items[i].item, platform, pass);
        has_pushed |= (pair_at(s, turns->items[i].item)->flags & PAIR_MET) != 0;
    }
    body_of(s, platform)->state &= ~(uint32_t)IS_UNDER_WAY;
    return has_pushed;
}

/* All that are near it look at their contacts now, and again when it may have stopped. */
static void wake_neighbours(step *s, uint32_t platform)
{
    EACH_PAIR_OF (s, platform, at) {
        uint32_t index = partner_in(pair_at(s, at), platform);
        pairs_wake(s, index);
        body_of(s, index)->state |= STAYS_AWAKE;
    }
}

/* Actors make their own moves from where the platforms have left them. */
static void rebase_actors(step *s)
{
    for (uint32_t index = 0; index < step_count(s); index++) {
        awake_body *b = body_of(s, index);
        if (b->state & WAS_FORCED && b->flags & IS_ACTOR) {
            b->from = b->corner;
            motion_rebase(s, index);
        }
    }
}

void move_platforms(step *s, const index_array *platforms)
{
    event_array turns = IN_ARENA(step_scratch(s));
    index_array pushers = IN_ARENA(step_scratch(s));
    for (size_t i = 0; i < platforms->count; i++) {
        move_as_requested(s->workers, platforms->items[i]);
        body_of(s, platforms->items[i])->state |= IS_UNDER_WAY;
        barriers_refile(s, platforms->items[i]);
    }
    pairs_widen_requested(s);
    if (stacks_settle(s, 0, THROUGH_THE_TICK))
        undo_solid_overlaps(s);
    for (size_t i = 0; i < platforms->count && !step_failed(s); i++) {
        if (push_actors(s, platforms->items[i], FIRST_PASS, &turns))
            array_add(&pushers, platforms->items[i]);
    }
    /* A push ignores the actor's riders, who may then have no way to follow it. */
    stacks_settle(s, 0, THROUGH_THE_TICK);
    undo_solid_overlaps(s);
    for (size_t i = 0; i < pushers.count && !step_failed(s); i++)
        push_actors(s, pushers.items[i], SECOND_PASS, &turns);
    for (size_t i = 0; i < platforms->count && !step_failed(s); i++)
        wake_neighbours(s, platforms->items[i]);
    stacks_follow_platforms(s);
    rebase_actors(s);
}
