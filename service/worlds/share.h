/* A long run of like work, shared among the threads that a tick may borrow. */
#ifndef SERVICE_WORLDS_SHARE_H
#define SERVICE_WORLDS_SHARE_H

#include <collide/world.h>

typedef void range_job(void *argument, size_t from, size_t to);

/* Calls `job` for ranges that together make 0 to below `count`, perhaps at the same time. `bytes`
 * is the memory that the whole of it goes through, which decides whether to share it. */
void share_out(const collide_workers *workers, size_t count, size_t bytes, range_job *job,
               void *argument);

#endif
