/* Sweep and prune in rows, for boxes that move. It is built afresh from one counting sort.
 *
 * The plane is cut into rows several boxes high, and each row is sorted along x. A box has an entry
 * in every row that it crosses, so all that it can meet follows it closely in the same row. Boxes
 * far larger than the rest are listed in `oversize`, and left to the caller. */
#ifndef CORE_BROADPHASE_SWEEP_AND_PRUNE_H
#define CORE_BROADPHASE_SWEEP_AND_PRUNE_H

#include "proto/base/arena.h"
#include "proto/base/kernel.h"
#include "service/core/broadphase/hash_grid.h"

/* Set in an entry's `item` if its box began in an earlier row. */
#define SAP_CONTINUED 0x80000000U

/* A search may read this many entries past the end. */
enum { SAP_PADDING = 2 * SIMD_PADDING };

typedef struct sap {
    size_t count; /* of entries, each of which has a value in these six arrays */
    int32_t *x0, *y0, *x1, *y1;
    uint32_t *item;
    int32_t *row; /* -1 in the padding */

    uint32_t *directory; /* where the entries of each run of cells start */
    size_t buckets;      /* in the directory */
    size_t longest_row;  /* or a little more */
    index_array oversize;

    aabb bounds;
    unsigned row_shift, column_shift, column_bits, cell_bits, directory_shift;
    int64_t widest;
    int64_t size_limit; /* a power of two; boxes of this size or more are oversize */
} sap;

typedef struct sap_input {
    const aabb *boxes;       /* an item is an index in these */
    const uint8_t *left_out; /* 1 for a box that is not to be indexed, else 0 */
    size_t count;
    uint32_t cell_size; /* a hint, or 0 */
    unsigned *taller;   /* how far rows have grown from their least height; kept between builds */
    simd_level simd;
    const collide_workers *workers; /* or NULL */
} sap_input;

/* The index lives in `memory`. False if memory is short. */
bool sap_build(sap *index, const sap_input *input, arena *memory, arena *scratch);

/* As grid_search. */
bool sap_search(const sap *index, const swept_aabb *area, index_array *found);

/* Room for the pairs of a scan, as two arrays of one count. */
typedef struct sap_pairs {
    uint32_t *a, *b; /* items */
    size_t count;
} sap_pairs;

enum { SAP_ENOUGH_PAIRS = 512 };

/* How many pairs a scan needs room for. */
static inline size_t sap_pair_room(const sap *index)
{
    return SAP_ENOUGH_PAIRS + SIMD_PADDING * (index->longest_row + 1);
}

/* Finds, once each, the pairs that meet and whose first entry is from `*at` to below `until`. It
 * stops once it has enough, and leaves in `*at` where to go on. */
void sap_find_pairs(const sap *index, simd_level simd, size_t *at, size_t until, sap_pairs *found);

/* ---- For the index's own files ---- */

/* A sort key is a row, a column, a bit for SAP_CONTINUED, and an item. */
enum {
    SAP_ITEM_BITS = 22,
    SAP_CELL_SHIFT = SAP_ITEM_BITS + 1,
    SAP_MAX_CELL_BITS = 64 - SAP_CELL_SHIFT
};
_Static_assert(2 * COLLIDE_MAX_BODIES < 1 << SAP_ITEM_BITS, "a key must hold any body's index");
_Static_assert(2 * COLLIDE_MAX_BODIES < 1 << AREA_NUMBER_BITS, "so must the number of an area");

static inline int64_t sap_row_of(const sap *index, int64_t y)
{
    return (y - index->bounds.y0) >> index->row_shift;
}
static inline uint64_t sap_column_of(const sap *index, int64_t x)
{
    return (uint64_t)(x - index->bounds.x0) >> index->column_shift;
}
static inline uint64_t sap_cell_of(const sap *index, int64_t row, int64_t x)
{
    return (uint64_t)row << index->column_bits | sap_column_of(index, x);
}

/* Each does the work of the scalar loop that follows its call, from `*at` for as long as it can. */
DECLARE_KERNEL(sap_bounds_kernel, sap *index, const sap_input *input, size_t *at);
DECLARE_KERNEL(sap_keys_kernel, sap *index, const sap_input *input, uint64_t *keys, size_t *at,
               size_t until);
DECLARE_KERNEL(sap_entries_kernel, const sap *index, const aabb *boxes, const uint64_t *keys,
               size_t *at, size_t until);
DECLARE_KERNEL(sap_pairs_kernel, const sap *index, size_t *at, size_t until, sap_pairs *found);

#endif
