#include "service/sql/guard_memory.h"

#include "proto/base/error.h"

#define BYTES_BETWEEN_CLOCK_READS 16384
/* Counted for each allocation besides its size, as a small one may follow much work. */
#define BYTES_A_CALL 256

static sqlite3_mem_methods plain;
static _Thread_local sql_guard *charged;

void sql_charge_memory_to(sql_guard *guard)
{
    charged = guard;
}

static bool may_allocate(sql_guard *guard, int size)
{
    if (guard->memory_bytes + size > (int64_t)SQL_MAX_MEMORY_MB << 20)
        return false;
    guard->bytes_since_clock_read += size + BYTES_A_CALL;
    if (guard->bytes_since_clock_read < BYTES_BETWEEN_CLOCK_READS)
        return true;
    guard->bytes_since_clock_read = 0;
    return !sql_out_of_time(guard);
}

static void *allocate(int size)
{
    if (!charged)
        return plain.xMalloc(size);
    void *block = may_allocate(charged, size) ? plain.xMalloc(size) : NULL;
    if (block)
        charged->memory_bytes += plain.xSize(block);
    return block;
}

static void *reallocate(void *block, int size)
{
    if (!charged)
        return plain.xRealloc(block, size);
    int before = plain.xSize(block);
    block = may_allocate(charged, size) ? plain.xRealloc(block, size) : NULL;
    if (block)
        charged->memory_bytes += plain.xSize(block) - before;
    return block;
}

static void release(void *block)
{
    if (charged)
        charged->memory_bytes -= plain.xSize(block);
    plain.xFree(block);
}

/* SQLite takes an allocator only before its first use, so this runs before main(). */
__attribute__((constructor)) static void install(void)
{
    CHECK(sqlite3_config(SQLITE_CONFIG_GETMALLOC, &plain) == SQLITE_OK);
    sqlite3_mem_methods guarded = plain;
    guarded.xMalloc = allocate;
    guarded.xRealloc = reallocate;
    guarded.xFree = release;
    CHECK(sqlite3_config(SQLITE_CONFIG_MALLOC, &guarded) == SQLITE_OK);
}
