/* The shortest move that takes a body out of what it overlaps. */
#ifndef CORE_GEOMETRY_WAY_OUT_H
#define CORE_GEOMETRY_WAY_OUT_H

#include "service/core/geometry/collider.h"
#include "service/core/geometry/minkowski.h"

/* One primitive of the body against one of something that blocks it. */
typedef struct obstacle {
    minkowski shape;
    primitive other;
    bool may_be_crossed; /* it is part of a body that is being left */
    bool is_barrier;     /* that body is a wall or a platform */
    uint64_t id;         /* of its body */
} obstacle;

typedef struct surroundings {
    const obstacle *obstacles;
    size_t count;
    aabb allowed;  /* the moves that stay within the coordinate range */
    int64_t range; /* the obstacles are complete for moves this long */
    collider self;
    primitives seamed; /* those of the obstacles that may meet it in a seam */
    bool may_turn;     /* a way may go along one axis and then the other */
} surroundings;

/* Of equal ways, x comes before y and negative before positive. No way takes the body's middle into
 * a barrier, unless it began in one. False if none is in range. */
bool shortest_way_out(const surroundings *s, vec2l *way);

/* The first free place along a unit direction. False if none is in range. */
bool way_out_along(const surroundings *s, vec2d direction, vec2l *way);

#endif
