/* Labels as requests and replies hold them: a map of texts. */
#ifndef SERVICE_COMMON_LABELS_H
#define SERVICE_COMMON_LABELS_H

#include "proto/codec/write.h"
#include "store/format/labels.h"

/* Adds and changes the labels that the map names. If `may_remove`, false removes one. It may have
 * changed some before it refuses. */
collide_status labels_read(const wire_value *value, bool may_remove, store_labels *labels,
                           collide_error *error);
void labels_write(wire_buffer *out, const store_labels *labels);

#endif
