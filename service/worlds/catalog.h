/* What every world's file holds, in memory, so that listing worlds opens no file. Any thread may
 * call these.
 *
 * 1. The files are the truth. An entry that may differ from its file is `is_stale`, and is read
 *    again before anyone is shown it.
 * 2. The entry of a world that is loaded is `is_claimed`, and changes only on the world's turn.
 * 3. Each match that comes, is finished or goes is published here, whatever caused that.
 * 4. The catalog's lock is taken before the service's, and is not held while a world's file is
 *    read. */
#ifndef SERVICE_WORLDS_CATALOG_H
#define SERVICE_WORLDS_CATALOG_H

#include "service/worlds/folder_watch.h"
#include "service/worlds/service.h"

#include <pthread.h>

struct world_summary;

typedef struct catalog_entry {
    bool is_claimed, is_stale;
    char name[WORLD_NAME_SIZE];
    store_labels labels;
    collide_error *error;     /* why its file cannot be read, or NULL */
    store_info info;          /* as it was last read; the uid is empty if it never was */
    uint64_t bytes;           /* of the file and its WAL */
    uint64_t file_digest;     /* of their inodes, sizes and times; 0 if it is not known */
    uint64_t generation;      /* changes when a read that is under way may be out of date */
    uint64_t spared_until_ns; /* from expiry */
} catalog_entry;

typedef struct catalog {
    pthread_mutex_t lock;           /* guards the rest */
    ARRAY(catalog_entry *) entries; /* by name */
    folder_watch watch;
    uint64_t misses, misses_mended; /* times that a change may have been missed */
    uint64_t generations, version;
    uint64_t last_finished_ms, finished_through_ms;
    unsigned finishing;
} catalog;

void catalog_init(service *host);
void catalog_free(service *host);

/* Reads a world's file again, after the caller has made, changed or deleted it. `found` may be
 * NULL. A failure is kept in the entry too, so the caller need not act on it. */
collide_status catalog_refresh(service *host, const char *name, store_info *found,
                               collide_error *error);

/* A world is claimed before its file is opened for writing, noted after a change to anything but
 * its tick, and released once its file is closed. */
collide_status catalog_claim(service *host, const char *name, collide_error *error);
void catalog_note(service *host, const char *name, const store *file);
void catalog_release(service *host, const char *name);

/* store_finish(), and a note. Each world gets a later time than the last, whatever the clock says,
 * so one number tells a follower which finished matches it has seen. */
collide_status catalog_finish(service *host, const char *name, store *file, collide_error *error);

/* Keeps expiry from choosing a world for a while, so that it goes on to the others. */
void catalog_spare(service *host, const char *name, uint64_t until_ns);

typedef struct catalog_scan {
    /* Called with the lock held. `entry` has a loaded world's latest tick, time and size, and
     * `loaded` is NULL for any other. It returns false to leave this entry for the next scan. */
    bool (*visit)(void *context, const catalog_entry *entry, const struct world_summary *loaded);
    void *context;
    uint64_t deadline_ns; /* past it, the scan stops at the next file that would have to be read */
    char next[WORLD_NAME_SIZE]; /* where it starts, and then where it stopped; empty at each end */
    bool is_lookup;             /* `next` is a wanted name, and not where a page ended */

    uint64_t finished_through_ms; /* every world that was finished by then is shown as finished */
    uint64_t version;             /* rises with each change, but for the ticks of loaded worlds */
} catalog_scan;

collide_status catalog_visit(service *host, catalog_scan *scan, collide_error *error);
/* Visits every entry as it stands, stale or not, with no look at any file. */
void catalog_visit_known(service *host, const catalog_scan *scan);

typedef struct catalog_totals {
    uint64_t worlds, finished, bytes;
} catalog_totals;

catalog_totals catalog_total(service *host);

#endif
