/* Follows one history back through the objects of a match, and copies it into a world's file. */
#ifndef CLIENTS_TOOLS_RELAY_REBUILD_H
#define CLIENTS_TOOLS_RELAY_REBUILD_H

#include "clients/tools/relay/copy.h"
#include "clients/tools/relay/place.h"

/* Fill in the first part and zero the rest. */
typedef struct archived_match {
    const char *place;
    store_uid uid;

    object_list objects; /* by object_order() */
    size_t histories;    /* how many of them are logs and worlds. The descriptions follow */
    download files;
    bool has_logs;        /* they have been downloaded */
    collide_error damage; /* what is wrong with the first object that was passed over */
} archived_match;

collide_status match_list(archived_match *match, collide_error *error);
/* NULL unless the archive has the match as finished. */
const object *match_file(const archived_match *match);
void match_free(archived_match *match);

/* Downloads an object if need be, and checks it. `path` is left empty if it is not sound. */
collide_status match_read(archived_match *match, const object *wanted, char path[PATH_MAX],
                          collide_error *error);

/* The end of the history that stands, or its `last_tick` if that is sooner. COLLIDE_NOT_RECORDED if
 * there is no such tick. */
collide_status match_find_end(archived_match *match, uint64_t last_tick, store_position *end,
                              collide_error *error);

/* Adds the history that leads to `end`, from the start of the match or from its last gap. */
collide_status match_rebuild(archived_match *match, store_position end, world_copy *copy,
                             collide_error *error);

/* How far the names of the objects say that they hold a history, from `first_tick` on with no gap.
 * A zeroed position if they do not hold that tick. */
store_position match_reach(const archived_match *match, const store_position *history,
                           uint64_t first_tick);

#endif
