/* The public functions about two bodies, which need no world. History asks them of a log's bodies.
 */
#include "service/core/geometry/contact.h"
#include "service/core/world/filter.h"

static collider collider_at_world_pos(const collide_body *b)
{
    aabb bounds = shape_bounds(&b->shape, b->offset);
    return collider_of_body(b, bounds, aabb_moved(bounds, vec2l_of(b->world_pos)));
}

void collide_pair_measure(const collide_body *a, const collide_body *b, collide_contact *contact)
{
    contact->layers[0] = a->layer;
    contact->layers[1] = b->layer;
    contact_measure(collider_at_world_pos(a), a->kind == COLLIDE_WALL, collider_at_world_pos(b),
                    b->kind == COLLIDE_WALL, contact);
}

double collide_pair_gap(const collide_body *a, const collide_body *b)
{
    if ((shape_traits(&a->shape) | shape_traits(&b->shape)) & SHAPE_IS_EMPTY)
        return INFINITY;
    collider one = collider_at_world_pos(a);
    collider other = collider_at_world_pos(b);
    one.whole.face = other.whole.face = COLLIDE_NO_DIRECTION;
    return colliders_distance(&one, &other, INFINITY);
}

static filter filter_of_body(const collide_body *b)
{
    return (filter){flags_of_body(b, (aabb){0}), b->layer, b->mask, b->group, b->id, b->parent};
}

collide_filter collide_pair_filter(const collide_body *a, const collide_body *b)
{
    return filter_pair(filter_of_body(a), filter_of_body(b));
}
