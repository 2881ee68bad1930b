/* One body's path through one logged tick. */
#ifndef SERVICE_HISTORY_TRAJECTORY_H
#define SERVICE_HISTORY_TRAJECTORY_H

#include "service/history/page.h"

typedef struct trajectory {
    uint64_t id;
    bool existed, exists; /* before the tick, and after it */
    collide_body body;    /* after it */
    collide_vec from;
    collide_velocity velocity;    /* as it set out */
    double requested[2], push[2]; /* steps */
    COLLIDE_LIST(collide_knot) knots;
    COLLIDE_LIST(collide_hit) hits;
    bool stands; /* after the tick, on `ground` */
    collide_ground ground;
} trajectory;

/* Call the first with the reader just before the tick, and the others just after it. */
trajectory trajectory_start(const store_reader *reader, uint64_t id);
void trajectory_finish(trajectory *motion, const store_reader *reader,
                       const collide_outcome *outcome);

collide_status trajectory_find_ground(trajectory *motion, store_reader *reader,
                                      collide_direction down, collide_error *error);

void trajectory_write(wire_buffer *out, const trajectory *motion, uint32_t precision);

typedef struct approach {
    int32_t time;    /* millionths */
    double distance; /* steps */
} approach;

/* When two bodies were nearest. It is found by sampling, so among tiles it may pass over a nearer
 * moment. */
approach trajectories_closest(const trajectory *a, const trajectory *b, read_call *call);

#endif
