/* Syncs each world half a second after a write, on threads that do nothing else. Nothing here waits
 * for the world's turn or for a worker, so a slow tick cannot delay the sync of the one before. */
#ifndef SERVICE_WORLDS_SYNCS_H
#define SERVICE_WORLDS_SYNCS_H

#include "service/worlds/service.h"

#include <pthread.h>
#include <stdatomic.h>

/* Fill in the first two members and zero the rest. */
typedef struct sync_entry {
    const char *world_name;
    store *file;

    _Atomic bool is_queued;
    struct sync_entry *next;
    uint64_t due_ns;
    unsigned under_way;
} sync_entry;

/* Every entry waits equally long, so they fall due in order. */
typedef struct sync_queue {
    pthread_mutex_t lock;
    pthread_cond_t ended;
    sync_entry *first, *last;
} sync_queue;

void syncs_init(sync_queue *queue);
void syncs_free(sync_queue *queue);

/* After a write, and before it is answered. */
void syncs_request(service *host, sync_entry *entry);
/* Before the file is closed. It waits for a sync that is under way. */
void syncs_cancel(service *host, sync_entry *entry);

#endif
