#include "tests/core/geometry.h"

#include <math.h>

#include "tests/core/match.h"
#include "tests/core/names.h"

enum { CIRCLE_TOUCH_STEPS = 2 };

piece box_piece(collide_vec centre, collide_vec size)
{
    point least = {centre.x - floor(size.x / 2.0), centre.y - floor(size.y / 2.0)};
    return (piece){least, {least.x + size.x, least.y + size.y}, 0, true};
}

static bool is_filled(const collide_shape *map, int64_t column, int64_t row)
{
    return column >= 0 && column < map->columns && row >= 0 && row < map->count / map->columns &&
           map->cells[row * map->columns + column];
}

static void add_tiles(outline *out, const collide_body *body)
{
    const collide_shape *map = &body->shape;
    collide_vec side = direction_vec(body->one_way);
    for (int64_t i = 0; i < map->count; i++) {
        int64_t column = i % map->columns, row = i / map->columns;
        point least = {(double)(column * map->size.x), (double)(row * map->size.y)};
        piece tile = {least, {least.x + map->size.x, least.y + map->size.y}, 0, false};
        tile.has_face = !is_filled(map, column + side.x, row + side.y);
        if (map->cells[i])
            push_or_abort(&out->pieces, tile);
    }
}

void bounds_include(piece *bounds, const piece *p)
{
    bounds->least.x = smaller(bounds->least.x, p->least.x - p->radius);
    bounds->least.y = smaller(bounds->least.y, p->least.y - p->radius);
    bounds->most.x = larger(bounds->most.x, p->most.x + p->radius);
    bounds->most.y = larger(bounds->most.y, p->most.y + p->radius);
}

void outline_of(outline *out, const collide_body *body)
{
    const collide_shape *shape = &body->shape;
    out->pieces.count = 0;
    if (shape->type == COLLIDE_BOX)
        push_or_abort(&out->pieces, box_piece((collide_vec){0, 0}, shape->size));
    if (shape->type == COLLIDE_CIRCLE)
        push_or_abort(&out->pieces, (piece){.radius = shape->radius});
    for (uint32_t i = 0; shape->type == COLLIDE_BOXES && i < shape->count; i++)
        push_or_abort(&out->pieces, box_piece(shape->boxes[i].centre, shape->boxes[i].size));
    if (shape->type == COLLIDE_TILES)
        add_tiles(out, body);

    point back = minus((point){0, 0}, point_of(body->offset));
    out->bounds = (piece){.least = {INFINITY, INFINITY}, .most = {-INFINITY, -INFINITY}};
    for (size_t i = 0; i < out->pieces.count; i++) {
        piece *p = &out->pieces.items[i];
        p->least = minus(p->least, back);
        p->most = minus(p->most, back);
        bounds_include(&out->bounds, p);
    }
}

piece difference(const piece *a, const piece *b)
{
    return (piece){minus(a->least, b->most), minus(a->most, b->least), a->radius + b->radius,
                   false};
}

/* How far outside the box on each axis. */
static point outside(const piece *p, point at)
{
    return (point){larger(p->least.x - at.x, at.x - p->most.x),
                   larger(p->least.y - at.y, at.y - p->most.y)};
}

double signed_distance(const piece *p, point at)
{
    point d = outside(p, at);
    return (d.x > 0 && d.y > 0 ? sqrt(d.x * d.x + d.y * d.y) : larger(d.x, d.y)) - p->radius;
}

point outward_normal(const piece *p, point at)
{
    point d = outside(p, at), side = minus(at, along(p->least, p->most, 0.5));
    if (p->radius > 0)
        d = (point){larger(d.x, 0), larger(d.y, 0)};
    else if (fabs(d.x - d.y) > 1e-3)
        d = (point){d.x > d.y, d.y > d.x};
    else
        return (point){0, 0};
    double length = hypot(d.x, d.y);
    return (point){copysign(d.x / length, side.x), copysign(d.y / length, side.y)};
}

/* The distance is convex along a line, so it is least at an end, abreast of a corner, or where
 * the nearest side changes: on a corner's diagonal or on a middle line. */
double closest_approach(const piece *p, point from, point to, double *share)
{
    point way = minus(to, from), middle = minus(along(p->least, p->most, 0.5), from);
    double shares[12] = {0, 1, middle.x / way.x, middle.y / way.y};
    for (int i = 0; i < 4; i++) {
        point corner = {i & 1 ? p->most.x : p->least.x, i & 2 ? p->most.y : p->least.y};
        point c = minus(corner, from);
        double slope = i == 0 || i == 3 ? 1 : -1;
        shares[4 + i] = (c.x * way.x + c.y * way.y) / (way.x * way.x + way.y * way.y);
        shares[8 + i] = (c.y - slope * c.x) / (way.y - slope * way.x);
    }
    double least = INFINITY;
    *share = 0;
    for (size_t i = 0; i < COUNT_OF(shares); i++) {
        if (!(shares[i] >= 0 && shares[i] <= 1))
            continue;
        /* About `from`, so that a segment far from the origin loses no precision. */
        piece near = {minus(p->least, from), minus(p->most, from), p->radius, false};
        double distance = signed_distance(&near, along((point){0, 0}, way, shares[i]));
        if (distance < least) {
            least = distance;
            *share = shares[i];
        }
    }
    return least;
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

static bool stays_beyond(const piece *p, point from, point to, double limit)
{
    limit += p->radius;
    return smaller(from.x, to.x) > p->most.x + limit || larger(from.x, to.x) < p->least.x - limit ||
           smaller(from.y, to.y) > p->most.y + limit || larger(from.y, to.y) < p->least.y - limit;
}

double outline_swept_gap(const outline *a, const outline *b, point from, point to, double limit)
{
    double least = INFINITY, share;
    piece both = difference(&a->bounds, &b->bounds);
    if (stays_beyond(&both, from, to, limit))
        return least;
    bool still = from.x == to.x && from.y == to.y;
    for (size_t i = 0; i < a->pieces.count; i++) {
        for (size_t j = 0; j < b->pieces.count; j++) {
            both = difference(&a->pieces.items[i], &b->pieces.items[j]);
            if (!stays_beyond(&both, from, to, limit))
                least = smaller(least, still ? signed_distance(&both, from)
                                             : closest_approach(&both, from, to, &share));
        }
    }
    return least;
}

double outline_gap(const outline *a, const outline *b, point at, double limit)
{
    return outline_swept_gap(a, b, at, at, limit);
}

bool outlines_touch(const outline *a, const outline *b, point at)
{
    if (outline_gap(a, b, at, CIRCLE_TOUCH_STEPS) > CIRCLE_TOUCH_STEPS)
        return false;
    for (size_t i = 0; i < a->pieces.count; i++) {
        for (size_t j = 0; j < b->pieces.count; j++) {
            piece both = difference(&a->pieces.items[i], &b->pieces.items[j]);
            point d = outside(&both, at);
            if (both.radius > 0 ? signed_distance(&both, at) <= CIRCLE_TOUCH_STEPS
                                : d.x <= 0 && d.y <= 0 && (d.x < 0 || d.y < 0))
                return true;
        }
    }
    return false;
}
