#include "store/format/events.h"

static const collide_contact *or_start(const void *previous)
{
    static const collide_contact start = {.layers = {1, 1}};
    return previous ? previous : &start;
}

static void code_end(stream *bytes, void *item, const void *previous)
{
    collide_contact *end = item;
    code_pair(bytes, end, or_start(previous));
    end->reason = code_layers_with(bytes, end, or_start(previous), end->reason, COLLIDE_FILTERED);
}

static void code_brushed(stream *bytes, void *item, const void *previous)
{
    code_pair(bytes, item, or_start(previous));
    code_touch(bytes, item, or_start(previous));
}

/* The open contact that an event is about. An event that is being read learns its `since`. */
static replay_contact *find_open(stream *bytes, table_cursor *contacts,
                                 const collide_contact *event)
{
    replay_contact *held = table_seek(contacts, (table_key){event->a, event->b});
    if (held && bytes->reading)
        ((collide_contact *)event)->since = held->since;
    return stream_require(bytes, held && held->since == event->since) ? held : NULL;
}

static bool comes_first(collide_contacts events, collide_contacts others)
{
    if (events.count == 0 || others.count == 0)
        return events.count > 0;
    const collide_contact *event = events.items, *other = others.items;
    return event->a < other->a + (event->b <= other->b);
}

static const collide_contact *take_first(collide_contacts *events)
{
    events->count--;
    return events->items++;
}

void code_contact_changes(stream *bytes, replay_state *state, collide_outcome *outcome)
{
    code_list(bytes, &outcome->end, code_end);
    code_list(bytes, &outcome->brushed, code_brushed);

    /* One walk for all three lists, since fetching the pages is most of the cost. A pair that ends
     * and begins again in one tick ends first. */
    collide_contacts end = outcome->end, brushed = outcome->brushed, begin = outcome->begin;
    table_cursor at = table_start(&state->contacts);
    while (!bytes->fault && end.count + brushed.count + begin.count > 0) {
        if (comes_first(brushed, end) && comes_first(brushed, begin)) {
            const collide_contact *event = take_first(&brushed);
            if (find_open(bytes, &at, event))
                stream_fail(bytes, replay_touch(state, event));
        } else if (comes_first(end, begin)) {
            if (find_open(bytes, &at, take_first(&end)))
                table_remove(&state->contacts, &at);
        } else {
            stream_fail(bytes, replay_open_contact(state, &at, take_first(&begin)));
        }
    }
}
