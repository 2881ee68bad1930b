/* The engines that run in the benchmark's own process, each on one thread. */
#ifndef TESTS_BENCH_ENGINES_H
#define TESTS_BENCH_ENGINES_H

#include <collide/client.h>

#include "clients/tools/bench/race.h"

/* Its options are a collide_settings, or NULL. */
extern const engine core_engine;
struct collide_world *core_world(const runner *r);

extern const engine box2d_engine, chipmunk_tree_engine, chipmunk_hash_engine;

/* Fewer solver passes than either peer's default, since bodies here only slide and push. */
enum { PEER_ITERATIONS = 4 };

/* A peer's bullet is a ray among walls that are grown by half its width. `cast` gives the share
 * of the way at which it first hits, with the normal, or a share above 1. */
typedef float peer_cast(void *self, const float from[2], const float to[2], float normal[2]);
void peer_fly_bullets(scene *s, peer_cast *cast, void *self);

/* Here `cast` is among all that is not a sensor. A shot is a ray too, and ends at its first hit.
 * A query is a ray in the present, as the peers keep no past. */
void peer_shoot(scene *s, peer_cast *cast, void *self);

/* A solid body is this many times as heavy as the others. */
enum { PEER_SOLID_MASS = 1000 };

/* In units a tick, given the present speed along y. Where there is gravity a body gathers speed,
 * since a steady fall would keep it from going uphill. */
float peer_speed_y(const scene *s, uint32_t slot, float speed_y);

/* Hands over what stands still but is not among the scene's `walls`. A sloping tile is a polygon,
 * and water is one box. */
void peer_list_scenery(const scene *s, void (*add)(void *self, const collide_body_def *body),
                       void *self);

#endif
