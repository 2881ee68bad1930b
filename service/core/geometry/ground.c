#include "service/core/geometry/ground.h"

#include "service/core/geometry/contact.h"
#include "service/core/geometry/hull.h"

double min_level_of(const collide_body *actor)
{
    /* The limit itself counts, though a slope's corners have been rounded to whole steps. */
    const double leeway_degrees = 0.01;
    return turn_of(actor->max_slope + leeway_degrees).x;
}

static double level_of(const stance *s, vec2d normal)
{
    return dot(normal, direction_normal(s->up));
}

/* ---- Ledges ---- */

typedef struct lip {
    vec2l corner; /* of the primitive's core */
    double height;
    double level; /* of the walkable edge that starts there, or 1 */
} lip;

/* It goes from the top of the primitive down the near side, for as long as that is walkable. A cut
 * through a concave polygon is no ground, though ground may lie beyond one. */
static lip lip_of(const primitive *p, const stance *s, collide_direction ahead)
{
    hull h;
    hull_of_primitive(p, &h);
    int at = 0;
    for (int i = 1; i < h.count; i++) {
        const vec2l way = vec2l_sub(h.corners[i], h.corners[at]);
        const int64_t rise = steps_toward(way, s->up);
        at = rise > 0 || (rise == 0 && steps_toward(way, ahead) < 0) ? i : at;
    }
    const bool goes_on = cross(direction_normal(s->up), direction_normal(ahead)) < 0;
    lip found = {h.corners[at], .level = 1};
    while (p->polygon && h.count > 1) {
        const int edge = goes_on ? at : (at + h.count - 1) % h.count;
        const vec2d normal = hull_normal(&h, edge);
        if (!is_walkable(s, normal))
            break;
        at = goes_on ? (at + 1) % h.count : edge;
        if (p->polygon->corners[edge].is_outline)
            found = (lip){h.corners[at], .level = level_of(s, normal)};
    }
    found.height = (double)steps_toward(found.corner, s->up) + p->radius * s->min_level;
    return found;
}

bool is_past_lip(const primitive *p, const stance *s, collide_direction ahead, vec2d normal)
{
    const double rounding = 1e-12;
    return is_walkable(s, normal) && (dot(normal, direction_normal(ahead)) >= 0 ||
                                      level_of(s, normal) + rounding >= lip_of(p, s, ahead).level);
}

/* Whether a box of one step that stands at the corner can go on over it. */
static bool is_uncovered(vec2l corner, const stance *s, collide_direction ahead,
                         const footing *bodies, size_t count)
{
    const vec2l move = direction_steps(ahead, 1);
    const vec2l opposite = vec2l_add(vec2l_sub(corner, move), direction_steps(s->up, 1));
    const collider probe = collider_of_primitive(primitive_filling(
        aabb_union(aabb_of_point(vec2_saturated(corner)), aabb_of_point(vec2_saturated(opposite))),
        PRIMITIVE_BOX));
    for (size_t i = 0; i < count; i++) {
        const footing *body = &bodies[i];
        pair_iterator it;
        for (primitive_pairs_start(&it, &probe, &body->shape, 1); primitive_pairs_next(&it);) {
            impact found;
            if (primitive_is_blocked(&it.a, &it.b, move, &found) &&
                (found.inside || !is_walkable(s, found.normal)))
                return false;
        }
    }
    return true;
}

bool is_low_ledge(const primitive *p, const stance *s, collide_direction ahead, double foot,
                  const footing *bodies, size_t count)
{
    const lip top = lip_of(p, s, ahead);
    return top.height - foot <= (double)s->step_height &&
           (p->radius > 0 || top.height <= foot ||
            is_uncovered(top.corner, s, ahead, bodies, count));
}

bool is_touched_at_corner(const primitive *p, vec2d normal, vec2l *corner)
{
    hull h;
    hull_of_primitive(p, &h);
    const hull_feature touched = hull_furthest(&h, normal);
    *corner = touched.first;
    return p->radius == 0 && vec2l_equal(touched.first, touched.last);
}

bool is_touched_on_curve(const primitive *p, vec2d normal)
{
    hull h;
    hull_of_primitive(p, &h);
    const hull_feature touched = hull_furthest(&h, normal);
    return p->radius > 0 && vec2l_equal(touched.first, touched.last);
}

/* ---- Standing ---- */

typedef struct search {
    const collider *actor;
    const stance *stance;
    const footing *bodies;
    size_t count;
    support *best; /* with no `body` until one is found */
} search;

/* A walker that is part of the way up a step stands on it. The riser itself must be no larger than
 * a step, or the top of every steep slope would be one. */
static bool is_on_a_step(const search *all, const primitive *other, vec2d normal)
{
    const stance *s = all->stance;
    if (s->step_height == 0 || level_of(s, normal) <= 0)
        return false;
    collide_direction ahead = direction_across(s->up);
    ahead = dot(normal, direction_normal(ahead)) < 0 ? ahead : direction_opposite(ahead);
    hull h;
    hull_of_primitive(other, &h);
    const hull_feature riser = hull_furthest(&h, normal);
    const vec2l top = lip_of(other, s, ahead).corner;
    for (int i = 0; i < 2; i++) {
        const vec2l size = vec2l_sub(top, i == 0 ? riser.first : riser.last);
        if (max_l(abs_l(size.x), abs_l(size.y)) > s->step_height)
            return false;
    }
    return is_low_ledge(other, s, ahead, foot_height(all->actor, s), all->bodies, all->count);
}

/* Whether the actor is over a corner that is only a seam in a higher surface. */
static bool is_over_a_seam(const search *all, const primitive *other, heading way,
                           const surface *below)
{
    const double ahead = below->at_corner ? 0.25 : 0;
    vec2l corner;
    if ((below->height >= 0 && !below->at_corner) ||
        !is_touched_at_corner(other, below->normal, &corner))
        return false;
    const primitive point = primitive_filling(aabb_of_point(vec2_saturated(corner)), PRIMITIVE_BOX);
    for (const footing *body = all->bodies; body < all->bodies + all->count; body++) {
        pair_iterator it;
        for (primitive_pairs_start(&it, all->actor, &body->shape, TOUCH_GAP);
             primitive_pairs_next(&it);) {
            const minkowski m = minkowski_of(&it.a, &it.b);
            const minkowski from_corner = minkowski_of_whole(&point, &it.b);
            surface higher;
            if (find_surface(&m, &it.b, way, &higher) && higher.height <= SAME_HEIGHT &&
                higher.height - below->height + (higher.slope - below->slope) * ahead >
                    SAME_HEIGHT &&
                minkowski_distance(&from_corner) <= 1)
                return true;
        }
    }
    return false;
}

/* Within one body, the primitive that is most under the actor decides between equals. */
static bool outranks(const stance *s, const support *a, const support *b)
{
    const int32_t of_a = millionths(level_of(s, a->normal));
    const int32_t of_b = millionths(level_of(s, b->normal));
    if (of_a != of_b || a->body != b->body)
        return of_a != of_b ? of_a > of_b : a->body->id < b->body->id;
    return aabb_shared_edge(a->own.box, a->other.box) > aabb_shared_edge(b->own.box, b->other.box);
}

static bool would_be_best(const search *all, const support *candidate)
{
    return !all->best->body || outranks(all->stance, candidate, all->best);
}

/* Returns whether there may be another slope just behind, which must be tried too. */
static bool try_surface(const search *all, support candidate, const minkowski *m, heading way)
{
    surface below;
    if (!find_surface(m, &candidate.other, way, &below))
        return candidate.other.face != COLLIDE_NO_DIRECTION;
    if (!below.is_under)
        return false;
    candidate.normal = below.normal;
    /* One that is a little over the very end of a one-way face may not touch it. */
    const bool rests_on_it =
        below.height == 0 || (below.height > -1 && below.slope != 0 && !candidate.other.face);
    if (below.height <= SAME_HEIGHT && would_be_best(all, &candidate) &&
        (is_walkable(all->stance, below.normal) ||
         is_on_a_step(all, &candidate.other, below.normal)) &&
        (rests_on_it || primitives_in_contact(&candidate.own, &candidate.other, false)) &&
        !is_over_a_seam(all, &candidate.other, way, &below))
        *all->best = candidate;
    return below.at_corner;
}

static void try_pair(const search *all, support candidate)
{
    const stance *s = all->stance;
    const minkowski m = minkowski_of(&candidate.own, &candidate.other);
    if (minkowski_overlaps(&m)) {
        minkowski_depth(&m, &candidate.normal);
        if (!candidate.other.face && is_walkable(s, candidate.normal) &&
            would_be_best(all, &candidate))
            *all->best = candidate;
        return;
    }
    const collide_direction across = direction_across(s->up);
    if (try_surface(all, candidate, &m, (heading){s->up, across}))
        try_surface(all, candidate, &m, (heading){s->up, direction_opposite(across)});
}

/* Whether the same body has ground straight under the actor, no lower than the line of a face that
 * is `gap` away. */
static bool goes_on_under(const search *all, const support *face, double gap)
{
    const stance *s = all->stance;
    const heading way = {s->up, direction_across(s->up)};
    const double drop = gap / level_of(s, face->normal) + SAME_HEIGHT;
    pair_iterator it;
    for (primitive_pairs_start_moving(&it, all->actor, &face->body->shape, (vec2l){0, 0},
                                      direction_steps(s->up, -round_up(drop)), 0);
         primitive_pairs_next(&it);) {
        const minkowski m = minkowski_of(&it.a, &it.b);
        surface below;
        if (it.b.slot == face->other.slot && find_surface(&m, &it.b, way, &below) &&
            below.is_under && below.height >= -drop && below.height <= 0 &&
            is_walkable(s, below.normal))
            return true;
    }
    return false;
}

static void try_slanted_face(const search *all, support candidate)
{
    const primitive *other = &candidate.other;
    if (!other->polygon || other->radius > 0)
        return;
    const minkowski m = minkowski_of(&candidate.own, other);
    const double gap = -minkowski_depth(&m, &candidate.normal);
    vec2l corner;
    if (gap > 0 && is_walkable(all->stance, candidate.normal) &&
        !is_axis_aligned(candidate.normal) &&
        !is_touched_at_corner(other, candidate.normal, &corner) &&
        primitives_in_contact(&candidate.own, other, false) && would_be_best(all, &candidate) &&
        goes_on_under(all, &candidate, gap))
        *all->best = candidate;
}

/* By a seam, a round foot that is a step or two off a slope may touch one primitive while it is
 * straight over the next, which it does not touch. */
static void try_faces_beside(const search *all)
{
    for (const footing *body = all->bodies; body < all->bodies + all->count; body++) {
        pair_iterator it;
        for (primitive_pairs_start(&it, all->actor, &body->shape, TOUCH_GAP);
             primitive_pairs_next(&it);)
            try_slanted_face(all, (support){body, it.a, it.b, {0, 0}});
    }
}

bool find_support(const collider *actor, const stance *s, const footing *bodies, size_t count,
                  support *found)
{
    const search all = {actor, s, bodies, count, found};
    bool is_by_a_polygon = false;
    found->body = NULL;
    for (size_t i = 0; i < count; i++) {
        const footing *body = &bodies[i];
        pair_iterator it;
        for (primitive_pairs_start(&it, actor, &body->shape, TOUCH_GAP);
             primitive_pairs_next(&it);) {
            try_pair(&all, (support){body, it.a, it.b, {0, 0}});
            is_by_a_polygon |= it.b.polygon != NULL;
        }
    }
    if (!found->body && is_by_a_polygon && primitive_is_curved(&actor->whole))
        try_faces_beside(&all);
    return found->body != NULL;
}
