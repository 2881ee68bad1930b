/* A tick as replies and topics tell it: the lists that were wanted, plain or packed, whole or
 * filtered. `step`, `ticks`, `replay` and every topic write through report_write(). */
#ifndef PROTO_CODEC_REPORT_H
#define PROTO_CODEC_REPORT_H

#include "proto/codec/bodies.h"

/* Bit i is want_names[i]. */
enum want {
    WANT_MOVED = 1 << 0,
    WANT_HITS = 1 << 1,
    WANT_BEGIN = 1 << 2,
    WANT_CONTINUE = 1 << 3,
    WANT_END = 1 << 4,
    WANT_DESPAWNED = 1 << 5,
    WANT_CRUSHED = 1 << 6,
    WANT_AT_EDGE = 1 << 7,
    WANT_SKIPPED = 1 << 8,
    WANT_GROUND = 1 << 9,
    WANT_SPAWNED = 1 << 10,
    WANT_CHANGED = 1 << 11,
    WANT_CELLS = 1 << 12,
    WANT_MARKS = 1 << 13,
    WANT_TIME_MS = 1 << 14,
    /* report_write() leaves these to its caller. */
    WANT_COMMANDS = 1 << 15,
    WANT_QUERIES = 1 << 16,
    WANT_RESULTS = 1 << 17,

    WANT_PATHS = 1 << 18,
    WANT_REMAINDERS = 1 << 19,
    WANT_PUSH_REMAINDERS = 1 << 20,
    WANT_VELOCITIES = 1 << 21,
    WANT_VANISHED = 1 << 22,
    WANT_BRIEF = 1 << 23,

    WANT_ANY = 2 * WANT_BRIEF - 1,
    WANT_STEP_DEFAULT = WANT_GROUND - 1,
    WANT_TICKS_DEFAULT = (WANT_COMMANDS - 1) & ~WANT_GROUND,
    WANT_REPORTED = WANT_ANY & ~(WANT_COMMANDS | WANT_QUERIES | WANT_RESULTS),
    /* Those that only a follower needs, and all that it needs, which "exact" names. */
    WANT_EXACT_ONLY = WANT_ANY & ~(WANT_PATHS - 1),
    WANT_EXACT = WANT_EXACT_ONLY | WANT_MOVED | WANT_BEGIN | WANT_END | WANT_DESPAWNED |
                 WANT_CRUSHED | WANT_SPAWNED | WANT_CHANGED | WANT_CELLS
};

enum { PACKED_LISTS = 10 };

extern const char *const want_names[];

/* A list of names, each of which must be in `allowed`. "tick" and "hash" are always sent, and
 * naming them does no harm. "default" stands for what `*want` holds to begin with. */
collide_status want_read(const wire_value *value, uint32_t allowed, uint32_t *want,
                         collide_error *error);

typedef enum filter_type { FILTER_NONE, FILTER_PAIR, FILTER_BODY, FILTER_LAYER } filter_type;

/* Keeps the entries that name the pair, the body, or a body on the layer. Only a body's keeps
 * marks. */
typedef struct report_filter {
    filter_type type;
    uint64_t value; /* a pair hash, an id, or a layer's bit number */
} report_filter;

/* Reads whichever one of `pair`, `body` and `layer` the request has. */
collide_status filter_read(const wire_value *request, report_filter *filter, collide_error *error);

/* Packed lists that have their room in a buffer, and are still to be written. */
typedef struct report_blanks {
    const wire_buffer *out;
    uint32_t precision;
    size_t count, bytes;
    struct report_blank {
        const struct entry_type *type;
        const char *entries;
        size_t count, offset;
    } lists[PACKED_LISTS];
} report_blanks;

/* It cannot fail. Meanwhile the buffer must be left alone. */
void report_fill(const report_blanks *blanks);

typedef struct tick_report {
    const collide_outcome *outcome;
    uint32_t precision;
    uint64_t time_ms;
    /* For WANT_CONTINUE: contacts open after the tick. Those that began in it are passed over. */
    collide_contacts contacts;
    collide_grounds ground; /* for WANT_GROUND */
    /* msgpack maps one after another, as marks_read() writes them. */
    wire_bytes marks;
    size_t mark_count;
    /* For FILTER_LAYER: a body's layer after the tick, or before it if it was despawned. */
    uint32_t (*layer_of)(const void *context, uint64_t id);
    const void *context;
    /* If set, whole packed lists are left blank and noted here, for report_fill(). */
    report_blanks *blanks;
} tick_report;

typedef struct report_form {
    uint32_t want;
    bool packed;
    report_filter filter;
} report_form;

/* Adds `tick`, `hash` and the wanted lists to `out`, and if packed, `sizes` and `precision`.
 * Returns how many entries the lists hold in all. */
size_t report_write(const wire_map *out, const tick_report *report, const report_form *form);

/* Open contacts, each as a plain `continue`: what `state` gives. */
void contacts_write(wire_buffer *out, collide_contacts contacts, uint32_t precision);

#endif
