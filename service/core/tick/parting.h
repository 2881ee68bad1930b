/* What one pushing pass asks of each actor. */
#ifndef CORE_TICK_PARTING_H
#define CORE_TICK_PARTING_H

#include "service/core/tick/box_kernels.h"
#include "service/core/tick/pressure.h"

typedef enum pass_kind {
    SETTLING,  /* every overlap is parted */
    SPREADING, /* only deep ones, in and around a pile */
    YIELDING   /* whoever has sunk too deep gives back the move that did it */
} pass_kind;

typedef struct push_pass {
    tick *tick;
    pass_kind kind;
    bool requested; /* the latest moves are those of step 5 */
    bool found_pile;
    size_t partings;
} push_pass;

/* Measures the listed pairs. Their actors' `shove`s say
 * what is asked, and the tick's `next_work` lists them. */
void measure_pairs(push_pass *pass, const uint32_t *listed, size_t count);

#endif
