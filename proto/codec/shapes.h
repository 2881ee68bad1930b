/* The shapes of bodies and queries. Whether an outline is sound is for the core to say. */
#ifndef PROTO_CODEC_SHAPES_H
#define PROTO_CODEC_SHAPES_H

#include "proto/codec/geometry.h"
#include "proto/model/shape.h"

/* The keys of a body that give its shape. */
enum {
    SHAPE_KEY_SIZE,
    SHAPE_KEY_RADIUS,
    SHAPE_KEY_BOXES,
    SHAPE_KEY_TILES,
    SHAPE_KEY_POLYGON,
    SHAPE_KEY_CHAIN,
    SHAPE_KEY_COUNT
};
extern const char *const shape_keys[SHAPE_KEY_COUNT];

/* `given` has each key's value or NULL, and at least one value. A refusal's path starts with the
 * key. */
collide_status shape_read(const wire_value *const given[SHAPE_KEY_COUNT], const codec *in,
                          collide_shape *shape, collide_error *error);
/* Writes the keys too. */
void shape_write(const wire_map *body, const collide_shape *shape, uint32_t precision);

/* Either value may be NULL. A refusal's path is `size` or `radius`. */
collide_status size_and_radius_read(const wire_value *size_given, const wire_value *radius_given,
                                    uint32_t precision, collide_vec *size, int32_t *radius,
                                    collide_error *error);

collide_status polygon_read(const wire_value *value, const codec *in, collide_points *corners,
                            collide_error *error);
void points_write(wire_buffer *out, collide_points points, uint32_t precision);

#endif
