/* A subscriber's ticks as the game takes them: a queue of events, handlers, or whole messages. */
#include "clients/c/subscriber.h"

/* One drain takes no further tick once it has this many, so that a backlog cannot stall a frame. */
#define DRAIN_EVENTS 65536
#define DRAIN_TICKS 1024

/* Where the id is, or would go. */
static size_t place_of(const collide_subscriber *s, uint64_t id)
{
    size_t low = 0, high = s->handlers.count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (s->handlers.items[middle].id < id)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static body_handlers *find(const collide_subscriber *s, uint64_t id)
{
    size_t at = place_of(s, id);
    return at < s->handlers.count && s->handlers.items[at].id == id ? &s->handlers.items[at] : NULL;
}

collide_status collide_on(collide_subscriber *s, uint64_t id, const collide_handlers *handlers,
                          collide_error *error)
{
    size_t at = place_of(s, id), after = s->handlers.count - at;
    body_handlers *entry = find(s, id);
    if (!handlers) {
        if (entry) {
            memmove(entry, entry + 1, (after - 1) * sizeof *entry);
            s->handlers.count--;
        }
        return COLLIDE_OK;
    }
    if (!entry) {
        if (!array_reserve(&s->handlers, s->handlers.count + 1))
            return out_of_memory(error);
        entry = &s->handlers.items[at];
        memmove(entry + 1, entry, after * sizeof *entry);
        s->handlers.count++;
    }
    *entry = (body_handlers){id, *handlers};
    return COLLIDE_OK;
}

static void tell(const collide_subscriber *s, const collide_touch *touch)
{
    const body_handlers *entry = find(s, touch->self);
    if (!entry)
        entry = find(s, COLLIDE_NO_ID);
    if (!entry)
        return;
    const collide_handlers *on = &entry->handlers;
    collide_handler handler = touch->event->type == COLLIDE_EVENT_BEGIN ? on->on_begin
                              : touch->event->type == COLLIDE_EVENT_END ? on->on_end
                                                                        : on->on_continue;
    if (handler)
        handler(touch, on->context);
}

static void call_handlers(const collide_subscriber *s)
{
    for (size_t i = 0; i < s->events.count && s->handlers.count; i++) {
        const collide_event *event = &s->events.items[i];
        if (event->type > COLLIDE_EVENT_END)
            continue;
        /* Subtracting from 0 never gives -0. */
        collide_xy toward_a = {0 - event->normal.x, 0 - event->normal.y};
        tell(s, &(collide_touch){event->a, event->b, toward_a, event->layers[1], event});
        tell(s, &(collide_touch){event->b, event->a, event->normal, event->layers[0], event});
    }
}

static bool queue(collide_subscriber *s, const collide_message *message, const wire_value *fields)
{
    if (message->type == COLLIDE_MESSAGE_TICK)
        return decode_events(fields, &s->arena, &s->events);
    collide_event notice = {.type = message->type == COLLIDE_MESSAGE_UNDONE ? COLLIDE_EVENT_UNDONE
                                                                            : COLLIDE_EVENT_PRUNED,
                            .tick = message->tick,
                            .since = message->since};
    return array_push(&s->events, notice);
}

static collide_status gather(collide_subscriber *s, int32_t wait_ms, collide_error *error)
{
    int64_t deadline_ms = deadline_after(wait_ms);
    for (size_t ticks = 0; ticks < DRAIN_TICKS && s->events.count < DRAIN_EVENTS; ticks++) {
        collide_message message;
        const wire_value *fields;
        TRY(subscriber_next(s, ticks ? 0 : deadline_ms, &message, &fields, error));
        if (message.type == COLLIDE_MESSAGE_NONE)
            break;
        if (!queue(s, &message, fields))
            return refuse(error, COLLIDE_LIMIT, "out of memory; some events were lost");
        /* So that the subscriber's tick and uid are those of the notice. */
        if (message.type == COLLIDE_MESSAGE_UNDONE)
            break;
    }
    return COLLIDE_OK;
}

collide_status collide_drain(collide_subscriber *s, int32_t wait_ms, collide_events *events,
                             collide_error *error)
{
    s->events.count = 0;
    wire_document_free(&s->arena);
    collide_status status = gather(s, wait_ms, error);
    call_handlers(s);
    if (events)
        *events = (collide_events){s->events.items, s->events.count};
    return status;
}

collide_status collide_next_message(collide_subscriber *s, int32_t wait_ms,
                                    collide_message *message, collide_error *error)
{
    const wire_value *fields;
    TRY(subscriber_next(s, deadline_after(wait_ms), message, &fields, error));
    if (message->type != COLLIDE_MESSAGE_TICK)
        return COLLIDE_OK;
    if (fields == &s->live.document.root) {
        message->fields = reply_bytes(&s->live);
        return COLLIDE_OK;
    }
    wire_buffer_free(&s->fields);
    wire_put_value(&s->fields, fields);
    message->fields = (collide_bytes){s->fields.data, s->fields.size};
    return s->fields.failed ? out_of_memory(error) : COLLIDE_OK;
}
