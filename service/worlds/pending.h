/* The commands gathered for a world's next tick: those submitted, and then a step's own. */
#ifndef SERVICE_WORLDS_PENDING_H
#define SERVICE_WORLDS_PENDING_H

#include "proto/codec/commands.h"
#include "proto/codec/queries.h"

/* A submitted request, kept because its batch points into it. */
typedef struct submitted {
    char *bytes;
    wire_document document;
} submitted;

/* A zeroed one is empty. */
typedef struct pending {
    collide_workers workers;
    ARRAY(collide_batch) batches; /* only those with an edit */
    intent_array move, push;
    uint64_t intent_terms; /* their share of a digest */
    ARRAY(uint64_t) drop_through;
    wire_buffer marks;
    size_t mark_count;
    ARRAY(submitted) submits;
    size_t submit_bytes;
} pending;

/* How much there was at some moment. A zeroed one stands for nothing. */
typedef struct pending_level {
    size_t batches, move, push, drop_through, mark_bytes, mark_count, submits, submit_bytes;
    uint64_t intent_terms;
} pending_level;

pending_level pending_measure(const pending *next);
/* Forgets what was added since. */
void pending_rewind(pending *next, pending_level level);
void pending_free(pending *next);

/* These add a request's commands, and may add a part of them before they refuse. The first
 * borrows from the document, and the second keeps a copy of the frame. */
collide_status pending_add(pending *next, wire_document *request, uint32_t precision,
                           collide_error *error);
collide_status pending_submit(pending *next, wire_bytes frame, uint32_t precision,
                              collide_error *error);

collide_commands pending_commands(const pending *next, double dt);

/* Identifies what was added since `level`, with its dt and queries, whatever its spelling or the
 * order of its entries. It is logged, so changing it would break a retry across an upgrade. */
collide_status pending_digest(const pending *next, pending_level level, double dt,
                              query_list queries, uint64_t *digest, collide_error *error);

#endif
