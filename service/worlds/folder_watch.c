#include "service/worlds/folder_watch.h"

#include "service/common/log.h"

#include <errno.h>
#include <string.h>
#include <sys/inotify.h>
#include <unistd.h>

/* Not IN_MODIFY, which every tick would raise. */
#define CHANGES (IN_CREATE | IN_DELETE | IN_MOVE | IN_CLOSE_WRITE | IN_ATTRIB)

void folder_watch_init(folder_watch *self, const char *folder)
{
    *self = (folder_watch){folder, folder ? inotify_init1(IN_NONBLOCK | IN_CLOEXEC) : -1, -1};
    if (folder && self->events < 0)
        log_event(LOG_WARN,
                  "cannot watch %s, so `worlds` looks at every file: %s; raise "
                  "fs.inotify.max_user_instances",
                  folder, strerror(errno));
}

void folder_watch_free(folder_watch *self)
{
    if (self->events >= 0)
        close(self->events);
}

bool folder_watch_read(folder_watch *self, void (*changed)(void *context, const char *file_name),
                       void *context)
{
    if (self->events < 0)
        return false;
    /* It gives the same watch again, unless another folder has taken the name. */
    int watch = inotify_add_watch(self->events, self->folder, CHANGES);
    bool is_complete = watch >= 0 && watch == self->watch;
    self->watch = watch;

    _Alignas(struct inotify_event) char bytes[8192];
    for (ssize_t size; (size = read(self->events, bytes, sizeof bytes)) > 0;) {
        for (const char *at = bytes; at < bytes + size;) {
            const struct inotify_event *event = (const void *)at;
            if (event->mask & IN_Q_OVERFLOW)
                is_complete = false;
            else if (event->len > 0)
                changed(context, event->name);
            at += sizeof *event + event->len;
        }
    }
    return is_complete;
}
