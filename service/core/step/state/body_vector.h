/* One awake body in each lane of a vector, for kernels. */
#ifndef CORE_STEP_STATE_BODY_VECTOR_H
#define CORE_STEP_STATE_BODY_VECTOR_H

#include "service/core/geometry/aabb_vector.h"
#include "service/core/step/state/step.h"

_Static_assert(sizeof(awake_body) == 32 && offsetof(awake_body, from) == sizeof(aabb) &&
                   sizeof(motion) == 16 && sizeof(place) == 16,
               "kernels take these as rows of four words");

/* The second row of an awake_body. */
typedef struct vstatus {
    vint from_x, from_y, state;
    vint flags; /* with `held` above the flags */
} vstatus;

SIMD_INLINE vstatus vstatus_load(const awake_body *bodies, lane_offsets offsets)
{
    vrow row = vrow_load(&bodies->from, offsets);
    return (vstatus){row.w0, row.w1, row.w2, row.w3};
}

SIMD_INLINE void vstatus_store(awake_body *bodies, lane_offsets offsets, vstatus status)
{
    vrow_store(&bodies->from, offsets,
               (vrow){status.from_x, status.from_y, status.state, status.flags});
}

SIMD_INLINE vint has_response(vint flags, collide_response response)
{
    return (flags & 7 << RESPONSE_SHIFT) == (int32_t)response << RESPONSE_SHIFT;
}

SIMD_INLINE void batch_append(batch *b, vint values, vint chosen)
{
    b->count = (size_t)(append_where(b->items + b->count, values, chosen) - b->items);
}

#endif
