#include "proto/codec/topic.h"

#include "proto/base/array.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

static const char *const stream_names[] = {"contacts", "changes", "bodies", "ground", "exact"};
static const char *const filter_names[] = {
    [FILTER_PAIR] = "pair",
    [FILTER_BODY] = "body",
    [FILTER_LAYER] = "layer",
};

bool world_name_is_valid(const char *name, size_t size)
{
    for (size_t i = 0; i < size; i++) {
        char c = name[i];
        bool is_alphanumeric =
            (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9');
        if (!is_alphanumeric && (i == 0 || (c != '_' && c != '-' && c != '.')))
            return false;
    }
    return size > 0 && size < WORLD_NAME_SIZE;
}

collide_status world_name_read(const wire_value *value, char name[WORLD_NAME_SIZE],
                               collide_error *error)
{
    if (value && (value->type != MSGPACK_OBJECT_STR ||
                  !world_name_is_valid(value->via.str.ptr, value->via.str.size)))
        return wire_expected(value, error,
                             "1 to 64 of A-Z a-z 0-9 _ - . and start with a letter or digit");
    return wire_read_string(value, name, WORLD_NAME_SIZE, error);
}

size_t topic_format(const topic *subject, char name[TOPIC_NAME_SIZE])
{
    char tail[32];
    filter_type filter = subject->filter.type;
    if (filter == FILTER_NONE)
        snprintf(tail, sizeof tail, "%s%s", subject->packed ? "packed/" : "",
                 stream_names[subject->stream]);
    else if (filter == FILTER_PAIR)
        snprintf(tail, sizeof tail, "%s/%016" PRIx64, filter_names[filter], subject->filter.value);
    else
        snprintf(tail, sizeof tail, "%s/%" PRIu64, filter_names[filter], subject->filter.value);
    return (size_t)snprintf(name, TOPIC_NAME_SIZE, "%s%s/%s/",
                            subject->replay ? TOPIC_REPLAY_PREFIX : "", subject->world, tail);
}

/* Steps over `word` if the text starts with it. */
static bool skip(const char **text, const char *word)
{
    bool found = strncmp(*text, word, strlen(word)) == 0;
    if (found)
        *text += strlen(word);
    return found;
}

/* Reads loosely what follows the world's name. */
static void read_tail(const char *at, topic *subject)
{
    subject->packed = skip(&at, "packed/");
    for (size_t i = 0; i < COUNT_OF(stream_names); i++)
        if (skip(&at, stream_names[i]))
            subject->stream = (topic_stream)i;
    for (size_t i = FILTER_PAIR; i < COUNT_OF(filter_names); i++)
        if (skip(&at, filter_names[i]) && skip(&at, "/"))
            subject->filter =
                (report_filter){(filter_type)i, strtoull(at, NULL, i == FILTER_PAIR ? 16 : 10)};
}

bool topic_parse(const char *name, size_t size, topic *subject)
{
    char text[TOPIC_NAME_SIZE] = "";
    if (size == 0 || size >= sizeof text)
        return false;
    memcpy(text, name, size);

    const char *at = text;
    *subject = (topic){.replay = skip(&at, TOPIC_REPLAY_PREFIX)};
    size_t length = strcspn(at, "/");
    if (at[length] != '/' || !world_name_is_valid(at, length))
        return false;
    memcpy(subject->world, at, length);
    read_tail(at + length + 1, subject);

    report_filter filter = subject->filter;
    if ((filter.type == FILTER_LAYER && filter.value > 31) ||
        (filter.type == FILTER_BODY && filter.value > COLLIDE_MAX_ID))
        return false;
    /* Spelling it out again refuses whatever the loose reading let by. */
    return topic_format(subject, text) == size && memcmp(text, name, size) == 0;
}

report_form topic_form(const topic *subject)
{
    enum { CHANGES = WANT_BEGIN | WANT_END | WANT_HITS | WANT_CRUSHED | WANT_MARKS };
    static const uint32_t wants[] = {
        [TOPIC_CONTACTS] = CHANGES | WANT_CONTINUE,
        [TOPIC_CHANGES] = CHANGES,
        [TOPIC_BODIES] = WANT_SPAWNED | WANT_CHANGED | WANT_CELLS | WANT_DESPAWNED | WANT_MOVED,
        [TOPIC_GROUND] = WANT_GROUND,
        [TOPIC_EXACT] = WANT_EXACT | WANT_MARKS,
    };
    return (report_form){wants[subject->stream], subject->packed, subject->filter};
}
