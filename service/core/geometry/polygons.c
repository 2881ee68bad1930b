/* A convex polygon and any other primitive. Their Minkowski difference is a hull with a radius. */
#include "service/core/geometry/boxes.h"
#include "service/core/geometry/hull.h"

static const vec2d ORIGIN = {0, 0};

static bool polygon_overlaps(const minkowski *m)
{
    if (m->other && passes_a_slant(m, (vec2l){0, 0}))
        return false;
    hull h;
    hull_of_difference(m, &h);
    return hull_holds(&h, m->radius, (vec2l){0, 0});
}

/* Level and upright edges can be exactly flush, so only curves and slants are allowed a gap. */
static bool polygon_touches(const minkowski *m)
{
    hull h;
    hull_of_difference(m, &h);
    if (!hull_is_within(&h, m->radius + TOUCH_GAP))
        return false;
    if (m->radius > 0 || hull_holds(&h, 0, (vec2l){0, 0}) || hull_has_origin_on_edge(&h))
        return true;
    for (uint32_t next = 0; hull_of_next_slant(m, &next, &h);) {
        if (hull_is_within(&h, TOUCH_GAP))
            return true;
    }
    return false;
}

static double polygon_depth(const minkowski *m, vec2d *normal)
{
    /* Rounding must not make a touch of an overlap, or an overlap of a touch. */
    const double slightest = 1e-4;
    hull h;
    hull_of_difference(m, &h);
    const double depth = (double)m->radius - hull_distance(&h, ORIGIN, normal);
    if (fabs(depth) > slightest)
        return depth;
    return hull_holds(&h, m->radius, (vec2l){0, 0}) ? slightest : min_d(depth, 0);
}

static double polygon_distance(const minkowski *m)
{
    vec2d normal;
    return max_d(0, -polygon_depth(m, &normal));
}

static double polygon_support(const minkowski *m, vec2d normal)
{
    hull h;
    hull_of_difference(m, &h);
    return dot(vec2d_of(hull_furthest(&h, normal).first), normal) + (double)m->radius;
}

static double polygon_clearance(const minkowski *m, vec2d normal)
{
    hull h;
    hull_of_difference(m, &h);
    const vec2d back = vec2d_neg(normal);
    return hull_miss(&h, (double)m->radius, ORIGIN, back) < 0
               ? -hull_entry(&h, (double)m->radius, ORIGIN, back).share
               : polygon_support(m, normal);
}

static int64_t polygon_exit(const minkowski *m, collide_direction direction)
{
    hull h;
    hull_of_difference(m, &h);
    const vec2d unit = direction_normal(direction);
    const double near = -hull_entry(&h, (double)m->radius, ORIGIN, vec2d_neg(unit)).share;
    int64_t steps = max_l(round_down(near) - 1, 1);
    while (hull_holds(&h, m->radius, direction_steps(direction, steps)))
        steps++;
    return steps;
}

static bool polygon_sweep(const minkowski *m, vec2l move, impact *found)
{
    hull h;
    if (vec2l_is_zero(move) || !minkowski_is_approached(m, move, 0))
        return false;
    hull_of_difference(m, &h);
    if (!hull_is_entered(&h, m->radius, move))
        return false;
    *found = hull_entry(&h, (double)m->radius, ORIGIN, vec2d_of(move));
    found->share = min_d(max_d(found->share, 0), 1);
    return true;
}

/* ---- Relative motion ---- */

/* A negative radius asks for an overlap of at least that depth. */
static bool meet_hull(const hull *h, double radius, const meet_query *query, impact *found)
{
    const bool closed = counts_touching(query->rule);
    const double outer = max_d(radius, 0);
    const vec2d move = vec2d_sub(query->to, query->from);
    const bool is_still = vec2d_equal(move, ORIGIN);
    vec2d nearest;
    const double gap = hull_distance(h, query->from, &nearest) - radius;
    *found = (impact){0, nearest, .inside = gap < 0};
    if (gap < 0 || (gap == 0 && (query->rule == MEET_TOUCH || (closed && is_still))))
        return true;
    const double miss = is_still ? 1 : hull_miss(h, outer, query->from, move);
    if (miss > 0 || (miss == 0 && !closed))
        return false;

    const impact entry = hull_entry(h, outer, query->from, move);
    const double leave = -hull_entry(h, outer, query->from, vec2d_neg(move)).share;
    if (leave <= 0 || entry.share > 1 || (entry.share == 1 && !closed))
        return false;
    if (entry.share >= 0)
        *found = entry;
    if (radius >= 0)
        return true;
    const double middle = (found->share + min_d(leave, 1)) / 2;
    return hull_distance(h, vec2d_add(query->from, vec2d_scale(move, middle)), &nearest) < radius;
}

/* As polygon_touches. */
static bool first_touch(const minkowski *m, hull *h, const meet_query *query, impact *found)
{
    const double gap = query->margin + TOUCH_GAP;
    if (!meet_hull(h, (double)m->radius + gap, query, found))
        return false;
    if (m->radius > 0)
        return true;
    bool met = meet_hull(h, query->margin, query, found);
    if (met && found->corner) {
        meet_query entering = *query;
        entering.rule = MEET_OVERLAP;
        met = meet_hull(h, query->margin, &entering, &(impact){0});
    }
    const bool inside = met && found->inside;
    for (uint32_t next = 0; !inside && hull_of_next_slant(m, &next, h);) {
        impact slant;
        if (meet_hull(h, gap, query, &slant) && (!met || slant.share < found->share)) {
            *found = slant;
            met = true;
        }
    }
    return met;
}

static bool polygon_meet(const minkowski *m, const meet_query *query, impact *found)
{
    const bool is_touch = query->rule == MEET_TOUCH;
    const real_box bounds = box_seen_from(m, query->from, max_d(query->margin, 0) + TOUCH_GAP + 1);
    if (!box_meet_bounds(&bounds, vec2d_sub(query->to, query->from), MEET_OVERLAP, found))
        return false;
    hull h;
    hull_of_difference(m, &h);
    if (!is_touch)
        return meet_hull(&h, (double)m->radius + query->margin, query, found);
    if (!first_touch(m, &h, query, found))
        return false;
    /* Being within the touching gap is not being inside. */
    if (found->inside) {
        hull_of_difference(m, &h);
        found->inside = hull_distance(&h, query->from, &found->normal) < (double)m->radius;
    }
    return true;
}

const shape_pair POLYGON_AND_ANY = {
    .overlaps = polygon_overlaps,
    .touches = polygon_touches,
    .depth = polygon_depth,
    .distance = polygon_distance,
    .exit = polygon_exit,
    .support = polygon_support,
    .clearance = polygon_clearance,
    .sweep = polygon_sweep,
    .meet = polygon_meet,
};
