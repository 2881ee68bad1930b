/* Two whole figures as they stand. Only the second may be one-way.
 *
 * Reading a log measures each `continue` with these, so their results are frozen with the file
 * format. */
#ifndef CORE_GEOMETRY_TOUCH_H
#define CORE_GEOMETRY_TOUCH_H

#include "service/core/geometry/figure.h"

/* Moving the first figure by normal × depth parts them. */
typedef struct penetration {
    real normal;
    int64_t depth;
    vec point;
} penetration;

/* `by_area` is for sensors. Nothing overlaps a one-way face: it is touched or not at all. */
static inline bool pieces_touch(const piece *a, const piece *b, bool by_area)
{
    hull h = hull_of(a, b);
    if (!b->face)
        return by_area ? hull_overlaps(h) : hull_touches(h);
    int64_t gap = -hull_exit(h, b->face);
    bool along_x = b->face == COLLIDE_MINUS_X || b->face == COLLIDE_PLUS_X;
    bool over_it = along_x ? h.y0 < 0 && h.y1 > 0 : h.x0 < 0 && h.x1 > 0;
    return !by_area && over_it && gap >= 0 && gap <= (a->radius > 0 ? ROUND_TOUCH_GAP : 0);
}

bool figures_touch(const figure *a, const figure *b, bool by_area);

static inline bool figures_overlap(const figure *a, const figure *b)
{
    return figures_touch(a, b, true);
}

/* For figures that touch or overlap. */
penetration figures_penetration(const figure *a, const figure *b);

/* The same as a contact reports it: the normal points from `a` to `b`. Either may be one-way. */
static inline penetration contact_penetration(const figure *a, const figure *b)
{
    if (!b->face)
        return figures_penetration(b, a);
    penetration found = figures_penetration(a, b);
    found.normal = real_negated(found.normal);
    return found;
}

/* A wall blocks the whole of a one-way platform, so there its face does not count. */
static inline void measure_contact(figure a, bool a_is_wall, figure b, bool b_is_wall,
                                   collide_contact *told)
{
    a.face = b_is_wall ? COLLIDE_NO_DIRECTION : a.face;
    b.face = a_is_wall ? COLLIDE_NO_DIRECTION : b.face;
    penetration found = contact_penetration(&a, &b);
    told->normal = normal_in_millionths(found.normal);
    told->depth = (uint32_t)found.depth;
}

/* The distance between them, or INFINITY if it is over `within`. */
double figures_distance(const figure *a, const figure *b, double within);

#endif
