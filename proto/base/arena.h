/* Memory that is given back all at once. A zeroed arena is empty. */
#ifndef PROTO_BASE_ARENA_H
#define PROTO_BASE_ARENA_H

#include <stddef.h>

typedef struct arena {
    struct arena_block *blocks; /* newest first */
    size_t used;                /* of the newest */
} arena;

/* Not zeroed. NULL only if memory is short. */
void *arena_take(arena *memory, size_t count, size_t item_size);
char *arena_copy_text(arena *memory, const char *text, size_t length);

/* Gives everything back, but keeps the newest block to use again. */
void arena_reset(arena *memory);
void arena_free(arena *memory);

#endif
