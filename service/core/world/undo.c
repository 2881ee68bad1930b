#include "service/core/world/undo.h"

#include "proto/base/parallel.h"

#include <stdatomic.h>

void undo_init(undo_ring *ring, heap_source *heap, definitions *defs)
{
    *ring = (undo_ring){
        .frames.memory = &heap->memory, .allocator = &heap->allocator, .definitions = defs};
    arena_init(&ring->pending_memory, ring->allocator);
}

static size_t slot_list_size(uint32_t count)
{
    return sizeof(slot_list) + count * sizeof(uint32_t);
}
static size_t places_in(const undo_frame *frame)
{
    return frame->awake ? frame->awake->count : 0;
}

static void empty_rollback_arrays(undo_ring *ring, undo_frame *frame)
{
    memory_source *memory =
        &(ring->is_for_queries ? &ring->pending_memory : &frame->memory)->memory;
#define EMPTY(array) memset(&frame->array, 0, sizeof frame->array), frame->array.memory = memory
    EMPTY(fields);
    EMPTY(trapped);
    EMPTY(begun);
    EMPTY(ended);
    EMPTY(transients);
#undef EMPTY
}

static void empty_pending_memory(undo_ring *ring)
{
    arena_trim(&ring->pending_memory);
    ring->pending_memory.memory.failed = false;
}

static void empty_frame(undo_ring *ring, undo_frame *frame)
{
    for (size_t i = 0; i < frame->versions.count; i++)
        definition_release(ring->definitions, frame->versions.items[i].def);
    for (size_t i = 0; i < frame->cells.count; i++)
        map_cells_release(ring->definitions, frame->cells.items[i].cells);
    if (frame->awake && --frame->awake->references == 0)
        memory_free(ring->frames.memory, frame->awake, slot_list_size(frame->awake->count));

    arena_trim(&frame->memory);
    memory_source *memory = &frame->memory.memory;
    memory->failed = false;
    *frame = (undo_frame){frame->memory, .edits.memory = memory, .versions.memory = memory,
                          .cells.memory = memory, .knots.memory = memory};
    empty_rollback_arrays(ring, frame);
}

void undo_free(undo_ring *ring)
{
    for (size_t i = 0; i < ring->frames.count; i++) {
        empty_frame(ring, &ring->frames.items[i]);
        arena_free(&ring->frames.items[i].memory);
    }
    array_free(&ring->frames);
    arena_free(&ring->pending_memory);
    ring->pending = ring->held = 0;
    ring->places_held = 0;
}

bool undo_begin(undo_ring *ring, uint32_t window, bool is_for_queries, uint64_t hash)
{
    size_t size = (size_t)window + 1;
    if (ring->frames.count != size || ring->is_for_queries != is_for_queries) {
        undo_free(ring);
        ring->is_for_queries = is_for_queries;
        if (!array_reserve(&ring->frames, size))
            return false;
        for (undo_frame *frame = ring->frames.items; ring->frames.count < size;
             frame++, ring->frames.count++) {
            *frame = (undo_frame){0};
            arena_init(&frame->memory, ring->allocator);
            empty_frame(ring, frame);
        }
    }
    undo_pending(ring)->hash = hash;
    return true;
}

void undo_discard(undo_ring *ring)
{
    empty_frame(ring, undo_pending(ring));
    empty_pending_memory(ring);
}

static undo_frame *drop_oldest(undo_ring *ring)
{
    undo_frame *oldest = undo_frame_aged(ring, ring->held--);
    ring->places_held -= places_in(oldest);
    empty_frame(ring, oldest);
    return oldest;
}

void undo_commit(undo_ring *ring)
{
    if (ring->is_for_queries) {
        empty_rollback_arrays(ring, undo_pending(ring));
        empty_pending_memory(ring);
    }
    ring->places_held += places_in(undo_pending(ring));
    ring->pending = (uint32_t)((ring->pending + 1) % ring->frames.count);
    if (++ring->held == ring->frames.count)
        drop_oldest(ring);
    while (ring->places_held > COLLIDE_MAX_REWOUND_MOVES)
        arena_free(&drop_oldest(ring)->memory);
}

undo_frame *undo_reopen(undo_ring *ring)
{
    undo_frame *frame = undo_frame_aged(ring, 1);
    ring->pending = (uint32_t)(frame - ring->frames.items);
    ring->held--;
    ring->places_held -= places_in(frame);
    return frame;
}

void undo_forget(undo_ring *ring)
{
    while (ring->held > 0)
        drop_oldest(ring);
}

static slot_list *share_slots(undo_ring *ring, const awake_set *set)
{
    slot_list *list = ring->held > 0 ? undo_frame_aged(ring, 1)->awake : NULL;
    if (!list || list->layout != set->layout || list->count != set->count) {
        list = memory_take(ring->frames.memory, slot_list_size(set->count));
        if (!list)
            return NULL;
        *list = (slot_list){.count = set->count, .layout = set->layout};
        for (uint32_t i = 0; i < set->count; i++)
            list->slots[i] = set->flags[i] ? set->slots[i] : NO_INDEX;
    }
    list->references++;
    return list;
}

typedef uint32_t unsigned_quad __attribute__((vector_size(16)));

/* Gives the move, and the remainder from before it. What it returns is for fits(). The difference
 * wraps, and a move that long is never taken for short. */
static inline unsigned_quad pack_place(const place *before, const place *after, short_vec packed[2])
{
    typedef int16_t shorts __attribute__((vector_size(8)));
    const unsigned_quad was = (unsigned_quad)quad_load(before);
    const unsigned_quad values =
        __builtin_shufflevector((unsigned_quad)quad_load(after) - was, was, 0, 1, 6, 7);
    const shorts narrow = __builtin_convertvector((quad)values, shorts);
    memcpy(packed, &narrow, sizeof narrow);
    return (values + INT16_MAX) | (values + INT16_MAX + 1);
}

/* Whether all are within INT16_MAX of zero. */
static inline bool fits(unsigned_quad offset_values)
{
    return quad_signs((quad)(offset_values >> 16) != 0) == 0;
}

/* Judges by a sample, since either form is right. */
static bool is_worth_packing(const awake_set *set)
{
    enum { SAMPLES = 32 };
    int balance = 0;
    for (uint32_t i = 0; i < set->count; i += set->count / SAMPLES + 1) {
        short_vec ignored[2];
        balance += fits(pack_place(&set->places[i], &set->next_places[i], ignored)) ? 1 : -1;
    }
    return balance > 0;
}

typedef ARRAY(place) place_array;

typedef struct pack_job {
    const awake_set *set;
    const undo_frame *frame;
    atomic_bool has_long_moves;
} pack_job;

static void pack_places(void *context, unsigned part, size_t from, size_t until)
{
    (void)part;
    pack_job *job = context;
    const place *before = job->set->places;
    const place *after = job->set->next_places;
    short_vec *moves = job->frame->moves;
    short_vec *remainders = job->frame->remainders;
    unsigned_quad all = {0};
#pragma GCC unroll 4
    for (size_t i = from; i < until; i++) {
        short_vec packed[2];
        all |= pack_place(&before[i], &after[i], packed);
        moves[i] = packed[0];
        if (remainders)
            remainders[i] = packed[1];
    }
    if (!fits(all))
        job->has_long_moves = true;
}

static void keep_long_moves(const awake_set *set, short_vec *moves, place_array *whole)
{
    for (size_t i = 0; i < set->count; i++) {
        if (!fits(pack_place(&set->places[i], &set->next_places[i], (short_vec[2]){0}))) {
            moves[i].x = INT16_MIN;
            array_add(whole, set->places[i]);
        }
    }
}

bool undo_keep_places(undo_ring *ring, const awake_set *set, const collide_workers *workers,
                      unsigned parts)
{
    undo_frame *frame = undo_pending(ring);
    if (undo_window(ring) == 0 || set->count == 0)
        return true;
    if (!(frame->awake = share_slots(ring, set)))
        return false;

    place_array whole = {.memory = &frame->memory.memory};
    const size_t count = set->count;
    if (!is_worth_packing(set)) {
        (void)array_append(&whole, set->places, count);
    } else if ((frame->moves = arena_take(&frame->memory, ring->is_for_queries ? count : 2 * count,
                                          sizeof *frame->moves))) {
        frame->remainders = ring->is_for_queries ? NULL : frame->moves + count;
        pack_job job = {set, frame, false};
        parallel_for(workers, parts, count, pack_places, &job);
        if (job.has_long_moves)
            keep_long_moves(set, frame->moves, &whole);
    }
    frame->whole = whole.items;
    return !frame->memory.memory.failed;
}
