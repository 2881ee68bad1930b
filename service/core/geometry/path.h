/* Colliders in motion. A path says where a collider is through the tick, as offsets from the place
 * where it stands. Two paths are compared leg by leg, by relative motion. */
#ifndef CORE_GEOMETRY_PATH_H
#define CORE_GEOMETRY_PATH_H

#include "service/core/geometry/collider.h"
#include "service/core/geometry/minkowski.h"

/* One for each block, and a few for the ends, slide_xy's turn and the edge of the range. */
enum { MAX_WAYPOINTS = MAX_GROUND_LEGS + 4 };

typedef struct waypoint {
    double time;
    vec2d at;
} waypoint;

/* Times rise, from 0 at the first waypoint to 1 at the last. */
typedef struct path {
    int count;
    waypoint points[MAX_WAYPOINTS];
} path;

static inline void path_straight(path *p, vec2l from, vec2l to)
{
    p->count = 2;
    p->points[0] = (waypoint){0, vec2d_of(from)};
    p->points[1] = (waypoint){1, vec2d_of(to)};
}

/* The waypoint that ends the leg which is under way just after `time`. */
static inline const waypoint *path_leg_end(const path *p, double time)
{
    int end = 1;
    while (end + 1 < p->count && p->points[end].time <= time)
        end++;
    return &p->points[end];
}

vec2d path_point(const path *p, double time);

/* In steps a tick, just after `time`. */
vec2d path_speed(const path *p, double time);

/* Adds a move that is spread evenly over the tick. */
void path_add_drift(path *p, vec2d drift);

/* All that a box passes over on the path. */
aabb path_bounds(const path *p, aabb box);

/* A collider, and its path. */
typedef struct moving_collider {
    collider shape;
    path path;
} moving_collider;

/* The normal points at the first collider. */
typedef struct meeting {
    double time;
    vec2d normal;
    bool corner, inside;
    primitive a, b; /* where they were then, to the nearest step */
} meeting;

typedef struct meeting_query {
    meet_rule rule;
    double margin; /* as in a meet_query */
    double since;
} meeting_query;

/* The first time that two moving colliders meet. Only the second may be one-way. */
bool colliders_meet(const moving_collider *a, const moving_collider *b, meeting_query query,
                    meeting *found);

#endif
