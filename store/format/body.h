/* Bodies, `set` entries and their parts in a stream. All are item_coders. */
#ifndef STORE_FORMAT_BODY_H
#define STORE_FORMAT_BODY_H

#include "store/format/stream.h"

/* Codes the fields that differ from the previous body's, or from the defaults. */
void code_body(stream *bytes, void *item, const void *previous);

/* The same for a spawn command, which has no `world_pos`. */
void code_spawn(stream *bytes, void *item, const void *previous);

void code_change(stream *bytes, void *item, const void *previous);

/* Each is near the one before it in its list. */
void code_point(stream *bytes, void *item, const void *previous);
void code_listed_cell(stream *bytes, void *item, const void *previous);

#endif
