/* One thread's connection to the daemon, and its use of a hold there. */
#ifndef CLIENTS_TOOLS_RELAY_HOLD_H
#define CLIENTS_TOOLS_RELAY_HOLD_H

#include "clients/c/handles.h"
#include "clients/tools/relay/task.h"
#include "store/format/position.h"

/* A world as it stands, or as far as it has been delivered. */
typedef struct world_progress {
    store_position position;
    uint64_t labels_hash;
    bool finished, dropped;
} world_progress;

/* A world with something that has yet to be delivered. */
typedef struct backlog_entry {
    char world[WORLD_NAME_SIZE];
    store_uid uid;
    world_progress latest; /* its position lists one branch */
    world_progress delivered;
    bool has_delivered, is_loaded;
    bool is_kept;   /* it was dropped, but the daemon keeps its file until it is delivered */
    bool is_pruned; /* its log may no longer start where the match did */
    uint64_t started_ms, last_ms, finished_ms;
    json_t *labels; /* of one that was dropped, and else NULL */
} backlog_entry;

typedef ARRAY(backlog_entry) backlog;

void backlog_clear(backlog *entries);

typedef struct progress_note {
    char world[WORLD_NAME_SIZE];
    store_uid uid;
    world_progress delivered;
    uint64_t time_ms;   /* of the last tick delivered, or 0 */
    uint64_t gap_ticks; /* passed over since the last note */
} progress_note;

progress_note note_of(const backlog_entry *entry, world_progress delivered);

/* A busy daemon answers each request after a round of steps, so one at a time is too slow. */
enum { WORLDS_AHEAD = 16, READS_AHEAD = 2 * WORLDS_AHEAD };

typedef struct hold {
    relay *relay;
    char name[WORLD_NAME_SIZE];
    uint64_t owner;
    uint64_t destination; /* progress toward another is forgotten; 0 if it is not known */
    bool is_taken;

    collide_client *client;     /* or NULL */
    ARRAY(progress_note) notes; /* for the next exchange */
    pending_request ahead[READS_AHEAD];
    size_t asked_ahead; /* so far; the oldest gives its place to the next */
    trouble unreachable;
} hold;

void hold_init(hold *self, relay *host, const char *kind);
void hold_free(hold *self);

/* Records the notes, and replaces what `entries` held, unless that is NULL. `*has_more` says that
 * the daemon left some out. False after a failure, which it has reported. */
bool hold_exchange(hold *self, backlog *entries, bool *has_more);

/* Starts a request for the entry's match, and no other that has its name. */
wire_map hold_request(wire_buffer *body, const char *op, const backlog_entry *entry);
/* Takes over `body`. The answer is parsed to that depth, or whole for 0, and lasts until the next
 * call. */
collide_status hold_ask(hold *self, wire_buffer *body, unsigned depth, const wire_value **answer,
                        collide_error *error);

/* Sends it now, so that hold_ask() need not wait long when it is given the same. Takes over `body`.
 * A new backlog, or the next function, discards the answers that were not asked for. */
void hold_ask_ahead(hold *self, wire_buffer *body);
void hold_forget_ahead(hold *self);

/* What the `log` operation gives. */
typedef struct log_answer {
    store_position shared, branch_end;
    world_progress latest;
    uint64_t epoch, first_tick, started_ms, finished_ms;
    const wire_value *labels;

    wire_bytes slice;
    uint64_t from, time_ms;
    store_position end;
} log_answer;

/* It lasts until the next call. */
collide_status hold_read_log(hold *self, const backlog_entry *entry, const store_position *after,
                             bool with_slice, log_answer *found, collide_error *error);
void hold_read_log_ahead(hold *self, const backlog_entry *entry, const store_position *after,
                         bool with_slice);

/* Whether a refusal only says that the next backlog will differ. */
static inline bool world_has_changed(collide_status status)
{
    return status == COLLIDE_NO_WORLD || status == COLLIDE_CONFLICT ||
           status == COLLIDE_NOT_RECORDED || status == COLLIDE_BUSY;
}

#endif
