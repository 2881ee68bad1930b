/* One Tiled object with its template, and the shapes that stand for it. */
#ifndef CLIENTS_TOOLS_IMPORT_TILED_SHAPE_H
#define CLIENTS_TOOLS_IMPORT_TILED_SHAPE_H

#include "clients/tools/import/tiled.h"

/* An object takes from its template each field that it does not have itself. */
typedef struct object {
    const json_t *own, *base;
    document template;
} object;

typedef struct fitted {
    fit fit;
    const char *what;
} fitted;

bool object_open(importer *in, const char *file, const json_t *node, object *out);
const json_t *object_holder_of(const object *shape, const char *key);
const char *object_name(const object *shape);
point object_size(importer *in, const object *shape);
transform object_transform(importer *in, const object *shape, transform parent);
fitted object_fit(importer *in, const object *shape, import_role role, transform at,
                  primitives *out);
void object_warn_of_fit(importer *in, fitted result, const object *shape, const char *owner);

#endif
