/* The commands of a `step` or a `submit`. */
#ifndef PROTO_CODEC_COMMANDS_H
#define PROTO_CODEC_COMMANDS_H

#include "proto/base/array.h"
#include "proto/codec/bodies.h"
#include "proto/codec/marks.h"

extern const wire_field command_fields[];

/* Intents are the bulk of a tick, so their memory is the caller's, to use again. */
typedef ARRAY(collide_intent) intent_array;

/* Reads `despawn`, `spawn` and `set` from a request. */
collide_status batch_read(const wire_value *request, const codec *in, collide_batch *batch,
                          collide_error *error);

/* Appends a `move` or `push` list, plain or packed. */
collide_status intents_read(const wire_value *value, uint32_t precision, intent_array *intents,
                            collide_error *error);

/* Writes those of `despawn`, `spawn` and `set` that have entries. */
void batch_write(const wire_map *request, const collide_batch *batch, uint32_t precision);

/* [[id, dx, dy]], exactly. */
void intents_write(wire_buffer *out, collide_intents intents, uint32_t precision);

#endif
