/* collidectl relay, fetch and release. */
#include "clients/tools/relay/relay.h"
#include "clients/tools/ctl/commands.h"
#include "clients/tools/ctl/output.h"
#include "clients/tools/ctl/session.h"
#include "clients/tools/ctl/table.h"
#include "clients/tools/relay/archive.h"
#include "clients/tools/relay/rclone.h"

#include <errno.h>
#include <inttypes.h>
#include <time.h>
#include <unistd.h>

#define USUAL_DRAIN_S 25 /* Kubernetes allows 30 by default */
#define MAX_NAME_BYTES 48

static bool read_file_option(ctl *c, const char *option, const char **path)
{
    *path = ctl_value(c, option);
    return !*path || access(*path, R_OK) == 0 ||
           ctl_fail(c, "--%s: cannot read that file: %s", option, strerror(errno));
}

static bool read_nats_options(ctl *c, nats_options *nats)
{
    nats->urls = ctl_setting(c, "nats", "COLLIDE_NATS");
    nats->json = ctl_switch(c, "json");
    if (!ctl_value(c, "nats-cert") != !ctl_value(c, "nats-key"))
        return ctl_misuse(c, "--nats-cert and --nats-key go together");
    if (!nats->urls && (nats->json || ctl_value(c, "nats-credentials") || ctl_value(c, "nats-ca") ||
                        ctl_value(c, "nats-cert")))
        return ctl_misuse(c, "--json and the --nats- options need --nats URL");
    return read_file_option(c, "nats-credentials", &nats->credentials_file) &&
           read_file_option(c, "nats-ca", &nats->ca_file) &&
           read_file_option(c, "nats-cert", &nats->certificate_file) &&
           read_file_option(c, "nats-key", &nats->key_file);
}

static bool run_relay(ctl *c)
{
    curve_keys keys;
    double drain_s = USUAL_DRAIN_S;
    relay_options options = {.name = ctl_value(c, "name"),
                             .place = ctl_setting(c, "archive", "COLLIDE_ARCHIVE"),
                             .once = ctl_switch(c, "once"),
                             .is_stopped = ctl_interrupted};
    if (!read_nats_options(c, &options.nats) ||
        !ctl_number(c, "drain-seconds", 0, 86400, &drain_s) ||
        !ctl_client_options(c, &options.daemon, &keys))
        return false;
    if ((!options.place && !options.nats.urls) || (options.place && !*options.place))
        return ctl_misuse(c, "say where to: --archive PLACE, --nats URL or both");
    if (options.name && (strlen(options.name) > MAX_NAME_BYTES ||
                         !world_name_is_valid(options.name, strlen(options.name))))
        return ctl_misuse(c, "--name takes 1 to %d of A-Z a-z 0-9 _ - .", MAX_NAME_BYTES);
    options.drain_ms = (int64_t)(drain_s * 1000);

    collide_error error;
    collide_status status = relay_run(&options, &error);
    forget_interrupt(); /* it is the usual way to stop, and the exit status says how that went */
    return status == COLLIDE_OK || ctl_refused(c, &error);
}

const ctl_command relay_command = {
    .name = "relay",
    .summary = "Copy every match to an archive, and its events to NATS JetStream",
    .details = "It runs beside the daemon until it gets SIGTERM or SIGINT, and then delivers what "
               "is left. PLACE is a folder or an rclone remote such as s3:bucket/matches. Until "
               "its holds are released, the daemon deletes no match that it has yet to deliver.",
    .example = "relay --archive s3:bucket/matches --nats nats://nats.internal:4222",
    .traits = CTL_DAEMON,
    .options =
        (const ctl_option[]){
            {"archive", "PLACE", "Copy matches here ($COLLIDE_ARCHIVE)"},
            {"nats", "URL", "Publish to these servers, between commas ($COLLIDE_NATS)"},
            {"json", NULL, "Publish JSON, not msgpack"},
            {"nats-credentials", "FILE", "A NATS .creds file"},
            {"nats-ca", "FILE", "Use TLS, and trust these authorities"},
            {"nats-cert", "FILE", "Use TLS, with this client certificate"},
            {"nats-key", "FILE", "That certificate's private key"},
            {"name", "NAME", "Tell its holds from those of another relay of this daemon"},
            {"drain-seconds", "SECONDS", "How long it may take to stop (25)"},
            {"once", NULL, "Deliver what there is and stop, at once if anything fails"},
            {0},
        },
    .run = run_relay,
};

static bool run_release(ctl *c)
{
    json_t *request = ctl_bare_request(c, "release");
    json_t *reply =
        ctl_call(c, ctl_with(c, request, "name", json_string_nocheck(ctl_operand(c, 0))));
    if (reply)
        printf("Released the hold %s.\n", ctl_operand(c, 0));
    json_decref(reply);
    return reply != NULL;
}

const ctl_command release_command = {
    .name = "release",
    .operands = "HOLD",
    .summary = "Let the daemon delete matches that a relay has not delivered",
    .details = "Stop the relay first, or it takes the hold again. `collidectl status` lists them.",
    .example = "release archive",
    .traits = CTL_DAEMON,
    .run = run_release,
};

/* ---- fetch ---- */

typedef struct date_text {
    char text[32];
} date_text;

static date_text date_of(uint64_t time_ms)
{
    date_text date = {"an unknown time"};
    struct tm parts;
    if (localtime_r(&(time_t){(time_t)(time_ms / 1000)}, &parts))
        strftime(date.text, sizeof date.text, "%Y-%m-%d %H:%M:%S", &parts);
    return date;
}

static bool find_match(ctl *c, store_uid *uid)
{
    collide_error error;
    json_t *rivals, *match;
    size_t i;
    if (archive_find(ctl_operand(c, 0), ctl_operand(c, 1), uid, &rivals, &error) == COLLIDE_OK)
        return true;
    ctl_refused(c, &error);
    json_array_foreach (rivals, i, match) {
        ctl_note("  %s  started %s, %" PRIu64 " ticks%s", text_at(match, "uid"),
                 date_of(whole_at(match, "started_ms")).text, whole_at(match, "tick"),
                 json_is_true(json_object_get(match, "finished")) ? ", finished" : "");
    }
    json_decref(rivals);
    return false;
}

static bool report_fetched(ctl *c, const store_uid *uid, const archive_fetched *what)
{
    if (what->damage.code != COLLIDE_OK)
        ctl_note("Passed over part of the archive: %s.", what->damage.message);
    if (what->tick_before_gap > 0)
        ctl_note("The archive has a gap before tick %" PRIu64 "; --to %" PRIu64
                 " fetches the ticks before that.",
                 what->from, what->tick_before_gap);
    if (strcmp(what->uid.text, uid->text) != 0)
        ctl_note("The match went on after that tick, so this copy is a fork, with the uid %s.",
                 what->uid.text);
    if (!ctl_switch(c, "json")) {
        printf("Fetched %s, %s at tick %" PRIu64 " (%s).\n", uid->text,
               what->finished ? "which finished" : "unfinished", what->tick,
               date_of(what->time_ms).text);
        return true;
    }
    json_t *fields = json_pack("{ss sI sI sI sb}", "uid", what->uid.text, "from",
                               (json_int_t)what->from, "tick", (json_int_t)what->tick, "last_ms",
                               (json_int_t)what->time_ms, "finished", what->finished);
    bool printed = fields ? print_json(c, stdout, fields) : ctl_out_of_memory(c);
    json_decref(fields);
    return printed;
}

static bool run_fetch(ctl *c)
{
    uint64_t last_tick = UINT64_MAX;
    const char *path = ctl_value(c, "output");
    if (!path || strcmp(path, "-") == 0)
        return ctl_misuse(c, "say where the world goes: --output FILE");
    rclone_set_impatience(ctl_interrupted);
    store_uid uid;
    if (!ctl_whole(c, "to", 0, COLLIDE_MAX_ID, &last_tick) || !find_match(c, &uid))
        return false;

    output out;
    archive_fetched what = {0};
    collide_error error;
    bool fetched = output_open(c, &out) && (archive_fetch(ctl_operand(c, 0), uid.text, last_tick,
                                                          out.draft, &what, &error) == COLLIDE_OK ||
                                            ctl_refused(c, &error));
    return output_close(c, &out, fetched) && report_fetched(c, &uid, &what);
}

const ctl_command fetch_command = {
    .name = "fetch",
    .operands = "PLACE NAME-OR-UID",
    .summary = "Rebuild a world from an archive, whether it has finished or not",
    .details = "Put the file in a daemon's data folder, and `open` goes on from it.",
    .example = "fetch s3:bucket/matches arena --output collided-data/arena.db",
    .options =
        (const ctl_option[]){
            {"output", "FILE", "The world's file"},
            FORCE_OPTION,
            {"to", "TICK", "Leave out the ticks after this one, which makes it a fork"},
            JSON_OPTION,
            {0},
        },
    .run = run_fetch,
};
