/* What is behind the public handles, and the questions that several files ask. */
#ifndef CLIENTS_C_HANDLES_H
#define CLIENTS_C_HANDLES_H

#include "clients/c/commands.h"
#include "clients/c/decode.h"
#include "proto/codec/topic.h"

#include <jansson.h>

#define ENDPOINT_SIZE 512

struct collide_client {
    connection link;
    char publish[ENDPOINT_SIZE];
    parsed_reply answer;     /* to the library's own last question */
    parsed_reply call_reply; /* to the caller's */
    wire_buffer call_text, value_text;
    LIST_HEAD(, collide_remote) remotes;
    LIST_HEAD(, collide_subscriber) subscribers;
};

/* What the last history call gave. */
typedef struct history_memory {
    wire_document arena;
    event_array events;
    ARRAY(collide_body_def) bodies;
    ARRAY(collide_span) spans;
    ARRAY(collide_waypoint) track;
} history_memory;

struct collide_remote {
    LIST_ENTRY(collide_remote) link;
    collide_client *client;
    char name[WORLD_NAME_SIZE];

    /* The last tick seen, and the epoch and connection in which it was last known to stand. */
    uint64_t tick, hash, breaks;
    char epoch[EPOCH_SIZE];

    command_list commands;
    pending_request step, submit; /* each is pending while it has a body */
    char source[48];
    uint64_t seq;

    parsed_reply step_reply, query_reply;
    collide_tick outcome;
    history_memory history;
};

/* The ticks that a world's log holds. */
typedef struct log_extent {
    char epoch[EPOCH_SIZE];
    uint64_t first, last;
} log_extent;

/* As collide_call(). `answer` is NULL if no reply came. */
collide_status client_call(collide_client *client, const json_t *asked, const wire_value **answer,
                           collide_error *error);

wire_map begin_request(wire_buffer *body, const char *op, const char *world);

/* Each question has a writer and a reader, for callers that cannot wait, and a call that waits. */
void extent_request(wire_buffer *body, const char *world);
log_extent extent_of(const wire_value *answer);
collide_status ask_extent(collide_client *client, const char *world, log_extent *extent,
                          collide_error *error);

void hash_request(wire_buffer *body, const char *world, uint64_t tick);
uint64_t hash_of(const wire_value *answer);
/* Tick 0 is the same in every world, so its hash is given as 0. */
collide_status ask_hash(collide_client *client, const char *world, uint64_t tick, uint64_t *hash,
                        collide_error *error);

collide_status check_world_name(const char *name, collide_error *error);

/* Moves the handle to the world's latest tick. */
collide_status remote_catch_up(collide_remote *world, collide_error *error);

void history_free(history_memory *history);

#endif
