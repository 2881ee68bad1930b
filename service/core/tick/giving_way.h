/* The second half of a pushing pass: each actor moves by the most that was asked of it each way. */
#ifndef CORE_TICK_GIVING_WAY_H
#define CORE_TICK_GIVING_WAY_H

#include "service/core/tick/stages.h"

/* Uses up the lanes' shoves, and lists in their `jostled` the agents that this has changed. */
void give_way_to_shoves(tick *t);

/* Takes in a lane's shoves while their agents are in the cache. Only for a settling pass that no
 * other lane has a part in, as it writes nothing that such a pass reads. */
void gather_shoves_early(lane *l);

void forget_jostled(tick *t);

#endif
