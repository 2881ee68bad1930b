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
bool segment_is_in_seam(const collider *c, const primitive *segment);

/* Whether the collider's move takes the end of the segment into a seam, beside which primitive. */
bool seam_meets_segment(const collider *c, vec2l move, const primitive *segment, impact *found,
                        primitive *beside);

#endif
