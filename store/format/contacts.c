#include "store/format/events.h"

void code_pair(stream *bytes, collide_contact *contact, const collide_contact *previous)
{
    contact->a = code_rising(bytes, contact->a, previous->a);
    uint64_t below = contact->a == previous->a ? previous->b : contact->a;
    contact->b = code_rising(bytes, contact->b, below);
    stream_require(bytes, contact->b > below);
}

static const collide_contact *or_start(const void *previous)
{
    static const collide_contact start = {.layers = {1, 1}};
    return previous ? previous : &start;
}

/* Its `since` is the ledger's. */
static void code_end(stream *bytes, void *item, const void *previous)
{
    collide_contact *end = item;
    const collide_contact *near = or_start(previous);
    code_pair(bytes, end, near);
    bool new_layers = end->layers[0] != near->layers[0] || end->layers[1] != near->layers[1];
    uint64_t flags = code_at_most(bytes, end->reason << 1 | new_layers, COLLIDE_FILTERED << 1 | 1);
    end->reason = flags >> 1;
    for (int i = 0; i < 2; i++)
        end->layers[i] = flags & 1 ? code_u32(bytes, end->layers[i]) : near->layers[i];
}

static void code_brushed(stream *bytes, void *item, const void *previous)
{
    collide_contact *contact = item;
    code_pair(bytes, contact, or_start(previous));
    contact->normal = code_normal(bytes, contact->normal);
    contact->depth = code_u32(bytes, contact->depth);
    contact->brief = true;
}

/* The open contact that an event is about. An event that is being read learns its `since`. */
static ledger_contact *find_open(stream *bytes, table_cursor *contacts,
                                 const collide_contact *event)
{
    ledger_contact *held = table_seek(contacts, (table_key){event->a, event->b});
    if (held && bytes->reading)
        ((collide_contact *)event)->since = held->since;
    return stream_require(bytes, held && held->since == event->since) ? held : NULL;
}

void code_contact_changes(stream *bytes, ledger *state, collide_outcome *outcome)
{
    code_list(bytes, &outcome->end, code_end);
    code_list(bytes, &outcome->brushed, code_brushed);

    table_cursor at = table_start(&state->contacts);
    for (size_t i = 0; i < outcome->end.count && !bytes->fault; i++)
        if (find_open(bytes, &at, &outcome->end.items[i]))
            table_remove(&state->contacts, &at);

    at = table_start(&state->contacts);
    for (size_t i = 0; i < outcome->brushed.count && !bytes->fault; i++) {
        ledger_contact *held = find_open(bytes, &at, &outcome->brushed.items[i]);
        if (held)
            ledger_brush(state, held, &outcome->brushed.items[i]);
    }

    at = table_start(&state->contacts);
    for (size_t i = 0; i < outcome->begin.count && !bytes->fault; i++)
        stream_fail(bytes, ledger_open_contact(state, &at, &outcome->begin.items[i]));
}
