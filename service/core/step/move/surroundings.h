/* What is around a body, as a search for a way out takes it. Only worker 0 calls these. */
#ifndef CORE_STEP_MOVE_SURROUNDINGS_H
#define CORE_STEP_MOVE_SURROUNDINGS_H

#include "service/core/geometry/way_out.h"
#include "service/core/step/state/step.h"

typedef ARRAY(obstacle) obstacle_array;

/* Appends the primitives of one other body, up to one more than MAX_ESCAPE_PIECES. Returns whether
 * `self` is inside any. */
bool obstacles_add(const step *s, obstacle_array *found, const collider *self, primitives of_one);

/* Lists what blocks the body within `range`, and returns whether it is inside any of that. */
bool obstacles_list(step *s, obstacle_array *found, uint32_t index, int64_t range);

surroundings surroundings_of(const step *s, const obstacle_array *found, uint32_t index,
                             int64_t range);

#endif
