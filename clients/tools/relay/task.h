/* What the relay's threads share: how far its shutdown has come, and its log. */
#ifndef CLIENTS_TOOLS_RELAY_TASK_H
#define CLIENTS_TOOLS_RELAY_TASK_H

#include "clients/tools/relay/relay.h"
#include "proto/base/error.h"

#include <pthread.h>
#include <stdatomic.h>

typedef enum relay_phase { RELAY_RUNNING, RELAY_DRAINING, RELAY_QUITTING } relay_phase;

typedef struct relay {
    const relay_options *options;
    _Atomic relay_phase phase;
    pthread_mutex_t lock;
    collide_error failure; /* the first that made it quit */
} relay;

/* Sleeps, but not past the start of the next phase. */
void relay_pause(const relay *self, int64_t wait_ms);

/* Makes every thread stop. */
void relay_quit(relay *self, const collide_error *why);

/* One line on standard error, as the daemon's log has them. */
void relay_log(const char *level, const char *format, ...) PRINTF_LIKE(2);

/* Something that fails for a while, and is tried again and again. A zeroed one is well. */
typedef struct trouble {
    int64_t since_ms, logged_ms;
} trouble;

/* Logs it at first, and then now and again. With --once, the relay quits instead. */
void trouble_report(relay *self, trouble *which, const char *doing, const collide_error *error);
void trouble_end(trouble *which, const char *doing);

uint64_t wall_ms(void);

#endif
