/* A whole replay state as bytes, so that a reader need not start from the first row. */
#ifndef STORE_FORMAT_SNAPSHOT_H
#define STORE_FORMAT_SNAPSHOT_H

#include "store/format/replay_state.h"

/* Appends to `out`. */
void snapshot_write(stream *out, const replay_state *state);

/* Replaces what the replay state held. */
fault snapshot_read(store_bytes bytes, replay_state *state);

/* About how long it would be, before compression. */
size_t snapshot_estimate(const replay_state *state);

#endif
