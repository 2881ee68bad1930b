/* The world at one moment, now or in the recent past, as queries see it.
 *
 * A view has an entry for each awake body, and for each body that the undo frames since its moment
 * have changed. Those are indexed afresh. Every other body is where the world's own grids have it.
 * A view only winds backward, and one index serves a whole span of ticks.
 *
 * A narrow view serves one mask. It indexes every body that the mask lets in and no other, so a
 * search for a few players need not go through a crowd. */
#ifndef CORE_QUERY_VIEW_H
#define CORE_QUERY_VIEW_H

#include "service/core/broadphase/sweep_and_prune.h"
#include "service/core/world/world.h"

enum { MAX_VIEW_SPAN = 16 };
#define ALL_LAYERS UINT32_MAX

typedef struct view_entry {
    const definition *def; /* NULL if the slot had no tangible body then */
    uint64_t id;
    vec2 pos;
    vec2 next_pos; /* one tick later, if `moved_at` is that tick's age */
    uint32_t slot;
    uint32_t moved_at;
} view_entry;

typedef ARRAY(view_entry) view_entry_array;

/* Ticks are counted by age: 0 is the world's own. */
typedef struct view {
    const world_state *world;
    arena memory, scratch;
    bool is_valid;
    bool is_narrow;
    uint32_t mask;           /* ALL_LAYERS unless it is narrow */
    index_array members;     /* if it is narrow: the slots that the mask lets in at present */
    uint32_t age;            /* that the entries show */
    uint32_t newest, oldest; /* that the index serves */
    view_entry_array entries;
    view_entry_array at_newest; /* a copy, to start the span again from */
    index_array entry_of;       /* by slot; a stale value is told by its entry's slot */

    sap index;
    hash_grid oversize;
    unsigned taller;
    index_array found;
} view;

void view_init(view *v, world_state *w);
void view_free(view *v);

/* Readies it for ages from `newest` to `oldest`, which span less than MAX_VIEW_SPAN. False if
 * memory is short, as for the others. */
bool view_prepare(view *v, uint32_t newest, uint32_t oldest);

/* Goes to an age within that span. */
bool view_seek(view *v, uint32_t age);

/* The undo frame of the tick that ended this many ticks ago. */
static inline const undo_frame *frame_of_age(const world_state *w, uint32_t age)
{
    return undo_frame_aged(&w->undo, age + !w->is_pending);
}

/* A body that a search came across. */
typedef struct seen_body {
    uint64_t id;
    collider shape;
} seen_body;

typedef struct view_search {
    int32_t time; /* millionths into the next tick */
    uint32_t mask;
    collide_ids ignored; /* rising */
    bool (*handle)(void *context, const seen_body *seen);
    void *context;
    size_t looked_at, masked_out; /* bodies; both are added to */
} view_search;

/* Hands over each body that the mask lets in, that is not ignored, and that the sweep may meet. It
 * stops and returns false if the handler does. */
bool view_find(view *v, const swept_aabb *area, view_search *search);

#endif
