/* The bytes that go to ZeroMQ and come from it, neither of which is copied. */
#ifndef CLIENTS_C_MESSAGE_H
#define CLIENTS_C_MESSAGE_H

#include "proto/codec/write.h"

#include <collide/client.h>
#include <stdatomic.h>
#include <zmq.h>

/* A request's body, which ZeroMQ's thread reads in place. */
typedef struct frame {
    atomic_uint holders;
    wire_buffer bytes;
    size_t start; /* the body is what follows */
} frame;

/* NULL if memory is short. */
frame *frame_create(void);
void frame_release(frame *body);

/* A parsed reply or topic message. A zeroed one is empty. It cannot be moved. */
typedef struct parsed_reply {
    bool held;
    zmq_msg_t message;
    wire_document document;
} parsed_reply;

/* Moves the message into `answer`, and parses it: whole if `depth` is 0. */
collide_status reply_parse_to_depth(parsed_reply *answer, zmq_msg_t *message, unsigned depth,
                                    collide_error *error);

static inline collide_status reply_parse(parsed_reply *answer, zmq_msg_t *message,
                                         collide_error *error)
{
    return reply_parse_to_depth(answer, message, 0, error);
}

collide_bytes reply_bytes(parsed_reply *answer);
void reply_free(parsed_reply *answer);

/* Takes the first and last frames of a message, if one comes. Both must be initialised.
 * `flags` is ZMQ_DONTWAIT, or 0 to wait for as long as the socket's ZMQ_RCVTIMEO. */
bool socket_receive(void *socket, zmq_msg_t *first, zmq_msg_t *last, int flags);

#endif
