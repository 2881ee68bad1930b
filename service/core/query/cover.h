/* Whether something stands between a query and a body that it has found. */
#ifndef CORE_QUERY_COVER_H
#define CORE_QUERY_COVER_H

#include "service/core/geometry/graze.h"
#include "service/core/query/view.h"

/* A body that a query has found, and the centre of its bounds. */
typedef struct target {
    uint64_t id;
    vec2d centre;
} target;

static inline target target_of(const seen_body *seen)
{
    const aabb box = seen->shape.whole.box;
    return (target){seen->id, {((double)box.x0 + box.x1) / 2, ((double)box.y0 + box.y1) / 2}};
}

typedef ARRAY(primitive) cover_array;

typedef struct cover_room {
    cover_array near;
    ARRAY(graze) grazes;
} cover_room;

/* Looks for bodies on the query's `cover` layers, at the search's moment. It overwrites `room`.
 * False if memory is short. */
bool find_cover(view *v, view_search *search, const collide_query *query, const target *behind,
                cover_room *room, bool *is_covered);

#endif
