/* Outlines in whole steps, made into polygons that the core accepts. */
#ifndef CLIENTS_TOOLS_IMPORT_POLYGON_H
#define CLIENTS_TOOLS_IMPORT_POLYGON_H

#include "clients/tools/import/importer.h"

/* Within COLLIDE_MAX_COORDINATE, so that a product of two differences fits. */
typedef struct step_point {
    int64_t x, y;
} step_point;

typedef ARRAY(step_point) step_points;

/* Drops repeated points, and those in the middle of a straight side. */
void outline_tidy(step_points *outline, bool is_closed);

/* Whether a tidy outline has few enough corners, and no edge that touches another. */
bool polygon_is_simple(const step_points *outline);

/* Takes a simple polygon, or with `is_line` a chain. */
typedef void polygon_part_taker(void *context, const step_points *part, bool is_line);

/* Cuts any closed outline into parts. They fill what the even-odd rule does, as Tiled paints it.
 * Where the outline has no thickness, the part is a line. */
bool polygon_split(importer *in, const step_points *outline, polygon_part_taker *take,
                   void *context);

#endif
