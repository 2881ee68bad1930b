#include "service/common/log.h"

#include <stdarg.h>
#include <stdio.h>
#include <time.h>

const char *const log_level_names[] = {"", "error", "warn", "info", "debug", NULL};

static log_level shown = LOG_SILENT;

void log_set_level(log_level level)
{
    shown = level;
}

void log_event(log_level level, const char *format, ...)
{
    if (level > shown)
        return;
    char message[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    for (char *c = message; *c; c++)
        if ((unsigned char)*c < ' ' || *c == 0x7f)
            *c = ' ';

    struct timespec now;
    struct tm parts;
    char date[32];
    clock_gettime(CLOCK_REALTIME, &now);
    strftime(date, sizeof date, "%Y-%m-%dT%H:%M:%S", gmtime_r(&now.tv_sec, &parts));
    fprintf(stderr, "%s.%03ldZ %-5s %s\n", date, now.tv_nsec / 1000000, log_level_names[level],
            message);
}
