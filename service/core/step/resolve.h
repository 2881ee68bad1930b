/* Making a tick. */
#ifndef CORE_STEP_RESOLVE_H
#define CORE_STEP_RESOLVE_H

#include "service/core/step/intents/normalise.h"
#include "service/core/step/stages.h"

/* What is kept from one tick to the next, to make ticks with. No result depends on any of it. */
typedef struct stepper {
    worker workers[MAX_WORKERS];
    arena reused;
    unsigned workers_used; /* the most that any tick has had */
    intent_order move_order, push_order;
    pair_hints pair_hints;
    stuck_memory stuck;
    size_t neighbours;    /* the sleeping bodies that a tick is given room for */
    index_array sleepers; /* of the pending tick */
    collide_stats stats;  /* of the last tick */
} stepper;

void stepper_init(stepper *all, world_state *w);
void stepper_free(stepper *all);

/* Emptied, for work between ticks. */
arena *stepper_scratch(stepper *all);

/* These are the public functions of the same names. */
collide_status stepper_resolve(stepper *all, world_state *w, const collide_commands *commands,
                               collide_outcome *outcome, collide_error *error);
collide_status stepper_check(stepper *all, world_state *w, const collide_batch *batches,
                             size_t count, collide_error *error);
void stepper_commit(stepper *all, world_state *w);

#endif
