#include "tests/fault/disk.h"

#include "proto/base/array.h"
#include "proto/base/error.h"
#include "tests/fault/memory.h"

#include <fcntl.h>
#include <sqlite3.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { SECTOR_BYTES = 512 };

typedef struct change {
    off_t offset;
    size_t size;
    char *bytes; /* NULL for a truncation to `offset` */
} change;

/* A file with unsynced changes. Its descriptor follows it through a rename. */
typedef struct dirty_file {
    ino_t inode;
    int descriptor;
    change synced; /* all of it */
    ARRAY(change) changes;
    bool has_abandoned; /* writes that are in the real file, but in neither of those */
} dirty_file;

typedef struct faulty_file {
    sqlite3_file base;
    const char *path; /* NULL for a temporary file */
    sqlite3_file *real;
} faulty_file;

static sqlite3_vfs *real_vfs;
static chance *dice;
static ARRAY(dirty_file) dirty;
static struct {
    disk_fault fault;
    unsigned after;
    bool struck;
} cue;

/* ---- Cues ---- */

void disk_cue(disk_fault fault, unsigned after)
{
    cue.fault = fault;
    cue.after = after;
    cue.struck = false;
}

bool disk_has_struck(void)
{
    return cue.struck;
}

/* Counts an operation, and says whether it fails. `own` is the fault that only it can suffer. */
static bool fails(disk_fault own, bool grows)
{
    if (cue.after > 0) {
        cue.after--;
        return false;
    }
    bool does = cue.fault == DISK_DEAD || (cue.fault == DISK_FULL && grows) ||
                (cue.fault == own && !cue.struck);
    cue.struck |= does;
    return does;
}

/* ---- What is not yet synced ---- */

static void forget_changes(dirty_file *file)
{
    for (size_t i = 0; i < file->changes.count; i++)
        free(file->changes.items[i].bytes);
    array_free(&file->changes);
}

static void forget(dirty_file *file)
{
    forget_changes(file);
    free(file->synced.bytes);
    close(file->descriptor);
    *file = dirty.items[--dirty.count];
}

static dirty_file *find_dirty(const char *path, struct stat *facts)
{
    CHECK(stat(path, facts) == 0);
    for (size_t i = 0; i < dirty.count; i++)
        if (dirty.items[i].inode == facts->st_ino)
            return &dirty.items[i];
    return NULL;
}

static void note_change(const faulty_file *file, off_t offset, const void *bytes, size_t size)
{
    if (!file->path)
        return;
    bool was_spared = memory_spare(true);
    struct stat facts;
    dirty_file *known = find_dirty(file->path, &facts);
    if (!known) {
        size_t length = (size_t)facts.st_size;
        dirty_file added = {facts.st_ino, open(file->path, O_RDWR),
                            .synced = {0, length, malloc(length + 1)}};
        CHECK(added.synced.bytes &&
              pread(added.descriptor, added.synced.bytes, length, 0) == facts.st_size);
        CHECK(array_push(&dirty, added));
        known = &dirty.items[dirty.count - 1];
    }
    change made = {offset, size, bytes ? malloc(size + 1) : NULL};
    CHECK(!bytes || (made.bytes && memcpy(made.bytes, bytes, size)));
    CHECK(array_push(&known->changes, made));
    memory_spare(was_spared);
}

static void abandon_writes(dirty_file *file)
{
    uint64_t kept_in_four = chance_below(dice, 5);
    size_t count = 0;
    for (size_t i = 0; i < file->changes.count; i++) {
        change made = file->changes.items[i];
        if (!made.bytes || chance_below(dice, 4) < kept_in_four)
            file->changes.items[count++] = made;
        else
            free(made.bytes);
    }
    file->has_abandoned |= count < file->changes.count;
    file->changes.count = count;
}

static void apply_to_image(change *image, const change *made)
{
    size_t end = (size_t)made->offset + made->size;
    if (end > image->size) {
        image->bytes = realloc(image->bytes, end);
        CHECK(image->bytes);
        memset(image->bytes + image->size, 0, end - image->size);
    }
    if (end > image->size || !made->bytes)
        image->size = end;
    if (made->bytes)
        memcpy(image->bytes + made->offset, made->bytes, made->size);
}

static void make_lasting(dirty_file *file)
{
    if (!file->has_abandoned) {
        forget(file);
        return;
    }
    bool was_spared = memory_spare(true);
    for (size_t i = 0; i < file->changes.count; i++)
        apply_to_image(&file->synced, &file->changes.items[i]);
    forget_changes(file);
    memory_spare(was_spared);
}

static void put(int descriptor, const change *made, size_t from, size_t size)
{
    CHECK(pwrite(descriptor, made->bytes + from, size, made->offset + (off_t)from) ==
          (ssize_t)size);
}

static void apply_torn(int descriptor, const change *made)
{
    for (size_t from = 0, size; from < made->size; from += size) {
        size = SECTOR_BYTES - ((size_t)made->offset + from) % SECTOR_BYTES;
        size = size < made->size - from ? size : made->size - from;
        if (one_in(dice, 2))
            put(descriptor, made, from, size);
    }
}

void disk_lose_power(void)
{
    /* From losing every write to losing hardly any. */
    uint64_t rarity = UINT64_C(1) << chance_below(dice, 7);
    for (size_t index = 0; index < dirty.count; index++) {
        const dirty_file *file = &dirty.items[index];
        CHECK(ftruncate(file->descriptor, 0) == 0);
        put(file->descriptor, &file->synced, 0, file->synced.size);
        for (size_t i = 0; i < file->changes.count; i++) {
            const change *made = &file->changes.items[i];
            bool is_lost = one_in(dice, rarity);
            if (!made->bytes)
                CHECK(is_lost || ftruncate(file->descriptor, made->offset) == 0);
            else if (!is_lost)
                put(file->descriptor, made, 0, made->size);
            else if (rarity > 1 && one_in(dice, 2))
                apply_torn(file->descriptor, made);
        }
    }
    disk_forget();
}

void disk_forget(void)
{
    while (dirty.count > 0)
        forget(dirty.items);
    array_free(&dirty);
}

/* ---- The VFS ---- */

#define REAL(file) (((faulty_file *)(file))->real)
#define PASS(file, method, ...) REAL(file)->pMethods->method(REAL(file), __VA_ARGS__)

static int write_file(sqlite3_file *file, const void *bytes, int size, sqlite3_int64 offset)
{
    sqlite3_int64 length = 0;
    PASS(file, xFileSize, &length);
    bool failed = fails(DISK_FAILS_WRITE, offset + size > length);
    if (failed && cue.fault != DISK_FAILS_WRITE)
        return cue.fault == DISK_FULL ? SQLITE_FULL : SQLITE_IOERR_WRITE;
    size = failed ? size / 2 : size;
    note_change((faulty_file *)file, offset, bytes, (size_t)size);
    int code = size > 0 ? PASS(file, xWrite, bytes, size, offset) : SQLITE_OK;
    return failed ? SQLITE_IOERR_WRITE : code;
}

static int truncate_file(sqlite3_file *file, sqlite3_int64 size)
{
    if (fails(DISK_FAILS_WRITE, false))
        return SQLITE_IOERR_TRUNCATE;
    note_change((faulty_file *)file, size, NULL, 0);
    return PASS(file, xTruncate, size);
}

static int sync_file(sqlite3_file *file, int flags)
{
    (void)flags;
    bool failed = fails(DISK_FAILS_SYNC, false);
    if (failed && cue.fault == DISK_DEAD)
        return SQLITE_IOERR_FSYNC;
    const char *path = ((faulty_file *)file)->path;
    dirty_file *known = path ? find_dirty(path, &(struct stat){0}) : NULL;
    if (known)
        (failed ? abandon_writes : make_lasting)(known);
    return failed ? SQLITE_IOERR_FSYNC : SQLITE_OK;
}

static int delete_file(sqlite3_vfs *vfs, const char *path, int sync_folder)
{
    (void)vfs, (void)sync_folder;
    return fails(DISK_FAILS_WRITE, false) ? SQLITE_IOERR_DELETE
                                          : real_vfs->xDelete(real_vfs, path, 0);
}

static int control_file(sqlite3_file *file, int what, void *argument)
{
    /* The hint would grow the file behind our back. */
    return what == SQLITE_FCNTL_SIZE_HINT ? SQLITE_OK : PASS(file, xFileControl, what, argument);
}

static int close_file(sqlite3_file *file)
{
    return REAL(file)->pMethods->xClose(REAL(file));
}

static int read_file(sqlite3_file *file, void *bytes, int size, sqlite3_int64 offset)
{
    return PASS(file, xRead, bytes, size, offset);
}

static int measure_file(sqlite3_file *file, sqlite3_int64 *size)
{
    return PASS(file, xFileSize, size);
}

static int lock_file(sqlite3_file *file, int level)
{
    return PASS(file, xLock, level);
}

static int unlock_file(sqlite3_file *file, int level)
{
    return PASS(file, xUnlock, level);
}

static int check_lock(sqlite3_file *file, int *is_locked)
{
    return PASS(file, xCheckReservedLock, is_locked);
}

static int sector_size(sqlite3_file *file)
{
    (void)file;
    return SECTOR_BYTES;
}

static int traits(sqlite3_file *file)
{
    return REAL(file)->pMethods->xDeviceCharacteristics(REAL(file));
}

static int map_index(sqlite3_file *file, int region, int size, int extend, void volatile **memory)
{
    return PASS(file, xShmMap, region, size, extend, memory);
}

static int lock_index(sqlite3_file *file, int offset, int slots, int flags)
{
    return PASS(file, xShmLock, offset, slots, flags);
}

static void fence_index(sqlite3_file *file)
{
    REAL(file)->pMethods->xShmBarrier(REAL(file));
}

static int unmap_index(sqlite3_file *file, int delete_it)
{
    return PASS(file, xShmUnmap, delete_it);
}

static int open_file(sqlite3_vfs *vfs, const char *path, sqlite3_file *file, int flags,
                     int *out_flags)
{
    static const sqlite3_io_methods methods = {
        2,          close_file,  read_file,   write_file,   truncate_file, sync_file, measure_file,
        lock_file,  unlock_file, check_lock,  control_file, sector_size,   traits,    map_index,
        lock_index, fence_index, unmap_index, NULL,         NULL,
    };
    (void)vfs;
    faulty_file *opened = (faulty_file *)file;
    *opened = (faulty_file){
        .path = flags & SQLITE_OPEN_DELETEONCLOSE ? NULL : path,
        .real = (sqlite3_file *)(opened + 1),
    };
    if (cue.fault == DISK_DEAD && cue.struck)
        return SQLITE_CANTOPEN;
    int code = real_vfs->xOpen(real_vfs, path, opened->real, flags, out_flags);
    file->pMethods = opened->real->pMethods ? &methods : NULL;
    return code;
}

static int pass_time(sqlite3_vfs *vfs, int microseconds)
{
    (void)vfs;
    return microseconds; /* there is no other thread to wait for */
}

void disk_install(chance *source)
{
    static sqlite3_vfs vfs;
    dice = source;
    if (real_vfs)
        return;
    real_vfs = sqlite3_vfs_find(NULL);
    vfs = *real_vfs;
    vfs.zName = DISK_VFS;
    vfs.szOsFile += (int)sizeof(faulty_file);
    vfs.xOpen = open_file;
    vfs.xDelete = delete_file;
    vfs.xSleep = pass_time;
    CHECK(sqlite3_vfs_register(&vfs, 0) == SQLITE_OK);
}
