/* Tiled's object layers.
 *
 * References run one way (a map's object, its template, that one's tileset, the templates of that
 * tileset's shapes) and stop there, so files that name each other cannot make a loop. */
#include "clients/tools/import/tiled_shape.h"

#include <stdio.h>

/* A template's gid counts in the template's own tileset. Leaves `out` alone if it is no tile. */
static bool find_tile(importer *in, tiled_map *map, const object *shape, placed_tile *out)
{
    const json_t *holder = object_holder_of(shape, "gid");
    uint32_t gid = (uint32_t)field_integer(in, holder, "gid", 0, UINT32_MAX);
    if ((gid & GID_NUMBER) == 0)
        return !in->failed;
    if (holder == shape->own) {
        *out = tiled_map_tile(map, gid);
        return true;
    }
    const char *outer = in->file;
    in->file = shape->template.path;
    tileset_use use;
    if (tileset_load(in, map, in->file, json_object_get(shape->template.root, "tileset"), &use))
        *out = tileset_tile(use, gid);
    in->file = outer;
    return !in->failed;
}

static void fit_tile_object(importer *in, const object *shape, const placed_tile *placed,
                            import_role role, transform at, primitives *out)
{
    point size = object_size(in, shape);
    size.x = size.x != 0 ? size.x : placed->tile.size.x;
    size.y = size.y != 0 ? size.y : placed->tile.size.y;
    point anchor = placed->set->anchor;
    at = transform_then(transform_shift((point){-anchor.x * size.x, -anchor.y * size.y}), at);
    at = transform_then(tile_transform(placed, size), at);
    if (!tile_fit_shapes(in, placed, role, at, out))
        fit_rectangle(in, placed->tile.size, at, out);
}

static bool read_object(importer *in, const selection *chosen, tiled_map *map, const json_t *node,
                        primitives *shapes)
{
    object shape;
    placed_tile placed = {.tile.class = ""};
    if (!object_open(in, map->file, node, &shape) || !find_tile(in, map, &shape, &placed))
        return false;
    const char *name = object_name(&shape);
    const char *class = tiled_class(*tiled_class(node) ? node : shape.base);
    class = *class ? class : placed.tile.class;
    value candidate = {.name = class,
                       .other_name = name,
                       .properties = {properties_of(in, node), properties_of(in, shape.base),
                                      placed.tile.properties,
                                      placed.set ? placed.set->properties : NULL}};
    if (!selection_takes(in, chosen, candidate))
        return !in->failed;

    transform at = object_transform(in, &shape, transform_shift(chosen->layer->offset));
    char owner[160];
    snprintf(owner, sizeof owner, "layer \"%.100s\"", chosen->layer->name);
    if (placed.set)
        fit_tile_object(in, &shape, &placed, chosen->role, at, shapes);
    else
        object_fit(in, &shape, owner, at, shapes);
    const char *tag = *name ? name : *class ? class : chosen->layer->name;
    return bodies_from_primitives(in, chosen->role, tag, shapes);
}

bool tiled_read_objects(importer *in, const selection *chosen, tiled_map *map)
{
    const json_t *objects = field_array(in, chosen->layer->node, "objects");
    primitives shapes = primitives_for(chosen->role);
    for (size_t i = 0; i < json_array_size(objects) && !in->failed; i++)
        read_object(in, chosen, map, json_array_get(objects, i), &shapes);
    primitives_free(&shapes);
    return !in->failed;
}
