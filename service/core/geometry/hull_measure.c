/* Distances to a hull, and where a line enters one. These use only correctly rounded operations,
 * and treat both axes and both signs alike, so a mirrored scene gives mirrored results. */
#include "service/core/geometry/hull.h"

static inline vec2d corner_from(const hull *h, int at, vec2d point)
{
    return vec2d_sub(vec2d_of(h->corners[at]), point);
}

static inline double length_of(vec2d v)
{
    return sqrt(dot(v, v));
}

hull_feature hull_furthest(const hull *h, vec2d direction)
{
    /* An edge that is square to a unit direction is so only to within that direction's rounding. */
    const double squareness = 1e-9;
    int best = 0;
    for (int i = 0; i < hull_edge_count(h); i++) {
        const vec2d edge = hull_edge(h, i);
        const double facing = cross(direction, edge);
        if (facing > 0 && fabs(dot(direction, edge)) <= squareness * facing)
            return (hull_feature){h->corners[i], h->corners[i + 1]};
        if (dot(vec2d_of(vec2l_sub(h->corners[i], h->corners[best])), direction) > 0)
            best = i;
    }
    return (hull_feature){h->corners[best], h->corners[best]};
}

double hull_distance(const hull *h, vec2d point, vec2d *normal)
{
    /* Inside, or abreast of an edge, the edge that the point is furthest outside of is nearest. */
    double furthest = -INFINITY;
    bool is_abreast = false;
    *normal = (vec2d){-1, 0};
    for (int i = 0; i < hull_edge_count(h); i++) {
        const vec2d edge = hull_edge(h, i);
        const vec2d from = corner_from(h, i, point);
        const double outside = cross(edge, from) / length_of(edge);
        if (outside < furthest ||
            (outside == furthest && !normal_precedes(hull_normal(h, i), *normal)))
            continue;
        furthest = outside;
        *normal = hull_normal(h, i);
        is_abreast = dot(from, edge) <= 0 && dot(corner_from(h, i + 1, point), edge) >= 0;
    }
    if (is_abreast || (furthest <= 0 && h->count > 2))
        return furthest;

    vec2d nearest = corner_from(h, 0, point);
    for (int i = 1; i < h->count; i++) {
        const vec2d corner = corner_from(h, i, point);
        nearest = dot(corner, corner) < dot(nearest, nearest) ? corner : nearest;
    }
    const double distance = length_of(nearest);
    if (distance > 0)
        *normal = (vec2d){0 - nearest.x / distance, 0 - nearest.y / distance};
    return distance;
}

double hull_miss(const hull *h, double radius, vec2d from, vec2d move)
{
    double least = INFINITY;
    double most = -INFINITY;
    for (int i = 0; i < h->count; i++) {
        const double aside = cross(move, corner_from(h, i, from));
        least = min_d(least, aside);
        most = max_d(most, aside);
    }
    return max_d(least, -most) / length_of(move) - radius;
}

static impact corner_entry(vec2d centre, double radius, vec2d move)
{
    const double length = dot(move, move);
    const double aside = cross(centre, move);
    const double room = max_d(radius * radius * length - aside * aside, 0);
    const double share = (dot(centre, move) - sqrt(room)) / length;
    const vec2d away = vec2d_sub(vec2d_scale(move, share), centre);
    return (impact){share, vec2d_unit(radius > 0 && dot(away, away) > 0 ? away : vec2d_neg(move)),
                    .corner = true, .is_curve = radius > 0};
}

impact hull_entry(const hull *h, double radius, vec2d from, vec2d move)
{
    impact found = {.share = INFINITY};
    double nearest_miss = INFINITY;
    int corner = h->count > 1 && dot(hull_edge(h, 0), move) < 0;
    for (int i = 0; i < hull_edge_count(h); i++) {
        const vec2d edge = hull_edge(h, i);
        const double facing = cross(move, edge);
        if (facing >= 0)
            continue;

        /* How far to the side of the line each end lies, once the edge is moved out by the radius.
         */
        const vec2d start = corner_from(h, i, from);
        const double length = length_of(edge);
        const double shift = radius * dot(move, edge) / length;
        const double first = cross(move, start) - shift;
        const double last = cross(move, corner_from(h, i + 1, from)) - shift;
        const double miss = max_d(-first, last);
        if (miss > 0) {
            corner = miss < nearest_miss ? i + (last > 0) : corner;
            nearest_miss = min_d(miss, nearest_miss);
            continue;
        }
        const vec2d normal = hull_normal(h, i);
        const double obliqueness = dot(move, normal) - dot(move, found.normal);
        if (found.share == INFINITY || obliqueness > 0 ||
            (obliqueness == 0 && normal_precedes(found.normal, normal)))
            found = (impact){(cross(start, edge) + radius * length) / facing, normal,
                             .corner = miss == 0 && radius == 0};
    }
    return found.share < INFINITY ? found
                                  : corner_entry(corner_from(h, corner, from), radius, move);
}
