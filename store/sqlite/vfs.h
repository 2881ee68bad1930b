/* The VFS of a writer's connection. It passes everything on to another, and adds what SQLite does
 * not do after a failure:
 *
 * 1. A sync that succeeds has written everything. When one fails, Linux forgets that the pages were
 *    not written, so the next first writes them again.
 * 2. If those pages can no longer be read back as they were written, no sync succeeds again.
 * 3. A transaction that failed is cut from the WAL. Its commit frame may have been written, and
 *    recovery would accept it.
 *
 * It also keeps the write lock from the first transaction until the file is closed. So no other
 * program can hold up a tick by writing, and a commit is spared two system calls. */
#ifndef STORE_SQLITE_VFS_H
#define STORE_SQLITE_VFS_H

#include "store/sqlite/wal.h"

#include <pthread.h>
#include <stdatomic.h>

typedef struct wrapped_file {
    sqlite3_io_methods methods; /* first, so that the file leads back to the rest */
    const sqlite3_io_methods *real;
    sqlite3_file *file; /* NULL while it is not open */
    struct writer_vfs *owner;
    _Atomic bool must_rewrite;
} wrapped_file;

typedef struct page_write {
    int64_t offset;
    uint64_t hash;
} page_write;

typedef struct writer_vfs {
    sqlite3_vfs vfs; /* first, likewise */
    sqlite3_vfs *beneath;
    char name[32];
    wrapped_file main, wal;
    ARRAY(page_write) unsynced_pages; /* of the main file */
    wal_gatherer gatherer;
    int64_t committed_end; /* of the WAL, as far as this connection wrote it */
    int64_t cut_at;        /* where the WAL has yet to be cut, or 0 */
    bool has_lost_writes;
    bool has_write_lock;
    /* Of two syncs at once, only one would be told of a failure. */
    pthread_mutex_t wal_sync_lock;
} writer_vfs;

/* Registers it over the VFS of that name, or the default for NULL. False if there is none. It is
 * for one connection. */
bool vfs_start(writer_vfs *self, const char *beneath);
/* Close the connection first. A zeroed one is fine. */
void vfs_stop(writer_vfs *self);

/* Around each transaction that writes. */
void vfs_begin(writer_vfs *self);
void vfs_end(writer_vfs *self, bool committed);

/* False if another program has cut the WAL or added to it. It reads every frame. */
bool vfs_wal_is_as_written(const writer_vfs *self);

/* Whether a failed sync or a failed cut has yet to be made good, which syncing the WAL does. */
bool vfs_needs_sync(const writer_vfs *self);

/* Syncs the WAL, on any thread. False if that fails or an earlier failure stands. */
bool vfs_sync_wal(writer_vfs *self);

#endif
