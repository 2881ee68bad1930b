/* The first half of a pushing pass: what each pair asks of its two actors. */
#ifndef CORE_TICK_PARTING_H
#define CORE_TICK_PARTING_H

#include "service/core/kernels/pair_kernels.h"
#include "service/core/tick/pressure.h"

/* Adds to the lane's shoves, and changes no agent. The run is used up. */
void measure_run(lane *l, run *pairs);

#endif
