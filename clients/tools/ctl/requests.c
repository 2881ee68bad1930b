/* Reaching the daemon, and asking it. */
#include "clients/c/handles.h"
#include "clients/c/json.h"
#include "clients/tools/ctl/keys.h"
#include "clients/tools/ctl/session.h"

#include <errno.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#define DEFAULT_TIMEOUT_S 30
#define CONNECT_MS 2000
#define WORLDS_NAMED 8

static const char *setting(const char *given, const char *variable)
{
    const char *value = given ? given : getenv(variable);
    return value && (given || *value) ? value : NULL;
}

static bool start_private(ctl *c, int32_t timeout_ms)
{
    struct stat file;
    if (stat(c->file, &file) != 0 || access(c->file, R_OK) != 0)
        return ctl_fail(c, "cannot read %s: %s", c->file, strerror(errno));
    if (!S_ISREG(file.st_mode) && !(c->file_may_be_folder && S_ISDIR(file.st_mode)))
        return ctl_fail(c, "%s is not a file; a world's file is DATA/NAME.db", c->file);
    collide_daemon_options options = {.files = (const char *const[]){c->file, NULL},
                                      .arguments = c->daemon_arguments,
                                      .timeout_ms = timeout_ms};
    collide_error error;
    return collide_start(&options, &c->client, &error) == COLLIDE_OK || ctl_refused(c, &error);
}

const char *ctl_setting(const ctl *c, const char *option, const char *variable)
{
    return setting(ctl_value(c, option), variable);
}

static bool read_timeout(ctl *c, int32_t *timeout_ms)
{
    double timeout_s = DEFAULT_TIMEOUT_S;
    bool is_read = ctl_number(c, "timeout", 0.001, 86400, &timeout_s);
    *timeout_ms = c->waits_for_ever && !ctl_value(c, "timeout") ? -1 : (int32_t)(timeout_s * 1000);
    return is_read;
}

bool ctl_client_options(ctl *c, collide_client_options *options, curve_keys *keys)
{
    const char *server_path = ctl_setting(c, "server-key", "COLLIDE_SERVER_KEY");
    const char *secret_path = ctl_setting(c, "key", "COLLIDE_KEY");
    *options = (collide_client_options){.endpoint = ctl_value(c, "endpoint"),
                                        .publish = ctl_value(c, "streams"),
                                        .server_key = server_path ? keys->server : NULL,
                                        .secret_key = secret_path ? keys->secret : NULL,
                                        .connect_ms = ctl_value(c, "timeout") ? 0 : CONNECT_MS};
    if (!server_path != !secret_path)
        return ctl_misuse(c, "CURVE needs both --server-key and --key");
    return read_timeout(c, &options->timeout_ms) &&
           (!server_path || (read_key(c, server_path, "public", keys->server) &&
                             read_key(c, secret_path, "secret", keys->secret)));
}

static bool connect_to_daemon(ctl *c)
{
    curve_keys keys;
    collide_client_options options;
    collide_error error;
    return ctl_client_options(c, &options, &keys) &&
           (collide_connect(&options, &c->client, &error) == COLLIDE_OK || ctl_refused(c, &error));
}

collide_client *ctl_client(ctl *c)
{
    int32_t timeout_ms;
    if (c->client || !read_timeout(c, &timeout_ms))
        return c->client;
    if (c->file)
        start_private(c, timeout_ms);
    else
        connect_to_daemon(c);
    if (c->client)
        c->client->link.impatient = ctl_interrupted;
    return c->client;
}

void ctl_disconnect(ctl *c)
{
    collide_disconnect(c->client);
    json_decref(c->tags);
    c->client = NULL;
    c->tags = NULL;
    c->tags_uid = NULL;
}

static void note_missing_ticks(ctl *c, const json_t *request, const wire_value *answer)
{
    if (c->has_noted_missing_ticks || !wire_get(answer, "lacks_wal"))
        return;
    c->has_noted_missing_ticks = true;
    ctl_note("%s lacks its -wal, so any ticks that were in that are missing.",
             c->file ? c->file : text_at(request, "world"));
}

const wire_value *ctl_try_raw(ctl *c, const json_t *request, collide_error *error)
{
    const wire_value *answer = NULL;
    if (client_call(c->client, request, &answer, error) != COLLIDE_OK)
        return NULL;
    note_missing_ticks(c, request, answer);
    return answer;
}

json_t *ctl_try(ctl *c, json_t *request, collide_error *error)
{
    const wire_value *answer = NULL;
    if (request && ctl_client(c))
        answer = ctl_try_raw(c, request, error);
    else
        error_write(error, COLLIDE_UNREACHABLE, "the request was not sent");
    json_decref(request);
    json_t *json = answer ? wire_to_json(answer) : NULL;
    if (answer && !json)
        (void)out_of_memory(error);
    return json;
}

static json_t *call_unless_busy(ctl *c, json_t *request, bool *busy)
{
    if (!request || !ctl_client(c)) {
        json_decref(request);
        return NULL;
    }
    collide_error error;
    json_t *answer = ctl_try(c, request, &error);
    if (!answer && busy && error.code == COLLIDE_BUSY)
        *busy = true;
    else if (!answer)
        ctl_refused(c, &error);
    return answer;
}

json_t *ctl_call(ctl *c, json_t *request)
{
    return call_unless_busy(c, request, NULL);
}

json_t *ctl_with(ctl *c, json_t *request, const char *key, json_t *value)
{
    if (json_object_set_new(request, key, value) == 0)
        return request;
    if (request)
        ctl_out_of_memory(c);
    json_decref(request);
    return NULL;
}

json_t *ctl_with_whole(ctl *c, json_t *request, const char *key, uint64_t value)
{
    return ctl_with(c, request, key, json_integer((json_int_t)value));
}

json_t *ctl_bare_request(ctl *c, const char *op)
{
    json_t *request = json_pack("{ss}", "op", op);
    if (!request)
        ctl_out_of_memory(c);
    return request;
}

json_t *ctl_request(ctl *c, const char *op)
{
    const char *world = ctl_world(c);
    return world ? ctl_with(c, ctl_bare_request(c, op), "world", json_string_nocheck(world)) : NULL;
}

bool ctl_pages(ctl *c, json_t *request, bool (*page)(ctl *, json_t *reply, void *context),
               void *context)
{
    return ctl_pages_unless_busy(c, request, page, context, NULL);
}

bool ctl_pages_unless_busy(ctl *c, json_t *request,
                           bool (*page)(ctl *, json_t *reply, void *context), void *context,
                           bool *busy)
{
    bool going = request != NULL;
    while (going) {
        json_t *answer = ctl_interrupted() ? NULL : call_unless_busy(c, json_incref(request), busy);
        going = answer && page(c, answer, context);
        json_t *next = json_object_get(answer, "next");
        bool last = !next || json_is_null(next);
        if (going && !last && json_object_set(request, "cursor", next) != 0)
            going = ctl_out_of_memory(c);
        json_decref(answer);
        if (last)
            break;
    }
    json_decref(request);
    return going;
}

uint64_t whole_at(const json_t *object, const char *key)
{
    return (uint64_t)json_integer_value(json_object_get(object, key));
}

const char *text_at(const json_t *object, const char *key)
{
    const char *text = json_string_value(json_object_get(object, key));
    return text ? text : "";
}

static void ask_which_world(ctl *c, const json_t *worlds)
{
    wire_buffer names = {0};
    for (size_t i = 0; i < json_array_size(worlds) && i <= WORLDS_NAMED; i++) {
        buffer_append(&names, i ? ", " : "");
        buffer_append(&names,
                      i < WORLDS_NAMED ? text_at(json_array_get(worlds, i), "name") : "...");
    }
    if (names.size)
        ctl_misuse(c, "there are several worlds; choose one with --world: %s", buffer_text(&names));
    else
        ctl_fail(c, "the daemon at %s has no worlds yet%s", collide_endpoint(c->client),
                 c->command->traits & CTL_FILE ? "" : "; name one with --world");
    wire_buffer_free(&names);
}

const char *ctl_world(ctl *c)
{
    if (!c->file)
        c->world = setting(c->world, "COLLIDE_WORLD");
    if (c->world)
        return c->world;
    json_t *answer = ctl_call(c, ctl_bare_request(c, "worlds"));
    json_t *worlds = json_object_get(answer, "worlds");
    if (json_array_size(worlds) == 1) {
        snprintf(c->only_world, sizeof c->only_world, "%s",
                 text_at(json_array_get(worlds, 0), "name"));
        c->world = c->only_world;
    } else if (answer) {
        ask_which_world(c, worlds);
    }
    json_decref(answer);
    return c->world;
}
