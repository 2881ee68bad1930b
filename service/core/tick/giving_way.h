/* The second half of a pushing pass: actors move as their pairs have asked. */
#ifndef CORE_TICK_GIVING_WAY_H
#define CORE_TICK_GIVING_WAY_H

#include "service/core/tick/stages.h"

/* Adds up the lane's shoves from `first` on, and keeps only those for the agents of other
 * lanes. The first few wait for the end of the pass. */
void gather_shoves(lane *l, size_t first);

/* Moves all who were shoved. Those for whom anything changed are then the only ones `jostled`. */
void give_way_to_shoves(tick *t);
void forget_jostled(tick *t);

#endif
