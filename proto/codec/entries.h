/* The entries of a report's lists, each plain and as its record in <collide/packed.h>. */
#ifndef PROTO_CODEC_ENTRIES_H
#define PROTO_CODEC_ENTRIES_H

#include "proto/codec/write.h"

/* What an entry is about, for filters. */
typedef struct entry_subject {
    uint64_t id, other;     /* `other` may be COLLIDE_NO_ID */
    const uint32_t *layers; /* of the two, if the entry carries them */
} entry_subject;

typedef struct entry_type {
    size_t size;        /* in the outcome */
    size_t record_size; /* 0 if it has no packed form */
    entry_subject (*subject)(const void *entry);
    void (*write)(wire_buffer *out, const void *entry, uint32_t precision);
    void (*pack)(char *record, const void *entry, uint32_t precision); /* NULL: a plain copy */
} entry_type;

extern const entry_type id_entries, moved_entries, hit_entries, begin_entries, continue_entries,
    end_entries, ground_entries, body_entries, cell_entries, knot_entries, carry_entries,
    velocity_entries, brief_entries;

#endif
