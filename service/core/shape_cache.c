#include "service/core/shape_cache.h"

#include "proto/model/hash.h"
#include "proto/model/shape.h"

#include <stdlib.h>

enum { BUCKETS = 1024, MAX_ENTRIES = 8 * BUCKETS, MAX_BYTES = 32 << 20 };

typedef struct cached_shape {
    struct cached_shape *next;
    collide_body body; /* only its id, and what its parts depend on */
    shape_parts *parts;
    _Alignas(8) char bytes[]; /* what `body` points to, but for a map's cells */
} cached_shape;

struct collide_shape_cache {
    cached_shape *buckets[BUCKETS]; /* by id */
    size_t entries, bytes;
};

static collide_shape without_cells(collide_shape shape)
{
    shape.cells = NULL;
    return shape;
}

static bool has_same_parts(const collide_body *a, const collide_body *b)
{
    const collide_shape one = without_cells(a->shape);
    const collide_shape other = without_cells(b->shape);
    return vec2_equal(a->offset, b->offset) && a->angle == b->angle && a->one_way == b->one_way &&
           shapes_equal(&one, &other);
}

static size_t own_size(const collide_body *body)
{
    const collide_shape shape = without_cells(body->shape);
    return sizeof(cached_shape) + shape_data_size(&shape);
}

/* These two add and remove the entry at `link`. */
static bool remember(collide_shape_cache *cache, cached_shape **link, const collide_body *body)
{
    cached_shape *made = malloc(own_size(body));
    if (!made)
        return false;
    const collide_shape shape = without_cells(body->shape);
    made->body = (collide_body){.id = body->id,
                                .shape = shape_copy(&shape, made->bytes),
                                .offset = body->offset,
                                .angle = body->angle,
                                .one_way = body->one_way};
    made->parts = shape_parts_create(&made->body, NULL);
    if (!made->parts) {
        free(made);
        return false;
    }
    made->next = *link;
    *link = made;
    cache->entries++;
    cache->bytes += own_size(body) + made->parts->size;
    return true;
}

static void forget(collide_shape_cache *cache, cached_shape **link)
{
    cached_shape *old = *link;
    *link = old->next;
    cache->entries--;
    cache->bytes -= own_size(&old->body) + old->parts->size;
    shape_parts_free(old->parts, NULL);
    free(old);
}

/* NULL if memory is short. */
static cached_shape *look_up(collide_shape_cache *cache, const collide_body *body)
{
    cached_shape **link = &cache->buckets[hash_mix(body->id) % BUCKETS];
    while (*link && (*link)->body.id != body->id)
        link = &(*link)->next;
    if (*link && has_same_parts(&(*link)->body, body))
        return *link;
    if (*link)
        forget(cache, link);
    return remember(cache, link, body) ? *link : NULL;
}

bool shape_cache_place(collide_shape_cache *cache, const collide_body *body, body_collider *placed)
{
    if (!cache || !SHAPE_TYPES[body->shape.type].has_items)
        return body_collider_init(placed, body, body->world_pos, NULL);
    *placed = (body_collider){0};
    cached_shape *kept = look_up(cache, body);
    if (!kept)
        return false;
    kept->body.shape.cells = body->shape.cells;
    placed->shape =
        collider_of_shape(kept->parts->traits, body->one_way, kept->parts,
                          aabb_moved_saturating(kept->parts->bounds, vec2l_of(body->world_pos)));
    return true;
}

static void empty(collide_shape_cache *cache)
{
    for (size_t i = 0; i < BUCKETS; i++) {
        while (cache->buckets[i])
            forget(cache, &cache->buckets[i]);
    }
}

void shape_cache_trim(collide_shape_cache *cache)
{
    if (cache && (cache->entries > MAX_ENTRIES || cache->bytes > MAX_BYTES))
        empty(cache);
}

collide_shape_cache *collide_shape_cache_create(void)
{
    return calloc(1, sizeof(collide_shape_cache));
}

void collide_shape_cache_destroy(collide_shape_cache *cache)
{
    if (cache)
        empty(cache);
    free(cache);
}
