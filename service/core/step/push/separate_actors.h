/* Step 6: `push` intents apply, and actors that overlap push each other apart.
 *
 * It reads and marks the pairs, moves actors and projectiles by force, and changes the velocities
 * of actors that bounce off each other. */
#ifndef CORE_STEP_PUSH_SEPARATE_ACTORS_H
#define CORE_STEP_PUSH_SEPARATE_ACTORS_H

#include "service/core/step/intents/intents.h"

/* Returns how many passes it made. */
uint32_t separate_actors(step *s, const plans *planned);

#endif
