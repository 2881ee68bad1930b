#include "service/core/geometry/surface.h"

#include "service/core/geometry/face.h"
#include "service/core/geometry/hull.h"

/* How far the bounds reach that way. */
static int64_t reach_toward(const minkowski *m, collide_direction direction)
{
    if (direction_is_along_x(direction))
        return direction == COLLIDE_MINUS_X ? -m->x0 : m->x1;
    return direction == COLLIDE_MINUS_Y ? -m->y0 : m->y1;
}

/* With x ahead and y up. */
static inline vec2d as_seen(vec2l v, heading way)
{
    return (vec2d){(double)steps_toward(v, way.ahead), (double)steps_toward(v, way.up)};
}

static vec2d as_in_world(vec2d v, heading way)
{
    return vec2d_add(vec2d_scale(direction_normal(way.ahead), v.x),
                     vec2d_scale(direction_normal(way.up), v.y));
}

/* Otherwise it shortens `run` to where the next edge starts. */
static bool find_edge(const hull *h, double radius, heading way, surface *found)
{
    const bool goes_ahead = cross(direction_normal(way.up), direction_normal(way.ahead)) > 0;
    const vec2l ahead = direction_steps(way.ahead, 1);
    for (int i = 0, count = hull_edge_count(h); i < count; i++) {
        const vec2l first = h->corners[i + !goes_ahead];
        const vec2l last = h->corners[i + goes_ahead];
        const int64_t first_x = first.x * ahead.x + first.y * ahead.y;
        const int64_t last_x = last.x * ahead.x + last.y * ahead.y;
        if (last_x <= first_x || (radius == 0 && (first_x > 0 || last_x <= 0)))
            continue;
        const vec2d start = as_seen(first, way);
        const vec2d end = as_seen(last, way);
        const vec2d along = vec2d_sub(end, start);
        const double length = sqrt(dot(along, along));
        const vec2d normal = {-along.y / length, along.x / length};
        const double from = start.x + radius * normal.x;
        const double until = end.x + radius * normal.x;
        if (from > 0)
            found->run = min_d(found->run, from);
        if (from > 0 || until <= 0)
            continue;
        found->height = (cross(end, start) + radius * length) / along.x;
        found->slope = along.y / along.x;
        found->run = until;
        found->normal = as_in_world(normal, way);
        found->at_corner = from == 0 && radius == 0;
        return true;
    }
    return false;
}

static bool find_curve(const hull *h, int64_t radius, heading way, surface *found)
{
    found->height = -INFINITY;
    found->radius = radius;
    for (int i = 0; i < h->count; i++) {
        const vec2d centre = as_seen(h->corners[i], way);
        const double square = ((double)radius - centre.x) * ((double)radius + centre.x);
        if (square < 0 || centre.y + sqrt(square) <= found->height)
            continue;
        const vec2d normal = {-centre.x / (double)radius, sqrt(square) / (double)radius};
        found->height = centre.y + sqrt(square);
        found->slope = square > 0 ? centre.x / sqrt(square) : (double)radius;
        found->normal = as_in_world(normal, way);
    }
    return found->height > -INFINITY;
}

bool find_surface(const minkowski *m, const primitive *other, heading way, surface *found)
{
    const int64_t ahead = reach_toward(m, way.ahead);
    const int64_t behind = reach_toward(m, direction_opposite(way.ahead));
    if (ahead <= 0 || behind < 0)
        return false;
    *found = (surface){(double)reach_toward(m, way.up), 0, (double)ahead, direction_normal(way.up),
                       .is_under = behind > 0};
    /* Between its round corners, the top of an upright shape is level. */
    if (m->pair != &BOX_AND_BOX && !m->mover && !m->other && ahead > m->radius &&
        behind >= m->radius) {
        found->run = (double)(ahead - m->radius);
    } else if (m->pair != &BOX_AND_BOX) {
        hull h;
        hull_of_difference(m, &h);
        if (!find_edge(&h, (double)m->radius, way, found) && !find_curve(&h, m->radius, way, found))
            return false;
    }
    return !other->face || face_has_normal(other, found->normal);
}
