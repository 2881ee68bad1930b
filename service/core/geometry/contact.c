#include "service/core/geometry/contact.h"

bool primitive_touches_face(const primitive *a, const primitive *b)
{
    minkowski m = minkowski_of(a, b);
    int64_t gap = -minkowski_exit(&m, b->face);
    bool is_over_it = direction_is_along_x(b->face) ? m.y0 < 0 && m.y1 > 0 : m.x0 < 0 && m.x1 > 0;
    return is_over_it && gap >= 0 && gap <= (primitive_is_curved(a) ? TOUCH_GAP : 0);
}

bool colliders_in_contact(const collider *a, const collider *b, bool by_area)
{
    if (!a->parts && collider_is_whole(b))
        return primitives_in_contact(&a->whole, &b->whole, by_area);
    pair_iterator it;
    for (primitive_pairs_start(&it, a, b, TOUCH_GAP); primitive_pairs_next(&it);) {
        if (primitives_in_contact(&it.a, &it.b, by_area))
            return true;
    }
    return false;
}

static penetration primitives_penetration(const primitive *a, const primitive *b)
{
    penetration found = {.point = primitives_point(a, b)};
    if (b->face) {
        found.normal = direction_normal(b->face);
    } else {
        minkowski m = minkowski_of(a, b);
        found.depth = max_l(round_up(minkowski_depth(&m, &found.normal)), 0);
    }
    return found;
}

/* After `a` has made a move: the furthest that it must go on to leave any one primitive of `b`. */
static int64_t furthest_exit(const collider *a, const collider *b, vec2l move,
                             collide_direction direction)
{
    int64_t furthest = 0;
    pair_iterator it;
    for (primitive_pairs_start_moving(&it, a, b, move, (vec2l){0, 0}, 0);
         primitive_pairs_next(&it);) {
        minkowski m = minkowski_after(minkowski_of(&it.a, &it.b), move);
        if (minkowski_overlaps(&m))
            furthest = max_l(furthest, minkowski_exit(&m, direction));
    }
    return furthest;
}

/* How far `a` must go one way to overlap no primitive of `b`, or `enough` if that is no more. */
static int64_t exit_distance(const collider *a, const collider *b, collide_direction direction,
                             int64_t enough)
{
    int64_t distance = 0;
    for (int jump = 0; jump < MAX_EXIT_JUMPS && distance < enough; jump++) {
        vec2l move = vec2l_nearest(vec2d_scale(direction_normal(direction), (double)distance));
        int64_t further = furthest_exit(a, b, move, direction);
        if (further == 0)
            return distance;
        distance += further;
    }
    return enough;
}

static bool overlap_after(const collider *a, const collider *b, vec2l move)
{
    pair_iterator it;
    for (primitive_pairs_start_moving(&it, a, b, move, (vec2l){0, 0}, 0);
         primitive_pairs_next(&it);) {
        minkowski m = minkowski_of(&it.a, &it.b);
        if (minkowski_overlaps_after(&m, move))
            return true;
    }
    return false;
}

/* Leaving the deepest primitive may lead into the next, so each axis is tried through them all. */
static penetration way_out_of_all(const collider *a, const collider *b, penetration deepest)
{
    if (!overlap_after(a, b, steps_along(deepest.normal, (double)deepest.depth)))
        return deepest;
    penetration best = {.depth = INT64_MAX, .point = deepest.point};
    minkowski bounds = minkowski_of_boxes(a->whole.box, b->whole.box);
    for (collide_direction direction = COLLIDE_MINUS_X; direction <= COLLIDE_PLUS_Y; direction++) {
        int64_t distance =
            exit_distance(a, b, direction, min_l(best.depth, minkowski_exit(&bounds, direction)));
        if (distance < best.depth) {
            best.depth = distance;
            best.normal = direction_normal(direction);
        }
    }
    return best;
}

penetration colliders_penetration(const collider *a, const collider *b)
{
    if (!a->parts && !b->parts)
        return primitives_penetration(&a->whole, &b->whole);

    /* The deepest pair of primitives decides, or of equals the pair that shares the longest edge.
     */
    primitive best_a = a->whole;
    primitive best_b = b->whole;
    double best_depth = -INFINITY;
    int64_t best_edge = 0;
    pair_iterator it;
    for (primitive_pairs_start(&it, a, b, TOUCH_GAP); primitive_pairs_next(&it);) {
        if (!primitives_in_contact(&it.a, &it.b, false))
            continue;
        minkowski m = minkowski_of(&it.a, &it.b);
        vec2d normal;
        double depth = it.b.face ? 0 : minkowski_depth(&m, &normal);
        int64_t edge = aabb_shared_edge(it.a.box, it.b.box);
        if (depth > best_depth || (depth == best_depth && edge > best_edge)) {
            best_depth = depth;
            best_edge = edge;
            best_a = it.a;
            best_b = it.b;
        }
    }
    penetration deepest = primitives_penetration(&best_a, &best_b);
    return best_depth > 0 ? way_out_of_all(a, b, deepest) : deepest;
}

void contact_measure(collider a, bool a_is_wall, collider b, bool b_is_wall,
                     collide_contact *contact)
{
    a.whole.face = b_is_wall ? COLLIDE_NO_DIRECTION : a.whole.face;
    b.whole.face = a_is_wall ? COLLIDE_NO_DIRECTION : b.whole.face;
    penetration found = contact_penetration(&a, &b);
    contact->normal = normal_in_millionths(found.normal);
    contact->depth = (uint32_t)found.depth;
}

double colliders_distance(const collider *a, const collider *b, double within)
{
    /* Look ever wider, so that only the near part of a large map is read. */
    const double limit = min_d(within, 4.0 * COLLIDE_MAX_COORDINATE);
    minkowski bounds = minkowski_of_boxes(a->whole.box, b->whole.box);
    double range = a->parts || b->parts ? minkowski_distance(&bounds) + 1 : within;
    for (;;) {
        range = min_d(range, limit);
        double best = INFINITY;
        pair_iterator it;
        for (primitive_pairs_start(&it, a, b, round_up(range)); primitive_pairs_next(&it);) {
            minkowski m = minkowski_of(&it.a, &it.b);
            best = min_d(best, minkowski_distance(&m));
        }
        if (best <= range)
            return best;
        if (range >= limit)
            return INFINITY;
        range = min_d(best, range * 4);
    }
}

bool collider_holds_point(const collider *c, vec2 point)
{
    const collider probe =
        collider_of_primitive(primitive_filling(aabb_of_point(point), PRIMITIVE_BOX));
    unsigned quadrants = 0;
    pair_iterator it;
    for (primitive_pairs_start(&it, &probe, c, 0); primitive_pairs_next(&it);) {
        minkowski m = minkowski_of(&it.a, &it.b);
        if (it.b.type != PRIMITIVE_BOX)
            return minkowski_overlaps(&m);
        unsigned columns = (m.x0 < 0 ? 5U : 0) | (m.x1 > 0 ? 10U : 0);
        quadrants |= columns & ((m.y0 < 0 ? 3U : 0) | (m.y1 > 0 ? 12U : 0));
    }
    return quadrants == 15;
}
