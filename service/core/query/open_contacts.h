/* Listing the open contacts, each with its normal and depth. */
#ifndef CORE_QUERY_OPEN_CONTACTS_H
#define CORE_QUERY_OPEN_CONTACTS_H

#include "service/core/world/world.h"

/* A contact with a map or a compound is costly to measure, so the answer is kept. */
typedef struct measurement {
    uint64_t a, b;
    uint64_t stamp, near_stamp; /* with all the cells of maps, and with those that count */
    vec2 normal;
    uint32_t depth;
} measurement;

typedef struct contact_lister {
    ARRAY(collide_contact) list;
    ARRAY(measurement) known; /* by ids */
    size_t measured;          /* of those, afresh for the last list */
} contact_lister;

void contact_lister_init(contact_lister *lister, memory_source *memory);
void contact_lister_free(contact_lister *lister);

/* By ids. False if memory is short. */
bool contact_lister_list(contact_lister *lister, const world_state *w, arena *scratch,
                         collide_contacts *open);

/* Between ticks: gives back room that a pile needed. The last list is no longer valid. */
void contact_lister_trim(contact_lister *lister, const world_state *w);

#endif
