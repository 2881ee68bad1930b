/* Turns a list of intents into one summed entry for each id, in order of id. */
#ifndef CORE_STEP_INTENTS_NORMALISE_H
#define CORE_STEP_INTENTS_NORMALISE_H

#include "proto/base/arena.h"
#include "proto/base/array.h"

/* What is remembered of the last list that needed sorting. A game mostly lists its bodies as it did
 * the tick before. */
typedef struct intent_order {
    id_array ids;      /* as they came */
    index_array order; /* places in that, by id */
} intent_order;

/* A list that is so already is not copied. Any other is replaced by one in `memory`. A refusal's
 * path starts with `name`. */
collide_status normalise_intents(collide_intents *list, const char *name, intent_order *last,
                                 arena *memory, arena *scratch, collide_error *error);

#endif
