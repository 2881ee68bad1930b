/* Publishes one world's ticks, on the topics that have a subscriber. */
#ifndef SERVICE_PUBLISH_STREAMS_H
#define SERVICE_PUBLISH_STREAMS_H

#include "service/common/metrics.h"
#include "service/common/operation.h"
#include "service/publish/subscriptions.h"

/* What the streams of all worlds share. */
typedef struct publisher {
    subscriptions subscriptions;
    /* It takes the buffer's memory, and must drop one that has `failed`. */
    void (*send)(void *context, const char *topic_name, wire_buffer *bytes);
    void *context;
    counter *sent;
} publisher;

typedef struct stream {
    topic subject;
    uint64_t prev;        /* the tick of its last message, or 0 */
    uint64_t quiet_ticks; /* since then */
} stream;

/* Set the first three members and zero the rest. */
typedef struct streams {
    const char *world_name;
    origin origin;
    bool replay;

    uint64_t version;   /* of the subscriptions that `open` was drawn from */
    ARRAY(stream) open; /* sorted by filter */
    uint32_t want;      /* what they need between them */
} streams;

void streams_free(streams *self);

/* Follows any change of subscriptions. If memory is short, it is left for the next call. */
void streams_refresh(streams *self, publisher *to);

/* A topic with a filter and nothing to tell is sent once in `heartbeat_ticks`. */
void streams_publish(streams *self, publisher *to, const tick_report *report,
                     uint64_t heartbeat_ticks);

/* For a tick that could not be published: each topic's next message will show the gap. */
void streams_skip(streams *self, uint64_t tick);

#endif
