#include "store/sqlite/wal.h"

/* SQLite's own VFS takes less than 128 KiB at a time. */
enum { MAX_HELD_BYTES = 30 * FRAME_BYTES };

void wal_begin(wal_gatherer *wal)
{
    wal->is_gathering = true;
    wal->first = wal->end = 0;
}

void wal_end(wal_gatherer *wal)
{
    free(wal->held);
    wal->held = NULL;
    wal->held_bytes = 0;
    wal->is_gathering = false;
}

int wal_flush(wal_gatherer *wal)
{
    int size = wal->held_bytes;
    if (size == 0)
        return SQLITE_OK;
    wal->held_bytes = 0;
    int code = wal->write(wal->file, wal->held, size, wal->end - size);
    if (code != SQLITE_OK || size % FRAME_BYTES != 0)
        wal->is_gathering = false;
    return code;
}

static bool can_hold(wal_gatherer *wal, int size, int64_t offset)
{
    bool starts_frame =
        offset >= WAL_HEADER_BYTES && (offset - WAL_HEADER_BYTES) % FRAME_BYTES == 0;
    bool follows_on = wal->end > 0 ? offset == wal->end : starts_frame;
    if (!wal->is_gathering || !follows_on || wal->held_bytes % FRAME_BYTES + size > FRAME_BYTES)
        return false;
    if (!wal->held)
        wal->held = malloc(MAX_HELD_BYTES);
    return wal->held != NULL;
}

static void note_frames(wal_gatherer *wal, int size, int64_t offset)
{
    if (offset + size <= WAL_HEADER_BYTES)
        return;
    if (wal->end == 0 || offset < wal->first)
        wal->first = offset;
    if (offset + size > wal->end)
        wal->end = offset + size;
}

int wal_write(wal_gatherer *wal, const void *bytes, int size, int64_t offset)
{
    if (!can_hold(wal, size, offset)) {
        int code = wal_flush(wal);
        /* The WAL's header, or a page that was spilled and has changed, leaves no gap. */
        bool is_behind = offset + size <= (wal->end > 0 ? wal->end : WAL_HEADER_BYTES);
        wal->is_gathering &= is_behind;
        note_frames(wal, size, offset);
        return code != SQLITE_OK ? code : wal->write(wal->file, bytes, size, offset);
    }
    note_frames(wal, size, offset);
    memcpy(wal->held + wal->held_bytes, bytes, (size_t)size);
    wal->held_bytes += size;
    if (wal->held_bytes == 0 || wal->held_bytes % FRAME_BYTES != 0)
        return SQLITE_OK;
    wal->is_gathering = !frame_commits(wal->held + wal->held_bytes - FRAME_BYTES);
    return !wal->is_gathering || wal->held_bytes == MAX_HELD_BYTES ? wal_flush(wal) : SQLITE_OK;
}
