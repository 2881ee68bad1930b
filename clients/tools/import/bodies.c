#include "clients/tools/import/bodies.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#define BLOCK_BITS 4 /* a block is 16 cells square */

/* Edges are rounded, and not centres and sizes, so shapes that were drawn flush stay flush. */
typedef struct step_box {
    int64_t min[2], max[2];
} step_box;

static int64_t to_steps(importer *in, double units)
{
    double steps = floor(units * in->options->precision + 0.5);
    if (fabs(steps) <= COLLIDE_MAX_COORDINATE)
        return (int64_t)steps;
    import_fail(in,
                "a shape reaches %g, and a world of precision %" PRIu32 " ends at %" PRIu32
                "; use a smaller --scale or a lower precision",
                units, in->options->precision, COLLIDE_MAX_COORDINATE / in->options->precision);
    return 0;
}

static step_box place(importer *in, rectangle pixels)
{
    const import_options *options = in->options;
    double min_y = options->y_up ? -pixels.max.y : pixels.min.y;
    double max_y = options->y_up ? -pixels.min.y : pixels.max.y;
    step_box box;
    box.min[0] = to_steps(in, options->origin[0] + pixels.min.x * options->scale);
    box.min[1] = to_steps(in, options->origin[1] + min_y * options->scale);
    box.max[0] = to_steps(in, options->origin[0] + pixels.max.x * options->scale);
    box.max[1] = to_steps(in, options->origin[1] + max_y * options->scale);
    return box;
}

/* A shape thinner than a step must still block. */
static int64_t side(step_box box, int axis)
{
    return box.max[axis] > box.min[axis] ? box.max[axis] - box.min[axis] : 1;
}

static int64_t centre(step_box box, int axis)
{
    return box.min[axis] + side(box, axis) / 2;
}

static json_t *length(const importer *in, int64_t steps)
{
    int64_t precision = in->options->precision;
    return steps % precision == 0 ? json_integer(steps / precision)
                                  : json_real((double)steps / (double)precision);
}

static json_t *vector(const importer *in, int64_t x, int64_t y)
{
    return json_pack("[oo]", length(in, x), length(in, y));
}

/* Cuts at a character's edge. A file's name need not be UTF-8, and then makes no tag. */
static json_t *make_tag(const char *text)
{
    size_t size = strnlen(text, COLLIDE_MAX_TAG_BYTES);
    while (size > 0 && ((unsigned char)text[size] & 0xc0) == 0x80)
        size--;
    return size > 0 ? json_stringn(text, size) : NULL;
}

/* Takes `pos` and `shape`, either of which may be NULL for want of memory. */
static bool add_body(importer *in, import_role role, const char *tag, json_t *pos,
                     const char *shape_field, json_t *shape)
{
    size_t count = json_array_size(in->result->bodies);
    if (count == IMPORT_MAX_BODIES)
        import_fail(in, "it makes over %d bodies", IMPORT_MAX_BODIES);
    uint64_t id = in->options->first_id + count;
    if (id > COLLIDE_MAX_ID)
        import_fail(in, "its ids would pass the largest; use a lower --first-id");
    json_t *body = json_pack("{sIssso*soso}", "id", (json_int_t)id, "kind",
                             role == IMPORT_SENSORS ? "sensor" : "wall", "tag", make_tag(tag),
                             "pos", pos, shape_field, shape);
    if (json_array_append_new(in->result->bodies, body) != 0)
        return import_out_of_memory(in);
    int up = in->options->y_up ? 1 : -1;
    if (role == IMPORT_ONE_WAY && json_object_set_new(body, "one_way", json_pack("[ii]", 0, up)))
        return import_out_of_memory(in);
    return !in->failed;
}

/* ---- Boxes and circles ---- */

static bool add_boxes(importer *in, import_role role, const char *tag, const rectangle *boxes,
                      size_t count)
{
    step_box placed[COLLIDE_MAX_BOXES];
    step_box all = placed[0] = place(in, boxes[0]);
    for (size_t i = 1; i < count; i++) {
        placed[i] = place(in, boxes[i]);
        for (int axis = 0; axis < 2; axis++) {
            if (placed[i].min[axis] < all.min[axis])
                all.min[axis] = placed[i].min[axis];
            if (placed[i].max[axis] > all.max[axis])
                all.max[axis] = placed[i].max[axis];
        }
    }
    int64_t x = centre(all, 0), y = centre(all, 1);
    if (count == 1)
        return add_body(in, role, tag, vector(in, x, y), "size",
                        vector(in, side(all, 0), side(all, 1)));

    json_t *list = json_array();
    for (size_t i = 0; i < count; i++) {
        json_t *box = json_pack("[oooo]", length(in, centre(placed[i], 0) - x),
                                length(in, centre(placed[i], 1) - y),
                                length(in, side(placed[i], 0)), length(in, side(placed[i], 1)));
        if (json_array_append_new(list, box) != 0)
            import_out_of_memory(in);
    }
    return add_body(in, role, tag, vector(in, x, y), "boxes", list);
}

static bool add_circle(importer *in, import_role role, const char *tag, circle round)
{
    point at = round.centre;
    double reach = round.radius;
    place(in, (rectangle){{at.x - reach, at.y - reach}, {at.x + reach, at.y + reach}});
    step_box middle = place(in, (rectangle){at, at});
    int64_t radius = to_steps(in, reach * in->options->scale);
    return add_body(in, role, tag, vector(in, middle.min[0], middle.min[1]), "radius",
                    length(in, radius > 0 ? radius : 1));
}

bool bodies_from_primitives(importer *in, import_role role, const char *tag, primitives *shapes)
{
    for (size_t done = 0; done < shapes->boxes.count && !in->failed; done += COLLIDE_MAX_BOXES) {
        size_t left = shapes->boxes.count - done;
        add_boxes(in, role, tag, shapes->boxes.items + done,
                  left < COLLIDE_MAX_BOXES ? left : COLLIDE_MAX_BOXES);
    }
    for (size_t i = 0; i < shapes->circles.count && !in->failed; i++)
        add_circle(in, role, tag, shapes->circles.items[i]);
    shapes->boxes.count = shapes->circles.count = 0;
    return !in->failed;
}

void primitives_free(primitives *shapes)
{
    array_free(&shapes->boxes);
    array_free(&shapes->circles);
}

/* ---- Tile maps ---- */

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

bool grid_add(importer *in, grid *to, int64_t column, int64_t row, int64_t number)
{
    uint32_t cell = number < 1 ? 1 : number > UINT8_MAX ? UINT8_MAX : (uint32_t)number;
    return array_push(&to->cells, (grid_cell){(int32_t)column, (int32_t)row, cell}) ||
           import_out_of_memory(in);
}

typedef struct extent {
    int64_t column, row, columns, rows;
} extent;

static extent extent_of(const grid_cell *cells, size_t count)
{
    grid_cell min = cells[0], max = cells[0];
    for (size_t i = 1; i < count; i++) {
        min.column = cells[i].column < min.column ? cells[i].column : min.column;
        min.row = cells[i].row < min.row ? cells[i].row : min.row;
        max.column = cells[i].column > max.column ? cells[i].column : max.column;
        max.row = cells[i].row > max.row ? cells[i].row : max.row;
    }
    return (extent){min.column, min.row, (int64_t)max.column - min.column + 1,
                    (int64_t)max.row - min.row + 1};
}

static json_t *cell_list(const importer *in, extent area, const grid_cell *cells, size_t count)
{
    /* Equal cells share one JSON number, which makes a large map a fifth of the size. */
    json_t *numbers[UINT8_MAX + 1] = {json_integer(0)};
    json_t *list = json_array();
    bool whole = true;
    for (int64_t i = 0; whole && i < area.columns * area.rows; i++)
        whole = json_array_append(list, numbers[0]) == 0;
    for (size_t i = 0; whole && i < count; i++) {
        int64_t row = cells[i].row - area.row;
        row = in->options->y_up ? area.rows - 1 - row : row;
        json_t **number = &numbers[cells[i].value];
        *number = *number ? *number : json_integer(cells[i].value);
        size_t index = (size_t)(row * area.columns + cells[i].column - area.column);
        whole = json_array_set(list, index, *number) == 0;
    }
    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        json_decref(numbers[i]);
    if (whole)
        return list;
    json_decref(list);
    return NULL;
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
    step_box whole = place(in, (rectangle){min, max});
    int64_t width = to_steps(in, size.x * in->options->scale);
    int64_t height = to_steps(in, size.y * in->options->scale);
    if (width < 1 || height < 1)
        import_fail(in, "its tiles are smaller than one step of the world; use a larger --scale");
    if (in->failed)
        return false;
    if (llabs(width * area.columns - side(whole, 0)) > 1 ||
        llabs(height * area.rows - side(whole, 1)) > 1)
        import_warn(in,
                    "the tiles of \"%s\" are not a whole number of steps, and were made %.10g by "
                    "%.10g; a --scale such as 1/32 keeps them exact",
                    tag, (double)width / in->options->precision,
                    (double)height / in->options->precision);
    json_t *tiles = json_pack("{sosIso}", "size", vector(in, width, height), "columns",
                              (json_int_t)area.columns, "cells", cell_list(in, area, cells, count));
    return add_body(in, role, tag, vector(in, whole.min[0], whole.min[1]), "tiles", tiles);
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
        extent area = from->columns > 0 ? (extent){0, 0, from->columns, from->rows}
                                        : extent_of(cells->items, cells->count);
        bool split = from->columns == 0 && is_sparse(area, cells->count);
        if (split)
            cells_sort_by_block(cells);
        for (size_t start = 0, end; start < cells->count && !in->failed; start = end) {
            end = split ? cells_block_end(cells, start) : cells->count;
            area = split ? extent_of(cells->items + start, end - start) : area;
            add_tile_map(in, role, tag, from, area, cells->items + start, end - start);
        }
    }
    array_free(cells);
    return !in->failed;
}
