/* A stamp is a hash of all that some costly geometry reads. While it stays the same, so does the
 * answer. A remembered answer therefore needs no undoing, and nothing has to be told of changes. */
#ifndef CORE_WORLD_STAMP_H
#define CORE_WORLD_STAMP_H

#include "service/core/world/bodies.h"

/* Of a body whose AABB is at `box`, with its id and definition. Of a map's cells it covers those
 * under `area`, or all if that is NULL. The second is far quicker, so try it first. */
uint64_t body_stamp(const body *b, aabb box, const aabb *area);

#endif
