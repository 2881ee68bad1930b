#include "service/worlds/reserve.h"

#include "service/common/log.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

enum { MIN_STEP_BYTES = 4096, SHARES_OF_A_SMALL_DISK = 8, STAT_BLOCK_BYTES = 512 };

/* What an earlier run left. A copy of the folder may have made the file sparse. */
static off_t bytes_held(const struct stat *file)
{
    return file->st_blocks * STAT_BLOCK_BYTES >= file->st_size ? file->st_size : 0;
}

static int open_reserve(const char *folder)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/" RESERVE_FILE, folder);
    return open(path, O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0640);
}

void reserve_init(disk_reserve *self, const char *folder, uint64_t bytes)
{
    *self = (disk_reserve){.file = -1, .is_whole = true};
    pthread_mutex_init(&self->lock, NULL);
    if (bytes == 0)
        return;
    struct statvfs disk;
    struct stat file;
    self->file = open_reserve(folder);
    if (self->file < 0 || fstat(self->file, &file) != 0 || fstatvfs(self->file, &disk) != 0) {
        log_event(LOG_WARN, "no space is kept in %s for a full disk: %s", folder, strerror(errno));
        return;
    }
    uint64_t share = (uint64_t)disk.f_blocks * disk.f_frsize / SHARES_OF_A_SMALL_DISK;
    self->wanted = (off_t)(share < bytes ? share : bytes);
    self->held = bytes_held(&file) < self->wanted ? bytes_held(&file) : self->wanted;
    self->is_whole = false;
}

/* The descriptor keeps its number, which other threads read without the lock. */
void reserve_move(disk_reserve *self, const char *folder)
{
    const int file = self->file >= 0 ? open_reserve(folder) : -1;
    if (file < 0)
        return;
    pthread_mutex_lock(&self->lock);
    dup3(file, self->file, O_CLOEXEC);
    self->held = 0;
    self->is_whole = false;
    pthread_mutex_unlock(&self->lock);
    close(file);
}

void reserve_free(disk_reserve *self)
{
    if (self->file >= 0)
        close(self->file);
    pthread_mutex_destroy(&self->lock);
}

static void fill(disk_reserve *self)
{
    for (off_t step = self->wanted; self->held < self->wanted && step >= MIN_STEP_BYTES;) {
        off_t missing = self->wanted - self->held, size = step < missing ? step : missing;
        int failure = posix_fallocate(self->file, self->held, size);
        if (failure == 0)
            self->held += size;
        else if (failure == ENOSPC || failure == EDQUOT)
            step = size / 2;
        else if (failure != EINTR) /* such as a file system that cannot set space aside */
            break;
    }
}

static bool is_nearly_full(const disk_reserve *self)
{
    struct statvfs disk;
    return self->file >= 0 && fstatvfs(self->file, &disk) == 0 &&
           (uint64_t)disk.f_bavail * disk.f_frsize < (uint64_t)self->wanted;
}

static void refill(disk_reserve *self)
{
    fill(self);
    self->is_whole = self->held == self->wanted || !is_nearly_full(self);
}

collide_status reserve_require(disk_reserve *self, collide_error *error)
{
    if (self->is_whole)
        return COLLIDE_OK;
    pthread_mutex_lock(&self->lock);
    refill(self);
    bool is_whole = self->is_whole;
    pthread_mutex_unlock(&self->lock);
    if (is_whole)
        return COLLIDE_OK;
    return refuse(error, COLLIDE_STORAGE,
                  "the disk is full; free some space, `drop` a world, or `open` one with "
                  "`keep_ticks` or `keep_bytes`");
}

bool reserve_lend(disk_reserve *self)
{
    if (self->is_whole && !is_nearly_full(self))
        return false;
    pthread_mutex_lock(&self->lock);
    self->is_whole = false;
    if (ftruncate(self->file, 0) == 0)
        self->held = 0;
    return true;
}

void reserve_take_back(disk_reserve *self, bool was_lent)
{
    if (!was_lent)
        return;
    refill(self);
    pthread_mutex_unlock(&self->lock);
}
