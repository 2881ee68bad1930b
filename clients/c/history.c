/* State and history: every page of a read, gathered into arrays. */
#include "clients/c/handles.h"

/* Appends what one page holds. False if memory is short. */
typedef bool (*page_reader)(const wire_value *page, history_memory *history);

void history_free(history_memory *history)
{
    wire_document_free(&history->arena);
    array_free(&history->events);
    array_free(&history->bodies);
    array_free(&history->spans);
    array_free(&history->track);
}

/* Frees the request. The last page stays in the client's `answer`. */
static collide_status read_pages(collide_remote *world, const wire_map *asked, page_reader read,
                                 collide_error *error)
{
    parsed_reply *answer = &world->client->answer;
    const wire_value *next = NULL;
    collide_status status;
    history_free(&world->history);
    do {
        wire_buffer body = {.failed = asked->buffer->failed};
        wire_put_raw(&body, asked->buffer->data, asked->buffer->size);
        if (next)
            wire_put_value(wire_key(&(wire_map){&body, asked->header_at}, "cursor"), next);
        status = remote_ask(world, &body, true, answer, error);
        if (status == COLLIDE_OK && !read(&answer->document.root, &world->history))
            status = out_of_memory(error);
        next = status == COLLIDE_OK ? wire_get(&answer->document.root, "next") : NULL;
    } while (next);
    wire_buffer_free(asked->buffer);
    return status;
}

static wire_map begin_range(wire_buffer *body, const char *op, const collide_remote *world,
                            const collide_range *range)
{
    wire_map fields = remote_request(body, op, world);
    if (!range)
        return fields;
    if (range->from)
        wire_put_uint(wire_key(&fields, "from"), range->from);
    if (range->to && range->to != COLLIDE_LATEST)
        wire_put_uint(wire_key(&fields, "to"), range->to);
    if (range->body)
        wire_put_uint(wire_key(&fields, "body"), *range->body);
    if (range->pair)
        wire_put_hash(wire_key(&fields, "pair"), *range->pair);
    return fields;
}

static bool read_state_page(const wire_value *page, history_memory *history)
{
    wire_values bodies = reply_list(page, "bodies"), contacts = reply_list(page, "contacts");
    for (size_t i = 0; i < bodies.count; i++) {
        collide_body_def body;
        if (!decode_body(&bodies.items[i], &history->arena, &body) ||
            !array_push(&history->bodies, body))
            return false;
    }
    uint64_t tick = reply_whole(page, "tick");
    for (size_t i = 0; i < contacts.count; i++)
        if (!array_push(&history->events,
                        decode_contact(&contacts.items[i], COLLIDE_EVENT_CONTINUE, tick)))
            return false;
    return true;
}

collide_status collide_read_snapshot(collide_remote *world, const collide_snapshot_options *options,
                                     collide_snapshot *snapshot, collide_error *error)
{
    const collide_snapshot_options asked = options ? *options : (collide_snapshot_options){0};
    *snapshot = (collide_snapshot){0};
    wire_buffer body = {0};
    wire_map fields = remote_request(&body, "snapshot", world);
    if (asked.at && asked.at != COLLIDE_LATEST)
        wire_put_uint(wire_key(&fields, "at"), asked.at);
    if (asked.ids)
        wire_put_ids(wire_key(&fields, "ids"), (collide_ids){asked.ids, asked.id_count});
    if (asked.area_size.x != 0 || asked.area_size.y != 0) {
        wire_map area = wire_begin_map(wire_key(&fields, "area"));
        wire_put_pair(wire_key(&area, "pos"), asked.area_pos.x, asked.area_pos.y);
        wire_put_pair(wire_key(&area, "size"), asked.area_size.x, asked.area_size.y);
    }
    TRY(remote_ask(world, &body, true, &world->snapshot_reply, error));

    const wire_value *reply = &world->snapshot_reply.document.root;
    wire_bytes data = {0};
    wire_as_bytes(wire_get(reply, "data"), &data);
    *snapshot = (collide_snapshot){reply_whole(reply, "tick"), reply_hash(reply, "hash"), data.data,
                                   data.size};
    return COLLIDE_OK;
}

collide_status collide_read_state(collide_remote *world, uint64_t at, const uint64_t *ids,
                                  size_t id_count, collide_state *state, collide_error *error)
{
    *state = (collide_state){0};
    wire_buffer body = {0};
    wire_map fields = remote_request(&body, "state", world);
    if (at != COLLIDE_LATEST)
        wire_put_uint(wire_key(&fields, "at"), at);
    if (ids)
        wire_put_ids(wire_key(&fields, "ids"), (collide_ids){ids, id_count});
    TRY(read_pages(world, &fields, read_state_page, error));

    const wire_value *page = &world->client->answer.document.root;
    const history_memory *history = &world->history;
    *state = (collide_state){.tick = reply_whole(page, "tick"),
                             .hash = reply_hash(page, "hash"),
                             .bodies = {history->bodies.items, history->bodies.count},
                             .contacts = {history->events.items, history->events.count}};
    return COLLIDE_OK;
}

static bool read_ticks_page(const wire_value *page, history_memory *history)
{
    wire_values ticks = reply_list(page, "ticks");
    for (size_t i = 0; i < ticks.count; i++)
        if (!decode_events(&ticks.items[i], &history->arena, &history->events))
            return false;
    return true;
}

collide_status collide_read_events(collide_remote *world, const collide_range *range,
                                   collide_events *events, collide_error *error)
{
    *events = (collide_events){0};
    wire_buffer body = {0};
    wire_map fields = begin_range(&body, "ticks", world, range);
    put_want(wire_key(&fields, "want"), topic_form(&(topic){.stream = TOPIC_CHANGES}).want);
    TRY(read_pages(world, &fields, read_ticks_page, error));
    *events = (collide_events){world->history.events.items, world->history.events.count};
    return COLLIDE_OK;
}

static bool read_contacts_page(const wire_value *page, history_memory *history)
{
    wire_values spans = reply_list(page, "contacts");
    for (size_t i = 0; i < spans.count; i++)
        if (!array_push(&history->spans, decode_span(&spans.items[i])))
            return false;
    return true;
}

collide_status collide_read_contacts(collide_remote *world, const collide_range *range,
                                     collide_spans *spans, collide_error *error)
{
    *spans = (collide_spans){0};
    wire_buffer body = {0};
    wire_map fields = begin_range(&body, "contacts", world, range);
    TRY(read_pages(world, &fields, read_contacts_page, error));
    *spans = (collide_spans){world->history.spans.items, world->history.spans.count};
    return COLLIDE_OK;
}

static bool read_track_page(const wire_value *page, history_memory *history)
{
    wire_values track = reply_list(page, "track");
    for (size_t i = 0; i < track.count; i++)
        if (!array_push(&history->track, decode_waypoint(&track.items[i])))
            return false;
    return true;
}

collide_status collide_read_track(collide_remote *world, uint64_t id, const collide_range *range,
                                  collide_track *track, collide_error *error)
{
    *track = (collide_track){0};
    collide_range of_body = {
        .from = range ? range->from : 0, .to = range ? range->to : 0, .body = &id};
    wire_buffer body = {0};
    wire_map fields = begin_range(&body, "track", world, &of_body);
    TRY(read_pages(world, &fields, read_track_page, error));
    *track = (collide_track){world->history.track.items, world->history.track.count};
    return COLLIDE_OK;
}
