/* One AABB in each lane of a vector, for kernels. */
#ifndef CORE_GEOMETRY_AABB_VECTOR_H
#define CORE_GEOMETRY_AABB_VECTOR_H

#include "proto/base/simd.h"
#include "service/core/geometry/aabb.h"

typedef struct vbox {
    vint x0, y0, x1, y1;
} vbox;

SIMD_INLINE vbox vbox_of_row(vrow row)
{
    return (vbox){row.w0, row.w1, row.w2, row.w3};
}
SIMD_INLINE vbox vbox_load(const void *base, lane_offsets offsets)
{
    return vbox_of_row(vrow_load(base, offsets));
}

SIMD_INLINE void vbox_store(void *base, lane_offsets offsets, vbox box)
{
    vrow_store(base, offsets, (vrow){box.x0, box.y0, box.x1, box.y1});
}

SIMD_INLINE vbox vbox_moved(vbox box, vint x, vint y)
{
    return (vbox){box.x0 + x, box.y0 + y, box.x1 + x, box.y1 + y};
}
SIMD_INLINE vint vbox_shorter_side(vbox box)
{
    return vint_min(box.x1 - box.x0, box.y1 - box.y0);
}

SIMD_INLINE vint vbox_is_in_range(vbox box)
{
    return vint_max(-vint_min(box.x0, box.y0), vint_max(box.x1, box.y1)) <
           COLLIDE_MAX_COORDINATE + 1;
}

#endif
