#include "service/worlds/heap.h"

#include <malloc.h>

enum { SETTLING_TICKS = 16 };

void heap_keep_large_blocks(void)
{
    mallopt(M_MMAP_THRESHOLD, 16 << 20);
    mallopt(M_TRIM_THRESHOLD, 32 << 20);
}

void heap_expect_growth(heap_policy *heap, uint64_t ticks)
{
    mallopt(M_MMAP_THRESHOLD, 128 << 10);
    mallopt(M_TRIM_THRESHOLD, 128 << 10);
    heap->steady_at = ticks + SETTLING_TICKS;
}

void heap_settle_if_due(heap_policy *heap, uint64_t ticks)
{
    uint64_t due = heap->steady_at;
    if (due == 0 || ticks < due || !atomic_compare_exchange_strong(&heap->steady_at, &due, 0))
        return;
    heap_keep_large_blocks();
    malloc_trim(0);
}
