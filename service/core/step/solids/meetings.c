/* Solid actors block each other in order of time, so that ids give none the right of way. Each
 * meeting cuts short the path of whoever was closing in, and what is left is followed anew. */
#include "service/core/step/move/move.h"
#include "service/core/step/solids/solids.h"
#include "service/core/step/stacks/stacks.h"
#include "service/core/step/state/events.h"
#include "service/core/step/state/pairs.h"

/* Paths that end flush may seem to overlap by a rounding error. */
static const double SLACK = 1.0 / 256;

/* What is kept of an actor while its meetings are found. */
typedef struct solid_mover {
    moving_collider walked;
    double stops_at;               /* the time from which it stands still */
    vec2d heading;                 /* the speed that it had before any solid actor blocked it */
    vec2d last_normal, last_place; /* of the last one that blocked it and was hardly moving */
} solid_mover;

typedef struct meetings {
    step *step;
    solid_mover **movers; /* by index; NULL until it is needed */
    event_array queue;
} meetings;

/* Tells whether a queued meeting is out of date. */
static uint32_t version_of(const step *s, const pair *p)
{
    return redirections_of(s, p->a) << 16 | redirections_of(s, p->b);
}

static void read_path(const step *s, uint32_t index, solid_mover *mover)
{
    walked_collider(s, index, &mover->walked);
    const path *route = &mover->walked.path;
    const waypoint *last = &route->points[route->count - 1];
    while (last > route->points && vec2d_equal(last[-1].at, last->at))
        last--;
    mover->stops_at = last->time;
}

/* NULL if memory is short. */
static solid_mover *mover_of(meetings *all, uint32_t index)
{
    if (!all->movers[index] &&
        (all->movers[index] = arena_new(step_scratch(all->step), solid_mover))) {
        read_path(all->step, index, all->movers[index]);
        all->movers[index]->last_place = all->movers[index]->last_normal = (vec2d){0, 0};
    }
    return all->movers[index];
}

/* `speed` is each one's along the normal, which points at `a`. */
static bool next_meeting(meetings *all, const pair *p, double since, meeting *met, double speed[2])
{
    const solid_mover *one = mover_of(all, p->a);
    const solid_mover *other = mover_of(all, p->b);
    if (!one || !other || max_d(one->stops_at, other->stops_at) <= since)
        return false;
    const moving_collider *a = &one->walked;
    const moving_collider *b = &other->walked;
    meeting sure;
    if (!colliders_meet(a, b, (meeting_query){MEET_DEEPEN, -SLACK, since}, &sure))
        return false;

    /* Curves and slants stop a step short, which leaves room to round both to whole steps. */
    double margin = primitive_is_curved(&sure.a) || primitive_is_curved(&sure.b) ||
                    !is_axis_aligned(sure.normal);
    if (!colliders_meet(a, b, (meeting_query){MEET_DEEPEN, margin, since}, met) ||
        dot(met->normal, sure.normal) <= 0)
        *met = sure;
    for (int tries = 0; tries < 2; tries++) {
        speed[0] = dot(path_speed(&a->path, met->time), met->normal);
        speed[1] = dot(path_speed(&b->path, met->time), met->normal);
        if (speed[1] - speed[0] > SLACK / 2)
            return true;
        *met = sure;
    }
    return false;
}

static void schedule(meetings *all, uint32_t at, double since)
{
    step *s = all->step;
    const pair *p = pair_at(s, at);
    meeting met;
    double speed[2];
    if ((p->flags & (PAIR_BLOCKS | PAIR_STACKED)) == PAIR_BLOCKS &&
        next_meeting(all, p, since, &met, speed) && !is_carried_by(s, p->a, p->b) &&
        !is_carried_by(s, p->b, p->a))
        events_push(&all->queue,
                    (event){met.time, id_of(s, p->a), id_of(s, p->b), at, version_of(s, p), since});
}

/* Whether this block and the last, at much the same place, leave it no way to slide. Sliding to and
 * fro between the two would come to the same, after many more blocks. One that is leaving at over
 * half its speed is followed instead. */
static bool is_wedged(const step *s, uint32_t index, solid_mover *mover, vec2d normal, double time,
                      double other_speed)
{
    const path *route = &mover->walked.path;
    if (redirections_of(s, index) == 0)
        mover->heading = path_speed(route, time);
    if (other_speed < dot(mover->heading, normal) / 2)
        return false;
    const vec2d at = vec2d_sub(path_point(route, time), route->points[0].at);
    const vec2d headway = vec2d_sub(at, mover->last_place);
    const vec2d last = mover->last_normal;
    mover->last_normal = normal;
    mover->last_place = at;
    const double turn = cross(last, normal);
    return turn != 0 && !(is_axis_aligned(last) && is_axis_aligned(normal)) &&
           max_d(fabs(headway.x), fabs(headway.y)) <= 2 * TOUCH_GAP &&
           cross(mover->heading, last) * turn >= 0 && cross(normal, mover->heading) * turn >= 0;
}

static bool block_by_solid(meetings *all, uint32_t index, const block *by, double time,
                           double other_speed, bool both_bounce)
{
    step *s = all->step;
    const collide_response own = response_of(body_of(s, index)->flags);
    const bool halts = (own == COLLIDE_SLIDE || own == COLLIDE_WALK) &&
                       is_wedged(s, index, all->movers[index], by->normal, time, other_speed);
    return block_actor(s, index, by, time, other_speed, both_bounce ? COLLIDE_SLIDE : own, halts);
}

static void meet(meetings *all, const event *due)
{
    step *s = all->step;
    const pair p = *pair_at(s, due->item);
    meeting met;
    double speed[2];
    if (due->detail != version_of(s, &p) || !next_meeting(all, &p, due->since, &met, speed))
        return;
    met.a.slot = slot_of(s, p.a);
    met.b.slot = slot_of(s, p.b);
    const bool both_bounce = body_of(s, p.a)->flags & body_of(s, p.b)->flags & BOUNCES;
    bool changed[2];
    changed[0] = speed[0] < 0 && block_by_solid(all, p.a, &(block){met.a, met.b, met.normal},
                                                met.time, speed[1], both_bounce);
    changed[1] =
        speed[1] > 0 && block_by_solid(all, p.b, &(block){met.b, met.a, vec2d_neg(met.normal)},
                                       met.time, -speed[0], both_bounce);
    if (both_bounce)
        pair_meet(pair_at(s, due->item), met.normal);
    for (int side = 0; side < 2; side++) {
        if (changed[side])
            read_path(s, side ? p.b : p.a, all->movers[side ? p.b : p.a]);
    }
    for (int side = 0; side < 2; side++) {
        if (!changed[side])
            continue;
        EACH_PAIR_OF (s, side ? p.b : p.a, at)
            schedule(all, at, met.time);
    }
}

void block_solid_actors(step *s)
{
    arena *scratch = step_scratch(s);
    meetings all = {s, NULL, IN_ARENA(scratch)};
    if (!(s->pairs.kinds & PAIR_BLOCKS) || step_failed(s) ||
        !(all.movers = arena_take_zeroed(scratch, s->world->awake.capacity, sizeof *all.movers)))
        return;
    for (uint32_t at = 0; at < s->pairs.list.count; at++) {
        if (pair_at(s, at)->flags & PAIR_BLOCKS)
            schedule(&all, at, 0);
    }
    while (all.queue.count > 0 && !step_failed(s)) {
        event due = events_pop(&all.queue);
        meet(&all, &due);
    }
}
