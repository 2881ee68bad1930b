/* A line may only touch each of several primitives and still go through what they make together, as
 * at a corner of a chain. */
#ifndef CORE_GEOMETRY_GRAZE_H
#define CORE_GEOMETRY_GRAZE_H

#include "service/core/geometry/primitive.h"

/* Where a line runs along a primitive's outline without entering it, as shares of the line. */
typedef struct graze {
    double first, last;
    unsigned sides; /* a bit for each side of the line that the primitive has a corner on */
} graze;

/* False if there is no such place between the line's ends, or the primitive is curved. */
bool find_graze(const primitive *p, vec2d from, vec2d to, graze *found);

/* Whether grazes that join have something on both sides of the line, which then has no way between
 * them. It sorts them. */
bool grazes_pinch(graze *grazes, size_t count);

#endif
