/* Bodies and `set` entries. */
#ifndef PROTO_CODEC_BODIES_H
#define PROTO_CODEC_BODIES_H

#include "proto/codec/shapes.h"
#include "proto/model/fields.h"

/* `id`, and then the table's fields, with several keys for the shape. */
enum { BODY_KEY_COUNT = 1 + (BODY_FIELD_COUNT - 1) + SHAPE_KEY_COUNT };

typedef struct body_keys {
    wire_field rows[BODY_KEY_COUNT + 2]; /* with room for `cells` and the end */
} body_keys;

body_keys list_body_keys(void);

/* As `spawn` takes it and `state` gives it. */
collide_status body_read(const wire_value *value, const codec *in, collide_body *body,
                         collide_error *error);
collide_status bodies_read(const wire_value *value, const codec *in, collide_bodies *bodies,
                           collide_error *error);
collide_status change_read(const wire_value *value, const codec *in, collide_change *change,
                           collide_error *error);

/* Writes `id`, `kind`, `pos`, the shape, and the other fields where they are not the default.
 * A tile map with NULL `cells` is written without them. */
void body_write(wire_buffer *out, const collide_body *body, uint32_t precision);
void bodies_write(wire_buffer *out, collide_bodies bodies, uint32_t precision);
void change_write(wire_buffer *out, const collide_change *change, uint32_t precision);
/* [column, row, value] */
void cell_write(wire_buffer *out, collide_cell cell);

/* Indexed by collide_reason. A NULL ends it. */
extern const char *const reason_names[];

#endif
