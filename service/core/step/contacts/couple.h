/* Two bodies that may be in contact, and when they first touched in this tick. */
#ifndef CORE_STEP_CONTACTS_COUPLE_H
#define CORE_STEP_CONTACTS_COUPLE_H

#include "service/core/geometry/contact.h"
#include "service/core/step/state/step.h"

/* A body, and either its partner in a pair or a barrier that stands still. Only the other may be
 * one-way. */
typedef struct couple {
    const pair *pair;    /* NULL with a barrier */
    uint32_t own, other; /* indexes; `other` is NO_INDEX for the barrier */
    uint32_t own_slot, other_slot;
    bool by_area;
    moving_collider of_own, of_other; /* as the tick ends; the paths are filled in when needed */
} couple;

/* These two return false if the other does not exist for the body. */
bool couple_of_pair(const step *s, const pair *p, couple *c);
bool couple_with_barrier(const step *s, uint32_t index, uint32_t slot, couple *c);

static inline bool couple_is_touching(const couple *c)
{
    return colliders_in_contact(&c->of_own.shape, &c->of_other.shape, c->by_area);
}

/* The normal points at `own`. */
typedef struct touch {
    double time;
    penetration at;
} touch;

/* What a couple's contact has been in this tick. The caller fills in the first two. */
typedef struct finding {
    bool touching;    /* as the tick ends */
    bool was_lasting; /* it is open, and was not transient */
    bool has_first;   /* they came to touch during the tick */
    uint32_t own, other;
    touch first;
    penetration at; /* as its event reports it, if they touch or have touched */
} finding;

void examine_couple(const step *s, couple *c, finding *found);

/* The same for two boxes that push each other, on straight paths. False for any other pair. */
bool examine_boxes(const step *s, const pair *p, finding *found);

#endif
