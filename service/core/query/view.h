/* The world at one moment, now or in the recent past, as queries see it. */
#ifndef CORE_QUERY_VIEW_H
#define CORE_QUERY_VIEW_H

#include "service/core/world_state.h"

typedef struct view {
    collide_world *world;
    uint64_t tick;
    int32_t time; /* millionths into the next tick */
    frame *frame;
    uint32_t mask;
    size_t looked_at; /* bodies, over the whole batch */
} view;

/* A body that a search came across. */
typedef struct sighting {
    uint64_t id;
    figure figure;
} sighting;

typedef bool sighting_handler(void *context, const sighting *seen);

/* Moves the view, which starts at the world's tick and must end there. False if memory is short. */
bool view_move(view *v, uint64_t at, int32_t time);

/* Hands over each body that the mask lets in, that is not ignored, and that the swath may meet.
 * False if memory is short or the handler returns false. */
bool view_search(view *v, swath area, sighting_handler *handle, void *context);

static inline int compare_ids(const void *a, const void *b)
{
    return (*(const uint64_t *)a > *(const uint64_t *)b) -
           (*(const uint64_t *)a < *(const uint64_t *)b);
}

#endif
