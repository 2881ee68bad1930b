/* Holds a property over many random matches.
 *
 *   COLLIDE_TICKS=N   how many ticks each property plays
 *   COLLIDE_SEED=N    the first match's seed; the rest count up from it
 *   COLLIDE_ONLY=GLOB which tests run */
#ifndef TESTS_CORE_PROPERTY_H
#define TESTS_CORE_PROPERTY_H

#include <inttypes.h>

#include "tests/core/match.h"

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

uint64_t first_seed(void);
uint64_t ticks_wanted(uint64_t usual_ticks);
struct CMUnitTest;

/* Runs those that COLLIDE_ONLY matches, and fails if it matches none. */
int run_selected_tests(const struct CMUnitTest *tests, size_t count);

#endif
