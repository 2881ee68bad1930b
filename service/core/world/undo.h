/* The undo ring: one frame for each recent tick, with what that tick replaced. It serves the
 * rollback of a pending tick, rewinding, and queries into the past. A frame costs what its tick
 * changed. */
#ifndef CORE_WORLD_UNDO_H
#define CORE_WORLD_UNDO_H

#include "proto/model/fields.h"
#include "service/core/world/awake.h"
#include "service/core/world/contacts.h"

/* What an edit did, beside the collide_field bits. */
enum {
    EDIT_FIELDS = (1 << MAX_BODY_FIELDS) - 1,
    EDIT_CELLS = 1 << MAX_BODY_FIELDS,
    EDIT_SHIFTED = EDIT_CELLS << 1,  /* an ancestor was teleported */
    EDIT_ORPHANED = EDIT_CELLS << 2, /* it was spawned as the child of a body that does not exist */
};

/* A body as it was until a tick edited it. It holds a reference to its definition. */
typedef struct old_version {
    uint64_t id;
    place place;
    definition *def;
    uint32_t flags;
    own_fields own;
} old_version;

typedef struct edit {
    uint32_t slot;
    uint32_t version; /* in the frame's `versions`; NO_INDEX for a new body */
    uint32_t what;
    uint32_t batch; /* the last that set it, from 1 */
} edit;

typedef struct cell_change {
    map_cells *cells; /* a reference */
    uint32_t slot, index;
    uint8_t before, after;
} cell_change;

/* A body's own fields before a collision or a push changed them. */
typedef struct old_fields {
    uint32_t slot;
    own_fields own;
} old_fields;

/* The slot at each index of the awake set, or NO_INDEX. Frames share it while it stays the same. */
typedef struct slot_list {
    uint32_t references, count;
    uint64_t layout;
    uint32_t slots[];
} slot_list;

typedef struct short_vec {
    int16_t x, y;
} short_vec;

typedef struct undo_frame {
    arena memory;        /* holds its arrays, but for `awake` and the ring's `pending_memory` */
    uint64_t hash;       /* of the state before the tick */
    uint64_t place_hash; /* the awake set's, before the tick moved its members */
    ARRAY(edit) edits;
    ARRAY(old_version) versions;
    ARRAY(cell_change) cells;

    /* Only a rollback reads these five. */
    ARRAY(old_fields) fields;
    index_array trapped; /* the world's, before the tick */
    id_array begun;      /* the contacts' keys, rising, as in the next two */
    contact_array ended;
    transient_array transients; /* those before the tick */

    /* The places before the tick, after its edits. They are kept only if there is a rewind window,
     * since a pending tick's are still in the awake set. */
    slot_list *awake;
    short_vec *moves;      /* of each index, or x is INT16_MIN; NULL if too few would fit */
    short_vec *remainders; /* beside `moves`; NULL in a ring that is only for queries */
    place *whole;          /* in order, for each index that is not in `moves` */
    ARRAY(collide_knot) knots;
} undo_frame;

typedef struct undo_ring {
    ARRAY(undo_frame) frames; /* one more than the window; its count is its size */
    uint32_t pending;         /* the frame of the tick that is being made */
    uint32_t held;            /* committed frames */
    size_t places_held;

    /* A ring that is only for queries drops what only a rollback reads at each commit. */
    bool is_for_queries;
    arena pending_memory; /* holds that until then */

    const collide_allocator *allocator;
    definitions *definitions;
} undo_ring;

void undo_init(undo_ring *ring, heap_source *heap, definitions *defs);
void undo_free(undo_ring *ring);

static inline undo_frame *undo_pending(const undo_ring *ring)
{
    return &ring->frames.items[ring->pending];
}

/* An age of 0 is the pending frame, and 1 the last that was committed. */
static inline undo_frame *undo_frame_aged(const undo_ring *ring, uint32_t age)
{
    return &ring->frames.items[(ring->pending + ring->frames.count - age) % ring->frames.count];
}

static inline uint32_t undo_window(const undo_ring *ring)
{
    return ring->frames.count > 0 ? (uint32_t)ring->frames.count - 1 : 0;
}

/* Readies the pending frame. Other settings forget the past. False if memory is short. */
bool undo_begin(undo_ring *ring, uint32_t window, bool is_for_queries, uint64_t hash);
/* Empties the pending frame. */
void undo_discard(undo_ring *ring);
/* Keeps the pending frame, and drops the oldest if there are now too many. */
void undo_commit(undo_ring *ring);
/* Makes the last committed frame the pending one again. */
undo_frame *undo_reopen(undo_ring *ring);
/* Drops every committed frame. */
void undo_forget(undo_ring *ring);

/* Before the awake set's places are swapped. False if memory is short. */
bool undo_keep_places(undo_ring *ring, const awake_set *set, const collide_workers *workers,
                      unsigned parts);

/* Steps through a frame's places, from index 0. */
typedef struct place_reader {
    const short_vec *moves, *remainders;
    const place *whole;
} place_reader;

/* The place that the next index had before the tick, given where the tick left it. With no
 * `remainders`, only its position counts. */
static inline place place_before(place_reader *reader, vec2 after)
{
    const short_vec *move = reader->moves ? reader->moves++ : NULL;
    const short_vec left = reader->remainders ? *reader->remainders++ : (short_vec){0, 0};
    if (!move || move->x == INT16_MIN)
        return *reader->whole++;
    return (place){{after.x - move->x, after.y - move->y}, {left.x, left.y}};
}

/* As the last tick left it, or NULL if it is new. */
static inline const old_version *version_before(const undo_frame *frame, const edit *e)
{
    return e->version == NO_INDEX ? NULL : &frame->versions.items[e->version];
}

#endif
