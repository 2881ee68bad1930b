/* A VFS that gathers the frames of a commit into a few large writes. SQLite alone makes two for
 * each page, and they cost more than the rest of a commit.
 *
 * 1. Nothing is held past the page of a frame that commits, so no reader can be told of it.
 * 2. Any other use of the WAL writes them first, and fails if that does. */
#ifndef STORE_WAL_H
#define STORE_WAL_H

#include "store/sqlite.h"

#include <stdbool.h>

typedef struct gathering_vfs {
    sqlite3_vfs vfs; /* first, so that it leads back to the rest */
    sqlite3_vfs *beneath;
    char name[32];
} gathering_vfs;

/* Registers it over the VFS of that name, or the default for NULL. False if there is none. */
bool gathering_vfs_start(gathering_vfs *self, const char *beneath);
/* Close its files first. A zeroed one is fine. */
void gathering_vfs_stop(gathering_vfs *self);

#endif
