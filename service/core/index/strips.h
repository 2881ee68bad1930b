/* The index of what moves, built afresh from one sort.
 *
 * The plane is cut into rows several boxes high, and each row is sorted along x. A box stands in
 * every row that it crosses, so all that it can meet follows it closely in the same row, and one
 * vector comparison usually finds it. Boxes far larger than the rest are left to the caller. */
#ifndef CORE_INDEX_STRIPS_H
#define CORE_INDEX_STRIPS_H

#include "service/core/index/cells.h"
#include "service/core/kernels/dispatch.h"

#include <collide/world.h>

/* Set in `who` where a box began in an earlier row. Two such entries have met there already. */
#define STRIP_CONTINUED 0x80000000U

/* A kernel may read this many entries past the end. */
enum { STRIP_PADDING = 16 };

/* A zeroed one is empty. */
typedef struct strips {
    size_t count;
    int32_t *x0, *y0, *x1, *y1;
    uint32_t *who;
    int32_t *row;         /* -1 in the padding */
    const uint64_t *keys; /* row, then column, then entry before sorting */
    size_t longest_row;
    index_list directory; /* where the keys with each value of their top bits start */
    index_list oversize;

    rect bounds;
    unsigned row_shift, column_shift, column_bits, place_bits, directory_shift;
    unsigned
        taller; /* doublings of the least row height, which is all that one build leaves the next */
    int64_t widest, largest; /* of the boxes; and a power of two that they are all smaller than */

    ARRAY(uint64_t) sorting[2];
    ARRAY(int32_t) columns;
} strips;

/* Indexes boxes by their place in the array, but for those marked in `left_out`. The settings'
 * `cell_size` is a hint. */
bool strips_build(strips *index, const rect *boxes, const bool *left_out, size_t count,
                  const collide_settings *settings);
void strips_free(strips *index);

/* As cells_search. */
bool strips_search(const strips *index, swath area, index_list *found);

/* Appends, as `who` has them, each pair that meets and whose first entry is in [*from, until),
 * once. Stops early when `found` holds `enough`, and leaves in *from where to go on. */
bool strips_pairs(const strips *index, size_t *from, size_t until, size_t enough, bool portable,
                  index_pairs *found);

#endif
