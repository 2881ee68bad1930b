#include "clients/c/handles.h"
#include "clients/c/json.h"
#include "clients/tools/ctl/commands.h"
#include "clients/tools/ctl/session.h"
#include "clients/tools/ctl/table.h"
#include "proto/codec/limits.h"

#include <errno.h>
#include <unistd.h>

/* JSON spells a request in more bytes than msgpack does. */
#define MAX_JSON_BYTES (4 * (size_t)MAX_REQUEST_BYTES)

static bool read_input(ctl *c, wire_buffer *text)
{
    if (isatty(STDIN_FILENO))
        ctl_note("Type a JSON request, and then Ctrl-D.");
    char block[1 << 16];
    while (!feof(stdin) && !ferror(stdin)) {
        wire_put_raw(text, block, fread(block, 1, sizeof block, stdin));
        if (text->size > MAX_JSON_BYTES)
            return ctl_fail(c, "the request is longer than %zu bytes", MAX_JSON_BYTES);
    }
    if (ferror(stdin))
        return !ctl_interrupted() && ctl_fail(c, "cannot read the request: %s", strerror(errno));
    return true;
}

static bool send_request(ctl *c, json_t *request)
{
    const char *op = text_at(request, "op");
    bool about_a_world =
        strcmp(op, "hello") != 0 && strcmp(op, "worlds") != 0 && strcmp(op, "status") != 0;
    if (!ctl_client(c))
        return false;
    if (about_a_world && (c->file || c->world) && !json_object_get(request, "world")) {
        if (!ctl_world(c))
            return false;
        json_object_set_new(request, "world", json_string_nocheck(c->world));
    }
    const wire_value *answer;
    collide_error error;
    collide_status status = client_call(c->client, request, &answer, &error);
    json_t *reply = answer ? wire_to_json(answer) : NULL;
    bool printed = !answer || print_json(c, stdout, reply);
    json_decref(reply);
    return printed && (status == COLLIDE_OK || ctl_refused(c, &error));
}

static bool run_call(ctl *c)
{
    const char *given = ctl_operand(c, 0);
    wire_buffer text = {0};
    bool done = true;
    if (given && strcmp(given, "-") != 0)
        buffer_append(&text, given);
    else
        done = read_input(c, &text);
    json_t *request = NULL;
    collide_error error;
    const char *json = buffer_text(&text);
    if (done && text.failed)
        done = ctl_out_of_memory(c);
    else if (done && parse_json(json, text.size, "the request", &request, &error) != COLLIDE_OK)
        done = ctl_misuse(c, "%s", error.message);
    else if (done)
        done = send_request(c, request);
    json_decref(request);
    wire_buffer_free(&text);
    return done;
}

const ctl_command call_command = {
    .name = "call",
    .operands = "[JSON]",
    .summary = "Send any request as JSON, and print the reply",
    .details = "With no argument it reads the request from standard input. A refusal is printed "
               "too, and the exit status is then 1. A request with no world gets that of --world "
               "or --file.",
    .example = "call '{\"op\": \"open\", \"world\": \"dungeon\"}'",
    .traits = CTL_READS,
    .run = run_call,
};
