/* The collider of a body that is in no world, such as one from a log or a query's shape. */
#ifndef CORE_GEOMETRY_BODY_COLLIDER_H
#define CORE_GEOMETRY_BODY_COLLIDER_H

#include "service/core/geometry/collider.h"

typedef struct body_collider {
    collider shape;
    shape_parts *parts;
    memory_source *memory;
} body_collider;

/* For a valid body that stands at `pos`. False if memory is short. Free it either way. */
static inline bool body_collider_init(body_collider *c, const collide_body *given, vec2 pos,
                                      memory_source *memory)
{
    const uint32_t traits = shape_traits(given);
    c->memory = memory;
    c->parts = traits & SHAPE_IS_GENERAL ? shape_parts_create(given, memory) : NULL;
    if (traits & SHAPE_IS_GENERAL && !c->parts)
        return false;
    const aabb bounds = c->parts ? c->parts->bounds : shape_bounds(given);
    c->shape = collider_of_shape(traits, given->one_way, c->parts,
                                 aabb_moved_saturating(bounds, vec2l_of(pos)));
    return true;
}

static inline void body_collider_free(body_collider *c)
{
    shape_parts_free(c->parts, c->memory);
}

#endif
