/* What each relay has delivered of each world. Any thread may call these.
 *
 * 1. A hold lasts, through restarts, until it is released. Meanwhile retention deletes no world
 * that it is behind on, `drop` keeps the file of one (dropped.h), and a world that goes is
 * remembered until the relay has heard of that.
 * 2. Losing the latest progress is harmless, so only the taking of a hold waits for the disk.
 * 3. The lock is taken after the catalog's, and is never held while the disk is written. */
#ifndef SERVICE_WORLDS_HOLDS_H
#define SERVICE_WORLDS_HOLDS_H

#include "service/worlds/held.h"

void holds_init(service *host);
/* Once the catalog has every world. */
void holds_load(service *host);
void holds_free(service *host);

/* Writes what has changed. If `is_promise`, it survives power loss. */
collide_status holds_save(service *host, bool is_promise, collide_error *error);

typedef struct delivery {
    char name[WORLD_NAME_SIZE];
    store_uid uid;
    world_progress progress;
    bool is_dropped;
    uint64_t time_ms, gap_ticks;
} delivery;

typedef struct hold_claim {
    const char *name;
    uint64_t owner;
    uint64_t destination; /* 0 leaves it as it is */
    bool takes_over;      /* from another owner */
    COLLIDE_LIST(delivery) delivered;
} hold_claim;

/* Makes the hold if need be, and records the progress. */
collide_status holds_claim(service *host, const hold_claim *claim, collide_error *error);
collide_status holds_release(service *host, const char *name, collide_error *error);

/* Calls `visit`, with the lock held, for each world that the hold is behind on. It reads files that
 * are new until the deadline. `*is_whole` says whether it saw them all. */
collide_status holds_visit_backlog(service *host, const char *name, uint64_t deadline_ns,
                                   void (*visit)(void *context, const held_world *held),
                                   void *context, bool *is_whole, collide_error *error);

typedef struct hold_summary {
    char name[WORLD_NAME_SIZE];
    uint64_t backlog, lag_ms, gap_ticks;
} hold_summary;

/* Returns how many there are. It reads no file. */
size_t holds_summarise(service *host, hold_summary summaries[MAX_HOLDS]);

#endif
