/* The awake set: the bodies that the next tick looks at, with one array for each field.
 *
 * A body keeps its index until the set is next sorted by place, which keeps neighbours close in
 * memory. An index whose `flags` are 0 is not a member: it is vacant, or its body has just been
 * despawned, or it is lent for one tick to a sleeping neighbour.
 *
 * Being awake never changes a result. It only costs time. */
#ifndef CORE_WORLD_AWAKE_H
#define CORE_WORLD_AWAKE_H

#include "proto/base/arena.h"
#include "service/core/world/bodies.h"

typedef struct order_change {
    uint64_t id;
    uint32_t index; /* NO_INDEX if it has left */
} order_change;

typedef struct awake_set {
    uint32_t count, capacity; /* of indexes, the vacant ones included */
    uint32_t *slots;          /* NO_INDEX where it is vacant */
    uint32_t *flags;
    uint32_t *edits; /* its entry in the pending tick's edits; a stale value is told by its slot */
    uint64_t *ids;
    const definition **definitions;
    place *places;      /* as the last tick left them */
    place *next_places; /* a tick fills these, and then the two are swapped */

    /* Copies of the members' own, to be read in order, and zero for those that have none. NULL
     * until some body has had one. */
    collide_velocity *velocities;

    uint32_t *vacant;
    uint32_t vacant_count;

    /* The members by rising id, once awake_order() has applied the changes. */
    uint64_t *ordered_ids;
    uint32_t *ordered_indexes;
    uint32_t ordered_count;
    ARRAY(order_change) changes;
    bool order_is_lost; /* it must be made afresh */

    uint64_t place_hash; /* the members' part of the state hash that comes from their places */
    uint64_t layout;     /* rises whenever a member comes, goes or changes index */
    uint64_t sorted_at;  /* the tick of the last sort by place */
    void *block;         /* that holds all the arrays */
} awake_set;

void awake_init(awake_set *set, memory_source *memory);
void awake_free(awake_set *set);

static inline uint32_t awake_room(const awake_set *set)
{
    return set->capacity - set->count + set->vacant_count;
}

/* Makes room for this many more indexes. The arrays may move. */
bool awake_reserve(awake_set *set, size_t more);

/* Call it before any body is given a velocity. The arrays may move. */
bool awake_reserve_velocities(awake_set *set);

/* Gives a body an index, where it is not yet a member. There must be room. */
uint32_t awake_take_index(awake_set *set, body_table *all, uint32_t slot);
/* Takes the index back, and leaves the body its place. */
void awake_vacate(awake_set *set, body_table *all, uint32_t index);

/* Notes that a member has come, or with NO_INDEX that it has gone. */
void awake_note_change(awake_set *set, uint64_t id, uint32_t index);

/* Brings the order by id up to date. False if memory is short. */
bool awake_order(awake_set *set, arena *scratch);

/* Between ticks: now and then it sorts by place, closes the gaps and gives back spare room. */
void awake_tidy(awake_set *set, body_table *all, uint64_t tick, arena *scratch);

/* Works out `place_hash` afresh. */
void awake_rehash(awake_set *set);

static inline void awake_swap_places(awake_set *set)
{
    place *spare = set->places;
    set->places = set->next_places;
    set->next_places = spare;
}

#endif
