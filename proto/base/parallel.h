/* A parallel for, on threads that the caller lends. */
#ifndef PROTO_BASE_PARALLEL_H
#define PROTO_BASE_PARALLEL_H

#include <collide/types.h>

/* Every range but the last starts and ends on a multiple of this, so vectors do not straddle two.
 */
enum { PARALLEL_ALIGNMENT = 16 };

typedef void parallel_job(void *context, unsigned part, size_t from, size_t until);

/* Where a part's range starts, which is where the one before it ends. */
static inline size_t parallel_range_start(size_t count, unsigned part, unsigned parts)
{
    return part == parts
               ? count
               : (size_t)((uint64_t)count * part / parts) & ~(size_t)(PARALLEL_ALIGNMENT - 1);
}

/* Splits 0 to below `count` into ranges, in order, and calls `job` once for each. One part runs on
 * the calling thread, and then `workers` may be NULL. */
void parallel_for(const collide_workers *workers, unsigned parts, size_t count, parallel_job *job,
                  void *context);

#endif
