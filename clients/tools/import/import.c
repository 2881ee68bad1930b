/* Finds a level's format, and runs its reader. */
#include "clients/tools/import/importer.h"

#include <string.h>

import_options import_options_default(void)
{
    return (import_options){.first_id = 1, .scale = 1, .tile_size = {16, 16}, .precision = 1024};
}

static bool read_level(importer *in, document level)
{
    const json_t *root = level.root;
    const char *type = field_text(root, "type");
    if (json_object_get(root, "jsonVersion") || json_object_get(root, "levels") ||
        json_object_get(root, "layerInstances"))
        return ldtk_import(in, level);
    if (strcmp(type, "tileset") == 0 || strcmp(type, "template") == 0)
        return import_fail(in, "this is a Tiled %s; import the map that uses it", type);
    if (!json_is_string(root) && strcmp(type, "map") != 0 && !json_object_get(root, "layers"))
        return import_fail(in, "this is not a Tiled map, an LDtk project or a CSV grid");
    if (in->options->levels.count > 0 || in->options->has_depth)
        return import_fail(in, "--%s chooses among an LDtk project's levels, and this is %s",
                           in->options->levels.count > 0 ? "level" : "depth",
                           json_is_string(root) ? "a CSV grid" : "a Tiled map");
    return json_is_string(root) ? csv_import(in, level) : tiled_import(in, level);
}

bool import_level(const char *path, const import_options *options, import_result *result)
{
    *result = (import_result){.bodies = json_array(),
                              .warnings = json_array(),
                              .notes = json_array(),
                              .choices = json_array()};
    importer in = {.options = options,
                   .result = result,
                   .file = path,
                   .documents = json_object(),
                   .properties = json_object(),
                   .warned = json_object()};
    document level;
    if (!result->bodies || !result->warnings || !result->notes || !result->choices ||
        !in.documents || !in.properties || !in.warned)
        import_out_of_memory(&in);
    else if (document_open(&in, path, &level))
        read_level(&in, level);

    in.file = path;
    if (options->strict && json_array_size(result->warnings) > 0)
        import_fail(&in, "it cannot be imported exactly as drawn, and --strict was given");
    if (!in.failed && json_array_size(result->bodies) == 0)
        import_warn(&in, "the chosen layers hold nothing to collide with");
    bool takes_walls = false, takes_a_part = false;
    for (size_t i = 0; i < options->choices.count; i++) {
        takes_walls |= options->choices.items[i].role == IMPORT_WALLS;
        takes_a_part |= strchr(options->choices.items[i].layer, ':') != NULL;
    }
    if (!in.failed && takes_a_part && !takes_walls)
        import_note(&in, "the rest of the layer was not taken; to have it as walls, add --walls");
    if (options->strict && json_array_size(result->bodies) == 0)
        import_fail(&in, "it gives no bodies, and --strict was given");
    if (in.failed)
        json_array_clear(result->bodies);
    json_decref(in.documents);
    json_decref(in.properties);
    json_decref(in.warned);
    return !in.failed;
}

void import_result_free(import_result *result)
{
    json_decref(result->bodies);
    json_decref(result->warnings);
    json_decref(result->notes);
    json_decref(result->choices);
    *result = (import_result){0};
}
