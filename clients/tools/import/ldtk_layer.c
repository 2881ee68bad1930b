#include "clients/tools/import/ldtk_layer.h"
#include "clients/tools/import/grid.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#define MAX_VALUES 1024 /* of one IntGrid layer */

static const json_t *find_by(const json_t *list, const char *key, const json_t *wanted)
{
    for (size_t i = 0; wanted && i < json_array_size(list); i++)
        if (number_of(json_object_get(json_array_get(list, i), key)) == number_of(wanted))
            return json_array_get(list, i);
    return NULL;
}

static const json_t *definition_of(const json_t *defs, const layer *instance)
{
    return find_by(json_object_get(defs, "layers"), "uid",
                   json_object_get(instance->node, "layerDefUid"));
}

/* Takes 1.0 too, as a script may write it. Gives -1 for anything but a whole number from 0 up. */
static int64_t count_in(const json_t *field)
{
    double number = number_of(field);
    return number >= 0 && number <= INT32_MAX && number == floor(number) ? (int64_t)number : -1;
}

/* ---- IntGrid ---- */

/* An IntGrid value goes by its number, its name and its group's name. */
static value value_of(const json_t *definition, const json_t *number)
{
    const json_t *named = find_by(json_object_get(definition, "intGridValues"), "value", number);
    const json_t *group = find_by(json_object_get(definition, "intGridValuesGroups"), "uid",
                                  json_object_get(named, "groupUid"));
    return (value){.has_number = count_in(number) >= 0,
                   .number = count_in(number),
                   .name = field_text(named, "identifier"),
                   .other_name = field_text(group, "identifier")};
}

static bool read_int_grid(importer *in, const selection *chosen, const json_t *defs, grid *cells)
{
    const json_t *node = chosen->layer->node;
    const json_t *definition = definition_of(defs, chosen->layer);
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
    int64_t last = 0;
    bool taken = false;
    for (size_t i = 0; i < count && !in->failed; i++) {
        const json_t *cell = json_array_get(list, i);
        int64_t number = count_in(cell);
        if (number < 0)
            return import_fail(in, "layer \"%.100s\": cell %zu is not an IntGrid value",
                               chosen->layer->name, i);
        if (number != 0 && number != last) {
            taken = selection_takes(in, chosen, value_of(definition, cell));
            last = number;
        }
        if (number != 0 && taken)
            grid_put(in, cells, (int64_t)(i % columns), (int64_t)(i / columns), grid_value(number));
    }
    return !in->failed;
}

/* ---- Tiles and auto-layers ---- */

static point pair_of(importer *in, const json_t *node, const char *key)
{
    double x = 0, y = 0;
    if (json_unpack(json_object_get(node, key), "[FF]", &x, &y) != 0)
        import_fail(in, "\"%s\" must be two numbers", key);
    return (point){x, y};
}

typedef struct number_key {
    char text[24];
} number_key;

static number_key key_of(const json_t *number)
{
    number_key key;
    snprintf(key.text, sizeof key.text, "%lld", (long long)count_in(number));
    return key;
}

/* Gives `holder`'s member, which `make` makes if there is none. */
static json_t *member_of(json_t *holder, number_key key, json_t *(*make)(void))
{
    if (!json_object_get(holder, key.text))
        json_object_set_new(holder, key.text, make());
    return json_object_get(holder, key.text);
}

static const json_t *tags_by_tile(importer *in, ldtk_definitions *known, const json_t *tileset)
{
    known->tile_tags = known->tile_tags ? known->tile_tags : json_object();
    json_t *by_tile =
        member_of(known->tile_tags, key_of(json_object_get(tileset, "uid")), json_object);
    const json_t *tags = json_object_size(by_tile) ? NULL : field_array(in, tileset, "enumTags");
    for (size_t i = 0; i < json_array_size(tags) && !in->failed; i++) {
        json_t *name = json_object_get(json_array_get(tags, i), "enumValueId");
        const json_t *tiles = json_object_get(json_array_get(tags, i), "tileIds");
        for (size_t j = 0; name && j < json_array_size(tiles); j++)
            if (json_array_append(member_of(by_tile, key_of(json_array_get(tiles, j)), json_array),
                                  name) != 0)
                import_out_of_memory(in);
    }
    return by_tile;
}

/* Makes the tileset's tags known, and says whether one of them marks a tile as solid. */
static bool describe_tileset(importer *in, const selection *chosen, const json_t *tileset)
{
    bool marks_solid = false;
    const json_t *tags = field_array(in, tileset, "enumTags");
    for (size_t i = 0; i < json_array_size(tags); i++) {
        const json_t *tag = json_array_get(tags, i);
        selection_knows(in, chosen, (value){.name = field_text(tag, "enumValueId")});
        marks_solid |= is_solid_tag(field_text(tag, "enumValueId")) &&
                       json_array_size(json_object_get(tag, "tileIds")) > 0;
    }
    return marks_solid;
}

/* Where a tile is drawn from its `px`. It hangs from the layer's pivot if its tileset has another
 * size than the grid. */
static rectangle tile_bounds(importer *in, const json_t *definition, const json_t *tileset,
                             double grid_size)
{
    double size = field_number(in, tileset, "tileGridSize", grid_size);
    if (in->options->large_tiles == IMPORT_LARGE_ONE_CELL)
        size = grid_size;
    point pivot = field_point(in, definition, "tilePivotX", "tilePivotY");
    point min = {pivot.x * (grid_size - size), pivot.y * (grid_size - size)};
    return (rectangle){min, {min.x + size, min.y + size}};
}

/* The editor shows nothing beyond a level's edge. */
static void fill_within(importer *in, grid *cells, rectangle picture, int64_t tile)
{
    extent area = cells_under(picture, cells->tile_size);
    int64_t right = area.column + area.columns, bottom = area.row + area.rows;
    area.column = area.column > 0 ? area.column : 0;
    area.row = area.row > 0 ? area.row : 0;
    area.columns = (right < cells->columns ? right : cells->columns) - area.column;
    area.rows = (bottom < cells->rows ? bottom : cells->rows) - area.row;
    if (area.columns > 0 && area.rows > 0)
        grid_fill(in, cells, area, grid_value(tile + 1));
}

static bool read_pictures(importer *in, const selection *chosen, ldtk_definitions *known,
                          grid *cells)
{
    const layer *from = chosen->layer;
    const json_t *tiles = field_array(
        in, from->node, strcmp(from->type, "Tiles") == 0 ? "gridTiles" : "autoLayerTiles");
    const json_t *tileset = find_by(json_object_get(known->defs, "tilesets"), "uid",
                                    json_object_get(from->node, "__tilesetDefUid"));
    rectangle drawn =
        tile_bounds(in, definition_of(known->defs, from), tileset, cells->tile_size.x);
    const json_t *tags = tags_by_tile(in, known, tileset);
    bool marks_solid = describe_tileset(in, chosen, tileset), fills_plain = false;

    /* The first pass places the marked tiles, and finds out what the plain ones are. */
    tile_survey survey = {0};
    for (int pass = 0; pass == 0 || (pass == 1 && fills_plain); pass++) {
        for (size_t i = 0; i < json_array_size(tiles) && !in->failed; i++) {
            const json_t *tile = json_array_get(tiles, i);
            point at = pair_of(in, tile, "px");
            value candidate = {.has_number = true,
                               .number = field_integer(in, tile, "t", 0, INT32_MAX),
                               .more_names =
                                   json_object_get(tags, key_of(json_object_get(tile, "t")).text)};
            if (!selection_takes(in, chosen, candidate))
                continue;
            const char *name;
            bool is_plain = value_mark(&candidate, &name) == UNMARKED;
            survey.has_solid |= !is_plain;
            survey.has_plain |= is_plain;
            survey.example = is_plain ? candidate.number : survey.example;
            if (is_plain == (pass == 1))
                fill_within(in, cells,
                            (rectangle){{at.x + drawn.min.x, at.y + drawn.min.y},
                                        {at.x + drawn.max.x, at.y + drawn.max.y}},
                            candidate.number);
        }
        survey.marking_tileset = marks_solid ? field_text(tileset, "identifier") : NULL;
        fills_plain = selection_fills_plain_tiles(in, chosen, survey);
    }
    return !in->failed;
}

/* ---- Entities ---- */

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
        value candidate = {.name = name,
                           .more_names = json_object_get(entity, "__tags"),
                           .properties = {properties_of(in, entity)}};
        if (!selection_takes(in, chosen, candidate))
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

bool ldtk_read_layer(importer *in, const selection *chosen, void *format)
{
    ldtk_definitions *known = format;
    const json_t *defs = known->defs;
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
        read_pictures(in, chosen, known, &cells);
    char tag[2 * COLLIDE_MAX_TAG_BYTES];
    snprintf(tag, sizeof tag, "%s/%s", from->level, from->name);
    return bodies_from_grid(in, chosen->role, tag, &cells);
}
