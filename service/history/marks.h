/* A logged mark, as the operations on history give it. */
#ifndef SERVICE_HISTORY_MARKS_H
#define SERVICE_HISTORY_MARKS_H

#include "proto/codec/write.h"

/* Gives the entry's map, to which more may be added. */
wire_map history_write_mark(wire_buffer *out, uint64_t tick, const wire_value *mark);

#endif
