/* Requests and their replies over one DEALER socket, any number at once.
 *
 * 1. A request goes out as [number, "", body], and the daemon echoes the envelope, so a late reply
 *    is never taken for another's and the body is the caller's alone.
 * 2. A request is sent only while the socket is connected, and only once. If the connection breaks
 *    it is lost, and its owner decides whether it is safe to post again. A slow daemon is
 *    therefore never sent the same work twice.
 * 3. ZeroMQ's thread does not survive a fork, so to a child the connection has broken. It leaves
 *    its parent's sockets untouched, and makes its own.
 * 4. A connection to a local world has no sockets, and a request is answered as it is posted. */
#ifndef CLIENTS_C_CONNECTION_H
#define CLIENTS_C_CONNECTION_H

#include "clients/c/list.h"
#include "clients/c/message.h"
#include "clients/c/process.h"

#define CURVE_KEY_SIZE 41
#define NEVER INT64_MAX

typedef enum request_state {
    REQUEST_IDLE,
    REQUEST_QUEUED,
    REQUEST_SENT,
    REQUEST_LOST,
    REQUEST_ANSWERED
} request_state;

/* A zeroed one is idle. */
typedef struct pending_request {
    list_link link; /* while queued or sent */
    request_state state;
    uint64_t number;
    frame *body;
    unsigned depth; /* to which its reply is parsed, or 0 for all */
    zmq_msg_t answer;
} pending_request;

typedef struct connection {
    void *context, *socket, *monitor;
    char *endpoint;
    char server_key[CURVE_KEY_SIZE], public_key[CURVE_KEY_SIZE], secret_key[CURVE_KEY_SIZE];
    daemon_process *process;     /* or NULL */
    struct collide_local *local; /* or NULL */
    collide_local_functions local_functions;
    int32_t timeout_ms;
    bool (*impatient)(void); /* if set, and true, a slow reply is not waited for */
    list_link waiting;       /* of pending_request */
    uint64_t last_number;
    uint64_t breaks; /* how often the connection has broken */
    unsigned forks;  /* fork_count() when the sockets were made */
    bool connected;
    bool reached;  /* something has accepted a connection, even if it then refused us */
    bool rejected; /* the daemon has refused our key or our user */
} connection;

/* How many forks lie between this process and the one that first connected. */
unsigned fork_count(void);

int64_t clock_ms(void);
int64_t deadline_after(int32_t wait_ms);

/* Takes over `process`. Close it whatever comes back. */
collide_status connection_open(connection *link, const collide_client_options *options,
                               daemon_process *process, collide_error *error);
collide_status connection_open_local(connection *link, const collide_local_functions *functions,
                                     collide_error *error);
void connection_close(connection *link);

/* Another socket with the same keys, connected to `endpoint`. A `queue_limit` of 0 is none. */
collide_status connection_socket(connection *link, int type, const char *endpoint, int queue_limit,
                                 void **socket, collide_error *error);

/* Sends what is queued and takes what has come. First it waits, up to the deadline, for anything
 * to happen here or on `other`, which may be NULL. It may return early. */
collide_status connection_poll(connection *link, void *other, int64_t deadline_ms,
                               collide_error *error);

/* Notices a connection that has broken or been made. */
void connection_watch(connection *link);

/* Why nothing has come. Always COLLIDE_UNREACHABLE. */
collide_status connection_explain(const connection *link, collide_error *error);

/* Far past its limit the daemon hangs up with no reply, which would pass for a restart. */
collide_status check_request_size(size_t size, collide_error *error);

/* Sends an idle or lost request's body as soon as possible. */
void request_post(connection *link, pending_request *asked);

static inline bool request_is_out(const pending_request *asked)
{
    return asked->state == REQUEST_QUEUED || asked->state == REQUEST_SENT;
}

/* COLLIDE_OK once it is answered or lost. */
collide_status request_wait(connection *link, pending_request *asked, int64_t deadline_ms,
                            collide_error *error);

/* Parses an answered request's reply, and gives any refusal in it. The request becomes idle. */
collide_status request_take(pending_request *asked, parsed_reply *answer, collide_error *error);

/* Makes it idle, whatever it was. It keeps its body. */
void request_cancel(pending_request *asked);

/* Posts a request that has no body yet. It takes over `body`, whatever comes back. */
collide_status request_start(connection *link, pending_request *asked, wire_buffer *body,
                             collide_error *error);
/* Makes it idle, and frees its body. */
void request_discard(pending_request *asked);

/* Waits for a posted request's reply, and takes it. */
collide_status connection_finish_asking(connection *link, pending_request *asked, bool repeatable,
                                        parsed_reply *answer, collide_error *error);

/* One whole exchange, which takes over `body`. */
collide_status connection_ask(connection *link, wire_buffer *body, bool repeatable,
                              parsed_reply *answer, collide_error *error);

#endif
