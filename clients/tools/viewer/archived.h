/* An archive's matches, for the page: their list, and copies of those that it opens. */
#ifndef CLIENTS_TOOLS_VIEWER_ARCHIVED_H
#define CLIENTS_TOOLS_VIEWER_ARCHIVED_H

#include "clients/tools/relay/archive.h"

#include <pthread.h>

#define MAX_COPIES 8

typedef struct archived_copy {
    store_uid uid;
    bool finished;
} archived_copy;

typedef struct archived_matches {
    const char *place, *folder;
    pthread_mutex_t lock;
    archived_copy copies[MAX_COPIES];
    size_t oldest;
} archived_matches;

/* A new {worlds}, within the request's `since_ms` and `until_ms`. */
collide_status archived_list(const archived_matches *matches, const json_t *request, json_t **reply,
                             collide_error *error);

/* Makes the folder's world named `uid` the match as the archive now has it. */
collide_status archived_fetch(archived_matches *matches, const char *uid, collide_error *error);

#endif
