/* When two bodies first came into contact in this tick. */
#ifndef CORE_TICK_FIRST_TOUCH_H
#define CORE_TICK_FIRST_TOUCH_H

#include "service/core/tick/stages.h"

/* An agent, and another agent or a barrier that stands still. Only the other may be one-way. */
typedef struct couple {
    uint32_t own, other; /* agents; `other` is NONE for the barrier */
    uint32_t own_slot, other_slot;
    uint32_t pair_flags;
    bool by_area;
    bool in_parts; /* the other figure is all that matters of a compound or a map */
    figure own_figure, other_figure; /* as the tick ends */
} couple;

/* The normal points at `own`. */
typedef struct touch {
    double time;
    penetration at;
} touch;

bool began_touching(const tick *t, const couple *c);
bool find_first_touch(const tick *t, const couple *c, touch *first);

#endif
