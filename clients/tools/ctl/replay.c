#include "clients/c/handles.h"
#include "clients/tools/ctl/bodies.h"
#include "clients/tools/ctl/commands.h"
#include "clients/tools/ctl/events.h"
#include "clients/tools/ctl/session.h"

#include <inttypes.h>
#include <math.h>
#include <poll.h>

#define DEFAULT_STREAMS "tcp://127.0.0.1:7421"
#define LONGEST_NAP_MS 100
#define MAX_TICKS_A_PAGE 100

typedef struct playback {
    uint64_t from, to;
    double ticks_a_second; /* infinite for no pauses */
    int64_t start_ms;
    event_printer printer;
    uint64_t published;
    bool heard;
} playback;

static bool wait_for_tick(const playback *p, uint64_t tick)
{
    double due_ms = (double)p->start_ms + 1000 * (double)(tick - p->from) / p->ticks_a_second;
    while (!ctl_interrupted() && due_ms > (double)clock_ms()) {
        fflush(stdout);
        poll(NULL, 0, (int)fmax(0, fmin(ceil(due_ms - (double)clock_ms()), LONGEST_NAP_MS)));
    }
    return !ctl_interrupted();
}

static bool print_page(ctl *c, json_t *reply, void *context)
{
    playback *p = context;
    json_t *tick;
    size_t index;
    ctl_listing_progress(c, reply);
    json_array_foreach (json_object_get(reply, "ticks"), index, tick)
        if (!wait_for_tick(p, whole_at(tick, "tick")) || !print_events(c, &p->printer, tick))
            return false;
    return true;
}

static bool pace_page(ctl *c, json_t *reply, void *context)
{
    playback *p = context;
    p->published += whole_at(reply, "ticks");
    p->heard |= whole_at(reply, "topics") > 0;
    ctl_progress(c, "Publishing", p->published, p->to - p->from + 1);
    return p->from + p->published > p->to || wait_for_tick(p, p->from + p->published);
}

/* A private daemon has only just bound its socket, so nobody can be listening yet. */
static bool wait_for_subscriber(ctl *c)
{
    ctl_note("Waiting for a subscriber to " TOPIC_REPLAY_PREFIX "%s/ at %s. Requests go to %s",
             c->world, c->client->publish, collide_endpoint(c->client));
    for (uint64_t subscriptions = 0; subscriptions == 0; poll(NULL, 0, LONGEST_NAP_MS)) {
        json_t *status = ctl_interrupted() ? NULL : ctl_call(c, ctl_bare_request(c, "status"));
        if (!status)
            return false;
        subscriptions = whole_at(status, "subscriptions");
        json_decref(status);
    }
    return true;
}

static bool publish(ctl *c, playback *p)
{
    if (c->file && !wait_for_subscriber(c))
        return false;
    /* No more than a hundred requests a second. */
    uint64_t limit = (uint64_t)fmin(ceil(p->ticks_a_second / 100), MAX_TICKS_A_PAGE);
    p->start_ms = clock_ms();
    if (!ctl_pages(
            c, ctl_with_whole(c, ctl_ticks_request(c, "replay", p->from, p->to), "limit", limit),
            pace_page, p))
        return false;
    ctl_note("Published ticks %" PRIu64 " to %" PRIu64 " under " TOPIC_REPLAY_PREFIX "%s/%s.",
             p->from, p->to, c->world, p->heard ? "" : ", to which nobody subscribed");
    return true;
}

static bool read_pace(ctl *c, playback *p)
{
    const char *text = ctl_value(c, "speed");
    double speed = ctl_switch(c, "publish") && !text ? 1 : INFINITY;
    if (text && strcmp(text, "max") != 0 && !ctl_number(c, "speed", 0.001, 1e6, &speed))
        return false;
    p->ticks_a_second = speed;
    if (isinf(speed))
        return true;
    json_t *settings = ctl_call(c, ctl_with(c, ctl_request(c, "state"), "ids", json_array()));
    p->ticks_a_second *= json_number_value(json_object_get(settings, "tick_rate"));
    json_decref(settings);
    return settings != NULL;
}

static bool replay(ctl *c, playback *p)
{
    bool publishes = ctl_switch(c, "publish");
    const char *bind = ctl_value(c, "bind");
    if (bind && !(publishes && c->file))
        return ctl_misuse(c, "--bind goes with --publish and a file");
    if (publishes && (ctl_switch(c, "body") || ctl_switch(c, "pair") || ctl_switch(c, "layer")))
        return ctl_misuse(c,
                          "--publish sends every topic; subscribers choose a body, pair or layer");
    const char *arguments[] = {"--publish", bind ? bind : DEFAULT_STREAMS, NULL};
    c->daemon_arguments = publishes ? arguments : NULL;
    bool ready = read_pace(c, p) && ctl_range(c, &p->from, &p->to);
    c->daemon_arguments = NULL;
    if (!ready || p->to < p->from)
        return ready;
    if (publishes)
        return publish(c, p);
    p->start_ms = clock_ms();
    json_t *request = with_filter(c, ctl_ticks_request(c, "ticks", p->from, p->to));
    return ctl_pages(c, with_event_lists(c, request, &p->printer), print_page, p);
}

static bool run_replay(ctl *c)
{
    playback p = {.printer = event_printer_for(c)};
    bool done = replay(c, &p);
    return table_finish(c, &p.printer.rows, done, p.published ? NULL : "No events.");
}

const ctl_command replay_command = {
    .name = "replay",
    .summary = "Print a range's events, or publish its ticks again",
    .details = "Published ticks go out under " TOPIC_REPLAY_PREFIX "WORLD/, so they never pass for "
               "live ones. From a file, publishing starts once somebody subscribes.",
    .example = "replay dungeon --from 30 --to 60 --hits",
    .traits = CTL_READS | CTL_RANGE | CTL_TABLE,
    .options =
        (const ctl_option[]){
            FILTER_OPTIONS,
            EVENT_OPTIONS,
            {"publish", NULL, "Send the ticks to subscribers, and print nothing"},
            {"speed", "FACTOR", "1 is the world's tick rate; by default max, or 1 with --publish"},
            {"bind", "ENDPOINT", "Where to publish a file's ticks (" DEFAULT_STREAMS ")"},
            {0}},
    .run = run_replay,
};
