/* Fits what an editor can draw to the boxes and circles that the core can hold. */
#ifndef CLIENTS_TOOLS_IMPORT_OUTLINE_H
#define CLIENTS_TOOLS_IMPORT_OUTLINE_H

#include "clients/tools/import/bodies.h"

/* Takes p to origin + p.x * across + p.y * down. */
typedef struct transform {
    point across, down, origin;
} transform;

transform transform_shift(point by);
transform transform_scale(point by);
transform transform_turn(double degrees); /* clockwise on screen; exact for quarter turns */
transform transform_then(transform first, transform second);

typedef enum fit {
    FIT_EXACT,
    FIT_STRIPS,  /* covered by a stair of boxes */
    FIT_BOUNDS,  /* covered by one box */
    FIT_NOTHING, /* it has no area */
} fit;

/* Each adds to `out`. A rectangle and an ellipse reach from (0, 0) to `size`. */
fit fit_rectangle(importer *in, point size, transform at, primitives *out);
fit fit_ellipse(importer *in, point size, transform at, bool allow_circle, primitives *out);
fit fit_polygon(importer *in, const point *corners, size_t count, transform at, primitives *out);
fit fit_polyline(importer *in, const point *corners, size_t count, transform at, primitives *out);

/* Counts work against IMPORT_MAX_SHAPES. */
bool count_shapes(importer *in, size_t count);

#endif
