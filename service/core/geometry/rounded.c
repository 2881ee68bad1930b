/* Boxes, circles and upright rounded boxes, whose Minkowski difference is a box with rounded
 * corners. For two circles it is a circle. A move is tested against the bounds, and then against
 * the corner that it enters them by. */
#include "service/core/geometry/boxes.h"

/* From the nearest point of the box that joins the corners' centres, to the origin. */
static inline vec2l offset_from_core(const minkowski *m)
{
    return (vec2l){-clamp_l(0, m->x0 + m->radius, m->x1 - m->radius),
                   -clamp_l(0, m->y0 + m->radius, m->y1 - m->radius)};
}

/* The centre of the corner that lies furthest along a normal. */
static inline vec2d corner_toward(const minkowski *m, vec2d normal)
{
    return (vec2d){(double)(normal.x > 0 ? m->x1 - m->radius : m->x0 + m->radius),
                   (double)(normal.y > 0 ? m->y1 - m->radius : m->y0 + m->radius)};
}

static bool rounded_overlaps(const minkowski *m)
{
    return squared_length(offset_from_core(m)) < (uint64_t)(m->radius * m->radius);
}

static bool rounded_touches(const minkowski *m)
{
    int64_t within = m->radius + TOUCH_GAP;
    return squared_length(offset_from_core(m)) <= (uint64_t)(within * within);
}

static double rounded_depth(const minkowski *m, vec2d *normal)
{
    vec2l offset = offset_from_core(m);
    if (vec2l_is_zero(offset))
        return box_depth(m, normal);
    vec2d away = vec2d_of(offset);
    double distance = sqrt(dot(away, away));
    *normal = (vec2d){away.x / distance, away.y / distance};
    return (double)m->radius - distance;
}

static double rounded_distance(const minkowski *m)
{
    vec2d away = vec2d_of(offset_from_core(m));
    return max_d(0, sqrt(dot(away, away)) - (double)m->radius);
}

static int64_t root_rounded_up(int64_t square)
{
    int64_t root = (int64_t)sqrt((double)square);
    while (root * root > square)
        root--;
    return root * root < square ? root + 1 : root;
}

static int64_t rounded_exit(const minkowski *m, collide_direction direction)
{
    vec2l offset = offset_from_core(m);
    int64_t aside = direction_is_along_x(direction) ? offset.y : offset.x;
    return box_exit(m, direction) - m->radius +
           root_rounded_up(m->radius * m->radius - aside * aside);
}

static double rounded_support(const minkowski *m, vec2d normal)
{
    return dot(corner_toward(m, normal), normal) + (double)m->radius;
}

/* ---- The exact sweep ---- */

static bool sweep_corner(vec2l centre, int64_t radius, vec2l move, impact *found)
{
    int128 toward = exact_dot(centre, move);
    if (toward <= 0)
        return false;
    int128 aside = exact_cross(centre, move);
    int128 length = (int128)squared_length(move);
    int128 room = (int128)radius * radius * length - aside * aside;
    if (room <= 0)
        return false;
    if (toward >= length) {
        vec2l left = vec2l_sub(centre, move);
        if (exact_dot(left, left) >= (int128)radius * radius)
            return false;
    }

    /* It is never met before the bounds are entered, so at a seam the neighbouring face wins. */
    double share = ((double)toward - sqrt((double)room)) / (double)length;
    found->share = min_d(max_d(share, found->share), 1);
    found->normal =
        vec2d_unit(vec2d_sub(vec2d_scale(vec2d_of(move), found->share), vec2d_of(centre)));
    found->corner = found->is_curve = true;
    return true;
}

static bool rounded_sweep(const minkowski *m, vec2l move, impact *found)
{
    if (!box_sweep_bounds(m, move, found))
        return false;
    vec2d at = vec2d_scale(vec2d_of(move), found->share);
    int64_t x0 = m->x0 + m->radius;
    int64_t x1 = m->x1 - m->radius;
    int64_t y0 = m->y0 + m->radius;
    int64_t y1 = m->y1 - m->radius;
    bool beside_x = at.x < (double)x0 || at.x > (double)x1;
    bool beside_y = at.y < (double)y0 || at.y > (double)y1;
    if (!beside_x || !beside_y)
        return !found->inside;
    found->inside = false;
    vec2l corner = {at.x < (double)x0 ? x0 : x1, at.y < (double)y0 ? y0 : y1};
    return sweep_corner(corner, m->radius, move, found);
}

/* ---- Relative motion ---- */

static bool meet_corner(vec2d centre, double radius, vec2d move, meet_rule rule, impact *found)
{
    bool closed = counts_touching(rule);
    double outside = dot(centre, centre) - radius * radius;
    double toward = dot(centre, move);
    double length = dot(move, move);
    found->corner = found->is_curve = true;
    found->inside = outside < 0;
    if (outside < 0 || (outside == 0 && (rule == MEET_TOUCH || (closed && length == 0)))) {
        found->share = 0;
        found->normal = vec2d_unit(vec2d_neg(centre));
        return true;
    }

    double aside = cross(centre, move);
    double room = radius * radius * length - aside * aside;
    if (toward <= 0 || room < 0 || (room == 0 && !closed))
        return false;
    double share = max_d((toward - sqrt(room)) / length, found->share);
    if (share > 1 || (share == 1 && !closed))
        return false;
    found->share = share;
    found->normal = vec2d_unit(vec2d_sub(vec2d_scale(move, share), centre));
    return true;
}

static bool rounded_meet(const minkowski *m, const meet_query *query, impact *found)
{
    double margin = query->rule == MEET_TOUCH ? query->margin + TOUCH_GAP : query->margin;
    double radius = (double)m->radius + margin;
    real_box box = box_seen_from(m, query->from, margin);
    vec2d move = vec2d_sub(query->to, query->from);
    if (!box_meet_bounds(&box, move, query->rule, found))
        return false;
    vec2d at = vec2d_scale(move, found->share);
    vec2d core = {max_d(box.x0 + radius, min_d(at.x, box.x1 - radius)),
                  max_d(box.y0 + radius, min_d(at.y, box.y1 - radius))};
    return core.x == at.x || core.y == at.y || meet_corner(core, radius, move, query->rule, found);
}

/* ---- Clearance ---- */

/* -INFINITY if the line misses the circle. */
static inline double corner_clearance(vec2d centre, double radius, vec2d normal)
{
    double aside = cross(centre, normal);
    double square = radius * radius - aside * aside;
    return square > 0 ? dot(centre, normal) + sqrt(square) : -INFINITY;
}

static double circle_clearance(const minkowski *m, vec2d normal)
{
    vec2d centre = {(double)(m->x0 + m->radius), (double)(m->y0 + m->radius)};
    double clearance = corner_clearance(centre, (double)m->radius, normal);
    return clearance > -INFINITY ? clearance : dot(centre, normal) + (double)m->radius;
}

static double rounded_clearance(const minkowski *m, vec2d normal)
{
    if (is_axis_aligned(normal)) {
        vec2l offset = offset_from_core(m);
        if ((normal.x == 0 ? offset.x : offset.y) == 0)
            return rounded_support(m, normal);
    } else {
        /* Most often the line is still on the corner that it met. */
        vec2d corner = corner_toward(m, normal);
        double clearance = corner_clearance(corner, (double)m->radius, normal);
        if (clearance > -INFINITY && (normal.x * clearance - corner.x) * normal.x >= 0 &&
            (normal.y * clearance - corner.y) * normal.y >= 0)
            return clearance;
    }

    /* Come back along the normal from beyond the shape, to as far on the other side. */
    double beyond = (double)(max_l(-m->x0, m->x1) + max_l(-m->y0, m->y1) + 1);
    meet_query back = {vec2d_scale(normal, beyond), vec2d_scale(normal, -beyond), MEET_OVERLAP, 0};
    impact found;
    if (!rounded_meet(m, &back, &found) || (is_axis_aligned(normal) && !found.corner))
        return rounded_support(m, normal);
    return beyond - 2 * beyond * found.share;
}

vec2d minkowski_way_off_centre(const minkowski *m, vec2d preferred)
{
    if (m->pair == &CIRCLE_AND_CIRCLE)
        return vec2d_unit(preferred);
    bool along_x = m->x1 != m->y1 ? m->x1 < m->y1 : fabs(preferred.x) >= fabs(preferred.y);
    return along_x ? (vec2d){copysign(1, preferred.x), 0} : (vec2d){0, copysign(1, preferred.y)};
}

/* ---- Points ---- */

static vec2 centre_of(const primitive *circle)
{
    return (vec2){circle->box.x0 + circle->radius, circle->box.y0 + circle->radius};
}

static vec2 rounded_point(const primitive *a, const primitive *b)
{
    vec2 centre = centre_of(a->type == PRIMITIVE_CIRCLE ? a : b);
    aabb box = a->type == PRIMITIVE_CIRCLE ? b->box : a->box;
    return (vec2){(int32_t)clamp_l(centre.x, box.x0, box.x1),
                  (int32_t)clamp_l(centre.y, box.y0, box.y1)};
}

static vec2 circle_point(const primitive *a, const primitive *b)
{
    double share = a->radius / ((double)a->radius + b->radius);
    return vec2_add(centre_of(a), share_of_move(vec2l_between(centre_of(a), centre_of(b)), share));
}

#define ROUNDED_ANSWERS                                                               \
    .overlaps = rounded_overlaps, .touches = rounded_touches, .depth = rounded_depth, \
    .distance = rounded_distance, .exit = rounded_exit, .support = rounded_support,   \
    .sweep = rounded_sweep, .meet = rounded_meet

const shape_pair BOX_AND_CIRCLE = {ROUNDED_ANSWERS, .clearance = rounded_clearance,
                                   .point = rounded_point};
const shape_pair CIRCLE_AND_CIRCLE = {ROUNDED_ANSWERS, .clearance = circle_clearance,
                                      .point = circle_point};
const shape_pair ROUNDED_AND_UPRIGHT = {ROUNDED_ANSWERS, .clearance = rounded_clearance};
