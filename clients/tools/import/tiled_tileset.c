/* Tilesets, and the tile that a global id stands for. */
#include "clients/tools/import/tiled.h"

#include <math.h>
#include <string.h>

static point anchor_of(const char *alignment)
{
    if (!*alignment || strcmp(alignment, "unspecified") == 0)
        return (point){0, 1};
    point anchor = {0.5, 0.5};
    if (strstr(alignment, "left") || strstr(alignment, "right"))
        anchor.x = strstr(alignment, "right") != NULL;
    if (strstr(alignment, "top") || strstr(alignment, "bottom"))
        anchor.y = strstr(alignment, "bottom") != NULL;
    return anchor;
}

static int compare_tiles(const void *left, const void *right)
{
    const tile *a = left, *b = right;
    return (a->id > b->id) - (a->id < b->id);
}

/* In a collection of images each tile has its own size, and may be a part of its image. */
static point size_of(importer *in, const tileset *set, const json_t *node)
{
    point part = field_point(in, node, "width", "height");
    point image = field_point(in, node, "imagewidth", "imageheight");
    return part.x >= 1 && part.y >= 1     ? part
           : image.x >= 1 && image.y >= 1 ? image
                                          : set->tile_size;
}

static void add_tile(importer *in, tileset *set, const json_t *node, int64_t id,
                     const json_t *properties)
{
    tile described = {.id = (uint32_t)id, .class = tiled_class(node)};
    described.size = size_of(in, set, node);
    const json_t *shapes = field_array(in, json_object_get(node, "objectgroup"), "objects");
    described.shapes = json_array_size(shapes) > 0 ? shapes : NULL;
    described.properties = properties;
    const char *name;
    set->marks_solid |= properties_mark(described.properties, &name) == MARKED_SOLID ||
                        tile_has_one_full_shape(in, set->file, &described);
    if (!array_push(&set->tiles, described))
        import_out_of_memory(in);
}

/* Before Tiled 1.2, JSON had the tiles by id, and their properties in an object of their own. */
static void read_tiles_by_id(importer *in, tileset *set, json_t *tiles, json_t *apart)
{
    const char *id;
    json_t *node;
    json_object_foreach (tiles, id, node) {
        json_t *list = json_object_get(apart, id);
        add_tile(in, set, node, strtoll(id, NULL, 10),
                 list ? properties_in(in, list) : properties_of(in, node));
    }
    json_object_foreach (apart, id, node)
        if (!json_object_get(tiles, id))
            add_tile(in, set, NULL, strtoll(id, NULL, 10), properties_in(in, node));
}

static void read_tiles(importer *in, tileset *set)
{
    json_t *tiles = json_object_get(set->node, "tiles");
    if (json_is_object(tiles) || !tiles) {
        read_tiles_by_id(in, set, tiles, json_object_get(set->node, "tileproperties"));
    } else {
        tiles = field_array(in, set->node, "tiles");
        for (size_t i = 0; i < json_array_size(tiles) && !in->failed; i++) {
            const json_t *node = json_array_get(tiles, i);
            add_tile(in, set, node, field_integer(in, node, "id", 0, GID_NUMBER),
                     properties_of(in, node));
        }
    }
    if (set->tiles.count > 1)
        qsort(set->tiles.items, set->tiles.count, sizeof(tile), compare_tiles);
}

static const tileset *read_tileset(importer *in, tiled_map *map, document source)
{
    for (size_t i = 0; i < map->tilesets.count; i++)
        if (map->tilesets.items[i]->node == source.root)
            return map->tilesets.items[i];
    if (map->tilesets.count == IMPORT_MAX_FILES) {
        import_fail(in, "it has over %d tilesets", IMPORT_MAX_FILES);
        return NULL;
    }
    tileset *set = calloc(1, sizeof *set);
    if (!set || !array_push(&map->tilesets, set)) {
        free(set);
        import_out_of_memory(in);
        return NULL;
    }
    const json_t *node = source.root;
    const char *outer = in->file;
    in->file = source.path;
    set->node = node;
    set->file = source.path;
    set->name = field_text(node, "name");
    set->tile_size = field_point(in, node, "tilewidth", "tileheight");
    if (set->tile_size.x < 1 || set->tile_size.y < 1)
        set->tile_size = map->tile_size;
    set->offset = field_point(in, json_object_get(node, "tileoffset"), "x", "y");
    set->anchor = anchor_of(field_text(node, "objectalignment"));
    set->fills_grid = strcmp(field_text(node, "tilerendersize"), "grid") == 0;
    set->keeps_aspect = strcmp(field_text(node, "fillmode"), "preserve-aspect-fit") == 0;
    set->properties = properties_of(in, node);
    read_tiles(in, set);
    in->file = outer;
    return set;
}

bool tileset_load(importer *in, tiled_map *map, const char *file, const json_t *entry,
                  tileset_use *out)
{
    out->first_gid = (uint32_t)field_integer(in, entry, "firstgid", 1, GID_NUMBER);
    document source = {file, (json_t *)entry};
    const char *reference = field_text(entry, "source");
    /* Tiled's own tileset of automapping marks is inside the editor, and has no shapes. */
    if (*reference && strncmp(reference, ":/", 2) != 0) {
        if (!document_follow(in, file, reference, "tileset", &source))
            return false;
        const char *type = field_text(source.root, "type");
        if (*field_text(source.root, "source"))
            return import_fail(in, "its tileset %s only refers to another", source.path);
        if (*type ? strcmp(type, "tileset") != 0 : !json_object_get(source.root, "tilewidth"))
            return import_fail(in, "%s is not a tileset", source.path);
    }
    out->set = in->failed ? NULL : read_tileset(in, map, source);
    return !in->failed;
}

placed_tile tileset_tile(tileset_use use, uint32_t gid)
{
    tile plain = {
        .id = (gid & GID_NUMBER) - use.first_gid, .class = "", .size = use.set->tile_size};
    const tile *described = use.set->tiles.count == 0
                                ? NULL
                                : bsearch(&plain, use.set->tiles.items, use.set->tiles.count,
                                          sizeof plain, compare_tiles);
    return (placed_tile){gid, use.set, described ? *described : plain};
}

placed_tile tiled_map_tile(const tiled_map *map, uint32_t gid)
{
    static const tileset none = {.name = "", .file = "", .anchor = {0, 1}};
    size_t min = 0, past = map->uses.count;
    while (min < past) {
        size_t middle = (min + past) / 2;
        if (map->uses.items[middle].first_gid <= (gid & GID_NUMBER))
            min = middle + 1;
        else
            past = middle;
    }
    if (min > 0)
        return tileset_tile(map->uses.items[min - 1], gid);
    return (placed_tile){gid, &none, {.class = "", .size = map->tile_size}};
}

void tiled_map_free(tiled_map *map)
{
    for (size_t i = 0; i < map->tilesets.count; i++) {
        array_free(&map->tilesets.items[i]->tiles);
        free(map->tilesets.items[i]);
    }
    array_free(&map->tilesets);
    array_free(&map->uses);
}

transform tile_transform(const placed_tile *placed, point size)
{
    point own = placed->tile.size, scale = {size.x / own.x, size.y / own.y};
    if (placed->set->keeps_aspect)
        scale.x = scale.y = fmin(scale.x, scale.y);
    transform at = transform_shift((point){-own.x / 2, -own.y / 2});
    at = transform_then(at, transform_scale(scale));
    point middle = {size.x / 2, size.y / 2};
    if (placed->gid & GID_FLIP_DIAGONAL) { /* it comes before the other two */
        at = transform_then(at, (transform){.across = {0, 1}, .down = {1, 0}});
        middle = (point){size.y / 2, size.y - size.x / 2};
    }
    middle.x += placed->set->offset.x * scale.x;
    middle.y += placed->set->offset.y * scale.y;
    point flip = {placed->gid & GID_FLIP_X ? -1 : 1, placed->gid & GID_FLIP_Y ? -1 : 1};
    return transform_then(transform_then(at, transform_scale(flip)), transform_shift(middle));
}
