/* Taking back committed ticks. */
#ifndef CORE_WORLD_REWIND_H
#define CORE_WORLD_REWIND_H

#include "service/core/world/transaction.h"

/* Takes back the last `ticks`, which the undo ring must hold. No tick may be pending. If memory is
 * short it returns false, and has changed nothing. */
bool world_rewind(world_state *w, uint32_t ticks, arena *scratch);

#endif
