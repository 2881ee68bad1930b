/* One Tiled object with its template, and the shapes that stand for it. */
#ifndef CLIENTS_TOOLS_IMPORT_TILED_SHAPE_H
#define CLIENTS_TOOLS_IMPORT_TILED_SHAPE_H

#include "clients/tools/import/tiled.h"

/* An object takes from its template each field that it does not have itself. */
typedef struct object {
    const json_t *own, *base;
    document template;
} object;

bool object_open(importer *in, const char *file, const json_t *node, object *out);
const json_t *object_holder_of(const object *shape, const char *key);
const char *object_name(const object *shape);
point object_size(importer *in, const object *shape);
transform object_transform(importer *in, const object *shape, transform parent);

/* Adds its shape. If it is no more than a point, it warns instead, naming `owner`. */
bool object_fit(importer *in, const object *shape, const char *owner, transform at,
                primitives *out);

#endif
