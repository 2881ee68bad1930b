/* One stream, made whole from the log.
 *
 * 1. Every tick up to `tick` has been delivered, once and in order.
 * 2. A live message is delivered only if it is of our epoch and nothing can lie between it and
 *    `tick`. Otherwise it is held while the log supplies what is missing.
 * 3. The last messages of a quiet world can be dropped with no later one to show the gap, so after
 *    a silence the log is asked how far it goes.
 * 4. In a new epoch nothing is delivered until a remembered tick is found with its hash unchanged.
 *    With a new uid it is another world, which is delivered from its start.
 * 5. At most one question is out, and no call waits for it, so a game's frame is never held up. */
#ifndef CLIENTS_C_SUBSCRIBER_H
#define CLIENTS_C_SUBSCRIBER_H

#include "clients/c/handles.h"

#define REMEMBERED_TICKS 1024

typedef enum question { ASK_NOTHING, ASK_EXTENT, ASK_HASH, ASK_TICKS } question;

typedef struct tick_hash {
    uint64_t tick, hash;
} tick_hash;

typedef struct body_handlers {
    uint64_t id;
    collide_handlers handlers;
} body_handlers;

struct collide_subscriber {
    list_link link;
    collide_client *client;
    topic subject;
    void *socket;
    int queue_limit;
    unsigned forks; /* fork_count() when the socket was made */
    uint64_t tick, filled;
    bool has_all; /* of a match that is finished */

    log_extent log;        /* as last heard */
    reply_origin former;   /* of messages that may still be queued */
    int64_t extent_due_ms; /* when to ask for the extent, if nothing has come */
    bool in_doubt;         /* until the extent is asked for, deliver nothing */
    bool checking, ticks_were_undone;
    uint64_t tick_before_check;

    tick_hash recent[REMEMBERED_TICKS]; /* a ring of delivered ticks */
    size_t newest, remembered;

    question out;
    pending_request asked;
    parsed_reply answer;
    wire_values page;    /* the ticks in `answer` that are still to deliver */
    uint64_t page_ticks; /* how many to ask for */
    uint64_t asked_to;   /* the last of them */
    uint64_t page_end;   /* the last tick that the page covers */
    parsed_reply live;
    bool live_is_new;

    /* For collide_drain(). */
    event_array events;
    wire_document arena;
    ARRAY(body_handlers) handlers; /* by id */
    wire_buffer fields;            /* for collide_next_message() */
};

/* Gives the next tick or notice, waiting up to the deadline. A tick's `fields` last until the
 * next call. */
collide_status subscriber_next(collide_subscriber *subscriber, int64_t deadline_ms,
                               collide_message *message, const wire_value **fields,
                               collide_error *error);

#endif
