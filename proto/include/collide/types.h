/* The vocabulary of a tick: bodies, commands, outcomes and queries, as plain structs.
 *
 * Lengths are whole steps: a world has `precision` steps in each of the game's units.
 * No struct here owns what it points to. */
#ifndef COLLIDE_TYPES_H
#define COLLIDE_TYPES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#if defined(__GNUC__) && !defined(_WIN32)
#define COLLIDE_API __attribute__((visibility("default")))
#else
#define COLLIDE_API
#endif

#define COLLIDE_VERSION "2.0.0"
#define COLLIDE_PROTOCOL_VERSION 1
#define COLLIDE_RULES_VERSION 2

/* Times and normals are whole millionths, so an outcome is the same bits on every machine. */
#define COLLIDE_ONE 1000000
/* Intents and remainders are in fine steps, this many to a step. */
#define COLLIDE_FINE 65536

#define COLLIDE_MAX_ID ((uint64_t)INT64_MAX)
#define COLLIDE_NO_ID UINT64_MAX
#define COLLIDE_NO_TTL UINT32_MAX
#define COLLIDE_MAX_TTL ((uint32_t)INT32_MAX)
#define COLLIDE_MAX_COORDINATE (1 << 30)
#define COLLIDE_MAX_INTENT ((int64_t)1 << 47) /* fine steps: from edge to edge of the range */
#define COLLIDE_MAX_VELOCITY 1e15             /* steps a second */
#define COLLIDE_MAX_DT 3600.0
#define COLLIDE_MIN_MASS 1e-9
#define COLLIDE_MAX_MASS 1e9
#define COLLIDE_MAX_BOUNCINESS 16.0
#define COLLIDE_MAX_TAG_BYTES 64
#define COLLIDE_MAX_BOXES 256
#define COLLIDE_MAX_POLYGON_CORNERS 256
#define COLLIDE_MAX_CHAIN_POINTS 4096
#define COLLIDE_MAX_CORNERS (1 << 20) /* in all of a world's polygons, chains and tile shapes */
#define COLLIDE_MAX_ANGLE 1e9         /* degrees, either way */
#define COLLIDE_MAX_SLOPE 89.0        /* degrees */
#define COLLIDE_MAX_ANCESTORS 8
#define COLLIDE_MAX_BODIES 2000000
#define COLLIDE_MAX_TILES (1 << 24) /* cells in all of a world's maps */
#define COLLIDE_MAX_CONTACTS 2000000
#define COLLIDE_MAX_NEAR_PAIRS 4000000 /* pairs whose moves come near each other in one tick */
#define COLLIDE_MAX_BOXES_MET 64000000 /* bodies and cells that one tick's searches come across */
#define COLLIDE_MAX_REWOUND_MOVES 8000000 /* in the rewind window; 64 MB or more */
#define COLLIDE_MAX_RESULTS 1000000       /* in one batch of queries, with their cells */
#define COLLIDE_MAX_LOOKED_AT 16000000    /* bodies that one batch of queries tests */
#define COLLIDE_MAX_RESULT_CELLS 4096     /* that one result of an overlap lists */

#define COLLIDE_LIST(type) \
    struct {               \
        const type *items; \
        size_t count;      \
    }

/* ---- Errors ---- */

typedef enum collide_status {
    COLLIDE_OK,
    COLLIDE_MALFORMED,
    COLLIDE_INVALID,
    COLLIDE_NO_WORLD,
    COLLIDE_CONFLICT,
    COLLIDE_WRONG_TICK,
    COLLIDE_NOT_RECORDED,
    COLLIDE_LIMIT, /* also when memory runs out */
    COLLIDE_BUSY,
    COLLIDE_STORAGE,
    COLLIDE_FORBIDDEN,   /* a read-only key or daemon was asked to write */
    COLLIDE_UNREACHABLE, /* clients only: the daemon did not answer */
    COLLIDE_UNDONE       /* clients only: the daemon no longer has a tick that it answered */
} collide_status;

typedef struct collide_error {
    collide_status code;
    uint64_t tick;  /* with COLLIDE_WRONG_TICK: the world's tick */
    char path[128]; /* such as "spawn[1].size"; may be empty */
    char message[384];
} collide_error;

/* The code as the protocol spells it, such as "wrong_tick". */
COLLIDE_API const char *collide_status_name(collide_status code);

/* ---- What a game lends a world ---- */

/* Lends the world threads. `run` calls job(argument, part) once for each part below `parts`, on
 * any threads, and returns when all are done. Results never depend on it. */
typedef struct collide_workers {
    unsigned count;
    void (*run)(void *context, void (*job)(void *argument, unsigned part), void *argument,
                unsigned parts);
    void *context;
} collide_workers;

/* A source of memory; a zeroed one is the C library's. `resize` works as realloc does, with a NULL
 * `block` to allocate and a `new_size` of 0 to free. It returns memory aligned to 16 bytes, or NULL
 * if there is none. A world that has workers may call it from several of them at once. */
typedef struct collide_allocator {
    void *(*resize)(void *context, void *block, size_t old_size, size_t new_size);
    void *context;
} collide_allocator;

/* ---- Bodies ---- */

typedef struct collide_vec {
    int32_t x, y;
} collide_vec;

typedef struct collide_velocity {
    double x, y; /* steps a second */
} collide_velocity;

typedef enum collide_kind {
    COLLIDE_ACTOR,
    COLLIDE_WALL,
    COLLIDE_PLATFORM,
    COLLIDE_PROJECTILE,
    COLLIDE_SENSOR
} collide_kind;

typedef enum collide_response {
    COLLIDE_BY_KIND,
    COLLIDE_SLIDE,
    COLLIDE_SLIDE_XY,
    COLLIDE_STOP,
    COLLIDE_VANISH,
    COLLIDE_BOUNCE,
    COLLIDE_PASS,
    COLLIDE_WALK
} collide_response;

typedef enum collide_direction {
    COLLIDE_NO_DIRECTION,
    COLLIDE_MINUS_X,
    COLLIDE_PLUS_X,
    COLLIDE_MINUS_Y,
    COLLIDE_PLUS_Y
} collide_direction;

typedef enum collide_shape_type {
    COLLIDE_BOX,
    COLLIDE_CIRCLE,
    COLLIDE_BOXES,
    COLLIDE_TILES,
    COLLIDE_ROUNDED, /* a box with `size` and `radius` */
    COLLIDE_POLYGON,
    COLLIDE_CHAIN
} collide_shape_type;

typedef struct collide_box {
    collide_vec centre, size;
} collide_box;

typedef COLLIDE_LIST(collide_vec) collide_points;

/* The shape of every cell that has this value. Its points are relative to the cell's least corner,
 * and lie within the cell. With neither a polygon nor boxes, it is the whole cell. */
typedef struct collide_tile_shape {
    uint32_t value; /* 1 to 255 */
    collide_direction one_way;
    collide_points polygon;
    COLLIDE_LIST(collide_box) boxes;
} collide_tile_shape;

typedef struct collide_shape {
    collide_shape_type type;
    collide_vec size; /* of the box, or of one tile */
    int32_t radius;
    uint32_t count; /* of boxes (none: no collider), of cells, or of points */
    uint32_t columns;
    const collide_box *boxes;
    const uint8_t *cells;      /* row by row; 0 is empty */
    const collide_vec *points; /* of a polygon or a chain */
    COLLIDE_LIST(collide_tile_shape) tile_shapes;
} collide_shape;

/* Start from collide_body_default(), which also fills any field that a later release adds. */
typedef struct collide_body {
    uint64_t id;
    uint64_t parent;       /* or COLLIDE_NO_ID */
    collide_vec pos;       /* relative to the parent's, if there is one */
    collide_vec world_pos; /* output only: `pos` in world coordinates */
    collide_vec offset;
    collide_vec remainder, push_remainder; /* fine steps, at most half a step */
    collide_shape shape;
    collide_velocity velocity;
    double mass, bounciness;
    uint32_t layer, mask, group;
    uint32_t ttl; /* or COLLIDE_NO_TTL */
    collide_kind kind;
    collide_response response; /* a world reports the kind's own response as COLLIDE_BY_KIND */
    collide_direction one_way;
    bool solid, ghost, enabled;
    const char *tag;  /* or NULL */
    double angle;     /* degrees from +x toward +y */
    double max_slope; /* degrees */
    int32_t step_height, nudge;
    uint32_t stopped_by; /* the layers of the sensors that block a projectile */
} collide_body;

/* An enabled actor at the origin that still needs a shape. */
COLLIDE_API collide_body collide_body_default(uint64_t id);

/* The response in force: the body's own, or else its kind's. */
COLLIDE_API collide_response collide_response_of(collide_kind kind, collide_response response);

/* ---- Commands ---- */

enum collide_field {
    COLLIDE_FIELD_POS = 1 << 0,
    COLLIDE_FIELD_KIND = 1 << 1,
    COLLIDE_FIELD_SHAPE = 1 << 2,
    COLLIDE_FIELD_OFFSET = 1 << 3,
    COLLIDE_FIELD_VELOCITY = 1 << 4,
    COLLIDE_FIELD_RESPONSE = 1 << 5,
    COLLIDE_FIELD_BOUNCINESS = 1 << 6,
    COLLIDE_FIELD_MASS = 1 << 7,
    COLLIDE_FIELD_SOLID = 1 << 8,
    COLLIDE_FIELD_GHOST = 1 << 9,
    COLLIDE_FIELD_ONE_WAY = 1 << 10,
    COLLIDE_FIELD_TTL = 1 << 11,
    COLLIDE_FIELD_REMAINDER = 1 << 12,
    COLLIDE_FIELD_PUSH_REMAINDER = 1 << 13,
    COLLIDE_FIELD_LAYER = 1 << 14,
    COLLIDE_FIELD_MASK = 1 << 15,
    COLLIDE_FIELD_GROUP = 1 << 16,
    COLLIDE_FIELD_PARENT = 1 << 17,
    COLLIDE_FIELD_ENABLED = 1 << 18,
    COLLIDE_FIELD_TAG = 1 << 19,
    COLLIDE_FIELD_ANGLE = 1 << 20,
    COLLIDE_FIELD_MAX_SLOPE = 1 << 21,
    COLLIDE_FIELD_STEP_HEIGHT = 1 << 22,
    COLLIDE_FIELD_NUDGE = 1 << 23,
    COLLIDE_FIELD_STOPPED_BY = 1 << 24
};

typedef struct collide_cell {
    uint32_t column, row;
    uint32_t value; /* 0 to 255 */
} collide_cell;

/* One entry of `set`: body.id names the body, and `fields` says what else to read from `body`. */
typedef struct collide_change {
    uint32_t fields;
    collide_body body;
    COLLIDE_LIST(collide_cell) cells;
} collide_change;

typedef COLLIDE_LIST(uint64_t) collide_ids;
typedef COLLIDE_LIST(collide_body) collide_bodies;

/* The edits of one request. Entries may stand in any order. */
typedef struct collide_batch {
    collide_ids despawn;
    collide_bodies spawn;
    COLLIDE_LIST(collide_change) set;
} collide_batch;

typedef struct collide_intent {
    uint64_t id;
    int64_t x, y; /* fine steps */
} collide_intent;

typedef COLLIDE_LIST(collide_intent) collide_intents;

/* All that one tick is told. Batches apply one after another, and then the intents add up. */
typedef struct collide_commands {
    double dt; /* seconds; 0 means 1 / tick_rate */
    COLLIDE_LIST(collide_batch) batches;
    collide_intents move, push; /* any order, ids may repeat; rising ids are quickest */
    collide_ids drop_through;
} collide_commands;

/* ---- Outcomes ---- */

typedef struct collide_moved {
    uint64_t id;
    collide_vec pos;
} collide_moved;

/* A corner of a path that is not one straight line at one speed. A knot at time 0 is a jump (a
 * teleport, or leaving a wall): the path starts there, and not where the body was. */
typedef struct collide_knot {
    uint64_t id;
    collide_vec pos;
    int32_t time;
} collide_knot;

typedef struct collide_hit {
    uint64_t id, other;
    collide_vec normal, point;
    int32_t time;
    collide_cell cell; /* its value is 0 unless `other` is a tile map */
    bool has_velocity;
    collide_velocity velocity;
} collide_hit;

typedef enum collide_reason { COLLIDE_APART, COLLIDE_DESPAWNED, COLLIDE_FILTERED } collide_reason;

/* One event, or one open contact. Fields that its list does not name are zero. */
typedef struct collide_contact {
    uint64_t a, b;  /* a < b */
    uint64_t since; /* the tick of its begin */
    uint32_t layers[2];
    collide_vec normal; /* from a to b */
    collide_vec point;
    uint32_t depth;
    int32_t time;
    collide_reason reason;
    bool brief; /* over by the end of the tick, so normal and depth are the first touch's */
} collide_contact;

typedef COLLIDE_LIST(collide_contact) collide_contacts;

/* What an actor stands on. */
typedef struct collide_ground {
    uint64_t id, other;
    collide_vec normal; /* out of `other` */
    collide_cell cell;  /* its value is 0 unless `other` is a tile map */
} collide_ground;

typedef COLLIDE_LIST(collide_ground) collide_grounds;

typedef struct collide_cell_edit {
    uint64_t id;
    collide_cell cell;
} collide_cell_edit;

typedef struct collide_carry {
    uint64_t id;
    collide_vec remainder;
} collide_carry;

typedef struct collide_new_velocity {
    uint64_t id;
    collide_velocity velocity;
} collide_new_velocity;

/* Every fact of one tick. Applying the lists in this order to the state before the tick gives the
 * state after it, with no geometry. Each is sorted by id, or by a and b. */
typedef struct collide_outcome {
    uint64_t tick, hash;

    /* The commands, normalised: one summed entry an id, skipped ids too. */
    double dt;
    collide_intents move, push;

    /* The net effect of the batches. Bodies are as the last batch left them, so their `ttl` still
     * counts this tick. An id that was despawned and spawned again is in both lists; one that was
     * spawned and despawned again is in `despawned` alone. */
    collide_ids despawned;
    collide_bodies spawned;
    collide_bodies changed;                /* a tile map whose shape was not set has NULL `cells` */
    COLLIDE_LIST(collide_cell_edit) cells; /* of maps not given whole above; by id, row, column */

    COLLIDE_LIST(collide_moved) moved;                       /* world coordinates */
    COLLIDE_LIST(collide_knot) knots;                        /* by id, time */
    COLLIDE_LIST(collide_carry) remainders, push_remainders; /* those that changed */
    COLLIDE_LIST(collide_new_velocity) velocities;           /* those that collisions changed */
    collide_ids vanished;                                    /* their `ttl` is now 0 */
    COLLIDE_LIST(collide_hit) hits;                          /* by id, time, other */

    collide_contacts end;     /* since, layers, reason */
    collide_contacts begin;   /* since, layers, normal, depth, point, time, brief */
    collide_contacts brushed; /* those that continue and are brief: since, normal, depth, brief */

    collide_ids crushed, at_edge, skipped;
} collide_outcome;

/* ---- Queries ---- */

typedef enum collide_query_type {
    COLLIDE_RAY,
    COLLIDE_CAST,
    COLLIDE_OVERLAP,
    COLLIDE_NEAREST
} collide_query_type;

/* Start from collide_query_default(). New members go last, for programs that give them in order. */
// NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding)
typedef struct collide_query {
    collide_query_type type;
    collide_vec pos; /* a ray's `from` */
    collide_vec to;  /* where a ray or a cast ends */
    /* cast, overlap: a box, a circle, with both a rounded box, or with neither a point */
    collide_vec size;
    int32_t radius;
    bool all;
    uint32_t count; /* nearest */
    double within;  /* nearest: steps; negative means any distance */
    uint32_t mask;
    collide_ids ignore;
    double at;              /* a tick, perhaps fractional; negative means the latest */
    collide_points polygon; /* cast, overlap: in place of `size` and `radius` */
    double angle;           /* cast, overlap */
    uint32_t cover;         /* overlap, nearest: the layers of the bodies that hide others */
} collide_query;

COLLIDE_API collide_query collide_query_default(collide_query_type type);

typedef struct collide_result {
    uint64_t id;
    double time;     /* ray, cast: 0 to 1 */
    double distance; /* nearest: steps */
    collide_vec point, normal;
    collide_cell cell; /* ray, cast, nearest: its value is 0 unless the body is a tile map */
    COLLIDE_LIST(collide_cell) cells; /* overlap, of a tile map: by row and then column */
    bool has_more_cells;              /* than COLLIDE_MAX_RESULT_CELLS */
} collide_result;

typedef COLLIDE_LIST(collide_result) collide_results;

/* The same for (a, b) and (b, a), in every release; unique for ids below 2^32. */
COLLIDE_API uint64_t collide_pair_hash(uint64_t a, uint64_t b);

#ifdef __cplusplus
}
#endif

#endif
