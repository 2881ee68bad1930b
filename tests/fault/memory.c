#include "tests/fault/memory.h"

#include "proto/base/error.h"

#include <msgpack.h>
#include <sqlite3.h>

static struct {
    unsigned after, failures;
    bool struck, armed;
} cue;

static sqlite3_mem_methods sqlite_memory;

void memory_cue(unsigned after, unsigned failures)
{
    cue.after = after;
    cue.failures = failures;
    cue.struck = false;
}

bool memory_has_struck(void)
{
    return cue.struck;
}

bool memory_spare(bool spared)
{
    bool was_spared = !cue.armed;
    cue.armed = !spared;
    return was_spared;
}

static bool fails(void)
{
    if (!cue.armed || cue.failures == 0)
        return false;
    if (cue.after > 0) {
        cue.after--;
        return false;
    }
    cue.failures--;
    return cue.struck = true;
}

/* The linker chooses these names. */
/* NOLINTBEGIN(bugprone-reserved-identifier, bugprone-macro-parentheses) */
#define WRAP(name, parameters, arguments)                \
    void *__real_##name parameters;                      \
    void *__wrap_##name parameters;                      \
    void *__wrap_##name parameters                       \
    {                                                    \
        return fails() ? NULL : __real_##name arguments; \
    }

WRAP(malloc, (size_t size), (size))
WRAP(calloc, (size_t count, size_t size), (count, size))
WRAP(realloc, (void *old, size_t size), (old, size))
WRAP(aligned_alloc, (size_t alignment, size_t size), (alignment, size))
WRAP(strdup, (const char *text), (text))
WRAP(msgpack_zone_new, (size_t chunk), (chunk))
WRAP(msgpack_zone_malloc_expand, (msgpack_zone * zone, size_t size), (zone, size))
/* NOLINTEND(bugprone-reserved-identifier, bugprone-macro-parentheses) */

static void *sqlite_allocate(int size)
{
    return fails() ? NULL : sqlite_memory.xMalloc(size);
}

static void *sqlite_reallocate(void *old, int size)
{
    return fails() ? NULL : sqlite_memory.xRealloc(old, size);
}

void memory_install(void)
{
    CHECK(sqlite3_config(SQLITE_CONFIG_GETMALLOC, &sqlite_memory) == SQLITE_OK);
    sqlite3_mem_methods failing = sqlite_memory;
    failing.xMalloc = sqlite_allocate;
    failing.xRealloc = sqlite_reallocate;
    CHECK(sqlite3_config(SQLITE_CONFIG_MALLOC, &failing) == SQLITE_OK);
}
