#include "store/sqlite/vfs.h"

#include <stdio.h>
#include <xxhash.h>

static wrapped_file *wrapping(sqlite3_file *file)
{
    return (wrapped_file *)file->pMethods;
}

static int sync_plainly(wrapped_file *wrapped, int flags)
{
    int code = wrapped->real->xSync(wrapped->file, flags);
    wrapped->must_rewrite = code != SQLITE_OK;
    return code;
}

static int lose_writes(writer_vfs *self)
{
    self->has_lost_writes = true;
    return SQLITE_IOERR_FSYNC;
}

/* ---- The main file ---- */

/* A checkpoint that a reader cuts short is not synced, and SQLite never copies its pages again. */
static int write_main(sqlite3_file *file, const void *bytes, int size, sqlite3_int64 offset)
{
    wrapped_file *main = wrapping(file);
    page_write written = {offset, XXH3_64bits(bytes, (size_t)size)};
    if (!array_push(&main->owner->unsynced_pages, written))
        return SQLITE_IOERR_NOMEM;
    return main->real->xWrite(file, bytes, size, offset);
}

static bool is_written_later(const writer_vfs *self, size_t index)
{
    const page_write *pages = self->unsynced_pages.items;
    for (size_t later = index + 1; later < self->unsynced_pages.count; later++)
        if (pages[later].offset == pages[index].offset)
            return true;
    return false;
}

static int rewrite_main(writer_vfs *self)
{
    const wrapped_file *main = &self->main;
    sqlite3_int64 size = 0;
    int code = main->real->xFileSize(main->file, &size);
    for (size_t i = 0; code == SQLITE_OK && i < self->unsynced_pages.count; i++) {
        page_write written = self->unsynced_pages.items[i];
        uint8_t page[PAGE_SIZE_BYTES];
        if (written.offset >= size)
            continue;
        code = main->real->xRead(main->file, page, sizeof page, written.offset);
        if (code == SQLITE_OK && XXH3_64bits(page, sizeof page) == written.hash)
            code = main->real->xWrite(main->file, page, sizeof page, written.offset);
        else if (code == SQLITE_OK && !is_written_later(self, i))
            code = lose_writes(self);
    }
    return code;
}

static int sync_main(sqlite3_file *file, int flags)
{
    wrapped_file *main = wrapping(file);
    writer_vfs *self = main->owner;
    int code = self->has_lost_writes ? SQLITE_IOERR_FSYNC
               : main->must_rewrite  ? rewrite_main(self)
                                     : SQLITE_OK;
    if (code == SQLITE_OK)
        code = sync_plainly(main, flags);
    if (code == SQLITE_OK)
        array_free(&self->unsynced_pages);
    return code;
}

/* The slot of the WAL's index that a writer locks, by SQLite's file format. */
enum { WRITE_LOCK = 0 };

static int lock_index(sqlite3_file *file, int slot, int count, int flags)
{
    wrapped_file *main = wrapping(file);
    writer_vfs *self = main->owner;
    if (slot != WRITE_LOCK || count != 1 || !(flags & SQLITE_SHM_EXCLUSIVE))
        return main->real->xShmLock(file, slot, count, flags);
    if (flags & SQLITE_SHM_UNLOCK || self->has_write_lock)
        return SQLITE_OK;
    const int code = main->real->xShmLock(file, slot, count, flags);
    self->has_write_lock = code == SQLITE_OK;
    return code;
}

static int close_index(sqlite3_file *file, int removes)
{
    wrapped_file *main = wrapping(file);
    if (main->owner->has_write_lock)
        main->real->xShmLock(file, WRITE_LOCK, 1, SQLITE_SHM_UNLOCK | SQLITE_SHM_EXCLUSIVE);
    main->owner->has_write_lock = false;
    return main->real->xShmUnmap(file, removes);
}

/* ---- The WAL ---- */

#define AFTER_FLUSH(file, method, ...)                      \
    int code = wal_flush(&wrapping(file)->owner->gatherer); \
    return code != SQLITE_OK ? code : wrapping(file)->real->method(file, __VA_ARGS__)

static int read_wal(sqlite3_file *file, void *bytes, int size, sqlite3_int64 offset)
{
    AFTER_FLUSH(file, xRead, bytes, size, offset);
}

static int measure_wal(sqlite3_file *file, sqlite3_int64 *size)
{
    AFTER_FLUSH(file, xFileSize, size);
}

static int control_wal(sqlite3_file *file, int what, void *argument)
{
    AFTER_FLUSH(file, xFileControl, what, argument);
}

static int truncate_wal(sqlite3_file *file, sqlite3_int64 size)
{
    writer_vfs *self = wrapping(file)->owner;
    if (size < self->committed_end)
        self->committed_end = size;
    AFTER_FLUSH(file, xTruncate, size);
}

static int write_wal(sqlite3_file *file, const void *bytes, int size, sqlite3_int64 offset)
{
    writer_vfs *self = wrapping(file)->owner;
    /* With a new header, the WAL starts again. */
    if (offset < WAL_HEADER_BYTES)
        self->committed_end = 0;
    /* Frames written now would be lost to the cut that is owed. */
    if (self->cut_at > 0)
        return SQLITE_IOERR_WRITE;
    return wal_write(&self->gatherer, bytes, size, offset);
}

static int rewrite_wal(writer_vfs *self)
{
    const wrapped_file *wal = &self->wal;
    frame_walk walk;
    int code = SQLITE_OK;
    if (frames_start(&walk, (wal_source){frames_read_file, wal->file})) {
        code = wal->real->xWrite(wal->file, walk.header, WAL_HEADER_BYTES, 0);
        while (code == SQLITE_OK && frames_next(&walk))
            code = wal->real->xWrite(wal->file, walk.frame, FRAME_BYTES, walk.end - FRAME_BYTES);
    }
    return code == SQLITE_OK && walk.end < self->committed_end ? lose_writes(self) : code;
}

static int cut_wal(writer_vfs *self)
{
    const wrapped_file *wal = &self->wal;
    sqlite3_int64 size = 0;
    int code = wal->real->xFileSize(wal->file, &size);
    if (code == SQLITE_OK && size > self->cut_at)
        code = wal->real->xTruncate(wal->file, self->cut_at);
    if (code == SQLITE_OK)
        self->cut_at = 0;
    return code;
}

static int sync_wal(sqlite3_file *file, int flags)
{
    wrapped_file *wal = wrapping(file);
    writer_vfs *self = wal->owner;
    int code = self->has_lost_writes ? SQLITE_IOERR_FSYNC : wal_flush(&self->gatherer);
    if (code == SQLITE_OK && self->cut_at > 0)
        code = cut_wal(self);
    pthread_mutex_lock(&self->wal_sync_lock);
    if (code == SQLITE_OK && wal->must_rewrite)
        code = rewrite_wal(self);
    if (code == SQLITE_OK)
        code = sync_plainly(wal, flags);
    pthread_mutex_unlock(&self->wal_sync_lock);
    return code;
}

bool vfs_sync_wal(writer_vfs *self)
{
    wrapped_file *wal = &self->wal;
    pthread_mutex_lock(&self->wal_sync_lock);
    bool synced = !wal->must_rewrite && sync_plainly(wal, SQLITE_SYNC_NORMAL) == SQLITE_OK;
    pthread_mutex_unlock(&self->wal_sync_lock);
    return synced;
}

bool vfs_wal_is_as_written(const writer_vfs *self)
{
    frame_walk walk;
    if (!frames_start(&walk, (wal_source){frames_read_file, self->wal.file}))
        return self->committed_end == 0;
    while (frames_next(&walk))
        continue;
    return walk.end == self->committed_end;
}

bool vfs_needs_sync(const writer_vfs *self)
{
    return self->wal.must_rewrite || self->cut_at > 0;
}

void vfs_begin(writer_vfs *self)
{
    wal_begin(&self->gatherer);
}

void vfs_end(writer_vfs *self, bool committed)
{
    wal_gatherer *gatherer = &self->gatherer;
    CHECK(!committed || gatherer->held_bytes == 0);
    wal_end(gatherer);
    if (gatherer->end > 0 && committed) {
        self->committed_end = gatherer->end;
    } else if (gatherer->end > 0) {
        self->cut_at = gatherer->first;
        sync_wal(self->wal.file, SQLITE_SYNC_NORMAL);
    }
}

/* ---- Opening ---- */

static int close_file(sqlite3_file *file)
{
    wrapped_file *wrapped = wrapping(file);
    wrapped->file = NULL;
    file->pMethods = wrapped->real;
    return wrapped->real->xClose(file);
}

static void wrap(writer_vfs *self, wrapped_file *wrapped, sqlite3_file *file)
{
    wrapped->real = file->pMethods;
    wrapped->methods = *file->pMethods;
    wrapped->methods.xClose = close_file;
    wrapped->file = file;
    wrapped->owner = self;
    file->pMethods = &wrapped->methods;
}

static void wrap_wal(writer_vfs *self, sqlite3_file *file)
{
    wrapped_file *wal = &self->wal;
    wrap(self, wal, file);
    wal->methods.xRead = read_wal;
    wal->methods.xWrite = write_wal;
    wal->methods.xTruncate = truncate_wal;
    wal->methods.xSync = sync_wal;
    wal->methods.xFileSize = measure_wal;
    wal->methods.xFileControl = control_wal;
    self->gatherer.file = file;
    self->gatherer.write = wal->real->xWrite;
    /* The process that left it may have been killed just after a failed sync. */
    wal->must_rewrite = true;
}

static int open_file(sqlite3_vfs *vfs, const char *path, sqlite3_file *file, int flags,
                     int *out_flags)
{
    writer_vfs *self = (writer_vfs *)vfs;
    int code = self->beneath->xOpen(self->beneath, path, file, flags, out_flags);
    if (code == SQLITE_OK && flags & SQLITE_OPEN_MAIN_DB && !self->main.file) {
        wrap(self, &self->main, file);
        self->main.methods.xWrite = write_main;
        self->main.methods.xSync = sync_main;
        self->main.methods.xShmLock = lock_index;
        self->main.methods.xShmUnmap = close_index;
    } else if (code == SQLITE_OK && flags & SQLITE_OPEN_WAL && !self->wal.file) {
        wrap_wal(self, file);
    }
    return code;
}

bool vfs_start(writer_vfs *self, const char *beneath)
{
    self->beneath = sqlite3_vfs_find(beneath);
    if (!self->beneath)
        return false;
    pthread_mutex_init(&self->wal_sync_lock, NULL);
    snprintf(self->name, sizeof self->name, "writer-%p", (void *)self);
    /* SQLite links the registered ones through `pNext`, under this lock. */
    sqlite3_mutex *registry = sqlite3_mutex_alloc(SQLITE_MUTEX_STATIC_MAIN);
    sqlite3_mutex_enter(registry);
    self->vfs = *self->beneath;
    sqlite3_mutex_leave(registry);
    self->vfs.zName = self->name;
    self->vfs.xOpen = open_file;
    return sqlite3_vfs_register(&self->vfs, 0) == SQLITE_OK;
}

void vfs_stop(writer_vfs *self)
{
    if (!self->beneath)
        return;
    sqlite3_vfs_unregister(&self->vfs);
    wal_end(&self->gatherer);
    array_free(&self->unsynced_pages);
    pthread_mutex_destroy(&self->wal_sync_lock);
}
