/* Which layers, and which of their values, become walls, one-way walls and sensors. */
#ifndef CLIENTS_TOOLS_IMPORT_CHOOSE_H
#define CLIENTS_TOOLS_IMPORT_CHOOSE_H

#include "clients/tools/import/wanted.h"

#define LAYER_MAX_PATH_BYTES 1024

typedef struct pick pick;

typedef struct layer {
    const char *name;
    char *path;       /* with the groups that hold it: "Castle/Walls" */
    const char *type; /* for people */
    const char *file;
    const json_t *node;
    const char *level; /* or NULL */
    point offset;
    const json_t *properties;
    const json_t *marks; /* the properties of itself or its nearest group that have a mark */
} layer;

typedef struct chooser {
    ARRAY(layer) layers;
    ARRAY(const char *) levels; /* in the order of their layers, each the very `level` of those */
    ARRAY(pick) picks;
    json_t *names;      /* of the values that were met */
    bool any_name_fits; /* a CSV grid's one layer has no name of its own */
} chooser;

/* One layer in one role. */
typedef struct selection {
    chooser *chooser;
    pick *pick;
    const layer *layer;
    import_role role;
    bool has_values;
} selection;

/* Copies the layer, and makes its path from `group`, which may be NULL. */
bool chooser_add(importer *in, chooser *from, const char *group, layer found);

/* Calls `read` for each chosen layer, then refuses a value that named nothing. */
bool chooser_run(importer *in, chooser *from,
                 bool (*read)(importer *in, const selection *chosen, void *format), void *format);
void chooser_free(chooser *from);

bool selection_takes(importer *in, const selection *chosen, value candidate);

/* Says that the level defines a value, so that choosing it is no mistake though nothing uses it. */
void selection_knows(importer *in, const selection *chosen, value defined);

/* The mark of the value itself, or the nearest that it inherits short of its layer's. */
mark value_mark(const value *candidate, const char **name);

/* What a layer took, as it bears on its plain tiles: those with no shape and no mark. */
typedef struct tile_survey {
    bool has_plain, has_solid;
    const char *marking_tileset; /* of a plain tile, if it marks others as solid; or NULL */
    int64_t example;             /* that tile's number */
} tile_survey;

/* Whether the plain tiles fill their cells. Fails if the level could mean either. */
bool selection_fills_plain_tiles(importer *in, const selection *chosen, tile_survey survey);

#endif
