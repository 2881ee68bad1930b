#include "service/core/geometry/figure.h"

static bool within_range(rect r)
{
    return rect_contains((rect){-COLLIDE_MAX_COORDINATE, -COLLIDE_MAX_COORDINATE,
                                COLLIDE_MAX_COORDINATE, COLLIDE_MAX_COORDINATE},
                         r);
}

static rect compound_box(const collide_box *box, wide origin)
{
    return rect_around(wide_plus(origin, wide_of(box->centre)), box->size);
}

bool shape_bounds(const collide_shape *shape, vec offset, rect *bounds)
{
    *bounds = (rect){offset.x, offset.y, offset.x, offset.y};
    switch (shape->type) {
    case COLLIDE_BOX:
        *bounds = rect_around(wide_of(offset), shape->size);
        break;
    case COLLIDE_CIRCLE:
        *bounds = rect_grown(*bounds, shape->radius);
        break;
    case COLLIDE_BOXES:
        for (uint32_t i = 0; i < shape->count; i++) {
            rect box = compound_box(&shape->boxes[i], wide_of(offset));
            *bounds = i == 0 ? box : rect_union(*bounds, box);
        }
        break;
    case COLLIDE_TILES:
        bounds->x1 = saturate(offset.x + (int64_t)shape->size.x * shape->columns);
        bounds->y1 = saturate(offset.y + (int64_t)shape->size.y * (shape->count / shape->columns));
        break;
    }
    return within_range(*bounds);
}

figure figure_of_body(const collide_body *body)
{
    const collide_shape *shape = &body->shape;
    figure f = {
        .radius = shape->type == COLLIDE_CIRCLE ? shape->radius : 0,
        .face = body->one_way,
        .parts = shape->type == COLLIDE_BOXES || shape->type == COLLIDE_TILES ? shape : NULL,
        .origin = wide_of(body->offset),
    };
    shape_bounds(shape, body->offset, &f.box);
    return figure_moved(f, wide_of(body->world_pos));
}

static bool is_map(const figure *f)
{
    return f->parts && f->parts->type == COLLIDE_TILES;
}

void piece_walk_start(piece_walk *walk, const figure *f, swath s)
{
    *walk = (piece_walk){.figure = f, .swath = s, .bounds = swath_bounds(s)};
    rect cells;
    if (!is_map(f)) {
        if (rect_meets(f->box, walk->bounds))
            walk->end = f->parts ? f->parts->count : 1;
    } else if (tiles_under(f->box, f->parts->size, walk->bounds, &cells)) {
        walk->row = (uint32_t)cells.y0;
        walk->end_row = (uint32_t)cells.y1 + 1;
    }
}

/* Afterwards `row` is one past the row being walked. */
static void start_row(piece_walk *walk)
{
    const figure *map = walk->figure;
    rect line = tile_box(map->box, map->parts->size, 0, walk->row++);
    int64_t x0 = walk->bounds.x0;
    int64_t x1 = walk->bounds.x1;
    swath_narrow(walk->swath, line.y0, line.y1, &x0, &x1);
    rect cells;
    walk->next = walk->end = 0;
    if (x0 <= x1 && tiles_under(map->box, map->parts->size,
                                (rect){(int32_t)x0, line.y0, (int32_t)x1, line.y1}, &cells)) {
        walk->next = (uint32_t)cells.x0;
        walk->end = (uint32_t)cells.x1 + 1;
    }
}

static bool face_is_exposed(const collide_shape *map, uint32_t column, uint32_t cell,
                            collide_direction face)
{
    switch (face) {
    case COLLIDE_MINUS_X:
        return column == 0 || !map->cells[cell - 1];
    case COLLIDE_PLUS_X:
        return column + 1 == map->columns || !map->cells[cell + 1];
    case COLLIDE_MINUS_Y:
        return cell < map->columns || !map->cells[cell - map->columns];
    case COLLIDE_PLUS_Y:
        return cell + map->columns >= map->count || !map->cells[cell + map->columns];
    default:
        return true;
    }
}

static bool next_tile(piece_walk *walk, piece *found)
{
    const figure *f = walk->figure;
    const collide_shape *map = f->parts;
    for (;;) {
        while (walk->next < walk->end) {
            uint32_t column = walk->next++;
            uint32_t cell = (walk->row - 1) * map->columns + column;
            if (map->cells[cell] && face_is_exposed(map, column, cell, f->face)) {
                rect box = tile_box(f->box, map->size, column, walk->row - 1);
                *found = (piece){.box = box, .cell = cell, .face = f->face};
                return true;
            }
        }
        if (walk->row == walk->end_row)
            return false;
        start_row(walk);
    }
}

static bool next_box(piece_walk *walk, piece *found)
{
    const figure *f = walk->figure;
    while (walk->next < walk->end) {
        *found = figure_sole_piece(f);
        found->cell = walk->next++;
        if (f->parts)
            found->box = compound_box(&f->parts->boxes[found->cell], f->origin);
        if (rect_meets(found->box, walk->bounds))
            return true;
    }
    return false;
}

bool piece_walk_next(piece_walk *walk, piece *found)
{
    const figure *f = walk->figure;
    while (is_map(f) ? next_tile(walk, found) : next_box(walk, found)) {
        if (!f->face ||
            rect_extent(f->box, f->face) - rect_extent(found->box, f->face) >= f->least_inset)
            return true;
    }
    return false;
}

void pair_walk_start_from(pair_walk *walk, const figure *a, const figure *b, wide start, wide move,
                          int64_t margin)
{
    walk->other = b;
    walk->start = start;
    walk->move = move;
    walk->margin = margin;
    walk->has_a = false;
    rect seen = rect_grown(rect_saturated(b->box, wide_negated(start)), margin);
    piece_walk_start(&walk->outer, a, (swath){seen, wide_negated(move)});
}

bool pair_walk_next(pair_walk *walk)
{
    while (!walk->has_a || !piece_walk_next(&walk->inner, &walk->b)) {
        walk->has_a = piece_walk_next(&walk->outer, &walk->a);
        if (!walk->has_a)
            return false;
        swath swept = {rect_grown(rect_saturated(walk->a.box, walk->start), walk->margin),
                       walk->move};
        piece_walk_start(&walk->inner, walk->other, swept);
    }
    return true;
}
