/* A jam is a group of actors that push on each other, some of them too deep. Its members give back
 * their moves as seen from the jam, so that a horde that presses inward can still travel. */
#ifndef CORE_TICK_JAMS_H
#define CORE_TICK_JAMS_H

#include "service/core/tick/stages.h"

/* From the lanes' sunk pairs. */
void find_jams(tick *t);

/* How far the jam that a pair is in has moved since step 5 began. */
real jam_flow(const tick *t, const pair *p);

#endif
