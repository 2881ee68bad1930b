/* Points, sizes and directions. On the wire lengths are in the game's units, and in the structs
 * they are steps, `precision` to a unit. */
#ifndef PROTO_CODEC_GEOMETRY_H
#define PROTO_CODEC_GEOMETRY_H

#include "proto/codec/write.h"

/* What a read needs. The structs that it fills point into `arena` and into the parsed frame. */
typedef struct codec {
    wire_document *arena;
    uint32_t precision;
    bool from_daemon; /* pass over unknown fields, and let a changed tile map come without cells */
} codec;

/* [x, y] in units, to and from steps. */
collide_status point_read(const wire_value *value, uint32_t precision, collide_vec *out,
                          collide_error *error);
void point_write(wire_buffer *out, collide_vec steps, uint32_t precision);
/* Two positive lengths, and one. */
collide_status size_read(const wire_value *value, uint32_t precision, collide_vec *out,
                         collide_error *error);
collide_status length_read(const wire_value *value, uint32_t precision, int32_t *out,
                           collide_error *error);
/* A length that may be 0. */
collide_status distance_read(const wire_value *value, uint32_t precision, int32_t *out,
                             collide_error *error);
/* [x, y, w, h] */
collide_status box_read(const wire_value *value, uint32_t precision, collide_box *box,
                        collide_error *error);
/* A vector of millionths. */
void normal_write(wire_buffer *out, collide_vec normal);

/* An axis direction such as [0, 1]; false is none. */
collide_status direction_read(const wire_value *value, collide_direction *out,
                              collide_error *error);
void direction_write(wire_buffer *out, collide_direction direction);

#endif
