#include "tests/core/failing_memory.h"

#include <errno.h>
#include <stdbool.h>
#include <stddef.h>

long allocations_until_failure = -1;
unsigned long allocations_failed;

static bool allocation_fails(void)
{
    if (allocations_until_failure < 0 || allocations_until_failure-- > 0)
        return false;
    allocations_failed++;
    errno = ENOMEM;
    return true;
}

/* NOLINTBEGIN(bugprone-reserved-identifier,bugprone-macro-parentheses) */
#define FAILING(name, parameters, arguments)                        \
    void *__real_##name parameters;                                 \
    void *__wrap_##name parameters;                                 \
    void *__wrap_##name parameters                                  \
    {                                                               \
        return allocation_fails() ? NULL : __real_##name arguments; \
    }

FAILING(malloc, (size_t size), (size))
FAILING(calloc, (size_t count, size_t size), (count, size))
FAILING(realloc, (void *memory, size_t size), (memory, size))
FAILING(aligned_alloc, (size_t alignment, size_t size), (alignment, size))
FAILING(strdup, (const char *text), (text))
/* NOLINTEND(bugprone-reserved-identifier,bugprone-macro-parentheses) */
