/* GET / is the page. GET /api/OP?q=JSON asks the daemon one read, and gives its msgpack reply as it
 * came. /api/matches is the list to choose from, and /api/fetch copies one out of an archive. */
#include "clients/c/json.h"
#include "clients/tools/viewer/archived.h"
#include "clients/tools/viewer/viewer.h"
#include "proto/base/array.h"
#include "proto/net/address.h"
#include "proto/net/http.h"

#include <stdatomic.h>

typedef struct shared_client {
    collide_client *client;
    pthread_mutex_t lock;
} shared_client;

struct viewer_server {
    viewer_options options;
    http_server *http;
    char *html;
    size_t html_size;
    shared_client quick, slow;
    archived_matches archived;
    atomic_bool stopping;
};

static const char *argument(http_request *from, const char *name)
{
    return MHD_lookup_connection_value(from, MHD_GET_ARGUMENT_KIND, name);
}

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

static enum MHD_Result ask_daemon(viewer_server *server, http_request *to, const json_t *fields)
{
    shared_client *daemon = argument(to, "slow") ? &server->slow : &server->quick;
    wire_buffer request = {0};
    collide_bytes reply = {0};
    collide_error error = {.message = "collidectl view is stopping"};
    wire_put_json(&request, fields);
    pthread_mutex_lock(&daemon->lock);
    collide_status status = request.failed     ? out_of_memory(&error)
                            : server->stopping ? COLLIDE_UNREACHABLE
                                               : collide_call(daemon->client, request.data,
                                                              request.size, &reply, &error);
    enum MHD_Result result =
        status == COLLIDE_UNREACHABLE || reply.size == 0
            ? http_say(to, MHD_HTTP_BAD_GATEWAY, error.message)
            : http_respond(to, MHD_HTTP_OK, "application/msgpack", reply.data, reply.size);
    pthread_mutex_unlock(&daemon->lock);
    wire_buffer_free(&request);
    return result;
}

static enum MHD_Result ask_archive(viewer_server *server, http_request *to, bool wants_list,
                                   const json_t *fields)
{
    json_t *reply = NULL;
    collide_error error;
    const char *uid = json_string_value(json_object_get(fields, "uid"));
    if (wants_list ? archived_list(&server->archived, fields, &reply, &error)
                   : archived_fetch(&server->archived, uid ? uid : "", &error))
        return http_say(to, MHD_HTTP_INTERNAL_SERVER_ERROR, error.message);
    wire_buffer bytes = {0};
    if (reply)
        wire_put_json(&bytes, reply);
    else
        wire_put_map(&bytes, 0);
    enum MHD_Result result =
        bytes.failed ? MHD_NO
                     : http_respond(to, MHD_HTTP_OK, "application/msgpack", bytes.data, bytes.size);
    wire_buffer_free(&bytes);
    json_decref(reply);
    return result;
}

static bool is_read(const char *op)
{
    static const char *const reads[] = {"worlds", "state", "ticks",    "contacts", "track",
                                        "lives",  "marks", "timeline", "explain"};
    for (size_t i = 0; i < COUNT_OF(reads); i++)
        if (strcmp(op, reads[i]) == 0)
            return true;
    return false;
}

static enum MHD_Result serve_request(viewer_server *server, http_request *to, const char *op,
                                     json_t *fields)
{
    const viewer_page *page = &server->options.page;
    bool wants_list = page->has_list && strcmp(op, "matches") == 0;
    bool wants_copy = server->options.archive && strcmp(op, "fetch") == 0;
    if (!wants_list && !wants_copy && !is_read(op))
        return http_say(to, MHD_HTTP_FORBIDDEN, "the viewer only reads, and has no such read\n");

    const char *key = wants_copy ? "uid" : strcmp(op, "worlds") == 0 ? "name" : "world";
    const char *named = json_string_value(json_object_get(fields, key));
    if (!page->has_list && named && strcmp(named, page->world) != 0)
        return http_say(to, MHD_HTTP_FORBIDDEN, "this viewer was started on another world\n");
    if (wants_copy || (wants_list && server->options.archive))
        return ask_archive(server, to, wants_list, fields);
    if (json_object_set_new(fields, "op", json_string(wants_list ? "worlds" : op)) != 0 ||
        (!wants_list && page->world && (!named || !page->has_list) &&
         json_object_set_new(fields, key, json_string_nocheck(page->world)) != 0))
        return MHD_NO;
    return ask_daemon(server, to, fields);
}

static enum MHD_Result serve_api(viewer_server *server, http_request *to, const char *op)
{
    const char *text = argument(to, "q"), *key = argument(to, "page");
    if (key && strtoul(key, NULL, 10) != viewer_page_key(&server->options.page))
        return http_say(to, MHD_HTTP_GONE, "the viewer has been started on something else\n");
    json_t *fields = json_loads(text ? text : "{}", JSON_REJECT_DUPLICATES, NULL);
    enum MHD_Result result =
        json_is_object(fields) && !json_object_get(fields, "op")
            ? serve_request(server, to, op, fields)
            : http_say(to, MHD_HTTP_BAD_REQUEST, "q must be a JSON object with no op\n");
    json_decref(fields);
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
        return serve_api(server, from, path + 5);
    return http_say(from, MHD_HTTP_NOT_FOUND, "the viewer is at /\n");
}

static collide_status begin_serving(viewer_server *server, collide_error *error)
{
    FILE *html = open_memstream(&server->html, &server->html_size);
    bool written = html && viewer_write_page(&server->options.page, html) && !ferror(html);
    if ((html && fclose(html) != 0) || !written)
        return out_of_memory(error);
    struct sockaddr_storage address = {0};
    struct sockaddr_in loopback = {.sin_family = AF_INET,
                                   .sin_port = htons(server->options.port),
                                   .sin_addr = {htonl(INADDR_LOOPBACK)}};
    memcpy(&address, &loopback, sizeof loopback);
    int listener;
    TRY(http_listen(&address, &listener, error));
    server->options.port = ntohs(address_port(&address));
    http_options serving = {
        .answer = serve,
        .context = server,
        .answers_may_wait = true,
        .advice_to_other_users = "Run `collidectl view` yourself, or have it started with --group "
                                 "and one of your groups.",
        .group = server->options.group,
    };
    return http_start(listener, &serving, &server->http, error);
}

collide_status viewer_start(const viewer_options *options, viewer_server **server,
                            collide_error *error)
{
    *server = malloc(sizeof **server);
    if (!*server)
        return out_of_memory(error);
    **server = (viewer_server){
        .options = *options,
        .quick = {options->client, PTHREAD_MUTEX_INITIALIZER},
        .slow = {options->slow_client, PTHREAD_MUTEX_INITIALIZER},
        .archived = {options->archive, options->folder, .lock = PTHREAD_MUTEX_INITIALIZER},
    };
    collide_status status = begin_serving(*server, error);
    if (status != COLLIDE_OK) {
        viewer_stop(*server);
        *server = NULL;
    }
    return status;
}

uint16_t viewer_port(const viewer_server *server)
{
    return server->options.port;
}

void viewer_stop(viewer_server *server)
{
    server->stopping = true;
    http_stop(server->http);
    free(server->html);
    free(server);
}
