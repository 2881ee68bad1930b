/* The worlds and levels of an LDtk project, or one of its level files. */
#include "clients/tools/import/ldtk_layer.h"

#include <inttypes.h>
#include <string.h>

/* A world, and the levels that were chosen from it. */
typedef struct level_choice {
    const json_t *world;
    bool is_whole;
    ARRAY(const json_t *) named;
} level_choice;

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
    if (!array_push(&layers->levels, name))
        import_out_of_memory(in);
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

static int64_t depth_of(importer *in, const json_t *level)
{
    return field_integer(in, level, "worldDepth", INT32_MIN, INT32_MAX);
}

static bool is_chosen(importer *in, const level_choice *chosen, const json_t *level)
{
    bool is_at_depth = !in->options->has_depth || depth_of(in, level) == in->options->depth;
    for (size_t i = 0; i < chosen->named.count; i++)
        if (chosen->named.items[i] == level)
            return is_at_depth ||
                   import_fail(in, "level \"%.100s\" is at depth %" PRId64 ", and not %" PRId64,
                               field_text(level, "identifier"), depth_of(in, level),
                               in->options->depth);
    return chosen->is_whole && is_at_depth;
}

/* Levels at different depths lie over each other, so a whole world must have only one. */
static bool check_depths(importer *in, const level_choice *chosen, const json_t *levels)
{
    size_t count = 0;
    bool differ = false;
    for (size_t i = 0; i < json_array_size(levels); i++) {
        const json_t *level = json_array_get(levels, i);
        count += is_chosen(in, chosen, level);
        differ |= depth_of(in, level) != depth_of(in, json_array_get(levels, 0));
    }
    if (in->failed || (in->options->has_depth ? count > 0 : !differ || !chosen->is_whole))
        return !in->failed;
    for (size_t i = 0; i < json_array_size(levels); i++) {
        const json_t *level = json_array_get(levels, i);
        import_offer(in, "%s (depth %" PRId64 ")", field_text(level, "identifier"),
                     depth_of(in, level));
    }
    if (in->options->has_depth)
        return import_fail(
            in, "it has no level at depth %" PRId64 ". Its levels are:", in->options->depth);
    return import_fail(in,
                       "its levels are at several depths. Choose with --depth or --level from:");
}

/* A linear layout gives its levels no position, so the chosen ones go end to end. */
static bool list_world(importer *in, chooser *layers, const level_choice *chosen)
{
    const char *layout = field_text(chosen->world, "worldLayout");
    bool in_row = strcmp(layout, "LinearHorizontal") == 0;
    bool in_column = strcmp(layout, "LinearVertical") == 0;
    const json_t *levels = field_array(in, chosen->world, "levels");
    check_depths(in, chosen, levels);
    point next = {0, 0};
    for (size_t i = 0; i < json_array_size(levels) && !in->failed; i++) {
        const json_t *level = json_array_get(levels, i);
        if (!is_chosen(in, chosen, level))
            continue;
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

/* `wanted` is NULL for the only world. */
static bool choose_level(importer *in, const json_t *worlds, const char *wanted,
                         level_choice *chosen)
{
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
    if (found == 1 && chosen->world && chosen->world != world)
        return import_fail(in,
                           "\"%.100s\" is in another world than \"%.100s\"; import each on its own",
                           wanted, in->options->levels.items[0]);
    if (found == 1) {
        chosen->world = world;
        chosen->is_whole |= !level;
        return !level || array_push(&chosen->named, level) || import_out_of_memory(in);
    }
    offer_levels(in, worlds);
    if (!wanted)
        return import_fail(in, "it has several worlds. Choose with --level from:");
    return import_fail(in, "it has %s named \"%.100s\". Choose with --level from:",
                       found ? "several levels" : "no level", wanted);
}

static bool list_chosen_levels(importer *in, chooser *layers, const json_t *worlds)
{
    level_choice chosen = {0};
    if (in->options->levels.count == 0)
        choose_level(in, worlds, NULL, &chosen);
    for (size_t i = 0; i < in->options->levels.count && !in->failed; i++)
        choose_level(in, worlds, in->options->levels.items[i], &chosen);
    if (!in->failed)
        list_world(in, layers, &chosen);
    array_free(&chosen.named);
    return !in->failed;
}

/* A level's own file does not say its world's layout, but a linear one leaves it at (-1, -1). */
static bool list_lone_level(importer *in, chooser *layers, const json_t *level)
{
    const char *name = field_text(level, "identifier");
    for (size_t i = 0; i < in->options->levels.count; i++)
        if (!names_level(in->options->levels.items[i], NULL, level))
            return import_fail(in, "it holds the level \"%.100s\", and not \"%.100s\"", name,
                               in->options->levels.items[i]);
    if (!is_chosen(in, &(level_choice){.named = {.items = &level, .count = 1}}, level))
        return false;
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
    ldtk_definitions known = {.defs = json_object_get(project.root, "defs")};
    if (!in->failed)
        chooser_run(in, &layers, ldtk_read_layer, &known);
    json_decref(known.tile_tags);
    chooser_free(&layers);
    json_decref(worlds);
    return !in->failed;
}
