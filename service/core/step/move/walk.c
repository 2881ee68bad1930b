/* A walker follows the ground by two kinds of leg. It glides along the edge or curve that it rests
 * on, for as far as that goes. Where anything changes, it takes a single step across, and finds
 * what height that leaves it at. Both are swept as any move is, so the ground's shape chooses the
 * way but never lets the walker into a wall. */
#include "service/core/geometry/contact.h"
#include "service/core/step/move/mover.h"

/* A leg round a curve covers at most this part of its radius. */
enum { LEGS_A_RADIUS = 8 };

/* How far a leg of its path may stray from where it went, for being merged with the next. */
static const double MAX_PATH_ERROR = 1;

typedef struct walker {
    mover *mover;
    stance stance;
    heading way;
    int64_t rest;  /* across */
    int64_t reach; /* how far up or down one step across may take it */
    primitives near;
    shape_parts room;
    footing ground; /* all that is near */

    /* Of what it rests on. */
    double foot;   /* the height that ledges are measured from */
    surface base;  /* the most level; its `run` is 0 if there is none */
    surface ahead; /* the highest that it may follow; the same */
    int64_t gap;   /* down to the ground */
} walker;

static inline vec2l move_of(const walker *k, int64_t across, int64_t rise)
{
    return vec2l_add(direction_steps(k->way.ahead, across), direction_steps(k->way.up, rise));
}

static double level_of(const walker *k, vec2d normal)
{
    return dot(normal, direction_normal(k->way.up));
}

/* The margin covers one step across, and whatever decides if it stands at the end. */
static void look_along(walker *k, vec2l move, int64_t drop)
{
    k->near = blockers_around(k->mover, 2 * k->reach + drop, move);
    k->ground.shape = collider_of_primitives(k->near, &k->room);
}

static void start_walker(walker *k, mover *m)
{
    const step *s = m->worker->step;
    const vec2l move = leg_move(&m->now);
    k->mover = m;
    k->stance = definition_stance(definition_of(s, m->index), s->world->settings.down);
    k->way = (heading){k->stance.up, direction_across(k->stance.up)};
    if (steps_toward(move, k->way.ahead) < 0)
        k->way.ahead = direction_opposite(k->way.ahead);
    k->rest = steps_toward(move, k->way.ahead);
    k->reach = stance_reach(&k->stance);
    k->ground.id = 0;
    look_along(k, (vec2l){0, 0}, 0);
}

static bool stands_after(const walker *k, vec2l move)
{
    const collider there = collider_moved(k->mover->self, move);
    support found;
    return find_support(&there, &k->stance, &k->ground, 1, &found);
}

bool mover_stands(mover *m)
{
    walker k;
    start_walker(&k, m);
    return stands_after(&k, (vec2l){0, 0});
}

/* ---- What it rests on ---- */

static void start_pairs(const walker *k, pair_iterator *it, vec2l from, vec2l move)
{
    primitive_pairs_start_moving(it, &k->mover->self, &k->ground.shape, from, move, 0);
}

static bool is_higher_ahead(const surface *a, const surface *b)
{
    if (a->slope != b->slope)
        return a->slope > b->slope;
    if (a->height != b->height)
        return a->height > b->height;
    return a->radius != b->radius ? a->radius < b->radius : a->run > b->run;
}

static bool is_more_level(const walker *k, const surface *a, const surface *b)
{
    const double more = level_of(k, a->normal) - level_of(k, b->normal);
    return more != 0 ? more > 0 : is_higher_ahead(a, b);
}

/* A round foot may hang below a corner that is behind it, as it does over a crack. */
static void note_foothold(walker *k, const primitive *other, const surface *top)
{
    const double lowest = foot_height(&k->mover->self, &k->stance);
    vec2l corner;
    if (top->slope < 0 && is_touched_at_corner(other, top->normal, &corner))
        k->foot = max_d(k->foot, (double)steps_toward(corner, k->way.up));
    if (k->base.run == 0 || is_more_level(k, top, &k->base))
        k->base = *top;
    if ((k->ahead.run == 0 || is_higher_ahead(top, &k->ahead)) &&
        (top->slope <= 0 || is_past_lip(other, &k->stance, k->way.ahead, top->normal) ||
         is_low_ledge(other, &k->stance, k->way.ahead, lowest, &k->ground, 1)))
        k->ahead = *top;
}

static void find_footholds(walker *k)
{
    k->foot = foot_height(&k->mover->self, &k->stance);
    k->base.run = k->ahead.run = 0;
    k->gap = INT64_MAX;
    pair_iterator it;
    for (start_pairs(k, &it, (vec2l){0, 0}, move_of(k, 0, k->stance.step_height - k->reach));
         primitive_pairs_next(&it);) {
        const minkowski m = minkowski_of(&it.a, &it.b);
        surface top;
        if (!find_surface(&m, &it.b, k->way, &top) || !top.is_under || top.height > SAME_HEIGHT)
            continue;
        /* A height that is nearly whole may have been rounded into the ground. */
        int64_t gap = -surface_level(&top, 0);
        gap -= gap > 0 && top.height + (double)gap > -SAME_HEIGHT &&
               minkowski_overlaps_after(&m, move_of(k, 0, -gap));
        k->gap = min_l(k->gap, gap);
        if (gap == 0)
            note_foothold(k, &it.b, &top);
    }
    if (k->base.run > 0 && is_walkable(&k->stance, k->base.normal) &&
        (k->ahead.run == 0 || is_higher_ahead(&k->base, &k->ahead)))
        k->ahead = k->base;
}

/* ---- Its path ---- */

/* How far the corner between two legs lies from the line that would join their other ends. */
static double bend_at(vec2 before, vec2 corner, vec2 after)
{
    const vec2d whole = vec2d_of(vec2l_between(before, after));
    const double length = sqrt(dot(whole, whole));
    return length > 0 ? fabs(cross(whole, vec2d_of(vec2l_between(before, corner)))) / length : 0;
}

/* A corner at a block is never lost, as the speed may change there even on a straight line. */
static double bend_of_leg(const mover *m, size_t at)
{
    const leg *l = &m->legs[at];
    const vec2 after = at + 1 < m->leg_count ? l[1].corner : m->now.corner;
    return l->on_ground && l[-1].on_ground && l->blocks == l[-1].blocks
               ? bend_at(l[-1].corner, l->corner, after)
               : INFINITY;
}

/* A path has room for only so many corners, so it keeps the sharpest. */
static void simplify_path(mover *m)
{
    size_t least = m->leg_count - 1;
    const double bend = least > 0 ? bend_of_leg(m, least) : INFINITY;
    if (m->gait.error + bend <= MAX_PATH_ERROR) {
        m->gait.error += bend;
        m->leg_count--;
        return;
    }
    m->gait.error = 0;
    if (m->leg_count <= MAX_GROUND_LEGS)
        return;
    for (size_t at = 1; at + 1 < m->leg_count; at++)
        least = bend_of_leg(m, at) < bend_of_leg(m, least) ? at : least;
    m->leg_count--;
    memmove(&m->legs[least], &m->legs[least + 1], (m->leg_count - least) * sizeof *m->legs);
}

/* It crosses at one speed. Returns whether any of the move is left. */
static bool go(walker *k, int64_t across, int64_t rise)
{
    mover *m = k->mover;
    leg *l = &m->now;
    advance(m, move_of(k, across, rise));
    l->aim = vec2l_add(l->aim, move_of(k, 0, rise));
    if (across == 0)
        return k->rest > 0;
    l->time = across == k->rest ? 1 : l->time + (1 - l->time) * (double)across / (double)k->rest;
    if (!m->forced)
        simplify_path(m);
    return across < k->rest;
}

static bool leave_the_ground(walker *k)
{
    leg *l = &k->mover->now;
    l->on_ground = false;
    l->aim =
        vec2l_add(l->aim, move_of(k, 0, -round_nearest(k->mover->gait.fall * (double)k->rest)));
    return true;
}

/* ---- Gliding ---- */

/* A curve is followed along its tangent, which is outside it, and then straight down. */
static int64_t drop_from_tangent(const walker *k, vec2l tangent)
{
    int64_t drop = INT64_MAX;
    pair_iterator it;
    for (start_pairs(k, &it, tangent, move_of(k, 0, -k->ahead.radius));
         primitive_pairs_next(&it);) {
        const minkowski m = minkowski_after(minkowski_of(&it.a, &it.b), tangent);
        const minkowski before = minkowski_of(&it.a, &it.b);
        surface top;
        surface was;
        if (find_surface(&before, &it.b, k->way, &was) && was.height == k->ahead.height &&
            was.slope == k->ahead.slope && find_surface(&m, &it.b, k->way, &top))
            drop = min_l(drop, -surface_level(&top, 0));
    }
    return drop;
}

/* Returns how far across it may still try, which is `across` itself if it got there. */
static int64_t try_to_glide(walker *k, int64_t across, int64_t *rise)
{
    const mover *m = k->mover;
    *rise = surface_level(&k->ahead, across);
    const vec2l move = move_of(k, across, *rise);
    if (!stays_in_range(m, move))
        return across / 2;
    const int64_t deepest_drop = k->ahead.radius > 0 ? across + abs_l(*rise) + 1 : 0;
    look_along(k, move, deepest_drop);
    impact first;
    if (find_blocks(m->worker, &m->self, move, k->near, &first))
        return min_l(round_down(first.share * (double)across), across - 1);
    if (k->ahead.radius == 0 && is_walkable(&k->stance, k->ahead.normal))
        return across;

    if (k->ahead.radius > 0) {
        const int64_t drop = drop_from_tangent(k, move);
        if (drop > deepest_drop)
            return across / 2;
        if (!is_free(m, move, move_of(k, 0, -drop), k->near))
            return across / 2;
        *rise -= drop;
    }
    return stays_in_range(m, move_of(k, across, *rise)) &&
                   stands_after(k, move_of(k, across, *rise))
               ? across
               : across / 2;
}

/* It stops short of the end of the edge, so that a single step takes it over the corner. */
static int64_t longest_glide(const walker *k)
{
    int64_t across = min_l(min_l(k->rest, k->mover->gait.stride), round_up(k->ahead.run) - 1);
    if (k->ahead.radius > 0)
        across = min_l(across, round_down((double)k->ahead.radius * level_of(k, k->ahead.normal)) /
                                   LEGS_A_RADIUS);
    return across;
}

/* ---- A single step across ---- */

static bool is_slanted(const surface *s)
{
    return s->slope != 0 && s->radius == 0;
}

/* The level of the highest ground that goes on from under its feet, or from a step below them.
 * False if there is none. Slanted edges that were meant to meet may be a step or two out of line.
 */
static bool find_next_level(const walker *k, int64_t *level)
{
    const vec2l across = move_of(k, 1, 0);
    const double lowest = foot_height(&k->mover->self, &k->stance);
    const bool goes_down = is_slanted(&k->base) && k->base.slope < 0 && k->foot == lowest &&
                           is_walkable(&k->stance, k->base.normal);
    const int64_t foot = goes_down ? surface_level(&k->base, 1) : round_up(k->foot - lowest);
    const int64_t floor = min_l(0, foot - k->stance.step_height);
    *level = -INT64_MAX;
    pair_iterator it;
    for (primitive_pairs_start_moving(&it, &k->mover->self, &k->ground.shape, (vec2l){0, 0},
                                      move_of(k, 0, -k->reach), 1);
         primitive_pairs_next(&it);) {
        const minkowski m = minkowski_of(&it.a, &it.b);
        const minkowski next = minkowski_after(m, across);
        surface here;
        surface there;
        if (find_surface(&m, &it.b, k->way, &here) && here.height <= SAME_HEIGHT &&
            surface_level(&here, 0) >=
                min_l(floor, is_slanted(&here) && is_slanted(&k->base) ? -TOUCH_GAP : 0) &&
            find_surface(&next, &it.b, k->way, &there))
            *level = max_l(*level, min_l(surface_level(&there, 0), 0));
    }
    /* A pointed foot that is at the very end of one one-way face is not yet over the next. */
    if (*level == -INT64_MAX && is_slanted(&k->base) && k->base.run >= 1)
        *level = min_l(surface_level(&k->base, 1), 0);
    return *level > -INT64_MAX;
}

/* Whether it may go up onto a primitive that is in the way of the step. `here` is its surface at
 * the start of the step, if it has one there. */
static bool may_climb(const walker *k, const primitive *other, const surface *here)
{
    if (here && here->height <= (is_slanted(here) && is_slanted(&k->base) ? 1 : 0) + SAME_HEIGHT) {
        const bool is_base = here->height == k->base.height && here->slope == k->base.slope;
        if (is_base ? is_walkable(&k->stance, here->normal)
                    : is_past_lip(other, &k->stance, k->way.ahead, here->normal))
            return true;
    }
    /* A one-way face has no riser, so it is taken only where it starts underfoot. */
    stance reaching = k->stance;
    reaching.step_height = other->face ? 0 : reaching.step_height;
    return is_low_ledge(other, &reaching, k->way.ahead, k->foot, &k->ground, 1);
}

/* A round foot may pass from one edge to the next within a single step across. */
static bool rolls_past_lip(const walker *k, const minkowski *after, const pair_iterator *it)
{
    surface there;
    return primitive_is_curved(&it->a) && find_surface(after, &it->b, k->way, &there) &&
           there.slope > 0 && is_past_lip(&it->b, &k->stance, k->way.ahead, there.normal);
}

/* How much higher the step must end to clear what it may climb. It is 0 if nothing is in the way,
 * and -1 if there is nothing else for it but to be blocked. */
static int64_t further_rise(const walker *k, int64_t rise)
{
    const vec2l move = move_of(k, 1, rise);
    int64_t further = 0;
    bool is_blocked = false;
    pair_iterator it;
    for (start_pairs(k, &it, move, (vec2l){0, 0}); primitive_pairs_next(&it);) {
        const minkowski m = minkowski_of(&it.a, &it.b);
        const minkowski after = minkowski_after(m, move);
        if (!minkowski_overlaps(&after) || minkowski_overlaps(&m))
            continue;
        surface here;
        const bool has_surface = find_surface(&m, &it.b, k->way, &here);
        if (may_climb(k, &it.b, has_surface ? &here : NULL) || rolls_past_lip(k, &after, &it))
            further = max_l(further, minkowski_exit(&after, k->way.up));
        else
            is_blocked |= !it.b.face;
    }
    return further > 0 ? further : -(int64_t)is_blocked;
}

/* Straight there, or else by going up first or down last. */
static bool has_room_for_step(const walker *k, int64_t rise)
{
    const vec2l none = {0, 0};
    const vec2l move = move_of(k, 1, rise);
    const vec2l first = rise > 0 ? move_of(k, 0, rise) : move_of(k, 1, 0);
    return is_free(k->mover, none, move, k->near) ||
           (is_free(k->mover, none, first, k->near) &&
            is_free(k->mover, first, vec2l_sub(move, first), k->near));
}

/* It clears the edge first, or its fall would begin with a hit on the ground that it is leaving. */
static bool step_off(walker *k)
{
    const vec2l level = move_of(k, 1, 0);
    if (stays_in_range(k->mover, level) && is_free(k->mover, (vec2l){0, 0}, level, k->near)) {
        go(k, 1, 0);
        k->rest--;
    }
    leave_the_ground(k);
    return k->rest > 0;
}

/* Whether all that blocks a step down slopes away ahead, too steeply to walk on. */
static bool drops_onto_steep_descent(const walker *k, int64_t rise)
{
    const worker *w = k->mover->worker;
    if (rise >= 0 || is_free(k->mover, (vec2l){0, 0}, move_of(k, 1, rise), k->near))
        return false;
    for (const block *b = w->blocks.items; b != array_end(&w->blocks); b++) {
        if (dot(b->normal, direction_normal(k->way.ahead)) <= 0)
            return false;
    }
    return true;
}

/* If nothing is in the way after all, as behind a one-way face, it goes on in the air. */
static bool be_blocked(walker *k, int64_t rise)
{
    mover *m = k->mover;
    leg *l = &m->now;
    if (drops_onto_steep_descent(k, rise) && is_free(m, (vec2l){0, 0}, move_of(k, 1, 0), k->near))
        return step_off(k);
    if (is_free(m, (vec2l){0, 0}, move_of(k, 1, rise), k->near) &&
        is_free(m, (vec2l){0, 0}, move_of(k, 1, 0), k->near))
        return leave_the_ground(k);
    l->hits = record_hits(m->worker, (hit){l->hits, .time = millionths(l->time)}, false, m->forced);
    l->blocks++;
    m->held |= 1U << side_of(direction_normal(k->way.ahead));
    halt(l);
    return true;
}

static bool step_across(walker *k)
{
    int64_t level;
    const bool goes_on = find_next_level(k, &level) && level >= -k->reach;
    int64_t rise = level = goes_on ? level : 0;
    for (int64_t further; (further = further_rise(k, rise)) != 0; rise += further) {
        if (further < 0 || rise + further > k->reach)
            return be_blocked(k, rise);
    }
    if (!stays_in_range(k->mover, move_of(k, 1, rise))) {
        k->mover->now.at_edge = true;
        halt(&k->mover->now);
        return true;
    }
    if (rise < -k->reach || !stands_after(k, move_of(k, 1, rise)))
        return rise > level ? be_blocked(k, level) : step_off(k);
    return has_room_for_step(k, rise) ? go(k, 1, rise) : be_blocked(k, rise);
}

/* ---- Legs ---- */

/* One that touches the steep side of a low ledge stands, though it may be far above that side. */
static bool can_settle(walker *k)
{
    find_footholds(k);
    return k->gap > 0 && k->gap <= k->reach &&
           (k->gap <= k->reach - k->stance.step_height || stands_after(k, (vec2l){0, 0})) &&
           stays_in_range(k->mover, move_of(k, 0, -k->gap)) &&
           is_free(k->mover, (vec2l){0, 0}, move_of(k, 0, -k->gap), k->near);
}

bool walk_leg(mover *m)
{
    walker k;
    if (m->is_on_the_level) {
        advance(m, leg_move(&m->now));
        return false;
    }
    if (++m->gait.pieces > MAX_WALK_LEGS) {
        halt(&m->now);
        return true;
    }
    start_walker(&k, m);
    if (can_settle(&k))
        return go(&k, 0, -k.gap);
    if (k.rest == 0)
        return false;
    if (k.base.run == 0)
        return leave_the_ground(&k);

    for (int64_t across = k.ahead.run > 0 ? longest_glide(&k) : 0, tries = 0; across > 0; tries++) {
        int64_t rise;
        const int64_t possible = try_to_glide(&k, across, &rise);
        if (possible == across)
            return go(&k, across, rise);
        /* Rounding may block one that grazes a ceiling again and again, a step sooner each time. */
        across = tries < 2 ? possible : min_l(possible, across / 2);
        m->gait.stride = max_l(across, 1);
    }
    m->gait.stride = INT64_MAX;
    look_along(&k, (vec2l){0, 0}, 0);
    if (step_across(&k))
        return true;

    /* It must not be left a gap to settle by in the next tick. */
    if (m->now.on_ground && can_settle(&k))
        go(&k, 0, -k.gap);
    return false;
}

/* That is the usual case, and needs no search of surfaces. A portable world never takes this way,
 * so the tests hold it to the general one. */
bool walks_on_the_level(mover *m)
{
    const world_state *w = m->worker->step->world;
    const collide_direction down = w->settings.down;
    const collide_direction ahead = direction_across(down);
    const collide_direction behind = direction_opposite(ahead);
    const vec2l move = direction_steps(ahead, steps_toward(m->asked, ahead));
    const aabb passed = swept_bounds((swept_aabb){m->self.whole.box, move});
    if (w->simd == SIMD_NONE || m->self.parts || m->self.whole.polygon || !stays_in_range(m, move))
        return false;

    const primitives near = blockers_around(m, TOUCH_GAP + 1, move);
    const aabb close = aabb_grown(passed, TOUCH_GAP + 1);
    int64_t floored_to = -aabb_extent(passed, behind);
    for (int pass = 0; pass < 2; pass++) {
        for (const primitive *p = near.items; p != array_end(&near); p++) {
            if (!aabb_meets(p->box, close))
                continue;
            if (p->type != PRIMITIVE_BOX || p->face ||
                -aabb_extent(p->box, direction_opposite(down)) != aabb_extent(passed, down))
                return false;
            if (-aabb_extent(p->box, behind) <= floored_to)
                floored_to = max_l(floored_to, aabb_extent(p->box, ahead));
        }
        if (floored_to > aabb_extent(passed, ahead))
            return true;
    }
    return false;
}

void start_walking(mover *m)
{
    leg *l = &m->now;
    const collide_direction down = m->worker->step->world->settings.down;
    const int64_t fall = steps_toward(leg_move(l), down);
    const int64_t across = abs_l(steps_toward(leg_move(l), direction_across(down)));
    m->gait.fall = across > 0 ? (double)fall / (double)across : 0;
    l->aim = vec2l_sub(l->aim, direction_steps(down, fall));
    l->on_ground = true;
}

/* What sliding down something steep has added to its part across is no part of its walk. */
static void land(mover *m, collide_direction across)
{
    leg *l = &m->now;
    across = steps_toward(m->asked, across) < 0 ? direction_opposite(across) : across;
    const vec2l gone = vec2l_between(base_of(m->worker->step, m->index), l->corner);
    const int64_t own = steps_toward(m->asked, across) - steps_toward(gone, across);
    const int64_t rest = max_l(0, min_l(steps_toward(leg_move(l), across), own));
    l->aim = vec2l_add(vec2l_of(l->corner), direction_steps(across, rest));
    start_walking(m);
}

void walker_meet(mover *m, vec2d normal, bool may_land)
{
    const step *s = m->worker->step;
    const stance own = definition_stance(definition_of(s, m->index), s->world->settings.down);
    const collide_direction across = direction_across(own.up);
    leg *l = &m->now;
    const double level = dot(normal, direction_normal(own.up));
    const int64_t rest = steps_toward(leg_move(l), across);
    const double into = -(double)rest * dot(normal, direction_normal(across));
    const bool rises = steps_toward(m->asked, own.up) > 0;
    if (may_land && level > 0 && !rises && mover_stands(m)) {
        land(m, across);
    } else if (into > 0 && rises && is_walkable(&own, normal)) {
        /* A jump into a hillside keeps its speed across. */
        const int64_t lacking = round_up(into / level) - steps_toward(leg_move(l), own.up);
        l->aim = vec2l_add(l->aim, direction_steps(own.up, max_l(lacking, 0)));
    } else if (l->on_ground ? level < 0 || (level > 0 && into > 0)
                            : into > 0 && level > 0 && !is_walkable(&own, normal)) {
        l->aim = vec2l_sub(l->aim, direction_steps(across, rest));
    }
}
