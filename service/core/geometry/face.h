/* One-way faces. A primitive with a `face` is only that part of its outline, and is met only from
 * in front. Nothing overlaps it.
 *
 * A box has its one side. A polygon's or a chain's faces are segments, one for each edge. A body
 * meets either kind with its foremost part, so it never hangs on a corner that does not exist. */
#ifndef CORE_GEOMETRY_FACE_H
#define CORE_GEOMETRY_FACE_H

#include "service/core/geometry/minkowski.h"

/* Whether the face is there for what meets it with this normal. */
bool face_has_normal(const primitive *face, vec2d normal);

/* For a move that has met `m`, the difference with the primitive. Returns whether it met the face.
 * At a corner of the face, it makes the normal the face's. */
bool face_is_met(const primitive *face, const minkowski *m, vec2d from, vec2d move, impact *found);

bool primitive_touches_face(const primitive *a, const primitive *face);

/* The normal out of a face that is touched. */
vec2d face_normal_toward(const primitive *a, const primitive *face);

#endif
