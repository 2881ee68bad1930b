/* How malloc treats large blocks, which depends on whether a world is growing.
 *
 * A large tick's request and reply are freed and needed again sixty times a second, so they must
 * stay in the heap: the kernel charges a fault for each 4 KB. But arrays that grow in the heap
 * leave holes, and their spare room is resident. So while a great many bodies arrive, and for a few
 * ticks after, large blocks are mapped on their own. They stay so as they grow. */
#ifndef SERVICE_WORLDS_HEAP_H
#define SERVICE_WORLDS_HEAP_H

#include <stdatomic.h>
#include <stdint.h>

enum { MANY_BODIES = 5000 };

/* A zeroed one is steady. */
typedef struct heap_policy {
    _Atomic uint64_t steady_at; /* a count of ticks made, or 0 */
} heap_policy;

void heap_keep_large_blocks(void);

/* `ticks` is how many the service has made. */
void heap_expect_growth(heap_policy *heap, uint64_t ticks);
void heap_settle_if_due(heap_policy *heap, uint64_t ticks);

#endif
