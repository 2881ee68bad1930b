/* A world of the core's, made from a logged state. */
#ifndef SERVICE_HISTORY_REBUILD_H
#define SERVICE_HISTORY_REBUILD_H

#include "store/sqlite/reader.h"

#include <collide/world.h>

/* `*world` is NULL after a failure. */
collide_status history_rebuild(const store_settings *settings, uint64_t tick, collide_bodies bodies,
                               collide_contacts contacts, collide_world **world,
                               collide_error *error);

#endif
