/* Who may stand on whom, and the ground of a world's actors. */
#ifndef CORE_WORLD_STANDING_H
#define CORE_WORLD_STANDING_H

#include "proto/base/arena.h"
#include "service/core/geometry/ground.h"
#include "service/core/world/world.h"

/* An actor stands on what blocks it, or on an actor that it would push. These are bodies' flags. */
static inline bool may_stand_on(uint32_t actor, uint32_t other)
{
    if ((actor & (IS_ACTOR | PASSES)) != IS_ACTOR)
        return false;
    return other & IS_BARRIER || (other & IS_ACTOR && !((actor | other) & (PASSES | IS_GHOST)));
}

static inline collide_ground ground_of_support(uint64_t id, const support *found)
{
    return (collide_ground){id, found->body->id, normal_in_millionths(found->normal),
                            collider_cell(&found->body->shape, found->other.cell)};
}

typedef ARRAY(collide_ground) ground_array;

/* Fills the list, by id, from the open contacts. False if memory is short. */
bool world_find_ground(const world_state *w, arena *scratch, ground_array *found);

#endif
