/* Notices when a writer's files are removed, replaced or written over. The system would go on
 * taking its writes, and nobody could ever read them. */
#include "store/sqlite/stamp.h"
#include "store/sqlite/syscalls.h"
#include "store/sqlite/writer.h"

#include <limits.h>
#include <stdio.h>
#include <unistd.h>

static bool is_same_file(const struct stat *a, const struct stat *b)
{
    return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

/* The WAL's index, which also has the locks that keep other programs from writing. */
static const char *index_path(const place *known, char path[PATH_MAX])
{
    snprintf(path, PATH_MAX, "%s-shm", known->main_path);
    return path;
}

static bool has_lost_index(const place *known)
{
    char path[PATH_MAX];
    return inode_of(index_path(known, path)) != known->index_inode;
}

void place_note(store *file)
{
    place *known = &file->place;
    char path[PATH_MAX];
    if (file->db.failure)
        return;
    known->main_path = sqlite3_db_filename(file->db.handle, "main");
    known->wal_path = sqlite3_filename_wal(known->main_path);
    known->wal_inode = inode_of(known->wal_path);
    known->index_inode = inode_of(index_path(known, path));
    if (known->wal_inode == 0 || stat(known->main_path, &known->main) != 0)
        db_fail(&file->db, SQLITE_CANTOPEN, "it was removed as it was being opened");
    else
        watch_add(file->options.watch, &known->watched, known->main_path, known->wal_path, path);
}

static bool is_overwritten(store *file)
{
    file->place.is_overwritten |=
        !stamp_matches(file->vfs.main.file, (wal_source){frames_read_file, file->vfs.wal.file}) ||
        (has_lost_index(&file->place) && !vfs_wal_is_as_written(&file->vfs));
    return file->place.is_overwritten;
}

bool place_is_spoilt(store *file)
{
    return file->vfs.has_lost_writes || is_overwritten(file);
}

place_state place_inspect(store *file)
{
    place *known = &file->place;
    struct stat main;
    if (known->is_overwritten)
        return PLACE_OVERWRITTEN;
    if (stat(known->main_path, &main) != 0 || !is_same_file(&main, &known->main))
        return PLACE_MOVED;
    /* A checkpoint or `touch` changes these too, so they only say when to look inside. */
    if (main.st_size != known->main.st_size || main.st_mtim.tv_sec != known->main.st_mtim.tv_sec ||
        main.st_mtim.tv_nsec != known->main.st_mtim.tv_nsec) {
        if (is_overwritten(file))
            return PLACE_OVERWRITTEN;
        known->main = main;
    }
    if (has_lost_index(known))
        return is_overwritten(file) ? PLACE_OVERWRITTEN : PLACE_WAL_MOVED;
    return inode_of(known->wal_path) == known->wal_inode ? PLACE_KEPT : PLACE_WAL_MOVED;
}

void place_require(store *file)
{
    static const char *const reasons[] = {
        [PLACE_WAL_MOVED] =
            "its -wal or -shm was removed or replaced. `close` the world, which loses "
            "nothing, and it can go on",
        [PLACE_MOVED] = "it was removed or replaced. `backup` rescues the match, and `close` "
                        "lets go of it",
        [PLACE_OVERWRITTEN] = "it was written over. `backup` rescues the match's latest state, "
                              "and `close` lets go of it",
    };
    place_state state = place_inspect(file);
    file->place.was_kept = state == PLACE_KEPT;
    /* The main file may still have a name somewhere, and should then hold every tick. */
    if ((state == PLACE_WAL_MOVED || state == PLACE_MOVED) && file->maintenance.wal_frames > 1)
        file->maintenance.checkpoint_due_ms = 1;
    if (state != PLACE_KEPT)
        db_fail(&file->db, SQLITE_READONLY, reasons[state]);
    else if (file->vfs.has_lost_writes)
        db_fail(&file->db, SQLITE_READONLY,
                "the disk lost some of its latest writes. `backup` rescues the match's latest "
                "state, and `close` lets go of it");
}

/* The watch misses what another machine does to a shared folder, so each second has a look too. */
void place_require_for_tick(store *file, uint64_t time_ms)
{
    if (watch_take_change(&file->place.watched) || !file->place.was_kept ||
        file->vfs.has_lost_writes || time_ms / 1000 != file->last_time_ms / 1000)
        place_require(file);
}

collide_status store_check_place(store *file, collide_error *error)
{
    place_require(file);
    return db_check(&file->db, error, "use it");
}

bool store_was_replaced(store *file)
{
    place_state state = place_inspect(file);
    return state == PLACE_OVERWRITTEN ||
           (state == PLACE_MOVED && access(file->place.main_path, F_OK) == 0);
}
