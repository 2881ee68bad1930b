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

/* Every body and open contact. */
uint64_t digest_state(collide_world *world);

/* The results, or the refusal's code. */
uint64_t digest_query(collide_world *world, const collide_query *query);

uint64_t digest_add(uint64_t sum, uint64_t value);

#endif
