/* AVX2 kernels that take pairs eight at a time. */
#ifndef CORE_KERNELS_PAIR_KERNELS_H
#define CORE_KERNELS_PAIR_KERNELS_H

#include "service/core/kernels/run.h"
#include "service/core/tick/stages.h"

/* In a run of pairs to measure, beside the pair's number: which of the two has a latest move. */
#define A_MOVED 0x40000000U
#define B_MOVED 0x80000000U
#define PAIR_NUMBER 0x3fffffffU

/* The twin of `keep_pairs_that_may_meet` in pairs.c where all pairs have the same flags. It writes
 * up to seven pairs too many. */
void make_pair_eights(const tick *t, const index_pairs *met, uint32_t flags, pair *made);

/* The twins of `measure` in parting.c. The lane must have room for four shoves a pair. Pairs that
 * are too deep for the first time are added to `sinking`. */
void measure_boxes(lane *l, run *pairs, run *sinking);
void measure_circles(lane *l, run *pairs, run *sinking);

typedef struct sorted_pairs {
    in_touch touching; /* with agents in place of slots */
    run overlapping;   /* and that may be too deep to rest */
    run restless;      /* agents */
    run doubtful;
} sorted_pairs;

/* The twins of the first half of `examine_pair` in find_contacts.c. They add to `sorted`. */
void sort_out_boxes(const tick *t, run *pairs, sorted_pairs *sorted);
void sort_out_circles(const tick *t, run *pairs, sorted_pairs *sorted);

#endif
