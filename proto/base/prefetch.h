/* For a function that does nothing but fetch ahead. */
#ifndef PROTO_BASE_PREFETCH_H
#define PROTO_BASE_PREFETCH_H

/* GCC takes such a function to have no effect, and drops the call unless it is inlined at once. */
#define PREFETCHER __attribute__((always_inline)) static inline

#endif
