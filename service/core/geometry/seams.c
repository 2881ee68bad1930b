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

/* How far along a line it first goes into the collider by a seam. More than 1 if it never does. */
static double share_into_seam(const collider *c, vec2d from, vec2d to, primitive *beside)
{
    const collider probe = point_at_origin();
    const vec2d move = vec2d_sub(to, from);
    const double just_after = PROBE_ALONG / max_d(sqrt(dot(move, move)), PROBE_ALONG);
    double first = INFINITY;
    pair_iterator it;
    for (primitive_pairs_start_moving(&it, &probe, c, vec2l_nearest(from), vec2l_nearest(move), 2);
         primitive_pairs_next(&it);) {
        const minkowski m = minkowski_of(&it.a, &it.b);
        impact found;
        if (minkowski_meet(&m, &(meet_query){from, to, .rule = MEET_GRAZE}, &found) &&
            found.share < first && found.share + just_after < 1 &&
            collider_holds_point(c, vec2d_add(from, vec2d_scale(move, found.share + just_after)))) {
            first = found.share;
            *beside = it.b;
        }
    }
    return first;
}

bool collider_is_crossed(const collider *c, vec2d from, vec2d to)
{
    const collider probe = point_at_origin();
    const vec2l move = vec2l_nearest(vec2d_sub(to, from));
    pair_iterator it;
    for (primitive_pairs_start_moving(&it, &probe, c, vec2l_nearest(from), move, 2);
         primitive_pairs_next(&it);) {
        const minkowski m = minkowski_of(&it.a, &it.b);
        if (minkowski_meet(&m, &(meet_query){from, to, .rule = MEET_OVERLAP}, &(impact){0}))
            return true;
    }
    return share_into_seam(c, from, to, &(primitive){0}) <= 1;
}

static vec2l segment_end(const primitive *segment, int end)
{
    const convex_corner corner = segment->polygon->corners[end];
    return (vec2l){(int64_t)segment->box.x0 + corner.x, (int64_t)segment->box.y0 + corner.y};
}

bool segment_is_in_seam(const collider *c, const primitive *segment)
{
    return share_into_seam(c, vec2d_of(segment_end(segment, 0)), vec2d_of(segment_end(segment, 1)),
                           &(primitive){0}) <= 1;
}

bool seam_meets_segment(const collider *c, vec2l move, const primitive *segment, impact *found,
                        primitive *beside)
{
    const vec2l along = vec2l_sub(segment_end(segment, 1), segment_end(segment, 0));
    if (exact_cross(along, move) != 0)
        return false;
    const vec2l nearer = segment_end(segment, exact_dot(along, move) < 0);
    const double share =
        share_into_seam(c, vec2d_of(nearer), vec2d_of(vec2l_sub(nearer, move)), beside);
    *found = (impact){share, vec2d_unit(vec2d_of(vec2l_neg(move))), .corner = true};
    return share <= 1;
}
