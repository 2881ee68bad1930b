/* The game's own events. A tick keeps them as msgpack maps one after another, each with `type` and
 * then perhaps `bodies` and `data`, in that order. */
#ifndef PROTO_CODEC_MARKS_H
#define PROTO_CODEC_MARKS_H

#include "proto/codec/limits.h"
#include "proto/codec/write.h"

/* Appends a request's `mark` list, and adds to `count`. */
collide_status marks_read(const wire_value *value, wire_buffer *marks, size_t *count,
                          collide_error *error);

typedef struct logged_mark {
    wire_bytes bytes;
    uint64_t bodies[MAX_MARK_BODIES]; /* each once */
    size_t body_count;
} logged_mark;

/* Takes the first mark off `marks`, which may be any bytes. False if there is none. */
bool marks_take(wire_bytes *marks, logged_mark *mark);
bool mark_names(const logged_mark *mark, uint64_t id);

/* Counts the marks that name a body, and appends them to `out` unless that is NULL. */
size_t marks_select(wire_bytes marks, uint64_t id, wire_buffer *out);

#endif
