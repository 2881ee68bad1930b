/* GET / is the page. GET /api/OP?q=JSON asks the daemon one read about the one world, and gives its
 * msgpack reply as it came. */
#include "clients/c/json.h"
#include "clients/tools/viewer/viewer.h"
#include "proto/base/array.h"
#include "proto/net/address.h"
#include "proto/net/http.h"

#include <pthread.h>
#include <stdatomic.h>

struct viewer_server {
    http_server *http;
    uint16_t port;
    const char *world;
    char *html;
    size_t html_size;
    collide_client *client;
    pthread_mutex_t client_lock;
    atomic_bool stopping;
};

static const char *header(http_request *from, const char *name)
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
static bool is_own_origin(http_request *from, const char *host, bool wants_page)
{
    const char *origin = header(from, "Origin"), *site = header(from, "Sec-Fetch-Site");
    const char *mode = header(from, "Sec-Fetch-Mode");
    if (origin && (strncmp(origin, "http://", 7) != 0 || strcasecmp(origin + 7, host) != 0))
        return false;
    return !site || strcmp(site, "same-origin") == 0 || strcmp(site, "none") == 0 ||
           (wants_page && mode && strcmp(mode, "navigate") == 0);
}

static enum MHD_Result ask_daemon(viewer_server *server, http_request *to,
                                  const wire_buffer *request)
{
    collide_bytes reply = {0};
    collide_error error = {.message = "collidectl view is stopping"};
    pthread_mutex_lock(&server->client_lock);
    collide_status status = server->stopping ? COLLIDE_UNREACHABLE
                                             : collide_call(server->client, request->data,
                                                            request->size, &reply, &error);
    enum MHD_Result result =
        status == COLLIDE_UNREACHABLE || reply.size == 0
            ? http_say(to, MHD_HTTP_BAD_GATEWAY, error.message)
            : http_respond(to, MHD_HTTP_OK, "application/msgpack", reply.data, reply.size);
    pthread_mutex_unlock(&server->client_lock);
    return result;
}

static enum MHD_Result serve_read(viewer_server *server, http_request *to, const char *op)
{
    static const char *const reads[] = {"status", "worlds",  "state",    "ticks",  "contacts",
                                        "track",  "resolve", "timeline", "explain"};
    size_t known = 0;
    while (known < COUNT_OF(reads) && strcmp(op, reads[known]) != 0)
        known++;
    if (known == COUNT_OF(reads))
        return http_say(to, MHD_HTTP_FORBIDDEN, "the viewer only reads, and has no such read\n");

    const char *text = MHD_lookup_connection_value(to, MHD_GET_ARGUMENT_KIND, "q");
    json_t *fields = json_loads(text ? text : "{}", JSON_REJECT_DUPLICATES, NULL);
    if (!json_is_object(fields) || json_object_get(fields, "op") ||
        json_object_get(fields, "world")) {
        json_decref(fields);
        return http_say(to, MHD_HTTP_BAD_REQUEST, "q must be a JSON object with no op or world\n");
    }
    const char *name_key = strcmp(op, "worlds") == 0 ? "name" : "world";
    wire_buffer request = {0};
    request.failed =
        json_object_set_new(fields, "op", json_string(op)) != 0 ||
        (strcmp(op, "status") != 0 &&
         json_object_set_new(fields, name_key, json_string_nocheck(server->world)) != 0);
    wire_put_json(&request, fields);
    json_decref(fields);
    enum MHD_Result result = request.failed ? MHD_NO : ask_daemon(server, to, &request);
    wire_buffer_free(&request);
    return result;
}

static enum MHD_Result serve(void *context, http_request *from, const char *path)
{
    viewer_server *server = context;
    const char *host = header(from, "Host");
    bool wants_page = strcmp(path, "/") == 0;
    if (!is_loopback(host) || !is_own_origin(from, host, wants_page))
        return http_say(from, MHD_HTTP_FORBIDDEN, "the viewer answers only its own page\n");
    if (wants_page)
        return http_respond(from, MHD_HTTP_OK, "text/html; charset=utf-8", server->html,
                            server->html_size);
    if (strncmp(path, "/api/", 5) == 0)
        return serve_read(server, from, path + 5);
    return http_say(from, MHD_HTTP_NOT_FOUND, "the viewer is at /\n");
}

static collide_status begin_serving(viewer_server *server, const viewer_page *page, gid_t group,
                                    collide_error *error)
{
    FILE *html = open_memstream(&server->html, &server->html_size);
    bool written = html && viewer_write_page(page, html) && !ferror(html);
    if ((html && fclose(html) != 0) || !written)
        return out_of_memory(error);
    struct sockaddr_storage address = {0};
    struct sockaddr_in loopback = {.sin_family = AF_INET,
                                   .sin_port = htons(server->port),
                                   .sin_addr = {htonl(INADDR_LOOPBACK)}};
    memcpy(&address, &loopback, sizeof loopback);
    int listener;
    TRY(http_listen(&address, &listener, error));
    server->port = ntohs(address_port(&address));
    http_options serving = {
        .answer = serve,
        .context = server,
        .answers_may_wait = true,
        .advice_to_other_users = "Run `collidectl view` yourself, or have it started with --group "
                                 "and one of your groups.",
        .group = group,
    };
    return http_start(listener, &serving, &server->http, error);
}

collide_status viewer_start(collide_client *client, const viewer_page *page, uint16_t port,
                            gid_t group, viewer_server **server, collide_error *error)
{
    *server = malloc(sizeof **server);
    if (!*server)
        return out_of_memory(error);
    **server = (viewer_server){.port = port,
                               .world = page->world,
                               .client = client,
                               .client_lock = PTHREAD_MUTEX_INITIALIZER};
    collide_status status = begin_serving(*server, page, group, error);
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
    http_stop(server->http);
    free(server->html);
    free(server);
}
