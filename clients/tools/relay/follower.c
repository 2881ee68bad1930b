#include "clients/tools/relay/follower.h"

#include "clients/c/json.h"

#include <inttypes.h>

#define PAGE_TICKS 256
/* A running world's topic has a message at least once a second. */
#define TOPIC_SILENCE_MS 1500
/* Past these, ticks are left in the log. The log is read only while there is room to spare, so that
 * the ticks which come meanwhile fit behind its page. */
#define QUEUE_BYTES (8 << 20)
#define ALL_QUEUES_BYTES (64 << 20)
#define LOW_QUEUE_BYTES (64 << 10)

static void clear_queue(follower *self, follower_host *host)
{
    host->queued_bytes -= self->queue.bytes;
    outbox_clear(&self->queue);
}

void follower_free(follower *self, follower_host *host)
{
    clear_queue(self, host);
    json_decref(self->entry.labels);
}

void follower_start_again(follower *self, follower_host *host)
{
    clear_queue(self, host);
    self->knows_stream = self->has_read_note = false;
    self->needs_log = true;
    self->ticket = self->epoch = self->loaded_epoch = 0;
}

void follower_update(follower *self, backlog_entry *entry, bool can_wait)
{
    json_t *labels = self->entry.labels;
    if (entry->labels)
        json_decref(labels);
    self->entry = *entry;
    self->entry.labels = entry->labels ? entry->labels : labels;
    entry->labels = NULL;
    const world_progress *latest = &entry->latest, *read = &self->read_note.delivered;
    bool topic_will_tell = can_wait && clock_ms() < self->heard_ms + TOPIC_SILENCE_MS;
    self->needs_log |= !self->epoch || latest->finished || latest->dropped ||
                       latest->labels_hash != read->labels_hash ||
                       (latest->position.tick > read->position.tick && !topic_will_tell) ||
                       position_branch(&latest->position) != position_branch(&read->position) ||
                       !entry->is_loaded || !entry->has_delivered;
}

/* ---- What the hold is told ---- */

static void take_note(follower *self, world_progress delivered, uint64_t time_ms)
{
    uint64_t gap_ticks = self->has_note ? self->note.gap_ticks : 0;
    self->note = note_of(&self->entry, delivered);
    self->note.time_ms = time_ms;
    self->note.gap_ticks = gap_ticks;
    self->has_note = true;
    /* A backlog lists no world that is level, so it would not bring the entry up to date. */
    self->entry.delivered = delivered;
    self->entry.has_delivered = true;
}

static void note_if_all_is_sent(follower *self)
{
    if (self->queue.first || !self->has_read_note)
        return;
    take_note(self, self->read_note.delivered, self->read_note.time_ms);
    self->has_read_note = false;
}

static void note_read(follower *self, world_progress read, uint64_t time_ms)
{
    self->read_note = (progress_note){.delivered = read, .time_ms = time_ms};
    self->has_read_note = true;
    note_if_all_is_sent(self);
}

/* ---- Sending ---- */

collide_status follower_send(follower *self, follower_host *host, collide_error *error)
{
    const outgoing *next = self->queue.first;
    if (self->ticket || !next)
        return COLLIDE_OK;
    return jetstream_publish(
        host->stream, &self->entry.uid, &next->mark, (wire_bytes){next->bytes, next->size},
        self->sequences[next->mark.event ? SUBJECT_WORLD : SUBJECT_CHANGES], &self->ticket, error);
}

void follower_confirm(follower *self, follower_host *host, uint64_t sequence)
{
    const outgoing *sent = self->queue.first;
    self->sequences[sent->mark.event ? SUBJECT_WORLD : SUBJECT_CHANGES] = sequence;
    if (sent->mark.entries == 0)
        take_note(self, (world_progress){.position = sent->mark.position}, sent->time_ms);
    self->note.gap_ticks += sent->gap_ticks;
    self->ticket = 0;
    host->queued_bytes -= self->queue.bytes;
    outbox_pop(&self->queue);
    host->queued_bytes += self->queue.bytes;
    note_if_all_is_sent(self);
}

/* ---- Queueing ---- */

static payload_form form_of(const follower *self, const follower_host *host)
{
    return (payload_form){host->json, host->facts.max_payload_bytes, self->entry.world,
                          self->entry.uid, self->epoch};
}

static collide_status queue_event(follower *self, follower_host *host, world_event event,
                                  store_position position, collide_error *error)
{
    payload_form form = form_of(self, host);
    self->is_final =
        event == EVENT_FINISHED || (event != EVENT_OPENED && self->entry.latest.finished);
    message_mark mark = {position, .event = event, .is_final = self->is_final};
    size_t bytes = self->queue.bytes;
    uint64_t from = self->read.position.tick + (self->read.entries == 0);
    TRY(outbox_add_event(&self->queue, &form, &mark, from, self->entry.labels, error));
    host->queued_bytes += self->queue.bytes - bytes;
    self->read = mark;
    self->is_opened = true;
    if (event == EVENT_GAP)
        relay_log("warn",
                  "gap: ticks %" PRIu64 " to %" PRIu64 " of %s (%s) were removed before they were"
                  " published",
                  from, position.tick, form.world, form.uid.text);
    if (event == EVENT_UNDONE)
        relay_log("info",
                  "%s (%s) has gone on from tick %" PRIu64 ", so the stream's later ticks"
                  " are undone",
                  form.world, form.uid.text, position.tick);
    return COLLIDE_OK;
}

static collide_status queue_tick(follower *self, follower_host *host, const wire_value *tick,
                                 store_position position, uint64_t time_ms, collide_error *error)
{
    collide_status status = COLLIDE_OK;
    if (tick_has_changes(tick)) {
        payload_form form = form_of(self, host);
        message_mark sent = self->read.entries ? self->read : (message_mark){.position = position};
        size_t bytes = self->queue.bytes;
        status = outbox_add_tick(&self->queue, &form, tick, sent, self->prev, time_ms, error);
        host->queued_bytes += self->queue.bytes - bytes;
        self->prev = position.tick;
    }
    self->read = (message_mark){.position = position};
    return status;
}

void follower_hear(follower *self, follower_host *host, const wire_value *message)
{
    uint64_t tick = reply_whole(message, "tick");
    store_position position = self->read.position;
    bool is_known = self->epoch && reply_hash(message, "epoch") == self->epoch;
    if (self->is_superseded || (is_known && tick <= position.tick))
        return;
    /* A world's first message since it was loaded has no `prev`. So any other is of the same branch
     * as the tick before. */
    if (!is_known || position.tick == 0 || reply_whole(message, "prev") != position.tick ||
        self->read.entries > 0 || self->queue.bytes > QUEUE_BYTES ||
        host->queued_bytes > ALL_QUEUES_BYTES) {
        self->needs_log = true;
        return;
    }
    position.tick = tick;
    self->heard_ms = clock_ms();
    uint64_t now_ms = wall_ms();
    if (queue_tick(self, host, message, position, now_ms, NULL) != COLLIDE_OK)
        follower_start_again(self, host);
    else
        note_read(self,
                  (world_progress){position, .labels_hash = self->read_note.delivered.labels_hash},
                  now_ms);
}

/* ---- Where the stream stands ---- */

static bool is_the_end(const message_mark *mark)
{
    return mark->is_final && mark->event >= EVENT_FINISHED;
}

static collide_status read_stream(follower *self, follower_host *host, collide_error *error)
{
    message_mark last[SUBJECT_KINDS];
    for (subject_kind kind = 0; kind < SUBJECT_KINDS; kind++)
        TRY(jetstream_read_last(host->stream, &self->entry.uid, kind, &self->sequences[kind],
                                &last[kind], error));
    const message_mark *changes = &last[SUBJECT_CHANGES], *event = &last[SUBJECT_WORLD];
    /* The drop of a copy that was left behind says nothing of the match that went on. */
    bool is_stale = event->event == EVENT_DROPPED &&
                    position_branch(&event->position) < position_branch(&changes->position);
    bool is_later = self->sequences[SUBJECT_WORLD] > self->sequences[SUBJECT_CHANGES];
    self->is_final = event->is_final;
    self->read = (is_later && !is_stale) || is_the_end(event) ? *event : *changes;
    self->prev = changes->position.tick;
    self->is_opened = self->sequences[SUBJECT_WORLD] || self->sequences[SUBJECT_CHANGES];
    if (!self->is_opened && self->entry.has_delivered && host->facts.has_lost_messages) {
        const world_progress *held = &self->entry.delivered;
        self->read = (message_mark){held->position, .event = held->finished ? EVENT_FINISHED : 0,
                                    .is_final = held->finished};
        self->is_opened = true;
    }
    self->knows_stream = true;
    return COLLIDE_OK;
}

/* The stream has no message for a quiet tick, so the hold may know of later ones that are done. */
static bool skip_quiet_ticks(follower *self)
{
    const store_position *held = &self->entry.delivered.position, *read = &self->read.position;
    if (held->tick <= read->tick || self->read.entries > 0 || self->read.event == EVENT_UNDONE ||
        position_first_lacking(read, held) <= read->tick)
        return false;
    self->read = (message_mark){.position = *held};
    return true;
}

/* The stream has all of this daemon's ticks and more, or a later history. */
static void stand_aside(follower *self, follower_host *host, world_progress latest)
{
    follower_start_again(self, host);
    self->needs_log = false;
    note_read(self, latest, wall_ms());
}

/* ---- Catching up ---- */

static collide_status tell_of_drop(follower *self, follower_host *host, collide_error *error)
{
    const world_progress *last = &self->entry.latest;
    bool was_told = self->read.event == EVENT_DROPPED;
    bool was_finished = is_the_end(&self->read);
    if (!self->is_opened)
        TRY(queue_event(self, host, EVENT_OPENED, (store_position){0}, error));
    if (!was_finished)
        skip_quiet_ticks(self);
    const store_position *read = &self->read.position;
    uint64_t lacking = position_first_lacking(read, &last->position);
    bool is_rival = ((self->is_final || was_finished) && !last->finished) ||
                    (was_finished && !position_equal(read, &last->position));
    if (was_told || is_rival || position_branch(read) > position_branch(&last->position) ||
        (position_branch(read) == position_branch(&last->position) &&
         read->tick > last->position.tick)) {
        self->needs_log = false;
        note_read(self, *last, 0);
        return COLLIDE_OK;
    }
    if (lacking <= read->tick)
        TRY(queue_event(self, host, EVENT_UNDONE, position_at(read, lacking - 1), error));
    if (lacking <= last->position.tick || self->read.entries > 0)
        TRY(queue_event(self, host, EVENT_GAP, last->position, error));
    if (last->finished && !was_finished)
        TRY(queue_event(self, host, EVENT_FINISHED, self->read.position, error));
    TRY(queue_event(self, host, EVENT_DROPPED, self->read.position, error));
    self->needs_log = false;
    note_read(self, *last, 0);
    return COLLIDE_OK;
}

/* With a `from` of 0, the daemon picks the first tick. */
static void write_ticks_request(wire_buffer *body, const follower *self, uint64_t from)
{
    wire_map fields = hold_request(body, "ticks", &self->entry);
    if (from > 0)
        wire_put_uint(wire_key(&fields, "from"), from);
    wire_put_uint(wire_key(&fields, "limit"), PAGE_TICKS);
    put_want(wire_key(&fields, "want"),
             topic_form(&(topic){.stream = TOPIC_CHANGES}).want | WANT_TIME_MS);
}

static collide_status ask_ticks(follower *self, follower_host *host, const log_answer *log,
                                uint64_t from, const wire_value **answer, collide_error *error)
{
    wire_buffer body = {0};
    /* Any first tick of a pruned log that we named might go on the way. */
    write_ticks_request(&body, self, from >= log->first_tick ? from : 0);
    TRY(hold_ask(host->hold, &body, tick_depth(host->json, 2), answer, error));
    if (reply_hash(*answer, "epoch") != log->epoch)
        return refuse(error, COLLIDE_CONFLICT, "the world has changed");
    return COLLIDE_OK;
}

static collide_status read_ticks(follower *self, follower_host *host, const log_answer *log,
                                 uint64_t from, uint64_t *time_ms, collide_error *error)
{
    /* A state that was rescued without its history has no ticks. */
    if (log->first_tick > log->latest.position.tick)
        return queue_event(self, host, EVENT_GAP, log->latest.position, error);
    const wire_value *answer;
    wire_values ticks = {0};
    TRY(ask_ticks(self, host, log, from, &answer, error));
    TRY(wire_read_list(wire_get(answer, "ticks"), &ticks, error));
    uint64_t first = reply_whole(answer, "from");
    if (first > log->branch_end.tick)
        return refuse(error, COLLIDE_NOT_RECORDED, "its log was pruned meanwhile");
    if (first > from)
        TRY(queue_event(self, host, EVENT_GAP, position_at(&log->branch_end, first - 1), error));
    for (size_t i = 0; i < ticks.count; i++) {
        const wire_value *tick = &ticks.items[i];
        uint64_t number = reply_whole(tick, "tick");
        if (number > log->branch_end.tick)
            break;
        *time_ms = reply_whole(tick, "time_ms");
        TRY(queue_tick(self, host, tick, position_at(&log->branch_end, number), *time_ms, error));
    }
    return COLLIDE_OK;
}

/* The stream has ticks that the daemon has not. They are undone only once the daemon's match has
 * gone on or ended, since a copy that was fetched to be looked at is merely behind. */
static bool gives_way(follower *self, const log_answer *log)
{
    const store_position *ours = &log->latest.position;
    bool has_gone_on = ours->tick > log->shared.tick;
    if (has_gone_on && log->latest.finished)
        return false;
    if (position_branch(&self->read.position) > position_branch(ours)) {
        if ((has_gone_on || log->latest.finished) && !self->is_superseded)
            relay_log("warn",
                      "%s (%s) has gone on from tick %" PRIu64 " in a later history, so"
                      " this one is not published",
                      self->entry.world, self->entry.uid.text, log->shared.tick);
        self->is_superseded = has_gone_on;
        return true;
    }
    return !has_gone_on && !log->latest.finished;
}

/* The match is finished in the stream, or a relay is on its way to saying so. */
static void say_no_more(follower *self, const log_answer *log)
{
    if (log->latest.position.tick > log->shared.tick && !self->is_superseded)
        relay_log("warn",
                  "%s (%s) was finished in another history, which stands, so this one is not"
                  " published",
                  self->entry.world, self->entry.uid.text);
    self->is_superseded = log->latest.position.tick > log->shared.tick;
    self->needs_log = false;
    self->epoch = 0;
    note_read(self, log->latest, wall_ms());
}

/* The position of the last tick that the stream has whole. */
static store_position last_whole_tick(const follower *self)
{
    const store_position *read = &self->read.position;
    return self->read.entries ? position_at(read, read->tick - 1) : *read;
}

static collide_status read_log(follower *self, follower_host *host, collide_error *error)
{
    log_answer log;
    TRY(hold_read_log(host->hold, &self->entry, &self->read.position, false, &log, error));
    json_decref(self->entry.labels);
    self->entry.labels = wire_to_json(log.labels);
    self->entry.latest.finished = log.latest.finished;
    /* While the daemon was away, the match may have been finished elsewhere. */
    if (self->loaded_epoch && self->loaded_epoch != log.epoch && !self->queue.first) {
        follower_start_again(self, host);
        return COLLIDE_OK;
    }
    self->loaded_epoch = self->loaded_epoch ? self->loaded_epoch : log.epoch;
    if (is_the_end(&self->read) || (self->is_final && !log.latest.finished)) {
        say_no_more(self, &log);
        return COLLIDE_OK;
    }
    if (!self->is_opened)
        TRY(queue_event(self, host, EVENT_OPENED, log.shared, error));
    if (log.shared.tick < self->read.position.tick) {
        if (gives_way(self, &log)) {
            stand_aside(self, host, log.latest);
            return COLLIDE_OK;
        }
        TRY(queue_event(self, host, EVENT_UNDONE, log.shared, error));
    }
    self->is_superseded = false;

    store_position after = last_whole_tick(self);
    if (after.tick + 1 < log.first_tick && skip_quiet_ticks(self))
        return COLLIDE_OK;
    if (self->read.entries > 0)
        TRY(hold_read_log(host->hold, &self->entry, &after, false, &log, error));
    uint64_t time_ms = 0, from = (after.tick > log.shared.tick ? after.tick : log.shared.tick) + 1;
    self->epoch = log.epoch;
    if (from <= log.latest.position.tick)
        TRY(read_ticks(self, host, &log, from, &time_ms, error));
    if (self->read.entries > 0)
        return COLLIDE_OK;

    self->needs_log = self->read.position.tick < log.latest.position.tick;
    if (!self->needs_log && log.latest.finished)
        TRY(queue_event(self, host, EVENT_FINISHED, log.latest.position, error));
    world_progress read = {self->read.position, .labels_hash = log.latest.labels_hash};
    note_read(self, self->needs_log ? read : log.latest, time_ms);
    return COLLIDE_OK;
}

bool follower_can_catch_up(const follower *self, const follower_host *host)
{
    return self->needs_log && self->queue.bytes < LOW_QUEUE_BYTES &&
           host->queued_bytes < ALL_QUEUES_BYTES / 2;
}

collide_status follower_prepare(follower *self, follower_host *host, collide_error *error)
{
    if (!self->knows_stream)
        TRY(read_stream(self, host, error));
    if (self->entry.latest.dropped)
        return COLLIDE_OK;
    hold_read_log_ahead(host->hold, &self->entry, &self->read.position, false);
    if (self->entry.latest.position.tick > self->read.position.tick) {
        wire_buffer body = {0};
        write_ticks_request(&body, self, self->read.position.tick + 1);
        hold_ask_ahead(host->hold, &body);
    }
    return COLLIDE_OK;
}

collide_status follower_catch_up(follower *self, follower_host *host, collide_error *error)
{
    collide_status status =
        (self->entry.latest.dropped ? tell_of_drop : read_log)(self, host, error);
    /* A tick may be half queued. Otherwise what is queued stands, whatever became of the world. */
    if (status == COLLIDE_LIMIT)
        follower_start_again(self, host);
    if (status != COLLIDE_OK) {
        self->needs_log = false; /* until the next backlog lists it */
        self->epoch = 0;
    }
    return status;
}
