#include "clients/tools/relay/files.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>
#include <xxhash.h>

#define SCRATCH_PREFIX "collidectl-archive-"
#define BLOCK_BYTES (64 << 10)
/* Matches are not for other users to read. The umask decides for the group. */
#define FILE_MODE 0660
#define FOLDER_MODE 0770

collide_status file_failed(collide_error *error, const char *doing, const char *path)
{
    return refuse(error, COLLIDE_STORAGE, "cannot %s %s: %s", doing, path, strerror(errno));
}

collide_status join_path(char path[PATH_MAX], const char *folder, const char *name,
                         collide_error *error)
{
    if (snprintf(path, PATH_MAX, "%s/%s", folder, name) >= PATH_MAX)
        return refuse(error, COLLIDE_STORAGE, "the path of %s is too long", name);
    return COLLIDE_OK;
}

/* ---- Reading and writing ---- */

/* `take` returns false, with errno set, to fail. */
static collide_status read_blocks(const char *path, bool (*take)(void *context, wire_bytes block),
                                  void *context, collide_error *error)
{
    FILE *file = fopen(path, "rbe");
    if (!file)
        return file_failed(error, "read", path);
    char *block = malloc(BLOCK_BYTES);
    bool going = block != NULL;
    for (size_t size; going && (size = fread(block, 1, BLOCK_BYTES, file)) > 0;)
        going = take(context, (wire_bytes){block, size});
    collide_status status = !going         ? file_failed(error, "copy", path)
                            : ferror(file) ? file_failed(error, "read", path)
                                           : COLLIDE_OK;
    free(block);
    fclose(file);
    return status;
}

static bool append_block(void *buffer, wire_bytes block)
{
    wire_put_raw(buffer, block.data, block.size);
    return !((wire_buffer *)buffer)->failed;
}

collide_status read_file(const char *path, wire_buffer *bytes, collide_error *error)
{
    bytes->size = 0;
    return read_blocks(path, append_block, bytes, error);
}

static bool hash_block(void *state, wire_bytes block)
{
    return XXH3_64bits_update(state, block.data, block.size) == XXH_OK;
}

collide_status checksum_file(const char *path, uint64_t *checksum, collide_error *error)
{
    XXH3_state_t *state = XXH3_createState();
    if (!state)
        return out_of_memory(error);
    XXH3_64bits_reset(state);
    collide_status status = read_blocks(path, hash_block, state, error);
    *checksum = XXH3_64bits_digest(state);
    XXH3_freeState(state);
    return status;
}

uint64_t checksum_bytes(wire_bytes bytes)
{
    return XXH3_64bits(bytes.data, bytes.size);
}

static bool write_block(void *descriptor, wire_bytes block)
{
    while (block.size > 0) {
        ssize_t written = write(*(int *)descriptor, block.data, block.size);
        if (written < 0)
            return false;
        block = (wire_bytes){block.data + written, block.size - (size_t)written};
    }
    return true;
}

static collide_status fill_file(const char *path, const char *from, wire_bytes bytes,
                                collide_error *error)
{
    int file = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, FILE_MODE);
    if (file < 0)
        return file_failed(error, "write", path);
    collide_status status = COLLIDE_OK;
    if (from)
        status = read_blocks(from, write_block, &file, error);
    else if (!write_block(&file, bytes))
        status = file_failed(error, "write", path);
    /* The syncs of many files then share one commit of the file system's journal. */
    sync_file_range(file, 0, 0, SYNC_FILE_RANGE_WRITE);
    if (close(file) != 0 && status == COLLIDE_OK)
        status = file_failed(error, "write", path);
    return status;
}

collide_status write_file(const char *path, wire_bytes bytes, collide_error *error)
{
    return fill_file(path, NULL, bytes, error);
}

collide_status duplicate_file(const char *from, const char *path, collide_error *error)
{
    return fill_file(path, from, (wire_bytes){0}, error);
}

collide_status sync_path(const char *path, collide_error *error)
{
    int file = open(path, O_RDONLY | O_CLOEXEC);
    /* Some file systems cannot sync a folder, and need not. */
    bool synced = file >= 0 && (fsync(file) == 0 || errno == EINVAL);
    collide_status status = synced ? COLLIDE_OK : file_failed(error, "sync", path);
    if (file >= 0)
        close(file);
    return status;
}

collide_status make_folder(const char *path, collide_error *error)
{
    if (mkdir(path, FOLDER_MODE) != 0 && errno != EEXIST)
        return file_failed(error, "make the folder", path);
    return COLLIDE_OK;
}

collide_status make_folders(const char *path, collide_error *error)
{
    char above[PATH_MAX];
    for (const char *slash = strchr(path, '/'); slash; slash = strchr(slash + 1, '/')) {
        snprintf(above, sizeof above, "%.*s", (int)(slash - path), path);
        mkdir(above, FOLDER_MODE);
    }
    return make_folder(path, error);
}

/* ---- Temporary folders ---- */

static const char *temporary_folder(void)
{
    const char *folder = getenv("TMPDIR");
    return folder && folder[0] ? folder : "/tmp";
}

static int lock_folder(const char *path)
{
    int lock = open(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    if (lock >= 0 && flock(lock, LOCK_EX | LOCK_NB) != 0) {
        close(lock);
        return -1;
    }
    return lock;
}

collide_status scratch_make(scratch *folder, collide_error *error)
{
    collide_status status =
        join_path(folder->path, temporary_folder(), SCRATCH_PREFIX "XXXXXX", error);
    if (status == COLLIDE_OK && !mkdtemp(folder->path))
        status = refuse(error, COLLIDE_STORAGE,
                        "cannot make a temporary folder in %s: %s; set TMPDIR to another",
                        temporary_folder(), strerror(errno));
    if (status == COLLIDE_OK)
        folder->lock = lock_folder(folder->path);
    else
        folder->path[0] = '\0';
    return status;
}

static int remove_entry(const char *path, const struct stat *found, int kind, struct FTW *walk)
{
    (void)found, (void)kind, (void)walk;
    remove(path);
    return 0;
}

void scratch_remove(scratch *folder)
{
    enum { OPEN_FOLDERS = 4 };
    if (!folder->path[0])
        return;
    nftw(folder->path, remove_entry, OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS | FTW_MOUNT);
    if (folder->lock >= 0)
        close(folder->lock);
    folder->path[0] = '\0';
}

void scratch_sweep(void)
{
    /* One that was made this moment may not be locked yet. */
    enum { LEAST_AGE_S = 2 };
    DIR *entries = opendir(temporary_folder());
    if (!entries)
        return;
    for (struct dirent *entry; (entry = readdir(entries));) {
        scratch left;
        struct stat found;
        if (strncmp(entry->d_name, SCRATCH_PREFIX, strlen(SCRATCH_PREFIX)) == 0 &&
            join_path(left.path, temporary_folder(), entry->d_name, NULL) == COLLIDE_OK &&
            lstat(left.path, &found) == 0 && found.st_uid == geteuid() &&
            time(NULL) - found.st_mtime >= LEAST_AGE_S && (left.lock = lock_folder(left.path)) >= 0)
            scratch_remove(&left);
    }
    closedir(entries);
}
