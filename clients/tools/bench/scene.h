/* The benchmark's scenes, and the game that plays them. Lengths are in units.
 *
 * A workload and nothing else decides a scene, so every engine gets the same one. */
#ifndef CLIENTS_TOOLS_BENCH_SCENE_H
#define CLIENTS_TOOLS_BENCH_SCENE_H

#include <collide/packed.h>
#include <collide/types.h>

#include "proto/model/random.h"

/* These are in <collide/client.h>, which the engine of an earlier release cannot include. */
typedef struct collide_body_def collide_body_def;
typedef struct collide_tile_shape_def collide_tile_shape_def;
typedef struct collide_query_def collide_query_def;

enum {
    SCENE_TICK_RATE = 60,
    SCENE_PRECISION = 1024,
    SCENE_TILE = 32,
    SCENE_WIDTH = 16, /* of an ordinary mover */
    SCENE_STRIDE = 2, /* units a tick */
    SCENE_BULLET_WIDTH = 4,
    SCENE_BULLET_SPEED = 3000,
    SCENE_SHOTS_A_TICK = 100,
    SCENE_SHOT_TTL = 30,
    SCENE_WHOLE_TILE = 1 /* a cell with a higher value has a wall in only part of it */
};

typedef enum scene_type {
    SCENE_CROWD,
    SCENE_OVERLAP,
    SCENE_BULLETS,
    SCENE_IDLE,
    SCENE_MIXED,
    SCENE_HORDE,
    SCENE_SHOOTER,
    SCENE_HILLS
} scene_type;

/* What sets a crowd apart from the plain one. Any member may be zero. */
typedef struct scene_feature {
    const collide_body_def *mover;            /* every mover is like this */
    const collide_body_def *wall;             /* each inner wall is a body like this */
    const collide_tile_shape_def *tile_shape; /* half the inner walls have it */
    const collide_body_def *child;            /* every mover carries one */
    const collide_query_def *query;           /* one mover in ten asks it, ahead of itself */
    const collide_body_def *tenth;            /* one mover in ten is like this instead */
} scene_feature;

typedef struct workload {
    const char *name;
    scene_type type;
    uint32_t bodies;
    uint32_t moving; /* 0: all of them */
    uint64_t seed;
    const scene_feature *feature; /* or NULL */
} workload;

/* Ends with a NULL name. */
extern const workload workloads[];
const workload *workload_named(const char *name);

/* Its bodies and its bullets. */
uint32_t workload_size(const workload *w);

typedef struct scene_body {
    uint64_t id;
    float x, y, width, height;
    bool circle;
    const collide_body_def *like; /* if set, it has all but the id and the position */
    float moved_x;                /* in the last tick that moved it */
} scene_body;

typedef struct scene_bullet {
    float x, y, velocity_x, velocity_y;
} scene_bullet;

typedef struct scene_slot {
    uint32_t slot;
    uint64_t id;
} scene_slot;

typedef struct scene_sighting {
    uint64_t id;
    float x, y;
} scene_sighting;

typedef struct scene {
    struct workload workload;
    struct dice dice;
    uint32_t tick;

    /* The same walls twice: as a square of tiles from the origin, and as boxes. */
    uint32_t columns;
    uint8_t *cells;
    scene_body *walls;
    uint32_t wall_count;
    const collide_tile_shape_def *tile_shapes; /* `walls` leaves out the tiles that have one */
    uint32_t tile_shape_count;
    collide_direction down;

    /* Bodies that are given no intents. */
    collide_body_def *props;
    uint32_t prop_count;
    uint8_t *water;

    scene_body *bodies;
    scene_bullet *bullets; /* their ids follow the bodies' */
    uint32_t bullet_count;

    /* What an engine is told each tick. The first `moving` bodies have an intent each. */
    collide_packed_intent *intents;
    uint32_t moving;
    scene_slot *turnover; /* each slot has a new body, in place of the one with this id */
    uint32_t turnover_count;
    uint32_t turned_count;      /* the first props have a new angle */
    collide_body_def *shots;    /* of the last SCENE_SHOT_TTL ticks; see scene_new_shots */
    uint32_t shot_count;        /* in each */
    collide_query_def *queries; /* their `at` is how many ticks ago */
    uint32_t query_count;

    /* What it answers. */
    scene_sighting *sightings;
    size_t sighting_count;
    uint64_t begins, ends, event_sum, results; /* so far */

    double travelled; /* by the bodies with intents, so far */
    scene_slot *slots_by_id;
    uint64_t next_id;
} scene;

enum { SCENE_MAP_ID = 0, SCENE_FIRST_ID = 1, SCENE_WALL_LAYER = 2 };

/* NULL if memory is short. */
scene *scene_create(const workload *w);
void scene_destroy(scene *s);

/* The game's own work before and after a tick, which is not timed. */
void scene_steer(scene *s);
void scene_observe(scene *s);

static inline uint64_t scene_bullet_id(const scene *s, uint32_t index)
{
    return SCENE_FIRST_ID + (uint64_t)s->workload.bodies + index;
}

static inline collide_kind scene_mover_kind(const scene *s)
{
    return s->workload.type == SCENE_OVERLAP ? COLLIDE_SENSOR : COLLIDE_ACTOR;
}

static inline bool scene_has_random_ids(const scene *s)
{
    return s->workload.type == SCENE_MIXED || s->workload.type == SCENE_SHOOTER;
}

/* Those that this tick spawns. */
collide_body_def *scene_new_shots(const scene *s);

/* Its bodies spend much of their time pressing on each other. */
static inline bool scene_is_pressing(const workload *w)
{
    return w->type == SCENE_HORDE || w->type == SCENE_SHOOTER;
}

collide_body_def scene_describe(const scene_body *body, collide_kind kind);

/* Hands over every body that the scene starts with, parents first. */
void scene_list_bodies(const scene *s, void (*spawn)(void *context, const collide_body_def *body),
                       void *context);

/* The query as it is asked after the tick with this number. */
collide_query_def scene_query_at(const scene *s, uint32_t index, uint64_t tick);

static inline void scene_see(scene *s, uint64_t id, float x, float y)
{
    scene_sighting sighting = {id, x, y};
    s->sightings[s->sighting_count++] = sighting;
}

/* How many bodies and bullets are in a wall once `forgiven` of their half-width is taken off. */
uint32_t scene_count_in_walls(const scene *s, double forgiven);

/* Between two of a horde's circles, as a share of their width. */
double scene_deepest_overlap(const scene *s);

#endif
