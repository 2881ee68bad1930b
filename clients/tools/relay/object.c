#include "clients/tools/relay/object.h"

#include <inttypes.h>
#include <stdio.h>

static const char *const endings[] = {".log", ".db", ".json", ".rival"};

bool is_uid(const char *text)
{
    return strlen(text) == STORE_UID_DIGITS && strspn(text, "0123456789abcdef") == STORE_UID_DIGITS;
}

object_path object_format(const object *named)
{
    char start[96];
    object_path path;
    if (named->kind == OBJECT_DESCRIPTION)
        snprintf(start, sizeof start, "%s.%" PRIu64, named->world, named->started_ms);
    else
        snprintf(start, sizeof start, "%016" PRIx64 "-%" PRIu64 "-%" PRIu64, named->branch,
                 named->from, named->to);
    snprintf(path.text, sizeof path.text, "%s/%s-%" PRIu64 "-%016" PRIx64 "%s", named->uid.text,
             start, named->time_ms, named->checksum, endings[named->kind]);
    return path;
}

/* Reads a number and steps over the character after it. */
static uint64_t take_number(const char **at, int base)
{
    char *end;
    uint64_t number = strtoull(*at, &end, base);
    *at = *end ? end + 1 : end;
    return number;
}

bool object_parse(const char *path, object *named)
{
    *named = (object){0};
    const char *ending = strrchr(path, '.');
    if (!ending || ending - path <= STORE_UID_DIGITS + 1)
        return false;
    memcpy(named->uid.text, path, STORE_UID_DIGITS);
    for (size_t i = 0; i <= OBJECT_DESCRIPTION; i++)
        if (strcmp(ending, endings[i]) == 0)
            named->kind = (object_kind)i;

    const char *at = path + STORE_UID_DIGITS + 1;
    if (named->kind == OBJECT_DESCRIPTION) {
        const char *dot = memrchr(at, '.', (size_t)(ending - at));
        if (!dot || !world_name_is_valid(at, (size_t)(dot - at)))
            return false;
        memcpy(named->world, at, (size_t)(dot - at));
        at = dot + 1;
        named->started_ms = take_number(&at, 10);
    } else {
        named->branch = take_number(&at, 16);
        named->from = take_number(&at, 10);
        named->to = take_number(&at, 10);
        if (named->from == 0 || named->to > COLLIDE_MAX_ID || named->to + 1 < named->from)
            return false;
    }
    named->time_ms = take_number(&at, 10);
    named->checksum = take_number(&at, 16);
    /* Spelling it out again refuses whatever the loose reading let by. */
    return is_uid(named->uid.text) && strcmp(object_format(named).text, path) == 0;
}

int object_order(const void *left, const void *right)
{
    const object *a = left, *b = right;
    const uint64_t keys[][2] = {
        {a->kind != OBJECT_DESCRIPTION, b->kind != OBJECT_DESCRIPTION},
        {a->kind, b->kind},
        {a->branch, b->branch},
        {a->to, b->to},
        {b->from, a->from},
        {a->time_ms, b->time_ms},
        {a->checksum, b->checksum},
    };
    int by_uid = strcmp(a->uid.text, b->uid.text);
    for (size_t i = 0; by_uid == 0 && i < COUNT_OF(keys); i++)
        if (keys[i][0] != keys[i][1])
            return keys[i][0] > keys[i][1] ? -1 : 1;
    return by_uid;
}
