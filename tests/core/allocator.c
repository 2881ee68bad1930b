#include "tests/core/allocator.h"

#include <stdlib.h>
#include <string.h>

#include "proto/base/error.h"

typedef struct header {
    _Alignas(16) size_t size;
} header;

/* A block always moves, so that a pointer which is kept across a resize is caught. */
static void *resize(void *context, void *block, size_t old_size, size_t new_size)
{
    test_allocator *allocator = context;
    header *old = block ? (header *)block - 1 : NULL;
    CHECK(old_size == (old ? old->size : 0));
    if (new_size > 0 && allocator->calls_until_failure >= 0 &&
        allocator->calls_until_failure-- == 0) {
        allocator->failures++;
        return NULL;
    }
    header *made = new_size > 0 ? malloc(sizeof *made + new_size) : NULL;
    CHECK(made || new_size == 0);
    if (made) {
        made->size = new_size;
        memset(made + 1, 0xa5, new_size);
        if (block)
            memcpy(made + 1, block, old_size < new_size ? old_size : new_size);
    }
    free(old);
    allocator->bytes_held += new_size - old_size;
    return made ? made + 1 : NULL;
}

collide_allocator test_allocator_hook(test_allocator *allocator)
{
    *allocator = (test_allocator){.calls_until_failure = -1};
    return (collide_allocator){resize, allocator};
}
