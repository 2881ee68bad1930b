/* A world's state as bytes: what collide_world_save() and the `snapshot` operation give. One
 * state has one spelling, on every machine.
 *
 * They are "CLDW", this layout's version, the rules version, the header, the bodies, the contacts
 * and a checksum. Raise SAVED_VERSION if a release changes them under the same rules. */
#ifndef PROTO_MODEL_SAVED_H
#define PROTO_MODEL_SAVED_H

#include "proto/base/arena.h"
#include "proto/base/array.h"

typedef struct saved_header {
    uint64_t tick;
    double tick_rate;
    uint32_t precision;
    collide_direction down;
    bool is_partial; /* it has only some of the world's bodies */
    uint64_t bodies, contacts;
} saved_header;

/* ---- Writing: the header, the bodies by rising id, and the contacts by rising a and b ---- */

typedef ARRAY(uint8_t) byte_array;

typedef struct saved_writer {
    byte_array *out;
    bool failed;
    uint64_t tick;
    collide_body last; /* what it points to must last until the next body has been written */
    uint64_t last_a;
} saved_writer;

/* Empties `out` first. */
void saved_write_header(saved_writer *writer, byte_array *out, const saved_header *header);
/* The body must be normalised. */
void saved_write_body(saved_writer *writer, const collide_body *body);
void saved_write_contact(saved_writer *writer, const collide_contact *contact);
/* False if memory was short. */
bool saved_write_end(saved_writer *writer);

/* ---- Reading, in the same order. The bytes need not be trusted, but the values that come out
 * still need validating. ---- */

typedef struct saved_reader {
    const uint8_t *at, *end;
    bool is_damaged;
    arena *memory; /* for what bodies point to, unless that is in the bytes */
    uint64_t tick;
    collide_body body;       /* the last that was read */
    collide_contact contact; /* likewise */
    uint64_t bodies_read;
} saved_reader;

/* Checks the version and the checksum. */
collide_status saved_read_header(saved_reader *reader, const void *data, size_t size, arena *memory,
                                 saved_header *header, collide_error *error);
collide_status saved_read_body(saved_reader *reader, collide_error *error);
collide_status saved_read_contact(saved_reader *reader, collide_error *error);
collide_status saved_read_end(saved_reader *reader, collide_error *error);

/* Makes the last bytes the checksum of all before them. */
enum { SAVED_CHECKSUM_BYTES = 8 };
void saved_seal(uint8_t *bytes, size_t size);

#endif
