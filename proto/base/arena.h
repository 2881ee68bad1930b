/* A bump allocator: memory that is taken piece by piece, never moves, and is given back all at
 * once. A zeroed arena is empty, and draws on the C library. */
#ifndef PROTO_BASE_ARENA_H
#define PROTO_BASE_ARENA_H

#include "proto/base/memory.h"

enum { ARENA_ALIGNMENT = 16 };

/* Under AddressSanitizer, blocks are kept apart and the gaps are poisoned. */
#if defined(__SANITIZE_ADDRESS__)
#define ARENA_RED_ZONE 16
#elif defined(__has_feature)
#if __has_feature(address_sanitizer)
#define ARENA_RED_ZONE 16
#endif
#endif
#ifndef ARENA_RED_ZONE
#define ARENA_RED_ZONE 0
#endif

typedef struct arena {
    memory_source memory; /* after arena_init, for arrays that live in the arena */
    const collide_allocator *allocator;
    struct arena_chunk *chunks; /* newest first */
    char *next, *end;
    size_t peak;             /* the most that was in use since the last trim */
    size_t first_size;       /* of the next chunk, when there is none */
    unsigned oversize_trims; /* trims in a row that found it too large */
} arena;

void arena_init(arena *a, const collide_allocator *allocator);

/* Not zeroed. NULL only if memory is short, which also sets `memory.failed`. */
void *arena_take(arena *a, size_t count, size_t item_size);

/* The same for one small struct, with the usual case inline. */
#define arena_new(a, type) ((type *)arena_take_small((a), sizeof(type)))

static inline void *arena_take_small(arena *a, size_t size)
{
    size_t rounded = (size + ARENA_ALIGNMENT - 1) / ARENA_ALIGNMENT * ARENA_ALIGNMENT;
    if (ARENA_RED_ZONE > 0 || rounded > (uintptr_t)a->end - (uintptr_t)a->next)
        return arena_take(a, 1, size);
    a->next += rounded;
    return a->next - rounded;
}

void *arena_take_zeroed(arena *a, size_t count, size_t item_size);
char *arena_copy_text(arena *a, const char *text, size_t length);

/* Gives everything back, and keeps room for as much again. */
void arena_reset(arena *a);
/* The same, but room that has long been more than was needed goes back to the allocator. */
void arena_trim(arena *a);
void arena_free(arena *a);

#endif
