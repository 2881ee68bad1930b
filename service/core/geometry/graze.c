#include "service/core/geometry/graze.h"

#include "service/core/geometry/hull.h"

#include <stdlib.h>

enum { ON_THE_LEFT = 1, ON_THE_RIGHT = 2, ON_BOTH_SIDES = 3 };

bool find_graze(const primitive *p, vec2d from, vec2d to, graze *found)
{
    const vec2d move = vec2d_sub(to, from);
    if (p->radius > 0 || dot(move, move) == 0)
        return false;
    hull h;
    hull_of_primitive(p, &h);
    *found = (graze){INFINITY, -INFINITY, 0};
    for (int i = 0; i < h.count; i++) {
        const vec2d corner = vec2d_sub(vec2d_of(h.corners[i]), from);
        const double side = cross(move, corner);
        const double share = dot(move, corner) / dot(move, move);
        found->sides |= side > 0 ? ON_THE_LEFT : side < 0 ? ON_THE_RIGHT : 0;
        found->first = side == 0 ? min_d(found->first, share) : found->first;
        found->last = side == 0 ? max_d(found->last, share) : found->last;
    }
    return found->first < 1 && found->last > 0 && found->sides != ON_BOTH_SIDES;
}

static int compare_grazes(const void *a, const void *b)
{
    const double one = ((const graze *)a)->first, other = ((const graze *)b)->first;
    return (one > other) - (one < other);
}

bool grazes_pinch(graze *grazes, size_t count)
{
    if (count < 2)
        return false;
    qsort(grazes, count, sizeof *grazes, compare_grazes);
    for (size_t at = 0; at < count;) {
        graze joined = grazes[at++];
        for (; at < count && grazes[at].first <= joined.last; at++) {
            joined.last = max_d(joined.last, grazes[at].last);
            joined.sides |= grazes[at].sides;
        }
        if (joined.sides == ON_BOTH_SIDES)
            return true;
    }
    return false;
}
