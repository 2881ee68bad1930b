#include "service/core/geometry/face.h"

#include "service/core/geometry/hull.h"

aabb primitive_against_face(const primitive *p, collide_direction face)
{
    aabb front = aabb_shrunk(p->box, p->radius);
    if (p->polygon) {
        hull h;
        hull_of_primitive(p, &h);
        const hull_feature foremost = hull_furthest(&h, vec2d_neg(direction_normal(face)));
        front = aabb_union(aabb_of_point(vec2_saturated(foremost.first)),
                           aabb_of_point(vec2_saturated(foremost.last)));
    }
    /* A point is widened, so that it cannot slip between two faces that meet. */
    const bool is_along_x = direction_is_along_x(face);
    if (p->radius > 0 || (p->polygon && (is_along_x ? aabb_height : aabb_width)(front) == 0))
        front = aabb_grown(front, 1);
    return is_along_x ? (aabb){p->box.x0, front.y0, p->box.x1, front.y1}
                      : (aabb){front.x0, p->box.y0, front.x1, p->box.y1};
}

static vec2d own_normal(const primitive *face)
{
    const vec2d outward = direction_normal(face->face);
    if (!face->polygon)
        return outward;
    const convex_corner *ends = face->polygon->corners;
    const vec2d normal =
        vec2d_unit((vec2d){(double)ends[1].y - ends[0].y, (double)ends[0].x - ends[1].x});
    return dot(normal, outward) > 0 ? normal : vec2d_sub((vec2d){0, 0}, normal);
}

/* The normals from the face's own to its direction. So the higher end of a slanted face holds a
 * body, and two faces leave no gap at a crest. */
bool face_has_normal(const primitive *face, vec2d normal)
{
    const double rounding = 1e-9;
    const vec2d outward = direction_normal(face->face);
    const double own = cross(outward, own_normal(face));
    const double asked = cross(outward, normal);
    const double slack = face->polygon ? rounding : 0;
    return dot(normal, outward) > 0 && asked >= min_d(own, 0) - slack &&
           asked <= max_d(own, 0) + slack;
}

/* Whether a point of the difference's outline is on the side of it that has this normal. */
static bool is_on_side(const minkowski *m, vec2d point, vec2d normal)
{
    const double rounding = 1e-3;
    return minkowski_support(m, normal) - dot(point, normal) < rounding;
}

bool face_is_met(const primitive *face, const minkowski *m, vec2d from, vec2d move, impact *found)
{
    const vec2d normals[2] = {own_normal(face), direction_normal(face->face)};
    const vec2d at = vec2d_add(from, vec2d_scale(move, found->share));
    if (found->inside || face_has_normal(face, found->normal))
        return !found->inside;
    for (int i = 0; i < 2 && found->corner && !found->is_curve; i++) {
        if (dot(move, normals[i]) <= 0 && is_on_side(m, at, normals[i])) {
            found->normal = normals[i];
            return true;
        }
    }
    return false;
}

vec2d face_normal_toward(const primitive *a, const primitive *face)
{
    vec2d normal = own_normal(face);
    if (face->polygon) {
        minkowski m = minkowski_of(a, face);
        vec2d nearest;
        minkowski_depth(&m, &nearest);
        normal = face_has_normal(face, nearest) ? nearest : normal;
    }
    return normal;
}

static bool touches_segment(const minkowski *m, const primitive *face)
{
    vec2d nearest;
    if (minkowski_overlaps(m) || !minkowski_touches(m))
        return false;
    const double depth = minkowski_depth(m, &nearest);
    /* Flush at a corner, the nearest way may be either edge's. */
    return face_has_normal(face, nearest) ||
           (depth == 0 && (is_on_side(m, (vec2d){0, 0}, own_normal(face)) ||
                           is_on_side(m, (vec2d){0, 0}, direction_normal(face->face))));
}

bool primitive_touches_face(const primitive *a, const primitive *face)
{
    minkowski m = minkowski_of(a, face);
    if (face->polygon)
        return touches_segment(&m, face);
    int64_t gap = -minkowski_exit(&m, face->face);
    bool is_over_it =
        direction_is_along_x(face->face) ? m.y0 < 0 && m.y1 > 0 : m.x0 < 0 && m.x1 > 0;
    return is_over_it && gap >= 0 && gap <= (primitive_is_curved(a) ? TOUCH_GAP : 0);
}
