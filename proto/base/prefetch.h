/* For a function that does nothing but fetch ahead. */
#ifndef PROTO_BASE_PREFETCH_H
#define PROTO_BASE_PREFETCH_H

#include <stddef.h>

/* GCC takes such a function to have no effect, and drops the call unless it is inlined at once. */
#define PREFETCHER __attribute__((always_inline)) static inline

enum { CACHE_LINE_BYTES = 64 };

PREFETCHER void prefetch_bytes(const void *bytes, size_t size)
{
    for (size_t at = 0; at < size; at += CACHE_LINE_BYTES)
        __builtin_prefetch((const char *)bytes + at);
}

/* For an array that is read soon, and has probably left the cache. The processor takes a while to
 * see that one is being read in order, so only a short one gains. */
PREFETCHER void prefetch_short_array(const void *items, size_t size)
{
    enum { SHORT_BYTES = 8 << 10 };
    if (items && size <= SHORT_BYTES)
        prefetch_bytes(items, size);
}

#define PREFETCH_ITEMS(items, count) prefetch_short_array((items), (count) * sizeof *(items))

#endif
