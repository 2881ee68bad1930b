/* GET / is the page. GET /api/OP?q=JSON asks the daemon one read about the one world, and gives its
 * msgpack reply as it came. */
#include "clients/c/json.h"
#include "clients/viewer/viewer.h"
#include "proto/array.h"

#include <errno.h>
#include <microhttpd.h>
#include <netinet/in.h>
#include <pthread.h>
#include <stdatomic.h>
#include <unistd.h>

#define MAX_CONNECTIONS 64
#define IDLE_TIMEOUT_S 60
#define TEXT "text/plain; charset=utf-8"

struct viewer_server {
    struct MHD_Daemon *http;
    uint16_t port;
    const char *world;
    char *html;
    size_t html_size;
    collide_client *client;
    pthread_mutex_t client_lock;
    atomic_bool stopping;
};

typedef struct MHD_Connection connection;

static enum MHD_Result respond(connection *to, unsigned status, const char *type, const void *body,
                               size_t size)
{
    const char *const headers[][2] = {
        {"Content-Type", type},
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
        result = MHD_queue_response(to, status, response);
    MHD_destroy_response(response);
    return result;
}

static enum MHD_Result turn_away(connection *to, unsigned status, const char *reason)
{
    return respond(to, status, TEXT, reason, strlen(reason));
}

static const char *header(connection *from, const char *name)
{
    return MHD_lookup_connection_value(from, MHD_HEADER_KIND, name);
}

/* Another site can point a name of its own at loopback. The port is free, for SSH tunnels. */
static bool is_loopback(const char *host)
{
    static const char *const names[] = {"127.0.0.1", "localhost", "[::1]"};
    for (size_t i = 0; host && i < COUNT_OF(names); i++) {
        if (strncasecmp(host, names[i], strlen(names[i])) != 0)
            continue;
        const char *port = host + strlen(names[i]);
        return !*port || (*port == ':' && port[1 + strspn(port + 1, "0123456789")] == '\0');
    }
    return false;
}

/* A link from elsewhere may open the page, but only the page may use it. */
static bool is_own_origin(connection *from, const char *host, bool wants_page)
{
    const char *origin = header(from, "Origin"), *site = header(from, "Sec-Fetch-Site");
    const char *mode = header(from, "Sec-Fetch-Mode");
    if (origin && (strncmp(origin, "http://", 7) != 0 || strcasecmp(origin + 7, host) != 0))
        return false;
    return !site || strcmp(site, "same-origin") == 0 || strcmp(site, "none") == 0 ||
           (wants_page && mode && strcmp(mode, "navigate") == 0);
}

static enum MHD_Result ask_daemon(viewer_server *server, connection *to, const wire_buffer *request)
{
    collide_bytes reply = {0};
    collide_error error = {.message = "collidectl view is stopping"};
    pthread_mutex_lock(&server->client_lock);
    collide_status status = server->stopping ? COLLIDE_UNREACHABLE
                                             : collide_call(server->client, request->data,
                                                            request->size, &reply, &error);
    enum MHD_Result result =
        status == COLLIDE_UNREACHABLE || reply.size == 0
            ? turn_away(to, MHD_HTTP_BAD_GATEWAY, error.message)
            : respond(to, MHD_HTTP_OK, "application/msgpack", reply.data, reply.size);
    pthread_mutex_unlock(&server->client_lock);
    return result;
}

static enum MHD_Result serve_read(viewer_server *server, connection *to, const char *op)
{
    static const char *const reads[] = {"status", "state",   "ticks",    "contacts",
                                        "track",  "resolve", "timeline", "explain"};
    size_t known = 0;
    while (known < COUNT_OF(reads) && strcmp(op, reads[known]) != 0)
        known++;
    if (known == COUNT_OF(reads))
        return turn_away(to, MHD_HTTP_FORBIDDEN, "the viewer only reads, and has no such read\n");

    const char *text = MHD_lookup_connection_value(to, MHD_GET_ARGUMENT_KIND, "q");
    json_t *fields = json_loads(text ? text : "{}", JSON_REJECT_DUPLICATES, NULL);
    if (!json_is_object(fields) || json_object_get(fields, "op") ||
        json_object_get(fields, "world")) {
        json_decref(fields);
        return turn_away(to, MHD_HTTP_BAD_REQUEST, "q must be a JSON object with no op or world\n");
    }
    wire_buffer request = {0};
    request.failed =
        json_object_set_new(fields, "op", json_string(op)) != 0 ||
        (strcmp(op, "status") != 0 &&
         json_object_set_new(fields, "world", json_string_nocheck(server->world)) != 0);
    wire_put_json(&request, fields);
    json_decref(fields);
    enum MHD_Result result = request.failed ? MHD_NO : ask_daemon(server, to, &request);
    wire_buffer_free(&request);
    return result;
}

static enum MHD_Result serve(void *context, connection *from, const char *path, const char *method,
                             const char *version, const char *upload, size_t *upload_size,
                             void **started)
{
    (void)version, (void)upload;
    viewer_server *server = context;
    const char *host = header(from, "Host");
    bool wants_page = strcmp(path, "/") == 0;
    if (!is_loopback(host) || !is_own_origin(from, host, wants_page))
        return turn_away(from, MHD_HTTP_FORBIDDEN, "the viewer answers only its own page\n");
    if (strcmp(method, "GET") != 0 && strcmp(method, "HEAD") != 0)
        return turn_away(from, MHD_HTTP_METHOD_NOT_ALLOWED, "the viewer only reads\n");

    /* An answer to the first call, which brings only the headers, would close the connection. */
    if (!*started || *upload_size > 0) {
        *started = server;
        *upload_size = 0;
        return MHD_YES;
    }
    if (wants_page)
        return respond(from, MHD_HTTP_OK, "text/html; charset=utf-8", server->html,
                       server->html_size);
    if (strncmp(path, "/api/", 5) == 0)
        return serve_read(server, from, path + 5);
    return turn_away(from, MHD_HTTP_NOT_FOUND, "the viewer is at /\n");
}

/* Bound here, and not by libmicrohttpd, so that a failure can name its cause. */
static collide_status listen_on_loopback(uint16_t *port, int *listener, collide_error *error)
{
    struct sockaddr_in address = {
        .sin_family = AF_INET, .sin_port = htons(*port), .sin_addr = {htonl(INADDR_LOOPBACK)}};
    socklen_t size = sizeof address;
    int fd = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (fd >= 0 && setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int)) == 0 &&
        bind(fd, (struct sockaddr *)&address, size) == 0 && listen(fd, MAX_CONNECTIONS) == 0 &&
        getsockname(fd, (struct sockaddr *)&address, &size) == 0) {
        *port = ntohs(address.sin_port);
        *listener = fd;
        return COLLIDE_OK;
    }
    int cause = errno;
    if (fd >= 0)
        close(fd);
    error_write(error, COLLIDE_INVALID, "cannot listen on port %u: %s", *port, strerror(cause));
    return error->code = cause == EADDRINUSE ? COLLIDE_CONFLICT : COLLIDE_INVALID;
}

static collide_status begin_serving(viewer_server *server, const viewer_page *page,
                                    collide_error *error)
{
    FILE *html = open_memstream(&server->html, &server->html_size);
    bool written = html && viewer_write_page(page, html) && !ferror(html);
    if ((html && fclose(html) != 0) || !written)
        return out_of_memory(error);
    int listener = -1;
    TRY(listen_on_loopback(&server->port, &listener, error));
    server->http =
        MHD_start_daemon(MHD_USE_AUTO_INTERNAL_THREAD | MHD_USE_THREAD_PER_CONNECTION | MHD_USE_ITC,
                         0, NULL, NULL, serve, server, MHD_OPTION_LISTEN_SOCKET, listener,
                         MHD_OPTION_CONNECTION_LIMIT, (unsigned)MAX_CONNECTIONS,
                         MHD_OPTION_CONNECTION_TIMEOUT, (unsigned)IDLE_TIMEOUT_S, MHD_OPTION_END);
    return server->http ? COLLIDE_OK : refuse(error, COLLIDE_LIMIT, "cannot start the web server");
}

collide_status viewer_start(collide_client *client, const viewer_page *page, uint16_t port,
                            viewer_server **server, collide_error *error)
{
    *server = malloc(sizeof **server);
    if (!*server)
        return out_of_memory(error);
    **server = (viewer_server){.port = port,
                               .world = page->world,
                               .client = client,
                               .client_lock = PTHREAD_MUTEX_INITIALIZER};
    collide_status status = begin_serving(*server, page, error);
    if (status != COLLIDE_OK) {
        viewer_stop(*server);
        *server = NULL;
    }
    return status;
}

uint16_t viewer_port(const viewer_server *server)
{
    return server->port;
}

void viewer_stop(viewer_server *server)
{
    server->stopping = true;
    if (server->http)
        MHD_stop_daemon(server->http);
    free(server->html);
    free(server);
}
