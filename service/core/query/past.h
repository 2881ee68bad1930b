/* The last few ticks, kept so that a query can see them at about the price of the present.
 *
 * At any recent tick a body was in exactly one of three places: the frame of the next tick, if it
 * flew in that; a stay that has since ended; or where it still rests in the world's own hashes.
 * So a tick adds only what moved, and a frame is indexed when it is first asked about. */
#ifndef CORE_QUERY_PAST_H
#define CORE_QUERY_PAST_H

#include "service/core/index/strips.h"
#include "service/core/state/journal.h"

typedef struct flight {
    uint32_t slot;
    uint32_t first_knot; /* or NONE */
    vec from, to;
} flight;

/* A body as it was until the frame's tick changed or despawned it. */
typedef struct likeness {
    uint32_t slot;
    uint64_t id;
    traits traits;
    details details;
} likeness;

typedef struct frame {
    ARRAY(flight) flights;
    ARRAY(collide_knot) knots;
    ARRAY(likeness) retired; /* by slot */
    ARRAY(cell_change) cells;
    index_list stays; /* those that its tick ended */
    strips index;
    cells giants; /* the flights too large for the strips */
    bool indexed;
} frame;

typedef struct stay {
    uint32_t slot;
    vec pos;
    uint64_t from, until; /* ticks; the second is not included */
} stay;

/* A zeroed one is empty. */
typedef struct past {
    ARRAY(frame) frames; /* a ring, with one empty for the next tick; `count` is its size */
    uint32_t held;       /* frames, ending with the world's tick */
    size_t flights;
    ARRAY(stay) stays;
    index_list free_stays;
    cells stay_index;
} past;

static inline frame *past_frame(const past *p, uint64_t tick)
{
    return &p->frames.items[tick % p->frames.count];
}

typedef struct frame_size {
    size_t flights, knots, retired, cells, stays;
} frame_size;

/* Makes room for a tick's frame, after which filling it cannot fail. */
bool past_reserve(past *p, uint64_t tick, uint32_t window, frame_size size);
void past_add_stay(past *p, frame *f, stay ended, rect box);
void frame_retire(frame *f, uint32_t slot, uint64_t id, const saved_body *saved);
void frame_keep_cells(frame *f, const journal *j);
void past_close(past *p, uint64_t tick);

/* Drops the oldest frames of a past that has grown too large. */
void past_trim(past *p, uint64_t tick);

/* How many ticks back it reaches, or will once a reserved frame is closed. */
static inline uint32_t past_depth(const past *p, bool with_next)
{
    return p->held + (with_next && p->held + 1 < p->frames.count);
}

/* Forgets every tick. */
void past_clear(past *p);
void past_free(past *p);
void frame_free(frame *f);

/* How the body in a slot looked at `tick`, or NULL if it looks so still. */
const likeness *past_likeness(const past *p, const bodies *b, uint32_t slot, uint64_t tick);

/* Puts every map's cells back or forward from one tick to another. */
void past_wind_cells(const past *p, uint64_t from, uint64_t to);

#endif
