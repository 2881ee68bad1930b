#include "proto/base/arena.h"

#include <string.h>

#if ARENA_RED_ZONE > 0
#include <sanitizer/asan_interface.h>
#else
#define ASAN_POISON_MEMORY_REGION(address, size) ((void)(address), (void)(size))
#define ASAN_UNPOISON_MEMORY_REGION(address, size) ((void)(address), (void)(size))
#endif

enum {
    CACHE_LINE = 64,
    MIN_LINE_ALIGNED = 512, /* blocks of this size or more start on a cache line */
    MIN_CHUNK = 512,
    MIN_TRIMMED = 16384,
    PATIENCE = 16, /* trims that a chunk may be half as large again as it needs to be */
};

typedef struct arena_chunk {
    _Alignas(ARENA_ALIGNMENT) struct arena_chunk *older;
    size_t size;       /* with this header */
    size_t used_older; /* in all the older chunks */
} arena_chunk;

static size_t used_of(const arena *a)
{
    return a->chunks ? a->chunks->used_older + (size_t)(a->next - (char *)a->chunks) : 0;
}

static void start_chunk(arena *a)
{
    a->next = (char *)(a->chunks + 1);
    a->end = (char *)a->chunks + a->chunks->size;
    ASAN_POISON_MEMORY_REGION(a->next, (size_t)(a->end - a->next));
}

static bool add_chunk(arena *a, size_t needed)
{
    size_t used = used_of(a);
    size_t size = a->chunks ? used / 2 : a->first_size;
    needed += sizeof(arena_chunk) + CACHE_LINE;
    size = size > needed ? size : needed;
    size = size > MIN_CHUNK ? size : MIN_CHUNK;
    arena_chunk *chunk = allocator_resize(a->allocator, NULL, 0, size);
    if (!chunk)
        return false;
    *chunk = (arena_chunk){a->chunks, size, used};
    a->chunks = chunk;
    start_chunk(a);
    return true;
}

static size_t padding_for(const arena *a, size_t size)
{
    return size < MIN_LINE_ALIGNED ? 0 : -(uintptr_t)a->next & (CACHE_LINE - 1);
}

/* The room that a block takes. */
static size_t footprint(size_t size)
{
    return (size + ARENA_ALIGNMENT - 1) / ARENA_ALIGNMENT * ARENA_ALIGNMENT + ARENA_RED_ZONE;
}

void *arena_take(arena *a, size_t count, size_t item_size)
{
    size_t size;
    bool is_possible = !__builtin_mul_overflow(count, item_size, &size) && size < SIZE_MAX / 2;
    if (!is_possible ||
        ((!a->chunks || padding_for(a, size) + footprint(size) > (size_t)(a->end - a->next)) &&
         !add_chunk(a, footprint(size)))) {
        a->memory.failed = true;
        return NULL;
    }
    char *block = a->next + padding_for(a, size);
    a->next = block + footprint(size);
    ASAN_UNPOISON_MEMORY_REGION(block, size);
    return block;
}

void *arena_take_zeroed(arena *a, size_t count, size_t item_size)
{
    void *block = arena_take(a, count, item_size);
    return block ? memset(block, 0, count * item_size) : NULL;
}

char *arena_copy_text(arena *a, const char *text, size_t length)
{
    char *copy = arena_take(a, length + 1, 1);
    if (copy) {
        memcpy(copy, text, length);
        copy[length] = '\0';
    }
    return copy;
}

/* The newest block grows where it is, if it can. Any other is copied. */
static void *arena_resize(memory_source *self, void *block, size_t old_size, size_t new_size)
{
    arena *a = (arena *)self;
    if (new_size <= old_size)
        return new_size > 0 ? block : NULL;
    if (block && (char *)block + footprint(old_size) == a->next && new_size < SIZE_MAX / 2 &&
        footprint(new_size) <= (size_t)(a->end - (char *)block)) {
        a->next = (char *)block + footprint(new_size);
        ASAN_UNPOISON_MEMORY_REGION(block, new_size);
        return block;
    }
    void *copy = arena_take(a, new_size, 1);
    if (copy && block) {
        memcpy(copy, block, old_size);
        ASAN_POISON_MEMORY_REGION(block, old_size);
    }
    return copy;
}

void arena_init(arena *a, const collide_allocator *allocator)
{
    *a = (arena){.memory.resize = arena_resize, .allocator = allocator};
}

/* The next chunk will hold `wanted` bytes and a little more. */
static void free_chunks(arena *a, size_t wanted)
{
    while (a->chunks) {
        arena_chunk *chunk = a->chunks;
        a->chunks = chunk->older;
        ASAN_UNPOISON_MEMORY_REGION(chunk, chunk->size);
        allocator_resize(a->allocator, chunk, chunk->size, 0);
    }
    a->next = a->end = NULL;
    a->first_size = wanted + wanted / 16;
    a->oversize_trims = 0;
}

void arena_reset(arena *a)
{
    size_t used = used_of(a);
    a->peak = used > a->peak ? used : a->peak;
    if (a->chunks && a->chunks->older)
        free_chunks(a, a->peak);
    else if (a->chunks)
        start_chunk(a);
}

void arena_trim(arena *a)
{
    size_t size = a->chunks ? a->chunks->size : a->first_size;
    size_t used = used_of(a);
    size_t needed = used > a->peak ? used : a->peak;
    arena_reset(a);
    bool is_oversize = size > MIN_TRIMMED && size > needed + needed / 4;
    a->oversize_trims = is_oversize ? a->oversize_trims + 1 : 0;
    if (is_oversize && (a->oversize_trims >= PATIENCE || size / 8 > needed))
        free_chunks(a, needed);
    a->peak = 0;
}

void arena_free(arena *a)
{
    free_chunks(a, 0);
    a->peak = 0;
}
