/* A world's tick, hash and uid when it was last seen, which a read can learn without loading it,
 * and which shows when its file has been replaced. Only the thread that gives the world its turn
 * may call these. */
#ifndef SERVICE_WORLDS_LAST_SEEN_H
#define SERVICE_WORLDS_LAST_SEEN_H

#include "service/worlds/service.h"

/* A zeroed one knows nothing. While the world is loaded, only the uid is up to date. */
typedef struct last_seen {
    store_info info;
    uint64_t file_digest; /* as files_inspect() gives it */
    uint64_t digest_seen_ns;
    bool is_settled; /* `info` holds for as long as the digest does */
} last_seen;

/* Takes what the world's file was found to hold. If that is not what was left in it, the world
 * gets a new epoch. */
void last_seen_note(service *host, struct world *self, const store_info *found);

/* Brings what is known of an unloaded world up to date. `found->uid` may be known even if it
 * refuses. */
collide_status last_seen_refresh(service *host, struct world *self, store_info *found,
                                 collide_error *error);

/* Sets a stale WAL aside, or lets SQLite undo a journal, neither of which a reader can. */
void recover_world_file(service *host, const char *name);

#endif
