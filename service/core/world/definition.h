/* A definition holds the fields of a body that no tick changes: its shape, filter and material.
 * Bodies that are alike share one, which is never changed once it is made. */
#ifndef CORE_WORLD_DEFINITION_H
#define CORE_WORLD_DEFINITION_H

#include "proto/base/array.h"
#include "service/core/geometry/ground.h"

/* What the rules most often ask of a body. The lowest bits are its shape_traits. */
enum body_flag {
    KIND_SHIFT = SHAPE_TRAIT_BITS,
    IS_ACTOR = 1 << (KIND_SHIFT + COLLIDE_ACTOR),
    IS_WALL = 1 << (KIND_SHIFT + COLLIDE_WALL),
    IS_PLATFORM = 1 << (KIND_SHIFT + COLLIDE_PLATFORM),
    IS_PROJECTILE = 1 << (KIND_SHIFT + COLLIDE_PROJECTILE),
    IS_SENSOR = 1 << (KIND_SHIFT + COLLIDE_SENSOR),
    IS_BARRIER = IS_WALL | IS_PLATFORM,
    ANY_KIND = IS_ACTOR | IS_BARRIER | IS_PROJECTILE | IS_SENSOR,

    IS_ENABLED = 1 << 10,
    IS_TANGIBLE = 1 << 11, /* enabled, and with a collider */
    IS_SOLID = 1 << 12,
    IS_GHOST = 1 << 13,
    IS_ONE_WAY = 1 << 14,
    PASSES = 1 << 15,       /* nothing blocks it */
    BOUNCES = 1 << 16,      /* an actor whose response is `bounce` */
    HAS_MASS = 1 << 17,     /* other than 1 */
    IS_SELECTIVE = 1 << 18, /* a layer, mask, group or parent may keep it from another */
    /* It is too large for kernels, its AABB does not hold its `pos`, or it walks or is nudged. */
    NEEDS_SCALAR = 1 << 19,
    RESPONSE_SHIFT = 20, /* three bits: the response in force */

    /* These belong to the body, and not to its definition. */
    IS_CHILD = 1 << 23,
    HAS_VELOCITY = 1 << 24,
    IS_SPENT = 1 << 25, /* spawned with no time to live, so it meets nothing */
    IS_DEAD = 1 << 26,  /* despawned; its slot is freed when the tick is committed */

    HAS_STOPPERS = 1 << 27, /* a projectile with `stopped_by`; this is the definition's */
    BODY_FLAG_BITS = 28
};

static inline collide_response response_of(uint32_t flags)
{
    return (collide_response)(flags >> RESPONSE_SHIFT & 7);
}

/* For a valid body. It gives all but IS_SPENT and IS_DEAD. */
uint32_t flags_of_body(const collide_body *body, aabb bounds);

/* A map's cells, which `set` edits in place. All the definitions that one body has had since its
 * shape was set share them. */
typedef struct map_cells {
    uint32_t references, count;
    uint64_t hash; /* their terms in the state hash */
    uint8_t values[];
} map_cells;

typedef struct definition {
    aabb bounds; /* relative to the body's position */
    uint32_t layer, mask, group, flags;
    uint32_t references, size;
    uint64_t key;             /* a hash of `body`, without a map's cells */
    struct definition *next;  /* in its bucket */
    map_cells *cells;         /* or NULL */
    shape_parts *parts;       /* or NULL, if its shape is simple */
    double min_level;         /* of an actor's stance */
    collide_body body;        /* its shared fields; the others have their defaults */
    _Alignas(8) char bytes[]; /* what `body` points to */
} definition;

/* The definitions in use, by their contents. A map's is its own, and is not listed. */
typedef struct definitions {
    ARRAY(definition *) buckets;
    size_t count;
} definitions;

/* Takes a reference to the definition of a valid, normalised body. A map gets a copy of its cells,
 * unless it is to share `cells`. NULL if memory is short. */
definition *definition_acquire(definitions *all, const collide_body *body, map_cells *cells);
void definition_release(definitions *all, definition *def);

static inline definition *definition_retain(definition *def)
{
    def->references++;
    return def;
}

void map_cells_write(map_cells *cells, uint64_t id, uint32_t index, uint8_t value);
void map_cells_release(definitions *all, map_cells *cells);

/* The collider of a body whose AABB is at `box`. */
static inline collider definition_collider(const definition *def, aabb box)
{
    if (def->flags & SHAPE_IS_SIMPLE && !(def->flags & IS_ONE_WAY))
        return collider_of_primitive(primitive_filling(box, simple_type(def->flags)));
    return collider_of_shape(def->flags, def->body.one_way, def->parts, box);
}

static inline stance definition_stance(const definition *def, collide_direction down)
{
    return stance_of(&def->body, def->min_level, down);
}

/* For a map. */
static inline collide_cell definition_cell(const definition *def, uint32_t index)
{
    return (collide_cell){index % def->body.shape.columns, index / def->body.shape.columns,
                          def->cells->values[index]};
}

static inline aabb definition_box(const definition *def, vec2 pos)
{
    return aabb_moved(def->bounds, vec2l_of(pos));
}

#endif
