/* Connecting, and requests that the caller spells out. */
#include "clients/c/handles.h"
#include "clients/c/json.h"

#include <inttypes.h>
#include <stdio.h>

#define DEFAULT_ENDPOINT "tcp://127.0.0.1:7420"

static bool starts_with(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

/* The daemon names the address that it bound, which may be a wildcard or its own loopback. */
static void find_streams(collide_client *client, const wire_value *hello)
{
    char bound[ENDPOINT_SIZE];
    reply_text(hello, "publish", bound, sizeof bound);
    const char *ours = client->link.endpoint;
    bool hostless = starts_with(bound, "tcp://0.0.0.0:") || starts_with(bound, "tcp://*:") ||
                    starts_with(bound, "tcp://[::]:") || starts_with(bound, "tcp://127.0.0.1:");
    if (hostless && starts_with(ours, "tcp://"))
        snprintf(client->publish, sizeof client->publish, "%.*s%s",
                 (int)(strrchr(ours, ':') - ours), ours, strrchr(bound, ':'));
    else
        memcpy(client->publish, bound, sizeof bound);
}

static collide_status greet(collide_client *client, const collide_client_options *options,
                            collide_error *error)
{
    connection *link = &client->link;
    int64_t deadline_ms =
        deadline_after(options->connect_ms ? options->connect_ms : link->timeout_ms);
    while (!link->reached) {
        TRY(connection_poll(link, NULL, deadline_ms, error));
        if (!link->reached && clock_ms() >= deadline_ms)
            return connection_explain(link, error);
    }
    wire_buffer body = {0};
    begin_request(&body, "hello", NULL);
    TRY(connection_ask(link, &body, true, &client->answer, error));

    const wire_value *hello = &client->answer.document.root;
    uint64_t protocol = reply_whole(hello, "protocol");
    if (protocol != COLLIDE_PROTOCOL_VERSION)
        return refuse(error, COLLIDE_CONFLICT,
                      "%s speaks protocol %" PRIu64 ", and this library speaks %d", link->endpoint,
                      protocol, COLLIDE_PROTOCOL_VERSION);
    if (options->publish)
        snprintf(client->publish, sizeof client->publish, "%s", options->publish);
    else
        find_streams(client, hello);
    return COLLIDE_OK;
}

static collide_status create_client(const collide_client_options *options, daemon_process *process,
                                    bool (*impatient)(void), collide_client **made,
                                    collide_error *error)
{
    collide_client *client = calloc(1, sizeof *client);
    if (!client) {
        process_stop(process);
        return out_of_memory(error);
    }
    list_init(&client->remotes);
    list_init(&client->subscribers);
    list_init(&client->followers);
    collide_status status = connection_open(&client->link, options, process, error);
    client->link.impatient = impatient;
    if (status == COLLIDE_OK)
        status = greet(client, options, error);
    if (status == COLLIDE_OK)
        *made = client;
    else
        collide_disconnect(client);
    return status;
}

collide_status client_connect(const collide_client_options *options, bool (*impatient)(void),
                              collide_client **client, collide_error *error)
{
    *client = NULL;
    collide_client_options chosen = options ? *options : (collide_client_options){0};
    if (!chosen.endpoint)
        chosen.endpoint = getenv("COLLIDE_ENDPOINT");
    if (!chosen.endpoint || !*chosen.endpoint)
        chosen.endpoint = DEFAULT_ENDPOINT;
    return create_client(&chosen, NULL, impatient, client, error);
}

collide_status collide_connect(const collide_client_options *options, collide_client **client,
                               collide_error *error)
{
    return client_connect(options, NULL, client, error);
}

collide_status collide_start(const collide_daemon_options *options, collide_client **client,
                             collide_error *error)
{
    *client = NULL;
    collide_daemon_options chosen = options ? *options : (collide_daemon_options){0};
    daemon_process *process;
    TRY(process_start(&chosen, &process, error));
    collide_client_options to_it = {.endpoint = process_endpoint(process),
                                    .timeout_ms = chosen.timeout_ms};
    return create_client(&to_it, process, NULL, client, error);
}

void collide_disconnect(collide_client *client)
{
    if (!client)
        return;
    while (list_first(&client->subscribers))
        collide_unsubscribe(list_first(&client->subscribers));
    while (list_first(&client->followers))
        collide_unfollow(list_first(&client->followers));
    while (list_first(&client->remotes))
        collide_leave(list_first(&client->remotes));
    reply_free(&client->answer);
    reply_free(&client->call_reply);
    connection_close(&client->link);
    wire_buffer_free(&client->call_text);
    wire_buffer_free(&client->value_text);
    free(client);
}

const char *collide_endpoint(const collide_client *client)
{
    return client->link.endpoint;
}

int collide_daemon_pid(const collide_client *client)
{
    return client->link.process ? process_id(client->link.process) : 0;
}

/* ---- Any request ---- */

static bool is_repeatable(const wire_value *asked)
{
    static const char *const harmless[] = {
        "hello",  "status", "worlds",   "open",     "close",   "finish",   "state",
        "query",  "ticks",  "track",    "sql",      "resolve", "contacts", "explain",
        "verify", "export", "timeline", "snapshot", "lives",   "marks",
    };
    const wire_value *op = wire_get(asked, "op");
    for (size_t i = 0; i < COUNT_OF(harmless); i++)
        if (wire_is_text(op, harmless[i]))
            return true;
    if (wire_is_text(op, "step"))
        return wire_get(asked, "tick") != NULL;
    return wire_is_text(op, "submit") && wire_get(asked, "seq");
}

static collide_status call(collide_client *client, wire_buffer *body, collide_error *error)
{
    wire_document asked = {0};
    bool repeatable = !body->failed &&
                      wire_parse(&asked, body->data, body->size, SIZE_MAX, NULL) == COLLIDE_OK &&
                      is_repeatable(&asked.root);
    wire_document_free(&asked);
    return connection_ask(&client->link, body, repeatable, &client->call_reply, error);
}

collide_status collide_call(collide_client *client, const void *request, size_t size,
                            collide_bytes *answer, collide_error *error)
{
    *answer = (collide_bytes){0};
    if (size == 0)
        return refuse(error, COLLIDE_MALFORMED, "a request is one msgpack map, and this is empty");
    wire_buffer body = {0};
    wire_put_raw(&body, request, size);
    collide_status status = call(client, &body, error);
    *answer = reply_bytes(&client->call_reply);
    return status;
}

collide_status client_call(collide_client *client, const json_t *asked, const wire_value **answer,
                           collide_error *error)
{
    wire_buffer body = {0};
    wire_put_json(&body, asked);
    collide_status status = call(client, &body, error);
    const wire_value *root = &client->call_reply.document.root;
    *answer = root->type == MSGPACK_OBJECT_MAP ? root : NULL;
    return status;
}

static const char *as_json(const wire_value *value, wire_buffer *text)
{
    wire_buffer_free(text);
    wire_json_text(value, text);
    return text->failed ? NULL : text->data;
}

collide_status collide_call_json(collide_client *client, const char *text, const char **answer,
                                 collide_error *error)
{
    json_t *asked;
    collide_status status = parse_json(text, strlen(text), "the request", &asked, error);
    const wire_value *root = NULL;
    if (status == COLLIDE_OK)
        status = client_call(client, asked, &root, error);
    json_decref(asked);
    *answer = root ? as_json(root, &client->call_text) : NULL;
    return root && !*answer ? out_of_memory(error) : status;
}

const char *collide_to_json(collide_client *client, const void *value, size_t size)
{
    /* The checked parser takes only maps. */
    wire_buffer wrapped = {0};
    wire_put_map(&wrapped, 1);
    wire_put_text(&wrapped, "value");
    wire_put_raw(&wrapped, value, size);
    wire_document document = {0};
    const char *text = NULL;
    if (!wrapped.failed &&
        wire_parse(&document, wrapped.data, wrapped.size, SIZE_MAX, NULL) == COLLIDE_OK)
        text = as_json(wire_get(&document.root, "value"), &client->value_text);
    wire_document_free(&document);
    wire_buffer_free(&wrapped);
    return text;
}
