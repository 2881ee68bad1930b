/* Rounds the editor's pixels to the world's steps, and writes those as the lengths of a body. */
#ifndef CLIENTS_TOOLS_IMPORT_STEPS_H
#define CLIENTS_TOOLS_IMPORT_STEPS_H

#include "clients/tools/import/polygon.h"
#include "clients/tools/import/primitives.h"

/* Takes a pixel p to origin + p * scale, in steps. */
typedef struct frame {
    point origin, scale;
} frame;

/* Edges are rounded, and not centres and sizes, so shapes that were drawn flush stay flush. */
typedef struct step_box {
    step_point min, max;
} step_box;

frame world_frame(const importer *in);

int64_t place_length(importer *in, double pixels);
step_point place_point(importer *in, frame into, point pixel);
step_box place_box(importer *in, frame into, rectangle pixels); /* at least a step thick */
bool place_outline(importer *in, frame into, const primitives *shapes, size_t index,
                   step_points *out); /* tidy */

step_point box_size(step_box box);
step_point box_centre(step_box box);
step_box box_around(step_box a, step_box b);
step_box points_bounds(const step_point *points, size_t count);

/* Each gives NULL for want of memory. */
json_t *length_json(const importer *in, int64_t steps);
json_t *vector_json(const importer *in, step_point steps);
json_t *points_json(const importer *in, const step_point *points, size_t count, step_point origin);
json_t *boxes_json(const importer *in, const step_box *boxes, size_t count, step_point origin);

#endif
