#include "proto/net/http.h"

#include "proto/base/array.h"
#include "proto/net/address.h"

#include <errno.h>
#include <pthread.h>
#include <stdio.h>
#include <unistd.h>

enum {
    KEPT_CONNECTIONS = 48,
    /* With threads, libmicrohttpd drops the connections past its limit instead of letting them
     * wait, so there is far more room for those that are still being closed. */
    MAX_THREADED_CONNECTIONS = 512,
    IDLE_SECONDS = 60,
};

_Static_assert(KEPT_CONNECTIONS < HTTP_MAX_CONNECTIONS, "some are being closed");

/* Those of the lowest standing are closed first. */
typedef enum standing { CLOSING, REFUSED, IDLE, BEING_ANSWERED } standing;

typedef struct peer {
    standing standing;
    int descriptor;
    uint64_t last_use;
    collide_error refusal;
} peer;

struct http_server {
    struct MHD_Daemon *daemon;
    http_options options;
    pthread_mutex_t lock; /* guards the rest */
    uint64_t uses;
    peer *kept[KEPT_CONNECTIONS]; /* or NULL */
};

enum MHD_Result http_respond(http_request *request, unsigned status, const char *content_type,
                             const void *body, size_t size)
{
    const char *const headers[][2] = {
        {"Content-Type", content_type},
        {"Allow", "GET, HEAD"},
        {"Cache-Control", "no-store"},
        {"X-Content-Type-Options", "nosniff"},
        {"Cross-Origin-Resource-Policy", "same-origin"},
        {"Content-Security-Policy", "frame-ancestors 'none'"},
    };
    struct MHD_Response *response =
        MHD_create_response_from_buffer(size, (void *)body, MHD_RESPMEM_MUST_COPY);
    if (!response)
        return MHD_NO;
    enum MHD_Result result = MHD_YES;
    for (size_t i = 0; i < COUNT_OF(headers) && result == MHD_YES; i++)
        result = MHD_add_response_header(response, headers[i][0], headers[i][1]);
    if (result == MHD_YES)
        result = MHD_queue_response(request, status, response);
    MHD_destroy_response(response);
    return result;
}

enum MHD_Result http_say(http_request *request, unsigned status, const char *text)
{
    return http_respond(request, status, "text/plain; charset=utf-8", text, strlen(text));
}

/* ---- Connections ---- */

int http_descriptor(http_request *request)
{
    return MHD_get_connection_info(request, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd;
}

static bool goes_before(const peer *a, const peer *b)
{
    return a->standing != b->standing ? a->standing < b->standing : a->last_use < b->last_use;
}

/* With the lock held. Returns a free place, and closes a connection for it if need be. */
static peer **make_room(http_server *self)
{
    peer **min = self->kept;
    for (peer **place = self->kept; place < self->kept + KEPT_CONNECTIONS; place++) {
        if (!*place)
            return place;
        if (goes_before(*place, *min))
            min = place;
    }
    (*min)->standing = CLOSING;
    shutdown((*min)->descriptor, SHUT_RDWR); /* libmicrohttpd takes it as a lost connection */
    return min;
}

/* NULL if memory is short. */
static peer *add_peer(http_server *self, int descriptor)
{
    peer *added = malloc(sizeof *added);
    if (!added)
        return NULL;
    *added = (peer){.standing = IDLE, .descriptor = descriptor};
    if (self->options.advice_to_other_users &&
        users_admit(descriptor, self->options.group, &added->refusal) != COLLIDE_OK)
        added->standing = REFUSED;

    pthread_mutex_lock(&self->lock);
    added->last_use = ++self->uses;
    *make_room(self) = added;
    pthread_mutex_unlock(&self->lock);
    return added;
}

static void remove_peer(http_server *self, peer *gone)
{
    pthread_mutex_lock(&self->lock);
    for (size_t i = 0; i < KEPT_CONNECTIONS; i++)
        if (self->kept[i] == gone)
            self->kept[i] = NULL;
    pthread_mutex_unlock(&self->lock);
    free(gone);
}

/* The end of a connection is reported before its descriptor is closed. */
static void follow_connection(void *self, http_request *connection, void **held,
                              enum MHD_ConnectionNotificationCode event)
{
    if (event == MHD_CONNECTION_NOTIFY_STARTED)
        *held = add_peer(self, http_descriptor(connection));
    else
        remove_peer(self, *held);
}

static void note_use(http_server *self, peer *user, standing now)
{
    pthread_mutex_lock(&self->lock);
    user->last_use = ++self->uses;
    if (user->standing >= IDLE)
        user->standing = now;
    pthread_mutex_unlock(&self->lock);
}

/* ---- Requests ---- */

static enum MHD_Result handle(void *context, http_request *request, const char *path,
                              const char *method, const char *version, const char *upload,
                              size_t *upload_size, void **started)
{
    (void)version, (void)upload;
    http_server *self = context;
    peer *from =
        MHD_get_connection_info(request, MHD_CONNECTION_INFO_SOCKET_CONTEXT)->socket_context;
    if (!from)
        return MHD_NO;
    if (from->refusal.code != COLLIDE_OK) {
        char text[2 * sizeof from->refusal.message];
        snprintf(text, sizeof text, "This server refused you: %s.\n%s\n", from->refusal.message,
                 self->options.advice_to_other_users);
        return http_say(request, MHD_HTTP_FORBIDDEN, text);
    }
    if (strcmp(method, MHD_HTTP_METHOD_GET) != 0 && strcmp(method, MHD_HTTP_METHOD_HEAD) != 0)
        return http_say(request, MHD_HTTP_METHOD_NOT_ALLOWED, "only GET and HEAD are served\n");

    /* An answer to the first call, which brings only the headers, would close the connection. */
    if (!*started || *upload_size > 0) {
        *started = from;
        *upload_size = 0;
        return MHD_YES;
    }
    note_use(self, from, BEING_ANSWERED);
    return self->options.answer(self->options.context, request, path);
}

static void end_request(void *context, http_request *request, void **started,
                        enum MHD_RequestTerminationCode how)
{
    (void)request, (void)how;
    if (*started)
        note_use(context, *started, IDLE);
}

/* ---- The server ---- */

/* Bound here, and not by libmicrohttpd, so that a failure can name its cause. */
collide_status http_listen(struct sockaddr_storage *address, int *listener, collide_error *error)
{
    int made = socket(address->ss_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (made >= 0 && setsockopt(made, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int)) == 0 &&
        bind(made, (struct sockaddr *)address, address_size(address)) == 0 &&
        listen(made, SOMAXCONN) == 0 &&
        getsockname(made, (struct sockaddr *)address, &(socklen_t){sizeof *address}) == 0) {
        *listener = made;
        return COLLIDE_OK;
    }
    int cause = errno;
    if (made >= 0)
        close(made);
    collide_status status = cause == EADDRINUSE ? COLLIDE_CONFLICT : COLLIDE_INVALID;
    return refuse(error, status, "cannot listen on port %u: %s", ntohs(address_port(address)),
                  strerror(cause));
}

collide_status http_start(int listener, const http_options *options, http_server **started,
                          collide_error *error)
{
    http_server *self = calloc(1, sizeof *self);
    if (!self)
        return out_of_memory(error);
    self->options = *options;
    pthread_mutex_init(&self->lock, NULL);
    unsigned threads = options->answers_may_wait ? MHD_USE_THREAD_PER_CONNECTION : 0;
    unsigned max = threads ? MAX_THREADED_CONNECTIONS : HTTP_MAX_CONNECTIONS;
    /* clang-format off */
    self->daemon = MHD_start_daemon(
        MHD_USE_POLL_INTERNAL_THREAD | MHD_USE_ITC | threads, 0, NULL, NULL, handle, self,
        MHD_OPTION_LISTEN_SOCKET, listener,
        MHD_OPTION_CONNECTION_LIMIT, max,
        MHD_OPTION_CONNECTION_TIMEOUT, (unsigned)IDLE_SECONDS,
        MHD_OPTION_NOTIFY_CONNECTION, follow_connection, self,
        MHD_OPTION_NOTIFY_COMPLETED, end_request, self,
        MHD_OPTION_END);
    /* clang-format on */
    if (!self->daemon) {
        http_stop(self);
        return refuse(error, COLLIDE_LIMIT, "cannot start the HTTP server");
    }
    *started = self;
    return COLLIDE_OK;
}

void http_stop(http_server *self)
{
    if (!self)
        return;
    if (self->daemon)
        MHD_stop_daemon(self->daemon);
    pthread_mutex_destroy(&self->lock);
    free(self);
}
