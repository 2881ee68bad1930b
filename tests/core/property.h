/* Holds a property over many random matches. */
#ifndef TESTS_CORE_PROPERTY_H
#define TESTS_CORE_PROPERTY_H

#include <inttypes.h>

#include "tests/core/match.h"
#include "tests/support/selection.h"

typedef struct failure {
    const char *rule; /* the message's format, which tells one kind of failure from another */
    uint32_t tick;
    char message[512];
} failure;

/* Keeps the first failure that it is given. */
void violate(failure *f, const char *format, ...) PRINTF_LIKE(2);

#define expect(f, condition, ...) ((condition) ? (void)0 : violate((f), __VA_ARGS__))

/* Plays a match until it ends or fails, keeping `tick` current. */
typedef void property(const match *m, failure *f);

/* Fails the running test, with the seed and the least match that still fails in the same way. */
void hold_in_small_worlds(property *holds, uint64_t usual_ticks);
void hold_in_worlds_of(property *holds, match_size size, uint32_t matches);

/* From now on, matches have nothing that 1.0.0 lacks. */
void keep_to_released_features(void);

/* A refusal is a failure. */
bool step_or_fail(collide_world *world, const turn *t, collide_outcome *outcome, failure *f);
collide_world *world_or_abort(const collide_settings *settings);

typedef ARRAY(collide_body) body_array;

/* By id. */
body_array bodies_of(collide_world *world);

#endif
