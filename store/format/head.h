/* A row's first section: all of a tick that is coded with no regard to the state. */
#ifndef STORE_FORMAT_HEAD_H
#define STORE_FORMAT_HEAD_H

#include "store/format/stream.h"

/* The head starts with these, so they can be read alone. */
void code_marks(stream *bytes, store_tick *tick);

void code_head(stream *bytes, store_tick *tick);

#endif
