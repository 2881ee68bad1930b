/* What a world does on its turn because the time has come, and not because it was asked. */
#ifndef SERVICE_WORLDS_TIMED_WORK_H
#define SERVICE_WORLDS_TIMED_WORK_H

#include "service/worlds/world.h"

/* Does what is due: an auto tick, the store's work between ticks, or unloading for idleness.
 * Returns when it is next needed. */
uint64_t world_do_timed_work(service *host, world *self, bool is_being_read);

/* Whether it is loaded, and nothing has been written to it for too long. */
bool world_is_idle(const service *host, const world *self, uint64_t now_ns);

#endif
