/* A tick as the bytes of one row, coded against the state before it. */
#ifndef STORE_FORMAT_ROW_H
#define STORE_FORMAT_ROW_H

#include "proto/base/kernel.h"
#include "store/format/replay_state.h"

/* Memory that is used again from row to row. A zeroed one is ready. */
typedef struct row_coder {
    bool has_simd_level; /* and else it uses the best */
    simd_level simd;
    stream row; /* the last written */
    stream head, contacts, packed_contacts;
    uint8_t head_rest, contacts_rest;
    ARRAY(struct row_job) jobs;
    replay_hits spare_hits;
    arena decoded;
    size_t work; /* the last row's size before compression, which is a measure of its cost */
} row_coder;

void row_coder_free(row_coder *coder);
/* Gives back what one unusually large row, such as a level's, made it take. */
void row_coder_trim(row_coder *coder);

/* Both advance the replay state by the tick. `workers` may have no `run`. */
fault row_write(row_coder *coder, replay_state *state, const store_tick *tick,
                store_workers workers);
/* Set the tick's `outcome.hash` first. Its lists point into `row` and the coder. */
fault row_read(row_coder *coder, replay_state *state, store_bytes row, store_tick *tick);

/* These need no state. The head has the marks, the batches and the edits that they made. */
fault row_read_marks(store_bytes row, arena *memory, store_tick *tick);
fault row_read_head(store_bytes row, arena *memory, store_tick *tick);

#endif
