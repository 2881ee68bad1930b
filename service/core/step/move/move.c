/* Following a move from block to block, by a swept test of each straight leg. */
#include "service/core/step/move/move.h"

#include "proto/base/error.h"
#include "service/core/step/move/blocks.h"
#include "service/core/step/state/pairs.h"

/* A leg for each block, for each redirection after the last block, and for the turns with no block.
 */
enum { MAX_LEGS = 3 * MAX_BLOCKS + 8 };

typedef struct mover {
    worker *worker;
    uint32_t index;
    collide_response response;
    bool forced, with_actors;
    unsigned held;
    vec2d last_normal;
    aabb area;     /* all that it has passed over */
    collider self; /* at the corner of `now` */
    leg now;
    size_t leg_count;
    leg legs[MAX_LEGS];
} mover;

/* slide_xy spends the first half of the tick on x. */
static double leg_ends(const leg *l)
{
    return l->x_first ? 0.5 : 1;
}
static vec2l leg_move(const leg *l)
{
    return (vec2l){l->aim.x - l->corner.x, l->x_first ? 0 : l->aim.y - l->corner.y};
}

static void halt(leg *l)
{
    l->aim = vec2l_of(l->corner);
    l->x_first = false;
}

static void advance(mover *m, vec2l by)
{
    m->now.corner = vec2_add(m->now.corner, by);
    collider_move(&m->self, by);
    m->area = aabb_union(m->area, m->self.whole.box);
}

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

/* Applies the response to the worker's blocks, which the move has just reached. */
static void respond(mover *m, vec2d normal, double speed, vec2d slip)
{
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
    } else {
        deflect(l, normal, speed, slip, 0);
    }
    if (++l->blocks >= MAX_BLOCKS)
        halt(l);

    hit model = {l->hits, .time = millionths(l->time),
                 .has_velocity = !velocity_equal(before, l->velocity), .velocity = l->velocity};
    l->hits = record_hits(m->worker, model, stops, m->forced);
    if (is_axis_aligned(normal))
        m->held |= 1U << side_opposite(side_of(normal));
}

static void meet_wall(mover *m, vec2l move, double share, primitives near)
{
    const block *decisive = &m->worker->blocks.items[0];
    vec2d normal = decisive->normal;
    vec2l made = whole_step_near(&m->self, vec2d_scale(vec2d_of(move), share), normal, near);
    advance(m, made);
    if (!is_axis_aligned(normal)) {
        /* Slide by the normal at the whole step, or the slide itself would enter the curve. */
        minkowski there = minkowski_after(minkowski_of(&decisive->own, &decisive->other),
                                          vec2l_sub(made, share_of_move(move, share)));
        minkowski_depth(&there, &normal);
    }
    respond(m, normal, 0, (vec2d){0, 0});

    /* In a wedge, sliding off one side only leads back into the other. */
    bool made_no_headway = max_l(abs_l(made.x), abs_l(made.y)) <= TOUCH_GAP;
    bool slides = m->response == COLLIDE_SLIDE || m->response == COLLIDE_SLIDE_XY;
    if (slides && made_no_headway && !m->now.x_first && dot(m->last_normal, normal) < 0.9 &&
        dot(vec2d_of(leg_move(&m->now)), m->last_normal) < 0)
        halt(&m->now);
    m->last_normal = m->now.x_first ? (vec2d){0, 0} : normal;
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
        const swept_aabb swept = {m->self.whole.box, move};
        if (m->with_actors)
            pairs_widen(w->step, m->index, swept_bounds(swept));
        primitives near = body_of(w->step, m->index)->flags & PASSES
                              ? (primitives){0}
                              : blockers_along(w, m->index, &swept, m->with_actors);
        impact first;
        if (near.count > 0 && find_blocks(w, &m->self, move, near, &first)) {
            l->time = min_d(l->time + duration * first.share, leg_ends(l));
            meet_wall(m, move, first.share, near);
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
    m->self = collider_at(m->worker->step, m->index, m->now.corner);
    m->self.whole.face = COLLIDE_NO_DIRECTION; /* a one-way platform is blocked on every side */
    m->area = m->self.whole.box;
}

static void follow(mover *m)
{
    worker *w = m->worker;
    step *s = w->step;
    awake_body *b = body_of(s, m->index);
    const leg *l = &m->now;
    place_collider(m);
    do {
        if (!m->forced)
            note_leg(m);
    } while (follow_leg(m) && !worker_failed(w));

    move_box_to(b, l->corner);
    b->state |= fits_kernels(vec2l_between(origin_of(s, m->index), l->corner)) ? 0 : WENT_FAR;
    b->state = (b->state & ~(uint32_t)HAS_HITS) | (l->hits ? HAS_HITS : 0);
    if (l->hits)
        own_notes(w, m->index)->hits = l->hits;
    if (m->forced) {
        b->state |= WAS_FORCED | (l->at_edge ? IS_AT_EDGE : 0);
    } else {
        s->motions.moves[m->index].move =
            vec2_add(l->corner, vec2l_neg(vec2l_of(base_of(s, m->index))));
        if (m->leg_count > 1 || l->blocks > 0 || l->at_edge)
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
    m->forced = m->with_actors = false;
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
    m->now.x_first = m->response == COLLIDE_SLIDE_XY && asked->move.x != 0 && asked->move.y != 0;
    m->now.velocity = velocity_before(s, index);
}

void move_as_requested(worker *w, uint32_t index)
{
    if (vec2_is_zero(w->step->motions.moves[index].move))
        return;
    mover m;
    start_requested_move(&m, w, index);
    follow(&m);
}

unsigned move_by_force(worker *w, uint32_t index, vec2l move, force_time when)
{
    awake_body *b = body_of(w->step, index);
    if (b->state & IS_STUCK)
        return 0xf;
    if ((b->state & (IS_UNOBSTRUCTED | NEAR_SOLID)) == IS_UNOBSTRUCTED && fits_kernels(move) &&
        aabb_contains(w->step->motions.fat[index],
                      aabb_grown(aabb_moved_saturating(b->box, move), TOUCH_GAP))) {
        b->box = aabb_moved(b->box, move);
        b->state |= WAS_FORCED;
        return 0;
    }
    mover m;
    start_move(&m, w, index, b->corner, move);
    m.forced = true;
    m.with_actors = w->step->world->census.solid_actors > 0 && b->flags & IS_ACTOR;
    m.now.time = when == AT_THE_END;
    follow(&m);
    return m.held;
}

/* ---- Changing a move that has been made ---- */

/* Starts a mover that has the body's legs up to `time`, and is on the last of them. A move that was
 * one straight line has none stored. */
static void resume(mover *m, worker *w, uint32_t index, double time)
{
    const uint32_t state = body_of(w->step, index)->state;
    const notes *noted = state & HAS_NOTES ? notes_of(w->step, index) : NULL;
    start_requested_move(m, w, index);
    if (!noted || !(state & HAS_LEGS)) {
        m->now.blocks = noted ? noted->slide_blocks : 0;
        note_leg(m);
        return;
    }
    for (size_t i = 0; i < noted->leg_count && noted->legs[i].time <= time; i++) {
        m->now = noted->legs[i];
        note_leg(m);
    }
}

void move_redirect(worker *w, uint32_t index, double time, double speed, collide_response response)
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
    primitives near = blockers_along(w, index, &(swept_aabb){m.self.whole.box, rounded}, false);
    vec2l made = whole_step_near(&m.self, vec2d_of(rounded), normal, near);
    l->corner =
        nearest_corner_in_range(definition_of(s, index), vec2l_add(vec2l_of(l->corner), made));
    l->time = time;

    respond(&m, normal, speed, speed == 0 ? (vec2d){0, 0} : vec2d_sub(exact, vec2d_of(made)));
    follow(&m);
    pairs_wake(s, index);
    pairs_widen_requested(s);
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
