/* What one thread owns during a tick. Worker 0 is also the thread that called the core. */
#ifndef CORE_STEP_STATE_WORKER_H
#define CORE_STEP_STATE_WORKER_H

#include "proto/base/arena.h"
#include "proto/base/array.h"
#include "service/core/geometry/primitive.h"

enum { MAX_WORKERS = 16 };

/* Why a tick cannot go on. A shortage of memory mostly shows in an arena's `failed` instead. */
typedef enum trouble {
    NO_TROUBLE,
    SHORT_OF_MEMORY,
    AWAKE_SET_IS_FULL, /* for these two the tick starts again */
    HAS_NEW_JUMPS,
    TOO_MANY_PAIRS,
    TOO_MANY_BOXES,
    TOO_MANY_CONTACTS
} trouble;

typedef ARRAY(primitive) primitive_array;

/* One of the things that stop a move at one instant. */
typedef struct block {
    primitive own, other; /* as they stand at that instant */
    vec2d normal;
    bool is_curve, inside; /* as in an impact */
} block;

typedef struct widening {
    uint32_t index;
    aabb area;
} widening;

typedef struct worker {
    struct step *step;
    arena
        memory; /* lasts until the next tick starts, and other threads may read it after a stage */
    arena scratch; /* lasts for one stage */
    trouble trouble;
    size_t boxes_met, boxes_allowed;
    size_t hits_made;

    /* Left for worker 0 by the moves that this one has made. */
    ARRAY(widening) widenings;
    index_array bent;

    /* Used over and over while following one move. */
    index_array found;
    primitive_array primitives;
    ARRAY(block) blocks;

    char padding[64]; /* keeps two workers off one cache line */
} worker;

static inline bool worker_failed(const worker *w)
{
    return w->trouble | w->memory.memory.failed | w->scratch.memory.failed;
}

/* A box that a search turns up costs time even if a filter then keeps it apart. */
static inline void count_boxes_met(worker *w, size_t count)
{
    if ((w->boxes_met += count) > w->boxes_allowed)
        w->trouble = TOO_MANY_BOXES;
}

/* Work goes to a kernel a batch at a time. The kernel settles the common cases, and leaves the rest
 * in the batch for the scalar code. What a batch touches stays in the first-level cache. */
enum { BATCH_SIZE = 512, BATCH_ROOM = BATCH_SIZE + 8 };

typedef struct batch {
    size_t count;
    uint32_t items[BATCH_ROOM];
} batch;

static inline size_t batch_end(size_t from, size_t until)
{
    return until - from < BATCH_SIZE ? until : from + BATCH_SIZE;
}

/* With the numbers that count up from `from`, each with these bits set. */
static inline void batch_fill(batch *b, size_t from, size_t until, uint32_t bits)
{
    b->count = batch_end(from, until) - from;
    quad next = (quad){0, 1, 2, 3} + (int32_t)from;
#pragma GCC unroll 4
    for (size_t at = 0; at < b->count; at += 4, next += 4)
        quad_store(b->items + at, next | (int32_t)bits);
}

/* Fills out the last vector with copies of the last item, and returns the count. */
static inline size_t batch_pad(batch *b)
{
    quad last = quad_of(b->count > 0 ? (int32_t)b->items[b->count - 1] : 0);
    quad_store(b->items + b->count, last);
    quad_store(b->items + b->count + 4, last);
    return b->count;
}

#endif
