/* The real service and store, on one thread, with no sockets and a clock that the test moves. */
#ifndef TESTS_SERVICE_RIG_H
#define TESTS_SERVICE_RIG_H

#include "service/worlds/service.h"

#include <limits.h>

typedef struct rig {
    char folder[PATH_MAX];
    service_options options; /* a test may change them while the service is stopped */
    service *logic;
    store_reader *reader;
    uint64_t alarm_ns, sync_alarm_ns;

    wire_buffer reply_bytes;
    wire_document reply;
    unsigned replies; /* to the last request */

    void (*on_message)(void *context, const char *topic_name, wire_bytes message);
    void *context;
} rig;

/* Every rig's clock. Each look at it during a read moves it on by `rig_drift_ns`, so that deadlines
 * pass. At other times it stands still, or a fast auto clock would always be due. */
extern uint64_t rig_now_ns, rig_drift_ns;

/* Makes an empty folder. */
void rig_init(rig *self);
/* Stops the service and deletes the folder. */
void rig_free(rig *self);

collide_status rig_start(rig *self);
void rig_stop(rig *self);

/* Sends a request, and runs the service until it has nothing to do. The reply is then in
 * `reply_bytes`, which is empty if it was dropped for want of memory. */
void rig_send(rig *self, const void *frame, size_t size);

/* Parses the last reply, which lasts until the next request. NULL if it was dropped. */
const wire_value *rig_reply(rig *self);

/* Both of those. It empties the buffer. */
const wire_value *rig_ask(rig *self, wire_buffer *frame);

/* Lets time pass, and wakes the service whenever it asked to be. */
void rig_wait(rig *self, uint64_t duration_ns);

/* Starts {op, world}. */
wire_map rig_request(wire_buffer *frame, const char *op, const char *world_name);

bool reply_is_ok(const wire_value *reply);
/* These must be in the map. */
uint64_t reply_number(const wire_value *map, const char *key);
uint64_t reply_hash(const wire_value *map, const char *key);

#endif
