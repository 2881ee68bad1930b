/* Helper threads that share one large world's tick. A tick has a dozen short parallel stages, so
 * between them a helper spins for a moment before it sleeps. */
#ifndef SERVICE_DAEMON_POOL_H
#define SERVICE_DAEMON_POOL_H

typedef struct pool pool;

/* NULL on failure. */
pool *pool_create(unsigned helpers);
void pool_destroy(pool *self);

/* As collide_workers' `run`. The caller takes parts too, and takes them all if the helpers are
 * busy with another caller's, so it never waits for a part that has not begun. */
void pool_run(void *context, void (*job)(void *argument, unsigned part), void *argument,
              unsigned parts);

#endif
