#include "proto/base/memory.h"

#include <stdlib.h>

void *allocator_resize(const collide_allocator *allocator, void *block, size_t old_size,
                       size_t new_size)
{
    if (allocator && allocator->resize)
        return allocator->resize(allocator->context, block, old_size, new_size);
    if (new_size > 0)
        return realloc(block, new_size);
    free(block);
    return NULL;
}

void *memory_resize(memory_source *source, void *block, size_t old_size, size_t new_size)
{
    if (!source)
        return allocator_resize(NULL, block, old_size, new_size);
    void *resized = source->resize(source, block, old_size, new_size);
    source->failed |= !resized && new_size > 0;
    return resized;
}

static void *heap_resize(memory_source *self, void *block, size_t old_size, size_t new_size)
{
    return allocator_resize(&((heap_source *)self)->allocator, block, old_size, new_size);
}

heap_source heap_of(collide_allocator allocator)
{
    return (heap_source){{.resize = heap_resize}, allocator};
}
