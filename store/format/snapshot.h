/* A whole ledger as bytes, so that a reader need not start from the first row. */
#ifndef STORE_FORMAT_SNAPSHOT_H
#define STORE_FORMAT_SNAPSHOT_H

#include "store/format/ledger.h"

/* Appends to `out`. */
void snapshot_write(stream *out, const ledger *state);

/* Replaces what the ledger held. */
fault snapshot_read(store_bytes bytes, ledger *state);

/* About how long it would be, before compression. */
size_t snapshot_estimate(const ledger *state);

#endif
