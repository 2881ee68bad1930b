/* Work goes to a kernel a run at a time. The kernel settles the common cases with the result that
 * its scalar twin would give, and leaves the rest in the run for the next kernel, or that twin. */
#ifndef CORE_KERNELS_RUN_H
#define CORE_KERNELS_RUN_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Few enough that what a run touches stays in the first cache. */
enum { RUN = 256 };

/* A kernel reads and writes eight items at a time, however few are left. */
enum { KERNEL_OVERRUN = 8 };

typedef struct run {
    size_t count;
    uint32_t items[RUN + KERNEL_OVERRUN];
} run;

/* Pairs or agents that end the tick touching, and the slots of the two. */
typedef struct in_touch {
    run items;
    uint32_t one[RUN + KERNEL_OVERRUN], other[RUN + KERNEL_OVERRUN];
} in_touch;

/* Whether the slots of a run, from this to that, are too scattered for the processor to foresee. */
static inline bool are_scattered(uint32_t first, uint32_t last)
{
    return last - first > 2 * RUN;
}

/* With the numbers that count up from `from`, each with these bits set. */
static inline void run_fill(run *r, size_t from, size_t until, uint32_t bits)
{
    r->count = until - from < RUN ? until - from : RUN;
    uint32_t first = (uint32_t)from | bits;
    for (uint32_t at = 0; at < r->count; at += 32) {
#pragma GCC unroll 32
        for (uint32_t i = 0; i < 32; i++)
            r->items[(size_t)at + i] = first + at + i;
    }
}

#endif
