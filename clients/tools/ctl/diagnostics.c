/* All that goes to standard error: failures, notes and progress. And the signals that end work. */
#include "clients/c/connection.h"
#include "clients/c/json.h"
#include "clients/tools/ctl/session.h"

#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <unistd.h>

#define PROGRESS_DELAY_MS 500
#define TERMINAL_PROGRESS_MS 100
#define LOGGED_PROGRESS_MS 5000

static volatile sig_atomic_t interruption;

static struct {
    int64_t due_ms; /* 0 before the work starts */
    bool on_screen;
} progress;

static void note_interruption(int signal_number)
{
    interruption = signal_number;
}

void catch_interrupts(void)
{
    /* A second Ctrl-C is not caught. */
    struct sigaction once = {.sa_handler = note_interruption, .sa_flags = SA_RESETHAND};
    struct sigaction always = {.sa_handler = note_interruption};
    sigaction(SIGINT, &once, NULL);
    sigaction(SIGTERM, &once, NULL);
    if (signal(SIGHUP, SIG_IGN) != SIG_IGN) /* as it is under nohup */
        sigaction(SIGHUP, &once, NULL);
    sigaction(SIGPIPE, &always, NULL);
    signal(SIGXFSZ, SIG_IGN);
}

bool ctl_interrupted(void)
{
    return interruption != 0;
}

void forget_interrupt(void)
{
    interruption = 0;
}

void pass_on_interrupt(void)
{
    if (interruption) {
        signal(interruption, SIG_DFL);
        raise(interruption);
    }
}

static void wipe_progress(void)
{
    if (progress.on_screen)
        fputs("\r\033[K", stderr);
    progress.on_screen = false;
}

void ctl_progress(ctl *c, const char *doing, uint64_t done, uint64_t total)
{
    (void)c;
    int64_t now_ms = clock_ms();
    bool terminal = isatty(STDERR_FILENO);
    if (!progress.due_ms)
        progress.due_ms = now_ms + (terminal ? PROGRESS_DELAY_MS : LOGGED_PROGRESS_MS);
    if (now_ms < progress.due_ms || total == 0)
        return;
    progress.due_ms = now_ms + (terminal ? TERMINAL_PROGRESS_MS : LOGGED_PROGRESS_MS);
    wipe_progress();
    fprintf(stderr, "%s: %.0f%%%s", doing, 100 * (double)done / (double)total,
            terminal ? "" : "\n");
    progress.on_screen = terminal;
}

void ctl_page_progress(ctl *c, const char *doing, const json_t *reply)
{
    const json_t *share = json_object_get(reply, "progress");
    if (json_is_number(share) && json_number_value(share) >= 0 && json_number_value(share) <= 1)
        ctl_progress(c, doing, (uint64_t)(json_number_value(share) * 1000), 1000);
}

void ctl_listing_progress(ctl *c, const json_t *reply)
{
    if (!isatty(STDOUT_FILENO))
        ctl_page_progress(c, "Reading", reply);
}

void ctl_progress_end(ctl *c)
{
    (void)c;
    wipe_progress();
    progress.due_ms = 0;
}

__attribute__((format(printf, 2, 0))) static void say(const char *prefix, const char *format,
                                                      va_list arguments)
{
    char text[2048];
    vsnprintf(text, sizeof text, format, arguments);
    wire_buffer safe = {0};
    write_escaped((wire_bytes){text, strlen(text)}, "", &safe);
    wipe_progress();
    fflush(stdout);
    fprintf(stderr, "%s%s\n", prefix, safe.failed ? "out of memory" : buffer_text(&safe));
    wire_buffer_free(&safe);
}

bool ctl_fail(ctl *c, const char *format, ...)
{
    (void)c;
    va_list arguments;
    va_start(arguments, format);
    say("collidectl: ", format, arguments);
    va_end(arguments);
    return false;
}

bool ctl_misuse(ctl *c, const char *format, ...)
{
    c->misused = true;
    va_list arguments;
    va_start(arguments, format);
    say("collidectl: ", format, arguments);
    va_end(arguments);
    return false;
}

void ctl_note(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    say("", format, arguments);
    va_end(arguments);
}

bool ctl_out_of_memory(ctl *c)
{
    return ctl_fail(c, "out of memory");
}

bool ctl_refused(ctl *c, const collide_error *error)
{
    /* A message names its own field, but not where that lies. */
    if (strpbrk(error->path, ".["))
        return ctl_fail(c, "%s: %s", error->path, error->message);
    return ctl_fail(c, "%s", error->message);
}
