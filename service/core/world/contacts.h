/* The open contacts.
 *
 * Those that a tick may have to look at are in one sorted array, which the tick merges with the
 * contacts that it finds. The others rest in a list for each of their two bodies, and cost nothing
 * until one of those wakes. */
#ifndef CORE_WORLD_CONTACTS_H
#define CORE_WORLD_CONTACTS_H

#include "proto/base/array.h"
#include "proto/base/sort.h"
#include "service/core/world/bodies.h"

/* A contact's key is its two slots, multiplied by an odd number. So keys are evenly spread, and can
 * be turned back into slots. */
static inline uint64_t contact_key(uint32_t one, uint32_t other)
{
    uint32_t low = one < other ? one : other;
    return ((uint64_t)low << 32 | (one ^ other ^ low)) * UINT64_C(0x9e3779b97f4a7c15);
}

typedef struct slot_pair {
    uint32_t a, b;
} slot_pair;

static inline slot_pair contact_slots(uint64_t key)
{
    uint64_t slots = key * UINT64_C(0xf1de83e19937733d);
    return (slot_pair){(uint32_t)(slots >> 32), (uint32_t)slots};
}

/* The slot by which to wake a resting contact: not a barrier's, as that may have very many. */
static inline uint32_t contact_lesser_slot(const body_table *all, uint64_t key)
{
    const slot_pair slots = contact_slots(key);
    return body_at(all, slots.a)->flags & IS_BARRIER ? slots.b : slots.a;
}

/* Its `value` is the tick of its begin. */
typedef hashed_key contact;
typedef ARRAY(contact) contact_array;

/* Fills in the ids, `since` and the layers, and zeroes the rest. Returns the slots, lower id first.
 */
static inline slot_pair contact_describe(const body_table *all, contact c, collide_contact *told)
{
    slot_pair slots = contact_slots(c.key);
    uint32_t swap =
        (slots.a ^ slots.b) & -(uint32_t)(body_at(all, slots.a)->id > body_at(all, slots.b)->id);
    const body *a = body_at(all, slots.a ^ swap);
    const body *b = body_at(all, slots.b ^ swap);
    *told = (collide_contact){a->id, b->id, c.value, .layers = {a->def->layer, b->def->layer}};
    return (slot_pair){slots.a ^ swap, slots.b ^ swap};
}

/* A contact that was over by the end of the last tick, and how it looked at its first touch. */
typedef struct transient {
    uint64_t key;
    vec2 normal;
    uint32_t depth;
} transient;

typedef ARRAY(transient) transient_array;

typedef struct resting_contact {
    uint32_t slot[2]; /* NO_INDEX in a free record, whose next[0] is the next free one */
    uint32_t next[2], previous[2];
    uint64_t since;
} resting_contact;

typedef struct contact_table {
    contact_array awake, spare; /* by key; a tick fills the second, and then they are swapped */
    transient_array transients; /* by key; their contacts are all in `awake` */
    ARRAY(resting_contact) resting;
    uint32_t first_free, resting_count;
    index_array first_resting; /* by slot; those past its count have none */
} contact_table;

void contacts_init(contact_table *all, memory_source *memory);
void contacts_free(contact_table *all);

static inline size_t contacts_count(const contact_table *all)
{
    return all->awake.count + all->resting_count;
}

static inline bool has_resting_contacts(const contact_table *all, uint32_t slot)
{
    return slot < all->first_resting.count && all->first_resting.items[slot] != NO_INDEX;
}

/* It walks the resting contacts of `one`, so that should be the body with fewer. */
bool contact_is_open(const contact_table *all, uint32_t one, uint32_t other);

/* Writes every one, in no order. */
void contacts_list(const contact_table *all, contact *list);

/* NULL unless that contact is transient. */
const transient *contact_transient(const contact_table *all, uint64_t key);

/* If it is, this fills in `brief`, the normal and the depth, and returns true. */
bool contact_describe_transient(const contact_table *all, uint64_t key, collide_contact *told);

/* Moves the resting contacts of these bodies into `awake`. False if memory is short. */
bool contacts_wake(contact_table *all, const uint32_t *slots, size_t count);

/* Makes room for this many more to rest, among so many slots. */
bool contacts_reserve_resting(contact_table *all, size_t more, size_t slots);
void contacts_add_resting(contact_table *all, contact c);

static inline void contacts_swap(contact_table *all)
{
    contact_array spare = all->awake;
    all->awake = all->spare;
    all->spare = spare;
}

/* Between ticks: gives back room that a pile needed. */
void contacts_trim(contact_table *all);

#endif
