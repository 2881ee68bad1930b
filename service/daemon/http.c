#include "service/daemon/http.h"

#include "service/log.h"

#include <errno.h>
#include <microhttpd.h>
#include <netinet/in.h>
#include <string.h>
#include <unistd.h>

enum { MOST_CONNECTIONS = 64, IDLE_SECONDS = 10 };

static enum MHD_Result respond(struct MHD_Connection *connection, unsigned status,
                               const char *content_type, const char *body, size_t size)
{
    struct MHD_Response *response =
        MHD_create_response_from_buffer(size, (void *)body, MHD_RESPMEM_MUST_COPY);
    if (!response)
        return MHD_NO;
    MHD_add_response_header(response, MHD_HTTP_HEADER_CONTENT_TYPE, content_type);
    if (status == MHD_HTTP_METHOD_NOT_ALLOWED)
        MHD_add_response_header(response, MHD_HTTP_HEADER_ALLOW, "GET, HEAD");
    enum MHD_Result result = MHD_queue_response(connection, status, response);
    MHD_destroy_response(response);
    return result;
}

static enum MHD_Result say(struct MHD_Connection *connection, unsigned status, const char *text)
{
    return respond(connection, status, "text/plain; charset=utf-8", text, strlen(text));
}

static enum MHD_Result give_metrics(struct MHD_Connection *connection, service *logic)
{
    wire_buffer text = {0};
    service_write_metrics(logic, &text);
    enum MHD_Result result =
        text.failed ? say(connection, MHD_HTTP_SERVICE_UNAVAILABLE, "out of memory\n")
                    : respond(connection, MHD_HTTP_OK, "text/plain; version=0.0.4; charset=utf-8",
                              text.data, text.size);
    wire_buffer_free(&text);
    return result;
}

static enum MHD_Result handle(void *logic, struct MHD_Connection *connection, const char *path,
                              const char *method, const char *version, const char *upload,
                              size_t *upload_size, void **state)
{
    (void)version, (void)upload, (void)upload_size, (void)state;
    if (strcmp(method, MHD_HTTP_METHOD_GET) != 0 && strcmp(method, MHD_HTTP_METHOD_HEAD) != 0)
        return say(connection, MHD_HTTP_METHOD_NOT_ALLOWED, "only GET is served\n");
    if (strcmp(path, "/healthz") == 0)
        return service_is_stuck(logic)
                   ? say(connection, MHD_HTTP_SERVICE_UNAVAILABLE, "a worker is stuck\n")
                   : say(connection, MHD_HTTP_OK, "ok\n");
    if (strcmp(path, "/metrics") == 0)
        return give_metrics(connection, logic);
    return say(connection, MHD_HTTP_NOT_FOUND, "there are /healthz and /metrics\n");
}

collide_status http_listen(const struct sockaddr_storage *address, int *listener,
                           collide_error *error)
{
    socklen_t size =
        address->ss_family == AF_INET6 ? sizeof(struct sockaddr_in6) : sizeof(struct sockaddr_in);
    *listener = socket(address->ss_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (*listener < 0 ||
        setsockopt(*listener, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int)) != 0 ||
        bind(*listener, (const struct sockaddr *)address, size) != 0 ||
        listen(*listener, MOST_CONNECTIONS) != 0)
        return refuse(error, COLLIDE_CONFLICT, "cannot bind the --http address: %s",
                      strerror(errno));
    return COLLIDE_OK;
}

collide_status http_start(int listener, service *logic, http_server **started, collide_error *error)
{
    *started = MHD_start_daemon(MHD_USE_POLL_INTERNAL_THREAD, 0, NULL, NULL, handle, logic,
                                MHD_OPTION_LISTEN_SOCKET, listener, MHD_OPTION_CONNECTION_LIMIT,
                                (unsigned)MOST_CONNECTIONS, MHD_OPTION_CONNECTION_TIMEOUT,
                                (unsigned)IDLE_SECONDS, MHD_OPTION_END);
    if (!*started)
        return refuse(error, COLLIDE_LIMIT, "cannot start the HTTP server: %s", strerror(errno));
    const union MHD_DaemonInfo *info = MHD_get_daemon_info(*started, MHD_DAEMON_INFO_BIND_PORT);
    log_event(LOG_INFO, "serving /healthz and /metrics on port %u", info ? info->port : 0U);
    return COLLIDE_OK;
}

void http_stop(http_server *self)
{
    if (self)
        MHD_stop_daemon(self);
}
