/* When the ticks of a world that steps by itself are due. */
#ifndef SERVICE_WORLDS_AUTO_CLOCK_H
#define SERVICE_WORLDS_AUTO_CLOCK_H

#include "service/common/limits.h"

#include <collide/types.h>

/* Tick n of an auto clock is due at origin_ns + n / tick_rate, so rounding never adds up. */
typedef struct auto_clock {
    uint64_t origin_ns, ticks;
    uint64_t due_ns;
    uint64_t overruns;
    collide_error stalled;
} auto_clock;

static inline void auto_clock_advance(auto_clock *clock, double tick_rate, uint64_t ticks)
{
    clock->ticks += ticks;
    clock->due_ns =
        clock->origin_ns + (uint64_t)((double)clock->ticks * (double)NS_PER_SECOND / tick_rate);
}

static inline void auto_clock_start(auto_clock *clock, double tick_rate, uint64_t now_ns)
{
    *clock = (auto_clock){.origin_ns = now_ns, .overruns = clock->overruns};
    auto_clock_advance(clock, tick_rate, 1);
}

#endif
