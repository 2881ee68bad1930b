/* A Tiled map: its header, groups and layers. */
#include "clients/tools/import/tiled.h"

#include <stdio.h>
#include <string.h>

static void describe_tileset(importer *in, const selection *chosen, const tileset *set)
{
    selection_knows(in, chosen, (value){.properties = {set->properties}});
    for (size_t i = 0; i < set->tiles.count; i++) {
        const tile *described = &set->tiles.items[i];
        selection_knows(in, chosen,
                        (value){.name = described->class, .properties = {described->properties}});
    }
}

static bool read_layer(importer *in, const selection *chosen, void *format)
{
    tiled_map *map = format;
    if (chosen->has_values && map->classes_known_to != chosen->pick)
        for (size_t i = 0; i < map->tilesets.count; i++)
            describe_tileset(in, chosen, map->tilesets.items[i]);
    map->classes_known_to = chosen->pick;
    if (strcmp(field_text(chosen->layer->node, "type"), "tilelayer") == 0)
        return tiled_read_cells(in, chosen, map);
    return tiled_read_objects(in, chosen, map);
}

/* `group` has the path, the offset and the marks that its layers inherit. */
static bool list_layers(importer *in, chooser *layers, const layer *group, int depth)
{
    if (depth > IMPORT_MAX_NESTING)
        return import_fail(in, "its groups are nested over %d deep", IMPORT_MAX_NESTING);
    const json_t *list = field_array(in, group->node, "layers");
    for (size_t i = 0; i < json_array_size(list) && !in->failed; i++) {
        const json_t *node = json_array_get(list, i);
        const char *type = field_text(node, "type"), *mark_name;
        point own = field_point(in, node, "offsetx", "offsety");
        layer found = {.name = field_text(node, "name"), .file = in->file, .node = node};
        found.offset = (point){group->offset.x + own.x, group->offset.y + own.y};
        found.type = strcmp(type, "tilelayer") == 0 ? "tiles" : "objects";
        found.properties = properties_of(in, node);
        bool is_marked = properties_mark(found.properties, &mark_name) != UNMARKED;
        found.marks = is_marked ? found.properties : group->marks;
        if (strcmp(type, "tilelayer") == 0 || strcmp(type, "objectgroup") == 0) {
            chooser_add(in, layers, group->path, found);
        } else if (strcmp(type, "group") == 0) {
            char path[LAYER_MAX_PATH_BYTES + 2]; /* one that was cut is refused as too long */
            snprintf(path, sizeof path, "%s%s%s", group->path ? group->path : "",
                     group->path ? "/" : "", found.name);
            found.path = path;
            list_layers(in, layers, &found, depth + 1);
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
        list_layers(in, &layers, &(layer){.node = source.root}, 0))
        chooser_run(in, &layers, read_layer, &map);
    chooser_free(&layers);
    tiled_map_free(&map);
    return !in->failed;
}
