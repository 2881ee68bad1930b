#include "clients/tools/relay/payload.h"

#include "clients/c/json.h"
#include "proto/base/array.h"

#include <inttypes.h>

/* In the order that parts take their entries. A consumer applies `end` before `begin`. */
static const char *const list_names[] = {"end", "begin", "hits", "crushed", "marks"};
enum { LISTS = COUNT_OF(list_names) };

void outbox_pop(outbox *queue)
{
    outgoing *first = queue->first;
    queue->first = first->next;
    queue->bytes -= sizeof *first + first->size;
    free(first);
}

void outbox_clear(outbox *queue)
{
    while (queue->first)
        outbox_pop(queue);
}

static collide_status push(outbox *queue, const message_mark *mark, uint64_t time_ms,
                           const wire_buffer *payload, collide_error *error)
{
    outgoing *added = payload->failed ? NULL : malloc(sizeof *added + payload->size);
    if (!added)
        return out_of_memory(error);
    *added = (outgoing){.mark = *mark, .time_ms = time_ms, .size = payload->size};
    memcpy(added->bytes, payload->data, payload->size);
    *(queue->first ? &queue->last->next : &queue->first) = added;
    queue->last = added;
    queue->bytes += sizeof *added + added->size;
    return COLLIDE_OK;
}

static void change_to_json(wire_buffer *payload)
{
    wire_document document = {0};
    wire_buffer text = {0};
    if (payload->failed || wire_parse(&document, payload->data, payload->size, SIZE_MAX, NULL))
        text.failed = true;
    else
        wire_json_text(&document.root, &text);
    wire_document_free(&document);
    wire_buffer_free(payload);
    *payload = text;
}

/* ---- Ticks ---- */

static wire_values list_in(const wire_value *tick, const char *name)
{
    wire_values list = {0};
    wire_read_list(wire_get(tick, name), &list, NULL);
    return list;
}

bool tick_has_changes(const wire_value *tick)
{
    return list_in(tick, "begin").count || list_in(tick, "end").count ||
           list_in(tick, "marks").count;
}

/* Entries are counted through all of a tick's lists. */
typedef struct tick_part {
    uint64_t from, to;      /* entries, the last not included */
    uint64_t number, count; /* 0 for a whole tick */
    uint64_t prev;
} tick_part;

static void write_part(wire_buffer *out, const payload_form *form, const wire_value *tick,
                       tick_part part)
{
    out->size = 0;
    wire_map fields = wire_begin_map(out);
    wire_put_text(wire_key(&fields, "world"), form->world);
    wire_put_text(wire_key(&fields, "uid"), form->uid.text);
    wire_put_hash(wire_key(&fields, "epoch"), form->epoch);
    if (part.prev > 0)
        wire_put_uint(wire_key(&fields, "prev"), part.prev);
    else
        wire_put_nil(wire_key(&fields, "prev"));
    wire_put_value(wire_key(&fields, "tick"), wire_get(tick, "tick"));
    wire_put_value(wire_key(&fields, "hash"), wire_get(tick, "hash"));
    if (part.count > 0) {
        wire_put_uint(wire_key(&fields, "part"), part.number);
        wire_put_uint(wire_key(&fields, "parts"), part.count);
    }
    uint64_t entry = 0;
    for (size_t i = 0; i < LISTS; i++) {
        wire_values list = list_in(tick, list_names[i]);
        size_t from = part.from > entry ? part.from - entry : 0;
        size_t to = part.to > entry ? part.to - entry : 0;
        to = to < list.count ? to : list.count;
        wire_put_array(wire_key(&fields, list_names[i]), to > from ? to - from : 0);
        for (size_t item = from; item < to; item++)
            wire_put_value(out, &list.items[item]);
        entry += list.count;
    }
    if (form->json)
        change_to_json(out);
}

/* Appends the entry at which each part ends. */
static collide_status plan_parts(const payload_form *form, const wire_value *tick, uint64_t from,
                                 id_array *ends, collide_error *error)
{
    enum { OTHER_FIELDS_BYTES = 400 };
    wire_buffer one = {0};
    size_t room = form->max_bytes - OTHER_FIELDS_BYTES, used = 0;
    uint64_t entry = 0;
    bool has_room = true, fits = true;
    for (size_t i = 0; i < LISTS; i++) {
        wire_values list = list_in(tick, list_names[i]);
        for (size_t item = 0; item < list.count; item++, entry++) {
            one.size = 0;
            if (entry >= from && form->json)
                wire_json_text(&list.items[item], &one);
            else if (entry >= from)
                wire_put_value(&one, &list.items[item]);
            size_t size = one.size + (one.size > 0); /* with a comma */
            fits &= size <= room;
            if (used + size > room) {
                has_room &= array_push(ends, entry);
                used = 0;
            }
            used += size;
        }
    }
    has_room &= array_push(ends, entry) && !one.failed;
    wire_buffer_free(&one);
    if (!fits)
        return refuse(error, COLLIDE_LIMIT,
                      "one of its marks is more than the stream takes in a message");
    return has_room ? COLLIDE_OK : out_of_memory(error);
}

static collide_status add_parts(outbox *queue, const payload_form *form, const wire_value *tick,
                                message_mark mark, uint64_t prev, collide_error *error)
{
    id_array ends = {0};
    wire_buffer payload = {0};
    collide_status status = plan_parts(form, tick, mark.entries, &ends, error);
    tick_part part = {
        .to = mark.entries, .number = mark.part, .count = mark.part + ends.count, .prev = prev};
    for (size_t i = 0; status == COLLIDE_OK && i < ends.count; i++) {
        part.from = part.to;
        part.to = ends.items[i];
        mark.part = ++part.number;
        mark.entries = i + 1 < ends.count ? part.to : 0;
        write_part(&payload, form, tick, part);
        status = push(queue, &mark, 0, &payload, error);
        part.prev = mark.position.tick;
    }
    wire_buffer_free(&payload);
    array_free(&ends);
    return status;
}

collide_status outbox_add_tick(outbox *queue, const payload_form *form, const wire_value *tick,
                               message_mark sent, uint64_t prev, uint64_t time_ms,
                               collide_error *error)
{
    wire_buffer payload = {0};
    if (!wire_get(tick, "hash"))
        return refuse(error, COLLIDE_MALFORMED, "the daemon sent a tick with no hash");
    if (sent.entries == 0)
        write_part(&payload, form, tick, (tick_part){.to = UINT64_MAX, .prev = prev});
    collide_status status = sent.entries == 0 && payload.size <= form->max_bytes
                                ? push(queue, &sent, time_ms, &payload, error)
                                : add_parts(queue, form, tick, sent, prev, error);
    wire_buffer_free(&payload);
    return status;
}

/* ---- Events ---- */

collide_status outbox_add_event(outbox *queue, const payload_form *form, const message_mark *mark,
                                uint64_t gap_from, const json_t *labels, collide_error *error)
{
    wire_buffer payload = {0};
    wire_map fields = wire_begin_map(&payload);
    wire_put_text(wire_key(&fields, "event"), event_names[mark->event]);
    wire_put_text(wire_key(&fields, "world"), form->world);
    wire_put_text(wire_key(&fields, "uid"), form->uid.text);
    if (mark->event == EVENT_GAP)
        wire_put_uint(wire_key(&fields, "from"), gap_from);
    wire_put_uint(wire_key(&fields, "tick"), mark->position.tick);
    if (labels)
        wire_put_json(wire_key(&fields, "labels"), labels);
    else
        wire_put_map(wire_key(&fields, "labels"), 0);
    if (form->json)
        change_to_json(&payload);
    collide_status status = payload.size <= form->max_bytes
                                ? push(queue, mark, 0, &payload, error)
                                : refuse(error, COLLIDE_LIMIT,
                                         "its labels are more than the stream takes in a message");
    if (status == COLLIDE_OK && mark->event == EVENT_GAP)
        queue->last->gap_ticks = mark->position.tick - gap_from + 1;
    wire_buffer_free(&payload);
    return status;
}
