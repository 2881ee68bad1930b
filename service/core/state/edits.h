/* Step 1 of a tick: expiry, and then each batch's despawn, spawn and set. */
#ifndef CORE_STATE_EDITS_H
#define CORE_STATE_EDITS_H

#include "service/core/index/sort.h"
#include "service/core/state/journal.h"

typedef ARRAY(uint64_t) id_list;

/* Room to sort in. Fill `keys`, then call sorter_sort. */
typedef struct sorter {
    ARRAY(sort_key) keys, spare;
} sorter;

static inline bool sorter_start(sorter *s, size_t count)
{
    s->keys.count = 0;
    return array_reserve(&s->keys, count) && array_reserve(&s->spare, count);
}

static inline void sorter_free(sorter *s)
{
    array_free(&s->keys);
    array_free(&s->spare);
}

static inline void sorter_add(sorter *s, uint64_t first, uint64_t second, size_t item)
{
    s->keys.items[s->keys.count++] = (sort_key){first, second, (uint32_t)item};
}

static inline const sort_key *sorter_sort(sorter *s)
{
    sort_keys(s->keys.items, s->spare.items, s->keys.count);
    return s->keys.items;
}

typedef struct editor {
    bodies *bodies;
    journal *journal;
    sorter *sorter;
    uint64_t tick; /* the last one made */
    uint32_t precision;
    id_list skipped;
    index_list slots;
    ARRAY(vec) kept_places;
} editor;

static inline void editor_free(editor *e)
{
    array_free(&e->skipped);
    array_free(&e->slots);
    array_free(&e->kept_places);
}

/* After a refusal, undo the journal. */
collide_status edits_apply(editor *e, const collide_batch *batches, size_t count,
                           collide_error *error);

/* Spawns saved bodies, whose `ttl` counts from the editor's tick. */
collide_status edits_load(editor *e, collide_bodies saved, collide_error *error);

#endif
