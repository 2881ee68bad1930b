/* Makes bodies from rectangles, circles and cells that are given in the editor's pixels. */
#ifndef CLIENTS_TOOLS_IMPORT_BODIES_H
#define CLIENTS_TOOLS_IMPORT_BODIES_H

#include "clients/tools/import/importer.h"

typedef struct rectangle {
    point min, max;
} rectangle;

typedef struct circle {
    point centre;
    double radius;
} circle;

/* Shapes that the core can hold, on their way to being bodies. */
typedef struct primitives {
    ARRAY(rectangle) boxes;
    ARRAY(circle) circles;
} primitives;

/* The boxes share as few bodies as hold them. Leaves `shapes` empty, to be used again. */
bool bodies_from_primitives(importer *in, import_role role, const char *tag, primitives *shapes);
void primitives_free(primitives *shapes);

typedef struct grid_cell {
    int32_t column, row;
    uint32_t value;
} grid_cell;

typedef ARRAY(grid_cell) grid_cells;

/* Orders cells so that those near each other come together, and finds where each block ends. */
void cells_sort_by_block(grid_cells *cells);
size_t cells_block_end(const grid_cells *cells, size_t start);

typedef struct grid {
    point corner, tile_size;
    int32_t columns, rows; /* 0 for a grid with no edge */
    grid_cells cells;      /* those that are not empty */
} grid;

bool grid_add(importer *in, grid *to, int64_t column, int64_t row, int64_t number);

/* Frees the cells, also after a failure. */
bool bodies_from_grid(importer *in, import_role role, const char *tag, grid *from);

#endif
