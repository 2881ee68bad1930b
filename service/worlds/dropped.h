/* The files of dropped matches that a hold has yet to deliver. Each is NAME.UID.dropped in the data
 * folder, so its name is free at once and only a relay can read it. Any thread may call these. */
#ifndef SERVICE_WORLDS_DROPPED_H
#define SERVICE_WORLDS_DROPPED_H

#include "service/worlds/service.h"

#include <limits.h>

collide_status dropped_path(const service *host, const char *name, const store_uid *uid,
                            char path[PATH_MAX], collide_error *error);
bool dropped_is_kept(const service *host, const char *name, const store_uid *uid);

/* Call it when the world's file is closed, and before that is deleted. It does nothing unless a
 * hold is behind on the world. */
collide_status dropped_keep(service *host, const char *name, collide_error *error);

/* Deletes one, unless a hold still knows of it. */
void dropped_discard(service *host, const char *name, const store_uid *uid);

/* After the set of holds has changed: offers every file to each, or deletes it if there is none. */
void dropped_review(service *host);

#endif
