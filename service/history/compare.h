/* Where two outcomes of one tick differ. */
#ifndef SERVICE_HISTORY_COMPARE_H
#define SERVICE_HISTORY_COMPARE_H

#include <collide/types.h>

typedef struct difference {
    const char *field; /* a list's name or "hash"; NULL if they are the same */
    uint64_t body;     /* the least id that differs in that list, or COLLIDE_NO_ID */
} difference;

difference outcomes_compare(const collide_outcome *a, const collide_outcome *b);

#endif
