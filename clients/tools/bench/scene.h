/* The benchmark's scenes, and the game that plays them. Lengths are in units.
 *
 * A workload and nothing else decides a scene, so every engine gets the same one. */
#ifndef CLIENTS_TOOLS_BENCH_SCENE_H
#define CLIENTS_TOOLS_BENCH_SCENE_H

#include <collide/packed.h>
#include <collide/types.h>

#include "proto/model/random.h"

enum {
    SCENE_TICK_RATE = 60,
    SCENE_PRECISION = 1024,
    SCENE_TILE = 32,
    SCENE_WIDTH = 16, /* of an ordinary mover */
    SCENE_STRIDE = 2, /* units a tick */
    SCENE_BULLET_WIDTH = 4,
    SCENE_BULLET_SPEED = 3000
};

typedef enum scene_type {
    SCENE_CROWD,
    SCENE_OVERLAP,
    SCENE_BULLETS,
    SCENE_IDLE,
    SCENE_MIXED,
    SCENE_HORDE
} scene_type;

typedef struct workload {
    const char *name;
    scene_type type;
    uint32_t bodies;
    uint32_t moving; /* 0: all of them */
    uint64_t seed;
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

    scene_body *bodies;
    scene_bullet *bullets; /* their ids follow the bodies' */
    uint32_t bullet_count;

    /* What an engine is told each tick. The first `moving` bodies have an intent each. */
    collide_packed_intent *intents;
    uint32_t moving;
    scene_slot *turnover; /* each slot has a new body, in place of the one with this id */
    uint32_t turnover_count;

    /* What it answers. */
    scene_sighting *sightings;
    size_t sighting_count;
    uint64_t begins, ends, event_sum; /* so far */

    double travelled; /* by the bodies with intents, so far */
    scene_slot *slots_by_id;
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
