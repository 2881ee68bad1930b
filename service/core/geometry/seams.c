/* An edge is uncovered at a point if a probe, a little along it and just off it, is inside nothing.
 * The probes only choose between normals and never place a body, so doubles are enough. */
#include "service/core/geometry/seams.h"

#include "service/core/geometry/hull.h"

/* In steps: how near a point must be to lie on an edge, and where the probe then goes. */
static const double ON_EDGE = 1e-5;
static const double PROBE_ALONG = 1.0 / 32;
static const double PROBE_OFF = 1.0 / 4096;

typedef struct spot {
    const collider *a, *b;
    vec2d at;
    bool needs_a_length; /* of uncovered edge: the one point where two others join is not enough */
    bool has_polygon, is_on_an_edge;
} spot;

/* Yields the differences of the pairs of primitives around the spot, but for one-way faces. */
static void start_around(pair_iterator *it, const spot *s)
{
    primitive_pairs_start_moving(it, s->a, s->b, vec2l_nearest(s->at), (vec2l){0, 0}, 1);
}

static bool next_around(pair_iterator *it, minkowski *m, hull *h)
{
    while (primitive_pairs_next(it)) {
        if (it->b.face)
            continue;
        *m = minkowski_of(&it->a, &it->b);
        hull_of_difference(m, h);
        return true;
    }
    return false;
}

static bool is_inside_any(const spot *s, vec2d point)
{
    pair_iterator it;
    minkowski m;
    hull h;
    vec2d normal;
    for (start_around(&it, s); next_around(&it, &m, &h);) {
        if (hull_distance(&h, point, &normal) < (double)m.radius - ON_EDGE)
            return true;
    }
    return false;
}

/* Gives the probe for an edge that the spot is on. */
static bool find_probe(const hull *h, int edge, vec2d at, vec2d *probe)
{
    const vec2d start = vec2d_of(h->corners[edge]);
    const vec2d along = vec2d_unit(hull_edge(h, edge));
    const double length = dot(hull_edge(h, edge), along);
    const double gone = dot(vec2d_sub(at, start), along);
    if (fabs(cross(along, vec2d_sub(at, start))) > ON_EDGE || gone < -ON_EDGE ||
        gone > length + ON_EDGE)
        return false;
    const double on = max_d(PROBE_ALONG, min_d(gone, length - PROBE_ALONG)) - gone;
    *probe = vec2d_add(
        at, vec2d_add(vec2d_scale(along, on), vec2d_scale(hull_normal(h, edge), PROBE_OFF)));
    return true;
}

static bool is_covered(const spot *s, vec2d probe, vec2d edge)
{
    if (is_inside_any(s, probe))
        return true;
    const vec2d aside = vec2d_scale(vec2d_unit(edge), PROBE_ALONG / 2);
    return s->needs_a_length && is_inside_any(s, vec2d_add(probe, aside)) &&
           is_inside_any(s, vec2d_sub(probe, aside));
}

/* Of the uncovered edges at the spot, finds the normal with the greatest part along `direction`
 * that is below `limit`. */
static bool find_uncovered(spot *s, vec2d direction, double limit, vec2d *best)
{
    double most = -INFINITY;
    pair_iterator it;
    minkowski m;
    hull h;
    for (start_around(&it, s); next_around(&it, &m, &h);) {
        for (int edge = 0; m.radius == 0 && edge < hull_edge_count(&h); edge++) {
            vec2d probe;
            if (!find_probe(&h, edge, s->at, &probe))
                continue;
            s->is_on_an_edge = true;
            s->has_polygon |= m.pair == &POLYGON_AND_ANY;
            const vec2d normal = hull_normal(&h, edge);
            const double part = dot(normal, direction);
            if (part < limit && (part > most || (part == most && normal_precedes(*best, normal))) &&
                !is_covered(s, probe, hull_edge(&h, edge))) {
                most = part;
                *best = normal;
            }
        }
    }
    return most > -INFINITY;
}

static bool has_polygon_near(const spot *s)
{
    pair_iterator it;
    for (start_around(&it, s); primitive_pairs_next(&it);) {
        if (it.a.polygon || it.b.polygon)
            return true;
    }
    return false;
}

static bool choose_normal(spot s, vec2d direction, double limit, vec2d *normal)
{
    vec2d best = *normal;
    if (!has_polygon_near(&s) || !find_uncovered(&s, direction, limit, &best) || !s.has_polygon)
        return false;
    *normal = best;
    return true;
}

bool normal_at_corner(const collider *a, const collider *b, vec2d at, vec2d move, vec2d *normal)
{
    const double parallel = -1e-12;
    return choose_normal((spot){a, b, .at = at}, vec2d_unit(move), parallel, normal);
}

void uncover_normal(const collider *a, const collider *b, vec2d *normal)
{
    choose_normal((spot){.a = a, .b = b}, *normal, INFINITY, normal);
}

static collider point_at_origin(void)
{
    return collider_of_primitive(primitive_filling((aabb){0}, PRIMITIVE_BOX));
}

bool collider_holds_point(const collider *c, vec2d point)
{
    const collider probe = point_at_origin();
    spot s = {&probe, c, .at = point, .needs_a_length = true};
    vec2d normal = {0, 0};
    return is_inside_any(&s, point) ||
           (!find_uncovered(&s, normal, INFINITY, &normal) && s.is_on_an_edge);
}

/* Whether a line goes on along this primitive from where it first touches it, and is then inside
 * the collider. */
static bool enters_beside(const collider *c, const primitive *beside, vec2d from, vec2d to,
                          double *share)
{
    const collider probe = point_at_origin();
    const minkowski m = minkowski_of(&probe.whole, beside);
    const vec2d move = vec2d_sub(to, from);
    const double just_after = PROBE_ALONG / max_d(sqrt(dot(move, move)), PROBE_ALONG);
    impact found;
    if (!minkowski_meet(&m, &(meet_query){from, to, .rule = MEET_GRAZE}, &found) ||
        found.share + just_after >= 1)
        return false;
    *share = found.share;
    const vec2d further = vec2d_add(from, vec2d_scale(move, found.share + just_after));
    hull h;
    hull_of_difference(&m, &h);
    return hull_distance(&h, further, &found.normal) < (double)m.radius + ON_EDGE &&
           collider_holds_point(c, further);
}

bool collider_is_crossed(const collider *c, vec2d from, vec2d to)
{
    const collider probe = point_at_origin();
    const vec2l move = vec2l_nearest(vec2d_sub(to, from));
    pair_iterator it;
    for (primitive_pairs_start_moving(&it, &probe, c, vec2l_nearest(from), move, 2);
         primitive_pairs_next(&it);) {
        const minkowski m = minkowski_of(&it.a, &it.b);
        if (minkowski_meet(&m, &(meet_query){from, to, .rule = MEET_OVERLAP}, &(impact){0}) ||
            enters_beside(c, &it.b, from, to, &(double){0}))
            return true;
    }
    return false;
}

static vec2d segment_end(const primitive *segment, int end)
{
    const convex_corner corner = segment->polygon->corners[end];
    return (vec2d){(double)segment->box.x0 + corner.x, (double)segment->box.y0 + corner.y};
}

bool lies_in_seam(const collider *a, const collider *b, const primitive *of_a,
                  const primitive *of_b)
{
    const primitive *segment = primitive_is_segment(of_a) ? of_a : of_b;
    const collider *c = segment == of_a ? b : a;
    if (!may_meet_in_seam(of_a, of_b) || !c->parts)
        return false;
    const primitive *beside = segment == of_a ? of_b : of_a;
    const vec2d ends[2] = {segment_end(segment, 0), segment_end(segment, 1)};
    return enters_beside(c, beside, ends[0], ends[1], &(double){0}) ||
           enters_beside(c, beside, ends[1], ends[0], &(double){0});
}

bool enters_seam(const collider *a, const collider *b, const primitive *of_a, const primitive *of_b,
                 vec2d from, vec2d to, impact *found)
{
    const bool segment_moves = primitive_is_segment(of_a);
    const primitive *segment = segment_moves ? of_a : of_b;
    const collider *c = segment_moves ? b : a;
    const vec2d move = vec2d_sub(to, from);
    const vec2d along = vec2d_sub(segment_end(segment, 1), segment_end(segment, 0));
    if (!c->parts || cross(along, move) != 0 || dot(along, move) == 0)
        return false;
    const double sign = segment_moves ? 1 : -1;
    const vec2d leading = segment_end(segment, sign * dot(along, move) > 0);
    *found = (impact){.normal = vec2d_unit(vec2d_neg(move)), .corner = true};
    return enters_beside(c, segment_moves ? of_b : of_a,
                         vec2d_add(leading, vec2d_scale(from, sign)),
                         vec2d_add(leading, vec2d_scale(to, sign)), &found->share);
}
