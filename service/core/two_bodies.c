/* Questions about two bodies that need no world. History asks them of the bodies in a log. */
#include "service/core/geometry/touch.h"

#include <collide/world.h>

void collide_pair_measure(const collide_body *a, const collide_body *b, collide_contact *contact)
{
    contact->layers[0] = a->layer;
    contact->layers[1] = b->layer;
    measure_contact(figure_of_body(a), a->kind == COLLIDE_WALL, figure_of_body(b),
                    b->kind == COLLIDE_WALL, contact);
}

double collide_pair_gap(const collide_body *a, const collide_body *b)
{
    figure one = figure_of_body(a);
    figure other = figure_of_body(b);
    one.face = other.face = COLLIDE_NO_DIRECTION;
    if (shape_is_empty(&a->shape) || shape_is_empty(&b->shape))
        return INFINITY;
    return figures_distance(&one, &other, INFINITY);
}

static bool is_barrier(const collide_body *body)
{
    return body->kind == COLLIDE_WALL || body->kind == COLLIDE_PLATFORM;
}

collide_filter collide_pair_filter(const collide_body *a, const collide_body *b)
{
    if (!a->enabled || !b->enabled)
        return COLLIDE_FILTER_DISABLED;
    if (shape_is_empty(&a->shape) || shape_is_empty(&b->shape))
        return COLLIDE_FILTER_NO_COLLIDER;
    if (!(a->layer & b->mask) || !(b->layer & a->mask))
        return COLLIDE_FILTER_MASK;
    if (a->group != 0 && a->group == b->group)
        return COLLIDE_FILTER_GROUP;
    if (a->parent == b->id || b->parent == a->id ||
        (a->parent == b->parent && a->parent != COLLIDE_NO_ID))
        return COLLIDE_FILTER_FAMILY;
    const collide_body *platform = a->kind == COLLIDE_PLATFORM ? a : b;
    if (is_barrier(a) && is_barrier(b) &&
        (a->kind == b->kind ||
         collide_response_of(platform->kind, platform->response) == COLLIDE_PASS))
        return COLLIDE_FILTER_KINDS;
    return COLLIDE_FILTER_NONE;
}
