#include "service/core/geometry/collider.h"

/* Rows of fewer cells than this are quicker to read whole than to narrow. */
enum { MIN_NARROWED_COLUMNS = 4 };

collider collider_of_body(const collide_body *body, aabb bounds, aabb box)
{
    uint32_t traits = shape_traits(&body->shape);
    collider c = {.whole = primitive_filling(box, simple_type(traits))};
    c.whole.face = (uint8_t)body->one_way;
    if (traits & SHAPE_IS_COMPOUND) {
        c.parts = &body->shape;
        c.origin = vec2l_between(aabb_min(bounds), body->offset);
    }
    return c;
}

static bool is_map(const collider *c)
{
    return c->parts && c->parts->type == COLLIDE_TILES;
}

/* An area that starts on a seam touches the tile before it too. */
static int32_t first_tile(int64_t from, int32_t map_from, int32_t tile)
{
    return (int32_t)((uint32_t)max_l(from - map_from - 1, 0) / (uint32_t)tile);
}

static int32_t last_tile(int64_t until, int32_t map_from, int32_t map_until, int32_t tile)
{
    return (int32_t)((uint32_t)(min_l(until, map_until - 1) - map_from) / (uint32_t)tile);
}

aabb collider_span_under(const collider *c, aabb area)
{
    aabb map = c->whole.box;
    vec2 tile = c->parts->size;
    return (aabb){first_tile(area.x0, map.x0, tile.x), first_tile(area.y0, map.y0, tile.y),
                  last_tile(area.x1, map.x0, map.x1, tile.x),
                  last_tile(area.y1, map.y0, map.y1, tile.y)};
}

int64_t collider_cells_under(const collider *c, aabb area)
{
    if (!is_map(c) || !aabb_meets(c->whole.box, area))
        return 0;
    aabb span = collider_span_under(c, area);
    return (aabb_width(span) + 1) * (aabb_height(span) + 1);
}

void primitives_start(primitive_iterator *it, const collider *c, const swept_aabb *sweep)
{
    it->collider = c;
    it->bounds = swept_bounds(*sweep);
    it->span = (aabb){.y1 = -1};
    it->next = it->end = it->row = 0;
    if (!aabb_meets(c->whole.box, it->bounds))
        return;
    if (is_map(c)) {
        it->sweep = *sweep;
        it->span = collider_span_under(c, it->bounds);
    } else {
        it->end = c->parts ? c->parts->count : 1;
    }
}

static void start_row(primitive_iterator *it)
{
    it->row = (uint32_t)it->span.y0++;
    it->next = (uint32_t)it->span.x0;
    it->end = (uint32_t)it->span.x1 + 1;
    if (it->end - it->next < MIN_NARROWED_COLUMNS)
        return;

    const aabb map = it->collider->whole.box;
    const vec2 tile = it->collider->parts->size;
    aabb line = tile_box(aabb_min(map), tile, 0, it->row);
    int64_t x0 = it->bounds.x0;
    int64_t x1 = it->bounds.x1;
    swept_narrow(&it->sweep, line.y0, line.y1, &x0, &x1);
    bool meets = x0 <= x1 && x0 <= map.x1 && x1 >= map.x0;
    it->next = meets ? (uint32_t)first_tile(x0, map.x0, tile.x) : 0;
    it->end = meets ? (uint32_t)last_tile(x1, map.x0, map.x1, tile.x) + 1 : 0;
}

/* A one-way map has a face wherever a cell has an empty cell on that side. */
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

static bool next_tile(primitive_iterator *it, primitive *found)
{
    const primitive *whole = &it->collider->whole;
    const collide_shape *map = it->collider->parts;
    for (;;) {
        while (it->next < it->end) {
            uint32_t column = it->next++;
            uint32_t cell = it->row * map->columns + column;
            if (map->cells[cell] && face_is_exposed(map, column, cell, whole->face)) {
                *found = (primitive){tile_box(aabb_min(whole->box), map->size, column, it->row),
                                     PRIMITIVE_BOX, whole->face, .cell = cell};
                return true;
            }
        }
        if (it->span.y0 > it->span.y1)
            return false;
        start_row(it);
    }
}

static bool next_part(primitive_iterator *it, primitive *found)
{
    const collider *c = it->collider;
    while (it->next < it->end) {
        *found = c->whole;
        found->cell = it->next++;
        if (!c->parts)
            return true;
        found->box = compound_box(&c->parts->boxes[found->cell],
                                  vec2l_add(vec2l_of(aabb_min(c->whole.box)), c->origin));
        if (aabb_meets(found->box, it->bounds))
            return true;
    }
    return false;
}

bool primitives_next(primitive_iterator *it, primitive *found)
{
    const collider *c = it->collider;
    collide_direction face = c->whole.face;
    while (is_map(c) ? next_tile(it, found) : next_part(it, found)) {
        if (!face ||
            aabb_extent(c->whole.box, face) - aabb_extent(found->box, face) >= c->min_inset)
            return true;
    }
    return false;
}

static void start_inner(pair_iterator *it)
{
    swept_aabb sweep = {aabb_grown(aabb_moved_saturating(it->a.box, it->start), it->margin),
                        it->move};
    primitives_start(&it->inner, it->other, &sweep);
}

void primitive_pairs_start_moving(pair_iterator *it, const collider *a, const collider *b,
                                  vec2l start, vec2l move, int64_t margin)
{
    it->other = b;
    it->start = start;
    it->move = move;
    it->margin = margin;
    it->has_a = collider_is_whole(a);
    if (it->has_a) {
        it->outer.collider = NULL;
        it->a = a->whole;
        start_inner(it);
        return;
    }
    swept_aabb seen = {aabb_grown(aabb_moved_saturating(b->whole.box, vec2l_neg(start)), margin),
                       vec2l_neg(move)};
    primitives_start(&it->outer, a, &seen);
}

bool primitive_pairs_next(pair_iterator *it)
{
    while (!it->has_a || !primitives_next(&it->inner, &it->b)) {
        it->has_a = it->outer.collider && primitives_next(&it->outer, &it->a);
        if (!it->has_a)
            return false;
        start_inner(it);
    }
    return true;
}
