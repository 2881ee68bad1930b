/* An allocator hook that checks the sizes that it is told, counts what is held, and fails on
 * demand. */
#ifndef TESTS_CORE_ALLOCATOR_H
#define TESTS_CORE_ALLOCATOR_H

#include <collide/types.h>

typedef struct test_allocator {
    size_t bytes_held;
    long calls_until_failure; /* negative: none fails */
    unsigned long failures;
} test_allocator;

/* For a world with no workers. */
collide_allocator test_allocator_hook(test_allocator *allocator);

#endif
