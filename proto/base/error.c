#include "proto/base/error.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

const char *collide_status_name(collide_status code)
{
    static const char *const names[] = {
        [COLLIDE_OK] = "ok",
        [COLLIDE_MALFORMED] = "malformed",
        [COLLIDE_INVALID] = "invalid",
        [COLLIDE_NO_WORLD] = "no_world",
        [COLLIDE_CONFLICT] = "conflict",
        [COLLIDE_WRONG_TICK] = "wrong_tick",
        [COLLIDE_NOT_RECORDED] = "not_recorded",
        [COLLIDE_LIMIT] = "limit",
        [COLLIDE_BUSY] = "busy",
        [COLLIDE_STORAGE] = "storage",
        [COLLIDE_FORBIDDEN] = "forbidden",
        [COLLIDE_UNREACHABLE] = "unreachable",
        [COLLIDE_UNDONE] = "undone",
    };
    return (size_t)code < sizeof names / sizeof *names ? names[code] : "unknown";
}

/* Text that was cut to fit must stay valid UTF-8, or a client could not decode the refusal. */
static void drop_cut_character(char *text)
{
    size_t length = strlen(text);
    size_t start = length;
    while (start > 0 && ((unsigned char)text[start - 1] & 0xc0) == 0x80)
        start--;
    if (start == 0 || (unsigned char)text[start - 1] < 0xc0)
        return;
    unsigned char lead = (unsigned char)text[start - 1];
    size_t whole = lead >= 0xf0 ? 4 : lead >= 0xe0 ? 3 : 2;
    if (length - start + 1 < whole)
        text[start - 1] = '\0';
}

void error_write(collide_error *error, collide_status code, const char *format, ...)
{
    if (!error)
        return;
    error->code = code;
    error->tick = 0;
    error->path[0] = '\0';
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(error->message, sizeof error->message, format, arguments);
    va_end(arguments);
    drop_cut_character(error->message);
}

void error_within(collide_error *error, const char *format, ...)
{
    if (!error)
        return;
    char path[2 * sizeof error->path];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(path, sizeof error->path, format, arguments);
    va_end(arguments);

    size_t length = strlen(path);
    if (length > 0 && error->path[0] != '\0' && error->path[0] != '[')
        path[length++] = '.';
    memcpy(path + length, error->path, sizeof error->path);
    memcpy(error->path, path, sizeof error->path - 1);
    error->path[sizeof error->path - 1] = '\0';
    drop_cut_character(error->path);
}

collide_status refuse_wrong_tick(collide_error *error, uint64_t latest, uint64_t given)
{
    error_write(error, COLLIDE_WRONG_TICK,
                "the world is at tick %" PRIu64 ", so the next is %" PRIu64 ", got %" PRIu64,
                latest, latest + 1, given);
    error_within(error, "tick");
    if (error)
        error->tick = latest;
    return COLLIDE_WRONG_TICK;
}

void check_failed(const char *condition, const char *file, int line)
{
    fprintf(stderr, "%s:%d: check failed: %s\n", file, line, condition);
    abort();
}
