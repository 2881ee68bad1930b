/* Between the JSON of a scene file, in the game's units, and the core's structs. */
#ifndef TESTS_CORE_SCENE_JSON_H
#define TESTS_CORE_SCENE_JSON_H

#include <collide/world.h>
#include <jansson.h>

#include "proto/base/array.h"

/* A step as the core takes it. It points into the JSON that it was read from. */
typedef struct scene_step {
    double precision;
    collide_batch batch;
    collide_commands commands;
    collide_query *queries;
    size_t query_count;
    ARRAY(void *) blocks;
} scene_step;

collide_settings scene_read_settings(const json_t *world);
void scene_read_step(scene_step *step, const json_t *send, double precision);
void scene_step_free(scene_step *step);

/* The reply that the protocol gives for a tick, with `bodies`: each one's pos and velocity. */
json_t *scene_reply(collide_world *world, const collide_outcome *outcome, const scene_step *step);

/* A way to restate a scene that must not change what happens in it. */
typedef struct scene_variant {
    const char *name;
    bool mirror_x, mirror_y, transpose, far, other_ids;
} scene_variant;

json_t *scene_restate(const json_t *scene, const scene_variant *variant);

static inline double number_at(const json_t *array, size_t index)
{
    return json_number_value(json_array_get(array, index));
}

#endif
