/* What is around a body, as a search for a way out takes it. Only worker 0 calls these. */
#ifndef CORE_STEP_MOVE_SURROUNDINGS_H
#define CORE_STEP_MOVE_SURROUNDINGS_H

#include "service/core/geometry/way_out.h"
#include "service/core/step/state/step.h"

typedef struct obstacle_list {
    ARRAY(obstacle) pairs;
    primitive_array seamed; /* as in `surroundings` */
} obstacle_list;

static inline obstacle_list obstacles_in(arena *memory)
{
    return (obstacle_list){IN_ARENA(memory), IN_ARENA(memory)};
}

static inline void obstacles_clear(obstacle_list *found)
{
    found->pairs.count = found->seamed.count = 0;
}

/* Appends the primitives of one other body, up to one more than MAX_ESCAPE_PIECES. Returns whether
 * `self` is inside it. */
bool obstacles_add(const step *s, obstacle_list *found, const collider *self, primitives of_one);

/* Lists what blocks the body within `range`, and returns whether it is inside any of that. */
bool obstacles_find(step *s, obstacle_list *found, uint32_t index, int64_t range);

surroundings surroundings_of(const step *s, const obstacle_list *found, uint32_t index,
                             int64_t range);

#endif
