/* The messages that wait for the stream, in msgpack or JSON. */
#ifndef CLIENTS_TOOLS_RELAY_PAYLOAD_H
#define CLIENTS_TOOLS_RELAY_PAYLOAD_H

#include "clients/tools/relay/jetstream.h"

#include <jansson.h>

typedef struct outgoing {
    struct outgoing *next;
    message_mark mark;
    uint64_t time_ms; /* of its tick, or 0 */
    uint64_t gap_ticks;
    size_t size;
    char bytes[];
} outgoing;

/* A zeroed one is empty. */
typedef struct outbox {
    outgoing *first, *last;
    size_t bytes;
} outbox;

void outbox_pop(outbox *queue);
void outbox_clear(outbox *queue);

/* What the messages of one match have in common. */
typedef struct payload_form {
    bool json;
    size_t max_bytes;
    const char *world;
    store_uid uid;
    uint64_t epoch;
} payload_form;

/* How deep to parse a message in which a tick lies inside `outer` lists and maps. Its entries are
 * most of it, and in msgpack they are passed on as they came. */
static inline unsigned tick_depth(bool json, unsigned outer)
{
    return json ? 0 : outer + 2;
}

/* Whether a message of the topic `changes`, or an entry of `ticks`, has a begin, end or mark. */
bool tick_has_changes(const wire_value *tick);

/* Adds such a tick, in as many parts as it needs, after those that `sent` says the stream has.
 * `prev` is 0 for none. */
collide_status outbox_add_tick(outbox *queue, const payload_form *form, const wire_value *tick,
                               message_mark sent, uint64_t prev, uint64_t time_ms,
                               collide_error *error);

/* `gap_from` is a gap's first tick. `labels` may be NULL. */
collide_status outbox_add_event(outbox *queue, const payload_form *form, const message_mark *mark,
                                uint64_t gap_from, const json_t *labels, collide_error *error);

#endif
