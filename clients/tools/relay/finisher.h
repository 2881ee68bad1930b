/* Turns each finished match into one world file in the archive. It has a thread of its own, as that
 * takes far longer than the running matches can wait. */
#ifndef CLIENTS_TOOLS_RELAY_FINISHER_H
#define CLIENTS_TOOLS_RELAY_FINISHER_H

#include "clients/tools/relay/hold.h"

/* A match that is passed over for a while, as it has just been done or has failed. */
typedef struct resting_match {
    store_uid uid;
    int64_t until_ms;
} resting_match;

typedef struct finisher {
    hold hold;
    pthread_t thread;
    atomic_bool is_stopping;
    ARRAY(resting_match) resting;
    trouble failing;

    pthread_mutex_t lock; /* guards the rest */
    backlog waiting;
} finisher;

/* It records its progress under the archiver's hold. */
collide_status finisher_start(finisher *self, const hold *shared, collide_error *error);
void finisher_stop(finisher *self);

/* Replaces the matches that wait with these, and leaves `finished` empty. */
void finisher_offer(finisher *self, backlog *finished);

#endif
