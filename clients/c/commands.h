/* The commands gathered for the next step or submit, kept as the msgpack that will be sent. */
#ifndef CLIENTS_C_COMMANDS_H
#define CLIENTS_C_COMMANDS_H

#include "clients/c/connection.h"

typedef enum command_kind {
    COMMAND_DESPAWN,
    COMMAND_SPAWN,
    COMMAND_SET,
    COMMAND_DROP_THROUGH,
    COMMAND_MARK,
    COMMAND_KINDS
} command_kind;

/* A zeroed one is empty. */
typedef struct command_list {
    frame *moves; /* the request to be: room for its opening bytes, and then the packed moves */
    frame *spare; /* an earlier request, whose memory is used again */
    wire_buffer pushes;
    struct {
        wire_buffer entries;
        size_t count;
    } lists[COMMAND_KINDS];
    collide_error fault; /* the first */
} command_list;

/* Makes a request of the commands and `field_count` more keys and values. The list is left empty,
 * after a refusal too. */
collide_status commands_seal(command_list *commands, const wire_buffer *fields, size_t field_count,
                             frame **body, collide_error *error);

/* Takes over a sealed body that is done with. */
void commands_recycle(command_list *commands, frame *body);
void commands_free(command_list *commands);

/* ---- Definitions, in the game's units. The daemon alone judges their values. ---- */

/* The fields that a spawn must send. */
uint32_t fields_given(const collide_body_def *body);
void put_body(wire_buffer *out, uint32_t fields, const collide_body_def *body);
void put_queries(wire_buffer *out, const collide_query_def *queries, size_t count);
void put_direction(wire_buffer *out, collide_direction direction);
void put_want(wire_buffer *out, uint32_t want);

#endif
