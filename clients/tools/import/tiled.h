/* What the parts of the Tiled reader share. They all read Tiled's JSON form. */
#ifndef CLIENTS_TOOLS_IMPORT_TILED_H
#define CLIENTS_TOOLS_IMPORT_TILED_H

#include "clients/tools/import/choose.h"
#include "clients/tools/import/grid.h"

/* The top four bits of a global tile id. */
#define GID_FLIP_X UINT32_C(0x80000000)
#define GID_FLIP_Y UINT32_C(0x40000000)
#define GID_FLIP_DIAGONAL UINT32_C(0x20000000)
#define GID_TURN_HEXAGON UINT32_C(0x10000000) /* it means nothing on an orthogonal map */
#define GID_NUMBER UINT32_C(0x0fffffff)

typedef struct tile {
    uint32_t id;
    const char *class;
    point size;
    const json_t *shapes; /* objects, or NULL */
    const json_t *properties;
} tile;

typedef struct tileset {
    const json_t *node;
    const char *file, *name;
    point tile_size, offset;
    point anchor;      /* of its tile objects, as a share of their size */
    bool fills_grid;   /* its tiles are drawn at the size of the map's cells */
    bool keeps_aspect; /* and not stretched, then or as objects */
    bool marks_solid;  /* a tile has a solid mark, or a shape that covers it exactly */
    const json_t *properties;
    ARRAY(tile) tiles; /* those that it describes, by id */
} tileset;

typedef struct tileset_use {
    uint32_t first_gid;
    const tileset *set;
} tileset_use;

typedef struct tiled_map {
    const char *file;
    point tile_size;
    bool is_infinite;
    const pick *classes_known_to;
    ARRAY(tileset *) tilesets; /* the templates' too */
    ARRAY(tileset_use) uses;   /* by first gid */
} tiled_map;

/* A tile as a cell or an object shows it. */
typedef struct placed_tile {
    uint32_t gid;
    const tileset *set;
    tile tile;
} placed_tile;

/* ---- tiled_xml.c ---- */

/* `encoding` overrides the one that the text declares, unless NULL. */
json_t *tiled_parse_xml(importer *in, const char *text, size_t size, const char *encoding);

/* ---- tiled_data.c ---- */

/* Decodes the `count` gids of a layer, or of one of its chunks. The caller frees them. */
uint32_t *tiled_decode(importer *in, const layer *from, const json_t *chunk, size_t count);

/* ---- tiled_tileset.c ---- */

/* `entry` is a tileset or a reference to one, as it stands in `file`. */
bool tileset_load(importer *in, tiled_map *map, const char *file, const json_t *entry,
                  tileset_use *out);
placed_tile tileset_tile(tileset_use use, uint32_t gid);
placed_tile tiled_map_tile(const tiled_map *map, uint32_t gid);
void tiled_map_free(tiled_map *map);

/* Takes the tile's own pixels into the rectangle from (0, 0) to `size`, and flips them as its gid
 * says. A diagonal flip swaps the rectangle's sides, and keeps its bottom left corner. */
transform tile_transform(const placed_tile *placed, point size);

/* ---- tiled_shape.c ---- */

/* Tiled has called it `type`, then `class`, then `type` again. */
const char *tiled_class(const json_t *node);

bool tile_has_one_full_shape(importer *in, const char *file, const tile *described);

/* Adds the tile's collision shapes, and says whether it has any that are more than a point. */
bool tile_fit_shapes(importer *in, const placed_tile *placed, import_role role, transform at,
                     primitives *out);

/* ---- tiled_cells.c ---- */

bool tiled_read_cells(importer *in, const selection *chosen, const tiled_map *map);

/* ---- tiled_object.c ---- */

bool tiled_read_objects(importer *in, const selection *chosen, tiled_map *map);

#endif
