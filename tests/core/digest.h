/* Boils all that a world says down to numbers that are the same on every machine. */
#ifndef TESTS_CORE_DIGEST_H
#define TESTS_CORE_DIGEST_H

#include <collide/world.h>

enum { DIGEST_PARTS = 12 };

/* In parts, so that a difference can be named. */
typedef struct digest {
    uint64_t parts[DIGEST_PARTS];
} digest;

digest digest_outcome(const collide_outcome *outcome);

/* The name of the first part that differs, or NULL. */
const char *digest_difference(const digest *a, const digest *b);

/* The functions of one core, which may be another release's. */
/* clang-format off */
#define EACH_CORE_FUNCTION(DO) \
    DO(create) DO(destroy) DO(load) DO(step) DO(tick) DO(hash) DO(ids) DO(body) DO(contacts) \
    DO(query)
/* clang-format on */

typedef struct core_functions {
#define DECLARE(name) \
    __typeof__(collide_world_##name) *name; /* NOLINT(bugprone-macro-parentheses) */
    EACH_CORE_FUNCTION(DECLARE)
#undef DECLARE
    bool has_ground_and_cells; /* which 1.0.0 lacks */
} core_functions;

extern const core_functions THIS_CORE;

/* Every body, open contact and ground. */
uint64_t digest_state_in(const core_functions *core, collide_world *world);

uint64_t digest_results(collide_results results);

/* The results, or the refusal's code. */
uint64_t digest_query_in(const core_functions *core, collide_world *world,
                         const collide_query *query);

#define digest_state(world) digest_state_in(&THIS_CORE, (world))
#define digest_query(world, query) digest_query_in(&THIS_CORE, (world), (query))

uint64_t digest_add(uint64_t sum, uint64_t value);

#endif
