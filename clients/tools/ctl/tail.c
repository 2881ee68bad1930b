#include "clients/c/json.h"
#include "clients/c/subscriber.h"
#include "clients/tools/ctl/bodies.h"
#include "clients/tools/ctl/commands.h"
#include "clients/tools/ctl/events.h"
#include "clients/tools/ctl/session.h"

#include <inttypes.h>

#define INTERRUPT_CHECK_MS 100

static bool choose_topic(ctl *c, const event_printer *printer, char name[TOPIC_NAME_SIZE])
{
    json_t *filter = with_filter(c, json_object());
    if (!filter)
        return false;
    void *only = json_object_iter(filter);
    if (only)
        snprintf(name, TOPIC_NAME_SIZE, "%s/%.32s", json_object_iter_key(only),
                 phrase_of(json_object_iter_value(only)).text);
    else
        snprintf(name, TOPIC_NAME_SIZE, "%s", printer->continues ? "contacts" : "changes");
    json_decref(filter);
    return true;
}

/* `new_uid` is NULL unless another world has taken the name. */
static void print_notice(ctl *c, event_printer *printer, const collide_message *message,
                         const char *new_uid)
{
    bool undone = message->type == COLLIDE_MESSAGE_UNDONE;
    json_object_clear(c->tags);
    if (printer->rows.style != TABLE_TEXT)
        table_add(&printer->rows,
                  json_pack("{sI ss so* ss*}", "tick", (json_int_t)message->tick, "event",
                            undone ? "undone" : "pruned", "since",
                            undone ? NULL : json_integer((json_int_t)message->since), "uid",
                            new_uid));
    else if (new_uid)
        printf("Another world is now named %s. Following it from its start.\n", c->world);
    else if (undone)
        printf("The ticks after %" PRIu64 " were undone.\n", message->tick);
    else
        printf("Ticks %" PRIu64 " to %" PRIu64 " were pruned before they could be read.\n",
               message->since, message->tick);
}

static bool follow(ctl *c, collide_subscriber *subscriber, event_printer *printer, uint64_t last)
{
    while (!ctl_interrupted() && !ferror(stdout) && collide_subscriber_tick(subscriber) < last) {
        collide_message message;
        const wire_value *fields;
        collide_error error;
        reply_origin before = subscriber->log.origin;
        if (subscriber_next(subscriber, deadline_after(INTERRUPT_CHECK_MS), &message, &fields,
                            &error) != COLLIDE_OK)
            return ctl_refused(c, &error);
        if (message.type == COLLIDE_MESSAGE_TICK && message.tick <= last) {
            json_t *tick = wire_to_json(fields);
            bool printed = tick ? print_events(c, printer, tick) : ctl_out_of_memory(c);
            json_decref(tick);
            if (!printed)
                return false;
        } else if (message.type > COLLIDE_MESSAGE_TICK) {
            bool is_new = message.type == COLLIDE_MESSAGE_UNDONE &&
                          !same_world(&before, &subscriber->log.origin);
            print_notice(c, printer, &message, is_new ? collide_subscriber_uid(subscriber) : NULL);
        }
        fflush(stdout);
        if (collide_subscriber_finished(subscriber)) {
            ctl_note("%s is finished.", c->world);
            break;
        }
    }
    return true;
}

static bool tail(ctl *c, event_printer *printer)
{
    char topic_name[TOPIC_NAME_SIZE];
    collide_subscribe_options options = {.topic = topic_name};
    uint64_t last = UINT64_MAX;
    if (!ctl_client(c) || !ctl_world(c) || !choose_topic(c, printer, topic_name) ||
        !ctl_moment(c, "from", &options.from) || !ctl_moment(c, "to", &last))
        return false;
    options.from += options.from == 0 && ctl_switch(c, "from");

    collide_subscriber *subscriber;
    collide_error error;
    if (collide_subscribe(c->client, c->world, &options, &subscriber, &error) != COLLIDE_OK)
        return ctl_refused(c, &error);
    ctl_note("Following %s from tick %" PRIu64 ".", c->world,
             collide_subscriber_tick(subscriber) + 1);
    c->tags_uid = collide_subscriber_uid(subscriber);
    return follow(c, subscriber, printer, last);
}

static bool run_tail(ctl *c)
{
    event_printer printer = event_printer_for(c);
    return table_finish(c, &printer.rows, tail(c, &printer), NULL);
}

const ctl_command tail_command = {
    .name = "tail",
    .summary = "Follow a world's events as they happen",
    .details = "It shows every begin, end, crush and mark once and in order, through restarts of "
               "the daemon, and says so if ticks are undone or another world takes the name. On a "
               "terminal each phase has a "
               "colour, unless NO_COLOR is set.",
    .example = "tail dungeon --from 1 --to 60 --body hero",
    .traits = CTL_DAEMON | CTL_WORLD | CTL_TABLE,
    .options =
        (const ctl_option[]){
            {"from", "MOMENT", "Start in the past, and run on into the present"},
            {"to", "MOMENT", "Stop after this tick"},
            FILTER_OPTIONS,
            EVENT_OPTIONS,
            {"streams", "ENDPOINT",
             "Where the daemon publishes, if not where it says, as through a tunnel"},
            {0}},
    .run = run_tail,
};
