/* The writer of one world's file. One thread uses it at a time, and the caller sees to it that a
 * file has one writer.
 *
 * 1. A call that changes the file is one transaction. If it fails, the file is as it was and the
 *    call may be made again.
 * 2. What a call has written survives a killed process. It survives power loss at once with
 *    `full_sync`, and otherwise within a second, provided that store_maintain() is called when due.
 * 3. Snapshots and indexes are derived from the ticks. Losing the latest of them loses nothing.
 * 4. Nothing is written once the file or its WAL has been removed, replaced or written over.
 * 5. A file that is damaged, foreign or of a newer format is named in a refusal and not written. */
#ifndef STORE_SQLITE_STORE_H
#define STORE_SQLITE_STORE_H

#include "store/sqlite/reader.h"

#include <limits.h>

typedef struct store store;

/* Spares the stores that share it from looking for their files before each tick. It must outlive
 * them. NULL if the system has no more inotify instances for this user. */
typedef struct store_watch store_watch;
store_watch *store_watch_create(void);
void store_watch_destroy(store_watch *watch);

/* Zero means the default in every field. */
typedef struct store_options {
    const char *vfs; /* an SQLite VFS that keeps real files at the paths it is given */
    bool full_sync;
    unsigned mode;          /* of a new file; 0600 */
    uint64_t max_wal_bytes; /* before a checkpoint, if that is less than the usual 4 MB */
    store_workers workers;
    store_watch *watch;
} store_options;

collide_status store_make_uid(store_uid *uid, collide_error *error);

/* These two make a file whole under another name and then move it to `path`, which must not
 * exist (COLLIDE_CONFLICT). `labels` and `options` may be NULL, here and below. */
collide_status store_create(const char *path, const store_settings *settings,
                            const store_labels *labels, uint64_t started_ms,
                            const store_options *options, collide_error *error);
/* A world that holds `tick` of the reader's and goes on from it, on a manual clock and with no
 * labels. */
collide_status store_fork(store_reader *reader, uint64_t tick, const char *path,
                          uint64_t started_ms, const store_options *options, collide_error *error);

/* ---- Backups ----
 *
 * A backup replaces only an earlier copy of the same match. Whatever else is at `path` is first
 * given a new name in the same folder, which is left in `kept`. Otherwise that is empty. */

/* A copy of the file at `from`, which may be in use. */
collide_status store_backup(const char *from, const char *path, const store_options *options,
                            char kept[PATH_MAX], collide_error *error);

/* A copy made through the writer, for when store_check_place() refuses. If the file's own bytes are
 * gone, it holds the latest state and no history. */
collide_status store_rescue(store *file, const char *path, char kept[PATH_MAX],
                            collide_error *error);

/* A restore has two steps, so that the world is disturbed only once its backup has proved sound.
 * The first copies the backup beside `path`. Pass that draft to the second, or to store_delete().
 */
collide_status store_prepare_restore(const char *backup, const char *path,
                                     const store_options *options, char draft[PATH_MAX],
                                     collide_error *error);
/* What is at `path`, which nobody may be writing, is kept in the backup's folder. */
collide_status store_finish_restore(const char *backup, const char *path,
                                    const store_options *options, const char *draft,
                                    char kept[PATH_MAX], collide_error *error);

/* ---- One file ---- */

/* Makes the empty file at `path` a world that starts from the state that the reader has reached,
 * and opens it. It has the same uid, start and labels, and is not finished. Append at least the
 * reader's next tick, unless that state is tick 0. */
collide_status store_open_excerpt(store_reader *reader, const char *path,
                                  const store_options *options, store **opened,
                                  collide_error *error);

/* Deletes the unfinished files that a crash left in a folder, where none is being made now. */
void store_sweep(const char *folder);

/* Deletes the WALs that were set aside as stale, and last written before this time since 1970. */
void store_sweep_stale_wals(const char *folder, uint64_t before_ms);

/* Deletes a file that nobody is writing, and what SQLite keeps beside it. */
collide_status store_delete(const char *path, collide_error *error);
/* Only what is beside it. */
void store_delete_companions(const char *path);

/* COLLIDE_NO_WORLD if there is no such file. */
collide_status store_open(const char *path, const store_options *options, store **opened,
                          collide_error *error);
/* Leaves one self-contained file, unless a reader keeps it from that for seconds on end or the
 * disk fails (then the WAL stays, and nothing is lost). Frees the store either way. NULL is fine.
 */
collide_status store_close(store *file, collide_error *error);

/* Refuses as a write would, if the file or its WAL was removed, replaced or written over, or if the
 * disk has lost what it took. */
collide_status store_check_place(store *file, collide_error *error);

/* Whether its name now holds some other file's bytes. */
bool store_was_replaced(store *file);

store_info store_describe(const store *file);
collide_status store_set_settings(store *file, const store_settings *settings,
                                  collide_error *error);

/* They last until they are next set. */
const store_labels *store_list_labels(const store *file);
collide_status store_set_labels(store *file, const store_labels *labels, collide_error *error);

/* Marks the match as over, and its clock as stopped. The queue must be empty. Close it next. */
collide_status store_finish(store *file, uint64_t finished_ms, collide_error *error);

/* Brings a new world to the latest state. It gets there through up to `ticks` of the last ticks, so
 * that it can look back over them. After a failure, destroy the world. */
collide_status store_load(store *file, collide_world *world, uint64_t ticks, collide_error *error);

/* Commits the next tick, which empties the queue. The store fills in the tick's `sources` from the
 * queue. */
collide_status store_append(store *file, const store_tick *tick, collide_error *error);

/* The same, while another of the workers runs side_job(argument), which has been done if the tick
 * was committed. */
collide_status store_append_during(store *file, const store_tick *tick, void (*side_job)(void *),
                                   void *argument, collide_error *error);

/* ---- The submit queue ---- */

/* Commits one request, opaque here, and its source's `seq`. `source.name` may be NULL. */
collide_status store_enqueue(store *file, store_source source, store_bytes request,
                             collide_error *error);

/* Calls `visit` for each queued request, oldest first, until one refuses. */
typedef collide_status store_queue_visitor(void *context, store_bytes request,
                                           collide_error *error);
collide_status store_read_queue(store *file, store_queue_visitor *visit, void *context,
                                collide_error *error);
size_t store_count_queued(const store *file);
/* Throws the queued requests away. Their sources keep their `seq`. */
collide_status store_clear_queue(store *file, collide_error *error);

/* The last `seq` of each source, least recently heard first. It lasts until the next change. Past
 * STORE_MAX_SOURCES, the least recently heard is forgotten. */
#define STORE_MAX_SOURCES 4096
store_sources store_list_sources(const store *file);
/* False if the source is unknown. */
bool store_last_seq(const store *file, const char *source, uint64_t *seq);

/* ---- Between ticks ---- */

#define STORE_NEVER UINT64_MAX

/* Does what is due by a monotonic clock, a little at a time: a sync, an index, a snapshot, pruning
 * or a checkpoint. Call it after answering each change, and again at `*due_ms`, which may be at
 * once or STORE_NEVER. It sets that after a failure too, and a failure loses nothing. */
collide_status store_maintain(store *file, uint64_t now_ms, uint64_t *due_ms, collide_error *error);

/* Puts all that was committed beyond the reach of power loss, and so puts off the sync that
 * store_maintain() would wait for. This alone may be called on another thread, while the store is
 * in use but not being closed. After a failure the store syncs again by itself. */
collide_status store_sync(store *file, uint64_t now_ms, collide_error *error);

/* For a full disk: does all the pruning that is due, and gives back free pages and the WAL's space.
 * It needs about twice `max_wal_bytes` while it works. */
collide_status store_make_room(store *file, collide_error *error);

typedef struct store_usage {
    uint64_t log_bytes; /* the file, once its WAL is folded in */
    uint64_t wal_bytes;
} store_usage;

store_usage store_measure(store *file);

#endif
