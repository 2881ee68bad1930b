/* The engines that run in the benchmark's own process, each on one thread. */
#ifndef TESTS_BENCH_ENGINES_H
#define TESTS_BENCH_ENGINES_H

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

#endif
