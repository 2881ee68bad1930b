/* Figures in motion. A path says where a figure is through the tick, as offsets from the place
 * where it has been put. */
#ifndef CORE_GEOMETRY_PATH_H
#define CORE_GEOMETRY_PATH_H

#include "service/core/geometry/figure.h"

/* A corner for each block, and a few for the ends, slide_xy's turn and the edge of the range. */
enum { MAX_WAYPOINTS = MAX_BLOCKS + 6 };

typedef struct waypoint {
    double time;
    real at;
} waypoint;

/* Times rise, from 0 at the first waypoint to 1 at the last. */
typedef struct path {
    int count;
    waypoint points[MAX_WAYPOINTS];
} path;

static inline void path_straight(path *p, wide from, wide to)
{
    p->count = 2;
    p->points[0] = (waypoint){0, real_of(from)};
    p->points[1] = (waypoint){1, real_of(to)};
}

real path_point(const path *p, double time);

/* In steps a tick, just after `time`. */
real path_speed(const path *p, double time);

/* The normal points at the first figure. */
typedef struct meeting {
    double time;
    real normal;
    bool corner, inside;
    piece a, b; /* where they were then, to the nearest step */
} meeting;

typedef struct meet_query {
    meet_rule rule;
    double margin; /* see hull_meet */
    double since;
} meet_query;

/* The first time that two moving figures meet. Only the second may be one-way. */
bool figures_meet(const figure *a, const path *path_a, const figure *b, const path *path_b,
                  meet_query query, meeting *found);

#endif
