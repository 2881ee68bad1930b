#include "service/daemon/pages.h"

#include "proto/base/memory.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum { MIN_MAPPED_BYTES = 64 << 10, MIN_HUGE_BYTES = 4 << 20 };

static bool is_mapped(size_t size)
{
    return size >= MIN_MAPPED_BYTES;
}

static void *allocate(size_t size)
{
    if (!is_mapped(size))
        return malloc(size);
    void *pages = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (pages == MAP_FAILED)
        return NULL;
    /* Faulting a large block in by small pages takes longer than the tick that fills it. */
    if (size >= MIN_HUGE_BYTES)
        (void)madvise(pages, size, MADV_HUGEPAGE);
    return pages;
}

/* It copies, as the sanitizers cannot follow mremap(). */
static void *resize(void *context, void *block, size_t old_size, size_t new_size)
{
    (void)context;
    if (!is_mapped(old_size) && !is_mapped(new_size))
        return allocator_resize(NULL, block, old_size, new_size);

    void *moved = new_size > 0 ? allocate(new_size) : NULL;
    if (!moved && new_size > 0)
        return NULL;
    if (moved && block)
        memcpy(moved, block, old_size < new_size ? old_size : new_size);
    if (is_mapped(old_size))
        munmap(block, old_size);
    else
        free(block);
    return moved;
}

const collide_allocator page_allocator = {.resize = resize};
