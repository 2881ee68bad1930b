/* What becomes of two bodies that may be in contact. */
#ifndef CORE_TICK_COUPLES_H
#define CORE_TICK_COUPLES_H

#include "service/core/kernels/run.h"
#include "service/core/tick/first_touch.h"

static inline void keep_contact(lane *l, uint32_t number, brush now)
{
    contact_mark *mark = &l->tick->contacts->marks.items[number];
    mark->seen = l->tick->attempt;
    (void)keep(l, &l->kept, number);
    if (mark->brief || now.brief)
        (void)keep(l, &l->rebrushed, (rebrushed){number, now});
}

/* Keeps the contacts that are open already, and appends the other items to `unknown`. */
void keep_open_contacts(lane *l, const in_touch *found, run *unknown);

/* The next tick has to look at them again, which one stirred agent is enough for. */
static inline void note_restless(lane *l, index_list *list, uint32_t one, uint32_t other)
{
    bool one_will_do = other == NONE || l->tick->agents[one].state & STIRRED;
    (void)keep(l, list, one_will_do ? one : other);
}

static inline void note_begun(lane *l, new_contact begun)
{
    if (keep(l, &l->begun, begun) && l->begun.count > COLLIDE_MAX_CONTACTS)
        l->trouble = TOO_MANY_CONTACTS;
}

/* Keeps, begins or lets end their contact. `known` is the open one, or NONE. */
void examine_couple(lane *l, const couple *c, const pair *p, uint32_t known, bool touching);

/* A short cut through examine_couple for two simple shapes. False if it does not settle them. */
bool settle_simple_pair(lane *l, const pair *p, uint32_t known, bool touching);

/* A platform has run into it. An actor is crushed, and a projectile leaves in the next tick. */
void check_for_crushing(lane *l, const couple *c);

/* The contacts of a range of agents with the barriers that stand still. */
void find_barrier_contacts(lane *l, size_t from, size_t until);

#endif
