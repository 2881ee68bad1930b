#include "tests/core/geometry.h"

#include <math.h>

/* Stands for the depth of a point that is on a segment. */
static const double JUST_INSIDE = -1e-9;

/* ---- Making pieces ---- */

piece box_piece(collide_vec centre, collide_vec size)
{
    point least = {centre.x - floor(size.x / 2.0), centre.y - floor(size.y / 2.0)};
    return (piece){.least = least, .most = plus(least, point_of(size))};
}

static int compare_points(const void *left, const void *right)
{
    const point *a = left, *b = right;
    return a->x != b->x ? (a->x > b->x) - (a->x < b->x) : (a->y > b->y) - (a->y < b->y);
}

/* Andrew's monotone chain. */
piece piece_around(point *points, int count, double radius)
{
    qsort(points, (size_t)count, sizeof *points, compare_points);
    piece p = piece_at(points[0]);
    point hull[2 * MAX_PIECE_CORNERS];
    int kept = 0;
    for (int i = 0, fixed = 1; i < 2 * count - 1; i++) {
        const point next = points[i < count ? i : 2 * count - 2 - i];
        fixed = i == count ? kept : fixed;
        while (kept > fixed &&
               cross_of(minus(hull[kept - 1], hull[kept - 2]), minus(next, hull[kept - 2])) <= 0)
            kept--;
        hull[kept++] = next;
        p.least = (point){smaller(p.least.x, next.x), smaller(p.least.y, next.y)};
        p.most = (point){larger(p.most.x, next.x), larger(p.most.y, next.y)};
    }
    p.radius = radius;
    p.count = same_place(p.least, p.most) ? 0 : kept - 1;
    memcpy(p.corners, hull, (size_t)p.count * sizeof *hull);
    return p;
}

int corners_of(const piece *p, point *corners)
{
    const point box[4] = {p->least, {p->most.x, p->least.y}, p->most, {p->least.x, p->most.y}};
    const int count = p->count ? p->count : 4;
    memcpy(corners, p->count ? p->corners : box, (size_t)count * sizeof *corners);
    return count;
}

void bounds_include(piece *bounds, const piece *p)
{
    bounds->least.x = smaller(bounds->least.x, p->least.x - p->radius);
    bounds->least.y = smaller(bounds->least.y, p->least.y - p->radius);
    bounds->most.x = larger(bounds->most.x, p->most.x + p->radius);
    bounds->most.y = larger(bounds->most.y, p->most.y + p->radius);
}

piece difference(const piece *a, const piece *b)
{
    if (!a->count && !b->count)
        return (piece){.least = minus(a->least, b->most),
                       .most = minus(a->most, b->least),
                       .radius = a->radius + b->radius};
    point of_a[MAX_PIECE_CORNERS], of_b[MAX_PIECE_CORNERS];
    point all[MAX_PIECE_CORNERS * MAX_PIECE_CORNERS];
    const int in_a = corners_of(a, of_a), in_b = corners_of(b, of_b);
    for (int i = 0; i < in_a * in_b; i++)
        all[i] = minus(of_a[i / in_b], of_b[i % in_b]);
    return piece_around(all, in_a * in_b, a->radius + b->radius);
}

/* ---- Distances ---- */

/* How far outside the box on each axis. */
static point outside(const piece *p, point at)
{
    return (point){larger(p->least.x - at.x, at.x - p->most.x),
                   larger(p->least.y - at.y, at.y - p->most.y)};
}

point normal_of_edge(point from, point to)
{
    const point edge = minus(to, from);
    return times((point){edge.y, -edge.x}, 1 / sqrt(dot_of(edge, edge)));
}

/* The distance to a polygon's core, and the way from its nearest point. */
static double distance_to_polygon(const piece *p, point at, point *normal)
{
    double least = INFINITY;
    bool is_inside = p->count > 2, is_abreast = false;
    for (int i = 0; i < p->count; i++) {
        const point from = p->corners[i], to = p->corners[(i + 1) % p->count];
        const point edge = minus(to, from), away = minus(at, from);
        const double aside = cross_of(away, edge) / sqrt(dot_of(edge, edge));
        const bool is_between = dot_of(away, edge) > 0 && dot_of(minus(at, to), edge) < 0;
        const double distance = is_between ? fabs(aside) : sqrt(dot_of(away, away));
        is_inside &= aside < 0;
        if (distance < least || (distance == least && is_between && aside > 0)) {
            least = distance;
            is_abreast = is_between;
            /* Rounding may make the far side of a segment seem the nearer. */
            const bool is_far_side = p->count == 2 && aside < 0;
            *normal = is_between ? times(normal_of_edge(from, to), is_far_side ? -1 : 1)
                                 : times(away, distance > 0 ? 1 / distance : 0);
        }
    }
    if (p->count == 2 && least == 0 && is_abreast && p->radius == 0)
        return JUST_INSIDE;
    return is_inside ? -least : least;
}

double signed_distance(const piece *p, point at)
{
    point d = outside(p, at);
    if (p->count)
        return distance_to_polygon(p, at, &d) - p->radius;
    return (d.x > 0 && d.y > 0 ? sqrt(d.x * d.x + d.y * d.y) : larger(d.x, d.y)) - p->radius;
}

static point polygon_normal(const piece *p, point at)
{
    point normal = {0, 0};
    distance_to_polygon(p, at, &normal);
    for (int i = 0; p->radius == 0 && i < p->count; i++) {
        if (hypot(at.x - p->corners[i].x, at.y - p->corners[i].y) < 1e-3)
            return (point){0, 0};
    }
    return normal;
}

point outward_normal(const piece *p, point at)
{
    point d = outside(p, at), side = minus(at, along(p->least, p->most, 0.5));
    if (p->count)
        return polygon_normal(p, at);
    if (p->radius > 0)
        d = (point){larger(d.x, 0), larger(d.y, 0)};
    else if (fabs(d.x - d.y) > 1e-3)
        d = (point){d.x > d.y, d.y > d.x};
    else
        return (point){0, 0};
    double length = hypot(d.x, d.y);
    return (point){copysign(d.x / length, side.x), copysign(d.y / length, side.y)};
}

typedef struct approach {
    const piece *piece;
    point way;
    double least, share;
} approach;

static void try_share(approach *a, double share)
{
    const double distance =
        share >= 0 && share <= 1 ? signed_distance(a->piece, times(a->way, share)) : INFINITY;
    if (distance < a->least) {
        a->least = distance;
        a->share = share;
    }
}

/* The distance is convex along a line, so it is least at an end, abreast of a corner, or where two
 * edges are equally near. */
double closest_approach(const piece *p, point from, point to, double *share)
{
    static const point SIDES[4] = {{0, -1}, {1, 0}, {0, 1}, {-1, 0}};
    /* About `from`, so that a segment far from the origin loses no precision. */
    piece near = *p;
    near.least = minus(p->least, from);
    near.most = minus(p->most, from);
    for (int i = 0; i < p->count; i++)
        near.corners[i] = minus(p->corners[i], from);

    approach a = {&near, minus(to, from), INFINITY, 0};
    point corners[MAX_PIECE_CORNERS], normals[MAX_PIECE_CORNERS];
    const int count = corners_of(&near, corners);
    try_share(&a, 0);
    try_share(&a, 1);
    for (int i = 0; i < count; i++) {
        normals[i] = p->count ? normal_of_edge(corners[i], corners[(i + 1) % count]) : SIDES[i];
        try_share(&a, dot_of(corners[i], a.way) / dot_of(a.way, a.way));
        for (int j = 0; j < i; j++)
            try_share(&a, (dot_of(corners[i], normals[i]) - dot_of(corners[j], normals[j])) /
                              dot_of(minus(normals[i], normals[j]), a.way));
    }
    *share = a.share;
    return a.least;
}

double first_within(const piece *p, point from, point to, double level)
{
    double before = 0, after;
    if (signed_distance(p, from) <= level)
        return 0;
    if (closest_approach(p, from, to, &after) > level)
        return 2;
    for (int i = 0; i < 40; i++) {
        double middle = (before + after) / 2;
        *(signed_distance(p, along(from, to, middle)) <= level ? &after : &before) = middle;
    }
    return after;
}

/* ---- Outlines ---- */

static bool stay_apart(const piece *a, const piece *b, point from, point to, double limit)
{
    const point least = minus(a->least, b->most), most = minus(a->most, b->least);
    limit += a->radius + b->radius;
    return smaller(from.x, to.x) > most.x + limit || larger(from.x, to.x) < least.x - limit ||
           smaller(from.y, to.y) > most.y + limit || larger(from.y, to.y) < least.y - limit;
}

static double gap_between(const piece *a, size_t in_a, const piece *b, size_t in_b, point from,
                          point to, double limit)
{
    double least = INFINITY, share;
    for (size_t i = 0; i < in_a; i++) {
        for (size_t j = 0; j < in_b; j++) {
            if (stay_apart(&a[i], &b[j], from, to, limit))
                continue;
            const piece both = difference(&a[i], &b[j]);
            least =
                smaller(least, same_place(from, to) ? signed_distance(&both, from)
                                                    : closest_approach(&both, from, to, &share));
        }
    }
    return least;
}

double outline_swept_gap(const outline *a, const outline *b, point from, point to, double limit)
{
    return stay_apart(&a->bounds, &b->bounds, from, to, limit)
               ? INFINITY
               : gap_between(a->pieces.items, a->pieces.count, b->pieces.items, b->pieces.count,
                             from, to, limit);
}

double outline_gap(const outline *a, const outline *b, point at, double limit)
{
    return outline_swept_gap(a, b, at, at, limit);
}

static bool is_near_a_slant(const outline *a, const outline *b, point at)
{
    return gap_between(a->slants.items, a->slants.count, b->pieces.items, b->pieces.count, at, at,
                       TOUCH_STEPS) <= TOUCH_STEPS;
}

static bool is_at_a_corner(const piece *p, point at)
{
    point corners[MAX_PIECE_CORNERS];
    for (int i = corners_of(p, corners); i-- > 0;) {
        if (same_place(corners[i], at))
            return true;
    }
    return false;
}

bool outlines_touch(const outline *a, const outline *b, point at)
{
    if (outline_gap(a, b, at, TOUCH_STEPS) > TOUCH_STEPS)
        return false;
    for (size_t i = 0; i < a->pieces.count; i++) {
        for (size_t j = 0; j < b->pieces.count; j++) {
            if (stay_apart(&a->pieces.items[i], &b->pieces.items[j], at, at, TOUCH_STEPS))
                continue;
            const piece both = difference(&a->pieces.items[i], &b->pieces.items[j]);
            const double gap = signed_distance(&both, at);
            if (both.radius > 0 ? gap <= TOUCH_STEPS : gap <= 0 && !is_at_a_corner(&both, at))
                return true;
        }
    }
    return is_near_a_slant(a, b, at) || is_near_a_slant(b, a, times(at, -1));
}

double middle_approach(const outline *a, const piece *of_b, point from, point to)
{
    point corners[MAX_PIECE_CORNERS], middle = {0, 0};
    const int count = corners_of(of_b, corners);
    for (int i = 0; i < count; i++)
        middle = plus(middle, corners[i]);
    middle = (point){middle.x / count, middle.y / count};
    double least = INFINITY, share;
    for (size_t i = 0; i < a->solid_count; i++)
        least = smaller(least, closest_approach(&a->pieces.items[i], plus(middle, from),
                                                plus(middle, to), &share));
    return least;
}
