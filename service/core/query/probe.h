/* Answering one query: a ray, a cast, an overlap or `nearest`. */
#ifndef CORE_QUERY_PROBE_H
#define CORE_QUERY_PROBE_H

#include "service/core/query/view.h"

typedef ARRAY(collide_result) result_array;

/* Appends its results, in their order. `search` has the moment, the mask and the ignored ids. False
 * if memory is short. */
bool probe_view(view *v, const collide_query *query, view_search *search, result_array *results);

#endif
