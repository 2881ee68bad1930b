/* Makes a world's file from its slices, and packs slices as an archive keeps them. */
#ifndef CLIENTS_TOOLS_RELAY_COPY_H
#define CLIENTS_TOOLS_RELAY_COPY_H

#include "proto/codec/write.h"
#include "store/sqlite/slice.h"

#include <jansson.h>

/* Appends one zstd frame. */
collide_status pack_slice(wire_bytes slice, wire_buffer *packed, collide_error *error);
/* Takes the first frame off `packed`, and puts it in place of what `slice` held. */
collide_status unpack_slice(wire_bytes *packed, wire_buffer *slice, collide_error *error);

/* Fill in the first part and zero the rest. */
typedef struct world_copy {
    const char *path; /* what is there is replaced */
    store_uid uid;

    store *file;
    store_settings settings; /* the last slice's */
    uint64_t from;           /* its first tick */
    store_info info;         /* as far as it has come */
} world_copy;

/* Adds the ticks of a slice up to `last_tick`. The first slice must start a log. */
collide_status copy_add(world_copy *copy, store_bytes slice, uint64_t last_tick,
                        collide_error *error);

/* Passes on `status`. If that is a failure, or closing fails, the file is left empty and the copy
 * may start again. `labels` may be NULL, and `finished_ms` is 0 for a match that is not over. */
collide_status copy_close(world_copy *copy, collide_status status, json_t *labels,
                          uint64_t finished_ms, collide_error *error);

#endif
