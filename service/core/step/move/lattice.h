/* Laying many actors out side by side, on a lattice that goes round walls. */
#ifndef CORE_STEP_MOVE_LATTICE_H
#define CORE_STEP_MOVE_LATTICE_H

#include "service/core/step/state/step.h"

/* Whether the actors could not fit in their own bounds, and whether they also fill about all the
 * room that walls leave them. The second is for worker 0. */
bool is_overfull(const step *s, const uint32_t *indexes, size_t count);
bool lacks_room(step *s, const uint32_t *indexes, size_t count);

/* For worker 0. They move nobody, but add to the step's `jumps`. The actors keep their order, and
 * fill an ellipse with the centre and the proportions of their bounds, as far as walls allow. Each
 * goes only where it has a clear way.
 *
 * A heap shares sites if there are too few. A pile is laid out only if each has its own, and may
 * move others who are at rest in its way. `is_pushed` is 1 at each index that has a `push`. */
void lay_out_heap(step *s, const uint32_t *indexes, size_t count);
bool lay_out_pile(step *s, const uint32_t *indexes, size_t count, const uint8_t *is_pushed);

/* Moving them there by force would pair each with all whose ways it crosses. So if there are new
 * jumps, this stops the tick, and the next attempt makes them before it looks for pairs. */
void restart_for_jumps(step *s);
void make_jumps(step *s);

#endif
