/* The prefixes that someone subscribes to. Any thread may call these. */
#ifndef SERVICE_PUBLISH_SUBSCRIPTIONS_H
#define SERVICE_PUBLISH_SUBSCRIPTIONS_H

#include "proto/base/array.h"
#include "proto/codec/topic.h"

#include <pthread.h>
#include <stdatomic.h>

typedef struct subscriptions {
    pthread_mutex_t lock;
    ARRAY(wire_bytes) prefixes; /* sorted, and each from malloc */
    _Atomic uint64_t version;   /* rises with each change */
} subscriptions;

typedef ARRAY(topic) topic_array;

void subscriptions_init(subscriptions *all);
void subscriptions_free(subscriptions *all);

/* False if there are too many, or memory is short. */
bool subscriptions_add(subscriptions *all, wire_bytes prefix);
void subscriptions_remove(subscriptions *all, wire_bytes prefix);
size_t subscriptions_count(subscriptions *all);
bool subscriptions_have(subscriptions *all, const char *whole_name);

/* Appends the world's topics that have a subscriber, once each. False if memory is short. */
bool subscriptions_match(subscriptions *all, const char *world_name, bool replay,
                         topic_array *topics);

#endif
