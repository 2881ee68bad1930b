#include "clients/tools/relay/secrets.h"

#include "proto/base/array.h"

#include <unistd.h>

#define MASK "***"

/* Returns where the mask ends. */
static size_t hide_range(wire_buffer *text, size_t at, size_t size)
{
    if (!wire_reserve(text, strlen(MASK)))
        return text->size = at;
    size_t rest = text->size - at - size, end = at + strlen(MASK);
    memmove(text->data + end, text->data + at + size, rest);
    memcpy(text->data + at, MASK, end - at);
    text->size = end + rest;
    return end;
}

/* The text's size if it is not there. */
static size_t find(const wire_buffer *text, size_t from, wire_bytes wanted)
{
    const char *found = from < text->size
                            ? memmem(text->data + from, text->size - from, wanted.data, wanted.size)
                            : NULL;
    return found ? (size_t)(found - text->data) : text->size;
}

void hide_secret(wire_buffer *text, wire_bytes secret)
{
    for (size_t at = 0; secret.size > 0 && (at = find(text, at, secret)) < text->size;)
        at = hide_range(text, at, secret.size);
}

void hide_url_secrets(wire_buffer *text)
{
    const wire_bytes scheme = {"://", 3};
    for (size_t at = 0; (at = find(text, at, scheme)) < text->size;) {
        at += scheme.size;
        size_t size = 0;
        while (at + size < text->size && !strchr(" \"\n", text->data[at + size]))
            size++;
        const char *start = text->data + at;
        const char *query = memchr(start, '?', size);
        size_t before_query = query ? (size_t)(query - start) : size;
        const char *host = memrchr(start, '@', before_query);
        size_t user = host ? (size_t)(host - start) : 0;
        if (query)
            hide_range(text, at + before_query + 1, size - before_query - 1);
        if (user > 0)
            hide_range(text, at, user);
    }
}

void hide_variables(wire_buffer *text)
{
    static const char *const words[] = {"KEY", "SECRET", "TOKEN", "PASS", "SAS_URL", "CREDENTIALS"};
    /* Shorter values are switches, such as "true", which would be found inside other words. */
    enum { LEAST_BYTES = 6 };
    for (char **variable = environ; *variable; variable++) {
        const char *equals = strchr(*variable, '=');
        if (!equals || strlen(equals + 1) < LEAST_BYTES)
            continue;
        for (size_t i = 0; i < COUNT_OF(words); i++)
            if (memmem(*variable, (size_t)(equals - *variable), words[i], strlen(words[i])))
                hide_secret(text, (wire_bytes){equals + 1, strlen(equals + 1)});
    }
}
