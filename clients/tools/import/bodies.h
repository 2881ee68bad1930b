/* Makes bodies from primitives. */
#ifndef CLIENTS_TOOLS_IMPORT_BODIES_H
#define CLIENTS_TOOLS_IMPORT_BODIES_H

#include "clients/tools/import/steps.h"

/* Takes `shape`, which is an object of the body's further fields, or NULL for want of memory. */
bool body_add(importer *in, import_role role, const char *tag, step_point pos, json_t *shape);

/* Counts against COLLIDE_MAX_CORNERS. */
bool bodies_count_corners(importer *in, size_t count);

/* An empty list that takes only such shapes as a body in this role may have. */
primitives primitives_for(import_role role);

/* The boxes share as few bodies as hold them. Leaves `shapes` empty, to be used again. */
bool bodies_from_primitives(importer *in, import_role role, const char *tag, primitives *shapes);

#endif
