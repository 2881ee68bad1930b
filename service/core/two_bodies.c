/* The public functions about bodies that are in no world. History asks them of a log's bodies. */
#include "proto/base/error.h"
#include "service/core/geometry/contact.h"
#include "service/core/shape_cache.h"
#include "service/core/world/filter.h"
#include "service/core/world/standing.h"

static bool place_pair(collide_shape_cache *cache, const collide_body *a, const collide_body *b,
                       body_collider *one, body_collider *other)
{
    shape_cache_trim(cache);
    const bool is_placed = shape_cache_place(cache, a, one);
    return shape_cache_place(cache, b, other) && is_placed;
}

bool collide_pair_measure_cached(collide_shape_cache *cache, const collide_body *a,
                                 const collide_body *b, collide_contact *told)
{
    body_collider one;
    body_collider other;
    const bool are_placed = place_pair(cache, a, b, &one, &other);
    told->layers[0] = a->layer;
    told->layers[1] = b->layer;
    if (are_placed)
        contact_measure(one.shape, a->kind == COLLIDE_WALL, other.shape, b->kind == COLLIDE_WALL,
                        told);
    body_collider_free(&one);
    body_collider_free(&other);
    return are_placed;
}

bool collide_pair_measure(const collide_body *a, const collide_body *b, collide_contact *told)
{
    return collide_pair_measure_cached(NULL, a, b, told);
}

double collide_pair_gap_cached(collide_shape_cache *cache, const collide_body *a,
                               const collide_body *b)
{
    if ((shape_traits(a) | shape_traits(b)) & SHAPE_IS_EMPTY)
        return INFINITY;
    body_collider one;
    body_collider other;
    const bool are_placed = place_pair(cache, a, b, &one, &other);
    one.shape.whole.face = other.shape.whole.face = COLLIDE_NO_DIRECTION;
    uint32_t cell = 0;
    const double gap =
        are_placed ? colliders_distance(&one.shape, &other.shape, INFINITY, &cell) : NAN;
    body_collider_free(&one);
    body_collider_free(&other);
    return gap;
}

double collide_pair_gap(const collide_body *a, const collide_body *b)
{
    return collide_pair_gap_cached(NULL, a, b);
}

static filter filter_of_body(const collide_body *b)
{
    return (filter){flags_of_body(b, (aabb){0}), b->layer, b->mask, b->group, b->id, b->parent};
}

collide_filter collide_pair_filter(const collide_body *a, const collide_body *b)
{
    return filter_pair(filter_of_body(a), filter_of_body(b));
}

/* ---- Ground ---- */

typedef struct surroundings {
    collide_shape_cache *cache;
    ARRAY(body_collider) placed;
    ARRAY(footing) footings; /* in the same order */
} surroundings;

static bool add_footing(surroundings *around, const collide_body *other)
{
    if (!array_push(&around->placed, (body_collider){0}))
        return false;
    body_collider *c = &around->placed.items[around->placed.count - 1];
    return shape_cache_place(around->cache, other, c) &&
           array_push(&around->footings, (footing){c->shape, other->id});
}

collide_status collide_find_ground(collide_shape_cache *cache, const collide_body *actor,
                                   const collide_body *const *touching, size_t count,
                                   collide_direction down, collide_ground *ground,
                                   collide_error *error)
{
    *ground = (collide_ground){.id = actor->id, .other = COLLIDE_NO_ID};
    const uint32_t flags = flags_of_body(actor, (aabb){0});
    surroundings around = {.cache = cache};
    shape_cache_trim(cache);
    body_collider own;
    bool is_placed = shape_cache_place(cache, actor, &own);
    for (size_t i = 0; is_placed && down && i < count; i++) {
        if (may_stand_on(flags, flags_of_body(touching[i], (aabb){0})))
            is_placed = add_footing(&around, touching[i]);
    }
    if (is_placed && around.footings.count > 0) {
        const stance s = stance_of(actor, min_level_of(actor), down);
        support best;
        if (find_support(&own.shape, &s, around.footings.items, around.footings.count, &best))
            *ground = ground_of_support(actor->id, &best);
    }
    for (size_t i = 0; i < around.placed.count; i++)
        body_collider_free(&around.placed.items[i]);
    array_free(&around.placed);
    array_free(&around.footings);
    body_collider_free(&own);
    return is_placed ? COLLIDE_OK : out_of_memory(error);
}
