/* What the two measuring kernels share. */
#ifndef CORE_STEP_PUSH_SHOVE_VECTOR_H
#define CORE_STEP_PUSH_SHOVE_VECTOR_H

#include "service/core/step/push/solver.h"
#include "service/core/step/state/pair_vector.h"

/* Pairs that push, and whose latest moves are short straight lines. */
SIMD_INLINE vint are_usual(const solver *all, const vpair *p)
{
    return has_any(p->flags, PAIR_PUSHES) &
           ~either_has(p, all->requested ? IS_BENT | WENT_FAR : WENT_FAR);
}

/* `orders` are those beside ORDER_GIVEN. */
SIMD_INLINE shove *append_shoves(shove *next, vint indexes, vint sides, vint orders, vint steps,
                                 lane_set lanes)
{
    vint targets = indexes << 2 | sides | (orders | ORDER_GIVEN) << SHOVE_ORDERS_SHIFT;
    vint_store_pairs(next, vint_compress(targets, lanes), vint_compress(steps, lanes));
    return next + lanes.count;
}

#endif
