#include "service/core/tick/pressure.h"

#include "proto/model/hash.h"

static void path_since_base(const tick *t, uint32_t index, path *p)
{
    walked_path(t, index, p);
    real drift = real_negated(p->points[p->count - 1].at);
    for (waypoint *w = p->points; w < p->points + p->count; w++)
        w->at = real_plus(w->at, real_times(drift, w->time));
}

/* A compound may be met by one box after another, so it is measured afresh in each pass. */
double pair_depth_by_paths(const tick *t, pair *p)
{
    figure a = agent_figure(t, p->a);
    figure b = agent_figure(t, p->b);
    path path_a;
    path path_b;
    path_since_base(t, p->a, &path_a);
    path_since_base(t, p->b, &path_b);
    p->flags |= PAIR_NEAR;
    meeting m;
    if (figures_meet(&a, &path_a, &b, &path_b, (meet_query){.rule = MEET_DEEPEN}, &m) &&
        !(m.inside && (a.parts || b.parts))) {
        wide since = wide_minus(wide_nearest(path_point(&path_b, m.time)),
                                wide_nearest(path_point(&path_a, m.time)));
        pair_meet(p, m.normal);
        double depth = depth_along(hull_after(hull_of(&m.a, &m.b), since), pair_normal(p));
        if (depth > 0 || (!a.parts && !b.parts))
            return depth;
    }
    if (!figures_overlap(&a, &b))
        return 0;
    penetration way = figures_penetration(&a, &b);
    pair_meet(p, way.normal);
    return (double)way.depth;
}

static real scatter_of(uint64_t id)
{
    uint64_t bits = hash_mix(id + 1);
    return (real){(double)(bits >> 32), (double)(uint32_t)bits};
}

/* Two on one spot part as if each stood a little aside, in a place of its id's own. So a crowd
 * spawned at one point spreads into a patch, and not into a line. */
static real way_off_the_spot(const tick *t, const pair *p, hull h)
{
    real apart = real_minus(scatter_of(agent_id(t, p->a)), scatter_of(agent_id(t, p->b)));
    if (h.x1 == h.radius && h.y1 == h.radius)
        return real_unit(apart);
    bool along_x = h.x1 != h.y1 ? h.x1 < h.y1 : fabs(apart.x) >= fabs(apart.y);
    return along_x ? (real){copysign(1, apart.x), 0} : (real){0, copysign(1, apart.y)};
}

/* Whether a straight move, which ended at `h`, brought two simple shapes together. */
static bool meet_on_the_way(const tick *t, pair *p, hull h, wide move)
{
    hull began = hull_after(h, wide_negated(move));
    impact found;
    bool deepens;
    if (hull_overlaps(began)) {
        hull_depth(began, &found.normal);
        deepens = dot(real_of(move), found.normal) < 0;
    } else {
        deepens = is_modest(move)
                      ? hull_sweep(began, move, &found)
                      : hull_meet(began, (real){0, 0}, real_of(move), MEET_DEEPEN, 0, &found);
    }
    if (deepens) {
        pair_meet(p, found.normal);
        return true;
    }
    if (!hull_overlaps(h) ||
        !is_worth_parting(&t->agents[p->a], &t->agents[p->b], hull_depth(h, &found.normal)))
        return false;
    pair_meet(p, h.x0 == -h.x1 && h.y0 == -h.y1 ? way_off_the_spot(t, p, h) : found.normal);
    return true;
}

bool pair_engage(const tick *t, pair *p, bool requested)
{
    hull h = agents_hull(&t->agents[p->a], &t->agents[p->b]);
    wide move = wide_minus(latest_move(t, p->a, requested), latest_move(t, p->b, requested));
    if (!hull_is_approached(h, wide_negated(move), h.radius > 0 ? ROUND_TOUCH_GAP : 0))
        return false;
    p->flags |= requested ? PAIR_NEAR : 0;
    return meet_on_the_way(t, p, h, move);
}

double pair_depth_at_base(const tick *t, const pair *p, bool requested)
{
    /* Until a push moves it, `from` says the same, and is nearer to hand. */
    wide back_a = wide_between(t->agents[p->a].corner,
                               requested ? t->agents[p->a].from : t->errands[p->a].base);
    wide back_b = wide_between(t->agents[p->b].corner,
                               requested ? t->agents[p->b].from : t->errands[p->b].base);
    if (!((t->agents[p->a].traits | t->agents[p->b].traits) & HAS_PARTS)) {
        hull h =
            hull_after(agents_hull(&t->agents[p->a], &t->agents[p->b]), wide_minus(back_a, back_b));
        real normal;
        return h.radius == 0 ? (double)-hull_box_gap(h) : hull_depth(h, &normal);
    }
    figure a = figure_moved(agent_figure(t, p->a), back_a);
    figure b = figure_moved(agent_figure(t, p->b), back_b);
    return figures_overlap(&a, &b) ? (double)figures_penetration(&a, &b).depth : 0;
}
