/* Gathers the frames of a transaction into a few large writes. SQLite alone makes two for each
 * page, and they cost more than the rest of a commit.
 *
 * This relies on the WAL's format, and not on the order or size of SQLite's writes:
 * 1. A transaction is not committed until the WAL has a whole frame that is marked as a commit.
 * 2. Bytes are held only while the transaction has filled the WAL from its first frame on without
 *    a gap. So a frame is known to be whole as its last byte arrives, and if it commits, all that
 *    is held is written before that call returns.
 * 3. After that frame, or any write that does not fit, the transaction's writes are plain. */
#ifndef STORE_SQLITE_WAL_H
#define STORE_SQLITE_WAL_H

#include "store/sqlite/frames.h"

/* Fill in the first two members and zero the rest. Outside a transaction, writes are plain. */
typedef struct wal_gatherer {
    sqlite3_file *file;
    int (*write)(sqlite3_file *file, const void *bytes, int size, sqlite3_int64 offset);

    bool is_gathering;
    int64_t first, end; /* of the frames that the transaction has written or held; 0 if none */
    uint8_t *held;      /* the bytes up to `end`, from the start of a frame */
    int held_bytes;
} wal_gatherer;

void wal_begin(wal_gatherer *wal);
int wal_write(wal_gatherer *wal, const void *bytes, int size, int64_t offset);
/* Call it before any other use of the file. */
int wal_flush(wal_gatherer *wal);
/* Drops what is held, which can only be of a transaction that was rolled back. */
void wal_end(wal_gatherer *wal);

#endif
