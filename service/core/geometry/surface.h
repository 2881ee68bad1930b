/* The top of one primitive, as another would come to rest on it by going straight down. */
#ifndef CORE_GEOMETRY_SURFACE_H
#define CORE_GEOMETRY_SURFACE_H

#include "service/core/geometry/minkowski.h"

/* Heights that differ by less than this are the same but for rounding. */
static const double SAME_HEIGHT = 1e-5;

/* Which way is up, and which way across the first primitive is looking. */
typedef struct heading {
    collide_direction up, ahead;
} heading;

/* As it is just ahead. Lengths are in steps. */
typedef struct surface {
    double
        height;   /* how far the first primitive must rise to rest on it; negative if it is above */
    double slope; /* the rise for each step ahead */
    double run;   /* how far ahead this edge or curve ends */
    vec2d normal;
    int64_t radius; /* if it is a curve, and else 0 */
    bool is_under;  /* it goes on behind as well, so it can bear weight */
    bool at_corner; /* just behind, the slope is another */
} surface;

/* `m` is the difference with `other`. False if there is none ahead, or no one-way face that is. */
bool find_surface(const minkowski *m, const primitive *other, heading way, surface *found);

/* The lowest whole step that is not below it. */
static inline int64_t surface_level(const surface *s, int64_t ahead)
{
    return round_up(s->height + s->slope * (double)ahead - SAME_HEIGHT);
}

#endif
