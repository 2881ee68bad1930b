/* Bodies and `set` entries. On the wire lengths are in the game's units, and in the structs they
 * are steps, `precision` to a unit. */
#ifndef PROTO_CODEC_BODIES_H
#define PROTO_CODEC_BODIES_H

#include "proto/codec/write.h"

/* What a read needs. The structs that it fills point into `arena` and into the parsed frame. */
typedef struct codec {
    wire_document *arena;
    uint32_t precision;
} codec;

extern const wire_field body_fields[];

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

/* [x, y] in units, to and from steps. */
collide_status point_read(const wire_value *value, uint32_t precision, collide_vec *out,
                          collide_error *error);
void point_write(wire_buffer *out, collide_vec steps, uint32_t precision);
/* Two positive lengths, and one. */
collide_status size_read(const wire_value *value, uint32_t precision, collide_vec *out,
                         collide_error *error);
collide_status length_read(const wire_value *value, uint32_t precision, int32_t *out,
                           collide_error *error);
/* A vector of millionths. */
void normal_write(wire_buffer *out, collide_vec normal);

/* An axis direction such as [0, 1]; false is none. */
collide_status direction_read(const wire_value *value, collide_direction *out,
                              collide_error *error);
void direction_write(wire_buffer *out, collide_direction direction);

/* Indexed by collide_kind, collide_response and collide_reason. A NULL ends each. */
extern const char *const kind_names[];
extern const char *const response_names[];
extern const char *const reason_names[];

#endif
