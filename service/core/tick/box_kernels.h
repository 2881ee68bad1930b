/* AVX2 kernels that take pairs of plain boxes eight at a time. Each settles the common cases with
 * the result that its scalar twin would give, and hands the rest back to that twin. */
#ifndef CORE_TICK_BOX_KERNELS_H
#define CORE_TICK_BOX_KERNELS_H

#include "service/core/tick/tick.h"

enum { BOX_RUN = 256 };

/* In a list of pairs to measure, beside the pair's number: which of the two has a latest move. */
#define A_MOVED 0x40000000U
#define B_MOVED 0x80000000U
#define PAIR_NUMBER 0x3fffffffU

typedef struct pair_run {
    size_t count;
    uint32_t items[BOX_RUN + 8];
} pair_run;

/* The twin of `measure`, in parting.c. `count` is a multiple of 8, at most
 * BOX_RUN. Agents with any state in `unusual` are left to the twin, and so are deep
 * overlaps, which are all that a later kind of pass cares for. */
void settle_boxes(tick *t, const uint32_t *listed, size_t count, uint32_t unusual, bool settling,
                  pair_run *left);

typedef struct sorted_pairs {
    pair_run touching, overlapping, doubtful;
} sorted_pairs;

/* The twin of the first half of `examine_pair`, in find_contacts.c, with the same `count`. */
void sort_out_boxes(const tick *t, uint32_t first, size_t count, sorted_pairs *sorted);

#endif
