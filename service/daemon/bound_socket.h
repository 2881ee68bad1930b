/* A ZeroMQ socket that threads take turns at, and whose peers cannot make it hoard memory.
 *
 * ZeroMQ limits a peer's queue in messages, whatever their size. So this counts the bytes
 * that wait, and when they pass a budget it hangs up on the peers that are not reading. */
#ifndef SERVICE_DAEMON_BOUND_SOCKET_H
#define SERVICE_DAEMON_BOUND_SOCKET_H

#include "proto/codec/write.h"
#include "service/common/metrics.h"
#include "service/daemon/keys.h"
#include "service/daemon/places.h"

#include <pthread.h>

typedef struct bound_socket {
    pthread_mutex_t lock; /* hold it for any use of the socket */
    void *socket;
    int signal; /* readable when the socket may have news; any call on it may clear that */
    endpoint place;
    metrics *counters;
    _Atomic size_t unsent_bytes, unsent_messages;
    uint64_t next_sweep_ns;
} bound_socket;

/* `type` is ZMQ_ROUTER or ZMQ_XPUB. Set `place` first. Close it whatever comes back. */
collide_status bound_socket_open(bound_socket *self, void *context, int type, const keys *access,
                                 gid_t group, collide_error *error);
void bound_socket_close(bound_socket *self);

/* Sends the leading frames and then the buffer's memory, which it takes. It never waits, and
 * returns false if the message was dropped. */
bool bound_socket_send(bound_socket *self, zmq_msg_t *leading, size_t leading_count,
                       wire_buffer *body);

/* Cuts off the peer on this descriptor, if it is one of this socket's. */
void bound_socket_hang_up(bound_socket *self, int descriptor, const char *reason);

#endif
