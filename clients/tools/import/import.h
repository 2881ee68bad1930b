/* Turns a Tiled, LDtk or CSV level into the bodies that `spawn` takes. */
#ifndef CLIENTS_TOOLS_IMPORT_IMPORT_H
#define CLIENTS_TOOLS_IMPORT_IMPORT_H

#include <collide/types.h>
#include <jansson.h>

#define IMPORT_MAX_FILE_BYTES (64 << 20)
#define IMPORT_MAX_TOTAL_BYTES (256 << 20)
#define IMPORT_MAX_FILES 4096
#define IMPORT_MAX_NESTING 64
#define IMPORT_MAX_CELLS COLLIDE_MAX_TILES /* in all the chosen layers, empty ones too */
#define IMPORT_MAX_BODIES 250000
#define IMPORT_MAX_SHAPES 1000000

typedef enum import_role { IMPORT_WALLS, IMPORT_ONE_WAY, IMPORT_SENSORS } import_role;

typedef struct import_choice {
    import_role role;
    const char *layer; /* "LAYER" or "LAYER:value,value" */
} import_choice;

/* What a tile with no collision shape and no mark stands for. */
typedef enum import_plain_tiles {
    IMPORT_PLAIN_BY_LEVEL,
    IMPORT_PLAIN_SOLID,
    IMPORT_PLAIN_EMPTY
} import_plain_tiles;

/* What a plain tile fills if its picture covers several cells. */
typedef enum import_large_tiles {
    IMPORT_LARGE_BY_LEVEL,
    IMPORT_LARGE_AS_DRAWN,
    IMPORT_LARGE_ONE_CELL
} import_large_tiles;

typedef const char *import_level_name; /* a level, a world, or "world/level" */

typedef struct import_options {
    COLLIDE_LIST(import_choice) choices;    /* none: the layer that is named for collision */
    COLLIDE_LIST(import_level_name) levels; /* LDtk. None: all of them */
    bool has_depth;
    int64_t depth; /* LDtk: of the levels to take */
    uint64_t first_id;
    double scale;        /* units a pixel */
    double origin[2];    /* where the level's (0, 0) goes, in units */
    double tile_size[2]; /* of a CSV cell, in pixels */
    uint32_t precision;  /* of the world: edges are rounded to its steps */
    import_plain_tiles plain_tiles;
    import_large_tiles large_tiles;
    bool y_up, strict;

    /* Stands in for the file system. Gives bytes that it still owns, or NULL for no such file. */
    const char *(*read_file)(void *context, const char *path, size_t *size);
    void *context;
} import_options;

/* Arrays, of which all but `bodies` hold text. The text may quote the level's own names. */
typedef struct import_result {
    json_t *bodies;
    json_t *warnings; /* where the bodies differ from what was drawn */
    json_t *notes;    /* what was decided for want of an option */
    json_t *choices;  /* after an error: the layers, levels or values that there are */
    collide_error error;
} import_result;

import_options import_options_default(void);

/* On failure there are no bodies. Free the result either way. */
bool import_level(const char *path, const import_options *options, import_result *result);
void import_result_free(import_result *result);

#endif
