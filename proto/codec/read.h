/* Reads msgpack that nobody has vouched for, in every spelling that encoders use: any number
 * stands for the number that it holds, nil is absent, and [] and {} stand for each other.
 *
 * A wire_read_* function given NULL (an absent value) leaves `out` alone, so set the default
 * first. Its refusal has no path and its message no subject ("must be ..."): wire_in_field()
 * supplies both. */
#ifndef PROTO_CODEC_READ_H
#define PROTO_CODEC_READ_H

#include "proto/base/error.h"

#include <msgpack.h>
#include <string.h>

#define WIRE_MAX_DEPTH 16

typedef msgpack_object wire_value;
typedef COLLIDE_LIST(wire_value) wire_values;

/* Not NUL-terminated. */
typedef struct wire_bytes {
    const char *data;
    size_t size;
} wire_bytes;

/* A parsed frame, which points into the frame's bytes, and an arena for what is read from it.
 * A zeroed one is an empty arena. */
typedef struct wire_document {
    msgpack_zone *zone;
    wire_value root;
} wire_document;

/* Accepts exactly one map of at most `max_values` values in all. Counts and depth are checked
 * before anything is allocated. Free the document whatever comes back. */
collide_status wire_parse(wire_document *document, const void *frame, size_t size,
                          size_t max_values, collide_error *error);
/* For passing a message on: a list or map that lies inside `depth` others is left unparsed, and is
 * good only for wire_put_value(). */
collide_status wire_parse_to_depth(wire_document *document, wire_bytes frame, unsigned depth,
                                   collide_error *error);
void wire_document_free(wire_document *document);

/* The type of an unparsed value. It is free, as no frame may hold an extension. */
#define WIRE_UNPARSED MSGPACK_OBJECT_EXT

/* The str under a key of the frame's map, found without parsing; no data if there is none. */
wire_bytes wire_peek_text(wire_bytes frame, const char *key, size_t max_values);

/* Takes one whole value off the front of `bytes`, without parsing. No data if there is none. */
wire_bytes wire_take_value(wire_bytes *bytes);
/* Takes only the header of a list or map, and gives how many values follow it. */
size_t wire_take_header(wire_bytes *bytes);
/* False unless those bytes are one integer from 0 up. */
bool wire_peek_uint(wire_bytes value, uint64_t *out);

/* Memory that lasts as long as the document, not zeroed. NULL only if memory is short. */
void *wire_allocate(wire_document *document, size_t count, size_t item_size);

const wire_value *wire_get_sized(const wire_value *map, const char *key, size_t size);

/* NULL if the key is absent or nil, or `map` is NULL or no map. */
static inline const wire_value *wire_get(const wire_value *map, const char *key)
{
    return wire_get_sized(map, key, strlen(key));
}

bool wire_is_text(const wire_value *value, const char *text);
bool wire_is_false(const wire_value *value);

/* One row of a table of the keys that a map may have. A row with no name ends the table. */
typedef struct wire_field {
    const char *name;
    bool required;
    const struct wire_field *more; /* in the last row only: a table that continues this one */
} wire_field;

/* Refuses what is no map, and unknown, repeated or missing keys, naming the nearest known one.
 * If `found` is given, found[i] becomes the value of the table's row i, or NULL. At most 64 rows.
 */
collide_status wire_read_fields(const wire_value *map, const wire_field *fields,
                                const wire_value **found, collide_error *error);

collide_status wire_read_bool(const wire_value *value, bool *out, collide_error *error);
collide_status wire_read_uint(const wire_value *value, uint64_t min, uint64_t max, uint64_t *out,
                              collide_error *error);
collide_status wire_read_u32(const wire_value *value, uint32_t *out, collide_error *error);
/* An id, a tick or a sequence number: 0 to 2^63 - 1. */
collide_status wire_read_id(const wire_value *value, uint64_t *out, collide_error *error);
/* Finite, and never -0. */
collide_status wire_read_number(const wire_value *value, double min, double max, double *out,
                                collide_error *error);
/* A list of exactly `count` finite numbers. `shape` is for the message, such as "[x, y]". */
collide_status wire_read_numbers(const wire_value *value, size_t count, const char *shape,
                                 double *out, collide_error *error);
/* Valid UTF-8 with no NUL. */
collide_status wire_read_text(const wire_value *value, size_t max_bytes, wire_bytes *out,
                              collide_error *error);
/* The same, as a C string in `out`, which has room for `size` bytes. */
collide_status wire_read_string(const wire_value *value, char *out, size_t size,
                                collide_error *error);
/* One of `names`, which a NULL ends; an empty name is never chosen. */
collide_status wire_read_choice(const wire_value *value, const char *const *names, unsigned *out,
                                collide_error *error);
/* 16 hex digits. */
collide_status wire_read_hash(const wire_value *value, uint64_t *out, collide_error *error);
collide_status wire_read_list(const wire_value *value, wire_values *out, collide_error *error);
/* A list of maps with entries, checked before the caller allocates a large struct for each. */
collide_status wire_read_maps(const wire_value *value, wire_values *out, collide_error *error);
collide_status wire_read_ids(const wire_value *value, wire_document *arena, collide_ids *out,
                             collide_error *error);

/* A bin, or a str as Lua sends bytes. False for anything else. */
bool wire_as_bytes(const wire_value *value, wire_bytes *out);
/* False unless it is a finite number. */
bool wire_as_number(const wire_value *value, double *out);

/* Refuses with "must be <expected>, got <value>". Always COLLIDE_INVALID. */
collide_status wire_expected(const wire_value *value, collide_error *error, const char *format, ...)
    PRINTF_LIKE(3);

/* Pass `status` on. If it is a refusal, they put the field or index before its path. */
collide_status wire_in_field(collide_status status, const char *name, collide_error *error);
collide_status wire_in_item(collide_status status, size_t index, collide_error *error);

/* Reads one field of a map: WIRE_FIELD(error, request, "from", wire_read_id, &from). */
#define WIRE_FIELD(error, map, name, reader, ...) \
    wire_in_field(reader(wire_get((map), (name)), __VA_ARGS__, (error)), (name), (error))

/* Returns from the calling function if `call` was refused. */
#define TRY(call)                        \
    do {                                 \
        collide_status refusal = (call); \
        if (refusal != COLLIDE_OK)       \
            return refusal;              \
    } while (0)

#endif
