#include "clients/c/subscriber.h"

#include <inttypes.h>
#include <stdio.h>

#define DEFAULT_QUEUE_LIMIT 1000
#define SILENCE_MS 200
#define PAGE_TICKS 256

/* What one call of subscriber_next() has found so far. */
typedef struct delivery {
    collide_message message;
    const wire_value *fields;
} delivery;

static void remember(collide_subscriber *s, uint64_t tick, uint64_t hash)
{
    s->newest = (s->newest + 1) % REMEMBERED_TICKS;
    s->recent[s->newest] = (tick_hash){tick, hash};
    s->remembered += s->remembered < REMEMBERED_TICKS;
}

static void forget_newest(collide_subscriber *s)
{
    if (!s->ticks_were_undone)
        s->tick_before_check = s->tick;
    s->tick = s->recent[s->newest].tick - 1;
    s->ticks_were_undone = true;
    s->newest = (s->newest + REMEMBERED_TICKS - 1) % REMEMBERED_TICKS;
    s->remembered--;
}

static void deliver_tick(collide_subscriber *s, const wire_value *fields, delivery *found)
{
    s->tick = reply_whole(fields, "tick");
    remember(s, s->tick, reply_hash(fields, "hash"));
    *found = (delivery){{.type = COLLIDE_MESSAGE_TICK, .tick = s->tick}, fields};
}

/* ---- Questions for the log ---- */

static void ticks_request(const collide_subscriber *s, wire_buffer *body)
{
    report_form form = topic_form(&s->subject);
    wire_map fields = begin_request(body, "ticks", s->subject.world);
    if (s->tick + 1 < s->log.first) {
        /* The daemon picks the first tick, as any that we named might be pruned on the way. */
        wire_put_uint(wire_key(&fields, "limit"), s->page_ticks);
    } else {
        wire_put_uint(wire_key(&fields, "from"), s->tick + 1);
        wire_put_uint(wire_key(&fields, "to"), s->asked_to);
    }
    put_want(wire_key(&fields, "want"), form.want);
    if (form.filter.type == FILTER_PAIR)
        wire_put_hash(wire_key(&fields, "pair"), form.filter.value);
    else if (form.filter.type != FILTER_NONE)
        wire_put_uint(wire_key(&fields, form.filter.type == FILTER_BODY ? "body" : "layer"),
                      form.filter.value);
}

static collide_status ask(collide_subscriber *s, question what, collide_error *error)
{
    frame_release(s->asked.body);
    s->asked.body = frame_create();
    if (!s->asked.body)
        return out_of_memory(error);
    wire_buffer *body = &s->asked.body->bytes;
    if (what == ASK_EXTENT)
        extent_request(body, s->subject.world);
    else if (what == ASK_HASH)
        hash_request(body, s->subject.world, s->recent[s->newest].tick);
    else
        ticks_request(s, body);
    if (body->failed)
        return out_of_memory(error);
    s->out = what;
    request_post(&s->client->link, &s->asked);
    return COLLIDE_OK;
}

/* Asks for what follows `tick`. */
static collide_status fill(collide_subscriber *s, uint64_t up_to, collide_error *error)
{
    s->asked_to = up_to - s->tick > s->page_ticks ? s->tick + s->page_ticks : up_to;
    return ask(s, ASK_TICKS, error);
}

static void finish_check(collide_subscriber *s, delivery *found)
{
    if (s->remembered)
        s->tick = s->recent[s->newest].tick;
    else if (s->ticks_were_undone && s->tick > s->log.inherited)
        s->tick = s->log.inherited;
    if (s->ticks_were_undone)
        found->message = (collide_message){.type = COLLIDE_MESSAGE_UNDONE, .tick = s->tick};
    s->checking = s->ticks_were_undone = false;
}

/* Goes back through the remembered ticks to the newest that still stands. */
static collide_status check(collide_subscriber *s, delivery *found, collide_error *error)
{
    while (s->remembered && s->recent[s->newest].tick > s->log.inherited)
        forget_newest(s);
    uint64_t tick = s->remembered ? s->recent[s->newest].tick : 0;
    if (tick > 0 && tick >= s->log.first)
        return ask(s, ASK_HASH, error);
    finish_check(s, found);
    return COLLIDE_OK;
}

/* None of the ticks delivered belong to the world that has the name now. */
static void start_again(collide_subscriber *s, delivery *found)
{
    if (collide_subscriber_tick(s) > 0)
        found->message = (collide_message){.type = COLLIDE_MESSAGE_UNDONE};
    s->tick = s->remembered = 0;
    s->checking = s->ticks_were_undone = false;
}

static void take_extent(collide_subscriber *s, const wire_value *answer, delivery *found)
{
    log_extent log = extent_of(answer);
    s->checking |= !same_origin(&log.origin, &s->log.origin);
    if (!same_world(&log.origin, &s->log.origin) && !s->subject.replay)
        start_again(s, found);
    s->log = log;
    s->in_doubt = false;
    if (s->live_is_new) {
        /* It came before this answer, so if their origins differ, its is the older. */
        reply_origin origin = origin_of(&s->live.document.root);
        if (!same_origin(&origin, &log.origin))
            s->former = origin;
    }
}

static void take_page(collide_subscriber *s, const wire_value *answer, delivery *found)
{
    uint64_t from = reply_whole(answer, "from");
    if (from > s->tick + 1) {
        found->message = (collide_message){
            .type = COLLIDE_MESSAGE_PRUNED, .since = s->tick + 1, .tick = from - 1};
        s->tick = from - 1;
    }
    s->log.first = from < s->log.first ? from : s->log.first;
    s->page_end = reply_whole(answer, "to");
    s->page = reply_list(answer, "ticks");
    for (; s->page.count && reply_whole(s->page.items, "tick") <= s->tick; s->page.count--)
        s->page.items++;
    if (wire_get(answer, "next")) {
        /* It covers no more than it shows, which under a filter may be nothing: ask for less. */
        const wire_value *last = s->page.count ? &s->page.items[s->page.count - 1] : NULL;
        s->page_end = last ? reply_whole(last, "tick") : s->tick;
        s->page_ticks = (s->page_ticks + 1) / 2;
    } else if (s->page_ticks < PAGE_TICKS) {
        s->page_ticks++;
    }
    s->filled += s->page_end > s->tick ? s->page_end - s->tick : 0;
}

static collide_status take_answer(collide_subscriber *s, delivery *found, collide_error *error)
{
    question what = s->out;
    s->out = ASK_NOTHING;
    collide_status status = COLLIDE_BUSY;
    if (s->asked.state == REQUEST_ANSWERED)
        status = request_take(&s->asked, &s->answer, error);
    const wire_value *answer = &s->answer.document.root;
    if (status == COLLIDE_OK && what == ASK_EXTENT) {
        take_extent(s, answer, found);
        s->extent_due_ms = deadline_after(SILENCE_MS);
        return COLLIDE_OK;
    }
    reply_origin origin = origin_of(answer);
    if (status != COLLIDE_OK || !same_origin(&origin, &s->log.origin)) {
        /* Ticks being pruned will not wait. Anything else gets time to pass. */
        s->extent_due_ms = deadline_after(status == COLLIDE_NOT_RECORDED ? 0 : SILENCE_MS);
        s->in_doubt = true;
        bool passing =
            status == COLLIDE_BUSY || status == COLLIDE_NO_WORLD || status == COLLIDE_NOT_RECORDED;
        return passing ? COLLIDE_OK : status;
    }
    if (what == ASK_TICKS)
        take_page(s, answer, found);
    else if (hash_of(answer) == s->recent[s->newest].hash)
        finish_check(s, found);
    else
        forget_newest(s);
    return COLLIDE_OK;
}

/* ---- The live stream ---- */

static collide_status open_stream(collide_subscriber *s, collide_error *error)
{
    collide_client *client = s->client;
    char name[TOPIC_NAME_SIZE];
    void *socket = NULL;
    collide_status status =
        connection_socket(&client->link, ZMQ_SUB, client->publish, s->queue_limit, &socket, error);
    if (status == COLLIDE_OK &&
        zmq_setsockopt(socket, ZMQ_SUBSCRIBE, name, topic_format(&s->subject, name)) != 0)
        status = refuse(error, COLLIDE_LIMIT, "cannot subscribe: %s", zmq_strerror(zmq_errno()));
    if (status == COLLIDE_OK) {
        s->socket = socket;
        s->forks = fork_count();
    } else if (socket) {
        zmq_close(socket);
    }
    return status;
}

static collide_status receive_live(collide_subscriber *s, collide_error *error)
{
    zmq_msg_t name, message;
    zmq_msg_init(&name);
    zmq_msg_init(&message);
    collide_status status = COLLIDE_OK;
    if (socket_receive(s->socket, &name, &message, ZMQ_DONTWAIT)) {
        status = reply_parse(&s->live, &message, error);
        s->live_is_new = status == COLLIDE_OK;
    }
    zmq_msg_close(&name);
    zmq_msg_close(&message);
    return status;
}

static collide_status use_live(collide_subscriber *s, delivery *found, collide_error *error)
{
    const wire_value *fields = &s->live.document.root;
    uint64_t tick = reply_whole(fields, "tick");
    reply_origin origin = origin_of(fields);
    if (s->subject.replay) {
        /* Each replay is a sequence of its own, which may start anywhere. */
        if (!wire_get(fields, "prev") || tick <= s->tick || !s->remembered)
            s->tick = tick - 1;
    } else if (!same_origin(&origin, &s->log.origin)) {
        s->live_is_new = !same_origin(&origin, &s->former);
        s->in_doubt = s->live_is_new;
        s->extent_due_ms = clock_ms();
        return COLLIDE_OK;
    }
    uint64_t before = wire_get(fields, "prev") ? reply_whole(fields, "prev") : tick - 1;
    if (tick > s->tick && before > s->tick)
        return fill(s, before, error);
    if (tick > s->tick)
        deliver_tick(s, fields, found);
    s->live_is_new = false;
    s->extent_due_ms = deadline_after(SILENCE_MS);
    return COLLIDE_OK;
}

/* Does the one most urgent thing. `stuck` says that there was nothing to do but wait. */
static collide_status advance(collide_subscriber *s, delivery *found, bool *stuck,
                              collide_error *error)
{
    if (s->out != ASK_NOTHING) {
        *stuck = request_is_out(&s->asked);
        return *stuck ? COLLIDE_OK : take_answer(s, found, error);
    }
    if (s->page.count) {
        s->page.count--;
        deliver_tick(s, s->page.items++, found);
        return COLLIDE_OK;
    }
    s->tick = s->page_end > s->tick ? s->page_end : s->tick;
    s->page_end = 0;

    if (!s->in_doubt) {
        if (s->checking)
            return check(s, found, error);
        if (!s->live_is_new)
            TRY(receive_live(s, error));
        if (s->live_is_new)
            return use_live(s, found, error);
        if (s->tick < s->log.last && !s->subject.replay)
            return fill(s, s->log.last, error);
        if ((s->has_all = s->log.is_finished && !s->subject.replay))
            return COLLIDE_OK;
    }
    *stuck = clock_ms() < s->extent_due_ms;
    return *stuck ? COLLIDE_OK : ask(s, ASK_EXTENT, error);
}

collide_status subscriber_next(collide_subscriber *s, int64_t deadline_ms, collide_message *message,
                               const wire_value **fields, collide_error *error)
{
    delivery found = {0};
    *message = found.message;
    if (s->forks != fork_count())
        TRY(open_stream(s, error));
    for (bool looked = false; found.message.type == COLLIDE_MESSAGE_NONE && !s->has_all;) {
        bool stuck = false;
        TRY(advance(s, &found, &stuck, error));
        if (!stuck)
            continue;
        if (looked && clock_ms() >= deadline_ms)
            break;
        bool asking = s->out != ASK_NOTHING;
        int64_t until_ms =
            asking || deadline_ms < s->extent_due_ms ? deadline_ms : s->extent_due_ms;
        TRY(connection_poll(&s->client->link, asking || s->in_doubt ? NULL : s->socket, until_ms,
                            error));
        looked = true;
    }
    *message = found.message;
    *fields = found.fields;
    return COLLIDE_OK;
}

/* ---- Joining and leaving ---- */

collide_status read_topic(topic *subject, const char *world, const char *stream,
                          collide_error *error)
{
    TRY(check_world_name(world, error));
    char name[TOPIC_NAME_SIZE];
    int length = snprintf(name, sizeof name, "%s/%s/", world, stream);
    if ((size_t)length >= sizeof name || !topic_parse(name, (size_t)length, subject) ||
        subject->packed)
        return refuse(
            error, COLLIDE_INVALID,
            "the topic must be contacts, changes, bodies, ground, exact, body/ID, pair/HASH or "
            "layer/BIT, got \"%s\"",
            stream);
    return COLLIDE_OK;
}

static collide_status join(collide_subscriber *s, const char *world,
                           const collide_subscribe_options *options, collide_error *error)
{
    collide_client *client = s->client;
    TRY(read_topic(&s->subject, world, options->topic ? options->topic : "contacts", error));
    s->subject.replay = options->replay;
    uint32_t limit = options->queue_limit ? options->queue_limit : DEFAULT_QUEUE_LIMIT;
    s->queue_limit = limit > INT32_MAX ? INT32_MAX : (int)limit;
    TRY(open_stream(s, error));

    TRY(ask_extent(client, world, &s->log, error));
    if (options->from && options->from < s->log.first)
        return refuse(error, COLLIDE_NOT_RECORDED,
                      "tick %" PRIu64 " has been pruned; the log of %s starts at tick %" PRIu64,
                      options->from, world, s->log.first);
    s->tick = options->from ? options->from - 1 : s->log.last;
    s->extent_due_ms = deadline_after(SILENCE_MS);
    uint64_t hash;
    if (!options->replay && s->tick <= s->log.last &&
        ask_hash(client, world, s->tick, &hash, NULL) == COLLIDE_OK)
        remember(s, s->tick, hash);
    return COLLIDE_OK;
}

collide_status collide_subscribe(collide_client *client, const char *world,
                                 const collide_subscribe_options *options,
                                 collide_subscriber **subscriber, collide_error *error)
{
    static const collide_subscribe_options defaults = {0};
    *subscriber = NULL;
    collide_subscriber *s = calloc(1, sizeof *s);
    if (!s)
        return out_of_memory(error);
    s->client = client;
    s->page_ticks = PAGE_TICKS;
    list_append(&client->subscribers, &s->link);
    collide_status status = join(s, world, options ? options : &defaults, error);
    if (status == COLLIDE_OK)
        *subscriber = s;
    else
        collide_unsubscribe(s);
    return status;
}

void collide_unsubscribe(collide_subscriber *s)
{
    if (!s)
        return;
    list_remove(&s->link);
    request_cancel(&s->asked);
    frame_release(s->asked.body);
    reply_free(&s->answer);
    reply_free(&s->live);
    if (s->socket && s->forks == fork_count())
        zmq_close(s->socket);
    array_free(&s->events);
    array_free(&s->handlers);
    wire_document_free(&s->arena);
    wire_buffer_free(&s->fields);
    free(s);
}

uint64_t collide_subscriber_tick(const collide_subscriber *s)
{
    /* It goes back only with the event that says so. */
    return s->ticks_were_undone ? s->tick_before_check : s->tick;
}

const char *collide_subscriber_uid(const collide_subscriber *s)
{
    return s->log.origin.uid;
}

bool collide_subscriber_finished(const collide_subscriber *s)
{
    return s->has_all;
}

uint64_t collide_subscriber_filled(const collide_subscriber *s)
{
    return s->filled;
}
