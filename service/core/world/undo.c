#include "service/core/world/undo.h"

void undo_init(undo_ring *ring, heap_source *heap, definitions *defs)
{
    *ring = (undo_ring){
        .frames.memory = &heap->memory, .allocator = &heap->allocator, .definitions = defs};
}

static size_t slot_list_size(uint32_t count)
{
    return sizeof(slot_list) + count * sizeof(uint32_t);
}
static size_t places_in(const undo_frame *frame)
{
    return frame->awake ? frame->awake->count : 0;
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
    *frame =
        (undo_frame){frame->memory,          .edits.memory = memory,  .versions.memory = memory,
                     .cells.memory = memory, .fields.memory = memory, .trapped.memory = memory,
                     .begun.memory = memory, .ended.memory = memory,  .transients.memory = memory,
                     .knots.memory = memory};
}

void undo_free(undo_ring *ring)
{
    for (size_t i = 0; i < ring->frames.count; i++) {
        empty_frame(ring, &ring->frames.items[i]);
        arena_free(&ring->frames.items[i].memory);
    }
    array_free(&ring->frames);
    ring->pending = ring->held = 0;
    ring->places_held = 0;
}

bool undo_begin(undo_ring *ring, uint32_t window, uint64_t hash)
{
    size_t size = (size_t)window + 1;
    if (ring->frames.count != size) {
        undo_free(ring);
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

/* False if it does not fit. The difference wraps, and a move that long is never taken for short. */
static inline bool pack_place(const place *before, const place *after, packed_place *packed)
{
    typedef uint32_t unsigned_quad __attribute__((vector_size(16)));
    typedef int16_t shorts __attribute__((vector_size(8)));
    quad was = quad_load(before);
    quad values = __builtin_shufflevector(
        (quad)((unsigned_quad)quad_load(after) - (unsigned_quad)was), was, 0, 1, 6, 7);
    bool fits = quad_signs((values > INT16_MAX) |
                           (values < (quad){-INT16_MAX, INT16_MIN, INT16_MIN, INT16_MIN})) == 0;
    shorts narrow = __builtin_convertvector(values, shorts);
    memcpy(packed, &narrow, sizeof *packed);
    return fits;
}

/* Judges by a sample, since either form is right. */
static bool is_worth_packing(const awake_set *set)
{
    enum { SAMPLES = 32 };
    int balance = 0;
    for (uint32_t i = 0; i < set->count; i += set->count / SAMPLES + 1) {
        packed_place ignored;
        balance += pack_place(&set->places[i], &set->next_places[i], &ignored) ? 1 : -1;
    }
    return balance > 0;
}

bool undo_keep_places(undo_ring *ring, const awake_set *set)
{
    undo_frame *frame = undo_pending(ring);
    if (undo_window(ring) == 0 || set->count == 0)
        return true;
    if (!(frame->awake = share_slots(ring, set)))
        return false;

    ARRAY(place) whole = {.memory = &frame->memory.memory};
    if (!is_worth_packing(set)) {
        (void)array_append(&whole, set->places, set->count);
    } else if ((frame->packed = arena_take(&frame->memory, set->count, sizeof *frame->packed))) {
        const place *before = set->places;
        const place *after = set->next_places;
        for (packed_place *packed = frame->packed, *end = packed + set->count; packed < end;
             packed++, before++) {
            if (!pack_place(before, after++, packed)) {
                packed->move_x = INT16_MIN;
                array_add(&whole, *before);
            }
        }
    }
    frame->whole = whole.items;
    return !frame->memory.memory.failed;
}
