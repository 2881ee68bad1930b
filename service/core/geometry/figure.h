/* A figure is a shape standing somewhere. All geometry sees it as pieces. */
#ifndef CORE_GEOMETRY_FIGURE_H
#define CORE_GEOMETRY_FIGURE_H

#include "service/core/geometry/hull.h"

typedef struct figure {
    rect box;
    int32_t radius;
    collide_direction face;     /* if set, only pieces with that face exposed exist */
    const collide_shape *parts; /* of a compound or a map; else NULL */
    wide origin;                /* what a compound's boxes are relative to */
    int64_t least_inset;        /* one-way faces nearer than this to the box's do not exist */
} figure;

/* The shape's bounds when its body stands at the origin. False if they pass the range. */
bool shape_bounds(const collide_shape *shape, vec offset, rect *bounds);

static inline bool shape_is_empty(const collide_shape *shape)
{
    return shape->type == COLLIDE_BOXES && shape->count == 0;
}

/* A valid body at its `world_pos`. */
figure figure_of_body(const collide_body *body);

static inline void figure_move(figure *f, wide by)
{
    f->box = rect_moved(f->box, by);
    f->origin = wide_plus(f->origin, by);
}

static inline figure figure_moved(figure f, wide by)
{
    figure_move(&f, by);
    return f;
}

/* Leaves only the one-way faces that `other` began the tick flush with or outside of. Both
 * boxes are as the tick began. */
static inline void figure_keep_faces(figure *f, rect began, rect other_began)
{
    f->least_inset =
        rect_extent(began, f->face) + rect_extent(other_began, direction_opposite(f->face));
}

/* Yields the pieces that a swath may meet, edges and corners included, and perhaps a few more. */
typedef struct piece_walk {
    const figure *figure;
    swath swath;
    rect bounds;
    uint32_t next, end; /* boxes, or the columns of the present row */
    uint32_t row, end_row;
} piece_walk;

void piece_walk_start(piece_walk *walk, const figure *f, swath s);
bool piece_walk_next(piece_walk *walk, piece *found);

static inline piece figure_sole_piece(const figure *f)
{
    return (piece){.box = f->box, .radius = f->radius, .face = f->face};
}

/* Yields the pairs of pieces that may meet or come within `margin`, as `a` makes a move from the
 * offset `start`. The pieces are given where their figures stand. */
typedef struct pair_walk {
    const figure *other;
    wide start, move;
    int64_t margin;
    piece_walk outer, inner;
    piece a, b;
    bool has_a;
} pair_walk;

void pair_walk_start_from(pair_walk *walk, const figure *a, const figure *b, wide start, wide move,
                          int64_t margin);
bool pair_walk_next(pair_walk *walk);

static inline void pair_walk_start(pair_walk *walk, const figure *a, const figure *b,
                                   int64_t margin)
{
    pair_walk_start_from(walk, a, b, (wide){0, 0}, (wide){0, 0}, margin);
}

/* The columns and rows of a map that an area meets, ends included. False if none. */
static inline bool tiles_under(rect map, vec tile, rect area, rect *span)
{
    if (!rect_meets(map, area))
        return false;
    /* An area that starts on a seam touches the tile before it too. */
    uint32_t x0 = (uint32_t)most((int64_t)area.x0 - map.x0 - 1, 0);
    uint32_t y0 = (uint32_t)most((int64_t)area.y0 - map.y0 - 1, 0);
    uint32_t x1 = (uint32_t)(least(area.x1, map.x1 - 1) - map.x0);
    uint32_t y1 = (uint32_t)(least(area.y1, map.y1 - 1) - map.y0);
    *span = (rect){(int32_t)(x0 / (uint32_t)tile.x), (int32_t)(y0 / (uint32_t)tile.y),
                   (int32_t)(x1 / (uint32_t)tile.x), (int32_t)(y1 / (uint32_t)tile.y)};
    return true;
}

static inline rect tile_box(rect map, vec tile, uint32_t column, uint32_t row)
{
    int32_t x0 = (int32_t)(map.x0 + (int64_t)column * tile.x);
    int32_t y0 = (int32_t)(map.y0 + (int64_t)row * tile.y);
    return (rect){x0, y0, x0 + tile.x, y0 + tile.y};
}

#endif
