/* Hits and contacts in a stream, as rows and snapshots share them. */
#ifndef STORE_FORMAT_EVENTS_H
#define STORE_FORMAT_EVENTS_H

#include "store/format/replay_state.h"

/* What a row also keeps in the byte that says how a hit has changed. */
enum hit_note {
    HIT_VELOCITY = 1 << 5,
    HIT_NEXT_REPEATS = 1 << 7, /* the next hit is of the same body as the last tick's next */
};

/* Codes all but its id, as changes from `reference`. Returns the notes. */
unsigned code_hit_changes(stream *bytes, replay_hit *hit, const replay_hit *reference,
                          unsigned notes);

/* Codes `a` and `b` of a pair that sorts after `previous`. A list starts after (0, 0). */
static inline void code_pair(stream *bytes, collide_contact *contact,
                             const collide_contact *previous)
{
    contact->a = code_rising(bytes, contact->a, previous->a);
    uint64_t below = contact->a == previous->a ? previous->b : contact->a;
    contact->b = code_rising(bytes, contact->b, below);
    stream_require(bytes, contact->b > below);
}

/* Codes the layers if they are not those of the event before, along with a small number. */
static inline uint64_t code_layers_with(stream *bytes, collide_contact *event,
                                        const collide_contact *previous, uint64_t number,
                                        uint64_t max)
{
    bool changed =
        event->layers[0] != previous->layers[0] || event->layers[1] != previous->layers[1];
    uint64_t both = code_at_most(bytes, number << 1 | changed, max << 1 | 1);
    for (int i = 0; i < 2; i++)
        event->layers[i] = both & 1 ? code_u32(bytes, event->layers[i]) : previous->layers[i];
    return both >> 1;
}

/* Codes `layers`, `depth`, `brief` and `normal`. A list starts after the layers 1 and 1. */
static inline void code_touch(stream *bytes, collide_contact *event,
                              const collide_contact *previous)
{
    uint64_t number = (uint64_t)event->depth << 1 | event->brief;
    number = code_layers_with(bytes, event, previous, number, (uint64_t)UINT32_MAX << 1 | 1);
    event->depth = (uint32_t)(number >> 1);
    event->brief = number & 1;
    event->normal = code_normal(bytes, event->normal);
}

/* Codes `end` and `brushed`, and brings the replay state's contacts up to date with them and
 * `begin`. */
void code_contact_changes(stream *bytes, replay_state *state, collide_outcome *outcome);

#endif
