/* Turning by an angle, with the same bits on every machine. The C library's sine differs between
 * them, so it is not used. */
#ifndef CORE_GEOMETRY_TURN_H
#define CORE_GEOMETRY_TURN_H

#include "service/core/geometry/vec2.h"

/* The unit vector that +x becomes. Quarter turns are exact. */
vec2d turn_of(double degrees);

/* To the nearest step. What leaves the coordinate range stays outside it. */
static inline vec2 turned(vec2l point, vec2d turn)
{
    const vec2d p = vec2d_of(point);
    return vec2_saturated(
        vec2l_nearest((vec2d){p.x * turn.x - p.y * turn.y, p.x * turn.y + p.y * turn.x}));
}

#endif
