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
    uint32_t rewind_ticks; /* of a local world */
    list_link remotes;     /* of collide_remote */
    list_link subscribers; /* of collide_subscriber */
    list_link followers;   /* of collide_follower */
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
    list_link link;
    collide_client *client;
    char name[WORLD_NAME_SIZE];

    /* The last tick seen, and the origin and connection in which it was last known to stand. */
    uint64_t tick, hash, breaks;
    reply_origin origin;

    command_list commands;
    pending_request step, submit; /* each is pending while it has a body */
    char source[48];              /* empty until the first submit */
    uint64_t seq;
    unsigned source_forks; /* a forked child needs a source of its own */

    parsed_reply step_reply, query_reply, snapshot_reply;
    collide_tick outcome;
    history_memory history;
};

/* The ticks that a world's log holds. */
typedef struct log_extent {
    reply_origin origin;
    uint64_t first, last;
    uint64_t inherited; /* the last tick that an earlier epoch can have made */
    bool is_finished;
} log_extent;

/* As collide_connect(), with the connection's `impatient` set from the start. */
collide_status client_connect(const collide_client_options *options, bool (*impatient)(void),
                              collide_client **client, collide_error *error);

/* As collide_call(). `answer` is NULL if no reply came. */
collide_status client_call(collide_client *client, const json_t *asked, const wire_value **answer,
                           collide_error *error);

wire_map begin_request(wire_buffer *body, const char *op, const char *world);

/* Each question has a writer and a reader, for callers that cannot wait, and a call that waits. */
void extent_request(wire_buffer *body, const char *world);
log_extent extent_of(const wire_value *answer);
collide_status ask_extent(collide_client *client, const char *world, log_extent *extent,
                          collide_error *error);

wire_map hash_request(wire_buffer *body, const char *world, uint64_t tick);
uint64_t hash_of(const wire_value *answer);
/* Tick 0 is the same in every world, so its hash is given as 0. */
collide_status ask_hash(collide_client *client, const char *world, uint64_t tick, uint64_t *hash,
                        collide_error *error);

collide_status check_world_name(const char *name, collide_error *error);

/* `stream` is what follows the world's name in a topic. */
collide_status read_topic(topic *subject, const char *world, const char *stream,
                          collide_error *error);

/* Starts a request for the handle's own world, and no other that has its name. */
wire_map remote_request(wire_buffer *body, const char *op, const collide_remote *world);
/* As connection_ask(), for such a request. */
collide_status remote_ask(collide_remote *world, wire_buffer *body, bool repeatable,
                          parsed_reply *answer, collide_error *error);
/* Passes on the status of such a request, unless the answer says that the world was replaced. */
collide_status remote_check_answer(collide_remote *world, collide_status status,
                                   const parsed_reply *answer, collide_error *error);
/* Moves the handle to the tick that the client's `answer` names. */
void remote_stand_at_reply(collide_remote *world);
/* Moves the handle to the latest tick of the world that has its name, and gives COLLIDE_UNDONE. */
collide_status remote_start_again(collide_remote *world, collide_error *error);

void history_free(history_memory *history);

#endif
