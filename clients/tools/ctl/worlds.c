/* The daemon and its worlds as wholes: worlds, status, fork, backup, close, finish and drop. */
#include "clients/c/json.h"
#include "clients/tools/ctl/commands.h"
#include "clients/tools/ctl/matches.h"
#include "clients/tools/ctl/session.h"
#include "clients/tools/ctl/table.h"

#include <inttypes.h>

static json_t *bytes_phrase(const json_t *value)
{
    static const char *const units[] = {"B", "KiB", "MiB", "GiB", "TiB"};
    double size = json_number_value(value);
    size_t unit = 0;
    for (; size >= 1024 && unit + 1 < COUNT_OF(units); unit++)
        size /= 1024;
    return json_is_number(value) ? json_sprintf("%.*f %s", unit > 0, size, units[unit]) : NULL;
}

static json_t *state_of(const json_t *world)
{
    const json_t *error = json_object_get(world, "error"),
                 *stall = json_object_get(world, "stalled");
    if (json_is_object(error))
        return json_sprintf("unreadable: %s", text_at(error, "message"));
    if (json_is_object(stall))
        return json_sprintf("stalled: %s", text_at(stall, "message"));
    if (json_is_true(json_object_get(world, "lacks_wal")))
        return json_string("lacks its -wal");
    if (json_is_true(json_object_get(world, "running")))
        return json_string("running");
    if (json_is_true(json_object_get(world, "finished")))
        return json_string("finished");
    const json_t *loaded = json_object_get(world, "loaded"); /* an archive cannot tell */
    return json_string(!loaded ? "unfinished" : json_is_true(loaded) ? "loaded" : "on disk");
}

static json_t *labels_phrase(json_t *labels)
{
    wire_buffer text = {0};
    const char *name;
    json_t *value;
    json_object_foreach (labels, name, value) {
        buffer_append(&text, text.size > 0 ? ", " : "");
        buffer_append(&text, name);
        buffer_append(&text, "=");
        buffer_append(&text, text_at(labels, name));
    }
    json_t *joined = json_string_nocheck(buffer_text(&text));
    wire_buffer_free(&text);
    return joined;
}

static void describe_for_people(json_t *world)
{
    uint64_t started_ms = whole_at(world, "started_ms");
    uint64_t length_s = (whole_at(world, "last_ms") - started_ms) / 1000;
    json_object_set_new(world, "log", bytes_phrase(json_object_get(world, "log_bytes")));
    json_object_set_new(world, "size", bytes_phrase(json_object_get(world, "bytes")));
    json_object_set_new(world, "labels", labels_phrase(json_object_get(world, "labels")));
    if (!json_object_get(world, "started_ms"))
        return;
    json_object_set_new(world, "started", json_sprintf("%.16s", time_phrase(started_ms).text));
    json_object_set_new(world, "length",
                        json_sprintf("%" PRIu64 ":%02" PRIu64 ":%02" PRIu64, length_s / 3600,
                                     length_s / 60 % 60, length_s % 60));
}

static bool add_worlds(table *t, json_t *worlds)
{
    json_t *world;
    size_t index;
    json_array_foreach (worlds, index, world) {
        if (t->style != TABLE_JSON)
            json_object_set_new(world, "state", state_of(world));
        if (t->style == TABLE_TEXT)
            describe_for_people(world);
        table_add(t, json_incref(world));
    }
    return worlds != NULL;
}

static bool run_worlds(ctl *c)
{
    const char *columns =
        ctl_switch(c, "csv")
            ? "name tick first_tick hash clock tick_rate bodies contacts log_bytes "
              "state uid started_ms last_ms bytes labels"
            : "name tick first_tick started length size state labels";
    table t = table_for(c, columns);
    json_t *matches = list_matches(c, false);
    bool done = table_finish(c, &t, add_worlds(&t, matches),
                             selects_matches(c) ? "No match is selected." : "There are no worlds.");
    json_decref(matches);
    return done;
}

const ctl_command worlds_command = {
    .name = "worlds",
    .summary = "List the worlds, or find matches by time and label",
    .example = "worlds --since tuesday --until wednesday --label map=cave",
    .traits = CTL_DAEMON | CTL_FILE | CTL_MATCHES | CTL_TABLE,
    .run = run_worlds,
};

/* ---- status ---- */

static void print_bytes(const char *before, const json_t *status, const char *key,
                        const char *after)
{
    json_t *size = bytes_phrase(json_object_get(status, key));
    printf("%s%s%s", before, phrase_of(size).text, after);
    json_decref(size);
}

/* Each entry that is not 0, times `scale`. */
static void print_breakdown(const char *title, json_t *counts, double scale)
{
    const char *name, *before = title;
    json_t *count;
    json_object_foreach (counts, name, count) {
        if (json_number_value(count) == 0)
            continue;
        json_t *safe = json_string_nocheck(name),
               *share = json_real(json_number_value(count) * scale);
        printf("%s%s %s", before, phrase_of(safe).text, phrase_of(share).text);
        json_decref(safe);
        json_decref(share);
        before = ", ";
    }
    if (before == title)
        printf("%snone", title);
    putchar('\n');
}

static void print_status(const ctl *c, const json_t *s)
{
    uint64_t up_s = (uint64_t)json_number_value(json_object_get(s, "uptime_s"));
    uint64_t ticks = whole_at(s, "ticks");
    double ns_to_mean_us = ticks ? 1e-3 / (double)ticks : 0;
    printf("collided %s at %s\n", phrase_at(s, "version").text, collide_endpoint(c->client));
    printf("Up          %" PRIu64 "h %02" PRIu64 "m %02" PRIu64 "s; threads %s, sync %s\n",
           up_s / 3600, up_s / 60 % 60, up_s % 60, phrase_at(s, "threads").text,
           phrase_at(s, "sync").text);
    print_bytes("Memory      ", s, "memory_bytes", "");
    print_bytes("; queued ", s, "queued_bytes", "");
    print_bytes(", unsent ", s, "unsent_bytes", "\n");
    printf("Loaded      worlds %s, bodies %s, contacts %s\n", phrase_at(s, "worlds_loaded").text,
           phrase_at(s, "bodies").text, phrase_at(s, "contacts").text);
    printf("Ticks       %" PRIu64 ", mean %.0f us; clock overruns %s\n", ticks,
           (double)whole_at(s, "tick_ns") * ns_to_mean_us, phrase_at(s, "clock_overruns").text);
    print_breakdown("Stages, us  ", json_object_get(s, "stage_ns"), ns_to_mean_us);
    printf("Requests    %s; dropped replies %s, hang-ups %s\n", phrase_at(s, "requests").text,
           phrase_at(s, "dropped_replies").text, phrase_at(s, "hang_ups").text);
    print_breakdown("Refusals    ", json_object_get(s, "refusals"), 1);
    printf("Streams     subscriptions %s, messages %s\n", phrase_at(s, "subscriptions").text,
           phrase_at(s, "published").text);
    print_bytes("Storage     log ", s, "log_bytes", "");
    print_bytes(", WAL ", s, "wal_bytes", "");
    printf("; failures %s\n", phrase_at(s, "storage_failures").text);
    print_bytes("Disk        worlds ", s, "data_bytes", "");
    print_bytes(", free ", s, "disk_free_bytes", "");
    printf("%s; expired worlds %s\n",
           json_is_true(json_object_get(s, "disk_low")) ? ", too low for a new world" : "",
           phrase_at(s, "expired_worlds").text);
    size_t i;
    json_t *hold;
    json_array_foreach (json_object_get(s, "holds"), i, hold)
        printf("Hold        %s: worlds behind %s, lag %.1f s; ticks lost in gaps %s\n",
               phrase_at(hold, "name").text, phrase_at(hold, "backlog").text,
               (double)whole_at(hold, "lag_ms") / 1000, phrase_at(hold, "gap_ticks").text);
}

static bool run_status(ctl *c)
{
    json_t *status = ctl_call(c, ctl_bare_request(c, "status"));
    bool done = status != NULL;
    if (status && ctl_switch(c, "json")) {
        done = print_json(c, stdout, status);
    } else if (status) {
        print_status(c, status);
        if (json_array_size(json_object_get(status, "worlds")))
            putchar('\n');
        table t = table_for(c, "name tick bodies contacts queued overruns log state");
        done = table_finish(c, &t, add_worlds(&t, json_object_get(status, "worlds")), NULL);
    }
    json_decref(status);
    return done;
}

const ctl_command status_command = {
    .name = "status",
    .summary = "Show the daemon's health and counters",
    .details = "Counts run from the daemon's start, and stage times are means for one tick.",
    .example = "status",
    .traits = CTL_DAEMON,
    .options = (const ctl_option[]){JSON_OPTION, {0}},
    .run = run_status,
};

/* ---- Commands that change a world ---- */

static bool report(ctl *c, json_t *request, void (*describe)(const ctl *, const json_t *reply))
{
    json_t *reply = ctl_call(c, request);
    bool done = reply != NULL;
    if (reply && ctl_switch(c, "json"))
        done = print_json(c, stdout, reply);
    else if (reply)
        describe(c, reply);
    json_decref(reply);
    return done;
}

static json_t *named_request(ctl *c, const char *op)
{
    return ctl_with(c, ctl_request(c, op), "name", json_string_nocheck(ctl_operand(c, 0)));
}

static void describe_fork(const ctl *c, const json_t *reply)
{
    printf("%s goes on from tick %s of %s.\n", phrase_at(reply, "name").text,
           phrase_at(reply, "tick").text, c->world);
}

static bool run_fork(ctl *c)
{
    json_t *request = with_moment(c, named_request(c, "fork"), "at");
    return report(c, request, describe_fork);
}

const ctl_command fork_command = {
    .name = "fork",
    .operands = "NAME",
    .summary = "Make a new world that goes on from a past tick",
    .example = "fork dungeon what-if --at 40",
    .traits = CTL_DAEMON | CTL_WORLD,
    .options = (const ctl_option[]){AT_OPTION, JSON_OPTION, {0}},
    .run = run_fork,
};

static void describe_backup(const ctl *c, const json_t *reply)
{
    printf("Copied %s to %s.\n", c->world, phrase_at(reply, "path").text);
    if (json_object_get(reply, "kept"))
        printf("The file that was there is kept as %s.\n", phrase_at(reply, "kept").text);
}

static bool run_backup(ctl *c)
{
    return report(c, named_request(c, "backup"), describe_backup);
}

const ctl_command backup_command = {
    .name = "backup",
    .operands = "NAME",
    .summary = "Copy a running world to backups/NAME.db in the daemon's folder",
    .details = "It replaces an earlier backup of the same match. Any other file of that name is "
               "kept under a new one.",
    .example = "backup dungeon before-patch",
    .traits = CTL_DAEMON | CTL_WORLD,
    .options = (const ctl_option[]){JSON_OPTION, {0}},
    .run = run_backup,
};

static void describe_close(const ctl *c, const json_t *reply)
{
    (void)reply;
    printf("Closed %s.\n", c->world);
}

static bool run_close(ctl *c)
{
    c->world = ctl_operand(c, 0);
    return report(c, ctl_request(c, "close"), describe_close);
}

const ctl_command close_command = {
    .name = "close",
    .operands = "WORLD",
    .summary = "Stop a world's clock and unload it, leaving one file",
    .example = "close dungeon",
    .traits = CTL_DAEMON,
    .options = (const ctl_option[]){JSON_OPTION, {0}},
    .run = run_close,
};

static void describe_finish(const ctl *c, const json_t *reply)
{
    printf("Finished %s at tick %s.\n", c->world, phrase_at(reply, "tick").text);
}

static bool run_finish(ctl *c)
{
    c->world = ctl_operand(c, 0);
    return report(c, ctl_request(c, "finish"), describe_finish);
}

const ctl_command finish_command = {
    .name = "finish",
    .operands = "WORLD",
    .summary = "End a match for good; it can still be read",
    .details = "The world must be named: there is no default.",
    .example = "finish dungeon",
    .traits = CTL_DAEMON,
    .options = (const ctl_option[]){JSON_OPTION, {0}},
    .run = run_finish,
};

static void describe_drop(const ctl *c, const json_t *reply)
{
    (void)reply;
    printf("Dropped %s.\n", c->world);
}

static bool run_drop(ctl *c)
{
    c->world = ctl_operand(c, 0);
    return report(c, ctl_request(c, "drop"), describe_drop);
}

const ctl_command drop_command = {
    .name = "drop",
    .operands = "WORLD",
    .summary = "Delete a world and all its history",
    .details = "The world must be named: there is no default.",
    .example = "drop dungeon",
    .traits = CTL_DAEMON,
    .options = (const ctl_option[]){JSON_OPTION, {0}},
    .run = run_drop,
};
