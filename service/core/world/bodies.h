/* Every body, by slot and by id. A body keeps one slot for life, and no result depends on which. */
#ifndef CORE_WORLD_BODIES_H
#define CORE_WORLD_BODIES_H

#include "service/core/world/filter.h"

/* What most ticks change of a body that moves. `pos` is in world coordinates. */
typedef struct place {
    vec2 pos, remainder;
} place;

typedef struct body {
    uint64_t id;
    place place;     /* while it is asleep; the awake set holds it otherwise */
    definition *def; /* NULL in a free slot */
    uint32_t flags;
    uint32_t extra; /* in `extras`, or NO_INDEX */
    uint32_t awake; /* its index in the awake set, or NO_INDEX; in a free slot, the next free one */
    uint32_t proxy; /* in the hash grid of barriers or of sleeping bodies, or NO_INDEX */
} body;

#define IMMORTAL UINT64_MAX

/* The fields of a body's own that most bodies leave at their defaults. */
typedef struct own_fields {
    collide_velocity velocity;
    vec2 push_remainder;
    vec2 relative; /* its `pos`, if it is a child */
    uint64_t last_tick;
    uint32_t parent; /* a slot, or NO_INDEX */
} own_fields;

typedef struct body_extra {
    own_fields own;
    uint32_t first_child, next_sibling,
        previous_sibling; /* a free one's next_sibling is the next */
    uint32_t expiry_index;
} body_extra;

extern const body_extra NO_EXTRA;

typedef struct body_table {
    ARRAY(body) slots;
    uint32_t first_free_slot, held; /* `held` counts the slots that are not free */
    ARRAY(body_extra) extras;
    uint32_t first_free_extra, extras_held;
    definitions definitions;

    /* These cover the living, and are kept by bodies_register and bodies_unregister. */
    uint32_t count;
    index_array by_id;  /* slots, by linear probing; its count is its size */
    index_array expiry; /* slots, as a binary heap on last_tick */
} body_table;

void bodies_init(body_table *all, memory_source *memory);
void bodies_free(body_table *all);

static inline body *body_at(const body_table *all, uint32_t slot)
{
    return &all->slots.items[slot];
}

static inline const body_extra *extra_of(const body_table *all, uint32_t slot)
{
    uint32_t extra = body_at(all, slot)->extra;
    return extra == NO_INDEX ? &NO_EXTRA : &all->extras.items[extra];
}

static inline filter filter_with(const body_table *all, uint32_t slot, const definition *def,
                                 uint32_t flags)
{
    return (filter){flags,     def->layer,
                    def->mask, def->group,
                    slot,      flags & IS_CHILD ? extra_of(all, slot)->own.parent : NO_INDEX};
}

static inline filter filter_of(const body_table *all, uint32_t slot)
{
    return filter_with(all, slot, body_at(all, slot)->def, body_at(all, slot)->flags);
}

/* Whether the rules let the two block, push or touch. */
static inline bool bodies_may_meet(const body_table *all, uint32_t one, uint32_t other)
{
    return filter_pair(filter_of(all, one), filter_of(all, other)) == COLLIDE_FILTER_NONE;
}

/* Makes room for so many more, after which taking them cannot fail. */
bool bodies_reserve_extras(body_table *all, size_t more);

/* A dead body, with no definition yet. */
uint32_t bodies_take_slot(body_table *all, uint64_t id);
void bodies_free_slot(body_table *all, uint32_t slot);

/* The body's extra, which it then keeps for life. */
body_extra *bodies_own_extra(body_table *all, uint32_t slot);

/* Stores the fields, in an extra if they need one, and sets the flags that follow from them. */
void bodies_set_own(body_table *all, uint32_t slot, const own_fields *own);

/* The ancestor that has no parent, which may be the body itself. */
static inline uint32_t family_head(const body_table *all, uint32_t slot)
{
    while (body_at(all, slot)->flags & IS_CHILD)
        slot = extra_of(all, slot)->own.parent;
    return slot;
}

/* ---- registry.c ---- */

/* A body is taken out of the look-ups by id, expiry and parent, changed, and put back. Its parent
 * must have an extra. */
void bodies_register(body_table *all, uint32_t slot);
void bodies_unregister(body_table *all, uint32_t slot);

/* Makes room for so many more bodies, after which taking and registering them cannot fail. */
bool bodies_reserve(body_table *all, size_t more);

/* The slot of a living body, or NO_INDEX. */
uint32_t bodies_find(const body_table *all, uint64_t id);

/* Appends the bodies whose last tick is before this one. */
bool bodies_expired(const body_table *all, uint64_t tick, index_array *slots);

#endif
