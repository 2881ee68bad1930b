/* One body's way through one logged tick. */
#ifndef SERVICE_HISTORY_JOURNEY_H
#define SERVICE_HISTORY_JOURNEY_H

#include "service/history/page.h"

typedef struct journey {
    uint64_t id;
    bool existed, exists; /* before the tick, and after it */
    collide_body body;    /* after it */
    collide_vec from;
    collide_velocity velocity;    /* as it set out */
    double requested[2], push[2]; /* steps */
    COLLIDE_LIST(collide_knot) knots;
    COLLIDE_LIST(collide_hit) hits;
} journey;

/* Call the first with the reader just before the tick, and the second just after it. */
journey journey_start(const store_reader *reader, uint64_t id);
void journey_finish(journey *way, const store_reader *reader, const collide_outcome *outcome);

void journey_write(wire_buffer *out, const journey *way, uint32_t precision);

typedef struct approach {
    int32_t time;    /* millionths */
    double distance; /* steps */
} approach;

/* When two bodies were nearest. It is found by sampling, so among tiles it may pass over a nearer
 * moment. */
approach journeys_closest(const journey *a, const journey *b, read_call *call);

#endif
