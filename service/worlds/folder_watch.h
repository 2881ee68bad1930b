/* Which worlds' files have come, gone or been written in the data folder, by inotify. */
#ifndef SERVICE_WORLDS_FOLDER_WATCH_H
#define SERVICE_WORLDS_FOLDER_WATCH_H

#include <stdbool.h>

typedef struct folder_watch {
    const char *folder;
    int events; /* -1 if nothing is watched */
    int watch;
} folder_watch;

/* With no `folder`, nothing is watched. */
void folder_watch_init(folder_watch *self, const char *folder);
void folder_watch_free(folder_watch *self);

/* Calls `changed` with the name of each file that has changed since the last call. A file that is
 * being written counts once it is closed. False if others may have changed too. */
bool folder_watch_read(folder_watch *self, void (*changed)(void *context, const char *file_name),
                       void *context);

#endif
