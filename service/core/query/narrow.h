/* Choosing when a mask gets a narrow view of its own: once its queries have spent more on the
 * bodies that it shuts out than such a view would cost. No result depends on the choice. */
#ifndef CORE_QUERY_NARROW_H
#define CORE_QUERY_NARROW_H

#include "service/core/query/view.h"

enum { MAX_NARROW_VIEWS = 4 };

typedef struct narrow_view {
    view view;
    uint64_t members_stamp; /* of the mask's layers, when the view's members were listed */
    bool is_listed;
    size_t masked_out; /* bodies that its queries have come across in wide views */
    uint64_t used_at;
} narrow_view;

/* For the masks that were used last. */
typedef struct narrow_views {
    narrow_view items[MAX_NARROW_VIEWS];
    uint64_t uses;
} narrow_views;

void narrow_views_init(narrow_views *all, world_state *w);
void narrow_views_free(narrow_views *all);

/* The mask's own, which may replace another's. */
narrow_view *narrow_view_of(narrow_views *all, uint32_t mask);

/* Whether this query had better use it. If so its members are listed, and the bodies that this has
 * gone through are added to `listed`. `rewound` is how many moves it would have to take back again.
 */
bool narrow_view_serves(narrow_view *narrow, const collide_query *query, size_t rewound,
                        size_t *listed);

#endif
