/* Solid actors block each other in order of time, so that ids give none the right of way. Each
 * meeting cuts short the path of whoever was closing in, and what is left is followed anew. */
#include "service/core/step/move/move.h"
#include "service/core/step/solids/solids.h"
#include "service/core/step/stacks/stacks.h"
#include "service/core/step/state/events.h"
#include "service/core/step/state/pairs.h"

/* Paths that end flush may seem to overlap by a rounding error. */
static const double SLACK = 1.0 / 256;

enum { CROWDED_BY = 3 };

/* What is kept of an actor while its meetings are found. */
typedef struct solid_mover {
    moving_collider walked;
    double stops_at;      /* the time from which it stands still */
    double straight_from; /* the time from which it keeps one speed */
    vec2d speed, start;   /* that speed, and where from its base it would have started with it */
    vec2d heading;        /* the speed that it had before any solid actor blocked it */
    vec2d last_normal, last_place; /* of the last one that blocked it and was hardly moving */
} solid_mover;

/* A line that parted two convex actors as they began. `clear` is how far `a` must be along the
 * normal, relative to `b`, to be on its own side of it. */
typedef struct divider {
    vec2d normal;
    double clear;
} divider;

typedef struct solid_meeting {
    meeting sure; /* when they would overlap, if nothing were done */
    double since;
    bool is_timed;   /* the next two are known */
    meeting met;     /* when they are to stop */
    double speed[2]; /* of each along its normal, which points at `a` */
} solid_meeting;

typedef struct meetings {
    step *step;
    solid_mover **movers;          /* by index; NULL until it is needed */
    uint8_t *neighbours;           /* by index: the actors that block it and began beside it */
    ARRAY(divider) dividers;       /* by pair, for those that there were at first */
    ARRAY(solid_meeting *) latest; /* by pair; NULL until it has had one */
    event_array queue;
    index_array *out_of_blocks;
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

    const waypoint *end = &route->points[route->count - 1];
    const vec2d gone = vec2d_sub(end->at, route->points[0].at);
    mover->straight_from = end[-1].time;
    mover->speed = vec2d_scale(vec2d_sub(end->at, end[-1].at), 1 / (1 - end[-1].time));
    mover->start = vec2d_sub(gone, mover->speed);
}

/* NULL if memory is short. */
static solid_mover *add_mover(meetings *all, uint32_t index)
{
    if ((all->movers[index] = arena_new(step_scratch(all->step), solid_mover))) {
        read_path(all->step, index, all->movers[index]);
        all->movers[index]->last_place = all->movers[index]->last_normal = (vec2d){0, 0};
    }
    return all->movers[index];
}

static inline solid_mover *mover_of(meetings *all, uint32_t index)
{
    return all->movers[index] ? all->movers[index] : add_mover(all, index);
}

static divider divider_of(const meetings *all, const pair *p)
{
    const step *s = all->step;
    divider line = {.clear = INFINITY};
    if (!(p->flags & PAIR_BLOCKS) ||
        (body_of(s, p->a)->flags | body_of(s, p->b)->flags) & SHAPE_IS_COMPOUND)
        return line;
    const minkowski began =
        minkowski_after(minkowski_of_pair(s, p), vec2l_sub(offset_to(s, p->a, base_of(s, p->a)),
                                                           offset_to(s, p->b, base_of(s, p->b))));
    if (minkowski_depth(&began, &line.normal) >= -2 * TOUCH_GAP) {
        all->neighbours[p->a] += all->neighbours[p->a] < CROWDED_BY;
        all->neighbours[p->b] += all->neighbours[p->b] < CROWDED_BY;
    }
    line.clear = minkowski_support(&began, line.normal) - SLACK / 2;
    return line;
}

/* Most pairs of a crowd are seen not to meet by this, at a tenth of the cost of looking. */
static inline bool stay_apart(const divider *line, const solid_mover *a, const solid_mover *b,
                              double since)
{
    const double at_start = dot(vec2d_sub(a->start, b->start), line->normal);
    const double speed = dot(vec2d_sub(a->speed, b->speed), line->normal);
    return max_d(a->straight_from, b->straight_from) <= since &&
           at_start + min_d(speed * since, speed) > line->clear;
}

static bool will_overlap(meetings *all, uint32_t at, double since, meeting *sure)
{
    const solid_mover *a = mover_of(all, pair_at(all->step, at)->a);
    const solid_mover *b = mover_of(all, pair_at(all->step, at)->b);
    return a && b && max_d(a->stops_at, b->stops_at) > since &&
           !(at < all->dividers.count && stay_apart(&all->dividers.items[at], a, b, since)) &&
           colliders_meet(&a->walked, &b->walked, (meeting_query){MEET_DEEPEN, -SLACK, since},
                          sure);
}

/* Curves and slants stop a step short, which leaves room to round both to whole steps. False if the
 * two are not closing after all. */
static bool time_meeting(const meetings *all, const pair *p, solid_meeting *m)
{
    const moving_collider *a = &all->movers[p->a]->walked;
    const moving_collider *b = &all->movers[p->b]->walked;
    const double margin = primitive_is_curved(&m->sure.a) || primitive_is_curved(&m->sure.b) ||
                          !is_axis_aligned(m->sure.normal);
    m->is_timed = true;
    if (!colliders_meet(a, b, (meeting_query){MEET_DEEPEN, margin, m->since}, &m->met) ||
        dot(m->met.normal, m->sure.normal) <= 0)
        m->met = m->sure;
    for (int tries = 0; tries < 2; tries++) {
        m->speed[0] = dot(path_speed(&a->path, m->met.time), m->met.normal);
        m->speed[1] = dot(path_speed(&b->path, m->met.time), m->met.normal);
        if (m->speed[1] - m->speed[0] > SLACK / 2)
            return true;
        m->met = m->sure;
    }
    return false;
}

static bool is_crowded(const meetings *all, uint32_t index)
{
    return all->neighbours[index] >= CROWDED_BY || all->movers[index]->stops_at == 0;
}

/* In a crowd, a meeting waits until the two would overlap. Many are of actors that hardly close on
 * each other, and have both been stopped by then. */
static void schedule(meetings *all, uint32_t at, double since)
{
    step *s = all->step;
    const pair *p = pair_at(s, at);
    meeting sure;
    if ((p->flags & (PAIR_BLOCKS | PAIR_STACKED)) != PAIR_BLOCKS ||
        !will_overlap(all, at, since, &sure) ||
        (s->stacks && (is_carried_by(s, p->a, p->b) || is_carried_by(s, p->b, p->a))))
        return;
    while (all->latest.count <= at) {
        if (!array_push(&all->latest, NULL))
            return;
    }
    solid_meeting **kept = &all->latest.items[at];
    if (!*kept && !(*kept = arena_new(step_scratch(s), solid_meeting)))
        return;
    solid_meeting *m = *kept;
    m->sure = sure;
    m->since = since;
    m->is_timed = false;
    const bool can_wait = is_crowded(all, p->a) && is_crowded(all, p->b);
    if (can_wait || time_meeting(all, p, m))
        events_push(&all->queue, (event){can_wait ? sure.time : m->met.time, id_of(s, p->a),
                                         id_of(s, p->b), at, version_of(s, p)});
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
    if (!block_actor(s, index, by, time, other_speed, both_bounce ? COLLIDE_SLIDE : own, halts))
        return false;
    if (body_of(s, index)->state & HAS_LEGS && last_leg(s, index)->blocks >= MAX_BLOCKS)
        array_add(all->out_of_blocks, index);
    return true;
}

static void meet(meetings *all, const event *due)
{
    step *s = all->step;
    const pair p = *pair_at(s, due->item);
    solid_meeting *m = all->latest.items[due->item];
    if (due->detail != version_of(s, &p) || !(m->is_timed || time_meeting(all, &p, m)))
        return;
    meeting met = m->met;
    const double *speed = m->speed;
    met.a.slot = slot_of(s, p.a);
    met.b.slot = slot_of(s, p.b);
    const bool both_bounce = body_of(s, p.a)->flags & body_of(s, p.b)->flags & BOUNCES;
    bool changed[2];
    changed[0] =
        speed[0] < 0 && block_by_solid(all, p.a, &(block){met.a, met.b, .normal = met.normal},
                                       met.time, speed[1], both_bounce);
    changed[1] = speed[1] > 0 &&
                 block_by_solid(all, p.b, &(block){met.b, met.a, .normal = vec2d_neg(met.normal)},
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
        EACH_PAIR_OF (s, side ? p.b : p.a, at) {
            if (at != due->item || side == 0 || !changed[0])
                schedule(all, at, met.time);
        }
    }
}

void block_solid_actors(step *s, index_array *out_of_blocks)
{
    arena *scratch = step_scratch(s);
    meetings all = {
        s, NULL, NULL, IN_ARENA(scratch), IN_ARENA(scratch), IN_ARENA(scratch), out_of_blocks};
    if (!(s->pairs.kinds & PAIR_BLOCKS) || step_failed(s) ||
        !(all.movers = arena_take_zeroed(scratch, s->world->awake.capacity, sizeof *all.movers)) ||
        !(all.neighbours = arena_take_zeroed(scratch, s->world->awake.capacity, 1)) ||
        !array_reserve(&all.dividers, s->pairs.list.count))
        return;
    for (; all.dividers.count < s->pairs.list.count; all.dividers.count++)
        all.dividers.items[all.dividers.count] =
            divider_of(&all, pair_at(s, (uint32_t)all.dividers.count));
    for (uint32_t at = 0; at < s->pairs.list.count; at++) {
        if (pair_at(s, at)->flags & PAIR_BLOCKS)
            schedule(&all, at, 0);
    }
    while (all.queue.count > 0 && !step_failed(s)) {
        event due = events_pop(&all.queue);
        meet(&all, &due);
    }
}
