#include "service/daemon/server.h"

#include "service/common/log.h"
#include "service/daemon/clocks.h"

#include <errno.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/resource.h>
#include <sys/timerfd.h>
#include <unistd.h>

/* When cores are short, history gives way to ticks. */
enum { READER_NICENESS = 10 };

/* ---- Waking ---- */

static void wake_reader(void *context)
{
    sem_post(&((server *)context)->reads);
}

static void set_timer(int timer, uint64_t time_ns)
{
    struct itimerspec when = {0}; /* which disarms it */
    if (time_ns != NEVER)
        when.it_value =
            (struct timespec){(time_t)(time_ns / NS_PER_SECOND), (long)(time_ns % NS_PER_SECOND)};
    timerfd_settime(timer, TFD_TIMER_ABSTIME, &when, NULL);
}

static void wake_syncer(void *context, uint64_t time_ns)
{
    set_timer(((server *)context)->sync_alarm, time_ns);
}

static void wake_at(void *context, uint64_t time_ns)
{
    set_timer(((server *)context)->alarm, time_ns);
}

static collide_status keep_folder(void *context, bool *is_new, collide_error *error)
{
    return folder_keep(&((server *)context)->folder, is_new, error);
}

/* ---- Threads ---- */

static void *work(void *context)
{
    server *self = context;
    while (!self->stopping) {
        self->has_news = false;
        if (traffic_receive(self))
            server_wake_worker(self);
        if (!service_work(self->logic))
            server_sleep_until_woken(self);
    }
    server_wake_worker(self); /* each wakes the next */
    return NULL;
}

static void *read_history(void *context)
{
    server *self = context;
    setpriority(PRIO_PROCESS, (id_t)gettid(), getpriority(PRIO_PROCESS, 0) + READER_NICENESS);
    store_reader *reader = store_reader_create(NULL);
    if (!reader) {
        log_event(LOG_ERROR, "a reader thread has no memory to start with");
        return NULL;
    }
    while (!self->stopping)
        if (sem_wait(&self->reads) == 0 && !self->stopping)
            service_read(self->logic, reader);
    store_reader_destroy(reader);
    return NULL;
}

static void *sync_files(void *context)
{
    server *self = context;
    uint64_t rings;
    while (!self->stopping)
        if (read(self->sync_alarm, &rings, sizeof rings) > 0 && !self->stopping)
            service_sync(self->logic);
    wake_syncer(self, monotonic_ns()); /* each wakes the next */
    return NULL;
}

/* Edge-triggered, so that each event wakes one worker and needs no reading. */
static bool watch(const server *self, int descriptor)
{
    struct epoll_event event = {.events = EPOLLIN | EPOLLET};
    return descriptor >= 0 && epoll_ctl(self->poller, EPOLL_CTL_ADD, descriptor, &event) == 0;
}

collide_status server_prepare(server *self, service_host *host, collide_error *error)
{
    sem_init(&self->reads, 0, 0);
    self->sync_alarm = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC);
    self->poller = epoll_create1(EPOLL_CLOEXEC);
    self->wake_event = eventfd(0, EFD_NONBLOCK | EFD_CLOEXEC);
    self->alarm = timerfd_create(CLOCK_MONOTONIC, TFD_NONBLOCK | TFD_CLOEXEC);
    if (self->sync_alarm < 0 || !watch(self, self->wake_event) || !watch(self, self->alarm) ||
        !watch(self, self->requests.signal))
        return refuse(error, COLLIDE_LIMIT, "cannot wait for events: %s", strerror(errno));
    TRY(traffic_prepare(self, error));
    *host = (service_host){
        .context = self,
        .now_ns = monotonic_ns,
        .wall_ms = wall_ms,
        .reply = traffic_reply,
        .release = traffic_release,
        .publish = traffic_publish,
        .wake_worker = server_wake_worker,
        .wake_reader = wake_reader,
        .wake_syncer = wake_syncer,
        .wake_at = wake_at,
        .keep_folder = keep_folder,
    };
    return COLLIDE_OK;
}

static collide_status start_threads(server *self, unsigned wanted, void *(*body)(void *),
                                    const char *name, collide_error *error)
{
    if (!array_reserve(&self->threads, self->threads.count + wanted))
        return out_of_memory(error);
    for (unsigned i = 0; i < wanted; i++) {
        pthread_t *thread = &self->threads.items[self->threads.count];
        int failure = pthread_create(thread, NULL, body, self);
        if (failure != 0)
            return refuse(error, COLLIDE_LIMIT, "cannot start a thread: %s", strerror(failure));
        pthread_setname_np(*thread, name);
        self->threads.count++;
    }
    return COLLIDE_OK;
}

collide_status server_start(server *self, unsigned workers, unsigned readers, collide_error *error)
{
    self->requests.counters = self->events.counters = service_metrics(self->logic);
    TRY(start_threads(self, workers, work, "worker", error));
    TRY(start_threads(self, readers, read_history, "reader", error));
    return start_threads(self, SYNCERS, sync_files, "syncer", error);
}

void server_stop(server *self)
{
    self->stopping = true;
    if (self->logic)
        service_begin_stop(self->logic);
    server_wake_worker(self);
    if (self->threads.count > 0)
        wake_syncer(self, monotonic_ns());
    for (size_t i = 0; i < self->threads.count; i++)
        wake_reader(self);
    for (size_t i = 0; i < self->threads.count; i++)
        pthread_join(self->threads.items[i], NULL);
    array_free(&self->threads);
}

void server_free(server *self)
{
    bound_socket_close(&self->requests);
    if (self->own_subscriber)
        zmq_close(self->own_subscriber);
    bound_socket_close(&self->events);
    keys_free(&self->access);
    while (self->context && zmq_ctx_term(self->context) != 0 && errno == EINTR)
        continue;
    const int descriptors[] = {self->poller, self->wake_event, self->alarm, self->sync_alarm};
    for (size_t i = 0; i < COUNT_OF(descriptors); i++)
        if (descriptors[i] > 0)
            close(descriptors[i]);
}
