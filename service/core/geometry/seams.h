/* Where primitives join. An edge that another primitive covers is no part of the surface, so it
 * must not give a normal, and what runs along it is inside. Offsets are those of the first
 * collider. */
#ifndef CORE_GEOMETRY_SEAMS_H
#define CORE_GEOMETRY_SEAMS_H

#include "service/core/geometry/collider.h"
#include "service/core/geometry/minkowski.h"

/* For a move that has met a sharp corner at `at`. If a polygon is there, it gives the normal of the
 * uncovered edge that is met most obliquely. Boxes alone have their own rule for corners. */
bool normal_at_corner(const collider *a, const collider *b, vec2d at, vec2d move, vec2d *normal);

/* The same for two that stand flush. It gives the uncovered normal that is nearest to `*normal`. */
void uncover_normal(const collider *a, const collider *b, vec2d *normal);

/* A point on a seam is inside if there is something on every side of it. */
bool collider_holds_point(const collider *c, vec2d point);

/* Whether a line goes through its inside, or across a chain. Touching does not count. */
bool collider_is_crossed(const collider *c, vec2d from, vec2d to);

/* A segment has no thickness, so it fits between two primitives and overlaps neither. */
static inline bool may_meet_in_seam(const primitive *a, const primitive *b)
{
    return primitive_is_segment(a) != primitive_is_segment(b) && !a->face && !b->face;
}

/* For a primitive of each collider: whether one is a segment in a seam beside the other. */
bool lies_in_seam(const collider *a, const collider *b, const primitive *of_a,
                  const primitive *of_b);

/* For two that may meet in a seam: whether a move takes the end of the segment into one. */
bool enters_seam(const collider *a, const collider *b, const primitive *of_a, const primitive *of_b,
                 vec2d from, vec2d to, impact *found);

#endif
