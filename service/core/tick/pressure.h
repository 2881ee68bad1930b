/* Two actors that push each other: along what normal, and how deep. */
#ifndef CORE_TICK_PRESSURE_H
#define CORE_TICK_PRESSURE_H

#include "service/core/tick/stages.h"

static inline unsigned pair_way(const pair *p)
{
    return p->flags >> PAIR_WAY_SHIFT & 3;
}

static inline real pair_normal(const pair *p)
{
    return p->flags & PAIR_SQUARELY ? way_normal(pair_way(p)) : (real){p->normal_x, p->normal_y};
}

static inline void pair_meet(pair *p, real normal)
{
    /* GCC 12 vectorises a pair of casts to float and back into no rounding at all. */
    volatile float x = (float)normal.x;
    volatile float y = (float)normal.y;
    p->normal_x = x;
    p->normal_y = y;
    p->flags &= ~(PAIR_SQUARELY | 3U << PAIR_WAY_SHIFT);
    p->flags |= PAIR_MET |
                (is_along_an_axis(normal) ? PAIR_SQUARELY | way_of(normal) << PAIR_WAY_SHIFT : 0);
}

static inline wide latest_move(const tick *t, uint32_t index, bool requested)
{
    wide move = wide_between(t->agents[index].from, t->agents[index].corner);
    int64_t counts = -(int64_t)(requested | t->jostled[index]);
    return (wide){move.x & counts, move.y & counts};
}

static inline double smaller_side(const agent *a, const agent *b)
{
    return (double)least(rect_shorter_side(a->box), rect_shorter_side(b->box));
}

/* Two that are not being pressed together may keep an overlap too slight to see. Rounding would
 * otherwise keep a packed crowd trembling for ever. */
static inline bool is_worth_parting(const agent *a, const agent *b, double depth)
{
    return depth * SLIGHTEST_OVERLAP > smaller_side(a, b);
}

/* Finds whether their latest moves made the two meet. `requested` says that those are the moves
 * of step 5. */
bool pair_engage(const tick *t, pair *p, bool requested);

/* For compounds, and for paths with corners. */
double pair_depth_by_paths(const tick *t, pair *p);

/* Actors that have slid right past each other still end on their own sides. */
static inline double depth_along(hull h, real normal)
{
    double clearance = h.radius > 0 ? hull_clearance(h, normal) : -INFINITY;
    return clearance > -INFINITY ? clearance : hull_support(h, normal);
}

static inline double depth_of_circles(const tick *t, pair *p, bool requested)
{
    rect a = t->agents[p->a].box;
    rect b = t->agents[p->b].box;
    double radius = (double)(rect_width(a) + rect_width(b)) / 2;
    real centre = {(double)((int64_t)b.x0 + b.x1 - a.x0 - a.x1) / 2,
                   (double)((int64_t)b.y0 + b.y1 - a.y0 - a.y1) / 2};
    if (!(p->flags & PAIR_MET)) {
        /* In a crowd of circles, many bounding boxes meet where the circles do not. */
        wide move = wide_minus(latest_move(t, p->a, requested), latest_move(t, p->b, requested));
        double within =
            radius + (double)(magnitude(move.x) + magnitude(move.y) + ROUND_TOUCH_GAP + 1);
        if (dot(centre, centre) > within * within || !pair_engage(t, p, requested))
            return 0;
    }
    real normal = {p->normal_x, p->normal_y};
    double clearance = circle_clearance(centre, radius, normal);
    return clearance > -INFINITY ? clearance : dot(centre, normal) + radius;
}

/* How far a must go along the pair's normal for the two to be flush; 0 or less if they need not
 * part. The normal is that of their first meeting, and holds for the rest of the tick, so they
 * cannot swap sides. `requested` says that their latest moves are those of step 5. */
static inline double pair_depth(const tick *t, pair *p, bool requested)
{
    const agent *a = &t->agents[p->a];
    const agent *b = &t->agents[p->b];
    if ((a->traits | b->traits) & HAS_PARTS || (requested && (a->state | b->state) & BENT))
        return pair_depth_by_paths(t, p);
    if (a->traits & b->traits & IS_ROUND)
        return depth_of_circles(t, p, requested);
    if (!(p->flags & PAIR_MET) && !pair_engage(t, p, requested))
        return 0;
    return depth_along(agents_hull(a, b), pair_normal(p));
}

/* How deep the two overlapped as step 5 began. */
double pair_depth_at_base(const tick *t, const pair *p, bool requested);

#endif
