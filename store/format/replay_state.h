/* The state of a world as its log tells it: bodies and contacts in id order, with what the next
 * row is predicted from. It is built from outcomes alone, and knows no geometry.
 *
 * Coding a row, in either direction, advances the replay state by that tick. After a fault it is
 * neither here nor there, and must be loaded again. */
#ifndef STORE_FORMAT_REPLAY_STATE_H
#define STORE_FORMAT_REPLAY_STATE_H

#include "store/format/stream.h"
#include "store/format/table.h"

/* What a body's record cannot hold. Most bodies have none. */
typedef struct replay_extra {
    collide_velocity velocity;
    collide_vec push_remainder;
    uint64_t last_tick;   /* when its ttl reaches 0, or UINT64_MAX */
    collide_shape *shape; /* unless it is compact. Its data follows it in the same block. */
    char *tag;
    uint32_t packed_fields; /* the collide_field bits of all others that the record gets wrong */
    char packed[];          /* their values, in the table's order */
} replay_extra;

/* How a body went, the last time that a row listed it. */
typedef struct replay_motion {
    int64_t intent_x, intent_y;
    int16_t correction_x, correction_y; /* the low bits of where it ended, less the prediction */
} __attribute__((packed, aligned(4))) replay_motion;

/* What most bodies have. The kernel loads it sixteen bytes at a time, as far as `had_move`. */
typedef struct replay_body {
    uint64_t id;
    replay_extra *extra;         /* or NULL */
    _Alignas(8) collide_vec pos; /* in world coordinates */
    collide_vec remainder;
    replay_motion last;
    bool had_move; /* it had a `move` that time */
    uint8_t shape_type;
    unsigned kind : 3, response : 3, one_way : 3, solid : 1, ghost : 1, enabled : 1;
    collide_vec size; /* of a compact shape */
    uint32_t layer, mask;
} replay_body;

typedef struct replay_contact {
    uint64_t a, b, since;
} replay_contact;

/* The first touch of a contact that was brief in the last tick. */
typedef struct replay_transient {
    uint64_t a, b;
    collide_vec normal;
    uint32_t depth;
} replay_transient;

typedef struct replay_hit {
    uint64_t id, other;
    collide_vec normal;
    collide_vec offset; /* from where the body ended the tick to the point */
    int32_t time;
    collide_cell cell;
} replay_hit;

typedef ARRAY(replay_hit) replay_hits;

/* A body as it was before the last tick despawned it, or took its tag. */
typedef struct replay_loss {
    uint64_t id;
    uint32_t layer;
    const char *tag; /* or NULL */
} replay_loss;

typedef struct replay_state {
    uint64_t tick, hash;
    table bodies, contacts;
    size_t array_bytes;                 /* of all shapes' arrays */
    replay_hits hits;                   /* the last tick's */
    ARRAY(replay_transient) transients; /* by a, b */
    ARRAY(replay_loss) despawned, retagged;
    arena lost_tags;
} replay_state;

/* The empty world at tick 0. Clearing returns to that, and frees all that it held. */
replay_state replay_state_empty(void);
void replay_state_clear(replay_state *state);

static inline replay_body *replay_seek(table_cursor *bodies, uint64_t id)
{
    enum { NEAR = 16 };
    replay_body *here = bodies->record;
    if (!here || id >= bodies->next_major)
        return table_seek(bodies, (table_key){.major = id});
    /* Games mostly number their bodies one after another, and then there is no need to search. */
    size_t left = (size_t)((replay_body *)bodies->page_end - here);
    if (id - here->id < left && here[id - here->id].id == id)
        return bodies->record = &here[id - here->id];
    if (here[(left < NEAR ? left : NEAR) - 1].id < id)
        return table_seek(bodies, (table_key){.major = id});
    while (here->id < id)
        here++;
    bodies->record = here;
    return here->id == id ? here : NULL;
}

/* Starts fetching a small state, which other worlds' ticks will have put out of the cache. */
void replay_fetch_if_small(const replay_state *state);

/* Its pointers last until the replay state changes. */
collide_body replay_view(const replay_state *state, const replay_body *body);
collide_contact replay_view_contact(const replay_state *state, const replay_contact *contact);

/* Adds or replaces a body as it stands at the end of the replay state's tick, and leaves the cursor
 * on it. Ids must rise from call to call. */
fault replay_put(replay_state *state, table_cursor *bodies, const collide_body *body);

/* Gives the body one if it has none. NULL if memory is short. */
replay_extra *replay_extra_of(replay_body *body);

/* Starts the next tick: despawned, spawned, changed and cells. */
fault replay_edit(replay_state *state, const collide_outcome *outcome);
/* Ends it: push_remainders and vanished. */
fault replay_settle(replay_state *state, const collide_outcome *outcome);

/* The first opens a contact, and both note it if it is brief. Pairs must rise from call to call. */
fault replay_open_contact(replay_state *state, table_cursor *contacts,
                          const collide_contact *contact);
fault replay_touch(replay_state *state, const collide_contact *contact);

uint64_t replay_compute_hash(const replay_state *state);

#endif
