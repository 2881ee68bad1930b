/* An SQLite VFS over real files that fails on cue, and that can lose power.
 *
 * It remembers each file as it was last synced, and the writes since. Power loss keeps, drops or
 * tears each of those writes by itself. A sync that fails abandons some of them, as on Linux: they
 * can still be read, but no later sync writes them. Making, moving and deleting a file count as
 * lasting at once. */
#ifndef TESTS_FAULT_DISK_H
#define TESTS_FAULT_DISK_H

#include "tests/fault/chance.h"

#define DISK_VFS "faulty"

typedef enum disk_fault {
    DISK_HEALTHY,
    DISK_FAILS_WRITE, /* once, after writing a part */
    DISK_FAILS_SYNC,  /* once, after writing none, some or all of what it should */
    DISK_FULL,        /* no file can grow until the next cue */
    DISK_DEAD         /* the process is gone: nothing more reaches the files */
} disk_fault;

/* `dice` must last while any file is open. */
void disk_install(chance *dice);

/* The fault starts after this many more writes, truncations, deletions and syncs. */
void disk_cue(disk_fault fault, unsigned after);

/* Whether the cued fault has struck. */
bool disk_has_struck(void);

/* Call these with every file closed. The second treats all that was written as synced. */
void disk_lose_power(void);
void disk_forget(void);

#endif
