/* A collider is a body's shape standing somewhere, seen as primitives. */
#ifndef CORE_GEOMETRY_COLLIDER_H
#define CORE_GEOMETRY_COLLIDER_H

#include "service/core/geometry/shape.h"

typedef struct collider {
    primitive whole;            /* itself if it is convex; else only `box` and `face` count */
    const collide_shape *parts; /* of a compound or a map; else NULL */
    vec2l origin;      /* what a compound's boxes are relative to, from the minimum corner */
    int64_t min_inset; /* one-way faces nearer than this to the AABB's do not exist */
} collider;

static inline collider collider_of_primitive(primitive p)
{
    return (collider){.whole = p};
}

/* For a valid body whose shape has these bounds, with its AABB at `box`. It points into `body`. */
collider collider_of_body(const collide_body *body, aabb bounds, aabb box);

static inline void collider_move(collider *c, vec2l by)
{
    c->whole.box = aabb_moved(c->whole.box, by);
}

static inline collider collider_moved(collider c, vec2l by)
{
    collider_move(&c, by);
    return c;
}

/* Leaves only the one-way faces that another body began the tick flush with or outside of. Both
 * boxes are as the tick began. */
static inline void collider_keep_faces(collider *c, aabb began, aabb other_began)
{
    collide_direction face = c->whole.face;
    c->min_inset = aabb_extent(began, face) + aabb_extent(other_began, direction_opposite(face));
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
    uint32_t next, end; /* boxes, or the columns of the present row */
    uint32_t row;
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

/* How many cells of a map lie under an area. It is 0 for any other collider. */
int64_t collider_cells_under(const collider *c, aabb area);

#endif
