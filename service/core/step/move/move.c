/* Following a move from block to block, by a swept test of each straight leg. */
#include "service/core/step/move/move.h"

#include "proto/base/error.h"
#include "service/core/step/move/mover.h"

/* Of several legs that start at one instant, only the last is kept. */
static void note_leg(mover *m)
{
    m->leg_count -= m->leg_count > 0 && m->legs[m->leg_count - 1].time == m->now.time;
    CHECK(m->leg_count < MAX_LEGS);
    m->legs[m->leg_count++] = m->now;
}

/* ---- Responses ---- */

static void bounce_velocity(leg *l, vec2d normal, double surface_speed, double bounciness)
{
    double into = dot((vec2d){l->velocity.x, l->velocity.y}, normal) - surface_speed;
    if (into < 0)
        l->velocity = velocity_add(l->velocity, vec2d_scale(normal, -(1 + bounciness) * into));
}

/* Takes from the rest of the leg what goes into the surface, and gives back `rebound` of it. `slip`
 * is how far past its whole step the body truly was. */
static void deflect(leg *l, vec2d normal, double speed, vec2d slip, double rebound)
{
    const int64_t furthest = (int64_t)1 << 40;
    double into =
        dot(vec2d_sub(vec2d_of(leg_move(l)), slip), normal) - speed * (leg_ends(l) - l->time);
    if (into >= 0)
        return;
    vec2d change = vec2d_scale(normal, -(1 + rebound) * into);
    if (is_axis_aligned(normal))
        l->aim = vec2l_add(l->aim, vec2l_nearest(change));
    else if (l->x_first)
        l->aim.x = l->corner.x;
    else
        l->aim = vec2l_add(l->aim, vec2l_toward(change, normal));
    l->aim =
        (vec2l){clamp_l(l->aim.x, -furthest, furthest), clamp_l(l->aim.y, -furthest, furthest)};
}

/* Rounding outward on each axis could leave a body two steps off a slanted face and out of touch.
 * So it aims at the nearest whole step that is outside. `gap` is how far off the face it is now. */
static void slide_along_face(leg *l, vec2d normal, double gap)
{
    const double rounding = 1e-7;
    const vec2d move = vec2d_of(leg_move(l));
    const double into = dot(move, normal) + gap;
    const vec2d exact = vec2d_sub(move, vec2d_scale(normal, into));
    if (into >= 0)
        return;
    const vec2l outward = vec2l_toward(exact, normal);
    const vec2l inward = vec2l_toward(exact, vec2d_neg(normal));
    const vec2l choices[3] = {inward, {inward.x, outward.y}, {outward.x, inward.y}};
    vec2l best = outward;
    for (size_t i = 0; i < COUNT_OF(choices); i++) {
        const vec2d error = vec2d_sub(vec2d_of(choices[i]), exact);
        const vec2d least = vec2d_sub(vec2d_of(best), exact);
        const double gain = dot(least, least) - dot(error, error);
        if (dot(error, normal) > -rounding &&
            (gain > rounding ||
             (gain > -rounding && squared_length(choices[i]) < squared_length(best))))
            best = choices[i];
    }
    l->aim = vec2l_add(vec2l_of(l->corner), best);
}

/* Lengthens the rest of a push, so that what a slide leaves of it still goes as far the way that it
 * was asked. A surface that is steeper to the push than this holds the body instead. */
static void make_up_for_sliding(mover *m, vec2d normal)
{
    const double least_kept = 0.25; /* at 60 degrees */
    const vec2d way = vec2d_unit(vec2d_of(m->asked));
    const double kept = 1 - dot(way, normal) * dot(way, normal);
    const double needed = dot(vec2d_of(leg_move(&m->now)), way);
    if (kept >= least_kept && needed > 0)
        m->now.aim = vec2l_add(vec2l_of(m->now.corner), steps_along(way, needed / kept));
}

/* What a move has reached. */
typedef struct obstruction {
    vec2d normal;
    double speed; /* along the normal, in steps a tick */
    vec2d slip;   /* as for deflect */
    bool is_still, is_slanted_face;
    double gap; /* from a slanted face */
} obstruction;

/* Applies the response to the worker's blocks, which the move has just reached. */
static void respond(mover *m, const obstruction *by)
{
    const vec2d normal = by->normal;
    const double speed = by->speed;
    const vec2d slip = by->slip;
    const step *s = m->worker->step;
    leg *l = &m->now;
    const collide_velocity before = l->velocity;
    const bool stops = m->response == COLLIDE_STOP || m->response == COLLIDE_VANISH;
    if (stops) {
        halt(l);
        l->velocity = (collide_velocity){0, 0};
        l->vanished = m->response == COLLIDE_VANISH;
    } else if (m->response == COLLIDE_BOUNCE) {
        double bounciness = definition_of(s, m->index)->body.bounciness;
        deflect(l, normal, speed, slip, bounciness);
        bounce_velocity(l, normal, speed == 0 ? 0 : speed / s->dt, bounciness);
    }
    hit model = {l->hits, .time = millionths(l->time),
                 .has_velocity = !velocity_equal(before, l->velocity), .velocity = l->velocity};
    l->hits = record_hits(m->worker, model, stops, m->forced);

    if (m->response == COLLIDE_WALK)
        walker_meet(m, normal, by->is_still);
    if (m->stays_ahead && !is_axis_aligned(normal))
        make_up_for_sliding(m, normal);
    if (response_slides(m->response) && !(l->on_ground && !is_axis_aligned(normal))) {
        if (by->is_slanted_face && !l->x_first)
            slide_along_face(l, normal, by->gap);
        else
            deflect(l, normal, speed, slip, 0);
    }
    if (++l->blocks >= MAX_BLOCKS)
        halt(l);
    if (is_axis_aligned(normal))
        m->held |= 1U << side_opposite(side_of(normal));
}

/* Whether two surfaces between them take all of the move, so that sliding along either only leads
 * into the other. */
static bool form_a_wedge(const mover *m, vec2d one, vec2d other)
{
    if (is_axis_aligned(one) && is_axis_aligned(other))
        return false;
    const vec2d back = vec2d_neg(vec2d_of(
        m->response == COLLIDE_SLIDE_XY && m->asked.y != 0 ? (vec2l){0, m->asked.y} : m->asked));
    const double turn = cross(one, other);
    return fabs(turn) > 1e-9 && cross(one, back) * turn >= 0 && cross(back, other) * turn >= 0;
}

static bool meets_other_side(mover *m, vec2d normal, vec2l from, vec2l probe)
{
    return stays_in_range(m, from) && stays_in_range(m, vec2l_add(from, probe)) &&
           !is_free(
               m, from, probe,
               blockers_around(m, vec2l_is_zero(from) ? 0 : TOUCH_GAP, vec2l_add(from, probe))) &&
           form_a_wedge(m, normal, m->worker->blocks.items[0].normal);
}

/* What is left of a move may be only rounding, which would hide the wedge's other side. In a
 * shallow wedge it may slide level, and end on that side without having met it. */
static bool is_about_to_wedge(mover *m, vec2d normal)
{
    const vec2l slide = leg_move(&m->now);
    const vec2d asked = vec2d_of(m->asked);
    const vec2d along = vec2d_sub(asked, vec2d_scale(normal, dot(asked, normal)));
    if (dot(vec2d_of(slide), asked) > 0 || dot(along, along) < 1e-12)
        return false;
    const vec2l onward = vec2l_toward(vec2d_scale(vec2d_unit(along), TOUCH_GAP), normal);
    if (meets_other_side(m, normal, (vec2l){0, 0}, onward))
        return true;
    const vec2l down = vec2l_nearest(vec2d_scale(vec2d_unit(asked), TOUCH_GAP));
    if (vec2l_is_zero(slide) || !stays_in_range(m, slide) ||
        !is_free(m, (vec2l){0, 0}, slide, blockers_around(m, 0, slide)) ||
        !meets_other_side(m, normal, slide, down))
        return false;
    /* Beyond a crest the slide leaves the other side, and does not close on it. */
    const double closed = -dot(vec2d_of(slide), m->worker->blocks.items[0].normal);
    return closed > 0 && closed < TOUCH_GAP;
}

static void stop_if_wedged(mover *m, vec2d normal)
{
    const bool is_wedged = form_a_wedge(m, m->last_normal, normal);
    if (is_wedged || (!is_axis_aligned(normal) && is_about_to_wedge(m, normal))) {
        const vec2d other = is_wedged ? m->last_normal : m->worker->blocks.items[0].normal;
        m->is_wedged = true;
        m->steepness =
            (vec2d){max_d(fabs(normal.x), fabs(other.x)), max_d(fabs(normal.y), fabs(other.y))};
        halt(&m->now);
    }
    m->last_normal = normal;
}

/* `made` is the whole step that stands for the exact place of the block. */
static obstruction obstruction_at(const block *decisive, const impact *first, vec2l move,
                                  vec2l made)
{
    obstruction by = {decisive->normal, .is_still = true};
    if (is_axis_aligned(by.normal))
        return by;
    const minkowski there = minkowski_after(minkowski_of(&decisive->own, &decisive->other),
                                            vec2l_sub(made, share_of_move(move, first->share)));
    if (decisive->is_curve || decisive->inside) {
        /* Slide by the normal at the whole step, or the slide itself would enter the curve. */
        minkowski_depth(&there, &by.normal);
    } else {
        by.is_slanted_face = true;
        by.gap =
            dot(vec2d_sub(vec2d_of(made), vec2d_scale(vec2d_of(move), first->share)), by.normal);
    }
    return by;
}

/* Then a place that is outside them all rounds to one that is too. */
static bool are_all_boxes(const collider *self, primitives near)
{
    bool found = !self->parts && self->whole.type == PRIMITIVE_BOX;
    for (size_t i = 0; i < near.count; i++)
        found &= near.items[i].type == PRIMITIVE_BOX;
    return found;
}

static void meet_wall(mover *m, vec2l move, const impact *first, primitives near)
{
    const block *decisive = &m->worker->blocks.items[0];
    const vec2d normal = decisive->normal;
    const vec2d exact = vec2d_scale(vec2d_of(move), first->share);
    const vec2l made = are_all_boxes(&m->self, near)
                           ? vec2l_nearest(exact)
                           : whole_step_near(&m->self, exact, normal, near);
    const obstruction by = obstruction_at(decisive, first, move, made);
    const collide_body *own = &definition_of(m->worker->step, m->index)->body;
    advance(m, made);
    if (own->nudge > 0 && own->kind == COLLIDE_ACTOR && !m->forced &&
        response_slides(m->response) && is_axis_aligned(normal) && m->now.blocks + 1 < MAX_BLOCKS &&
        nudge_past(m, normal)) {
        m->now.blocks++;
        return;
    }
    const bool x_first = m->now.x_first;
    respond(m, &by);
    if (response_slides(m->response) && !x_first && !m->now.on_ground)
        stop_if_wedged(m, by.normal);
}

/* ---- Following ---- */

/* Shortens a move that would leave the coordinate range, and returns the share that is left. */
static double keep_in_range(const mover *m, vec2l *move)
{
    const step *s = m->worker->step;
    const aabb *box = &m->self.whole.box;
    if (!(body_of(s, m->index)->flags & NEEDS_SCALAR) &&
        max_l(max_l(-move->x - box->x0, -move->y - box->y0),
              max_l(move->x + box->x1, move->y + box->y1)) <= COLLIDE_MAX_COORDINATE)
        return 1;
    const definition *def = definition_of(s, m->index);
    const vec2l from = vec2l_of(m->now.corner);
    vec2l fits = vec2l_between(m->now.corner, nearest_corner_in_range(def, vec2l_add(from, *move)));
    if (fits.x == move->x && fits.y == move->y)
        return 1;
    double share = min_d(fits.x == move->x ? 1 : (double)fits.x / (double)move->x,
                         fits.y == move->y ? 1 : (double)fits.y / (double)move->y);
    *move = vec2l_between(
        m->now.corner, nearest_corner_in_range(def, vec2l_add(from, share_of_move(*move, share))));
    return share + 0.0;
}

/* False when the move is over. */
static bool follow_leg(mover *m)
{
    worker *w = m->worker;
    leg *l = &m->now;
    vec2l move = leg_move(l);
    const double in_range = keep_in_range(m, &move);
    const double duration = (leg_ends(l) - l->time) * in_range;
    if (!vec2l_is_zero(move)) {
        primitives near = body_of(w->step, m->index)->flags & PASSES ? (primitives){0}
                                                                     : blockers_around(m, 0, move);
        impact first;
        if (near.count > 0 && find_blocks(w, &m->self, move, near, &first)) {
            l->time = min_d(l->time + duration * first.share, leg_ends(l));
            meet_wall(m, move, &first, near);
            return true;
        }
        advance(m, move);
    }

    if (in_range < 1) {
        l->time = min_d(l->time + duration, leg_ends(l));
        l->at_edge = true;
        halt(l);
        return true;
    }
    if (!l->x_first)
        return false;
    l->time = 0.5;
    l->x_first = false;
    return true;
}

static void keep_legs(const mover *m)
{
    worker *w = m->worker;
    awake_body *b = body_of(w->step, m->index);
    leg *legs = arena_take_small(&w->memory, m->leg_count * sizeof *legs);
    b->state &= ~(uint32_t)(HAS_LEGS | IS_BENT);
    if (!legs)
        return;
    notes *noted = own_notes(w, m->index);
    noted->legs = memcpy(legs, m->legs, m->leg_count * sizeof *legs);
    noted->leg_count = (uint8_t)m->leg_count;
    b->state |= HAS_LEGS | STAYS_AWAKE;
    if (m->leg_count > 1 && legs[1].time < 1) {
        b->state |= IS_BENT;
        array_add(&w->bent, m->index);
    }
}

static void place_collider(mover *m)
{
    const step *s = m->worker->step;
    m->self =
        collider_moved(two_way_collider_of(s, m->index), offset_to(s, m->index, m->now.corner));
    m->area = m->self.whole.box;
}

/* Rounding must not rock a wedged body to and fro, so it keeps a slight move only if that got it
 * somewhere. In a shallow wedge, a slight move may be many steps wide. */
static void return_unless_it_gained(mover *m, const leg *began, size_t leg_count)
{
    const vec2l made = vec2l_between(began->corner, m->now.corner);
    const aabb start = aabb_moved(m->self.whole.box, vec2l_neg(made));
    const vec2l strayed = {aabb_width(m->area) - aabb_width(start),
                           aabb_height(m->area) - aabb_height(start)};
    if (exact_dot(made, m->asked) > 0 || dot(vec2d_of(strayed), m->steepness) > 2 * TOUCH_GAP)
        return;
    advance(m, vec2l_neg(made));
    halt(&m->now);
    m->now.time = began->time;
    m->leg_count = leg_count;
    if (!m->forced)
        note_leg(m);
}

/* From where `self` has been placed. */
static void follow(mover *m)
{
    worker *w = m->worker;
    step *s = w->step;
    awake_body *b = body_of(s, m->index);
    const leg *l = &m->now;
    const leg began = *l;
    const size_t earlier_legs = m->leg_count;
    do {
        if (!m->forced)
            note_leg(m);
    } while ((l->on_ground ? walk_leg(m) : follow_leg(m)) && !worker_failed(w));
    if (m->is_wedged)
        return_unless_it_gained(m, &began, earlier_legs);

    move_box_to(b, l->corner);
    b->state |= fits_kernels(vec2l_between(origin_of(s, m->index), l->corner)) ? 0 : WENT_FAR;
    set_latest_hit(w, m->index, l->hits);
    if (m->forced) {
        b->state |= WAS_FORCED | (l->at_edge ? IS_AT_EDGE : 0);
    } else {
        s->motions.moves[m->index].move =
            vec2_add(l->corner, vec2l_neg(vec2l_of(base_of(s, m->index))));
        if (m->leg_count > 1 || l->blocks > 0 || l->at_edge || m->response == COLLIDE_WALK)
            keep_legs(m);
    }
    pairs_request_widening(w, m->index, m->area);
}

/* Field by field, as clearing the whole would take longer than most moves. */
static void start_move(mover *m, worker *w, uint32_t index, vec2 corner, vec2l move)
{
    m->worker = w;
    m->index = index;
    m->response = COLLIDE_SLIDE;
    m->forced = m->with_actors = m->stays_ahead = m->is_wedged = m->is_on_the_level = false;
    m->asked = move;
    m->gait = (gait){.stride = INT64_MAX};
    m->held = 0;
    m->last_normal = (vec2d){0, 0};
    m->leg_count = 0;
    m->now = (leg){.corner = corner,
                   .aim = vec2l_add(vec2l_of(corner), move),
                   .hits = latest_hit(w->step, index)};
}

static void start_requested_move(mover *m, worker *w, uint32_t index)
{
    const step *s = w->step;
    const motion *asked = &s->motions.moves[index];
    start_move(m, w, index, asked->base, vec2l_of(asked->move));
    m->response = response_of(body_of(s, index)->flags);
    m->now.x_first = goes_x_first(m->response, asked->move);
    m->now.velocity = velocity_before(s, index);
}

void move_as_requested(worker *w, uint32_t index)
{
    if (vec2_is_zero(w->step->motions.moves[index].move))
        return;
    mover m;
    start_requested_move(&m, w, index);
    place_collider(&m);
    if (m.response == COLLIDE_WALK && steps_toward(m.asked, w->step->world->settings.down) >= 0 &&
        ((m.is_on_the_level = walks_on_the_level(&m)) || mover_stands(&m)))
        start_walking(&m);
    follow(&m);
}

static void start_forced_move(mover *m, worker *w, uint32_t index, vec2l move, force_cause cause,
                              bool with_actors)
{
    const awake_body *b = body_of(w->step, index);
    start_move(m, w, index, b->corner, move);
    m->forced = true;
    m->with_actors = with_actors && w->step->world->census.solid_actors > 0 && b->flags & IS_ACTOR;
    m->stays_ahead = cause == PLATFORM_PUSHED;
    place_collider(m);
    if (cause != CARRIED && may_walk_when_pushed(w->step, index, move) &&
        ((m->is_on_the_level = walks_on_the_level(m)) || mover_stands(m)))
        start_walking(m);
}

/* Follows the move to its end, and keeps nothing of it. */
static vec2l try_move(mover *m)
{
    while ((m->now.on_ground ? walk_leg(m) : follow_leg(m)) && !worker_failed(m->worker)) {
    }
    return offset_to(m->worker->step, m->index, m->now.corner);
}

bool try_walking_push(worker *w, uint32_t index, vec2l move, int64_t *across)
{
    if (!may_walk_when_pushed(w->step, index, move) || body_of(w->step, index)->state & IS_STUCK)
        return false;
    mover m;
    start_forced_move(&m, w, index, move, PUSHED, true);
    if (!m.now.on_ground)
        return false;
    *across = abs_l(steps_toward(try_move(&m), direction_across(w->step->world->settings.down)));
    return true;
}

vec2l try_platform_push(worker *w, uint32_t index, vec2l move)
{
    if (body_of(w->step, index)->state & IS_STUCK)
        return (vec2l){0, 0};
    if (is_surely_clear(w->step, index, move))
        return move;
    mover m;
    start_forced_move(&m, w, index, move, PLATFORM_PUSHED, false);
    return try_move(&m);
}

unsigned move_by_force(worker *w, uint32_t index, vec2l move, force_cause cause, force_time when)
{
    awake_body *b = body_of(w->step, index);
    if (b->state & IS_STUCK)
        return 0xf;
    if (is_surely_clear(w->step, index, move)) {
        b->box = aabb_moved(b->box, move);
        b->state |= WAS_FORCED;
        return 0;
    }
    mover m;
    start_forced_move(&m, w, index, move, cause, true);
    m.now.time = when == AT_THE_END;
    follow(&m);
    return m.held;
}

/* ---- Changing a move that has been made ---- */

/* Starts a mover that has the body's legs up to `time`, and is on the last of them. A move that was
 * one straight line has none stored. A leg's hits leave out those of any forced move since. */
static void resume(mover *m, worker *w, uint32_t index, double time)
{
    const uint32_t state = body_of(w->step, index)->state;
    notes *noted = state & HAS_NOTES ? notes_of(w->step, index) : NULL;
    start_requested_move(m, w, index);
    if (noted)
        noted->struck_sides = 0;
    if (!noted || !(state & HAS_LEGS)) {
        m->now.blocks = noted ? noted->slide_blocks : 0;
        while (m->now.blocks > 0 && m->now.hits && m->now.hits->time == COLLIDE_ONE)
            m->now.hits = m->now.hits->earlier;
        note_leg(m);
        return;
    }
    for (size_t i = 0; i < noted->leg_count && noted->legs[i].time <= time; i++) {
        m->now = noted->legs[i];
        note_leg(m);
    }
    m->asked = vec2l_sub(noted->legs[0].aim, vec2l_of(base_of(w->step, index)));
}

/* A walker's path only approximates the ground, so it walks that part of the leg again. */
static void walk_again(mover *m, vec2l by, double time)
{
    leg *l = &m->now;
    const collide_direction across = direction_across(m->worker->step->world->settings.down);
    const vec2l part = direction_steps(across, steps_toward(by, across));
    const vec2l rest = vec2l_sub(leg_move(l), part);
    const size_t leg_count = m->leg_count;
    const leg first = *l;
    l->aim = vec2l_add(vec2l_of(l->corner), part);
    while (l->on_ground && !worker_failed(m->worker) && walk_leg(m))
        m->leg_count = leg_count;
    m->legs[(m->leg_count = leg_count) - 1] = first;
    l->aim = vec2l_add(l->aim, rest);
    l->time = time;
}

void move_redirect(worker *w, uint32_t index, double time, double speed, collide_response response,
                   bool halts)
{
    step *s = w->step;
    path walked;
    walked_path(s, index, &walked);
    mover m;
    resume(&m, w, index, time);
    m.response = response;
    leg *l = &m.now;
    const vec2d normal = w->blocks.items[0].normal;
    const vec2d exact = vec2d_add(path_point(&walked, time),
                                  vec2d_of(vec2l_between(l->corner, body_of(s, index)->corner)));

    /* Halves go one way for all, so that two who meet between steps end flush. */
    const double bias = 1.0 / 4096;
    vec2l rounded = {round_down(exact.x + 0.5 + bias), round_down(exact.y + 0.5 + bias)};
    if (!is_axis_aligned(normal) && body_of(s, index)->flags & IS_PROJECTILE)
        rounded = vec2l_toward(exact, normal);
    place_collider(&m);
    const vec2 from = l->corner;
    if (l->on_ground) {
        const block by = w->blocks.items[0];
        walk_again(&m, rounded, time);
        w->blocks.items[0] = by;
        w->blocks.count = 1;
    } else {
        primitives near = blockers_along(w, index, &(swept_aabb){m.self.whole.box, rounded}, false);
        vec2l made = whole_step_near(&m.self, vec2d_of(rounded), normal, near);
        /* The way to the rounded place may lie inside a slant that it was sliding along. */
        if (squared_length(vec2l_sub(made, rounded)) > 4 * TOUCH_GAP * TOUCH_GAP)
            made = whole_step_near(&m.self, exact, normal, near);
        l->corner =
            nearest_corner_in_range(definition_of(s, index), vec2l_add(vec2l_of(from), made));
        l->time = time;
    }

    const vec2d slip = vec2d_sub(exact, vec2d_of(vec2l_between(from, l->corner)));
    place_collider(&m);
    respond(&m, &(obstruction){normal, speed, .slip = speed == 0 ? (vec2d){0, 0} : slip});
    if (halts)
        halt(l);
    follow(&m);
    pairs_wake(s, index);
    pairs_widen_requested(s);
}

/* An actor may follow one that is leaving, but is never driven back by one that is coming. */
bool block_actor(step *s, uint32_t index, const block *by, double time, double other_speed,
                 collide_response response, bool halts)
{
    worker *w = s->workers;
    w->blocks.count = 0;
    if (redirections_of(s, index) >= 2 * MAX_BLOCKS || !array_push(&w->blocks, *by))
        return false;
    own_notes(w, index)->redirections++;
    move_redirect(w, index, time, response == COLLIDE_BOUNCE ? 0 : min_d(other_speed, 0), response,
                  halts);
    return true;
}

void move_set_velocity(worker *w, uint32_t index, collide_velocity velocity)
{
    mover m;
    resume(&m, w, index, 1);
    m.now.time = 1;
    m.now.corner = walked_to(w->step, index);
    m.now.velocity = velocity;
    note_leg(&m);
    keep_legs(&m);
    pairs_wake(w->step, index);
}
