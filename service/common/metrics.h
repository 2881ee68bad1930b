/* Counters that any thread may add to. `status` and /metrics report them. */
#ifndef SERVICE_COMMON_METRICS_H
#define SERVICE_COMMON_METRICS_H

#include <collide/world.h>
#include <stdatomic.h>

/* The core's stages, and then the daemon's. */
typedef enum stage {
    STAGE_DECODE = COLLIDE_STAGE_COUNT,
    STAGE_QUERIES,
    STAGE_ENCODE,
    STAGE_LOG,
    STAGE_PUBLISH,
    STAGE_MAINTAIN,
    STAGE_COUNT
} stage;

/* Bucket i of the tick times ends at TICK_BUCKET_NS << i, and the last has no end. */
enum { TICK_BUCKET_NS = 62500, TICK_BUCKETS = 16 };

typedef _Atomic uint64_t counter;

typedef struct metrics {
    counter requests, refusals[COLLIDE_FORBIDDEN + 1];
    counter ticks, tick_ns, tick_buckets[TICK_BUCKETS], stage_ns[STAGE_COUNT];
    counter clock_overruns, storage_failures, expired_worlds;
    counter published, dropped_replies, hang_ups;
    counter queued_bytes, unsent_bytes; /* these two also fall */
} metrics;

static inline void count(counter *total, uint64_t amount)
{
    atomic_fetch_add_explicit(total, amount, memory_order_relaxed);
}

void metrics_count_tick(metrics *counters, uint64_t took_ns);
const char *stage_name(unsigned index);
uint64_t resident_bytes(void);

#endif
