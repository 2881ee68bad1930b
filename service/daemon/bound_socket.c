#include "service/daemon/bound_socket.h"

#include "service/common/limits.h"
#include "service/common/log.h"
#include "service/daemon/clocks.h"

#include <dirent.h>
#include <errno.h>
#include <malloc.h>
#include <poll.h>

enum {
    LINGER_MS = 500,
    KEEPALIVE_SECONDS = 60,
    SOCKET_BUFFER_BYTES = 4 << 20, /* fewer wake-ups for a large tick; the kernel may give less */
    UNREAD_MESSAGES = 64, /* from one peer; we always read, so these only bridge a moment */
    UNSENT_REPLIES = 100000,
    UNSENT_TICKS = 1000,
    MAX_SUBSCRIPTION_BYTES = 1024,
    /* A huge reply on its way to a healthy peer is no backlog. */
    MESSAGES_IN_A_BACKLOG = 8,
    SWEEP_INTERVAL_MS = 20,
};

static bool set(void *socket, int option, int value)
{
    return zmq_setsockopt(socket, option, &value, sizeof value) == 0;
}

static bool configure(const bound_socket *self, bool is_router)
{
    void *socket = self->socket;
    /* ZeroMQ disconnects the sender of a larger frame without a word, so there is room above our
     * own limit, in which a request gets a refusal. */
    int64_t max_bytes = is_router ? 2 * (int64_t)MAX_REQUEST_BYTES + 1024 : MAX_SUBSCRIPTION_BYTES;
    bool is_ipc = self->place.address.ss_family == AF_UNIX;
    return zmq_setsockopt(socket, ZMQ_MAXMSGSIZE, &max_bytes, sizeof max_bytes) == 0 &&
           set(socket, ZMQ_LINGER, LINGER_MS) && set(socket, ZMQ_BACKLOG, SOMAXCONN) &&
           set(socket, ZMQ_TCP_KEEPALIVE, 1) &&
           set(socket, ZMQ_TCP_KEEPALIVE_IDLE, KEEPALIVE_SECONDS) &&
           (!is_ipc || set(socket, ZMQ_SNDBUF, SOCKET_BUFFER_BYTES)) &&
           set(socket, ZMQ_SNDHWM, is_router ? UNSENT_REPLIES : UNSENT_TICKS) &&
           /* Every subscription is reported, not only the first to a prefix, which may have been
              refused. */
           (is_router || set(socket, ZMQ_XPUB_VERBOSE, 1)) &&
           (!is_router ||
            (set(socket, ZMQ_RCVHWM, UNREAD_MESSAGES) && set(socket, ZMQ_ROUTER_MANDATORY, 1) &&
             set(socket, ZMQ_ROUTER_HANDOVER, 1)));
}

collide_status bound_socket_open(bound_socket *self, void *context, int type, const keys *access,
                                 gid_t group, collide_error *error)
{
    self->socket = zmq_socket(context, type);
    if (self->socket)
        pthread_mutex_init(&self->lock, NULL);
    if (!self->socket || !configure(self, type == ZMQ_ROUTER) ||
        !keys_protect(access, self->socket) ||
        zmq_getsockopt(self->socket, ZMQ_FD, &self->signal, &(size_t){sizeof self->signal}) != 0)
        return refuse(error, COLLIDE_LIMIT, "cannot make a socket: %s", zmq_strerror(errno));
    return endpoint_bind(&self->place, self->socket, group, error);
}

void bound_socket_close(bound_socket *self)
{
    if (!self->socket)
        return;
    endpoint_clear(&self->place);
    zmq_close(self->socket);
    pthread_mutex_destroy(&self->lock);
    self->socket = NULL;
}

/* ZeroMQ has no call for this, but it takes a shutdown of the descriptor as a lost connection. */
void bound_socket_hang_up(bound_socket *self, int descriptor, const char *reason)
{
    struct pollfd state = {.fd = descriptor, .events = POLLRDHUP};
    if (!endpoint_accepted(&self->place, descriptor) || poll(&state, 1, 0) != 0 ||
        shutdown(descriptor, SHUT_RDWR) != 0)
        return;
    count(&self->counters->hang_ups, 1);
    log_event(LOG_WARN, "hung up on a peer of %s, as %s", self->place.name, reason);
}

static void hang_up_on_blocked_peers(bound_socket *self)
{
    DIR *descriptors = opendir("/proc/self/fd");
    if (!descriptors)
        return;
    for (struct dirent *entry; (entry = readdir(descriptors));) {
        struct pollfd state = {.fd = (int)strtol(entry->d_name, NULL, 10), .events = POLLOUT};
        if (poll(&state, 1, 0) == 0)
            bound_socket_hang_up(self, state.fd, "it is not reading what it is sent");
    }
    closedir(descriptors);
}

static bool has_room(bound_socket *self)
{
    if (self->unsent_bytes <= MAX_UNSENT_BYTES || self->unsent_messages < MESSAGES_IN_A_BACKLOG)
        return true;
    uint64_t now_ns = monotonic_ns();
    if (now_ns >= self->next_sweep_ns) {
        self->next_sweep_ns = now_ns + SWEEP_INTERVAL_MS * NS_PER_MS;
        hang_up_on_blocked_peers(self);
    }
    /* Their memory comes back a moment later, on ZeroMQ's thread. */
    return self->unsent_bytes <= 2 * (size_t)MAX_UNSENT_BYTES;
}

static void release_body(void *bytes, void *context)
{
    bound_socket *self = context;
    self->unsent_messages--;
    size_t size = malloc_usable_size(bytes);
    self->unsent_bytes -= size;
    self->counters->unsent_bytes -= size;
    free(bytes);
}

bool bound_socket_send(bound_socket *self, zmq_msg_t *leading, size_t leading_count,
                       wire_buffer *body)
{
    zmq_msg_t last;
    if (body->failed || !has_room(self) ||
        zmq_msg_init_data(&last, body->data, body->size, release_body, self) != 0) {
        wire_buffer_free(body);
        return false;
    }
    size_t size = malloc_usable_size(body->data);
    self->unsent_bytes += size;
    self->counters->unsent_bytes += size;
    self->unsent_messages++;
    *body = (wire_buffer){0};

    /* Only a first frame is ever refused, so no message is left half sent. */
    bool sent = true;
    for (size_t i = 0; sent && i < leading_count; i++)
        sent = zmq_msg_send(&leading[i], self->socket, ZMQ_SNDMORE | ZMQ_DONTWAIT) >= 0;
    sent = sent && zmq_msg_send(&last, self->socket, ZMQ_DONTWAIT) >= 0;
    zmq_msg_close(&last);
    return sent;
}
