#include "clients/c/connection.h"

#include "clients/c/decode.h"
#include "proto/codec/limits.h"

#include <errno.h>
#include <pthread.h>
#include <time.h>

#define DEFAULT_TIMEOUT_MS 10000
#define RECONNECT_MS 10
#define LONGEST_RECONNECT_MS 200
#define PROCESS_CHECK_MS 20
#define LONGEST_POLL_MS 1000
#define PROMPT_REPLY_MS 20
#define SLOW_REPLY_MS 1000
#define SOCKET_BUFFER_BYTES (4 << 20)
#define MONITOR_ENDPOINT "inproc://monitor"

/* Counted, because asking for the pid would add system calls to every step. */
static unsigned forks;

static void note_fork(void)
{
    forks++;
}

static void count_forks(void)
{
    pthread_atfork(NULL, NULL, note_fork);
}

unsigned fork_count(void)
{
    return forks;
}

int64_t clock_ms(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * INT64_C(1000) + now.tv_nsec / 1000000;
}

int64_t deadline_after(int32_t wait_ms)
{
    return wait_ms < 0 ? NEVER : clock_ms() + wait_ms;
}

/* ---- Sockets ---- */

static bool set_int(void *socket, int option, int value)
{
    return zmq_setsockopt(socket, option, &value, sizeof value) == 0;
}

static bool set_key(void *socket, int option, const char *key)
{
    return !*key || zmq_setsockopt(socket, option, key, CURVE_KEY_SIZE) == 0;
}

static bool configure(const connection *link, void *socket, const char *endpoint, int queue_limit)
{
    return socket && set_int(socket, ZMQ_LINGER, 0) && set_int(socket, ZMQ_SNDHWM, 0) &&
           set_int(socket, ZMQ_RCVHWM, queue_limit) && set_int(socket, ZMQ_TCP_KEEPALIVE, 1) &&
           set_int(socket, ZMQ_TCP_KEEPALIVE_IDLE, 10) &&
           set_int(socket, ZMQ_TCP_KEEPALIVE_INTVL, 2) &&
           set_int(socket, ZMQ_IPV6, strchr(endpoint, '[') != NULL) &&
           set_int(socket, ZMQ_RECONNECT_IVL, RECONNECT_MS) &&
           set_int(socket, ZMQ_RECONNECT_IVL_MAX, link->process ? 0 : LONGEST_RECONNECT_MS) &&
           set_key(socket, ZMQ_CURVE_SERVERKEY, link->server_key) &&
           set_key(socket, ZMQ_CURVE_PUBLICKEY, link->public_key) &&
           set_key(socket, ZMQ_CURVE_SECRETKEY, link->secret_key);
}

static collide_status no_socket(collide_error *error)
{
    return refuse(error, COLLIDE_LIMIT, "cannot make a socket: %s", zmq_strerror(zmq_errno()));
}

static collide_status connect_to(void *socket, const char *endpoint, collide_error *error)
{
    if (zmq_connect(socket, endpoint) == 0)
        return COLLIDE_OK;
    return refuse(error, COLLIDE_INVALID,
                  "cannot connect to \"%s\": %s. An endpoint is tcp://HOST:PORT or ipc://PATH",
                  endpoint, zmq_strerror(zmq_errno()));
}

static bool copy_key(const char *key, char out[CURVE_KEY_SIZE])
{
    uint8_t bytes[32];
    if (strlen(key) != CURVE_KEY_SIZE - 1 || !zmq_z85_decode(bytes, key))
        return false;
    memcpy(out, key, CURVE_KEY_SIZE);
    return true;
}

static collide_status take_keys(connection *link, const collide_client_options *options,
                                collide_error *error)
{
    if (!options->server_key && !options->secret_key)
        return COLLIDE_OK;
    if (!options->server_key || !options->secret_key)
        return refuse(error, COLLIDE_INVALID,
                      "CURVE needs both the daemon's public key and this client's secret key");
    if (!copy_key(options->server_key, link->server_key) ||
        !copy_key(options->secret_key, link->secret_key))
        return refuse(error, COLLIDE_INVALID,
                      "a key is 40 characters of Z85, as `collidectl keygen` makes");
    if (zmq_curve_public(link->public_key, link->secret_key) != 0)
        return refuse(error, COLLIDE_INVALID, "this libzmq was built without CURVE");
    return COLLIDE_OK;
}

static collide_status open_sockets(connection *link, collide_error *error)
{
    link->forks = forks;
    link->context = zmq_ctx_new();
    if (!link->context)
        return no_socket(error);
    link->socket = zmq_socket(link->context, ZMQ_DEALER);
    link->monitor = zmq_socket(link->context, ZMQ_PAIR);
    int events = ZMQ_EVENT_CONNECTED | ZMQ_EVENT_HANDSHAKE_SUCCEEDED | ZMQ_EVENT_DISCONNECTED |
                 ZMQ_EVENT_HANDSHAKE_FAILED_AUTH;
    /* Unlike TCP's, an ipc socket's buffer does not grow by itself to fit a large tick. */
    bool is_ipc = strncmp(link->endpoint, "ipc://", strlen("ipc://")) == 0;
    /* A full monitor would block ZeroMQ's thread, so its queue has no limit. */
    if (!configure(link, link->socket, link->endpoint, 0) || !link->monitor ||
        !set_int(link->socket, ZMQ_RCVTIMEO, PROMPT_REPLY_MS) ||
        (is_ipc && !set_int(link->socket, ZMQ_SNDBUF, SOCKET_BUFFER_BYTES)) ||
        !set_int(link->monitor, ZMQ_RCVHWM, 0) ||
        zmq_socket_monitor(link->socket, MONITOR_ENDPOINT, events) != 0 ||
        zmq_connect(link->monitor, MONITOR_ENDPOINT) != 0)
        return no_socket(error);
    return connect_to(link->socket, link->endpoint, error);
}

static void close_sockets(connection *link)
{
    if (link->socket) {
        /* Closing the reader of a monitor that is still on freezes the context. */
        zmq_socket_monitor(link->socket, NULL, 0);
        zmq_close(link->socket);
    }
    if (link->monitor)
        zmq_close(link->monitor);
    while (link->context && zmq_ctx_term(link->context) != 0 && zmq_errno() == EINTR)
        continue;
    link->context = link->socket = link->monitor = NULL;
}

collide_status connection_open(connection *link, const collide_client_options *options,
                               daemon_process *process, collide_error *error)
{
    *link = (connection){
        .process = process,
        .timeout_ms = options->timeout_ms ? options->timeout_ms : DEFAULT_TIMEOUT_MS,
        .endpoint = strdup(options->endpoint),
    };
    list_init(&link->waiting);
    if (!link->endpoint)
        return out_of_memory(error);
    TRY(take_keys(link, options, error));
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, count_forks);
    return open_sockets(link, error);
}

collide_status connection_open_local(connection *link, const collide_local_functions *functions,
                                     collide_error *error)
{
    *link = (connection){
        .endpoint = strdup("local"), .local = functions->create(), .local_functions = *functions};
    list_init(&link->waiting);
    return link->endpoint && link->local ? COLLIDE_OK : out_of_memory(error);
}

void connection_close(connection *link)
{
    if (link->local)
        link->local_functions.destroy(link->local);
    if (link->forks == forks)
        close_sockets(link);
    process_stop(link->process);
    free(link->endpoint);
    explicit_bzero(link, sizeof *link);
}

static void settle(pending_request *asked, request_state state)
{
    list_remove(&asked->link);
    asked->state = state;
}

static void note_break(connection *link)
{
    link->connected = false;
    link->breaks++;
    for (pending_request *asked = list_first(&link->waiting), *next; asked; asked = next) {
        next = list_next(&link->waiting, &asked->link);
        if (asked->state == REQUEST_SENT)
            settle(asked, REQUEST_LOST);
    }
}

/* Comes before any use of the sockets. If it fails, the next call tries again. */
static collide_status own_sockets(connection *link, collide_error *error)
{
    if (link->local)
        return refuse(error, COLLIDE_INVALID, "a local world has no streams");
    if (link->forks == forks && link->context)
        return COLLIDE_OK;
    note_break(link);
    link->context = link->socket = link->monitor = NULL;
    collide_status status = open_sockets(link, error);
    if (status != COLLIDE_OK)
        close_sockets(link);
    return status;
}

collide_status connection_socket(connection *link, int type, const char *endpoint, int queue_limit,
                                 void **socket, collide_error *error)
{
    TRY(own_sockets(link, error));
    *socket = zmq_socket(link->context, type);
    if (!configure(link, *socket, endpoint, queue_limit))
        return no_socket(error);
    return connect_to(*socket, endpoint, error);
}

/* ---- Requests ---- */

static bool send_part(void *socket, const void *bytes, size_t size)
{
    int sent;
    do
        sent = zmq_send(socket, bytes, size, ZMQ_SNDMORE | ZMQ_DONTWAIT);
    while (sent < 0 && zmq_errno() == EINTR);
    return sent >= 0;
}

static void frame_sent(void *bytes, void *body)
{
    (void)bytes;
    frame_release(body);
}

static void send_request(connection *link, pending_request *asked)
{
    frame *body = asked->body;
    zmq_msg_t message;
    if (zmq_msg_init_data(&message, body->bytes.data + body->start, body->bytes.size - body->start,
                          frame_sent, body) != 0)
        return;
    atomic_fetch_add(&body->holders, 1);
    if (send_part(link->socket, &asked->number, sizeof asked->number) &&
        send_part(link->socket, "", 0)) {
        while (zmq_msg_send(&message, link->socket, ZMQ_DONTWAIT) < 0 && zmq_errno() == EINTR)
            continue;
        asked->state = REQUEST_SENT;
    }
    zmq_msg_close(&message);
}

static void send_queued(connection *link)
{
    for (pending_request *asked = list_first(&link->waiting); asked;
         asked = list_next(&link->waiting, &asked->link))
        if (link->connected && asked->state == REQUEST_QUEUED)
            send_request(link, asked);
}

static void deliver(connection *link, zmq_msg_t *envelope, zmq_msg_t *message)
{
    uint64_t number;
    if (zmq_msg_size(envelope) != sizeof number)
        return;
    memcpy(&number, zmq_msg_data(envelope), sizeof number);
    for (pending_request *asked = list_first(&link->waiting); asked;
         asked = list_next(&link->waiting, &asked->link)) {
        if (asked->number == number) {
            zmq_msg_init(&asked->answer);
            zmq_msg_move(&asked->answer, message);
            settle(asked, REQUEST_ANSWERED);
            return;
        }
    }
}

static void receive_replies(connection *link)
{
    zmq_msg_t envelope, message;
    zmq_msg_init(&envelope);
    zmq_msg_init(&message);
    while (socket_receive(link->socket, &envelope, &message, ZMQ_DONTWAIT))
        deliver(link, &envelope, &message);
    zmq_msg_close(&envelope);
    zmq_msg_close(&message);
}

/* Waiting on the one socket takes half the system calls that polling it and its monitor does. */
static void await_prompt_reply(connection *link, const pending_request *asked, int64_t deadline_ms)
{
    zmq_msg_t envelope, message;
    zmq_msg_init(&envelope);
    zmq_msg_init(&message);
    while (asked->state == REQUEST_SENT && deadline_after(PROMPT_REPLY_MS) <= deadline_ms &&
           socket_receive(link->socket, &envelope, &message, 0))
        deliver(link, &envelope, &message);
    zmq_msg_close(&envelope);
    zmq_msg_close(&message);
}

void connection_watch(connection *link)
{
    if (own_sockets(link, NULL) != COLLIDE_OK)
        return;
    zmq_msg_t report, address;
    zmq_msg_init(&report);
    zmq_msg_init(&address);
    while (socket_receive(link->monitor, &report, &address, ZMQ_DONTWAIT)) {
        uint16_t event;
        memcpy(&event, zmq_msg_data(&report), sizeof event);
        link->reached = true;
        if (event == ZMQ_EVENT_HANDSHAKE_SUCCEEDED) {
            link->connected = true;
            link->rejected = false;
            if (link->process)
                process_answered(link->process);
        } else if (event == ZMQ_EVENT_HANDSHAKE_FAILED_AUTH) {
            link->rejected = true;
        } else if (event == ZMQ_EVENT_DISCONNECTED) {
            receive_replies(link);
            note_break(link);
        }
    }
    zmq_msg_close(&report);
    zmq_msg_close(&address);
}

collide_status connection_poll(connection *link, void *other, int64_t deadline_ms,
                               collide_error *error)
{
    TRY(own_sockets(link, error));
    int64_t longest_ms = LONGEST_POLL_MS;
    if (link->process && !link->connected) {
        TRY(process_revive(link->process, error));
        longest_ms = PROCESS_CHECK_MS;
    }
    send_queued(link);
    int64_t wait_ms = deadline_ms - clock_ms();
    wait_ms = wait_ms < 0 ? 0 : wait_ms > longest_ms ? longest_ms : wait_ms;
    zmq_pollitem_t items[] = {{.socket = link->socket, .events = ZMQ_POLLIN},
                              {.socket = link->monitor, .events = ZMQ_POLLIN},
                              {.socket = other, .events = ZMQ_POLLIN}};
    if (zmq_poll(items, other ? 3 : 2, wait_ms) < 0 && zmq_errno() != EINTR)
        return refuse(error, COLLIDE_UNREACHABLE, "cannot wait: %s", zmq_strerror(zmq_errno()));
    if (items[0].revents)
        receive_replies(link);
    if (items[1].revents) {
        connection_watch(link);
        send_queued(link);
    }
    return COLLIDE_OK;
}

collide_status connection_explain(const connection *link, collide_error *error)
{
    if (link->rejected && !*link->server_key)
        return refuse(error, COLLIDE_UNREACHABLE,
                      "%s refused this user: collided admits only its own user, root and members "
                      "of its --group. Run as one of those, or join that group",
                      link->endpoint);
    if (link->rejected)
        return refuse(error, COLLIDE_UNREACHABLE, "%s does not allow the key %s", link->endpoint,
                      link->public_key);
    if (!link->reached)
        return refuse(error, COLLIDE_UNREACHABLE,
                      "nothing is listening at %s; is collided running?", link->endpoint);
    if (link->connected)
        return refuse(error, COLLIDE_UNREACHABLE, "%s did not answer within %d ms", link->endpoint,
                      link->timeout_ms);
    return refuse(error, COLLIDE_UNREACHABLE,
                  "%s closed the connection: it has stopped, it has too many connections, or %s",
                  link->endpoint,
                  *link->server_key ? "the server key is not its own" : "it needs CURVE keys");
}

collide_status check_request_size(size_t size, collide_error *error)
{
    if (size > MAX_REQUEST_BYTES)
        return refuse(error, COLLIDE_LIMIT,
                      "the request is %zu bytes, and the most is %d; split it", size,
                      MAX_REQUEST_BYTES);
    return COLLIDE_OK;
}

/* It is lost only if memory is short. */
static void answer_locally(connection *link, pending_request *asked)
{
    const frame *body = asked->body;
    size_t size;
    const void *reply = link->local_functions.call(link->local, body->bytes.data + body->start,
                                                   body->bytes.size - body->start, &size);
    asked->state =
        reply && zmq_msg_init_size(&asked->answer, size) == 0 ? REQUEST_ANSWERED : REQUEST_LOST;
    if (asked->state == REQUEST_ANSWERED)
        memcpy(zmq_msg_data(&asked->answer), reply, size);
}

void request_post(connection *link, pending_request *asked)
{
    if (link->local) {
        answer_locally(link, asked);
        return;
    }
    asked->number = ++link->last_number;
    asked->state = REQUEST_QUEUED;
    list_append(&link->waiting, &asked->link);
    if (link->connected && link->forks == forks)
        send_request(link, asked);
}

collide_status request_wait(connection *link, pending_request *asked, int64_t deadline_ms,
                            collide_error *error)
{
    if (link->local)
        return asked->state == REQUEST_ANSWERED
                   ? COLLIDE_OK
                   : refuse(error, COLLIDE_LIMIT, "out of memory for the reply");
    TRY(own_sockets(link, error));
    int64_t slow_ms = deadline_after(SLOW_REPLY_MS);
    await_prompt_reply(link, asked, deadline_ms);
    for (bool looked = false; request_is_out(asked); looked = true) {
        if (looked && (link->rejected || clock_ms() >= deadline_ms))
            return connection_explain(link, error);
        if (link->impatient && link->impatient() && clock_ms() >= slow_ms)
            return refuse(error, COLLIDE_UNREACHABLE, "stopped waiting for %s", link->endpoint);
        TRY(connection_poll(link, NULL, deadline_ms, error));
    }
    return COLLIDE_OK;
}

collide_status request_take(pending_request *asked, parsed_reply *answer, collide_error *error)
{
    CHECK(asked->state == REQUEST_ANSWERED);
    collide_status status = reply_parse_to_depth(answer, &asked->answer, asked->depth, error);
    zmq_msg_close(&asked->answer);
    asked->state = REQUEST_IDLE;
    return status == COLLIDE_OK ? decode_status(&answer->document.root, error) : status;
}

void request_cancel(pending_request *asked)
{
    if (request_is_out(asked))
        settle(asked, REQUEST_IDLE);
    else if (asked->state == REQUEST_ANSWERED)
        zmq_msg_close(&asked->answer);
    asked->state = REQUEST_IDLE;
}

collide_status request_start(connection *link, pending_request *asked, wire_buffer *body,
                             collide_error *error)
{
    collide_status status =
        body->failed ? out_of_memory(error) : check_request_size(body->size, error);
    if (status == COLLIDE_OK && !(asked->body = frame_create()))
        status = out_of_memory(error);
    if (status != COLLIDE_OK) {
        wire_buffer_free(body);
        return status;
    }
    asked->body->bytes = *body;
    *body = (wire_buffer){0};
    request_post(link, asked);
    return COLLIDE_OK;
}

void request_discard(pending_request *asked)
{
    request_cancel(asked);
    frame_release(asked->body);
    asked->body = NULL;
}

collide_status connection_finish_asking(connection *link, pending_request *asked, bool repeatable,
                                        parsed_reply *answer, collide_error *error)
{
    reply_free(answer);
    int64_t deadline_ms = deadline_after(link->timeout_ms);
    TRY(request_wait(link, asked, deadline_ms, error));
    while (asked->state == REQUEST_LOST && repeatable && clock_ms() < deadline_ms) {
        connection_watch(link);
        request_post(link, asked);
        TRY(request_wait(link, asked, deadline_ms, error));
    }
    if (asked->state == REQUEST_LOST)
        return refuse(error, COLLIDE_UNREACHABLE,
                      "the connection to %s broke; the request may or may not have been applied",
                      link->endpoint);
    return request_take(asked, answer, error);
}

collide_status connection_ask(connection *link, wire_buffer *body, bool repeatable,
                              parsed_reply *answer, collide_error *error)
{
    reply_free(answer);
    pending_request asked = {0};
    connection_watch(link);
    collide_status status = request_start(link, &asked, body, error);
    if (status == COLLIDE_OK)
        status = connection_finish_asking(link, &asked, repeatable, answer, error);
    request_discard(&asked);
    return status;
}
