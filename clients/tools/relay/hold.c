#include "clients/tools/relay/hold.h"

#include "clients/c/json.h"

#include <stdio.h>
#include <sys/random.h>

#define CONNECT_MS 1000
#define REACHING "reach the daemon"

void backlog_clear(backlog *entries)
{
    for (size_t i = 0; i < entries->count; i++)
        json_decref(entries->items[i].labels);
    entries->count = 0;
}

progress_note note_of(const backlog_entry *entry, world_progress delivered)
{
    progress_note note = {.uid = entry->uid, .delivered = delivered};
    memcpy(note.world, entry->world, sizeof note.world);
    return note;
}

void hold_init(hold *self, relay *host, const char *kind)
{
    const char *prefix = host->options->name;
    *self = (hold){.relay = host};
    snprintf(self->name, sizeof self->name, "%s%s%s", prefix ? prefix : "", prefix ? "." : "",
             kind);
    CHECK(getrandom(&self->owner, sizeof self->owner, 0) == sizeof self->owner);
}

void hold_forget_ahead(hold *self)
{
    for (size_t i = 0; i < READS_AHEAD; i++)
        request_discard(&self->ahead[i]);
}

void hold_free(hold *self)
{
    hold_forget_ahead(self);
    collide_disconnect(self->client);
    array_free(&self->notes);
}

/* ---- Asking ---- */

/* A connection's `impatient` takes no argument. */
static _Thread_local const relay *asker;

static bool is_quitting(void)
{
    return asker->phase == RELAY_QUITTING;
}

static collide_status reach_daemon(hold *self, collide_error *error)
{
    collide_client_options options = self->relay->options->daemon;
    options.connect_ms = CONNECT_MS;
    asker = self->relay;
    return self->client ? COLLIDE_OK : client_connect(&options, is_quitting, &self->client, error);
}

static pending_request *find_read_ahead(hold *self, const wire_buffer *body)
{
    for (pending_request *asked = self->ahead; asked < self->ahead + READS_AHEAD; asked++)
        if (asked->body && !body->failed && asked->body->bytes.size == body->size &&
            memcmp(asked->body->bytes.data, body->data, body->size) == 0)
            return asked;
    return NULL;
}

static collide_status wait_for_daemon(hold *self, collide_error *error)
{
    TRY(reach_daemon(self, error));
    connection *link = &self->client->link;
    connection_watch(link);
    if (!link->connected)
        TRY(connection_poll(link, NULL, deadline_after(CONNECT_MS), error));
    return link->connected ? COLLIDE_OK : connection_explain(link, error);
}

collide_status hold_ask(hold *self, wire_buffer *body, unsigned depth, const wire_value **answer,
                        collide_error *error)
{
    pending_request fresh = {0}, *ahead = find_read_ahead(self, body);
    pending_request *asked = ahead ? ahead : &fresh;
    asked->depth = depth;
    collide_status status = wait_for_daemon(self, error);
    if (status == COLLIDE_OK && !ahead)
        status = request_start(&self->client->link, asked, body, error);
    if (status == COLLIDE_OK) {
        parsed_reply *reply = &self->client->call_reply;
        *answer = &reply->document.root;
        status = connection_finish_asking(&self->client->link, asked, false, reply, error);
    }
    request_discard(asked);
    wire_buffer_free(body);
    return status;
}

void hold_ask_ahead(hold *self, wire_buffer *body)
{
    pending_request *asked = &self->ahead[self->asked_ahead++ % READS_AHEAD];
    request_discard(asked);
    if (self->client)
        request_start(&self->client->link, asked, body, NULL);
    wire_buffer_free(body);
}

wire_map hold_request(wire_buffer *body, const char *op, const backlog_entry *entry)
{
    char name[32];
    snprintf(name, sizeof name, "%s%s", entry->is_kept ? "dropped_" : "", op);
    wire_map fields = begin_request(body, name, entry->is_kept ? NULL : entry->world);
    if (entry->is_kept)
        wire_put_text(wire_key(&fields, "name"), entry->world);
    wire_put_text(wire_key(&fields, "uid"), entry->uid.text);
    return fields;
}

static store_position position_in(const wire_value *map, const char *key)
{
    store_position position = {0};
    wire_bytes text;
    const wire_value *value = wire_get(map, key);
    if (value && wire_as_bytes(value, &text))
        position_parse(text.data, text.size, &position);
    return position;
}

static bool is_true_in(const wire_value *map, const char *key)
{
    bool value = false;
    wire_read_bool(wire_get(map, key), &value, NULL);
    return value;
}

static world_progress progress_in(const wire_value *map, const char *position_key)
{
    return (world_progress){position_in(map, position_key), reply_hash(map, "labels_hash"),
                            is_true_in(map, "finished"), is_true_in(map, "dropped")};
}

static void write_log_request(wire_buffer *body, const backlog_entry *entry,
                              const store_position *after, bool with_slice)
{
    wire_map fields = hold_request(body, "log", entry);
    wire_put_text(wire_key(&fields, "after"), position_format(after).text);
    if (!with_slice)
        wire_put_uint(wire_key(&fields, "limit"), 0);
}

void hold_read_log_ahead(hold *self, const backlog_entry *entry, const store_position *after,
                         bool with_slice)
{
    wire_buffer body = {0};
    write_log_request(&body, entry, after, with_slice);
    hold_ask_ahead(self, &body);
}

collide_status hold_read_log(hold *self, const backlog_entry *entry, const store_position *after,
                             bool with_slice, log_answer *found, collide_error *error)
{
    wire_buffer body = {0};
    write_log_request(&body, entry, after, with_slice);
    const wire_value *answer;
    TRY(hold_ask(self, &body, 0, &answer, error));
    *found = (log_answer){
        .shared = position_in(answer, "shared"),
        .branch_end = position_in(answer, "branch_end"),
        .latest = progress_in(answer, "latest"),
        .epoch = reply_hash(answer, "epoch"),
        .first_tick = reply_whole(answer, "first_tick"),
        .started_ms = reply_whole(answer, "started_ms"),
        .finished_ms = reply_whole(answer, "finished_ms"),
        .labels = wire_get(answer, "labels"),
        .from = reply_whole(answer, "from"),
        .time_ms = reply_whole(answer, "time_ms"),
        .end = position_in(answer, "position"),
    };
    const wire_value *slice = wire_get(answer, "slice");
    if (!found->labels || found->latest.position.count == 0 ||
        (with_slice && !(slice && wire_as_bytes(slice, &found->slice))))
        return refuse(error, COLLIDE_MALFORMED, "the daemon's reply to `log` lacks a field");
    return COLLIDE_OK;
}

/* ---- The hold ---- */

static void write_note(wire_buffer *out, const progress_note *note)
{
    wire_map fields = wire_begin_map(out);
    wire_put_text(wire_key(&fields, "world"), note->world);
    wire_put_text(wire_key(&fields, "uid"), note->uid.text);
    wire_put_text(wire_key(&fields, "position"), position_format(&note->delivered.position).text);
    wire_put_hash(wire_key(&fields, "labels_hash"), note->delivered.labels_hash);
    wire_put_bool(wire_key(&fields, "finished"), note->delivered.finished);
    wire_put_bool(wire_key(&fields, "dropped"), note->delivered.dropped);
    wire_put_uint(wire_key(&fields, "time_ms"), note->time_ms);
    wire_put_uint(wire_key(&fields, "gap_ticks"), note->gap_ticks);
}

static collide_status read_backlog(const wire_value *answer, backlog *entries, collide_error *error)
{
    wire_values listed = {0};
    TRY(wire_read_list(wire_get(answer, "backlog"), &listed, error));
    backlog_clear(entries);
    if (!array_reserve(entries, listed.count))
        return out_of_memory(error);
    for (const wire_value *fields = listed.items; entries->count < listed.count; fields++) {
        const wire_value *delivered = wire_get(fields, "delivered");
        const wire_value *labels = wire_get(fields, "labels");
        backlog_entry *entry = &entries->items[entries->count++];
        *entry = (backlog_entry){
            .latest = progress_in(fields, "position"),
            .delivered = progress_in(delivered, "position"),
            .has_delivered = delivered != NULL,
            .is_loaded = is_true_in(fields, "loaded"),
            .is_kept = is_true_in(fields, "kept"),
            .is_pruned = reply_whole(fields, "first_tick") > 1,
            .started_ms = reply_whole(fields, "started_ms"),
            .last_ms = reply_whole(fields, "last_ms"),
            .finished_ms = reply_whole(fields, "finished_ms"),
            .labels = labels ? wire_to_json(labels) : NULL,
        };
        reply_text(fields, "world", entry->world, sizeof entry->world);
        reply_text(fields, "uid", entry->uid.text, sizeof entry->uid.text);
    }
    return COLLIDE_OK;
}

bool hold_exchange(hold *self, backlog *entries, bool *has_more)
{
    /* Their answers would be older than the new backlog. */
    if (entries)
        hold_forget_ahead(self);
    wire_buffer body = {0};
    wire_map fields = begin_request(&body, "hold", NULL);
    wire_put_text(wire_key(&fields, "name"), self->name);
    wire_put_hash(wire_key(&fields, "owner"), self->owner);
    wire_put_hash(wire_key(&fields, "destination"), self->destination);
    wire_put_bool(wire_key(&fields, "take"), !self->is_taken);
    if (!entries)
        wire_put_uint(wire_key(&fields, "limit"), 0);
    wire_put_array(wire_key(&fields, "delivered"), self->notes.count);
    for (size_t i = 0; i < self->notes.count; i++)
        write_note(&body, &self->notes.items[i]);

    collide_error error;
    const wire_value *answer = NULL;
    collide_status status = hold_ask(self, &body, 0, &answer, &error);
    if (status == COLLIDE_OK && entries)
        status = read_backlog(answer, entries, &error);
    if (status == COLLIDE_CONFLICT || status == COLLIDE_FORBIDDEN || status == COLLIDE_INVALID)
        relay_quit(self->relay, &error);
    if (status != COLLIDE_OK) {
        trouble_report(self->relay, &self->unreachable, REACHING, &error);
        return false;
    }
    trouble_end(&self->unreachable, REACHING);
    self->is_taken = true;
    self->notes.count = 0;
    if (has_more)
        *has_more = is_true_in(answer, "more");
    return true;
}
