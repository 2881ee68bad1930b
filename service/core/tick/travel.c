/* Following a move from block to block. Requested and forced moves of every kind of body come
 * through here, so this is the one place where a wall could leak. */
#include "service/core/tick/blocks.h"

typedef struct journey {
    lane *lane;
    uint32_t index;
    collide_response response;
    bool forced, with_actors;
    uint8_t held;
    real last_normal;
    rect area;   /* all that it has passed over */
    figure self; /* where the course is */
    course course;
    size_t first_turn;
} journey;

/* slide_xy spends the first half of the tick on x. */
static double leg_ends(const course *c)
{
    return c->x_first ? 0.5 : 1;
}

static wide leg_move(const course *c)
{
    return (wide){c->aim.x - c->corner.x, c->x_first ? 0 : c->aim.y - c->corner.y};
}

static void step_along(journey *trip, wide step)
{
    trip->course.corner = vec_plus(trip->course.corner, step);
    figure_move(&trip->self, step);
    trip->area = rect_union(trip->area, trip->self.box);
}

/* Once the course is set. */
static void set_out(journey *trip)
{
    const tick *t = trip->lane->tick;
    const agent *a = &t->agents[trip->index];
    if (a->traits & HAS_PARTS) {
        trip->self = agent_figure(t, trip->index);
    } else {
        trip->self.box = a->box;
        trip->self.radius = agent_radius(a);
        trip->self.parts = NULL;
        trip->self.origin = (wide){0, 0};
    }
    trip->self.face = COLLIDE_NO_DIRECTION; /* a one-way platform is blocked on every side */
    figure_move(&trip->self, wide_between(a->corner, trip->course.corner));
    trip->area = trip->self.box;
}

static void note_turn(journey *trip)
{
    lane *l = trip->lane;
    if (trip->forced)
        return;
    if (l->turns.count > trip->first_turn &&
        l->turns.items[l->turns.count - 1].time == trip->course.time)
        l->turns.count--;
    (void)keep_shared(l, &l->turns, trip->course);
}

static void halt(course *c)
{
    c->aim = wide_of(c->corner);
    c->x_first = false;
}

static void bounce_velocity(const tick *t, course *c, real normal, double speed, double bounciness)
{
    double into = dot((real){c->velocity.x, c->velocity.y}, normal) - speed / t->dt;
    if (into < 0)
        c->velocity = velocity_plus(c->velocity, real_times(normal, -(1 + bounciness) * into));
}

/* Takes from the rest of the leg what goes into the surface, and gives back `rebound` of it.
 * `slip` is how far past its whole step the body truly was. */
static void deflect(course *c, real normal, double speed, real slip, double rebound)
{
    const int64_t far = (int64_t)1 << 40;
    double into =
        dot(real_minus(real_of(leg_move(c)), slip), normal) - speed * (leg_ends(c) - c->time);
    if (into >= 0)
        return;
    real change = real_times(normal, -(1 + rebound) * into);
    if (c->x_first && !is_along_an_axis(normal))
        c->aim.x = c->corner.x;
    else
        c->aim = wide_plus(c->aim, is_along_an_axis(normal) ? wide_nearest(change)
                                                            : wide_toward(change, normal));
    c->aim = (wide){clamp(c->aim.x, -far, far), clamp(c->aim.y, -far, far)};
}

/* Applies the response to the lane's blocks, which the course has just reached. */
static void respond(journey *trip, real normal, double speed, real slip)
{
    lane *l = trip->lane;
    course *c = &trip->course;
    collide_velocity before = c->velocity;
    bool stops = trip->response == COLLIDE_STOP || trip->response == COLLIDE_VANISH;
    if (stops) {
        halt(c);
        c->velocity = (collide_velocity){0, 0};
        c->vanished = trip->response == COLLIDE_VANISH;
    } else if (trip->response == COLLIDE_BOUNCE) {
        double bounciness = details_of(l->tick->bodies, l->tick->slots[trip->index])->bounciness;
        deflect(c, normal, speed, slip, bounciness);
        bounce_velocity(l->tick, c, normal, speed, bounciness);
    } else {
        deflect(c, normal, speed, slip, 0);
    }
    if (++c->blocks >= MAX_BLOCKS)
        halt(c);
    hit model = {.time = millionths(c->time),
                 .velocity = c->velocity,
                 .has_velocity = !velocity_equal(before, c->velocity)};
    c->hits = record_hits(l, c->hits, model, stops, trip->forced);
    if (is_along_an_axis(normal))
        trip->held |= 1U << (way_of(normal) ^ WAY_BACK);
}

static void meet_wall(journey *trip, wide move, const impact *first, pieces near)
{
    course *c = &trip->course;
    const block *decisive = &trip->lane->blocks.items[0];
    real normal = decisive->normal;
    wide step = whole_step_near(&trip->self, real_times(real_of(move), first->share), normal, near);
    step_along(trip, step);
    if (!is_along_an_axis(normal)) {
        /* Slide by the normal at the whole step, or the slide itself would enter the curve. */
        wide rounded = wide_nearest(real_times(real_of(move), first->share));
        hull_depth(hull_after(hull_of(&decisive->own, &decisive->other), wide_minus(step, rounded)),
                   &normal);
    }
    respond(trip, normal, 0, (real){0, 0});

    /* In a wedge, sliding off one side only leads back into the other. */
    bool no_headway = most(magnitude(step.x), magnitude(step.y)) <= ROUND_TOUCH_GAP;
    bool slides = trip->response == COLLIDE_SLIDE || trip->response == COLLIDE_SLIDE_XY;
    if (slides && no_headway && !c->x_first && dot(trip->last_normal, normal) < 0.9 &&
        dot(real_of(leg_move(c)), trip->last_normal) < 0)
        halt(c);
    trip->last_normal = c->x_first ? (real){0, 0} : normal;
}

/* Shortens a move that would leave the coordinate range, and returns the share that is left. */
static double keep_in_range(const journey *trip, wide *move)
{
    const tick *t = trip->lane->tick;
    const rect *box = &trip->self.box;
    if (!(t->agents[trip->index].traits & IS_AWKWARD) &&
        most(most(-move->x - box->x0, -move->y - box->y0),
             most(move->x + box->x1, move->y + box->y1)) <= COLLIDE_MAX_COORDINATE)
        return 1;
    rect bounds = agent_bounds(t, trip->index);
    wide from = wide_of(trip->course.corner);
    wide fits = wide_minus(wide_of(nearest_allowed_corner(bounds, wide_plus(from, *move))), from);
    if (fits.x == move->x && fits.y == move->y)
        return 1;
    double share = lesser(fits.x == move->x ? 1 : (double)fits.x / (double)move->x,
                          fits.y == move->y ? 1 : (double)fits.y / (double)move->y);
    wide shortened = wide_nearest(real_times(real_of(*move), share));
    *move = wide_minus(wide_of(nearest_allowed_corner(bounds, wide_plus(from, shortened))), from);
    return share + 0.0;
}

/* Follows one leg. False when the move is over. */
static bool follow_leg(journey *trip)
{
    lane *l = trip->lane;
    course *c = &trip->course;
    wide move = leg_move(c);
    double in_range = keep_in_range(trip, &move);
    double duration = (leg_ends(c) - c->time) * in_range;
    if (!wide_is_zero(move)) {
        swath swept = {trip->self.box, move};
        if (trip->with_actors)
            reach_over(l->tick, trip->index, swath_bounds(swept));
        pieces near = {0};
        if (!(l->tick->agents[trip->index].traits & PASSES))
            near = blockers_along(l, trip->index, &swept, trip->with_actors);
        impact first;
        if (near.count > 0 && find_blocks(l, &trip->self, move, near, &first)) {
            c->time = lesser(c->time + duration * first.share, leg_ends(c));
            meet_wall(trip, move, &first, near);
            return true;
        }
        step_along(trip, move);
    }
    if (in_range < 1) {
        c->time = lesser(c->time + duration, leg_ends(c));
        c->at_edge = true;
        halt(c);
        return true;
    }
    if (!c->x_first)
        return false;
    c->time = 0.5;
    c->x_first = false;
    return true;
}

static void keep_turns(journey *trip)
{
    lane *l = trip->lane;
    agent *a = &l->tick->agents[trip->index];
    notes *noted = &l->tick->notes[trip->index];
    size_t count = l->turns.count - trip->first_turn;
    a->state &= ~(uint32_t)(TURNED | BENT);
    if (count == 0)
        return;
    noted->turns = (lane_ref){(uint32_t)trip->first_turn, l->number};
    noted->turn_count = (uint8_t)count;
    a->state |= TURNED;
    if (count > 1 && l->turns.items[trip->first_turn + 1].time < 1 &&
        keep(l, &l->bent, trip->index))
        a->state |= BENT;
}

static void follow(journey *trip)
{
    lane *l = trip->lane;
    agent *a = &l->tick->agents[trip->index];
    errand *e = &l->tick->errands[trip->index];
    set_out(trip);
    do
        note_turn(trip);
    while (follow_leg(trip) && !l->trouble);

    const course *c = &trip->course;
    a->state |= is_modest(wide_between(e->origin, c->corner)) ? 0 : FLUNG;
    agent_move_by(a, wide_between(a->corner, c->corner));
    l->tick->notes[trip->index].hits = c->hits;
    a->state = (a->state & ~(uint32_t)HAS_HITS) | (is_ref(c->hits) ? HAS_HITS : 0);
    if (trip->forced) {
        a->state |= DRIFTED | (c->at_edge ? AT_EDGE : 0);
    } else {
        e->walked = c->corner;
        keep_turns(trip);
    }
    want_reach(l, trip->index, trip->area);
}

/* Field by field, as clearing and copying the whole would take longer than the move. */
static void start_trip(journey *trip, lane *l, uint32_t index, vec corner, wide move)
{
    const tick *t = l->tick;
    trip->lane = l;
    trip->index = index;
    trip->response = COLLIDE_SLIDE;
    trip->forced = trip->with_actors = false;
    trip->held = 0;
    trip->last_normal = (real){0, 0};
    trip->first_turn = l->turns.count;
    trip->course =
        (course){.corner = corner,
                 .aim = wide_plus(wide_of(corner), move),
                 .hits = t->agents[index].state & HAS_HITS ? t->notes[index].hits : NO_REF};
}

static void start_requested_trip(journey *trip, lane *l, uint32_t index)
{
    const tick *t = l->tick;
    const errand *e = &t->errands[index];
    uint32_t flags = t->agents[index].traits;
    start_trip(trip, l, index, e->base, wide_of(e->move));
    trip->response = response_of(flags);
    trip->course.x_first = trip->response == COLLIDE_SLIDE_XY && e->move.x != 0 && e->move.y != 0;
    trip->course.velocity = velocity_before(t, index);
}

void walk_in_full(lane *l, uint32_t index)
{
    journey trip;
    start_requested_trip(&trip, l, index);
    follow(&trip);
}

uint8_t force_in_full(lane *l, uint32_t index, wide move, force_time when)
{
    const tick *t = l->tick;
    const agent *a = &t->agents[index];
    if (a->state & STUCK)
        return 0xf;
    journey trip;
    start_trip(&trip, l, index, a->corner, move);
    trip.forced = true;
    trip.with_actors = t->bodies->solid_actors > 0 && a->traits & IS_ACTOR;
    trip.course.time = when == AT_THE_END;
    follow(&trip);
    return trip.held;
}

/* Starts a trip that has the agent's turns up to `time`, and is on the last of them. */
static void resume(journey *trip, lane *l, uint32_t index, double time)
{
    const tick *t = l->tick;
    start_requested_trip(trip, l, index);
    if (!(t->agents[index].state & TURNED)) {
        note_turn(trip);
        return;
    }
    for (size_t i = 0; i < t->notes[index].turn_count && turns_of(t, index)[i].time <= time; i++) {
        trip->course = turns_of(t, index)[i];
        note_turn(trip);
    }
}

void redirect(lane *l, uint32_t index, double time, double speed, collide_response response)
{
    const tick *t = l->tick;
    path walked;
    walked_path(t, index, &walked);
    journey trip;
    resume(&trip, l, index, time);
    trip.response = response;
    course *c = &trip.course;
    real normal = l->blocks.items[0].normal;
    real exact = real_plus(path_point(&walked, time),
                           real_of(wide_between(c->corner, t->agents[index].corner)));

    /* Halves go one way for all, so that two who meet between steps end flush. */
    const double nudge = 1.0 / 4096;
    wide rounded = {round_down(exact.x + 0.5 + nudge), round_down(exact.y + 0.5 + nudge)};
    if (!is_along_an_axis(normal) && t->agents[index].traits & IS_PROJECTILE)
        rounded = wide_toward(exact, normal);
    set_out(&trip);
    pieces near = blockers_along(l, index, &(swath){trip.self.box, rounded}, false);
    wide step = whole_step_near(&trip.self, real_of(rounded), normal, near);
    rect bounds = agent_bounds(t, index);
    c->corner = nearest_allowed_corner(bounds, wide_plus(wide_of(c->corner), step));
    c->time = time;
    respond(&trip, normal, speed, speed == 0 ? (real){0, 0} : real_minus(exact, real_of(step)));
    follow(&trip);
    stir(l->tick, index);
    widen_reaches(l->tick);
}

collide_velocity agent_velocity(const tick *t, uint32_t index)
{
    if (t->agents[index].state & TURNED)
        return turns_of(t, index)[t->notes[index].turn_count - 1].velocity;
    return velocity_before(t, index);
}

void agent_set_velocity(lane *l, uint32_t index, collide_velocity velocity)
{
    journey trip;
    resume(&trip, l, index, 1);
    trip.course.time = 1;
    trip.course.corner = l->tick->errands[index].walked;
    trip.course.velocity = velocity;
    note_turn(&trip);
    keep_turns(&trip);
    stir(l->tick, index);
}
