#include "store/wal.h"

#include "store/schema.h"

#include <stdio.h>

enum {
    WAL_HEADER_BYTES = 32,
    FRAME_HEADER_BYTES = 24,
    FRAME_BYTES = FRAME_HEADER_BYTES + PAGE_SIZE_BYTES,
    COMMIT_MARK_OFFSET = 4, /* of four bytes in a frame's header, which are 0 unless it commits */
    /* SQLite's own VFS takes less than 128 KiB at a time. */
    MOST_HELD_BYTES = 30 * FRAME_BYTES,
};

typedef struct wal_file {
    sqlite3_file base;
    sqlite3_file *real;
    sqlite3_int64 end; /* of the last write */
    char *held;        /* the bytes up to `end`, or NULL */
    int held_bytes, room;
    bool holds_commit;
} wal_file;

#define REAL(file) (((wal_file *)(file))->real)

static int write_held(sqlite3_file *file)
{
    wal_file *wal = (wal_file *)file;
    if (!wal->held)
        return SQLITE_OK;
    int code = wal->real->pMethods->xWrite(wal->real, wal->held, wal->held_bytes,
                                           wal->end - wal->held_bytes);
    free(wal->held);
    wal->held = NULL;
    return code;
}

/* If memory is short, nothing is held. */
static void start_holding(wal_file *wal, int room)
{
    wal->held = malloc((size_t)room);
    wal->held_bytes = 0;
    wal->room = room;
}

static int write_file(sqlite3_file *file, const void *bytes, int size, sqlite3_int64 offset)
{
    wal_file *wal = (wal_file *)file;
    sqlite3_int64 in_frame = (offset - WAL_HEADER_BYTES) % FRAME_BYTES;
    bool is_header = in_frame == 0 && size == FRAME_HEADER_BYTES;
    bool is_page = in_frame == FRAME_HEADER_BYTES && size == PAGE_SIZE_BYTES;
    /* A header that is only being mended never follows on, so one that does has a page to come. */
    bool appends = offset == wal->end && (is_header || is_page);
    int code = appends ? SQLITE_OK : write_held(file);
    if (code != SQLITE_OK)
        return code;
    wal->end = offset + size;

    if (appends && is_header) {
        wal->holds_commit = memcmp((const char *)bytes + COMMIT_MARK_OFFSET, "\0\0\0", 4) != 0;
        if (!wal->held)
            start_holding(wal, wal->holds_commit ? FRAME_BYTES : MOST_HELD_BYTES);
    }
    if (!wal->held)
        return wal->real->pMethods->xWrite(wal->real, bytes, size, offset);
    memcpy(wal->held + wal->held_bytes, bytes, (size_t)size);
    wal->held_bytes += size;
    return is_page && (wal->holds_commit || wal->held_bytes == wal->room) ? write_held(file)
                                                                          : SQLITE_OK;
}

#define AFTER_HELD(file, method, ...) \
    int code = write_held(file);      \
    return code != SQLITE_OK ? code : REAL(file)->pMethods->method(REAL(file), __VA_ARGS__)

static int read_file(sqlite3_file *file, void *bytes, int size, sqlite3_int64 offset)
{
    AFTER_HELD(file, xRead, bytes, size, offset);
}

static int truncate_file(sqlite3_file *file, sqlite3_int64 size)
{
    AFTER_HELD(file, xTruncate, size);
}

static int sync_file(sqlite3_file *file, int flags)
{
    AFTER_HELD(file, xSync, flags);
}

static int measure_file(sqlite3_file *file, sqlite3_int64 *size)
{
    AFTER_HELD(file, xFileSize, size);
}

static int control_file(sqlite3_file *file, int what, void *argument)
{
    AFTER_HELD(file, xFileControl, what, argument);
}

/* What is still held is of a transaction that was rolled back. */
static int close_file(sqlite3_file *file)
{
    free(((wal_file *)file)->held);
    return REAL(file)->pMethods->xClose(REAL(file));
}

static int sector_size(sqlite3_file *file)
{
    return REAL(file)->pMethods->xSectorSize(REAL(file));
}

static int traits(sqlite3_file *file)
{
    return REAL(file)->pMethods->xDeviceCharacteristics(REAL(file));
}

static int open_file(sqlite3_vfs *vfs, const char *path, sqlite3_file *file, int flags,
                     int *out_flags)
{
    /* A WAL is never locked. */
    static const sqlite3_io_methods methods = {
        .iVersion = 1,
        .xClose = close_file,
        .xRead = read_file,
        .xWrite = write_file,
        .xTruncate = truncate_file,
        .xSync = sync_file,
        .xFileSize = measure_file,
        .xFileControl = control_file,
        .xSectorSize = sector_size,
        .xDeviceCharacteristics = traits,
    };
    sqlite3_vfs *beneath = ((gathering_vfs *)vfs)->beneath;
    if (!(flags & SQLITE_OPEN_WAL))
        return beneath->xOpen(beneath, path, file, flags, out_flags);

    wal_file *wal = (wal_file *)file;
    *wal = (wal_file){.real = (sqlite3_file *)(wal + 1)};
    wal->real->pMethods = NULL;
    int code = beneath->xOpen(beneath, path, wal->real, flags, out_flags);
    file->pMethods = wal->real->pMethods ? &methods : NULL;
    return code;
}

bool gathering_vfs_start(gathering_vfs *self, const char *beneath)
{
    self->beneath = sqlite3_vfs_find(beneath);
    if (!self->beneath)
        return false;
    snprintf(self->name, sizeof self->name, "gathering-%p", (void *)self);
    /* SQLite links the registered ones through `pNext`, under this lock. */
    sqlite3_mutex *registry = sqlite3_mutex_alloc(SQLITE_MUTEX_STATIC_MAIN);
    sqlite3_mutex_enter(registry);
    self->vfs = *self->beneath;
    sqlite3_mutex_leave(registry);
    self->vfs.zName = self->name;
    self->vfs.szOsFile += (int)sizeof(wal_file);
    self->vfs.xOpen = open_file;
    return sqlite3_vfs_register(&self->vfs, 0) == SQLITE_OK;
}

void gathering_vfs_stop(gathering_vfs *self)
{
    if (self->beneath)
        sqlite3_vfs_unregister(&self->vfs);
}
