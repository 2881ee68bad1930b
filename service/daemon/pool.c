#include "service/daemon/pool.h"

#include "service/daemon/clocks.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdlib.h>

/* About what it costs to wake a sleeping thread, a few times over. */
#define SPIN_NS 200000

struct pool {
    atomic_flag in_use;
    void (*job)(void *argument, unsigned part);
    void *argument;
    unsigned parts;
    _Atomic unsigned unclaimed, unfinished; /* a claim makes the three above safe to read */

    pthread_mutex_t lock;
    pthread_cond_t wake;
    _Atomic unsigned sleepers;
    _Atomic bool stopping;
    unsigned started;
    pthread_t helpers[];
};

static void take_parts(pool *self)
{
    for (unsigned left = self->unclaimed; left > 0;) {
        if (!atomic_compare_exchange_weak(&self->unclaimed, &left, left - 1))
            continue;
        self->job(self->argument, self->parts - left);
        self->unfinished--;
        left = self->unclaimed;
    }
}

/* It yields as it spins, as ZeroMQ or the game may want the core. They then have it sooner than if
 * it had gone idle, so the spin goes on while the reply is sent. */
static void wait_for_parts(pool *self)
{
    uint64_t until_ns = monotonic_ns() + SPIN_NS;
    while (self->unclaimed == 0 && monotonic_ns() < until_ns)
        sched_yield();
    if (self->unclaimed > 0)
        return;

    pthread_mutex_lock(&self->lock);
    self->sleepers++;
    if (self->unclaimed == 0 && !self->stopping)
        pthread_cond_wait(&self->wake, &self->lock);
    self->sleepers--;
    pthread_mutex_unlock(&self->lock);
}

static void *help(void *context)
{
    pool *self = context;
    while (!self->stopping) {
        wait_for_parts(self);
        take_parts(self);
    }
    return NULL;
}

static void wake_helpers(pool *self)
{
    pthread_mutex_lock(&self->lock);
    pthread_mutex_unlock(&self->lock);
    pthread_cond_broadcast(&self->wake);
}

void pool_run(void *context, void (*job)(void *argument, unsigned part), void *argument,
              unsigned parts)
{
    pool *self = context;
    if (parts < 2 || self->started == 0 || atomic_flag_test_and_set(&self->in_use)) {
        for (unsigned part = 0; part < parts; part++)
            job(argument, part);
        return;
    }
    self->job = job;
    self->argument = argument;
    self->parts = parts;
    self->unfinished = parts;
    self->unclaimed = parts;
    if (self->sleepers > 0)
        wake_helpers(self);
    take_parts(self);
    /* The last parts are under way on other cores. Yielding at once could lose ours for a whole
     * time slice, so that is kept for a helper that seems to have lost its own. */
    for (uint64_t until_ns = monotonic_ns() + SPIN_NS; self->unfinished > 0;)
        if (monotonic_ns() > until_ns)
            sched_yield();
    atomic_flag_clear(&self->in_use);
}

pool *pool_create(unsigned helpers)
{
    pool *self = calloc(1, sizeof *self + helpers * sizeof *self->helpers);
    if (!self)
        return NULL;
    atomic_flag_clear(&self->in_use);
    pthread_mutex_init(&self->lock, NULL);
    pthread_cond_init(&self->wake, NULL);
    for (; self->started < helpers; self->started++) {
        if (pthread_create(&self->helpers[self->started], NULL, help, self) != 0) {
            pool_destroy(self);
            return NULL;
        }
        pthread_setname_np(self->helpers[self->started], "helper");
    }
    return self;
}

void pool_destroy(pool *self)
{
    if (!self)
        return;
    self->stopping = true;
    wake_helpers(self);
    for (unsigned i = 0; i < self->started; i++)
        pthread_join(self->helpers[i], NULL);
    pthread_cond_destroy(&self->wake);
    pthread_mutex_destroy(&self->lock);
    free(self);
}
