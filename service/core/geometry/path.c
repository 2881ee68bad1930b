#include "service/core/geometry/path.h"

#include "service/core/geometry/face.h"
#include "service/core/geometry/seams.h"

#include <collide/world.h>

static inline vec2d point_on_leg(const waypoint *end, double time)
{
    const waypoint *start = end - 1;
    if (time >= end->time)
        return end->at;
    if (time <= start->time)
        return start->at;
    double share = (time - start->time) / (end->time - start->time);
    return vec2d_add(start->at, vec2d_scale(vec2d_sub(end->at, start->at), share));
}

vec2d path_point(const path *p, double time)
{
    return point_on_leg(path_leg_end(p, time), time);
}

vec2d path_speed(const path *p, double time)
{
    const waypoint *end = path_leg_end(p, time);
    return vec2d_scale(vec2d_sub(end->at, end[-1].at), 1 / (end->time - end[-1].time));
}

void path_add_drift(path *p, vec2d drift)
{
    if (drift.x == 0 && drift.y == 0)
        return;
    for (waypoint *w = p->points; w < p->points + p->count; w++)
        w->at = vec2d_add(w->at, vec2d_scale(drift, w->time));
}

aabb path_bounds(const path *p, aabb box)
{
    aabb bounds = box;
    for (const waypoint *w = p->points; w < p->points + p->count; w++) {
        bounds =
            aabb_union(bounds, aabb_moved_saturating(box, vec2l_toward(w->at, (vec2d){-1, -1})));
        bounds = aabb_union(bounds, aabb_moved_saturating(box, vec2l_toward(w->at, (vec2d){1, 1})));
    }
    return bounds;
}

static inline bool primitives_meet(const primitive *a, const primitive *b, const meet_query *leg,
                                   impact *found)
{
    minkowski m = minkowski_of(a, b);
    return minkowski_meet(&m, leg, found) &&
           (!b->face || face_is_met(b, &m, leg->from, vec2d_sub(leg->to, leg->from), found));
}

static bool parts_meet(const collider *a, const collider *b, const meet_query *leg, impact *first,
                       meeting *found)
{
    vec2l start = vec2l_nearest(leg->from);
    vec2l move = vec2l_sub(vec2l_nearest(leg->to), start);
    int64_t margin = TOUCH_GAP + 2 + round_up(max_d(leg->margin, 0));
    bool met = false;
    pair_iterator it;
    for (primitive_pairs_start_moving(&it, a, b, start, move, margin); primitive_pairs_next(&it);) {
        impact next;
        if ((primitives_meet(&it.a, &it.b, leg, &next) ||
             (may_meet_in_seam(&it.a, &it.b) &&
              enters_seam(a, b, &it.a, &it.b, leg->from, leg->to, &next))) &&
            (!met || impact_precedes(&next, first))) {
            met = true;
            *first = next;
            found->a = it.a;
            found->b = it.b;
        }
    }
    if (met && first->corner && !first->is_curve && !found->b.face) {
        const vec2d way = vec2d_sub(leg->to, leg->from);
        normal_at_corner(a, b, vec2d_add(leg->from, vec2d_scale(way, first->share)), way,
                         &first->normal);
    }
    return met;
}

bool colliders_meet(const moving_collider *a, const moving_collider *b, meeting_query query,
                    meeting *found)
{
    const bool are_convex = !a->shape.parts && collider_is_whole(&b->shape);
    found->a = a->shape.whole;
    found->b = b->shape.whole;
    double time = query.since;
    while (time < 1) {
        const waypoint *end_a = path_leg_end(&a->path, time);
        const waypoint *end_b = path_leg_end(&b->path, time);
        double until = min_d(end_a->time, end_b->time);
        meet_query leg = {vec2d_sub(point_on_leg(end_a, time), point_on_leg(end_b, time)),
                          vec2d_sub(point_on_leg(end_a, until), point_on_leg(end_b, until)),
                          query.rule, query.margin};
        impact first;
        if (are_convex ? primitives_meet(&found->a, &found->b, &leg, &first)
                       : parts_meet(&a->shape, &b->shape, &leg, &first, found)) {
            found->time = min_d(time + (until - time) * first.share, until);
            found->normal = first.normal;
            found->inside = first.inside;
            found->corner = first.corner;
            found->a.box =
                aabb_moved(found->a.box, vec2l_nearest(point_on_leg(end_a, found->time)));
            found->b.box =
                aabb_moved(found->b.box, vec2l_nearest(point_on_leg(end_b, found->time)));
            return true;
        }
        time = until;
    }
    return false;
}

collide_vec collide_path_at(collide_vec from, collide_vec to, const collide_knot *knots,
                            size_t count, int32_t time)
{
    if (time <= 0 || (count > 0 && knots[0].time == 0 && time < COLLIDE_ONE))
        return from;
    if (time >= COLLIDE_ONE)
        return to;
    int32_t since = 0;
    int32_t until = COLLIDE_ONE;
    for (size_t i = 0; i < count; i++) {
        if (knots[i].time > time) {
            to = knots[i].pos;
            until = knots[i].time;
            break;
        }
        from = knots[i].pos;
        since = knots[i].time;
    }
    return vec2_add(
        from, share_of_move(vec2l_between(from, to), (double)(time - since) / (until - since)));
}
