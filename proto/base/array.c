#include "proto/base/array.h"

static bool resize(void *items, size_t *capacity, size_t wanted, size_t item_size,
                   memory_source *source)
{
    size_t bytes;
    if (__builtin_mul_overflow(wanted, item_size, &bytes))
        return false;
    void *block;
    memcpy(&block, items, sizeof block);
    block = memory_resize(source, block, *capacity * item_size, bytes);
    if (!block)
        return false;
    memcpy(items, &block, sizeof block);
    *capacity = wanted;
    return true;
}

bool array_grow(void *items, size_t *capacity, size_t wanted, size_t item_size,
                memory_source *source)
{
    size_t grown = *capacity + *capacity / 2 + 8;
    return resize(items, capacity, grown > wanted ? grown : wanted, item_size, source);
}

void array_shrink(void *items, size_t *capacity, size_t kept, size_t item_size,
                  memory_source *source)
{
    (void)resize(items, capacity, kept, item_size, source);
}
