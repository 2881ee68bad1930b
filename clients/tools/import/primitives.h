/* Fits what an editor can draw to the shapes that the core can hold, in the editor's pixels. */
#ifndef CLIENTS_TOOLS_IMPORT_PRIMITIVES_H
#define CLIENTS_TOOLS_IMPORT_PRIMITIVES_H

#include "clients/tools/import/importer.h"

#define SAME_PIXELS 0.001 /* editors write about six digits */

/* Takes p to origin + p.x * across + p.y * down. */
typedef struct transform {
    point across, down, origin;
} transform;

transform transform_shift(point by);
transform transform_scale(point by);
transform transform_turn(double degrees); /* clockwise on screen; exact for quarter turns */
transform transform_then(transform first, transform second);

typedef struct rectangle {
    point min, max;
} rectangle;

/* A box at an angle, a capsule or a circle. */
typedef struct figure {
    point centre, size;
    double degrees; /* between -90 and 90 */
    bool is_round;
} figure;

typedef struct outline {
    size_t start, count; /* in `corners` */
    bool is_closed;
} outline;

typedef struct primitives {
    bool no_curves, no_angles; /* a figure that has one becomes a polygon */
    ARRAY(rectangle) boxes;
    ARRAY(figure) figures;
    ARRAY(outline) outlines;
    ARRAY(point) corners;
} primitives;

/* Each adds to `out`, and says whether there was more than a point to add. A rectangle, a capsule
 * and an ellipse reach from (0, 0) to `size`. */
bool fit_rectangle(importer *in, point size, transform at, primitives *out);
bool fit_capsule(importer *in, point size, transform at, primitives *out);
bool fit_ellipse(importer *in, point size, transform at, primitives *out);
bool fit_outline(importer *in, const point *corners, size_t count, bool is_closed, transform at,
                 primitives *out);

/* The bounds of the rectangle from (0, 0) to `size`. */
rectangle rectangle_bounds(point size, transform at);

size_t primitives_count(const primitives *shapes);
bool primitives_append(importer *in, primitives *to, const primitives *from, point shift);
void primitives_free(primitives *shapes);

#endif
