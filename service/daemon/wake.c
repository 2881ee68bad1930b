/* How idle workers sleep and are woken, with no wake-up lost. */
#include "service/daemon/server.h"

#include <sys/epoll.h>
#include <sys/eventfd.h>

void server_wake_worker(void *context)
{
    server *self = context;
    self->has_news = true;
    if (self->sleepers > 0)
        eventfd_write(self->wake_event, 1);
}

/* Either this sees the news, or server_wake_worker() sees the sleeper. */
void server_sleep_until_woken(server *self)
{
    self->sleepers++;
    if (!self->has_news && !self->stopping)
        epoll_wait(self->poller, &(struct epoll_event){0}, 1, -1);
    self->sleepers--;
}
