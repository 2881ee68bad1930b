/* Where a growing array or table gets its memory: a heap, an arena, or with NULL the C library. */
#ifndef PROTO_BASE_MEMORY_H
#define PROTO_BASE_MEMORY_H

#include <collide/types.h>

typedef struct memory_source {
    void *(*resize)(struct memory_source *self, void *block, size_t old_size, size_t new_size);
    bool failed; /* a request has been refused since its owner last cleared this */
} memory_source;

/* As realloc. A `new_size` of 0 frees the block. */
void *memory_resize(memory_source *source, void *block, size_t old_size, size_t new_size);

static inline void *memory_take(memory_source *source, size_t size)
{
    return memory_resize(source, NULL, 0, size);
}

static inline void memory_free(memory_source *source, void *block, size_t size)
{
    if (block)
        memory_resize(source, block, size, 0);
}

/* Calls an allocator hook, or the C library if there is none. */
void *allocator_resize(const collide_allocator *allocator, void *block, size_t old_size,
                       size_t new_size);

/* Blocks that are freed one by one. */
typedef struct heap_source {
    memory_source memory;
    collide_allocator allocator;
} heap_source;

heap_source heap_of(collide_allocator allocator);

#endif
