/* AVX2 kernels that take pairs eight at a time. Each settles the common cases with the result that
 * its scalar twin would give, and leaves the rest in the run for the next kernel, or that twin. */
#ifndef CORE_KERNELS_PAIR_KERNELS_H
#define CORE_KERNELS_PAIR_KERNELS_H

#include "service/core/tick/stages.h"

enum { PAIR_RUN = 256 };

/* In a run of pairs to measure, beside the pair's number: which of the two has a latest move. */
#define A_MOVED 0x40000000U
#define B_MOVED 0x80000000U
#define PAIR_NUMBER 0x3fffffffU

typedef struct pair_run {
    size_t count;
    uint32_t items[PAIR_RUN + 8];
} pair_run;

/* The twins of `measure` in parting.c. The lane must have room for four shoves a pair. */
void measure_boxes(lane *l, pair_run *run);
void measure_circles(lane *l, pair_run *run);

typedef struct sorted_pairs {
    pair_run touching, overlapping, doubtful;
} sorted_pairs;

/* The twins of the first half of `examine_pair` in find_contacts.c. They add to `sorted`. */
void sort_out_boxes(const tick *t, pair_run *run, sorted_pairs *sorted);
void sort_out_circles(const tick *t, pair_run *run, sorted_pairs *sorted);

#endif
