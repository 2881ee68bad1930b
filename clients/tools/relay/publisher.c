#include "clients/tools/relay/publisher.h"

#include "clients/tools/relay/follower.h"

#include <stdio.h>

#define EXCHANGE_MS 1000
#define SOONEST_EXCHANGE_MS 50
#define RETRY_MS 250
#define LONGEST_POLL_MS 50
#define IDLE_MS 60000 /* after which a world's topic is left */
#define TOPIC_QUEUE_LIMIT 20000
#define PUBLISHING "publish to NATS"

typedef struct followed {
    follower follower;
    bool is_subscribed;
    int64_t listed_ms;
    /* While draining: the last tick that it must deliver, once that is known. */
    bool has_goal;
    uint64_t goal;
} followed;

typedef struct publisher {
    relay *relay;
    hold hold;
    follower_host host;
    backlog entries;
    ARRAY(followed *) worlds; /* by uid and name */
    size_t turn;              /* the next that may read its log */
    void *topics;             /* a SUB socket, or NULL */

    int64_t exchanged_ms, exchange_due_ms, catch_up_due_ms;
    bool is_stream_ready, is_drained;
    trouble unreachable, unreadable;
} publisher;

/* ---- The worlds that are followed ---- */

/* Where it is in `worlds`, or would go. */
static size_t place_of(const publisher *self, const char *uid, const char *name)
{
    size_t low = 0, high = self->worlds.count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        const backlog_entry *entry = &self->worlds.items[middle]->follower.entry;
        int order = strcmp(entry->uid.text, uid);
        if ((order ? order : strcmp(entry->world, name)) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* NULL unless the one at that place has that uid and, if it is given, that name. */
static followed *found_at(const publisher *self, size_t at, const char *uid, const char *name)
{
    if (at >= self->worlds.count)
        return NULL;
    followed *world = self->worlds.items[at];
    bool is_it = strcmp(world->follower.entry.uid.text, uid) == 0 &&
                 (!name || strcmp(world->follower.entry.world, name) == 0);
    return is_it ? world : NULL;
}

static void set_subscribed(publisher *self, followed *world, bool wanted)
{
    if (world->is_subscribed == wanted || !self->topics)
        return;
    char name[TOPIC_NAME_SIZE];
    topic subject = {.stream = TOPIC_CHANGES};
    memcpy(subject.world, world->follower.entry.world, sizeof subject.world);
    size_t size = topic_format(&subject, name);
    if (zmq_setsockopt(self->topics, wanted ? ZMQ_SUBSCRIBE : ZMQ_UNSUBSCRIBE, name, size) == 0)
        world->is_subscribed = wanted;
}

/* NULL if memory is short, which leaves it for the next backlog. */
static followed *follow(publisher *self, backlog_entry *entry)
{
    size_t at = place_of(self, entry->uid.text, entry->world);
    followed *world = found_at(self, at, entry->uid.text, entry->world);
    if (!world) {
        world =
            array_reserve(&self->worlds, self->worlds.count + 1) ? calloc(1, sizeof *world) : NULL;
        if (!world)
            return NULL;
        followed **place = &self->worlds.items[at];
        memmove(place + 1, place, (self->worlds.count++ - at) * sizeof(followed *));
        *place = world;
    }
    bool is_live = entry->is_loaded && self->relay->phase == RELAY_RUNNING;
    follower_update(&world->follower, entry, is_live && world->is_subscribed);
    world->listed_ms = self->exchanged_ms;
    set_subscribed(self, world, is_live);
    return world;
}

static void forget(publisher *self, followed *world)
{
    set_subscribed(self, world, false);
    follower_free(&world->follower, &self->host);
    free(world);
}

static void forget_idle_worlds(publisher *self)
{
    size_t kept = 0;
    for (size_t i = 0; i < self->worlds.count; i++) {
        followed *world = self->worlds.items[i];
        const follower *state = &world->follower;
        if (!state->queue.first && !state->has_note &&
            world->listed_ms + (world->is_subscribed ? IDLE_MS : 0) < self->exchanged_ms)
            forget(self, world);
        else
            self->worlds.items[kept++] = world;
    }
    self->worlds.count = kept;
}

/* ---- The stream ---- */

static void lose_stream(publisher *self, const collide_error *error)
{
    trouble_report(self->relay, &self->unreachable, PUBLISHING, error);
    self->is_stream_ready = false;
    for (size_t i = 0; i < self->worlds.count; i++)
        follower_start_again(&self->worlds.items[i]->follower, &self->host);
}

static void prepare_stream(publisher *self)
{
    collide_error error;
    collide_status status = jetstream_prepare(self->host.stream, &self->host.facts, &error);
    self->is_stream_ready = status == COLLIDE_OK;
    if (status == COLLIDE_INVALID)
        relay_quit(self->relay, &error);
    if (status != COLLIDE_OK)
        lose_stream(self, &error);
}

static void send_next(publisher *self, follower *state)
{
    collide_error error;
    if (self->is_stream_ready && follower_send(state, &self->host, &error) != COLLIDE_OK)
        lose_stream(self, &error);
}

static void take_receipt(publisher *self, const receipt *came)
{
    size_t at = place_of(self, came->uid.text, "");
    followed *world;
    while ((world = found_at(self, at++, came->uid.text, NULL)) &&
           world->follower.ticket != came->ticket)
        continue;
    if (!world)
        return;
    if (came->sequence > 0) {
        trouble_end(&self->unreachable, PUBLISHING);
        follower_confirm(&world->follower, &self->host, came->sequence);
        send_next(self, &world->follower);
    } else if (came->is_out_of_turn) {
        /* Its earlier messages may have expired, which the stream's facts will show. */
        follower_start_again(&world->follower, &self->host);
        if (!self->host.facts.has_lost_messages)
            prepare_stream(self);
    } else {
        collide_error error;
        error_write(&error, COLLIDE_UNREACHABLE, "%s", came->reason);
        lose_stream(self, &error);
    }
}

static void take_receipts(publisher *self)
{
    size_t count;
    const receipt *receipts = jetstream_take_receipts(self->host.stream, &count);
    for (size_t i = 0; i < count; i++)
        take_receipt(self, &receipts[i]);
}

/* ---- The daemon ---- */

static void hear(publisher *self, wire_bytes name, const wire_value *message)
{
    char uid[STORE_UID_DIGITS + 1];
    topic subject;
    reply_text(message, "uid", uid, sizeof uid);
    if (!topic_parse(name.data, name.size, &subject)) {
        self->exchange_due_ms = self->exchanged_ms + SOONEST_EXCHANGE_MS;
        return;
    }
    followed *world = found_at(self, place_of(self, uid, subject.world), uid, subject.world);
    if (world && self->is_stream_ready) {
        follower_hear(&world->follower, &self->host, message);
        send_next(self, &world->follower);
    }
}

static void read_topics(publisher *self)
{
    zmq_msg_t name, body;
    zmq_msg_init(&name);
    zmq_msg_init(&body);
    for (int i = 0; self->topics && i < TOPIC_QUEUE_LIMIT &&
                    socket_receive(self->topics, &name, &body, ZMQ_DONTWAIT);
         i++) {
        parsed_reply message = {0};
        if (reply_parse_to_depth(&message, &body, tick_depth(self->host.json, 0), NULL) ==
            COLLIDE_OK)
            hear(self, (wire_bytes){zmq_msg_data(&name), zmq_msg_size(&name)},
                 &message.document.root);
        reply_free(&message);
    }
    zmq_msg_close(&name);
    zmq_msg_close(&body);
}

/* Without it the relay is only slower, as every backlog then sends it to the log. */
static void open_topics(publisher *self)
{
    collide_client *client = self->hold.client;
    if (connection_socket(&client->link, ZMQ_SUB, client->publish, TOPIC_QUEUE_LIMIT, &self->topics,
                          NULL) == COLLIDE_OK)
        zmq_setsockopt(self->topics, ZMQ_SUBSCRIBE, TOPIC_WORLDS, strlen(TOPIC_WORLDS));
}

/* A world on an auto clock is never level for long, so draining aims at the tick that it had. */
static bool has_drained(followed *world)
{
    const backlog_entry *entry = &world->follower.entry;
    if (!world->has_goal)
        world->goal = entry->latest.position.tick;
    world->has_goal = true;
    return entry->is_loaded && entry->latest.position.tick > world->goal &&
           entry->delivered.position.tick >= world->goal &&
           position_branch(&entry->delivered.position) == position_branch(&entry->latest.position);
}

static void exchange(publisher *self)
{
    bool is_draining = self->relay->phase == RELAY_DRAINING, has_more = false;
    for (size_t i = 0; i < self->worlds.count; i++) {
        follower *state = &self->worlds.items[i]->follower;
        if (state->has_note && array_push(&self->hold.notes, state->note))
            state->has_note = false;
    }
    bool is_listed = hold_exchange(&self->hold, &self->entries, &has_more);
    self->exchanged_ms = clock_ms();
    self->exchange_due_ms =
        self->exchanged_ms + (is_draining || has_more || !is_listed ? RETRY_MS : EXCHANGE_MS);
    if (!is_listed)
        return;
    if (!self->topics)
        open_topics(self);
    /* The topic may have brought the listed ticks by now. */
    read_topics(self);
    self->is_drained = is_draining && !has_more;
    for (size_t i = 0; i < self->entries.count; i++) {
        followed *world = follow(self, &self->entries.items[i]);
        self->is_drained &= is_draining && world && has_drained(world);
    }
    forget_idle_worlds(self);
}

static void report_unreadable(publisher *self, const follower *state, const collide_error *error)
{
    char doing[WORLD_NAME_SIZE + 16];
    snprintf(doing, sizeof doing, "publish %s", state->entry.world);
    trouble_report(self->relay, &self->unreadable, doing, error);
}

/* Chooses the worlds whose turn it is to read their logs. Returns how many. */
static size_t prepare_readers(publisher *self, follower *readers[WORLDS_AHEAD])
{
    size_t count = 0;
    for (size_t i = 0; i < self->worlds.count && count < WORLDS_AHEAD && self->is_stream_ready;
         i++) {
        follower *state = &self->worlds.items[self->turn++ % self->worlds.count]->follower;
        collide_error error;
        if (!follower_can_catch_up(state, &self->host))
            continue;
        collide_status status = follower_prepare(state, &self->host, &error);
        if (status == COLLIDE_OK)
            readers[count++] = state;
        else if (status == COLLIDE_UNREACHABLE)
            lose_stream(self, &error);
        else
            report_unreadable(self, state, &error);
    }
    return count;
}

/* Gives some worlds a page of their logs. False if none needed one. Nothing is sent while it waits
 * for the daemon, so what is queued gets as much time again before the next. */
static bool catch_up(publisher *self)
{
    int64_t started_ms = clock_ms();
    if (self->hold.unreachable.since_ms ||
        (self->host.queued_bytes > 0 && started_ms < self->catch_up_due_ms))
        return false;
    follower *readers[WORLDS_AHEAD];
    size_t count = prepare_readers(self, readers);
    collide_status status = COLLIDE_OK;
    for (size_t i = 0; i < count && self->is_stream_ready && status != COLLIDE_UNREACHABLE; i++) {
        collide_error error;
        status = follower_catch_up(readers[i], &self->host, &error);
        if (status == COLLIDE_UNREACHABLE)
            self->exchange_due_ms = 0;
        else if (status != COLLIDE_OK && !world_has_changed(status))
            report_unreadable(self, readers[i], &error);
        send_next(self, readers[i]);
    }
    hold_forget_ahead(&self->hold);
    int64_t taken_ms = clock_ms() - started_ms;
    self->catch_up_due_ms =
        deadline_after(taken_ms < EXCHANGE_MS ? (int32_t)taken_ms : EXCHANGE_MS);
    return count > 0;
}

static void wait_for_work(publisher *self)
{
    int64_t wait_ms = self->exchange_due_ms - clock_ms();
    zmq_pollitem_t items[] = {{.fd = jetstream_descriptor(self->host.stream), .events = ZMQ_POLLIN},
                              {.socket = self->topics, .events = ZMQ_POLLIN}};
    if (wait_ms > 0)
        zmq_poll(items, self->topics ? 2 : 1,
                 wait_ms < LONGEST_POLL_MS ? wait_ms : LONGEST_POLL_MS);
}

static void run(publisher *self)
{
    for (relay_phase phase = RELAY_RUNNING; phase != RELAY_QUITTING; phase = self->relay->phase) {
        if (phase == RELAY_DRAINING && self->exchange_due_ms > self->exchanged_ms + RETRY_MS)
            self->exchange_due_ms = 0;
        if (clock_ms() >= self->exchange_due_ms)
            exchange(self);
        if (self->is_drained && (self->is_stream_ready || !self->relay->options->once))
            return;
        if (!self->is_stream_ready) {
            relay_pause(self->relay, self->unreachable.since_ms ? RETRY_MS : 0);
            prepare_stream(self);
        }
        take_receipts(self);
        read_topics(self);
        if (!catch_up(self))
            wait_for_work(self);
    }
}

void publisher_run(relay *host)
{
    publisher self = {host, .host = {&self.hold, .json = host->options->nats.json}};
    collide_error error;
    hold_init(&self.hold, host, "nats");
    if (jetstream_create(&host->options->nats, &self.host.stream, &error) == COLLIDE_OK) {
        relay_log("info", "publishing to NATS, under the hold %s", self.hold.name);
        run(&self);
    } else {
        relay_quit(host, &error);
    }
    for (size_t i = 0; i < self.worlds.count; i++)
        forget(&self, self.worlds.items[i]);
    if (self.topics)
        zmq_close(self.topics);
    jetstream_destroy(self.host.stream);
    backlog_clear(&self.entries);
    array_free(&self.entries);
    array_free(&self.worlds);
    hold_free(&self.hold);
}
