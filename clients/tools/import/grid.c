#include "clients/tools/import/grid.h"

#include <math.h>

#define BLOCK_BITS 4 /* a block is 16 cells square */

/* ---- Cells ---- */

static int compare_blocks(const grid_cell *a, const grid_cell *b)
{
    int rows = (a->row >> BLOCK_BITS) - (b->row >> BLOCK_BITS);
    return rows ? rows : (a->column >> BLOCK_BITS) - (b->column >> BLOCK_BITS);
}

static int compare_cells(const void *left, const void *right)
{
    const grid_cell *a = left, *b = right;
    int blocks = compare_blocks(a, b);
    return blocks ? blocks : a->row != b->row ? a->row - b->row : a->column - b->column;
}

void cells_sort_by_block(grid_cells *cells)
{
    if (cells->count > 1)
        qsort(cells->items, cells->count, sizeof *cells->items, compare_cells);
}

size_t cells_block_end(const grid_cells *cells, size_t start)
{
    size_t end = start + 1;
    while (end < cells->count && compare_blocks(&cells->items[start], &cells->items[end]) == 0)
        end++;
    return end;
}

const grid_cell *cells_find(const grid_cells *sorted, int64_t column, int64_t row)
{
    grid_cell wanted = {(int32_t)column, (int32_t)row, 0};
    return bsearch(&wanted, sorted->items, sorted->count, sizeof wanted, compare_cells);
}

uint32_t grid_value(int64_t number)
{
    return number < 1 ? 1 : number > UINT8_MAX ? UINT8_MAX : (uint32_t)number;
}

bool grid_put(importer *in, grid *to, int64_t column, int64_t row, uint32_t cell_value)
{
    return array_push(&to->cells, (grid_cell){(int32_t)column, (int32_t)row, cell_value}) ||
           import_out_of_memory(in);
}

/* `from` and `to` are in cells. Past the limit on cells, the exact figure no longer matters. */
static void cover_axis(double from, double to, int64_t *first, int64_t *count)
{
    double start = ceil(from - 0.5), length = floor(to - 0.5) - start + 1;
    start = length >= 1 ? start : floor((from + to) / 2);
    *first = (int64_t)fmax(-IMPORT_MAX_CELLS, fmin(start, IMPORT_MAX_CELLS));
    *count = (int64_t)fmax(1, fmin(length, IMPORT_MAX_CELLS + 1));
}

extent cells_under(rectangle picture, point tile_size)
{
    extent area;
    cover_axis(picture.min.x / tile_size.x, picture.max.x / tile_size.x, &area.column,
               &area.columns);
    cover_axis(picture.min.y / tile_size.y, picture.max.y / tile_size.y, &area.row, &area.rows);
    return area;
}

bool grid_fill(importer *in, grid *to, extent area, uint32_t cell_value)
{
    if (area.columns * area.rows > 1 && !import_count_cells(in, area.columns, area.rows))
        return false;
    for (int64_t i = 0; i < area.columns * area.rows && !in->failed; i++)
        grid_put(in, to, area.column + i % area.columns, area.row + i / area.columns, cell_value);
    return !in->failed;
}

/* ---- The shapes of cells ---- */

static step_point cell_size(importer *in, point tile_size)
{
    step_point size;
    size.x = place_length(in, tile_size.x);
    size.y = place_length(in, tile_size.y);
    if (size.x < 1 || size.y < 1)
        import_fail(in, "its tiles are smaller than one step of the world; use a larger --scale");
    return size;
}

static bool is_within(step_box box, step_point cell)
{
    return box.min.x >= 0 && box.min.y >= 0 && box.max.x <= cell.x && box.max.y <= cell.y;
}

static json_t *made(importer *in, json_t *shape)
{
    if (!shape)
        import_out_of_memory(in);
    return shape;
}

static json_t *boxes_for_cell(importer *in, frame into, step_point cell, const primitives *drawn)
{
    step_box boxes[COLLIDE_MAX_BOXES];
    bool is_whole = false;
    for (size_t i = 0; i < drawn->boxes.count; i++) {
        boxes[i] = place_box(in, into, drawn->boxes.items[i]);
        if (!is_within(boxes[i], cell))
            return NULL;
        is_whole |= box_size(boxes[i]).x == cell.x && box_size(boxes[i]).y == cell.y;
    }
    if (is_whole)
        return made(in, json_object());
    return made(in, json_pack("{so}", "boxes",
                              boxes_json(in, boxes, drawn->boxes.count, (step_point){0, 0})));
}

static json_t *polygon_for_cell(importer *in, frame into, step_point cell, const primitives *drawn)
{
    step_points corners = {0};
    json_t *shape = NULL;
    if (place_outline(in, into, drawn, 0, &corners) && polygon_is_simple(&corners) &&
        is_within(points_bounds(corners.items, corners.count), cell))
        shape = made(in, json_pack("{so}", "polygon",
                                   points_json(in, corners.items, corners.count, (step_point){0})));
    array_free(&corners);
    return shape;
}

json_t *shape_for_cell(importer *in, point tile_size, const primitives *drawn)
{
    step_point cell = cell_size(in, tile_size);
    frame into = {.scale = {(double)cell.x / tile_size.x, (double)cell.y / tile_size.y}};
    if (in->options->y_up) {
        into.origin.y = (double)cell.y;
        into.scale.y = -into.scale.y;
    }
    size_t count = primitives_count(drawn);
    if (count > 0 && count == drawn->boxes.count && count <= COLLIDE_MAX_BOXES)
        return boxes_for_cell(in, into, cell, drawn);
    if (count == 1 && drawn->outlines.count == 1 && drawn->outlines.items[0].is_closed)
        return polygon_for_cell(in, into, cell, drawn);
    return NULL;
}

/* ---- Tile maps ---- */

static extent extent_of(const grid_cell *cells, size_t count, extent at_least)
{
    step_box all = {{cells[0].column, cells[0].row}, {cells[0].column, cells[0].row}};
    if (at_least.columns > 0)
        all = (step_box){{0, 0}, {at_least.columns - 1, at_least.rows - 1}};
    for (size_t i = 0; i < count; i++) {
        step_point cell = {cells[i].column, cells[i].row};
        all = box_around(all, (step_box){cell, cell});
    }
    return (extent){all.min.x, all.min.y, box_size(all).x + 1, box_size(all).y + 1};
}

/* Where two values fall on one cell, a whole cell wins over a shaped one. */
static uint8_t *lay_out(const importer *in, const grid *from, extent area, const grid_cell *cells,
                        size_t count)
{
    uint8_t *values = calloc((size_t)(area.columns * area.rows), 1);
    for (size_t i = 0; values && i < count; i++) {
        int64_t row = cells[i].row - area.row;
        row = in->options->y_up ? area.rows - 1 - row : row;
        uint8_t *cell = &values[row * area.columns + cells[i].column - area.column];
        if (*cell == 0 || !from->shapes[cells[i].value])
            *cell = (uint8_t)cells[i].value;
    }
    return values;
}

static bool list_shape(importer *in, json_t *shapes, const json_t *number, json_t *shape)
{
    json_t *entry = json_pack("{sO}", "value", number);
    bool is_whole = json_object_update(entry, shape) == 0;
    bodies_count_corners(in, json_array_size(json_object_get(shape, "polygon")) +
                                 4 * json_array_size(json_object_get(shape, "boxes")));
    return json_array_append_new(shapes, entry) == 0 && is_whole;
}

/* Adds `cells`, and the `shapes` that they use, to `tiles`. */
static bool list_cells(importer *in, json_t *tiles, const grid *from, const uint8_t *values,
                       size_t count)
{
    /* Equal cells share one JSON number, which makes a large map a fifth of the size. */
    json_t *numbers[UINT8_MAX + 1] = {0};
    json_t *list = json_array(), *shapes = json_array();
    bool whole = json_object_set_new(tiles, "cells", list) == 0 && values;
    for (size_t i = 0; whole && i < count; i++) {
        json_t **number = &numbers[values[i]];
        *number = *number ? *number : json_integer(values[i]);
        whole = json_array_append(list, *number) == 0;
    }
    for (size_t i = 0; i < COUNT_OF(numbers); i++) {
        if (whole && numbers[i] && from->shapes[i])
            whole = list_shape(in, shapes, numbers[i], from->shapes[i]);
        json_decref(numbers[i]);
    }
    if (whole && json_array_size(shapes) > 0)
        whole = json_object_set(tiles, "shapes", shapes) == 0;
    json_decref(shapes);
    return whole || import_out_of_memory(in);
}

static bool add_tile_map(importer *in, import_role role, const char *tag, const grid *from,
                         extent area, const grid_cell *cells, size_t count)
{
    in->cells_made += (size_t)(area.columns * area.rows);
    if (in->cells_made > IMPORT_MAX_CELLS)
        return import_fail(in, "it makes over %d cells, the most that a world holds",
                           IMPORT_MAX_CELLS);
    point size = from->tile_size;
    point min = {from->corner.x + (double)area.column * size.x,
                 from->corner.y + (double)area.row * size.y};
    point max = {min.x + (double)area.columns * size.x, min.y + (double)area.rows * size.y};
    step_box whole = place_box(in, world_frame(in), (rectangle){min, max});
    step_point cell = cell_size(in, size);
    if (in->failed)
        return false;
    if (llabs(cell.x * area.columns - box_size(whole).x) > 1 ||
        llabs(cell.y * area.rows - box_size(whole).y) > 1)
        import_warn(in,
                    "the tiles of \"%s\" are not a whole number of steps, and were made %.10g by "
                    "%.10g; a --scale such as 1/32 keeps them exact",
                    tag, (double)cell.x / in->options->precision,
                    (double)cell.y / in->options->precision);
    json_t *tiles =
        json_pack("{sosI}", "size", vector_json(in, cell), "columns", (json_int_t)area.columns);
    uint8_t *values = lay_out(in, from, area, cells, count);
    list_cells(in, tiles, from, values, (size_t)(area.columns * area.rows));
    free(values);
    return body_add(in, role, tag, whole.min, json_pack("{so}", "tiles", tiles));
}

/* Islands far apart in a map with no edge would make one vast and empty tile map. */
static bool is_sparse(extent area, size_t filled)
{
    double cells = (double)area.columns * (double)area.rows;
    return cells > (1 << 20) && (cells > IMPORT_MAX_CELLS || cells > 256.0 * (double)filled);
}

bool bodies_from_grid(importer *in, import_role role, const char *tag, grid *from)
{
    grid_cells *cells = &from->cells;
    if (cells->count > 0 && !in->failed) {
        extent area =
            extent_of(cells->items, cells->count, (extent){0, 0, from->columns, from->rows});
        bool split = from->columns == 0 && is_sparse(area, cells->count);
        if (split)
            cells_sort_by_block(cells);
        for (size_t start = 0, end; start < cells->count && !in->failed; start = end) {
            end = split ? cells_block_end(cells, start) : cells->count;
            area = split ? extent_of(cells->items + start, end - start, (extent){0}) : area;
            add_tile_map(in, role, tag, from, area, cells->items + start, end - start);
        }
    }
    array_free(cells);
    return !in->failed;
}
