/* One tick, from the gathered commands to the reply and the topics. */
#ifndef SERVICE_WORLDS_TICK_H
#define SERVICE_WORLDS_TICK_H

#include "service/worlds/world.h"

/* What a step asks for besides its commands. An auto clock sets only `started_ns`. */
typedef struct tick_order {
    uint64_t started_ns;
    request *asked;
    double dt;
    uint64_t digest;
    report_form form;
    bool has_queries;
    query_list queries;
} tick_order;

/* Makes the world's next tick from all that is pending, and answers `asked`. A refusal leaves the
 * world, its file and what is pending as they were. */
collide_status tick_make(service *host, world *self, const tick_order *order, collide_error *error);

/* Answers a step that names the latest tick, if it is the step that made it. */
collide_status tick_repeat(service *host, world *self, const tick_order *order,
                           collide_error *error);

#endif
