/* Pieces that stand still: how deep, how far, and where they meet. */
#include "service/core/geometry/hull.h"

double hull_depth(hull h, real *normal)
{
    if (h.radius > 0) {
        wide offset = hull_offset(h);
        if (!wide_is_zero(offset)) {
            real away = real_of(offset);
            double distance = sqrt(dot(away, away));
            *normal = (real){away.x / distance, away.y / distance};
            return (double)h.radius - distance;
        }
    }
    int64_t depth_x = least(-h.x0, h.x1);
    int64_t depth_y = least(-h.y0, h.y1);
    if (depth_x <= depth_y) {
        *normal = (real){-h.x0 <= h.x1 ? -1 : 1, 0};
        return (double)depth_x;
    }
    *normal = (real){0, -h.y0 <= h.y1 ? -1 : 1};
    return (double)depth_y;
}

double hull_distance(hull h)
{
    real away = real_of(hull_offset(h));
    return greater(0, sqrt(dot(away, away)) - (double)h.radius);
}

static int64_t root_rounded_up(int64_t square)
{
    int64_t root = (int64_t)sqrt((double)square);
    while (root * root > square)
        root--;
    return root * root < square ? root + 1 : root;
}

int64_t hull_exit(hull h, collide_direction way)
{
    bool along_x = way == COLLIDE_MINUS_X || way == COLLIDE_PLUS_X;
    int64_t edge = way == COLLIDE_MINUS_X   ? -h.x0
                   : way == COLLIDE_PLUS_X  ? h.x1
                   : way == COLLIDE_MINUS_Y ? -h.y0
                                            : h.y1;
    if (h.radius == 0)
        return edge;
    wide offset = hull_offset(h);
    int64_t aside = along_x ? offset.y : offset.x;
    return edge - h.radius + root_rounded_up(h.radius * h.radius - aside * aside);
}

double hull_clearance(hull h, real normal)
{
    double radius = (double)h.radius;
    if (h.x1 - h.x0 == 2 * h.radius && h.y1 - h.y0 == 2 * h.radius)
        return circle_clearance((real){(double)h.x0 + radius, (double)h.y0 + radius}, radius,
                                normal);
    if (is_along_an_axis(normal)) {
        wide offset = hull_offset(h);
        if ((normal.x == 0 ? offset.x : offset.y) == 0)
            return hull_support(h, normal);
    } else {
        /* Most often the line is still on the corner that it met. */
        real corner = {(double)(normal.x > 0 ? h.x1 - h.radius : h.x0 + h.radius),
                       (double)(normal.y > 0 ? h.y1 - h.radius : h.y0 + h.radius)};
        double clearance = circle_clearance(corner, radius, normal);
        if (clearance > -INFINITY && (normal.x * clearance - corner.x) * normal.x >= 0 &&
            (normal.y * clearance - corner.y) * normal.y >= 0)
            return clearance;
    }

    /* Come back along the normal from beyond the hull, to as far on the other side. */
    double far = (double)(most(-h.x0, h.x1) + most(-h.y0, h.y1) + 1);
    impact found;
    if (!hull_meet(h, real_times(normal, far), real_times(normal, -far), MEET_OVERLAP, 0, &found))
        return -INFINITY;
    if (is_along_an_axis(normal) && !found.corner)
        return hull_support(h, normal);
    return far - 2 * far * found.share;
}

static vec piece_centre(const piece *p)
{
    return (vec){p->box.x0 + p->radius, p->box.y0 + p->radius};
}

vec pieces_point(const piece *a, const piece *b)
{
    if (a->radius > 0 && b->radius > 0) {
        double share = a->radius / ((double)a->radius + b->radius);
        real between = real_of(wide_between(piece_centre(a), piece_centre(b)));
        return vec_plus(piece_centre(a), wide_nearest(real_times(between, share)));
    }
    if (a->radius > 0 || b->radius > 0) {
        vec centre = piece_centre(a->radius > 0 ? a : b);
        rect box = a->radius > 0 ? b->box : a->box;
        return (vec){(int32_t)clamp(centre.x, box.x0, box.x1),
                     (int32_t)clamp(centre.y, box.y0, box.y1)};
    }
    return boxes_point(a->box, b->box);
}
