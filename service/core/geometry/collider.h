/* A collider is a body's shape standing somewhere, seen as primitives. */
#ifndef CORE_GEOMETRY_COLLIDER_H
#define CORE_GEOMETRY_COLLIDER_H

#include "service/core/geometry/parts.h"

typedef struct collider {
    /* Itself if it is one primitive, and else only `box` and `face` count. Clear `face` to see the
     * whole of a one-way shape. */
    primitive whole;
    const shape_parts *parts; /* of a compound or a map; else NULL */
    /* For one-way shapes, by direction: a box's face exists only this far inside the AABB, or more.
     */
    uint32_t min_inset[4];
    /* Nor does a polygon's, if it crosses this compound with its corner so far from the AABB's. */
    const shape_parts *compound;
    vec2 compound_corner;
    bool lacks_faces;
} collider;

static inline collider collider_of_primitive(primitive p)
{
    return (collider){.whole = p};
}

/* For a valid body with these traits and its AABB at `box`. A simple shape has no `parts`. */
collider collider_of_shape(uint32_t traits, collide_direction one_way, const shape_parts *parts,
                           aabb box);

/* Any primitives as one collider, each with its own `face`. It points into `room`. */
collider collider_of_primitives(primitives list, shape_parts *room);

static inline void collider_move(collider *c, vec2l by)
{
    c->whole.box = aabb_moved(c->whole.box, by);
}

static inline collider collider_moved(collider c, vec2l by)
{
    collider_move(&c, by);
    return c;
}

/* Of the one-way faces of boxes, leaves only those that another body began the tick flush with or
 * outside of, and all that face `exempt`. Of those of polygons, leaves only those that it did not
 * overlap. `began` and `other` are as the tick began. */
void collider_keep_faces(collider *c, aabb began, const collider *other, collide_direction exempt);

/* Leaves none of its one-way faces, and returns whether there is anything else of it. */
static inline bool collider_drop_faces(collider *c)
{
    c->lacks_faces = true;
    return c->whole.face == FACES_BY_TILE;
}

/* Whether it is one primitive, and all of that exists. */
static inline bool collider_is_whole(const collider *c)
{
    return !c->parts && !c->whole.face;
}

/* Yields the primitives that a sweep may meet, edges and corners included, and perhaps a few more.
 * A map's come row by row, and a compound's in their order. */
typedef struct primitive_iterator {
    const collider *collider;
    swept_aabb sweep;
    aabb bounds;
    aabb span;          /* of a map: the rows that are left, and the columns, ends included */
    uint32_t next, end; /* the columns of the present row */
    uint32_t row;
    part_list list; /* of a compound, or of the present cell */
    uint32_t item;
    vec2l origin; /* of that list */
} primitive_iterator;

void primitives_start(primitive_iterator *it, const collider *c, const swept_aabb *sweep);
bool primitives_next(primitive_iterator *it, primitive *found);

/* Every primitive of the collider. */
static inline void primitives_start_all(primitive_iterator *it, const collider *c)
{
    primitives_start(it, c, &(swept_aabb){.box = c->whole.box});
}

/* Yields the pairs of primitives that may come within `margin` of each other, as the first collider
 * makes a move from the offset `start`. Both are given where their colliders stand. */
typedef struct pair_iterator {
    const collider *other;
    vec2l start, move;
    int64_t margin;
    primitive_iterator outer, inner;
    primitive a, b;
    bool has_a;
} pair_iterator;

void primitive_pairs_start_moving(pair_iterator *it, const collider *a, const collider *b,
                                  vec2l start, vec2l move, int64_t margin);
bool primitive_pairs_next(pair_iterator *it);

/* For two maps, with no move or margin: looks only where these areas of theirs meet. False if they
 * do not. */
bool primitive_pairs_narrow(pair_iterator *it, aabb of_a, aabb of_b);

static inline void primitive_pairs_start(pair_iterator *it, const collider *a, const collider *b,
                                         int64_t margin)
{
    primitive_pairs_start_moving(it, a, b, (vec2l){0, 0}, (vec2l){0, 0}, margin);
}

/* ---- Tile maps ---- */

/* Whoever stores a map's cells leaves this many readable bytes after the last. */
enum { CELL_PADDING = 8 };

static inline aabb tile_box(vec2 map_min, vec2 tile, uint32_t column, uint32_t row)
{
    int32_t x0 = (int32_t)(map_min.x + (int64_t)column * tile.x);
    int32_t y0 = (int32_t)(map_min.y + (int64_t)row * tile.y);
    return (aabb){x0, y0, x0 + tile.x, y0 + tile.y};
}

/* The columns and rows of a map that an area meets, ends included. It must meet the map. */
aabb collider_span_under(const collider *c, aabb area);

static inline bool collider_is_map(const collider *c)
{
    return c->parts && c->parts->map;
}

/* The column, row and value of a primitive's `cell`. It is zero unless the collider is a map. */
static inline collide_cell collider_cell(const collider *c, uint32_t cell)
{
    const collide_shape *map = collider_is_map(c) ? c->parts->map : NULL;
    return map ? (collide_cell){cell % map->columns, cell / map->columns, map->cells[cell]}
               : (collide_cell){0, 0, 0};
}

/* How many cells of a map lie under an area. It is 0 for any other collider. */
int64_t collider_cells_under(const collider *c, aabb area);

/* For a map. The bounds are those of the cells that are not empty, and there must be one. */
bool collider_is_empty_under(const collider *c, aabb area);
aabb collider_filled_bounds(const collider *c);

#endif
