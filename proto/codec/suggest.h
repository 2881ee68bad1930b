/* "Did you mean": the known name that is nearest to a misspelt one. */
#ifndef PROTO_CODEC_SUGGEST_H
#define PROTO_CODEC_SUGGEST_H

#include <stddef.h>

/* Start with only `typed` and `size` set, offer every known name, and read `nearest`. */
typedef struct suggestion {
    const char *typed;
    size_t size;
    const char *nearest;
    size_t distance;
} suggestion;

void suggestion_offer(suggestion *best, const char *known);

#endif
