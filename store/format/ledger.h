/* The state of a world as its log tells it: bodies and contacts in id order, with what the next
 * row is predicted from. It is built from outcomes alone, and knows no geometry.
 *
 * Coding a row, in either direction, advances the ledger by that tick. After a fault it is neither
 * here nor there, and must be loaded again. */
#ifndef STORE_FORMAT_LEDGER_H
#define STORE_FORMAT_LEDGER_H

#include "store/format/stream.h"
#include "store/format/table.h"

/* What a body's record cannot hold. Most bodies have none. */
typedef struct ledger_extra {
    collide_velocity velocity;
    collide_vec push_remainder;
    uint64_t last_tick;   /* when its ttl reaches 0, or UINT64_MAX */
    collide_shape *shape; /* unless it is compact. Its array follows it in the same block. */
    char *tag;
    uint32_t packed_fields; /* the collide_field bits of all others that the record gets wrong */
    char packed[];          /* their values, in the table's order */
} ledger_extra;

/* How a body went, the last time that a row listed it. */
typedef struct ledger_habit {
    int64_t intent_x, intent_y;
    int16_t correction_x, correction_y; /* the low bits of where it ended, less the prediction */
} __attribute__((packed, aligned(4))) ledger_habit;

/* What most bodies have. The kernel loads it sixteen bytes at a time, as far as `steered`. */
typedef struct ledger_body {
    uint64_t id;
    ledger_extra *extra;         /* or NULL */
    _Alignas(8) collide_vec pos; /* in world coordinates */
    collide_vec remainder;
    ledger_habit habit;
    bool steered; /* it had a `move` that time */
    uint8_t shape_type;
    unsigned kind : 3, response : 3, one_way : 3, solid : 1, ghost : 1, enabled : 1;
    collide_vec size; /* of a compact shape */
    uint32_t layer, mask;
} ledger_body;

typedef struct ledger_contact {
    uint64_t a, b, since;
} ledger_contact;

/* The first touch of a contact that was brief in the last tick. */
typedef struct ledger_brush {
    uint64_t a, b;
    collide_vec normal;
    uint32_t depth;
} ledger_brush;

typedef struct ledger_hit {
    uint64_t id, other;
    collide_vec normal;
    collide_vec reach; /* from where the body ended the tick to the point */
    int32_t time;
    collide_cell cell;
} ledger_hit;

typedef ARRAY(ledger_hit) ledger_hits;

/* A body as it was before the last tick despawned it, or took its tag. */
typedef struct ledger_loss {
    uint64_t id;
    uint32_t layer;
    const char *tag; /* or NULL */
} ledger_loss;

typedef struct ledger {
    uint64_t tick, hash;
    table bodies, contacts;
    size_t array_bytes;          /* of all shapes' arrays */
    ledger_hits hits;            /* the last tick's */
    ARRAY(ledger_brush) brushes; /* by a, b */
    ARRAY(ledger_loss) despawned, retagged;
    arena lost_tags;
} ledger;

/* The empty world at tick 0. Clearing returns to that, and frees all that it held. */
ledger ledger_empty(void);
void ledger_clear(ledger *state);

static inline ledger_body *ledger_seek(table_cursor *bodies, uint64_t id)
{
    enum { NEAR = 16 };
    ledger_body *here = bodies->record;
    if (!here || id >= bodies->next_major)
        return table_seek(bodies, (table_key){.major = id});
    /* Games mostly number their bodies one after another, and then there is no need to search. */
    size_t left = (size_t)((ledger_body *)bodies->page_end - here);
    if (id - here->id < left && here[id - here->id].id == id)
        return bodies->record = &here[id - here->id];
    if (here[(left < NEAR ? left : NEAR) - 1].id < id)
        return table_seek(bodies, (table_key){.major = id});
    while (here->id < id)
        here++;
    bodies->record = here;
    return here->id == id ? here : NULL;
}

/* Its pointers last until the ledger changes. */
collide_body ledger_view(const ledger *state, const ledger_body *body);
collide_contact ledger_view_contact(const ledger *state, const ledger_contact *contact);

/* Adds or replaces a body as it stands at the end of the ledger's tick, and leaves the cursor on
 * it. Ids must rise from call to call. */
fault ledger_put(ledger *state, table_cursor *bodies, const collide_body *body);

/* Gives the body one if it has none. NULL if memory is short. */
ledger_extra *ledger_extra_of(ledger_body *body);

/* Starts the next tick: despawned, spawned, changed and cells. */
fault ledger_edit(ledger *state, const collide_outcome *outcome);
/* Ends it: push_remainders and vanished. */
fault ledger_settle(ledger *state, const collide_outcome *outcome);

/* The first opens a contact, and both note it if it is brief. Pairs must rise from call to call. */
fault ledger_open_contact(ledger *state, table_cursor *contacts, const collide_contact *contact);
fault ledger_touch(ledger *state, const collide_contact *contact);

uint64_t ledger_compute_hash(const ledger *state);

#endif
