/* The places where the changelog says that a tick may come out differently than under rules 1. */
#ifndef TESTS_CORE_CHANGED_RULES_H
#define TESTS_CORE_CHANGED_RULES_H

#include <collide/world.h>

enum { OLD_RULES, NEW_RULES, BOTH_RULES };

/* One tick, as each version of the rules resolved it from the same state. */
typedef struct two_ticks {
    collide_world *world;         /* under the new rules, after the tick */
    collide_bodies bodies_before; /* their pointers are stale */
    collide_contacts open_before, open_after[BOTH_RULES];
    collide_outcome outcomes[BOTH_RULES];
} two_ticks;

/* Leaves out the bodies and contacts that a changed rule applies to, and the bodies that those
 * could move. Names the first part of the outcomes that still differs, or gives NULL. */
const char *unlisted_difference(const two_ticks *ticks);

#endif
