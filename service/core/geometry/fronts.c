/* The point of contact of two convex primitives: the middle of what their fronts share. */
#include "service/core/geometry/hull.h"

/* Where a primitive's foremost corner or edge lies, along a direction and to the side of it. */
typedef struct front {
    double ahead, least, most;
} front;

static front front_of(const primitive *p, vec2l from, vec2d direction)
{
    hull h;
    hull_of_primitive(p, &h);
    const hull_feature feature = hull_furthest(&h, direction);
    const vec2d first = vec2d_of(vec2l_sub(feature.first, from));
    const vec2d last = vec2d_of(vec2l_sub(feature.last, from));
    return (front){dot(first, direction) + p->radius, cross(direction, first),
                   cross(direction, last)};
}

vec2 point_between_fronts(const primitive *a, const primitive *b)
{
    const minkowski m = minkowski_of_whole(a, b);
    const vec2l from = vec2l_of(aabb_meeting_point(a->box, b->box));
    vec2d normal;
    minkowski_depth(&m, &normal);
    const front of_a = front_of(a, from, vec2d_neg(normal));
    const front of_b = front_of(b, from, normal);
    const double ahead = (of_b.ahead - of_a.ahead) / 2;
    const double aside = (max_d(-of_a.most, of_b.least) + min_d(-of_a.least, of_b.most)) / 2;
    return vec2_saturated(
        vec2l_add(from, vec2l_nearest((vec2d){normal.x * ahead - normal.y * aside,
                                              normal.y * ahead + normal.x * aside})));
}

/* Where pieces join, the normal may be a neighbour's. Then the piece's own nearest face counts. */
static vec2d normal_of_struck(const primitive *struck, const minkowski *m, vec2d normal)
{
    hull h;
    hull_of_primitive(struck, &h);
    vec2d nearest = normal;
    double least = minkowski_support(m, normal) - 0.5;
    for (int edge = 0; least > 0 && edge < hull_edge_count(&h); edge++) {
        const vec2d own = hull_normal(&h, edge);
        if (dot(own, normal) >= 0 && minkowski_support(m, own) < least) {
            least = minkowski_support(m, own);
            nearest = own;
        }
    }
    return nearest;
}

vec2 point_before_face(const primitive *struck, vec2 point, vec2d normal)
{
    const double rounding = 1e-6;
    if (!struck->polygon)
        return point;
    const primitive at = primitive_filling(aabb_of_point(point), PRIMITIVE_BOX);
    const minkowski m = minkowski_of(&at, struck);
    normal = normal_of_struck(struck, &m, normal);
    /* A point on a segment would be on both of its sides. */
    const double clearance = struck->polygon->count == 2 ? rounding : -rounding;
    const double behind = minkowski_support(&m, normal) + clearance;
    if (behind <= 0 || behind > TOUCH_GAP)
        return point;
    const bool along_x = fabs(normal.x) >= fabs(normal.y);
    const double steps = behind / (along_x ? normal.x : normal.y);
    return vec2_add(point, vec2l_toward(along_x ? (vec2d){steps, 0} : (vec2d){0, steps}, normal));
}
