/* A world of the core's, made from a logged state. */
#ifndef SERVICE_HISTORY_REBUILD_H
#define SERVICE_HISTORY_REBUILD_H

#include "store/sqlite/reader.h"

#include <collide/world.h>

/* From the state that the reader has reached. It can look back into the last tick that it then
 * makes.
 * `*world` is NULL after a failure. */
collide_status history_rebuild(store_reader *reader, const store_settings *settings,
                               collide_world **world, collide_error *error);

#endif
