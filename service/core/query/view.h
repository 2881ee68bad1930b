/* The world at one moment, now or in the recent past, as queries see it.
 *
 * A view has an entry for each awake body, and for each body that the undo frames since its moment
 * have changed. Those are indexed afresh. Every other body is where the world's own grids have it.
 * A view winds backward once through a span of ticks, and notes what it replaces on the way. One
 * index serves the whole span, and only the bodies that a search finds are brought forward again.
 *
 * A narrow view serves one mask. It indexes every body that the mask lets in and no other, so a
 * search for a few players need not go through a crowd. */
#ifndef CORE_QUERY_VIEW_H
#define CORE_QUERY_VIEW_H

#include "proto/model/ids.h"
#include "service/core/broadphase/sweep_and_prune.h"
#include "service/core/world/world.h"

enum { MAX_VIEW_SPAN = 16 };
#define ALL_LAYERS UINT32_MAX

/* A slot as it was at the age that the view has been wound to. */
typedef struct view_entry {
    const definition *def; /* NULL if the slot had no tangible body then */
    uint64_t id;
    vec2 pos;
    uint32_t slot;
    uint32_t last_move, last_edit; /* the last that were taken back in the span, or NO_INDEX */
} view_entry;

/* What an entry held until it was wound back to an age. Each links to the one before it. */
typedef struct undone_move {
    vec2 pos;
    uint32_t earlier;
    uint32_t when; /* twice the age, plus IS_SWEPT unless it was only edited */
} undone_move;

enum { IS_SWEPT = 1 };

typedef struct undone_edit {
    const definition *def;
    uint64_t id;
    uint32_t earlier, age;
} undone_edit;

typedef ARRAY(view_entry) view_entry_array;

/* Ticks are counted by age: 0 is the world's own. */
typedef struct view {
    const world_state *world;
    arena memory, scratch;
    bool is_valid;
    bool is_narrow;
    uint32_t mask;           /* ALL_LAYERS unless it is narrow */
    index_array members;     /* if it is narrow: the slots that the mask lets in at present */
    uint32_t age;            /* that searches see, which the caller sets */
    uint32_t newest, oldest; /* that the index serves; the entries show the second */
    view_entry_array entries;
    struct {
        undone_move *items; /* in `memory`, as are the edits */
        size_t count;
    } moves;
    struct {
        undone_edit *items;
        size_t count;
    } edits;
    index_array entry_of; /* by slot; a stale value is told by its entry's slot */

    sap index;
    hash_grid oversize;
    unsigned taller;
    index_array found;
} view;

void view_init(view *v, world_state *w);
void view_free(view *v);

/* Readies it for ages from `newest` to `oldest`, which span less than MAX_VIEW_SPAN. False if
 * memory is short. */
bool view_prepare(view *v, uint32_t newest, uint32_t oldest);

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

/* ---- For view.c and view_search.c ---- */

static inline bool lets_in(uint32_t mask, const definition *def)
{
    return def && def->layer & mask;
}

static inline view_entry *find_entry(const view *v, uint32_t slot)
{
    uint32_t at = slot < v->entry_of.count ? v->entry_of.items[slot] : NO_INDEX;
    return at < v->entries.count && v->entries.items[at].slot == slot ? &v->entries.items[at]
                                                                      : NULL;
}

static inline const collide_knot *knots_of(const undo_frame *frame, uint64_t id, size_t *count)
{
    const collide_knot *first;
    *count =
        items_between(&first, frame->knots.items, frame->knots.count, sizeof *first, id, id + 1);
    return first;
}

#endif
