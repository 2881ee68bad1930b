/* Tiled's tile layers. Each gid that a layer uses, flips included, is looked at once. */
#include "clients/tools/import/tiled.h"

#include <stdio.h>
#include <string.h>

#define MAX_CELL_INDEX (1 << 29)

typedef enum tile_form {
    LEFT_OUT,
    PLAIN,  /* it has no shape and no mark, so it turns out WHOLE or LEFT_OUT */
    WHOLE,  /* it fills cells of the tile map */
    SHAPED, /* it is a cell with a shape */
    LOOSE,  /* no cell can hold its shapes, so they become bodies */
} tile_form;

typedef struct tile_use {
    uint32_t gid; /* first, so that compare_gids() takes it too */
    tile_form form;
    extent area;       /* PLAIN, WHOLE: what it fills, from its own cell */
    json_t *shape;     /* SHAPED */
    primitives shapes; /* LOOSE: from its cell's top left corner */
    size_t map;        /* WHOLE, SHAPED: which tile map it is in, and its value there */
    uint32_t value;
} tile_use;

typedef struct tile_layer {
    const selection *chosen;
    const tiled_map *map;
    grid blank;           /* the layer's place and size */
    grid_cells cells;     /* each value is a gid */
    ARRAY(tile_use) uses; /* by gid */
} tile_layer;

/* ---- Cells ---- */

/* `chunk` is one of an infinite layer's chunks, or a finite layer itself. */
static bool read_chunk(importer *in, tile_layer *tiles, const json_t *chunk, int64_t left,
                       int64_t top)
{
    int64_t columns = field_integer(in, chunk, "width", 1, INT32_MAX);
    int64_t rows = field_integer(in, chunk, "height", 1, INT32_MAX);
    if (in->failed || !import_count_cells(in, columns, rows))
        return false;
    if (chunk == tiles->chosen->layer->node) {
        tiles->blank.columns = (int32_t)columns;
        tiles->blank.rows = (int32_t)rows;
    }
    uint32_t *gids = tiled_decode(in, tiles->chosen->layer, chunk, (size_t)(columns * rows));
    for (int64_t i = 0; i < columns * rows && gids && !in->failed; i++) {
        grid_cell cell = {(int32_t)(left + i % columns), (int32_t)(top + i / columns),
                          gids[i] & ~GID_TURN_HEXAGON};
        if ((cell.value & GID_NUMBER) != 0 && !array_push(&tiles->cells, cell))
            import_out_of_memory(in);
    }
    free(gids);
    return !in->failed;
}

static bool read_cells(importer *in, tile_layer *tiles)
{
    const json_t *node = tiles->chosen->layer->node;
    point pitch = tiles->map->tile_size, offset = tiles->chosen->layer->offset;
    point shift = field_point(in, node, "x", "y"); /* in cells, from old versions of Tiled */
    tiles->blank.corner = (point){offset.x + shift.x * pitch.x, offset.y + shift.y * pitch.y};
    tiles->blank.tile_size = pitch;

    const json_t *chunks = field_array(in, node, "chunks");
    if (!chunks && (!tiles->map->is_infinite || json_is_array(json_object_get(node, "data"))))
        read_chunk(in, tiles, node, 0, 0);
    for (size_t i = 0; i < json_array_size(chunks) && !in->failed; i++) {
        const json_t *chunk = json_array_get(chunks, i);
        int64_t left = field_integer(in, chunk, "x", -MAX_CELL_INDEX, MAX_CELL_INDEX);
        int64_t top = field_integer(in, chunk, "y", -MAX_CELL_INDEX, MAX_CELL_INDEX);
        read_chunk(in, tiles, chunk, left, top);
    }
    return !in->failed;
}

/* ---- What each gid stands for ---- */

static int compare_gids(const void *left, const void *right)
{
    uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;
    return (a > b) - (a < b);
}

static bool list_uses(importer *in, tile_layer *tiles)
{
    /* A small cache keeps most repeats out of the sort. */
    uint32_t recent[4093] = {0};
    index_array gids = {0};
    for (size_t i = 0; i < tiles->cells.count && !in->failed; i++) {
        uint32_t gid = tiles->cells.items[i].value, *slot = &recent[gid % COUNT_OF(recent)];
        if (*slot != gid && !array_push(&gids, gid))
            import_out_of_memory(in);
        *slot = gid;
    }
    if (gids.count > 1)
        qsort(gids.items, gids.count, sizeof *gids.items, compare_gids);
    for (size_t i = 0; i < gids.count && !in->failed; i++)
        if ((i == 0 || gids.items[i] != gids.items[i - 1]) && import_count_shapes(in, 1) &&
            !array_push(&tiles->uses, (tile_use){.gid = gids.items[i]}))
            import_out_of_memory(in);
    array_free(&gids);
    return !in->failed;
}

/* A tile stands on its cell's bottom left corner. */
static transform place_in_cell(const tiled_map *map, const placed_tile *placed)
{
    point size = placed->set->fills_grid ? map->tile_size : placed->tile.size;
    return transform_then(tile_transform(placed, size),
                          transform_shift((point){0, map->tile_size.y - size.y}));
}

static void fit_shaped_tile(importer *in, const tile_layer *tiles, tile_use *use)
{
    use->form = LOOSE;
    json_t *shape = shape_for_cell(in, tiles->map->tile_size, &use->shapes);
    if (!shape)
        return;
    primitives_free(&use->shapes);
    use->form = json_object_size(shape) > 0 ? SHAPED : WHOLE;
    use->area = (extent){0, 0, 1, 1};
    use->shape = shape;
}

static void classify(importer *in, const tile_layer *tiles, tile_use *use, tile_survey *survey)
{
    placed_tile placed = tiled_map_tile(tiles->map, use->gid);
    value candidate = {.has_number = true,
                       .number = use->gid & GID_NUMBER,
                       .name = placed.tile.class,
                       .properties = {placed.tile.properties, placed.set->properties}};
    if (!selection_takes(in, tiles->chosen, candidate))
        return;
    transform at = place_in_cell(tiles->map, &placed);
    use->shapes = primitives_for(tiles->chosen->role);
    use->shapes.no_angles = true;
    const char *name;
    if (tile_fit_shapes(in, &placed, tiles->chosen->role, at, &use->shapes)) {
        fit_shaped_tile(in, tiles, use);
    } else {
        use->form = value_mark(&candidate, &name) == UNMARKED ? PLAIN : WHOLE;
        use->area = cells_under(rectangle_bounds(placed.tile.size, at), tiles->map->tile_size);
    }
    survey->has_solid |= use->form != PLAIN;
    survey->has_plain |= use->form == PLAIN;
    if (use->form == PLAIN && placed.set->marks_solid && !survey->marking_tileset) {
        survey->marking_tileset = placed.set->name;
        survey->example = candidate.number;
    }
}

static bool classify_all(importer *in, tile_layer *tiles)
{
    tile_survey survey = {0};
    for (size_t i = 0; i < tiles->uses.count && !in->failed; i++)
        classify(in, tiles, &tiles->uses.items[i], &survey);
    bool fills = selection_fills_plain_tiles(in, tiles->chosen, survey);
    for (size_t i = 0; i < tiles->uses.count; i++)
        if (tiles->uses.items[i].form == PLAIN)
            tiles->uses.items[i].form = fills ? WHOLE : LEFT_OUT;
    return !in->failed;
}

static const tile_use *use_of(const tile_layer *tiles, uint32_t gid)
{
    return bsearch(&gid, tiles->uses.items, tiles->uses.count, sizeof(tile_use), compare_gids);
}

static bool is_large(const tile_use *use)
{
    return use->form == WHOLE && use->area.columns * use->area.rows > 1;
}

static bool covers_another(const tile_layer *tiles, grid_cell cell, extent area)
{
    for (int64_t i = 0; i < area.columns * area.rows; i++) {
        int64_t across = area.column + i % area.columns, down = area.row + i / area.columns;
        const grid_cell *other = cells_find(&tiles->cells, cell.column + across, cell.row + down);
        if ((across != 0 || down != 0) && other && use_of(tiles, other->value)->form != LEFT_OUT)
            return true;
    }
    return false;
}

/* Large tiles that stand apart are blocks. Those that are drawn over their neighbours may instead
 * be walls in perspective, of which only the foot is solid. */
static bool size_large_tiles(importer *in, tile_layer *tiles)
{
    bool any = false;
    for (size_t i = 0; i < tiles->uses.count; i++) {
        tile_use *use = &tiles->uses.items[i];
        if (is_large(use) && in->options->large_tiles == IMPORT_LARGE_ONE_CELL)
            use->area = (extent){0, 0, 1, 1};
        any |= is_large(use);
    }
    if (!any || in->options->large_tiles == IMPORT_LARGE_AS_DRAWN)
        return true;
    const char *name = tiles->chosen->layer->name;
    cells_sort_by_block(&tiles->cells);
    int64_t covered = 0; /* past the limit, filling them will be refused */
    for (size_t i = 0; i < tiles->cells.count && covered <= IMPORT_MAX_CELLS; i++) {
        grid_cell cell = tiles->cells.items[i];
        const tile_use *use = use_of(tiles, cell.value);
        covered += is_large(use) ? use->area.columns * use->area.rows : 0;
        if (is_large(use) && covered <= IMPORT_MAX_CELLS && covers_another(tiles, cell, use->area))
            return import_fail(
                in,
                "in layer \"%.60s\", tile %u at column %d, row %d has no shape and is "
                "drawn over its neighbours. Say what it fills with --large-tiles "
                "drawn or --large-tiles cell",
                name, cell.value & GID_NUMBER, cell.column, cell.row);
    }
    import_note(in,
                "in \"%s\", large tiles fill all the cells that they are drawn over; "
                "--large-tiles cell fills only their own",
                name);
    return true;
}

/* A whole cell's value is its tile's number, and so is a shaped one's if it is not flipped and the
 * number fits. The other shaped tiles take the values that are left, from 254 down, and then those
 * of further tile maps. Gives the count of maps. */
static size_t assign_values(tile_layer *tiles)
{
    bool taken[UINT8_MAX + 1] = {0};
    tile_use *uses = tiles->uses.items;
    for (size_t i = 0; i < tiles->uses.count; i++)
        if (uses[i].form == WHOLE)
            taken[uses[i].value = grid_value(uses[i].gid & GID_NUMBER)] = true;
    for (size_t i = 0; i < tiles->uses.count; i++)
        if (uses[i].form == SHAPED && uses[i].gid < UINT8_MAX && !taken[uses[i].gid])
            taken[uses[i].value = uses[i].gid] = true;

    size_t map = 0;
    uint32_t next = UINT8_MAX - 1;
    for (size_t i = 0; i < tiles->uses.count; i++) {
        if (uses[i].form != SHAPED || uses[i].value != 0)
            continue;
        while (map == 0 && next > 0 && taken[next])
            next--;
        if (next == 0) {
            map++;
            next = UINT8_MAX - 1;
        }
        uses[i].map = map;
        uses[i].value = next--;
    }
    return map + 1;
}

/* ---- Bodies ---- */

/* A game that reads a hit's cell needs to know which tile has which value. */
static void note_values(importer *in, const tile_layer *tiles)
{
    for (size_t i = 0; i < tiles->uses.count; i++) {
        const tile_use *use = &tiles->uses.items[i];
        if (use->form != SHAPED || (use->value == use->gid && use->map == 0))
            continue;
        char place[48] = "";
        if (use->map > 0)
            snprintf(place, sizeof place, " in tile map %zu", use->map + 1);
        import_note(in, "in \"%.100s\", tile %u%s%s%s%s has the value %u%s",
                    tiles->chosen->layer->name, use->gid & GID_NUMBER,
                    use->gid & ~GID_NUMBER ? " flipped " : "",
                    use->gid & GID_FLIP_DIAGONAL ? "D" : "", use->gid & GID_FLIP_X ? "H" : "",
                    use->gid & GID_FLIP_Y ? "V" : "", use->value, place);
    }
}

/* Leaves in `tiles` only the cells whose shapes are loose. */
static void fill_maps(importer *in, tile_layer *tiles, grid *maps)
{
    size_t loose = 0;
    for (size_t i = 0; i < tiles->cells.count && !in->failed; i++) {
        grid_cell cell = tiles->cells.items[i];
        const tile_use *use = use_of(tiles, cell.value);
        extent area = use->area;
        area.column += cell.column;
        area.row += cell.row;
        if (use->form == SHAPED)
            maps[use->map].shapes[use->value] = use->shape;
        if (use->form == WHOLE || use->form == SHAPED)
            grid_fill(in, &maps[use->map], area, use->value);
        else if (use->form == LOOSE)
            tiles->cells.items[loose++] = cell;
    }
    tiles->cells.count = loose;
}

static bool add_tile_maps(importer *in, tile_layer *tiles)
{
    size_t count = assign_values(tiles);
    note_values(in, tiles);
    grid *maps = calloc(count, sizeof *maps);
    if (!maps)
        return import_out_of_memory(in);
    maps[0] = tiles->blank;
    for (size_t i = 1; i < count; i++)
        maps[i] = (grid){.corner = tiles->blank.corner, .tile_size = tiles->blank.tile_size};
    fill_maps(in, tiles, maps);
    for (size_t i = 0; i < count; i++)
        bodies_from_grid(in, tiles->chosen->role, tiles->chosen->layer->name, &maps[i]);
    free(maps);
    return !in->failed;
}

/* The boxes of each block of cells make one compound body, which keeps its bounds small. */
static void add_loose_shapes(importer *in, tile_layer *tiles)
{
    point corner = tiles->blank.corner, pitch = tiles->blank.tile_size;
    primitives shapes = {0};
    cells_sort_by_block(&tiles->cells);
    for (size_t i = 0; i < tiles->cells.count && !in->failed;) {
        for (size_t end = cells_block_end(&tiles->cells, i); i < end; i++) {
            grid_cell cell = tiles->cells.items[i];
            point shift = {corner.x + cell.column * pitch.x, corner.y + cell.row * pitch.y};
            primitives_append(in, &shapes, &use_of(tiles, cell.value)->shapes, shift);
        }
        bodies_from_primitives(in, tiles->chosen->role, tiles->chosen->layer->name, &shapes);
    }
    primitives_free(&shapes);
}

bool tiled_read_cells(importer *in, const selection *chosen, const tiled_map *map)
{
    tile_layer tiles = {.chosen = chosen, .map = map};
    if (read_cells(in, &tiles) && list_uses(in, &tiles) && classify_all(in, &tiles) &&
        size_large_tiles(in, &tiles) && add_tile_maps(in, &tiles))
        add_loose_shapes(in, &tiles);
    for (size_t i = 0; i < tiles.uses.count; i++) {
        json_decref(tiles.uses.items[i].shape);
        primitives_free(&tiles.uses.items[i].shapes);
    }
    array_free(&tiles.uses);
    array_free(&tiles.cells);
    return !in->failed;
}
