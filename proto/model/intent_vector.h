/* The vector form of intent.h, for kernels. It is frozen with the file format too. */
#ifndef PROTO_MODEL_INTENT_VECTOR_H
#define PROTO_MODEL_INTENT_VECTOR_H

#include "proto/base/simd.h"
#include "proto/model/intent.h"

/* intent_from_steps. Added to 2^52, a whole number stands in the low bits of a double. */
SIMD_INLINE vlong vintent_from_steps(vdouble steps)
{
    const vdouble max = (vdouble){0} + (double)COLLIDE_MAX_INTENT;
    const vdouble large = (vdouble){0} + 0x1.8p52;
    const vlong sign = (vlong)steps & INT64_MIN;
    const vdouble length = (vdouble)((vlong)steps ^ sign) * (double)COLLIDE_FINE;
    const vdouble fine = (vdouble)vint_select((vint)(length > max), (vint)max, (vint)length);
    return (vlong)((vdouble)((vlong)vdouble_trunc(fine + 0.5) | sign) + large) - (vlong)large;
}

/* intent_take_steps, for 64 bits in two words. */
SIMD_INLINE vint vintent_take_steps(vint low, vint high, vint *remainder)
{
    vint whole = high << 16 | vint_shift_right(low, 16);
    vint part = (low & (COLLIDE_FINE - 1)) + *remainder;
    vint more = (part + (COLLIDE_FINE / 2 - 1) - ((whole + (part >> 16)) >> 31)) >> 16;
    *remainder = part - (more << 16);
    return whole + more;
}

#endif
