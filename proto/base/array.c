#include "proto/base/array.h"

#include <stdint.h>
#include <string.h>

bool array_grow(void *items, size_t *capacity, size_t wanted, size_t item_size)
{
    size_t grown = *capacity + *capacity / 2 + 8;
    if (grown < wanted)
        grown = wanted;
    if (grown > SIZE_MAX / item_size)
        return false;

    void *memory;
    memcpy(&memory, items, sizeof memory);
    memory = realloc(memory, grown * item_size);
    if (!memory)
        return false;
    memcpy(items, &memory, sizeof memory);
    *capacity = grown;
    return true;
}
