/* An LDtk project, or one of its level files. */
#include "clients/tools/import/bodies.h"

#include <stdio.h>
#include <string.h>

#define MAX_VALUES 1024 /* of one IntGrid layer */

/* ---- Layers ---- */

static const json_t *find_by(const json_t *list, const char *key, const json_t *wanted)
{
    for (size_t i = 0; wanted && i < json_array_size(list); i++)
        if (json_equal(json_object_get(json_array_get(list, i), key), wanted))
            return json_array_get(list, i);
    return NULL;
}

/* An IntGrid value goes by its number, its name and its group's name. */
static value value_of(const json_t *definition, const json_t *number)
{
    const json_t *named = find_by(json_object_get(definition, "intGridValues"), "value", number);
    const json_t *group = find_by(json_object_get(definition, "intGridValuesGroups"), "uid",
                                  json_object_get(named, "groupUid"));
    return (value){.has_number = json_is_integer(number),
                   .number = json_integer_value(number),
                   .name = field_text(named, "identifier"),
                   .other_name = field_text(group, "identifier")};
}

static bool read_int_grid(importer *in, const selection *chosen, const json_t *defs, grid *cells)
{
    const json_t *node = chosen->layer->node;
    const json_t *definition =
        find_by(json_object_get(defs, "layers"), "uid", json_object_get(node, "layerDefUid"));
    const json_t *values = json_object_get(definition, "intGridValues");
    if (json_array_size(values) > MAX_VALUES ||
        json_array_size(json_object_get(definition, "intGridValuesGroups")) > MAX_VALUES)
        return import_fail(in, "layer \"%.100s\" has over %d values", chosen->layer->name,
                           MAX_VALUES);
    for (size_t i = 0; i < json_array_size(values); i++)
        selection_knows(in, chosen,
                        value_of(definition, json_object_get(json_array_get(values, i), "value")));

    const json_t *list = json_object_get(node, "intGridCsv");
    size_t columns = (size_t)cells->columns, count = columns * (size_t)cells->rows;
    if (!list && json_object_get(node, "intGrid"))
        return import_fail(in, "it is from an LDtk older than 0.8; open it and save it again");
    if (json_array_size(list) != count)
        return import_fail(in, "layer \"%.100s\" has %zu cells, and its size says %zu",
                           chosen->layer->name, json_array_size(list), count);
    json_int_t last = 0;
    bool taken = false;
    for (size_t i = 0; i < count && !in->failed; i++) {
        const json_t *cell = json_array_get(list, i);
        json_int_t number = json_integer_value(cell);
        if (!json_is_integer(cell) || number < 0)
            return import_fail(in, "layer \"%.100s\": cell %zu is not an IntGrid value",
                               chosen->layer->name, i);
        if (number != 0 && number != last) {
            taken = selection_takes(in, chosen, value_of(definition, cell));
            last = number;
        }
        if (number != 0 && taken)
            grid_add(in, cells, (int64_t)(i % columns), (int64_t)(i / columns), number);
    }
    return !in->failed;
}

static point pair_of(importer *in, const json_t *node, const char *key)
{
    double x = 0, y = 0;
    if (json_unpack(json_object_get(node, key), "[FF]", &x, &y) != 0)
        import_fail(in, "\"%s\" must be two numbers", key);
    return (point){x, y};
}

/* A layer of pictures is solid wherever it has one. */
static bool read_pictures(importer *in, const selection *chosen, const char *key, grid *cells)
{
    const json_t *tiles = field_array(in, chosen->layer->node, key);
    for (size_t i = 0; i < json_array_size(tiles) && !in->failed; i++) {
        const json_t *tile = json_array_get(tiles, i);
        point at = pair_of(in, tile, "px");
        double column = at.x / cells->tile_size.x, row = at.y / cells->tile_size.y;
        value candidate = {.has_number = true,
                           .number = field_integer(in, tile, "t", 0, INT32_MAX)};
        if (column >= 0 && column < cells->columns && row >= 0 && row < cells->rows &&
            selection_takes(in, chosen, candidate))
            grid_add(in, cells, (int64_t)column, (int64_t)row, candidate.number + 1);
    }
    return !in->failed;
}

static bool read_entities(importer *in, const selection *chosen, const json_t *defs)
{
    const json_t *kinds = json_object_get(defs, "entities");
    for (size_t i = 0; i < json_array_size(kinds); i++) {
        const json_t *kind = json_array_get(kinds, i);
        selection_knows(in, chosen,
                        (value){.name = field_text(kind, "identifier"),
                                .more_names = json_object_get(kind, "tags")});
    }
    const json_t *entities = field_array(in, chosen->layer->node, "entityInstances");
    primitives shape = {0};
    for (size_t i = 0; i < json_array_size(entities) && !in->failed; i++) {
        const json_t *entity = json_array_get(entities, i);
        const char *name = field_text(entity, "__identifier");
        if (!selection_takes(
                in, chosen, (value){.name = name, .more_names = json_object_get(entity, "__tags")}))
            continue;
        point at = pair_of(in, entity, "px"), pivot = pair_of(in, entity, "__pivot");
        point size = field_point(in, entity, "width", "height"), offset = chosen->layer->offset;
        point min = {offset.x + at.x - pivot.x * size.x, offset.y + at.y - pivot.y * size.y};
        if (size.x <= 0 || size.y <= 0)
            import_warn(in, "level \"%s\", entity \"%s\" at (%g, %g) has no area, and was left out",
                        chosen->layer->level, name, at.x, at.y);
        else if (array_push(&shape.boxes, (rectangle){min, {min.x + size.x, min.y + size.y}}))
            bodies_from_primitives(in, chosen->role, name, &shape);
        else
            import_out_of_memory(in);
    }
    primitives_free(&shape);
    return !in->failed;
}

static bool read_layer(importer *in, const selection *chosen, void *defs)
{
    const layer *from = chosen->layer;
    if (strcmp(from->type, "Entities") == 0)
        return read_entities(in, chosen, defs);
    grid cells = {.corner = from->offset};
    cells.tile_size.x = (double)field_integer(in, from->node, "__gridSize", 1, INT32_MAX);
    cells.tile_size.y = cells.tile_size.x;
    cells.columns = (int32_t)field_integer(in, from->node, "__cWid", 1, INT32_MAX);
    cells.rows = (int32_t)field_integer(in, from->node, "__cHei", 1, INT32_MAX);
    if (in->failed || !import_count_cells(in, cells.columns, cells.rows))
        return false;
    if (strcmp(from->type, "IntGrid") == 0)
        read_int_grid(in, chosen, defs, &cells);
    else
        read_pictures(in, chosen, strcmp(from->type, "Tiles") ? "autoLayerTiles" : "gridTiles",
                      &cells);
    char tag[2 * COLLIDE_MAX_TAG_BYTES];
    snprintf(tag, sizeof tag, "%s/%s", from->level, from->name);
    return bodies_from_grid(in, chosen->role, tag, &cells);
}

/* ---- Levels ---- */

static bool list_layers(importer *in, chooser *layers, const json_t *level, point corner)
{
    document source = {in->file, (json_t *)level};
    const char *reference = field_text(level, "externalRelPath");
    if (!json_is_array(json_object_get(level, "layerInstances")) && *reference &&
        !document_follow(in, in->file, reference, "level", &source))
        return false;
    const char *outer = in->file, *name = field_text(level, "identifier");
    in->file = source.path;
    const json_t *list = field_array(in, source.root, "layerInstances");
    if (!list)
        import_fail(in, "level \"%.100s\" has no \"layerInstances\"", name);
    for (size_t i = 0; i < json_array_size(list) && !in->failed; i++) {
        const json_t *node = json_array_get(list, i);
        point offset = field_point(in, node, "__pxTotalOffsetX", "__pxTotalOffsetY");
        chooser_add(in, layers, NULL,
                    (layer){.name = field_text(node, "__identifier"),
                            .type = field_text(node, "__type"),
                            .file = source.path,
                            .node = node,
                            .level = name,
                            .offset = {corner.x + offset.x, corner.y + offset.y}});
    }
    in->file = outer;
    return !in->failed;
}

/* A linear layout gives its levels no position: together they go end to end, and one alone goes
 * at the origin. `only` is NULL for all of them. */
static bool list_world(importer *in, chooser *layers, const json_t *world, const json_t *only)
{
    bool in_row = strcmp(field_text(world, "worldLayout"), "LinearHorizontal") == 0;
    bool in_column = strcmp(field_text(world, "worldLayout"), "LinearVertical") == 0;
    const json_t *levels = field_array(in, world, "levels");
    point next = {0, 0};
    for (size_t i = 0; i < json_array_size(levels) && !in->failed; i++) {
        const json_t *level = json_array_get(levels, i);
        if (only && level != only)
            continue;
        if (!only && field_number(in, level, "worldDepth", 0) !=
                         field_number(in, json_array_get(levels, 0), "worldDepth", 0))
            import_warn(in,
                        "level \"%s\" is at another depth than the first, and was put in the "
                        "same plane; --level takes one level",
                        field_text(level, "identifier"));
        list_layers(in, layers, level,
                    in_row || in_column ? next : field_point(in, level, "worldX", "worldY"));
        next.x += in_row ? field_number(in, level, "pxWid", 0) : 0;
        next.y += in_column ? field_number(in, level, "pxHei", 0) : 0;
    }
    return !in->failed;
}

static bool names_level(const char *wanted, const json_t *world, const json_t *level)
{
    const char *world_name = field_text(world, "identifier");
    size_t length = strlen(world_name);
    if (strncasecmp(wanted, world_name, length) == 0 && wanted[length] == '/')
        wanted += length + 1;
    return strcasecmp(wanted, field_text(level, "identifier")) == 0;
}

static void offer_levels(importer *in, const json_t *worlds)
{
    for (size_t i = 0; i < json_array_size(worlds); i++) {
        const json_t *world = json_array_get(worlds, i);
        const json_t *levels = json_object_get(world, "levels");
        const char *name = field_text(world, "identifier");
        if (*name)
            import_offer(in, "%s (the whole world)", name);
        for (size_t j = 0; j < json_array_size(levels); j++)
            import_offer(in, "%s%s%s", name, *name ? "/" : "",
                         field_text(json_array_get(levels, j), "identifier"));
    }
}

static bool list_chosen_levels(importer *in, chooser *layers, const json_t *worlds)
{
    const char *wanted = in->options->level;
    const json_t *world = NULL, *level = NULL;
    size_t found = 0;
    for (size_t i = 0; i < json_array_size(worlds); i++) {
        const json_t *candidate = json_array_get(worlds, i);
        const json_t *levels = json_object_get(candidate, "levels");
        if (!wanted || strcasecmp(wanted, field_text(candidate, "identifier")) == 0) {
            world = candidate;
            found++;
            continue;
        }
        for (size_t j = 0; j < json_array_size(levels); j++)
            if (names_level(wanted, candidate, json_array_get(levels, j))) {
                world = candidate;
                level = json_array_get(levels, j);
                found++;
            }
    }
    if (found == 1)
        return list_world(in, layers, world, level);
    offer_levels(in, worlds);
    if (!wanted)
        return import_fail(in, "it has several worlds. Choose with --level from:");
    return import_fail(in, "it has %s named \"%.100s\". Choose with --level from:",
                       found ? "several levels" : "no level", wanted);
}

/* A level's own file does not say its world's layout, but a linear one leaves it at (-1, -1). */
static bool list_lone_level(importer *in, chooser *layers, const json_t *level)
{
    const char *wanted = in->options->level, *name = field_text(level, "identifier");
    if (wanted && !names_level(wanted, NULL, level))
        return import_fail(in, "it holds the level \"%.100s\", and not \"%.100s\"", name, wanted);
    point corner = field_point(in, level, "worldX", "worldY");
    return list_layers(in, layers, level,
                       corner.x == -1 && corner.y == -1 ? (point){0, 0} : corner);
}

bool ldtk_import(importer *in, document project)
{
    chooser layers = {0};
    json_t *worlds = field_array(in, project.root, "worlds");
    /* A project with one world is that world itself. */
    worlds = json_array_size(worlds) > 0 ? json_incref(worlds) : json_pack("[O]", project.root);
    if (!worlds)
        import_out_of_memory(in);
    else if (json_object_get(project.root, "layerInstances"))
        list_lone_level(in, &layers, project.root);
    else
        list_chosen_levels(in, &layers, worlds);
    if (!in->failed)
        chooser_run(in, &layers, read_layer, json_object_get(project.root, "defs"));
    chooser_free(&layers);
    json_decref(worlds);
    return !in->failed;
}
