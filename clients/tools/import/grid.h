/* Makes tile maps from cells. */
#ifndef CLIENTS_TOOLS_IMPORT_GRID_H
#define CLIENTS_TOOLS_IMPORT_GRID_H

#include "clients/tools/import/bodies.h"

typedef struct grid_cell {
    int32_t column, row;
    uint32_t value;
} grid_cell;

typedef ARRAY(grid_cell) grid_cells;

/* Orders cells so that those near each other come together, and finds where each block ends. */
void cells_sort_by_block(grid_cells *cells);
size_t cells_block_end(const grid_cells *cells, size_t start);
const grid_cell *cells_find(const grid_cells *sorted, int64_t column, int64_t row); /* or NULL */

typedef struct grid {
    point corner, tile_size;
    int32_t columns, rows;         /* 0 for a grid with no edge. It grows to hold its cells */
    grid_cells cells;              /* those that are not empty */
    json_t *shapes[UINT8_MAX + 1]; /* borrowed from shape_for_cell(); NULL for a whole cell */
} grid;

/* The value of a cell that the level gives this number. */
uint32_t grid_value(int64_t number);

bool grid_put(importer *in, grid *to, int64_t column, int64_t row, uint32_t cell_value);

typedef struct extent {
    int64_t column, row, columns, rows;
} extent;

/* The cells whose centres a picture covers, or else the one under its own centre. */
extent cells_under(rectangle picture, point tile_size);
bool grid_fill(importer *in, grid *to, extent area, uint32_t cell_value);

/* `drawn` is relative to a cell's top left corner. Gives {polygon} or {boxes} for the caller to
 * release, {} for the whole cell, or NULL if a cell of a tile map cannot hold the shapes. */
json_t *shape_for_cell(importer *in, point tile_size, const primitives *drawn);

/* Frees the cells, also after a failure. */
bool bodies_from_grid(importer *in, import_role role, const char *tag, grid *from);

#endif
