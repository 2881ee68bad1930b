/* The open contacts, found by their two bodies' slots or listed for one body. */
#ifndef CORE_STATE_CONTACTS_H
#define CORE_STATE_CONTACTS_H

#include "service/core/state/bodies.h"

/* How a contact looked at its first touch, if that was over by the end of the tick. */
typedef struct brush {
    vec normal;
    uint32_t depth;
    bool brief;
} brush;

static const brush NO_BRUSH;

typedef struct contact {
    uint32_t slot[2]; /* the lower id first; NONE in a free record */
    uint32_t next[2], previous[2];
    uint64_t since;
    brush brush;
} contact;

typedef struct contact_key {
    uint32_t low, high; /* slots */
    uint32_t contact;   /* NONE in an empty place */
} contact_key;

/* What a tick reads and writes of a contact that just goes on, kept small for the cache. */
typedef struct contact_mark {
    uint32_t seen : 30; /* the attempt that last kept or ended it */
    uint32_t brief : 1;
    uint32_t ended : 1; /* it is removed when the tick is committed */
} contact_mark;

/* A zeroed one is empty. */
typedef struct contacts {
    ARRAY(contact) records;
    ARRAY(contact_mark) marks;
    index_list free_records;
    contact_key *table;
    unsigned table_bits;
    size_t count;
} contacts;

static inline size_t contact_place(const contacts *c, uint32_t low, uint32_t high)
{
    return ((uint64_t)low << 32 | high) * UINT64_C(0x9e3779b97f4a7c15) >> (64 - c->table_bits);
}

static inline void contacts_prefetch(const contacts *c, uint32_t one, uint32_t other)
{
    uint32_t low = one < other ? one : other;
    __builtin_prefetch(&c->table[contact_place(c, low, one ^ other ^ low)]);
}

static inline uint32_t contacts_find(const contacts *c, uint32_t one, uint32_t other)
{
    uint32_t low = one < other ? one : other;
    uint32_t high = one ^ other ^ low;
    size_t mask = ((size_t)1 << c->table_bits) - 1;
    for (size_t at = contact_place(c, low, high);; at = (at + 1) & mask) {
        const contact_key *key = &c->table[at];
        if (((key->low == low) & (key->high == high)) | (key->contact == NONE))
            return key->contact;
    }
}

static inline uint32_t contact_after(const contacts *c, uint32_t number, uint32_t slot)
{
    const contact *record = &c->records.items[number];
    return record->next[record->slot[1] == slot];
}

/* Makes sure of room for this many more, after which adding cannot fail. */
bool contacts_reserve(contacts *c, size_t more);
uint32_t contacts_add(contacts *c, bodies *b, uint32_t lower, uint32_t higher, uint64_t since,
                      const brush *first);
void contacts_remove(contacts *c, bodies *b, const index_list *numbers);
void contacts_free(contacts *c);

#endif
