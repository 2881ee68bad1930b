/* Requests, replies, messages and subscriptions, as ZeroMQ frames. */
#include "service/daemon/server.h"

#include <errno.h>
#include <string.h>

enum {
    /* The sender's identity, and whatever it or a proxy put before the request. */
    MAX_ENVELOPE_FRAMES = 8,
    MAX_ENVELOPE_FRAME_BYTES = 256,
    /* Taken at one time, so that a flood cannot keep a worker from working. */
    RECEIVE_BATCH = 32,
};

/* The first byte of a notice from the events socket. */
enum { CANCEL, SUBSCRIBE };

typedef struct arrival {
    request asked; /* first, so that a request leads back to its arrival */
    size_t envelope_frames;
    zmq_msg_t frames[MAX_ENVELOPE_FRAMES + 1];
} arrival;

static void free_arrival(arrival *parts)
{
    for (size_t i = 0; i <= parts->envelope_frames; i++)
        zmq_msg_close(&parts->frames[i]);
    free(parts);
}

/* Receives the rest of the message that `frame` begins. NULL if no reply could find its way back,
 * or memory is short. */
static arrival *gather(void *socket, zmq_msg_t *frame)
{
    arrival *parts = calloc(1, sizeof *parts);
    for (bool more = true; more;) {
        more = zmq_msg_more(frame);
        if (parts) {
            zmq_msg_t *place = &parts->frames[parts->envelope_frames];
            zmq_msg_init(place);
            zmq_msg_move(place, frame);
            if (more && (parts->envelope_frames == MAX_ENVELOPE_FRAMES ||
                         zmq_msg_size(place) > MAX_ENVELOPE_FRAME_BYTES)) {
                free_arrival(parts);
                parts = NULL;
            } else {
                parts->envelope_frames += more;
            }
        }
        if (more)
            CHECK(zmq_msg_recv(frame, socket, 0) >= 0); /* a message arrives whole */
    }
    return parts;
}

bool traffic_receive(server *self)
{
    request *refused = NULL;
    bool has_more = true;
    zmq_msg_t frame;
    zmq_msg_init(&frame);
    pthread_mutex_lock(&self->requests.lock);
    for (unsigned i = 0; i < RECEIVE_BATCH && !refused; i++) {
        has_more = zmq_msg_recv(&frame, self->requests.socket, ZMQ_DONTWAIT) >= 0;
        if (!has_more)
            break;
        arrival *parts = gather(self->requests.socket, &frame);
        if (!parts) {
            count(&self->requests.counters->dropped_replies, 1);
            continue;
        }
        zmq_msg_t *body = &parts->frames[parts->envelope_frames];
        parts->asked.frame = (wire_bytes){zmq_msg_data(body), zmq_msg_size(body)};
        parts->asked.read_only = !keys_may_write(&self->access, body);
        if (!service_accept(self->logic, &parts->asked))
            refused = &parts->asked;
    }
    pthread_mutex_unlock(&self->requests.lock);
    zmq_msg_close(&frame);

    if (refused)
        service_turn_away(self->logic, refused);
    return has_more;
}

void traffic_reply(void *context, request *asked, wire_buffer *bytes)
{
    server *self = context;
    arrival *parts = (arrival *)asked;
    int events = 0;
    pthread_mutex_lock(&self->requests.lock);
    if (!bound_socket_send(&self->requests, parts->frames, parts->envelope_frames, bytes))
        count(&self->requests.counters->dropped_replies, 1);
    /* Sending may have cleared the signal that the sleeping workers wait for. */
    zmq_getsockopt(self->requests.socket, ZMQ_EVENTS, &events, &(size_t){sizeof events});
    pthread_mutex_unlock(&self->requests.lock);
    if (events & ZMQ_POLLIN)
        server_wake_worker(self);
}

void traffic_release(void *context, request *asked)
{
    (void)context;
    free_arrival((arrival *)asked);
}

collide_status traffic_prepare(server *self, collide_error *error)
{
    const char *const inside = "inproc://events";
    const int none = 0;
    self->own_subscriber = zmq_socket(self->context, ZMQ_XSUB);
    if (!self->own_subscriber ||
        zmq_setsockopt(self->own_subscriber, ZMQ_LINGER, &none, sizeof none) != 0 ||
        zmq_setsockopt(self->own_subscriber, ZMQ_SNDHWM, &none, sizeof none) != 0 ||
        zmq_bind(self->events.socket, inside) != 0 ||
        zmq_connect(self->own_subscriber, inside) != 0)
        return refuse(error, COLLIDE_LIMIT, "cannot follow subscriptions: %s", zmq_strerror(errno));
    return COLLIDE_OK;
}

/* ZeroMQ reports a cancel when a prefix loses its last subscriber, but also when the peer that sent
 * it never subscribed. So a peer's cancel is not believed. The daemon subscribes to the prefix and
 * cancels that itself, which ZeroMQ reports only if nobody else is left. */
static void check_cancel(server *self, zmq_msg_t *notice)
{
    char *bytes = zmq_msg_data(notice);
    for (int kind = SUBSCRIBE; kind >= CANCEL; kind--) {
        bytes[0] = (char)kind;
        zmq_send(self->own_subscriber, bytes, zmq_msg_size(notice), ZMQ_DONTWAIT);
    }
}

static void read_subscriptions(server *self)
{
    zmq_msg_t notice;
    zmq_msg_init(&notice);
    while (zmq_msg_recv(&notice, self->events.socket, ZMQ_DONTWAIT) >= 0) {
        if (zmq_msg_size(&notice) == 0)
            continue;
        const char *bytes = zmq_msg_data(&notice);
        wire_bytes prefix = {bytes + 1, zmq_msg_size(&notice) - 1};
        bool is_from_peer = keys_is_from_peer(&notice);
        if (bytes[0] == CANCEL && is_from_peer)
            check_cancel(self, &notice);
        else if (bytes[0] == CANCEL)
            service_unsubscribe(self->logic, prefix);
        else if (bytes[0] == SUBSCRIBE && is_from_peer && !service_subscribe(self->logic, prefix))
            bound_socket_hang_up(&self->events, zmq_msg_get(&notice, ZMQ_SRCFD),
                                 "it passed the limit on subscriptions");
    }
    zmq_msg_close(&notice);
}

void traffic_follow_subscriptions(server *self)
{
    pthread_mutex_lock(&self->events.lock);
    read_subscriptions(self);
    pthread_mutex_unlock(&self->events.lock);
}

void traffic_publish(void *context, const char *topic_name, wire_buffer *bytes)
{
    server *self = context;
    zmq_msg_t name;
    if (zmq_msg_init_size(&name, strlen(topic_name)) != 0) {
        wire_buffer_free(bytes);
        return;
    }
    memcpy(zmq_msg_data(&name), topic_name, zmq_msg_size(&name));
    pthread_mutex_lock(&self->events.lock);
    bound_socket_send(&self->events, &name, 1, bytes);
    read_subscriptions(self); /* sending may have cleared their signal */
    pthread_mutex_unlock(&self->events.lock);
    zmq_msg_close(&name);
}
