/* A ZeroMQ socket that threads take turns at, and whose peers cannot make it hoard memory.
 *
 * ZeroMQ limits a peer's queue in messages, whatever their size. So the outlet counts the bytes
 * that wait, and when they pass a budget it hangs up on the peers that are not reading. */
#ifndef SERVICE_DAEMON_OUTLET_H
#define SERVICE_DAEMON_OUTLET_H

#include "proto/codec/write.h"
#include "service/common/metrics.h"
#include "service/daemon/keys.h"
#include "service/daemon/places.h"

#include <pthread.h>

typedef struct outlet {
    pthread_mutex_t lock; /* hold it for any use of the socket */
    void *socket;
    int signal; /* readable when the socket may have news; any call on it may clear that */
    endpoint place;
    metrics *counters;
    _Atomic size_t unsent_bytes, unsent_messages;
    uint64_t next_sweep_ns;
} outlet;

/* `type` is ZMQ_ROUTER or ZMQ_XPUB. Set `place` first. Close it whatever comes back. */
collide_status outlet_open(outlet *self, void *context, int type, const keys *access, gid_t group,
                           collide_error *error);
void outlet_close(outlet *self);

/* Sends the leading frames and then the buffer's memory, which it takes. It never waits, and
 * returns false if the message was dropped. */
bool outlet_send(outlet *self, zmq_msg_t *leading, size_t leading_count, wire_buffer *body);

/* Cuts off the peer on this descriptor, if it is one of the outlet's. */
void outlet_hang_up(outlet *self, int descriptor, const char *reason);

#endif
