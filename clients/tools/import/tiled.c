/* A Tiled map: its groups and layers, and the cells of its tile layers. */
#include "clients/tools/import/tiled.h"

#include <stdio.h>
#include <string.h>

#define MAX_CELL_INDEX (1 << 29)

typedef struct tile_layer {
    const selection *chosen;
    const tiled_map *map;
    grid whole;        /* the tiles that fill their cells */
    grid_cells shaped; /* the others; each value is a gid */
} tile_layer;

typedef enum cell_use { LEFT_OUT, WHOLE, SHAPED } cell_use;

static bool plain_tile_is_solid(importer *in, const selection *chosen, const tileset *set)
{
    if (in->options->plain_tiles != IMPORT_PLAIN_BY_TILESET)
        return in->options->plain_tiles == IMPORT_PLAIN_SOLID;
    if (chosen->has_values || chosen->role == IMPORT_SENSORS || !set->outlines_solid)
        return true;
    import_note(in,
                "tileset \"%s\" marks its solid tiles with collision shapes, so those with none "
                "are left open; --plain-tiles solid fills them",
                set->name);
    return false;
}

/* The size at which a cell shows a tile. */
static point drawn_size(const tiled_map *map, const placed_tile *placed)
{
    point own = placed->tile.size;
    if (placed->set->fills_grid)
        return map->tile_size;
    return placed->gid & GID_FLIP_DIAGONAL ? (point){own.y, own.x} : own;
}

static cell_use use_of(importer *in, const tile_layer *tiles, uint32_t gid)
{
    placed_tile placed = tiled_map_tile(tiles->map, gid);
    value candidate = {.has_number = true, .number = gid & GID_NUMBER, .name = placed.tile.class};
    if (!selection_takes(in, tiles->chosen, candidate))
        return LEFT_OUT;
    if (!placed.tile.shapes)
        return plain_tile_is_solid(in, tiles->chosen, placed.set) ? WHOLE : LEFT_OUT;
    point size = drawn_size(tiles->map, &placed), cell = tiles->map->tile_size;
    bool fits_cell = size.x == cell.x && size.y == cell.y && placed.set->offset.x == 0 &&
                     placed.set->offset.y == 0 && !placed.set->keeps_aspect;
    return placed.tile.is_full && fits_cell ? WHOLE : SHAPED;
}

/* `chunk` is one of an infinite layer's chunks, or a finite layer itself. */
static bool read_chunk(importer *in, tile_layer *tiles, const json_t *chunk, int64_t left,
                       int64_t top)
{
    int64_t columns = field_integer(in, chunk, "width", 1, INT32_MAX);
    int64_t rows = field_integer(in, chunk, "height", 1, INT32_MAX);
    if (in->failed || !import_count_cells(in, columns, rows))
        return false;
    if (chunk == tiles->chosen->layer->node) {
        tiles->whole.columns = (int32_t)columns;
        tiles->whole.rows = (int32_t)rows;
    }
    uint32_t *gids = tiled_decode(in, tiles->chosen->layer, chunk, (size_t)(columns * rows));
    uint32_t last_gid = 0;
    cell_use use = LEFT_OUT;
    for (int64_t i = 0; i < columns * rows && gids && !in->failed; i++) {
        if ((gids[i] & GID_NUMBER) == 0)
            continue;
        if (gids[i] != last_gid)
            use = use_of(in, tiles, last_gid = gids[i]);
        grid_cell cell = {(int32_t)(left + i % columns), (int32_t)(top + i / columns), gids[i]};
        if (use == WHOLE)
            grid_add(in, &tiles->whole, cell.column, cell.row, gids[i] & GID_NUMBER);
        else if (use == SHAPED && count_shapes(in, 1) && !array_push(&tiles->shaped, cell))
            import_out_of_memory(in);
    }
    free(gids);
    return !in->failed;
}

/* A tile that is larger than its cell stands on the cell's bottom left corner. */
static bool fit_cell(importer *in, const tile_layer *tiles, grid_cell cell, primitives *out)
{
    placed_tile placed = tiled_map_tile(tiles->map, cell.value);
    point size = drawn_size(tiles->map, &placed), pitch = tiles->map->tile_size;
    point corner = {tiles->whole.corner.x + cell.column * pitch.x,
                    tiles->whole.corner.y + (cell.row + 1) * pitch.y - size.y};
    transform at = transform_then(tile_transform(&placed, size), transform_shift(corner));
    return tile_fit_shapes(in, &placed, tiles->chosen->role, at, out);
}

/* The shapes of each block of cells make one compound body, which keeps its bounds small. */
static bool add_shaped_cells(importer *in, tile_layer *tiles)
{
    primitives shapes = {0};
    cells_sort_by_block(&tiles->shaped);
    for (size_t i = 0; i < tiles->shaped.count && !in->failed;) {
        for (size_t end = cells_block_end(&tiles->shaped, i); i < end; i++)
            fit_cell(in, tiles, tiles->shaped.items[i], &shapes);
        bodies_from_primitives(in, tiles->chosen->role, tiles->chosen->layer->name, &shapes);
    }
    primitives_free(&shapes);
    return !in->failed;
}

static bool read_tiles(importer *in, const selection *chosen, const tiled_map *map)
{
    const json_t *node = chosen->layer->node;
    tile_layer tiles = {chosen, map, .whole = {chosen->layer->offset, map->tile_size, 0, 0, {0}}};
    const json_t *chunks = field_array(in, node, "chunks");
    if (!chunks && (!map->is_infinite || json_is_array(json_object_get(node, "data"))))
        read_chunk(in, &tiles, node, 0, 0);
    for (size_t i = 0; i < json_array_size(chunks) && !in->failed; i++) {
        const json_t *chunk = json_array_get(chunks, i);
        int64_t left = field_integer(in, chunk, "x", -MAX_CELL_INDEX, MAX_CELL_INDEX);
        int64_t top = field_integer(in, chunk, "y", -MAX_CELL_INDEX, MAX_CELL_INDEX);
        read_chunk(in, &tiles, chunk, left, top);
    }
    if (bodies_from_grid(in, chosen->role, chosen->layer->name, &tiles.whole))
        add_shaped_cells(in, &tiles);
    array_free(&tiles.shaped);
    return !in->failed;
}

static bool read_layer(importer *in, const selection *chosen, void *format)
{
    tiled_map *map = format;
    if (chosen->has_values && map->classes_known_to != chosen->pick)
        for (size_t i = 0; i < map->tilesets.count; i++)
            for (size_t j = 0; j < map->tilesets.items[i]->tiles.count; j++)
                selection_knows(in, chosen,
                                (value){.name = map->tilesets.items[i]->tiles.items[j].class});
    map->classes_known_to = chosen->pick;
    if (strcmp(field_text(chosen->layer->node, "type"), "tilelayer") == 0)
        return read_tiles(in, chosen, map);
    return tiled_read_objects(in, chosen, map);
}

static bool list_layers(importer *in, chooser *layers, const json_t *parent, const char *group,
                        point offset, int depth)
{
    if (depth > IMPORT_MAX_NESTING)
        return import_fail(in, "its groups are nested over %d deep", IMPORT_MAX_NESTING);
    const json_t *list = field_array(in, parent, "layers");
    for (size_t i = 0; i < json_array_size(list) && !in->failed; i++) {
        const json_t *node = json_array_get(list, i);
        const char *type = field_text(node, "type");
        point own = field_point(in, node, "offsetx", "offsety");
        layer found = {.name = field_text(node, "name"), .file = in->file, .node = node};
        found.offset = (point){offset.x + own.x, offset.y + own.y};
        found.type = strcmp(type, "tilelayer") == 0 ? "tiles" : "objects";
        if (strcmp(type, "tilelayer") == 0 || strcmp(type, "objectgroup") == 0) {
            chooser_add(in, layers, group, found);
        } else if (strcmp(type, "group") == 0) {
            char path[LAYER_MAX_PATH_BYTES + 2]; /* one that was cut is refused as too long */
            snprintf(path, sizeof path, "%s%s%s", group ? group : "", group ? "/" : "", found.name);
            list_layers(in, layers, node, path, found.offset, depth + 1);
        }
    }
    return !in->failed;
}

static int compare_uses(const void *left, const void *right)
{
    const tileset_use *a = left, *b = right;
    return (a->first_gid > b->first_gid) - (a->first_gid < b->first_gid);
}

static bool read_header(importer *in, const json_t *root, tiled_map *map)
{
    const char *orientation = field_text(root, "orientation");
    if (*orientation && strcmp(orientation, "orthogonal") != 0)
        return import_fail(in, "the map is %.40s, and only orthogonal maps can be imported",
                           orientation);
    map->tile_size.x = (double)field_integer(in, root, "tilewidth", 1, INT32_MAX);
    map->tile_size.y = (double)field_integer(in, root, "tileheight", 1, INT32_MAX);
    map->is_infinite = json_is_true(json_object_get(root, "infinite")) ||
                       strcmp(field_text(root, "infinite"), "1") == 0;
    const json_t *tilesets = field_array(in, root, "tilesets");
    for (size_t i = 0; i < json_array_size(tilesets) && !in->failed; i++) {
        tileset_use use;
        if (tileset_load(in, map, map->file, json_array_get(tilesets, i), &use) &&
            !array_push(&map->uses, use))
            import_out_of_memory(in);
    }
    if (map->uses.count > 1)
        qsort(map->uses.items, map->uses.count, sizeof(tileset_use), compare_uses);
    return !in->failed;
}

bool tiled_import(importer *in, document source)
{
    tiled_map map = {.file = source.path};
    chooser layers = {0};
    if (read_header(in, source.root, &map) &&
        list_layers(in, &layers, source.root, NULL, (point){0, 0}, 0))
        chooser_run(in, &layers, read_layer, &map);
    chooser_free(&layers);
    tiled_map_free(&map);
    return !in->failed;
}
