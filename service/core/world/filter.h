/* The rule for which bodies ignore each other. */
#ifndef CORE_WORLD_FILTER_H
#define CORE_WORLD_FILTER_H

#include "service/core/world/definition.h"

#include <collide/world.h>

/* `self` and `parent` may be ids or slots, so long as both bodies use the same. */
typedef struct filter {
    uint32_t flags, layer, mask, group;
    uint64_t self, parent; /* the second counts only with IS_CHILD */
} filter;

static inline bool are_family(const filter *a, const filter *b)
{
    return (a->flags & IS_CHILD && a->parent == b->self) ||
           (b->flags & IS_CHILD && b->parent == a->self) ||
           (a->flags & b->flags & IS_CHILD && a->parent == b->parent);
}

static inline collide_filter filter_pair(filter a, filter b)
{
    uint32_t both = a.flags & b.flags;
    uint32_t either = a.flags | b.flags;
    if (!(both & IS_ENABLED) || either & (IS_SPENT | IS_DEAD))
        return COLLIDE_FILTER_DISABLED;
    if (either & SHAPE_IS_EMPTY)
        return COLLIDE_FILTER_NO_COLLIDER;
    if (!(a.layer & b.mask) || !(b.layer & a.mask))
        return COLLIDE_FILTER_MASK;
    if (a.group != 0 && a.group == b.group)
        return COLLIDE_FILTER_GROUP;
    if (either & IS_CHILD && are_family(&a, &b))
        return COLLIDE_FILTER_FAMILY;
    /* Of two barriers, only a wall and a platform that it blocks meet. */
    if (a.flags & IS_BARRIER && b.flags & IS_BARRIER &&
        (both & IS_BARRIER || (a.flags & IS_PLATFORM ? a : b).flags & PASSES))
        return COLLIDE_FILTER_KINDS;
    return COLLIDE_FILTER_NONE;
}

#endif
