/* Reading an archive. `place` is a folder or an rclone remote. Temporary files go in $TMPDIR. */
#ifndef CLIENTS_TOOLS_RELAY_ARCHIVE_H
#define CLIENTS_TOOLS_RELAY_ARCHIVE_H

#include "store/format/tick.h"

#include <jansson.h>

/* A new array of the matches whose span overlaps those times, by name and then start. Each has
 * `name`, `uid`, `labels`, `tick`, `started_ms`, `last_ms`, `bytes` and `finished`, as an entry of
 * `worlds` does, but names may repeat. */
collide_status archive_list(const char *place, uint64_t since_ms, uint64_t until_ms,
                            json_t **worlds, collide_error *error);

/* The uid of the one match that has this name or uid. If several have had the name it is
 * COLLIDE_CONFLICT, and `rivals` is a new array of them, with what a listing gives but `labels`. */
collide_status archive_find(const char *place, const char *name, store_uid *uid, json_t **rivals,
                            collide_error *error);

typedef struct archive_fetched {
    uint64_t from, tick; /* the first and last that the file has */
    uint64_t time_ms;
    bool finished;
    uint64_t tick_before_gap; /* the last of any that the archive has before a gap, or 0 */
    store_uid uid;            /* of the file */
    collide_error damage;     /* of an object that the file does without */
} archive_fetched;

/* Makes the file at `path` the world as it stood at `last_tick`, or with UINT64_MAX as the archive
 * last has it. One that is cut short is a what-if, so like a fork it has a new uid and no labels.
 * `what` may be NULL. */
collide_status archive_fetch(const char *place, const char *uid, uint64_t last_tick,
                             const char *path, archive_fetched *what, collide_error *error);

#endif
