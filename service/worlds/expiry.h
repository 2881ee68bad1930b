/* Chooses the worlds that --keep-days and --max-data-bytes delete. They go one at a time, each on
 * its own turn, so a backlog delays no tick. */
#ifndef SERVICE_WORLDS_EXPIRY_H
#define SERVICE_WORLDS_EXPIRY_H

#include "service/worlds/catalog.h"
#include "service/worlds/world.h"

typedef struct expiry_candidate {
    char name[WORLD_NAME_SIZE]; /* empty for none */
    store_info info;
} expiry_candidate;

/* One pass over the catalog, which may take several turns. */
typedef struct expiry_pass {
    catalog_scan scan;
    uint64_t bytes;
    expiry_candidate oldest, oldest_finished; /* of those that may be deleted */
} expiry_pass;

typedef struct expiry {
    /* These belong to the turn of `worldless`. */
    expiry_pass pass;
    uint64_t review_ns, sweep_ns;
    bool is_over_size; /* with nothing that may be deleted */

    /* These belong to the chosen world's turn for as long as `has_chosen` is set. */
    _Atomic bool has_chosen;
    expiry_candidate chosen;
    const char *chosen_by; /* the option */
} expiry;

static inline bool expiry_is_on(const service_options *options)
{
    return options->keep_ms > 0 || options->max_data_bytes > 0;
}

/* The timed work of `worldless`, which returns when it is next needed. It sets `*chosen` to the
 * name of a world that should now be given to expiry_apply(), if there is one. */
uint64_t expiry_review(service *host, const char **chosen);

/* On the chosen world's turn: deletes it, unless it is in use or has changed. */
void expiry_apply(service *host, world *self, bool is_being_read);

#endif
