#include "store/sqlite/watch.h"

#include <libgen.h>
#include <limits.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/inotify.h>
#include <unistd.h>

/* A file that is open outlives its name, so losing that shows only as a change in its links. */
#define NAME_CHANGES (IN_ATTRIB | IN_MOVE_SELF)

struct store_watch {
    int events;
    pthread_mutex_t lock;
    watched_files *first;
};

store_watch *store_watch_create(void)
{
    const int events = inotify_init1(IN_NONBLOCK | IN_CLOEXEC);
    store_watch *watch = events >= 0 ? calloc(1, sizeof *watch) : NULL;
    if (watch) {
        watch->events = events;
        pthread_mutex_init(&watch->lock, NULL);
    } else if (events >= 0) {
        close(events);
    }
    return watch;
}

void store_watch_destroy(store_watch *watch)
{
    if (!watch)
        return;
    close(watch->events);
    pthread_mutex_destroy(&watch->lock);
    free(watch);
}

static bool has_descriptor(const watched_files *files, int descriptor)
{
    for (int i = 0; i < WATCHED_COUNT; i++) {
        if (files->descriptors[i] == descriptor)
            return true;
    }
    return false;
}

void watch_add(store_watch *watch, watched_files *files, const char *main_path,
               const char *wal_path, const char *index_path)
{
    if (!watch)
        return;
    char folder[PATH_MAX];
    snprintf(folder, sizeof folder, "%s", main_path);
    pthread_mutex_lock(&watch->lock);
    *files = (watched_files){watch, watch->first, .has_changed = true};
    int *descriptors = files->descriptors;
    descriptors[WATCHED_MAIN] =
        inotify_add_watch(watch->events, main_path, NAME_CHANGES | IN_MODIFY);
    descriptors[WATCHED_WAL] = inotify_add_watch(watch->events, wal_path, NAME_CHANGES);
    descriptors[WATCHED_INDEX] = inotify_add_watch(watch->events, index_path, NAME_CHANGES);
    descriptors[WATCHED_FOLDER] = inotify_add_watch(watch->events, dirname(folder), IN_MOVE_SELF);
    watch->first = files;
    pthread_mutex_unlock(&watch->lock);
    /* The system limits how many files a user may watch. */
    if (has_descriptor(files, -1))
        watch_remove(files);
}

/* The folder stays watched, since other writers share its descriptor. */
void watch_remove(watched_files *files)
{
    store_watch *watch = files->watch;
    if (!watch)
        return;
    pthread_mutex_lock(&watch->lock);
    watched_files **link = &watch->first;
    while (*link != files)
        link = &(*link)->next;
    *link = files->next;
    for (int i = 0; i < WATCHED_FOLDER; i++)
        inotify_rm_watch(watch->events, files->descriptors[i]);
    pthread_mutex_unlock(&watch->lock);
    files->watch = NULL;
}

static void note_events(store_watch *watch)
{
    /* Only the watched files themselves raise events, so none has a name after it. */
    for (struct inotify_event event; read(watch->events, &event, sizeof event) > 0;) {
        for (watched_files *files = watch->first; files; files = files->next)
            files->has_changed |= event.mask & IN_Q_OVERFLOW || has_descriptor(files, event.wd);
    }
}

/* Linux queues an event before the call that caused it returns, so none is on its way. */
bool watch_take_change(watched_files *files)
{
    store_watch *watch = files->watch;
    if (!watch)
        return true;
    pthread_mutex_lock(&watch->lock);
    note_events(watch);
    const bool has_changed = files->has_changed;
    files->has_changed = false;
    pthread_mutex_unlock(&watch->lock);
    return has_changed;
}
