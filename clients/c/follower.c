#include "clients/c/follower.h"

#include "clients/c/json.h"

#define QUEUE_LIMIT 1000
#define RETRY_MS 250
#define PAGE_TICKS 256
/* So that none starves the others, a read of each kind comes after this many messages at most. */
#define MESSAGES_A_READ 64

static void tell(collide_match_event *event, collide_match_event_type type, match *m)
{
    *event = (collide_match_event){.type = type,
                                   .world = m->name,
                                   .uid = m->uid,
                                   .labels = m->labels.size > 0 ? buffer_text(&m->labels) : "{}",
                                   .tick = m->tick};
}

static collide_status tell_tick(collide_follower *f, match *m, const wire_value *fields,
                                collide_match_event *event, collide_error *error)
{
    wire_put_value(&f->fields, fields);
    if (f->fields.failed || !decode_events(fields, &f->arena, &f->events))
        return out_of_memory(error);
    m->tick = reply_whole(fields, "tick");
    m->hash = reply_hash(fields, "hash");
    tell(event, COLLIDE_MATCH_TICK, m);
    event->events = (collide_events){f->events.items, f->events.count};
    event->fields = (collide_bytes){f->fields.data, f->fields.size};
    return COLLIDE_OK;
}

static void tell_end(collide_follower *f, match *m, collide_match_event_type how,
                     collide_match_event *event)
{
    if (how == COLLIDE_MATCH_FINISHED && m->finished_ms) {
        f->last_finished.time_ms = m->finished_ms;
        memcpy(f->last_finished.name, m->name, sizeof m->name);
    }
    follower_end(f, m);
    tell(event, how, m);
}

/* ---- One match's log ---- */

static wire_map match_request(wire_buffer *body, const char *op, const match *m)
{
    wire_map fields = begin_request(body, op, m->name);
    wire_put_text(wire_key(&fields, "uid"), m->uid);
    return fields;
}

static collide_status ask(collide_follower *f, wire_buffer *body, collide_error *error)
{
    return connection_ask(&f->client->link, body, true, &f->answer, error);
}

/* For a match in a new epoch: whether the last tick that was handed over still stands. */
static collide_status check_tick(collide_follower *f, const match *m, const log_extent *log,
                                 bool *stands, collide_error *error)
{
    *stands = m->tick <= log->inherited;
    if (!*stands || !m->hash || m->tick < log->first)
        return COLLIDE_OK;
    wire_buffer body = {0};
    wire_map fields = hash_request(&body, m->name, m->tick);
    wire_put_text(wire_key(&fields, "uid"), m->uid);
    TRY(ask(f, &body, error));
    *stands = hash_of(&f->answer.document.root) == m->hash;
    return COLLIDE_OK;
}

static collide_status read_page(collide_follower *f, match *m, const log_extent *log,
                                collide_match_event *event, collide_error *error)
{
    wire_buffer body = {0};
    wire_map fields = match_request(&body, "ticks", m);
    /* Otherwise the daemon picks the first tick, as any that we named might be pruned on the way.
     */
    if (m->tick + 1 >= log->first)
        wire_put_uint(wire_key(&fields, "from"), m->tick + 1);
    wire_put_uint(wire_key(&fields, "limit"), PAGE_TICKS);
    put_want(wire_key(&fields, "want"), topic_form(&f->subject).want);
    TRY(ask(f, &body, error));
    const wire_value *page = &f->answer.document.root;
    if ((m->is_in_doubt = reply_hash(page, "epoch") != m->epoch))
        return COLLIDE_OK;
    f->reading = m;
    f->page = reply_list(page, "ticks");
    if (reply_whole(page, "from") > m->tick + 1) {
        m->tick = reply_whole(page, "from") - 1;
        m->hash = 0;
        tell(event, COLLIDE_MATCH_PRUNED, m);
    }
    return COLLIDE_OK;
}

static collide_status catch_up(collide_follower *f, match *m, bool is_next_to_finish,
                               collide_match_event *event, collide_error *error)
{
    wire_buffer body = {0};
    match_request(&body, "resolve", m);
    TRY(ask(f, &body, error));
    const log_extent log = extent_of(&f->answer.document.root);
    const uint64_t epoch = reply_hash(&f->answer.document.root, "epoch");
    bool stands = true;
    if (epoch != m->epoch)
        TRY(check_tick(f, m, &log, &stands, error));
    m->epoch = epoch;
    m->last_tick = log.last;
    m->is_in_doubt = false;
    m->finished_ms = log.is_finished ? m->finished_ms : 0;
    if (!stands) {
        m->tick = m->hash = 0;
        m->final_tick = UINT64_MAX;
        tell(event, COLLIDE_MATCH_UNDONE, m);
    } else if (m->tick < log.last) {
        TRY(read_page(f, m, &log, event, error));
    } else if (log.is_finished && (is_next_to_finish || !m->is_listed)) {
        tell_end(f, m, COLLIDE_MATCH_FINISHED, event);
    }
    m->is_unreadable = false;
    return COLLIDE_OK;
}

/* Brings it forward by one event, or by one page of its log. */
static collide_status read_match(collide_follower *f, match *m, bool is_next_to_finish,
                                 collide_match_event *event, collide_error *error)
{
    if (!m->is_opened) {
        m->is_opened = true;
        tell(event, *m->uid ? COLLIDE_MATCH_OPENED : COLLIDE_MATCH_UNREADABLE, m);
        return COLLIDE_OK;
    }
    const collide_status status = catch_up(f, m, is_next_to_finish, event, error);
    if (status == COLLIDE_NOT_RECORDED) {
        m->is_in_doubt = true; /* pruned or replaced in mid-read */
    } else if (status == COLLIDE_NO_WORLD || status == COLLIDE_CONFLICT) {
        tell_end(f, m, m->tick == m->final_tick ? COLLIDE_MATCH_FINISHED : COLLIDE_MATCH_DROPPED,
                 event);
    } else if (status == COLLIDE_STORAGE) {
        /* It holds up no other match, and is tried again after the next listing. */
        m->last_tick = m->tick;
        m->finished_ms = 0;
        m->is_in_doubt = false;
        if (!m->is_unreadable)
            tell(event, COLLIDE_MATCH_UNREADABLE, m);
        m->is_unreadable = true;
    } else {
        return status;
    }
    return COLLIDE_OK;
}

/* ---- The streams ---- */

static collide_status open_streams(collide_follower *f, collide_error *error)
{
    void *socket = NULL;
    collide_status status = connection_socket(&f->client->link, ZMQ_SUB, f->client->publish,
                                              QUEUE_LIMIT, &socket, error);
    if (!status && zmq_setsockopt(socket, ZMQ_SUBSCRIBE, TOPIC_WORLDS, strlen(TOPIC_WORLDS)) != 0)
        status = refuse(error, COLLIDE_LIMIT, "cannot subscribe: %s", zmq_strerror(zmq_errno()));
    if (status) {
        if (socket)
            zmq_close(socket);
        return status;
    }
    f->socket = socket;
    f->forks = fork_count();
    for (size_t i = 0; i < f->matches.count; i++)
        f->matches.items[i]->is_subscribed = false;
    return COLLIDE_OK;
}

static collide_status use_message(collide_follower *f, wire_bytes topic_name,
                                  collide_match_event *event, collide_error *error)
{
    const wire_value *fields = &f->live.document.root;
    const uint64_t tick = reply_whole(fields, "tick");
    char uid[UID_SIZE];
    reply_text(fields, "uid", uid, sizeof uid);
    topic subject;
    const bool is_a_tick = topic_parse(topic_name.data, topic_name.size, &subject);
    if (!is_a_tick)
        reply_text(fields, "world", subject.world, sizeof subject.world);
    match *m = follower_find(f, subject.world, uid);
    if (!is_a_tick) {
        f->list_at_ms = f->rested_at_ms;
        if (m && wire_is_text(wire_get(fields, "event"), "finished"))
            m->final_tick = tick;
        return COLLIDE_OK;
    }
    if (!m || !m->is_opened)
        return COLLIDE_OK;
    m->last_tick = tick > m->last_tick ? tick : m->last_tick;
    m->is_in_doubt |= reply_hash(fields, "epoch") != m->epoch;
    if (!m->is_in_doubt && tick == m->tick + 1)
        TRY(tell_tick(f, m, fields, event, error));
    return follower_queue(f, m) ? COLLIDE_OK : out_of_memory(error);
}

static collide_status hear(collide_follower *f, bool *is_idle, collide_match_event *event,
                           collide_error *error)
{
    zmq_msg_t name, message;
    zmq_msg_init(&name);
    zmq_msg_init(&message);
    collide_status status = COLLIDE_OK;
    *is_idle = !socket_receive(f->socket, &name, &message, ZMQ_DONTWAIT);
    if (!*is_idle && !(status = reply_parse(&f->live, &message, error)))
        status =
            use_message(f, (wire_bytes){zmq_msg_data(&name), zmq_msg_size(&name)}, event, error);
    zmq_msg_close(&name);
    zmq_msg_close(&message);
    return status;
}

/* ---- All of them ---- */

static match *take_behind(collide_follower *f)
{
    while (f->next_behind < f->behind.count) {
        match *m = f->behind.items[f->next_behind++];
        m->is_queued = false;
        if (needs_reading(m))
            return m;
    }
    return NULL;
}

static match *next_to_finish(collide_follower *f)
{
    for (; f->next_ending < f->ending.count; f->next_ending++) {
        match *m = f->ending.items[f->next_ending];
        if (m->finished_ms && !m->is_over)
            return m;
    }
    return NULL;
}

/* Does the one most urgent thing. `is_idle` says that there was nothing to do but wait. */
static collide_status advance(collide_follower *f, bool *is_idle, collide_match_event *event,
                              collide_error *error)
{
    for (; f->page.count > 0; f->page.count--, f->page.items++) {
        if (reply_whole(f->page.items, "tick") > f->reading->tick)
            return tell_tick(f, f->reading, f->page.items, event, error);
    }
    if (clock_ms() >= f->list_at_ms)
        return follower_list(f, error);
    const unsigned turn = f->turn++ % (MESSAGES_A_READ + 2);
    if (turn < MESSAGES_A_READ) {
        TRY(hear(f, is_idle, event, error));
        f->turn = *is_idle ? MESSAGES_A_READ : f->turn;
        *is_idle &= f->next_behind == f->behind.count && !next_to_finish(f);
        return COLLIDE_OK;
    }
    const bool is_finishing = turn > MESSAGES_A_READ;
    match *m = is_finishing ? next_to_finish(f) : take_behind(f);
    if (!m)
        return COLLIDE_OK;
    TRY(read_match(f, m, is_finishing, event, error));
    return follower_queue(f, m) ? COLLIDE_OK : out_of_memory(error);
}

collide_status collide_follower_next(collide_follower *f, int32_t wait_ms,
                                     collide_match_event *event, collide_error *error)
{
    connection *link = &f->client->link;
    const int64_t deadline_ms = deadline_after(wait_ms);
    *event = (collide_match_event){0};
    f->events.count = 0;
    wire_document_free(&f->arena);
    wire_buffer_free(&f->fields);
    if (f->forks != fork_count())
        TRY(open_streams(f, error));
    TRY(connection_poll(link, NULL, 0, error));
    while (event->type == COLLIDE_MATCH_NOTHING) {
        bool is_idle = false;
        const collide_status status =
            link->connected ? advance(f, &is_idle, event, error) : COLLIDE_UNREACHABLE;
        const bool must_retry = status == COLLIDE_UNREACHABLE || status == COLLIDE_BUSY;
        if (status)
            f->list_at_ms = 0; /* which queues whatever was being read */
        if (status && !must_retry)
            return status;
        if (!is_idle && !must_retry)
            continue;
        if (clock_ms() >= deadline_ms)
            break;
        const int64_t until_ms = must_retry ? deadline_after(RETRY_MS) : f->list_at_ms;
        TRY(connection_poll(link, must_retry ? NULL : f->socket,
                            until_ms < deadline_ms ? until_ms : deadline_ms, error));
    }
    return COLLIDE_OK;
}

/* ---- Starting and stopping ---- */

static collide_status start(collide_follower *f, const collide_follow_options *options,
                            collide_error *error)
{
    const char *stream = options->topic ? options->topic : "changes";
    if (read_topic(&f->subject, "any", stream, NULL) || f->subject.filter.type != FILTER_NONE)
        return refuse(error, COLLIDE_INVALID,
                      "the topic must be contacts, changes, bodies, ground or exact, got \"%s\"",
                      stream);
    TRY(open_streams(f, error));
    if (options->token && *options->token)
        return follower_resume(f, options->token, error);
    if (!options->skip_finished)
        return COLLIDE_OK;
    wire_buffer body = {0};
    wire_map fields = begin_request(&body, "worlds", NULL);
    wire_put_uint(wire_key(&fields, "limit"), 1);
    TRY(ask(f, &body, error));
    f->last_finished.time_ms = reply_whole(&f->answer.document.root, "finished_through_ms") + 1;
    return COLLIDE_OK;
}

collide_status collide_follow(collide_client *client, const collide_follow_options *options,
                              collide_follower **follower, collide_error *error)
{
    collide_follower *f = *follower = calloc(1, sizeof *f);
    if (!f)
        return out_of_memory(error);
    f->client = client;
    list_append(&client->followers, &f->link);
    const collide_status status = start(f, options ? options : &(collide_follow_options){0}, error);
    if (status) {
        collide_unfollow(f);
        *follower = NULL;
    }
    return status;
}

void collide_unfollow(collide_follower *f)
{
    if (!f)
        return;
    list_remove(&f->link);
    if (f->socket && f->forks == fork_count())
        zmq_close(f->socket);
    follower_free_matches(f);
    reply_free(&f->answer);
    reply_free(&f->live);
    array_free(&f->events);
    wire_document_free(&f->arena);
    wire_buffer_free(&f->fields);
    wire_buffer_free(&f->token);
    free(f);
}
