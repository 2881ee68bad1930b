#include "service/core/world/definition.h"

#include "proto/model/fields.h"
#include "proto/model/hash.h"
#include "proto/model/shape.h"

static uint32_t flag_if(bool condition, uint32_t flag)
{
    return condition ? flag : 0;
}

uint32_t flags_of_body(const collide_body *body, aabb bounds)
{
    collide_response response = collide_response_of(body->kind, body->response);
    uint32_t shape = shape_traits(body);
    bool is_child = body->parent != COLLIDE_NO_ID;
    bool is_tangible = body->enabled && !(shape & SHAPE_IS_EMPTY);
    return shape | 1U << (KIND_SHIFT + body->kind) | response << RESPONSE_SHIFT |
           flag_if(body->enabled, IS_ENABLED) | flag_if(is_tangible, IS_TANGIBLE) |
           flag_if(body->solid, IS_SOLID) | flag_if(body->ghost, IS_GHOST) |
           flag_if(shape_face(body), IS_ONE_WAY) |
           flag_if(response == COLLIDE_PASS || body->kind == COLLIDE_SENSOR || !is_tangible,
                   PASSES) |
           flag_if(body->kind == COLLIDE_ACTOR && response == COLLIDE_BOUNCE, BOUNCES) |
           flag_if(body->mass != 1, HAS_MASS) |
           flag_if(is_child || body->group != 0 || !(body->layer & body->mask & 1), IS_SELECTIVE) |
           flag_if(aabb_longer_side(bounds) > MAX_KERNEL_LENGTH ||
                       !aabb_contains(bounds, (aabb){0}) || response == COLLIDE_WALK ||
                       body->nudge > 0,
                   NEEDS_SCALAR) |
           flag_if(body->kind == COLLIDE_PROJECTILE && body->stopped_by, HAS_STOPPERS) |
           flag_if(is_child, IS_CHILD) |
           flag_if(body->velocity.x != 0 || body->velocity.y != 0, HAS_VELOCITY);
}

/* ---- Cells ---- */

static size_t map_cells_size(uint32_t count)
{
    return sizeof(map_cells) + count + CELL_PADDING;
}

static map_cells *map_cells_copy(definitions *all, const collide_body *body)
{
    uint32_t count = shape_cell_count(&body->shape);
    map_cells *cells = memory_take(all->buckets.memory, map_cells_size(count));
    if (!cells)
        return NULL;
    *cells = (map_cells){.count = count};
    memcpy(cells->values, body->shape.cells, count);
    memset(cells->values + count, 0, CELL_PADDING);
    for (uint32_t i = 0; i < count; i++)
        cells->hash += hash_cell(body->id, i, cells->values[i]);
    return cells;
}

void map_cells_write(map_cells *cells, uint64_t id, uint32_t index, uint8_t value)
{
    cells->hash += hash_cell(id, index, value) - hash_cell(id, index, cells->values[index]);
    cells->values[index] = value;
}

void map_cells_release(definitions *all, map_cells *cells)
{
    if (cells && --cells->references == 0)
        memory_free(all->buckets.memory, cells, map_cells_size(cells->count));
}

/* ---- Definitions ---- */

/* With a copy of the tag, and of all that the shape points to but a map's `cells`. */
static definition *definition_create(definitions *all, const collide_body *shared, map_cells *cells)
{
    collide_shape shape = shared->shape;
    shape.cells = NULL;
    size_t shape_bytes = shape_data_size(&shape);
    size_t tag_bytes = shared->tag ? strlen(shared->tag) + 1 : 0;
    size_t size = sizeof(definition) + shape_bytes + tag_bytes;
    definition *def = memory_take(all->buckets.memory, size);
    if (!def)
        return NULL;

    aabb bounds = shape_bounds(shared);
    *def = (definition){bounds,
                        shared->layer,
                        shared->mask,
                        shared->group,
                        flags_of_body(shared, bounds),
                        .references = 1,
                        .size = (uint32_t)size,
                        .cells = cells,
                        .min_level = shared->kind == COLLIDE_ACTOR ? min_level_of(shared) : 1,
                        .body = *shared};
    def->body.shape = shape_copy(&shape, def->bytes);
    def->body.shape.cells = cells ? cells->values : NULL;
    if (shared->tag)
        def->body.tag = memcpy(def->bytes + shape_bytes, shared->tag, tag_bytes);
    if (def->flags & SHAPE_IS_GENERAL &&
        !(def->parts = shape_parts_create(&def->body, all->buckets.memory))) {
        memory_free(all->buckets.memory, def, size);
        return NULL;
    }
    return def;
}

static definition *map_definition(definitions *all, const collide_body *shared,
                                  const collide_body *body, map_cells *cells)
{
    if (!cells && !(cells = map_cells_copy(all, body)))
        return NULL;
    cells->references++;
    definition *def = definition_create(all, shared, cells);
    if (!def) {
        map_cells_release(all, cells);
        return NULL;
    }
    collide_body bare = *shared;
    bare.shape.cells = NULL;
    def->key = hash_body(&bare, 0);
    return def;
}

static definition **bucket_of(const definitions *all, uint64_t key)
{
    return &all->buckets.items[key & (all->buckets.count - 1)];
}

static void list_definition(definitions *all, definition *def)
{
    def->next = *bucket_of(all, def->key);
    *bucket_of(all, def->key) = def;
}

static bool grow_buckets(definitions *all)
{
    definitions grown = {.buckets.memory = all->buckets.memory, .count = all->count};
    size_t count = all->buckets.count > 0 ? 2 * all->buckets.count : 8;
    if (!array_reserve(&grown.buckets, count))
        return false;
    while (grown.buckets.count < count)
        grown.buckets.items[grown.buckets.count++] = NULL;
    for (size_t i = 0; i < all->buckets.count; i++) {
        for (definition *def = all->buckets.items[i], *next; def; def = next) {
            next = def->next;
            list_definition(&grown, def);
        }
    }
    array_free(&all->buckets);
    *all = grown;
    return true;
}

definition *definition_acquire(definitions *all, const collide_body *body, map_cells *cells)
{
    collide_body shared = DEFAULT_BODY;
    body_copy_fields(&shared, body, shared_fields());
    if (shape_cell_count(&body->shape) > 0)
        return map_definition(all, &shared, body, cells);
    if (all->count >= all->buckets.count && !grow_buckets(all))
        return NULL;

    uint64_t key = hash_body(&shared, 0);
    for (definition *known = *bucket_of(all, key); known; known = known->next) {
        if (known->key == key && body_fields_equal(&known->body, &shared, shared_fields()))
            return definition_retain(known);
    }
    definition *def = definition_create(all, &shared, NULL);
    if (def) {
        def->key = key;
        list_definition(all, def);
        all->count++;
    }
    return def;
}

void definition_release(definitions *all, definition *def)
{
    if (!def || --def->references > 0)
        return;
    if (!def->cells) {
        definition **link = bucket_of(all, def->key);
        while (*link != def)
            link = &(*link)->next;
        *link = def->next;
        all->count--;
    }
    map_cells_release(all, def->cells);
    shape_parts_free(def->parts, all->buckets.memory);
    memory_free(all->buckets.memory, def, def->size);
}
