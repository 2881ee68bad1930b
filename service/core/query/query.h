/* Answering a batch of queries. It leaves the world as it found it. */
#ifndef CORE_QUERY_QUERY_H
#define CORE_QUERY_QUERY_H

#include "service/core/query/narrow.h"
#include "service/core/query/probe.h"

/* What is kept from one batch to the next. */
typedef struct querier {
    view present, past;
    narrow_views narrow;
    findings found;
    id_array ignored;
    size_t bodies_seen; /* by the last batch */
} querier;

void querier_init(querier *q, world_state *w);
void querier_free(querier *q);

/* Call it whenever the world changes. */
static inline void querier_forget(querier *q)
{
    q->present.is_valid = q->past.is_valid = false;
    for (int i = 0; i < MAX_NARROW_VIEWS; i++)
        q->narrow.items[i].view.is_valid = false;
}

collide_status querier_answer(querier *q, const collide_query *queries, size_t count,
                              collide_results *results, arena *scratch, collide_error *error);

#endif
