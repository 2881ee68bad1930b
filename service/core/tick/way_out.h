/* The shortest move that takes a body out of what it overlaps. */
#ifndef CORE_TICK_WAY_OUT_H
#define CORE_TICK_WAY_OUT_H

#include "service/core/geometry/hull.h"

typedef struct obstacle {
    hull hull;
    collide_direction face;
    bool leaving; /* a piece of a body that it is inside, which it may cross */
} obstacle;

typedef struct surroundings {
    const obstacle *obstacles;
    size_t count;
    rect allowed;  /* the moves that stay within the coordinate range */
    int64_t range; /* the obstacles are complete for moves this long */
} surroundings;

/* Of equal ways, x comes before y and negative before positive. False if none is in range. */
bool shortest_way_out(const surroundings *s, wide *way);

#endif
