/* Turns new worlds away when the data folder's disk is low, so that running matches can end. Any
 * thread may call these. */
#ifndef SERVICE_WORLDS_FREE_SPACE_H
#define SERVICE_WORLDS_FREE_SPACE_H

#include "service/worlds/service.h"

typedef struct free_space {
    uint64_t bytes, min_bytes;
    bool is_low;
} free_space;

/* Logs it when the disk has become low, or is no longer. */
free_space free_space_measure(service *host);

collide_status free_space_admit_world(service *host, collide_error *error);

#endif
