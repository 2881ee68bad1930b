/* The Minkowski difference of two convex polygons is found by merging their edges in order of
 * angle. The tests on it are separating-axis and distance tests in 128-bit integers. */
#include "service/core/geometry/hull.h"

/* ---- Building ---- */

/* The core of one primitive, with the minimum corner of its bounds at the origin. */
typedef struct core {
    uint32_t count;
    const convex_corner *corners;
    vec2l size;
    convex_corner own[4];
} core;

static void core_of(const convex *polygon, vec2l box_size, core *c)
{
    if (polygon) {
        c->count = polygon->count;
        c->corners = polygon->corners;
        c->size = (vec2l){polygon->width, polygon->height};
        return;
    }
    const uint32_t x = (uint32_t)box_size.x;
    const uint32_t y = (uint32_t)box_size.y;
    c->corners = c->own;
    c->size = box_size;
    c->count = (x > 0 ? 2 : 1) * (y > 0 ? 2 : 1);
    c->own[0] = (convex_corner){0, 0, true};
    c->own[1] = (convex_corner){x, x > 0 ? 0 : y, true};
    c->own[2] = (convex_corner){x, y, true};
    c->own[3] = (convex_corner){0, y, true};
}

static inline uint32_t corner_after(const core *c, uint32_t at)
{
    return at + 1 == c->count ? 0 : at + 1;
}

static inline vec2l corner_at(const core *c, uint32_t at)
{
    return (vec2l){c->corners[at].x, c->corners[at].y};
}

static inline vec2l edge_at(const core *c, uint32_t at)
{
    return vec2l_sub(corner_at(c, corner_after(c, at)), corner_at(c, at));
}

/* The least corner by y and then x, or with a `sign` of -1 the greatest. */
static inline uint32_t extreme_corner(const core *c, int64_t sign)
{
    uint32_t best = 0;
    for (uint32_t at = 1; at < c->count; at++) {
        vec2l way = vec2l_sub(corner_at(c, at), corner_at(c, best));
        best = (way.y != 0 ? way.y : way.x) * sign < 0 ? at : best;
    }
    return best;
}

void hull_of_primitive(const primitive *p, hull *h)
{
    const int64_t rim = 2 * (int64_t)p->radius;
    const vec2l min = {(int64_t)p->box.x0 + p->radius, (int64_t)p->box.y0 + p->radius};
    core c;
    core_of(p->polygon, (vec2l){aabb_width(p->box) - rim, aabb_height(p->box) - rim}, &c);
    h->count = (int)c.count;
    for (uint32_t at = 0; at < c.count; at++)
        h->corners[at] = vec2l_add(min, corner_at(&c, at));
    h->corners[h->count] = vec2l_add(min, corner_at(&c, 0));
}

/* A box's size is what the polygon leaves of the difference's. Two boxes make one box. */
static inline void cores_of(const minkowski *m, core *mover, core *other)
{
    const vec2l size = {m->x1 - m->x0 - 2 * m->radius, m->y1 - m->y0 - 2 * m->radius};
    core_of(m->mover,
            m->other ? vec2l_sub(size, (vec2l){m->other->width, m->other->height}) : (vec2l){0, 0},
            mover);
    core_of(m->other, vec2l_sub(size, mover->size), other);
}

static inline void merge_edges(const minkowski *m, const core *mover, const core *other, hull *h)
{
    uint32_t at_mover = extreme_corner(mover, -1);
    uint32_t at_other = extreme_corner(other, 1);
    uint32_t of_mover = mover->count > 1 ? mover->count : 0;
    uint32_t of_other = other->count > 1 ? other->count : 0;
    vec2l corner = vec2l_add((vec2l){m->x0 + m->radius, m->y0 + m->radius}, mover->size);
    corner = vec2l_add(corner, vec2l_sub(corner_at(other, at_other), corner_at(mover, at_mover)));
    int count = 0;
    vec2l back = edge_at(mover, at_mover);
    vec2l on = edge_at(other, at_other);
    do {
        h->corners[count++] = corner;
        const bool takes_other = of_other > 0 && (of_mover == 0 || on.y * back.x >= on.x * back.y);
        const bool takes_mover = of_mover > 0 && (of_other == 0 || on.y * back.x <= on.x * back.y);
        if (takes_other) {
            corner = vec2l_add(corner, on);
            at_other = corner_after(other, at_other);
            on = edge_at(other, at_other);
            of_other--;
        }
        if (takes_mover) {
            corner = vec2l_sub(corner, back);
            at_mover = corner_after(mover, at_mover);
            back = edge_at(mover, at_mover);
            of_mover--;
        }
    } while (of_mover + of_other > 0);
    h->corners[count] = corner;
    h->count = count;
}

/* The commonest case with a polygon. The box's edges go in wherever the polygon's pass an axis. */
static void widen_polygon(const minkowski *m, hull *h)
{
    const convex *polygon = m->other;
    const vec2l least = {m->x0 + m->radius, m->y0 + m->radius};
    const vec2l box = {m->x1 - m->radius - least.x - polygon->width,
                       m->y1 - m->radius - least.y - polygon->height};
    const vec2l sides[4] = {{box.x, 0}, {0, box.y}, {-box.x, 0}, {0, -box.y}};
    const core own = {.count = polygon->count, .corners = polygon->corners};
    uint32_t at = extreme_corner(&own, 1);
    vec2l corner = vec2l_add(least, corner_at(&own, at));
    vec2l *next = h->corners;
    int side = 0;
    for (uint32_t left = own.count; left > 0; left--, at = corner_after(&own, at)) {
        const vec2l edge = edge_at(&own, at);
        /* How many of the four directions come before it, and whether it is the next. */
        const int after = edge.y > 0   ? 1 + (edge.x < 0)
                          : edge.y < 0 ? 3 + (edge.x > 0)
                                       : 2 * (edge.x < 0);
        for (; side < after; side++) {
            *next = corner;
            next += !vec2l_is_zero(sides[side]);
            corner = vec2l_add(corner, sides[side]);
        }
        *next++ = corner;
        corner = vec2l_add(corner, edge);
        if (edge.x == 0 || edge.y == 0)
            corner = vec2l_add(corner, sides[side++]);
    }
    for (; side < 4; side++) {
        *next = corner;
        next += !vec2l_is_zero(sides[side]);
        corner = vec2l_add(corner, sides[side]);
    }
    *next = corner;
    h->count = (int)(next - h->corners);
}

void hull_of_difference(const minkowski *m, hull *h)
{
    if (!m->mover && m->other && m->other->count > 1) {
        widen_polygon(m, h);
        return;
    }
    core mover;
    core other;
    cores_of(m, &mover, &other);
    merge_edges(m, &mover, &other, h);
}

bool hull_of_next_slant(const minkowski *m, uint32_t *next, hull *h)
{
    core mover;
    core other;
    cores_of(m, &mover, &other);
    while (*next < other.count + mover.count) {
        core *c = *next < other.count ? &other : &mover;
        const uint32_t at = (*next)++ - (c == &mover ? other.count : 0);
        const vec2l edge = edge_at(c, at);
        if (!c->corners[at].is_outline || edge.x == 0 || edge.y == 0)
            continue;
        const convex_corner ends[2] = {c->corners[at], c->corners[corner_after(c, at)]};
        c->corners = ends;
        c->count = 2;
        merge_edges(m, &mover, &other, h);
        return true;
    }
    return false;
}

/* ---- Exact tests ---- */

/* Compares a point's distance from a segment with `distance`, as strcmp does. */
static int compare_distance(vec2l point, vec2l from, vec2l to, int64_t distance)
{
    const vec2l along = vec2l_sub(to, from);
    const vec2l away = vec2l_sub(point, from);
    const vec2l beyond = vec2l_sub(point, to);
    int128 limit = (int128)distance * distance;
    int128 square;
    if (exact_dot(away, along) <= 0) {
        square = exact_dot(away, away);
    } else if (exact_dot(beyond, along) >= 0) {
        square = exact_dot(beyond, beyond);
    } else {
        /* The coordinate range keeps the limit under 2^126, and so this test keeps the square. */
        const int128 aside = exact_cross(along, away);
        if (aside > INT64_MAX || aside < -INT64_MAX)
            return 1;
        square = aside * aside;
        limit *= exact_dot(along, along);
    }
    return (square > limit) - (square < limit);
}

/* Positive on the inner side of an edge. */
static inline int128 side_of_edge(const hull *h, int edge, vec2l point)
{
    return exact_cross(vec2l_sub(h->corners[edge + 1], h->corners[edge]),
                       vec2l_sub(point, h->corners[edge]));
}

/* Whether something that is `side` outside an edge is further than `distance` from its line. */
static inline bool is_clear_of(vec2l along, int128 side, int64_t distance)
{
    return side < -INT64_MAX || (int128)(int64_t)side * (int64_t)side >
                                    (int128)distance * distance * exact_dot(along, along);
}

/* Compares a point's distance from the hull with `distance`, as strcmp does, but gives less for any
 * that is inside. Only an edge that the point is not behind can be the nearest. */
static int compare_with_hull(const hull *h, vec2l point, int64_t distance)
{
    int least = 2;
    for (int i = 0; i < h->count && least >= 0; i++) {
        const int128 side = side_of_edge(h, i, point);
        if (side > 0)
            continue;
        if (is_clear_of(vec2l_sub(h->corners[i + 1], h->corners[i]), side, distance))
            return 1;
        const int order = compare_distance(point, h->corners[i], h->corners[i + 1], distance);
        least = order < least ? order : least;
    }
    return least == 2 ? -1 : least;
}

static bool is_between_ends(const hull *h, int edge, vec2l point)
{
    return side_of_edge(h, edge, point) == 0 &&
           exact_dot(vec2l_sub(h->corners[edge], point), vec2l_sub(h->corners[edge + 1], point)) <
               0;
}

bool hull_holds(const hull *h, int64_t radius, vec2l point)
{
    return compare_with_hull(h, point, radius) < 0 ||
           (radius == 0 && h->count == 2 && is_between_ends(h, 0, point));
}

bool hull_is_within(const hull *h, int64_t distance)
{
    return compare_with_hull(h, (vec2l){0, 0}, distance) <= 0;
}

bool hull_has_origin_on_edge(const hull *h)
{
    for (int i = 0; i < h->count; i++) {
        if (is_between_ends(h, i, (vec2l){0, 0}))
            return true;
    }
    return false;
}

/* Neither an edge nor the line of the move separates the two. */
static bool is_crossed(const hull *h, vec2l move)
{
    bool has_left = false;
    bool has_right = false;
    for (int i = 0; i < h->count; i++) {
        if (side_of_edge(h, i, (vec2l){0, 0}) <= 0 && side_of_edge(h, i, move) <= 0)
            return false;
        const int128 aside = exact_cross(move, h->corners[i]);
        has_left |= aside > 0;
        has_right |= aside < 0;
    }
    return has_left && has_right;
}

bool passes_a_slant(const minkowski *m, vec2l move)
{
    const convex *polygon = m->other;
    const core own = {.count = polygon->count, .corners = polygon->corners};
    const vec2l least = {m->x0 + m->radius, m->y0 + m->radius};
    const vec2l box = {m->x1 - m->radius - least.x - polygon->width,
                       m->y1 - m->radius - least.y - polygon->height};
    for (uint32_t at = 0; at < own.count; at++) {
        const vec2l edge = edge_at(&own, at);
        if (edge.x == 0 || edge.y == 0)
            continue;
        const vec2l start = vec2l_add(vec2l_add(least, corner_at(&own, at)),
                                      (vec2l){edge.y > 0 ? box.x : 0, edge.x < 0 ? box.y : 0});
        const int128 from = exact_cross(start, edge);
        const int128 toward = exact_cross(edge, move);
        const int128 nearest = toward > 0 ? from + toward : from;
        if (nearest < 0 && is_clear_of(edge, nearest, m->radius))
            return true;
    }
    return false;
}

/* Two parallel segments may not come to lie along each other, where neither has a side. */
static bool comes_onto_line(const hull *h, vec2l move)
{
    if (hull_holds(h, 0, (vec2l){0, 0}))
        return false;
    const vec2l middle = vec2l_add(h->corners[0], h->corners[1]); /* doubled */
    const bool passes_over = exact_cross(h->corners[0], move) == 0 &&
                             exact_cross(h->corners[1], move) == 0 && exact_dot(middle, move) > 0 &&
                             exact_dot(middle, move) < 2 * exact_dot(move, move);
    return passes_over || hull_holds(h, 0, move);
}

bool hull_is_entered(const hull *h, int64_t radius, vec2l move)
{
    if (is_crossed(h, move))
        return true;
    for (int i = 0; radius > 0 && i < h->count; i++) {
        if (compare_distance(h->corners[i], (vec2l){0, 0}, move, radius) < 0)
            return true;
    }
    return radius > 0 ? hull_holds(h, radius, move) : h->count == 2 && comes_onto_line(h, move);
}
