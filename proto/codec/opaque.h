/* A caller's own value, which is kept and sent on unread: a `ref`, or a mark's `data`. */
#ifndef PROTO_CODEC_OPAQUE_H
#define PROTO_CODEC_OPAQUE_H

#include "proto/codec/write.h"

/* Low enough that a reply can wrap the value and stay within WIRE_MAX_DEPTH. */
#define OPAQUE_MAX_DEPTH 8

/* Appends the value, or nil for NULL. Refuses one that is too large, or that would make a
 * reader's decoder reject the whole message around it. */
collide_status opaque_copy(const wire_value *value, size_t max_bytes, wire_buffer *out,
                           collide_error *error);

#endif
