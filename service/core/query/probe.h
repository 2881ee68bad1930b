/* Answering one query: a ray, a cast, an overlap or `nearest`. */
#ifndef CORE_QUERY_PROBE_H
#define CORE_QUERY_PROBE_H

#include "service/core/query/view.h"

typedef ARRAY(collide_result) result_array;

/* What the queries of one batch have found. */
typedef struct findings {
    result_array results;
    arena cells; /* holds the results' lists of them */
    size_t cell_count;
} findings;

/* Appends its results, in their order. `search` has the moment, the mask and the ignored ids, and
 * the view must serve the `cover` layers too. False if memory is short. */
bool probe_view(view *v, const collide_query *query, view_search *search, findings *found);

#endif
