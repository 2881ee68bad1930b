#include "clients/c/message.h"

#include <errno.h>
#include <stdlib.h>

frame *frame_create(void)
{
    frame *body = calloc(1, sizeof *body);
    if (body)
        atomic_init(&body->holders, 1);
    return body;
}

void frame_release(frame *body)
{
    if (body && atomic_fetch_sub(&body->holders, 1) == 1) {
        wire_buffer_free(&body->bytes);
        free(body);
    }
}

void reply_free(parsed_reply *answer)
{
    wire_document_free(&answer->document);
    if (answer->held)
        zmq_msg_close(&answer->message);
    *answer = (parsed_reply){0};
}

collide_bytes reply_bytes(parsed_reply *answer)
{
    if (!answer->held)
        return (collide_bytes){0};
    return (collide_bytes){zmq_msg_data(&answer->message), zmq_msg_size(&answer->message)};
}

collide_status reply_parse_to_depth(parsed_reply *answer, zmq_msg_t *message, unsigned depth,
                                    collide_error *error)
{
    reply_free(answer);
    zmq_msg_init(&answer->message);
    zmq_msg_move(&answer->message, message);
    answer->held = true;
    collide_bytes bytes = reply_bytes(answer);
    collide_error fault;
    wire_document *document = &answer->document;
    if (depth ? wire_parse_to_depth(document, (wire_bytes){bytes.data, bytes.size}, depth, &fault)
              : wire_parse(document, bytes.data, bytes.size, SIZE_MAX, &fault))
        return refuse(error, fault.code, "cannot read the daemon's reply: %s", fault.message);
    return COLLIDE_OK;
}

bool socket_receive(void *socket, zmq_msg_t *first, zmq_msg_t *last, int flags)
{
    if (zmq_msg_recv(first, socket, flags) < 0)
        return false;
    for (bool more = zmq_msg_more(first); more;) {
        if (zmq_msg_recv(last, socket, 0) >= 0)
            more = zmq_msg_more(last);
        else if (zmq_errno() != EINTR)
            return false;
    }
    return true;
}
