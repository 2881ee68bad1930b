/* Two actors that push each other: along what normal, and how deep. */
#include "proto/model/hash.h"
#include "service/core/geometry/contact.h"
#include "service/core/step/push/solver.h"

static void collider_since_base(const step *s, uint32_t index, moving_collider *c)
{
    walked_collider(s, index, c);
    path_add_drift(&c->path, vec2d_neg(c->path.points[c->path.count - 1].at));
}

/* For paths with corners, and for compounds. A compound may be met by one box after another, so it
 * is measured afresh in each pass. */
static double depth_by_paths(const step *s, pair *p)
{
    moving_collider a;
    moving_collider b;
    collider_since_base(s, p->a, &a);
    collider_since_base(s, p->b, &b);
    const bool has_parts = a.shape.parts || b.shape.parts;
    p->flags |= PAIR_NEAR;
    meeting met;
    if (colliders_meet(&a, &b, (meeting_query){.rule = MEET_DEEPEN}, &met) &&
        !(met.inside && has_parts)) {
        vec2l since = vec2l_sub(vec2l_nearest(path_point(&b.path, met.time)),
                                vec2l_nearest(path_point(&a.path, met.time)));
        minkowski now = minkowski_after(minkowski_of(&met.a, &met.b), since);
        pair_meet(p, met.normal);
        double depth = minkowski_clearance(&now, pair_normal(p));
        if (depth > 0 || !has_parts)
            return depth;
    }
    if (!colliders_overlap(&a.shape, &b.shape))
        return 0;
    penetration way = colliders_penetration(&a.shape, &b.shape);
    pair_meet(p, way.normal);
    return (double)way.depth;
}

static vec2d scatter_of(uint64_t id)
{
    uint64_t bits = hash_mix(id + 1);
    return (vec2d){(double)(bits >> 32), (double)(uint32_t)bits};
}

/* Whether a straight move, which ended at `now`, went into the shape or deeper into it. */
static bool moved_inward(const minkowski *now, vec2l move, vec2d *normal)
{
    minkowski began = minkowski_after(*now, vec2l_neg(move));
    if (minkowski_overlaps(&began)) {
        minkowski_depth(&began, normal);
        return dot(vec2d_of(move), *normal) < 0;
    }
    impact found;
    if (fits_kernels(move)
            ? !minkowski_sweep(&began, move, &found)
            : !minkowski_meet(&began, &(meet_query){.to = vec2d_of(move), .rule = MEET_DEEPEN},
                              &found))
        return false;
    *normal = found.normal;
    return true;
}

/* A rider's own move may take it over its support's edge and down. If it is then pushed back, it
 * goes up again, as it would never have got there. Returns the normal that the two part along. */
static vec2d normal_in_stack(const step *s, const pair *p, const minkowski *now, vec2d normal)
{
    const bool a_is_upper = p->flags & PAIR_A_ON_B;
    const uint32_t upper = a_is_upper ? p->a : p->b;
    if (could_stand_on(s, upper, a_is_upper ? normal : vec2d_neg(normal)))
        return normal;
    const vec2d down = direction_normal(s->world->settings.down);
    path route;
    walked_path(s, upper, &route);
    double drop = 0;
    for (int i = 0; i < route.count; i++)
        drop =
            max_d(drop, dot(vec2d_sub(route.points[route.count - 1].at, route.points[i].at), down));
    const vec2d over = a_is_upper ? vec2d_neg(down) : down;
    return drop > 0 && minkowski_clearance(now, over) <= drop + TOUCH_GAP ? over : normal;
}

/* Finds whether their latest moves made the two meet, or have left them needing to part. */
static bool engage(const step *s, pair *p, const minkowski *now, uint32_t entry, bool requested)
{
    const latest_moves moves = latest_moves_of(s, p, entry);
    const vec2l move = vec2l_sub(moves.a, moves.b);
    if (!minkowski_came_near(now, move))
        return false;
    p->flags |= requested ? PAIR_NEAR : 0;
    vec2d normal;
    if (!moved_inward(now, move, &normal)) {
        if (!minkowski_overlaps(now) ||
            !is_worth_parting(body_of(s, p->a), body_of(s, p->b), minkowski_depth(now, &normal)))
            return false;
        /* Two on one spot part as if each had a small offset, which is derived from its id. So a
         * crowd that is spawned at one point spreads into a patch, and not into a line. */
        if (minkowski_is_centred(now))
            normal = minkowski_way_off_centre(
                now, vec2d_sub(scatter_of(id_of(s, p->a)), scatter_of(id_of(s, p->b))));
    }
    pair_meet(p, p->flags & PAIR_STACKED ? normal_in_stack(s, p, now, normal) : normal);
    return true;
}

/* The upper of a stacked pair has met the lower as a floor already, so only an overlap counts. */
static double depth_in_stack(const step *s, pair *p)
{
    const collider a = collider_of(s, p->a);
    const collider b = collider_of(s, p->b);
    p->flags |= PAIR_NEAR;
    if (!colliders_overlap(&a, &b))
        return 0;
    penetration way = colliders_penetration(&a, &b);
    double depth = (double)way.depth;
    if (!a.parts && !b.parts) {
        const minkowski now = minkowski_of(&a.whole, &b.whole);
        depth = minkowski_depth(&now, &way.normal);
        if (!is_worth_parting(body_of(s, p->a), body_of(s, p->b), depth))
            return 0;
    }
    pair_meet(p, way.normal);
    return depth;
}

double pair_depth(const step *s, pair *p, uint32_t entry, bool requested)
{
    const awake_body *a = body_of(s, p->a);
    const awake_body *b = body_of(s, p->b);
    if (p->flags & PAIR_STACKED && (requested || (a->flags | b->flags) & SHAPE_IS_COMPOUND))
        return depth_in_stack(s, p);

    if ((a->flags | b->flags) & SHAPE_IS_COMPOUND || (requested && (a->state | b->state) & IS_BENT))
        return depth_by_paths(s, p);
    minkowski now = minkowski_of_pair(s, p);
    if (!(p->flags & PAIR_MET) && !engage(s, p, &now, entry, requested))
        return 0;
    return minkowski_clearance(&now, pair_normal(p));
}

double pair_depth_at_base(const step *s, const pair *p)
{
    vec2l back_a = offset_to(s, p->a, base_of(s, p->a));
    vec2l back_b = offset_to(s, p->b, base_of(s, p->b));
    if (!((body_of(s, p->a)->flags | body_of(s, p->b)->flags) & SHAPE_IS_COMPOUND)) {
        minkowski began = minkowski_after(minkowski_of_pair(s, p), vec2l_sub(back_a, back_b));
        vec2d normal;
        return minkowski_depth(&began, &normal);
    }
    collider a = collider_moved(collider_of(s, p->a), back_a);
    collider b = collider_moved(collider_of(s, p->b), back_b);
    return colliders_overlap(&a, &b) ? (double)colliders_penetration(&a, &b).depth : 0;
}
