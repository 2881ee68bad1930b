/* What the environment asks of a test program.
 *
 *   COLLIDE_TICKS=N   how many ticks each property plays
 *   COLLIDE_SEED=N    the first match's seed; the rest count up from it
 *   COLLIDE_ONLY=GLOB which tests run */
#ifndef TESTS_SUPPORT_SELECTION_H
#define TESTS_SUPPORT_SELECTION_H

#include <stddef.h>
#include <stdint.h>

uint64_t from_environment(const char *name, uint64_t usual);
uint64_t first_seed(void);
uint64_t ticks_wanted(uint64_t usual_ticks);

struct CMUnitTest;

/* Runs those that COLLIDE_ONLY matches, and fails if it matches none. */
int run_selected_tests(const struct CMUnitTest *tests, size_t count);

#endif
