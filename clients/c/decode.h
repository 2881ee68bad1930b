/* Replies and topic messages as the client's structs.
 *
 * A later daemon may send fields and values that this release does not know, so these pass over
 * what they cannot use. They trust nothing: any bytes give a result or a refusal. What they give
 * points into `arena` and the frame. */
#ifndef CLIENTS_C_DECODE_H
#define CLIENTS_C_DECODE_H

#include "proto/base/array.h"
#include "proto/codec/read.h"

#include <collide/client.h>

typedef ARRAY(collide_event) event_array;

/* What every reply and message about a world says of it. */
typedef struct reply_origin {
    char epoch[64], uid[64];
} reply_origin;

reply_origin origin_of(const wire_value *reply);

static inline bool same_world(const reply_origin *a, const reply_origin *b)
{
    return strcmp(a->uid, b->uid) == 0;
}

static inline bool same_origin(const reply_origin *a, const reply_origin *b)
{
    return same_world(a, b) && strcmp(a->epoch, b->epoch) == 0;
}

/* Each gives zero, or nothing, for a field that is absent or of another type. */
uint64_t reply_whole(const wire_value *map, const char *key);
bool reply_flag(const wire_value *map, const char *key);
uint64_t reply_hash(const wire_value *map, const char *key);
wire_values reply_list(const wire_value *map, const char *key);
void reply_text(const wire_value *map, const char *key, char *out, size_t size);

/* COLLIDE_OK, or the refusal that the reply holds. */
collide_status decode_status(const wire_value *reply, collide_error *error);

/* A packed step reply, but for `tick->reply`. */
collide_status decode_tick(const wire_value *reply, wire_document *arena, collide_tick *tick,
                           collide_error *error);

/* These are false if memory is short. */
bool decode_answer(const wire_value *results, wire_document *arena, collide_answer *answer);
bool decode_body(const wire_value *value, wire_document *arena, collide_body_def *body);

/* Appends the events of one plain tick. */
bool decode_events(const wire_value *tick, wire_document *arena, event_array *events);

collide_event decode_contact(const wire_value *value, collide_event_type type, uint64_t tick);
collide_span decode_span(const wire_value *value);
collide_waypoint decode_waypoint(const wire_value *value);

#endif
