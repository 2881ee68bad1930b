/* Follows all of a daemon's matches as they come and go, from a place that a token records.
 *
 * 1. `worlds` and the logs are the truth. The streams only save asking for them.
 * 2. Matches are finished here in the order of their `finished_ms` and name, so the last one stands
 *    for all that are over, and the token lists only those that are under way.
 * 3. The place moves only as an event is handed over, so a token is right at any moment. */
#ifndef CLIENTS_C_FOLLOWER_H
#define CLIENTS_C_FOLLOWER_H

#include "clients/c/handles.h"

enum { UID_SIZE = 33 };

typedef struct finish_order {
    uint64_t time_ms;
    char name[WORLD_NAME_SIZE];
} finish_order;

typedef struct match {
    char name[WORLD_NAME_SIZE], uid[UID_SIZE]; /* an unreadable file has no uid */
    uint64_t epoch, tick, hash;                /* a hash of 0 is unknown */
    bool is_opened, is_over;

    wire_buffer labels;   /* as JSON */
    uint64_t last_tick;   /* that it is known to have */
    uint64_t final_tick;  /* if the stream has said that it is finished, and else UINT64_MAX */
    uint64_t finished_ms; /* while it waits for its turn to finish */
    bool is_waiting;      /* it was finished before it was opened, so it is read in that turn */
    bool is_listed, is_loaded, is_subscribed, is_queued, is_in_doubt, is_unreadable;
} match;

typedef ARRAY(match *) match_array;

struct collide_follower {
    list_link link;
    collide_client *client;
    topic subject;
    void *socket;
    unsigned forks; /* fork_count() when the socket was made */

    finish_order last_finished;
    match_array matches; /* by name and uid. Those that are over stay until the next listing */
    match_array behind;  /* a queue, from `next_behind` */
    match_array ending;  /* in the order of their finishing, from `next_ending` */
    size_t next_behind, next_ending;
    int64_t list_at_ms, rested_at_ms;
    unsigned turn;

    parsed_reply answer, live;
    match *reading;
    wire_values page; /* its ticks in `answer` that are still to hand over */

    /* What the last call gave. */
    event_array events;
    wire_document arena;
    wire_buffer fields, token;
};

static inline bool needs_reading(const match *m)
{
    return !m->is_over && (!m->is_opened || m->is_in_doubt || m->tick < m->last_tick);
}

/* ---- follower_list.c ---- */

/* NULL if there is none that is not over. */
match *follower_find(const collide_follower *f, const char *name, const char *uid);

/* Gives the one that is there, if any. NULL if memory is short. */
match *follower_add(collide_follower *f, const char *name, const char *uid);

/* Has it read, if it needs to be. False if memory is short. */
bool follower_queue(collide_follower *f, match *m);

void follower_end(collide_follower *f, match *m);
collide_status follower_list(collide_follower *f, collide_error *error);
void follower_free_matches(collide_follower *f);

/* ---- follower_token.c ---- */

collide_status follower_resume(collide_follower *f, const char *token, collide_error *error);

#endif
