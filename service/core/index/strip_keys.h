/* How the strips' entries are put in order. */
#ifndef CORE_INDEX_STRIP_KEYS_H
#define CORE_INDEX_STRIP_KEYS_H

#include "service/core/index/strips.h"

/* A key is a row, a column, a bit for STRIP_CONTINUED and a box's number. */
enum { WHO_BITS = 22, PLACE_BIT = WHO_BITS + 1, PLACE_BITS = 64 - PLACE_BIT };

_Static_assert(2 * COLLIDE_MAX_BODIES < 1 << WHO_BITS, "a key must hold any body's number");

static inline int64_t row_of(const strips *index, int64_t y)
{
    return (y - index->bounds.y0) >> index->row_shift;
}

static inline uint64_t place_of(const strips *index, int64_t row, int64_t x)
{
    uint64_t column = (uint64_t)(x - index->bounds.x0) >> index->column_shift;
    return (uint64_t)row << index->column_bits | column;
}

/* The boxes that are being indexed. */
typedef struct box_list {
    const rect *boxes;
    const bool *left_out;
    size_t count;
} box_list;

/* Sorts the keys, and fills the directory and the columns, which must have been laid out. */
void strips_arrange(strips *index, const rect *boxes, const collide_settings *settings);

/* The twins of `cover`, `add_keys` and `fill_columns`. Each takes items from *at for as long as it
 * can, eight at a time, and leaves in *at where to go on. */
void cover_eights(strips *index, box_list list, size_t *at);
void add_key_eights(strips *index, box_list list, size_t *at);
void fill_column_eights(const strips *index, const rect *boxes, size_t *at, size_t until);

#endif
