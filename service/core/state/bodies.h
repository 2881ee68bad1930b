/* Bodies, in columns. A body keeps one slot for life; no result depends on which.
 *
 * A plain body lives in the first few columns alone. Pages of the others stay untouched, and so
 * take no memory, until a body needs them. */
#ifndef CORE_STATE_BODIES_H
#define CORE_STATE_BODIES_H

#include "service/core/geometry/figure.h"
#include "service/core/index/cells.h"

enum trait {
    IS_ACTOR = 1 << COLLIDE_ACTOR,
    IS_WALL = 1 << COLLIDE_WALL,
    IS_PLATFORM = 1 << COLLIDE_PLATFORM,
    IS_PROJECTILE = 1 << COLLIDE_PROJECTILE,
    IS_SENSOR = 1 << COLLIDE_SENSOR,
    IS_ENABLED = 1 << 5,
    IS_TANGIBLE = 1 << 6, /* enabled, and with a collider */
    IS_ROUND = 1 << 7,
    HAS_PARTS = 1 << 8,
    IS_SOLID = 1 << 9,
    IS_GHOST = 1 << 10,
    IS_CHILD = 1 << 11,
    PASSES = 1 << 12,       /* nothing blocks it */
    IS_SELECTIVE = 1 << 13, /* a layer, mask, group or parent may keep it from another */
    HAS_DETAILS = 1 << 14,
    HAS_VELOCITY = 1 << 15,
    HAS_MASS = 1 << 16, /* other than 1 */
    IS_SPENT = 1 << 17, /* spawned with no time to live, so it meets nothing */
    IS_DEAD = 1 << 18,  /* despawned; the slot is freed when the tick is committed */
    BOUNCES = 1 << 19,  /* an actor whose response is `bounce` */

    ANY_KIND = IS_ACTOR | IS_WALL | IS_PLATFORM | IS_PROJECTILE | IS_SENSOR,
    IS_BARRIER = IS_WALL | IS_PLATFORM,
    IS_AWKWARD =
        1 << 27, /* huge, or not around its `pos`: short cuts would overflow or miss the edge */
    MEETS_ALL = 1 << 23, /* every bit of its mask is set, and it is not selective */
    RESPONSE_SHIFT = 20,
    FACE_SHIFT = 24,
    HAS_FACE = 7 << FACE_SHIFT,
};

/* Lengths up to this can be added to any coordinate, several times over, in 32 bits, and two
 * squared add up exactly in a double. */
enum { MODEST = 1 << 25 };

/* What most ticks change of a body that moves. */
typedef struct place {
    vec pos, remainder;
} place;

typedef struct traits {
    rect bounds; /* relative to the body's position */
    uint32_t layer, mask, group;
    uint32_t flags;
} traits;

/* A compound's boxes, a map's cells or a tag. Undo records and past ticks share them. */
typedef struct parts {
    uint32_t references;
    collide_shape shape;
    uint64_t cells_hash;
    _Alignas(8) uint8_t bytes[];
} parts;

/* A scan may read this many bytes past a map's last cell. */
enum { CELL_PADDING = 8 };

#define IMMORTAL UINT64_MAX

typedef struct details {
    collide_velocity velocity;
    double mass, bounciness;
    vec offset, push_remainder;
    vec relative; /* to its parent */
    uint32_t parent, next_sibling, previous_sibling;
    uint32_t expiry_place;
    uint64_t last_tick;
    parts *parts, *tag;
} details;

/* Which index holds a body. */
typedef enum home {
    HOME_NOWHERE,
    HOME_FLYING, /* it moved in the last tick, and is indexed afresh each time */
    HOME_RESTING,
    HOME_BARRIERS
} home;

enum { MAPS_LISTED = 4 };

typedef struct bodies {
    uint64_t *id;
    place *place;
    traits *traits;
    uint32_t *first_child, *first_contact;
    uint32_t *agent, *edit; /* stale values stay, so each is checked against what it points to */
    uint8_t *home;
    details *details;
    uint64_t *rest_since; /* the tick that left it where it is, unless it is flying */
    uint64_t *redefined;  /* the last tick that spawned, set or despawned it */
    uint32_t slots, capacity;
    index_list free_slots;

    /* Kept by body_enrol and body_withdraw: */
    uint64_t hash;
    uint32_t *by_id;
    uint32_t by_id_mask;
    index_list expiry; /* a heap on last_tick */
    uint32_t count, children, solid_actors, blocked_platforms;
    size_t tiles;
    uint32_t maps[MAPS_LISTED]; /* walls of tiles: as many as there was room for when they came */
    uint32_t map_count;
    uint32_t on_layer[32]; /* walls aside */
    uint32_t layers_in_use;
} bodies;

extern const details PLAIN_DETAILS;

static inline collide_kind kind_of(uint32_t flags)
{
    return (collide_kind)__builtin_ctz(flags & ANY_KIND);
}

static inline collide_response response_of(uint32_t flags)
{
    return (collide_response)(flags >> RESPONSE_SHIFT & 7);
}

static inline collide_direction face_of(uint32_t flags)
{
    return (collide_direction)(flags >> FACE_SHIFT & 7);
}

static inline const details *details_of(const bodies *b, uint32_t slot)
{
    return b->traits[slot].flags & HAS_DETAILS ? &b->details[slot] : &PLAIN_DETAILS;
}

static inline rect body_box(const bodies *b, uint32_t slot)
{
    return rect_moved(b->traits[slot].bounds, wide_of(b->place[slot].pos));
}

static inline figure figure_from(const traits *t, const details *d, vec pos)
{
    figure f = {.box = rect_moved(t->bounds, wide_of(pos)), .face = face_of(t->flags)};
    if (t->flags & IS_ROUND)
        f.radius = (int32_t)(rect_width(t->bounds) / 2);
    if (t->flags & HAS_PARTS) {
        f.parts = &d->parts->shape;
        f.origin = wide_plus(wide_of(pos), wide_of(d->offset));
    }
    return f;
}

static inline figure body_figure(const bodies *b, uint32_t slot, vec pos)
{
    return figure_from(&b->traits[slot], &b->details[slot], pos);
}

/* The positions at which a shape with these bounds is within the coordinate range. */
static inline rect allowed_positions(rect bounds)
{
    const int64_t edge = COLLIDE_MAX_COORDINATE;
    return (rect){(int32_t)(-edge - least(bounds.x0, 0)), (int32_t)(-edge - least(bounds.y0, 0)),
                  (int32_t)(edge - most(bounds.x1, 0)), (int32_t)(edge - most(bounds.y1, 0))};
}

static inline vec nearest_allowed(rect bounds, wide pos)
{
    rect allowed = allowed_positions(bounds);
    return (vec){(int32_t)clamp(pos.x, allowed.x0, allowed.x1),
                 (int32_t)clamp(pos.y, allowed.y0, allowed.y1)};
}

/* A box's least corner, and the position that puts it there. */
static inline vec corner_at(rect bounds, vec pos)
{
    return (vec){pos.x + bounds.x0, pos.y + bounds.y0};
}

static inline vec position_at(rect bounds, vec corner)
{
    return (vec){corner.x - bounds.x0, corner.y - bounds.y0};
}

static inline vec nearest_allowed_corner(rect bounds, wide corner)
{
    return corner_at(bounds,
                     nearest_allowed(bounds, wide_minus(corner, (wide){bounds.x0, bounds.y0})));
}

/* ---- columns.c ---- */

/* Makes sure of this many more slots, after which nothing below can fail. */
bool bodies_reserve(bodies *b, size_t more);
uint32_t bodies_take_slot(bodies *b, uint64_t id);
void bodies_return_slot(bodies *b, uint32_t slot);
void bodies_free(bodies *b);

/* ---- body.c ---- */

parts *parts_of_shape(const collide_shape *shape, uint64_t id);
parts *parts_of_tag(const char *tag);
void parts_release(parts *p);
void details_retain(const details *d);
void details_release(const details *d);

/* Stores a valid body whose `ttl` counts from `tick`, and takes over the two references. */
void slot_write(bodies *b, uint32_t slot, const collide_body *body, uint64_t tick, uint32_t parent,
                parts *shape_parts, parts *tag);
void slot_read(const bodies *b, uint32_t slot, uint64_t tick, collide_body *body);
details *body_own_details(bodies *b, uint32_t slot);
void body_set_velocity(bodies *b, uint32_t slot, collide_velocity velocity);

bool bodies_filters_allow(const bodies *b, uint32_t one, uint32_t other);

/* Whether the rules let the two block, push or touch. */
bool bodies_may_meet(const bodies *b, uint32_t one, uint32_t other);

/* ---- registry.c ---- */

/* A body is withdrawn from the look-ups, counts and hash, changed, and enrolled again. */
void body_enrol(bodies *b, uint32_t slot);
void body_withdraw(bodies *b, uint32_t slot);

/* These two change an enrolled body. */
void body_shift(bodies *b, uint32_t slot, vec pos);
void body_set_last_tick(bodies *b, uint32_t slot, uint64_t last_tick);

bool bodies_reserve_ids(bodies *b, size_t count);

/* The slot of a live body, or NONE. */
uint32_t bodies_find(const bodies *b, uint64_t id);

/* Appends the bodies whose last tick is before this one. */
bool bodies_expired(const bodies *b, uint64_t tick, index_list *slots);

#endif
