/* The cells, tiles and entities of LDtk's layers. */
#ifndef CLIENTS_TOOLS_IMPORT_LDTK_LAYER_H
#define CLIENTS_TOOLS_IMPORT_LDTK_LAYER_H

#include "clients/tools/import/choose.h"

typedef struct ldtk_definitions {
    const json_t *defs; /* NULL for a level's own file */
    json_t *tile_tags;  /* by a tileset's uid, and then by tile: the enum values that tag it */
} ldtk_definitions;

/* `format` is an ldtk_definitions. The caller releases its `tile_tags`. */
bool ldtk_read_layer(importer *in, const selection *chosen, void *format);

#endif
