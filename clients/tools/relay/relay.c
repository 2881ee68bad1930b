#include "clients/c/connection.h"
#include "clients/tools/relay/archiver.h"
#include "clients/tools/relay/publisher.h"
#include "clients/tools/relay/rclone.h"
#include "proto/base/array.h"

#include <poll.h>
#include <signal.h>

#define CHECK_MS 20

typedef struct task {
    const char *destination; /* NULL if it is not wanted */
    void (*run)(relay *);
    pthread_t thread;
    bool is_started;
    atomic_bool is_over;
} task;

/* A process runs one relay, as rclone's impatience and libnats are the process's. */
static relay running;

static bool is_quitting(void)
{
    return running.phase == RELAY_QUITTING;
}

static void *run_task(void *argument)
{
    task *self = argument;
    self->run(&running);
    self->is_over = true;
    return NULL;
}

/* Signals are left to the caller's thread, so that they cut no library's call short. */
static void start_tasks(task *tasks, size_t count)
{
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    for (task *next = tasks; next < tasks + count; next++) {
        next->is_started =
            next->destination && pthread_create(&next->thread, NULL, run_task, next) == 0;
        if (next->destination && !next->is_started) {
            collide_error error;
            error_write(&error, COLLIDE_LIMIT, "cannot start a thread");
            relay_quit(&running, &error);
        }
    }
    pthread_sigmask(SIG_SETMASK, &before, NULL);
}

/* NULL if every one is over. */
static const task *first_busy(const task *tasks, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (tasks[i].is_started && !tasks[i].is_over)
            return &tasks[i];
    return NULL;
}

static void watch(const task *tasks, size_t count)
{
    const relay_options *options = running.options;
    int64_t deadline_ms = NEVER;
    for (const task *busy; (busy = first_busy(tasks, count)); poll(NULL, 0, CHECK_MS)) {
        if (deadline_ms == NEVER && options->is_stopped()) {
            deadline_ms = clock_ms() + (options->once ? 0 : options->drain_ms);
            relay_phase phase = RELAY_RUNNING;
            if (atomic_compare_exchange_strong(&running.phase, &phase, RELAY_DRAINING))
                relay_log("info", "draining");
        }
        if (clock_ms() < deadline_ms)
            continue;
        collide_error error;
        error_write(
            &error, COLLIDE_BUSY,
            "stopped before %s had everything; the daemon keeps the rest for the next relay",
            busy->destination);
        relay_quit(&running, &error);
    }
}

collide_status relay_run(const relay_options *options, collide_error *error)
{
    task tasks[] = {
        {options->place ? "the archive" : NULL, .run = archiver_run},
        {options->nats.urls ? "the stream" : NULL, .run = publisher_run},
    };
    running.options = options;
    running.phase = options->once ? RELAY_DRAINING : RELAY_RUNNING;
    pthread_mutex_init(&running.lock, NULL);
    rclone_set_impatience(is_quitting);

    start_tasks(tasks, COUNT_OF(tasks));
    watch(tasks, COUNT_OF(tasks));
    for (size_t i = 0; i < COUNT_OF(tasks); i++)
        if (tasks[i].is_started)
            pthread_join(tasks[i].thread, NULL);
    pthread_mutex_destroy(&running.lock);
    *error = running.failure;
    if (error->code == COLLIDE_OK)
        relay_log("info", "everything is delivered");
    return error->code;
}
