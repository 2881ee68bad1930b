#include "clients/tools/relay/task.h"

#include "clients/c/connection.h"
#include "clients/c/json.h"

#include <poll.h>
#include <stdarg.h>
#include <stdio.h>
#include <time.h>

#define CHECK_MS 50
#define REPEAT_MS 30000

void relay_pause(const relay *self, int64_t wait_ms)
{
    relay_phase phase = self->phase;
    int64_t end_ms = clock_ms() + wait_ms;
    for (; wait_ms > 0 && self->phase == phase && phase != RELAY_QUITTING;
         wait_ms = end_ms - clock_ms())
        poll(NULL, 0, (int)(wait_ms < CHECK_MS ? wait_ms : CHECK_MS));
}

void relay_quit(relay *self, const collide_error *why)
{
    pthread_mutex_lock(&self->lock);
    if (self->phase != RELAY_QUITTING)
        self->failure = *why;
    self->phase = RELAY_QUITTING;
    pthread_mutex_unlock(&self->lock);
}

uint64_t wall_ms(void)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    return (uint64_t)now.tv_sec * 1000 + (uint64_t)now.tv_nsec / 1000000;
}

void relay_log(const char *level, const char *format, ...)
{
    char message[1024], date[32];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    wire_buffer safe = {0};
    write_escaped((wire_bytes){message, strlen(message)}, "", &safe);

    uint64_t now_ms = wall_ms();
    struct tm parts;
    strftime(date, sizeof date, "%Y-%m-%dT%H:%M:%S",
             gmtime_r(&(time_t){(time_t)(now_ms / 1000)}, &parts));
    fprintf(stderr, "%s.%03uZ %-5s %s\n", date, (unsigned)(now_ms % 1000), level,
            buffer_text(&safe));
    wire_buffer_free(&safe);
}

void trouble_report(relay *self, trouble *which, const char *doing, const collide_error *error)
{
    int64_t now_ms = clock_ms();
    if (self->options->once) {
        collide_error why;
        error_write(&why, error->code, "cannot %s: %s", doing, error->message);
        relay_quit(self, &why);
    }
    if (self->phase == RELAY_QUITTING || (which->since_ms && now_ms < which->logged_ms + REPEAT_MS))
        return;
    which->since_ms = which->since_ms ? which->since_ms : now_ms;
    which->logged_ms = now_ms;
    relay_log("warn", "cannot %s, and will keep trying: %s", doing, error->message);
}

void trouble_end(trouble *which, const char *doing)
{
    if (which->since_ms)
        relay_log("info", "can %s again, after %.0f s", doing,
                  (double)(clock_ms() - which->since_ms) / 1000);
    *which = (trouble){0};
}
