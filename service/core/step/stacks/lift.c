/* Keeping stacked actors out of each other, by shock propagation: one sweep lifts each upper out of
 * its lower, from the bottom up, and where a ceiling was in the way a second goes back down. */
#include "service/core/geometry/contact.h"
#include "service/core/step/move/blocks.h"
#include "service/core/step/stacks/riders.h"
#include "service/core/step/state/events.h"

/* How far an upper has sunk into its lower, and where. */
typedef struct sinking {
    int64_t steps;
    primitive upper, lower;
} sinking;

/* How far the two have closed, but for the upper's own move: that may have taken it round the
 * lower. */
static int64_t closed_by_force(const step *s, uint32_t upper, uint32_t lower)
{
    const vec2 unforced = s->barriers.have_moved ? walked_to(s, upper) : base_of(s, upper);
    return -along_down(s, vec2l_add(offset_to(s, upper, unforced), moved_since_base(s, lower)));
}

/* How far up it must go to rest on the shape, if it came down on that from `height` above. */
static int64_t sunk_from(const step *s, const minkowski *now, const stance *how, int64_t height)
{
    const minkowski raised = minkowski_after(*now, steps_down(s, -height));
    impact found;
    if (height <= 0 || minkowski_overlaps(&raised) ||
        !minkowski_sweep(&raised, steps_down(s, height), &found) || !is_walkable(how, found.normal))
        return 0;
    const int64_t steps = round_nearest((double)height * (1 - found.share));
    return steps + minkowski_overlaps_after(now, steps_down(s, -steps));
}

/* A walker stands on a low ledge's corner, however steep that is. */
static bool is_step_onto(const collider *upper, const stance *how, const collider *lower,
                         const minkowski *now)
{
    if (how->step_height == 0)
        return false;
    const int64_t rise = minkowski_exit(now, how->up);
    const collider raised = collider_moved(*upper, direction_steps(how->up, rise));
    return rise <= how->step_height && stands_on(&raised, how, lower);
}

static sinking sinking_in(const step *s, const pair *p)
{
    const uint32_t upper = upper_in(p);
    const uint32_t lower = partner_in(p, upper);
    const collide_direction down = s->world->settings.down;
    sinking deepest = {0};
    if (aabb_extent(body_of(s, upper)->box, down) <=
        -aabb_extent(body_of(s, lower)->box, direction_opposite(down)))
        return deepest;

    const collider above = collider_of(s, upper);
    const collider below = collider_of(s, lower);
    const stance how = stance_of_index(s, upper);
    const vec2l relative = vec2l_sub(moved_since_base(s, upper), moved_since_base(s, lower));
    const int64_t closed = along_down(s, relative);
    const int64_t forced = min_l(closed, closed_by_force(s, upper, lower));
    const int64_t height = max_l(closed, 0);
    pair_iterator it;
    for (primitive_pairs_start_moving(&it, &above, &below, steps_down(s, -height),
                                      steps_down(s, height), 0);
         primitive_pairs_next(&it);) {
        const minkowski now = minkowski_of(&it.a, &it.b);
        const bool overlaps = minkowski_overlaps(&now);
        int64_t steps = sunk_from(s, &now, &how, overlaps ? closed : forced);
        if (steps == 0 && overlaps) {
            vec2d normal;
            const double depth = minkowski_depth(&now, &normal);
            if ((is_walkable(&how, normal) || is_step_onto(&above, &how, &below, &now)) &&
                (!vec2l_is_zero(relative) ||
                 is_worth_parting(body_of(s, upper), body_of(s, lower), depth)))
                steps = minkowski_exit(&now, how.up);
        }
        if (steps > deepest.steps)
            deepest = (sinking){steps, it.a, it.b};
    }
    return deepest;
}

static event turn_for(const step *s, uint32_t at, double sign)
{
    const uint32_t upper = upper_in(pair_at(s, at));
    const collider began = collider_at(s, upper, origin_of(s, upper));
    return (event){sign * (double)foot_of(s, &began), id_of(s, upper),
                   id_of(s, partner_in(pair_at(s, at), upper)), .item = at};
}

/* The stacked pairs that have sunk. With a `sign` of 1 the highest comes first. */
static void queue_sunk(const step *s, double sign, event_array *queue)
{
    for (size_t i = 0; i < s->stacks->stacked.count; i++) {
        const uint32_t at = s->stacks->stacked.items[i];
        if (sinking_in(s, pair_at(s, at)).steps > 0)
            events_push(queue, turn_for(s, at, sign));
    }
}

/* Queues the pairs with those on one side of an actor that has moved. It takes only the ones that
 * come later, so the sweep ends. */
static void queue_next(step *s, const event *done, uint32_t index, enum stoppers side,
                       event_array *queue)
{
    stacks_find(s);
    EACH_PAIR_OF (s, index, at) {
        if (relation_in(pair_at(s, at), index) != side)
            continue;
        const event next = turn_for(s, at, side == UPPERS ? -1 : 1);
        if (event_precedes(done, &next))
            events_push(queue, next);
    }
}

/* A slide is taken as a straight move, but `slide_xy` can go right round another's corner. */
static void coming_from_base(const step *s, uint32_t index, moving_collider *c)
{
    c->shape = collider_of(s, index);
    if (response_of(body_of(s, index)->flags) != COLLIDE_SLIDE_XY) {
        path_straight(&c->path, offset_to(s, index, base_of(s, index)), (vec2l){0, 0});
        return;
    }
    walked_path(s, index, &c->path);
    path_add_drift(&c->path, vec2d_neg(vec2d_of(offset_to(s, index, walked_to(s, index)))));
}

static bool may_land(const pair *p)
{
    return (p->flags & (PAIR_PUSHES | PAIR_STACKED)) == PAIR_PUSHES;
}

static bool share_a_column(const step *s, const pair *p)
{
    const collide_direction forward = direction_across(s->world->settings.down);
    const collide_direction backward = direction_opposite(forward);
    const aabb a = body_of(s, p->a)->box;
    const aabb b = body_of(s, p->b)->box;
    return aabb_extent(a, forward) + aabb_extent(b, backward) > 0 &&
           aabb_extent(b, forward) + aabb_extent(a, backward) > 0;
}

static void land_if_met(step *s, uint32_t at, uint32_t above, const moving_collider *upper,
                        const moving_collider *lower)
{
    meeting met;
    if (colliders_meet(upper, lower, (meeting_query){.rule = MEET_DEEPEN}, &met) && !met.inside &&
        could_stand_on(s, above, met.normal))
        mark_landed(s, at, above);
}

/* One that has gone on past the other's edge is left to be pushed. */
static void land_if_met_from_above(step *s, uint32_t at, uint32_t above)
{
    if (!share_a_column(s, pair_at(s, at)))
        return;
    moving_collider upper;
    moving_collider lower;
    coming_from_base(s, above, &upper);
    coming_from_base(s, partner_in(pair_at(s, at), above), &lower);
    land_if_met(s, at, above, &upper, &lower);
}

/* Those that an actor has been raised into have landed on it. */
static void catch_those_above(step *s, uint32_t index)
{
    stacks_find(s);
    EACH_PAIR_OF (s, index, at) {
        if (may_land(pair_at(s, at)))
            land_if_met_from_above(s, at, partner_in(pair_at(s, at), index));
    }
}

/* `down` is one step. */
static inline bool has_risen(const step *s, uint32_t index, vec2l down)
{
    const vec2l moved = moved_since_base(s, index);
    return moved.x * down.x + moved.y * down.y < 0;
}

void land_on_risen_actors(step *s)
{
    const vec2l down = steps_down(s, 1);
    stacks_find(s);
    for (uint32_t at = 0, count = (uint32_t)s->pairs.list.count; at < count; at++) {
        const pair p = *pair_at(s, at);
        if (may_land(&p) && has_risen(s, p.a, down))
            land_if_met_from_above(s, at, p.b);
        if (has_risen(s, p.b, down) && may_land(pair_at(s, at)))
            land_if_met_from_above(s, at, p.a);
    }
    stacks_find(s);
}

/* For an actor that is about to be moved `steps` down, or up if that is negative. As far as that
 * takes it back, a solid actor may have followed it into the place. The two are then a stack. */
static void catch_solid_followers(step *s, uint32_t index, int64_t steps)
{
    const int64_t fallen = along_down(s, moved_since_base(s, index));
    const int64_t back = clamp_l(steps, min_l(-fallen, 0), max_l(-fallen, 0));
    if (back == 0 || !(body_of(s, index)->state & NEAR_SOLID))
        return;
    moving_collider own;
    moving_collider other;
    own.shape = collider_moved(collider_of(s, index), steps_down(s, back));
    path_straight(&own.path, steps_down(s, -back), (vec2l){0, 0});
    path_straight(&other.path, (vec2l){0, 0}, (vec2l){0, 0});
    EACH_PAIR_OF (s, index, at) {
        const uint32_t follower = partner_in(pair_at(s, at), index);
        const int64_t followed = along_down(s, moved_since_base(s, follower));
        if ((pair_at(s, at)->flags & (PAIR_BLOCKS | PAIR_STACKED)) != PAIR_BLOCKS)
            continue;
        other.shape = collider_of(s, follower);
        if (back < 0 && followed > 0)
            land_if_met(s, at, follower, &other, &own);
        else if (back > 0 && followed < 0)
            land_if_met(s, at, index, &own, &other);
    }
}

/* A floor may end up higher than it was seen to be: it rose, or was not carried down after all. */
static void land_on_higher_floors(step *s, uint32_t index)
{
    const collider own = collider_of(s, index);
    EACH_PAIR_OF (s, index, at) {
        if (!may_land(pair_at(s, at)))
            continue;
        const collider other = collider_of(s, partner_in(pair_at(s, at), index));
        if (colliders_overlap(&own, &other))
            land_if_met_from_above(s, at, index);
    }
}

bool lift_uppers(step *s, force_time when)
{
    event_array queue = IN_ARENA(step_scratch(s));
    s->stacks->lifts.count = 0;
    for (size_t i = 0; i < s->stacks->riders.count; i++)
        s->stacks->riders.items[i].lifted = 0;
    for (size_t i = 0; i < s->stacks->floored.count; i++)
        land_on_higher_floors(s, s->stacks->floored.items[i]);
    queue_sunk(s, -1, &queue);
    const bool any = queue.count > 0;
    while (queue.count > 0 && !step_failed(s)) {
        const event turn = events_pop(&queue);
        const uint32_t upper = upper_in(pair_at(s, turn.item));
        const vec2 from = body_of(s, upper)->corner;
        const int64_t rise = sinking_in(s, pair_at(s, turn.item)).steps;
        const hit *earlier = latest_hit(s, upper);
        catch_solid_followers(s, upper, -rise);
        move_stopped_by(s, upper, steps_down(s, -rise), 0, CARRIED, when);
        if (vec2_equal(from, body_of(s, upper)->corner))
            continue;
        rider *r = rider_at(s, upper);
        if (r->lifted == 0)
            r->lift = (lift_record){.from = from, .hits_before = earlier};
        r->lift.hits_after = latest_hit(s, upper);
        r->lifted += along_down(s, offset_to(s, upper, from));
        array_add(&s->stacks->lifts, turn.item);
        catch_those_above(s, upper);
        queue_next(s, &turn, upper, UPPERS, &queue);
    }
    return any;
}

/* ---- Under a ceiling ---- */

/* When the actor's requested move first takes it more than so far up. */
static double time_at_height(const step *s, uint32_t index, int64_t height)
{
    const vec2d up = vec2d_neg(direction_normal(s->world->settings.down));
    path route;
    walked_path(s, index, &route);
    const double limit = dot(route.points[0].at, up) + (double)height;
    const waypoint *end = route.points + 1;
    while (end + 1 < route.points + route.count && dot(end->at, up) <= limit)
        end++;
    const vec2d along = vec2d_sub(end->at, end[-1].at);
    double share = (limit - dot(end[-1].at, up)) / dot(along, up);

    /* A walker on the ground goes by whole steps across, and one step may take it up a ledge. */
    const double across = fabs(cross(along, up));
    if (across > 0 && is_walking_at(s, index, end[-1].time))
        share = (double)round_down(share * across) / across;
    return end[-1].time + (end->time - end[-1].time) * share;
}

/* The upper is a ceiling to the lower's own move, which has a hit and its response. */
static void block_rise(step *s, uint32_t lower, uint32_t upper, const sinking *sunk)
{
    const int64_t own_rise = -along_down(s, vec2l_of(s->motions.moves[lower].move));
    if (own_rise <= 0)
        return;
    const vec2l forced = vec2l_neg(offset_to(s, lower, walked_to(s, lower)));
    block ceiling = {sunk->lower, sunk->upper, .normal = direction_normal(s->world->settings.down)};
    ceiling.own.box = aabb_moved_saturating(ceiling.own.box, steps_down(s, sunk->steps));
    ceiling.own.slot = slot_of(s, lower);
    ceiling.other.slot = slot_of(s, upper);
    if (block_actor(s, lower, &ceiling, time_at_height(s, lower, max_l(own_rise - sunk->steps, 0)),
                    0, response_of(body_of(s, lower)->flags), false))
        move_stopped_by(s, lower, forced, 0, CARRIED, AT_THE_END);
}

bool put_lowers_back(step *s, force_time when)
{
    event_array queue = IN_ARENA(step_scratch(s));
    queue_sunk(s, 1, &queue);
    bool any = false;
    while (queue.count > 0 && !step_failed(s)) {
        const event turn = events_pop(&queue);
        const uint32_t upper = upper_in(pair_at(s, turn.item));
        const uint32_t lower = partner_in(pair_at(s, turn.item), upper);
        const vec2 from = body_of(s, lower)->corner;
        const sinking sunk = sinking_in(s, pair_at(s, turn.item));
        catch_solid_followers(s, lower, sunk.steps);
        if (sunk.steps > 0 && s->stacks->moves_are_fresh)
            block_rise(s, lower, upper, &sunk);

        /* Only a rise is taken back, so nothing is pressed down. */
        const int64_t steps = min_l(sinking_in(s, pair_at(s, turn.item)).steps,
                                    -along_down(s, moved_since_base(s, lower)));
        move_stopped_by(s, lower, steps_down(s, max_l(steps, 0)), 0, CARRIED, when);
        if (!vec2_equal(from, body_of(s, lower)->corner)) {
            any = true;
            note_support(s, turn.item);
            queue_next(s, &turn, lower, LOWERS, &queue);
        }
    }
    return any;
}

/* A lift that has made a hit stands if its lower still reaches the upper. If not, it is taken back
 * with its hits, and without a sweep, as it may have gone round a corner. */
static void judge_blocked_lift(step *s, uint32_t at)
{
    const uint32_t upper = upper_in(pair_at(s, at));
    rider *r = rider_at(s, upper);
    if (r->lift.hits_after == r->lift.hits_before)
        return;
    const collider above = collider_of(s, upper);
    const collider below = collider_of(s, partner_in(pair_at(s, at), upper));
    if (latest_hit(s, upper) != r->lift.hits_after || colliders_in_contact(&above, &below, false)) {
        r->lifted = 0;
        note_support(s, at);
        return;
    }
    move_box_to(body_of(s, upper), r->lift.from);
    set_latest_hit(s->workers, upper, r->lift.hits_after = r->lift.hits_before);
    r->own_seen = vec2_add(r->lift.from, steps_down(s, -r->lifted));
}

/* A lift carried no riders, so the places that carrying starts from go down too. */
void undo_lifts(step *s, force_time when)
{
    event_array turns = IN_ARENA(step_scratch(s));
    for (size_t i = s->stacks->lifts.count; i-- > 0;)
        judge_blocked_lift(s, s->stacks->lifts.items[i]);
    for (size_t i = 0; i < s->stacks->riders.count; i++) {
        rider *r = &s->stacks->riders.items[i];
        const rider *under = rider_at(s, r->support);
        r->own_seen = vec2_add(r->own_seen, steps_down(s, r->lifted));
        r->support_seen = vec2_add(r->support_seen, steps_down(s, under ? under->lifted : 0));
        if (r->lifted > 0)
            array_add(&turns, turn_from_below(s, r->index));
    }
    events_sort(&turns);
    for (size_t i = 0; i < turns.count; i++) {
        const uint32_t index = turns.items[i].item;
        const int64_t left = along_down(s, offset_to(s, index, rider_at(s, index)->own_seen));
        move_stopped_by(s, index, steps_down(s, max_l(left, 0)), 0, CARRIED, when);
    }
}

/* ---- Where no lift helps ---- */

/* The shorter way across that takes an actor out of another. It is zero if they hardly overlap. */
static vec2l way_across(const step *s, uint32_t index, uint32_t other)
{
    const collide_direction forward = direction_across(s->world->settings.down);
    const collider own = collider_of(s, index);
    const collider inside = collider_of(s, other);
    int64_t ahead = 0;
    int64_t behind = 0;
    bool is_level = true;
    pair_iterator it;
    for (primitive_pairs_start(&it, &own, &inside, 0); primitive_pairs_next(&it);) {
        const minkowski now = minkowski_of(&it.a, &it.b);
        vec2d normal;
        if (!minkowski_overlaps(&now) ||
            !is_worth_parting(body_of(s, index), body_of(s, other), minkowski_depth(&now, &normal)))
            continue;
        ahead = max_l(ahead, minkowski_exit(&now, forward));
        behind = max_l(behind, minkowski_exit(&now, direction_opposite(forward)));
        is_level &= dot(normal, direction_normal(forward)) == 0;
    }

    /* A slight overlap of level faces must not throw it further than the two have moved. */
    const vec2l relative = vec2l_sub(moved_since_base(s, index), moved_since_base(s, other));
    if (is_level && min_l(ahead, behind) > abs_l(relative.x) + abs_l(relative.y))
        return (vec2l){0, 0};
    return direction_steps(forward, ahead < behind ? ahead : -behind);
}

static void leave_across(step *s, uint32_t index, uint32_t other)
{
    move_stopped_by(s, index, way_across(s, index, other), UPPERS | LOWERS | OTHERS, CARRIED,
                    AT_THE_END);
}

void part_stacked_pairs(step *s)
{
    event_array turns = IN_ARENA(step_scratch(s));
    for (size_t i = 0; i < s->stacks->stacked.count; i++) {
        const uint32_t at = s->stacks->stacked.items[i];
        const pair *p = pair_at(s, at);
        if (p->flags & PAIR_PUSHES && !vec2l_is_zero(way_across(s, p->a, p->b)))
            array_add(&turns, turn_for(s, at, -1));
    }
    events_sort(&turns);
    for (size_t i = 0; i < turns.count && !step_failed(s); i++) {
        const uint32_t upper = upper_in(pair_at(s, turns.items[i].item));
        const uint32_t lower = partner_in(pair_at(s, turns.items[i].item), upper);
        leave_across(s, upper, lower);
        leave_across(s, lower, upper);
    }
}
