/* Tells writers, by inotify, when something has happened to their files. Looking a file up by its
 * name before every tick would cost as much as a small world's tick. */
#ifndef STORE_SQLITE_WATCH_H
#define STORE_SQLITE_WATCH_H

#include "store/sqlite/store.h"

enum { WATCHED_MAIN, WATCHED_WAL, WATCHED_INDEX, WATCHED_FOLDER, WATCHED_COUNT };

/* One writer's files. While it is all zero, they always count as changed. */
typedef struct watched_files {
    store_watch *watch;
    struct watched_files *next;
    int descriptors[WATCHED_COUNT];
    bool has_changed;
} watched_files;

/* The paths are absolute. `watch` may be NULL. */
void watch_add(store_watch *watch, watched_files *files, const char *main_path,
               const char *wal_path, const char *index_path);
void watch_remove(watched_files *files);

/* False if, since the last call, no program on this machine has removed, renamed or replaced the
 * files, written to the main one, or renamed their folder. The first call gives true. */
bool watch_take_change(watched_files *files);

#endif
