#include "proto/base/simd.h"
#include "proto/codec/intents.h"

#include <collide/packed.h>

/* intent_from_steps(), for what needs no shortening. */
SIMD_INLINE vlong round_to_fine(vdouble fine)
{
    /* Not every target converts to 64 bits, but adding this leaves a whole number in the low ones.
     */
    const vdouble shift = (vdouble){0} + 0x1.8p52;
    const vdouble half = (vdouble){0} + 0.5;
    vdouble away_from_zero = (vdouble)(((vlong)fine & INT64_MIN) | (vlong)half);
    return (vlong)(vdouble_trunc(fine + away_from_zero) + shift) - (vlong)shift;
}

void KERNEL(unpack_intents_kernel)(const char *records, size_t count, uint32_t precision,
                                   collide_intent *out, size_t *done)
{
    enum { SIZE = sizeof(collide_packed_intent) };
    const double scale = (double)precision * COLLIDE_FINE; /* a power of two, so it never rounds */
    const size_t end = count - count % PAIRS;
    vint all_ids = {0}, largest = {0};
    for (size_t at = 0; at < end; at += PAIRS) {
        vpair_rows rows = vpair_rows_load(records + at * SIZE, SIZE);
        vint moves = second_pairs(rows);
        all_ids |= first_pairs(rows);
        /* Without their signs, floats and NaNs are in the order of their bits. */
        largest = vint_max(largest, moves & INT32_MAX);
        EACH_PAIR (i)
            memcpy(&out[at + i].id, records + (at + i) * SIZE, sizeof out->id);
        EACH_HALF (half)
            vlong_store_pairs(&out[at + half * PAIRS / 2].x, sizeof *out,
                              round_to_fine(vdouble_of_floats(moves, half) * scale));
    }
    const float max = (float)((double)COLLIDE_MAX_INTENT / scale);
    int32_t max_bits;
    memcpy(&max_bits, &max, sizeof max_bits);
    if (vint_signs((largest > max_bits) | (vint)((vlong)all_ids & INT64_MIN)) == 0)
        *done = end;
}
