#include "proto/base/arena.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#define LEAST_BLOCK_BYTES 1024

typedef struct arena_block {
    struct arena_block *older;
    size_t size;
    max_align_t bytes[];
} arena_block;

void *arena_take(arena *memory, size_t count, size_t item_size)
{
    if (count > SIZE_MAX / 8 / item_size)
        return NULL;
    size_t alignment = _Alignof(max_align_t);
    size_t size = (count * item_size + alignment - 1) / alignment * alignment;

    arena_block *block = memory->blocks;
    if (!block || block->size - memory->used < size) {
        size_t room = size + (block ? block->size + block->size / 2 : LEAST_BLOCK_BYTES);
        block = malloc(sizeof *block + room);
        if (!block)
            return NULL;
        block->older = memory->blocks;
        block->size = room;
        *memory = (arena){.blocks = block};
    }
    void *taken = (char *)block->bytes + memory->used;
    memory->used += size;
    return taken;
}

char *arena_copy_text(arena *memory, const char *text, size_t length)
{
    char *copy = arena_take(memory, length + 1, 1);
    if (copy) {
        memcpy(copy, text, length);
        copy[length] = '\0';
    }
    return copy;
}

void arena_reset(arena *memory)
{
    arena_block *newest = memory->blocks;
    while (newest && newest->older) {
        arena_block *older = newest->older;
        newest->older = older->older;
        free(older);
    }
    memory->used = 0;
}

void arena_free(arena *memory)
{
    arena_reset(memory);
    free(memory->blocks);
    memory->blocks = NULL;
}
