#include "service/core/geometry/collider.h"

#include "service/core/geometry/minkowski.h"

/* Rows of fewer cells than this are quicker to read whole than to narrow. */
enum { MIN_NARROWED_COLUMNS = 4 };

collider collider_of_shape(uint32_t traits, collide_direction one_way, const shape_parts *parts,
                           aabb box)
{
    /* One literal, as a copy of what has just been written in pieces stalls the processor. */
    const bool is_compound = traits & SHAPE_IS_COMPOUND;
    const primitive simple = primitive_filling(box, simple_type(traits));
    const bool is_own = !is_compound && traits & SHAPE_IS_GENERAL;
    const primitive *own = is_own ? parts->own.whole.items : NULL;
    return (collider){{box, is_own ? own->type : simple.type,
                       parts ? parts->face : (uint16_t)one_way,
                       is_own ? own->radius : simple.radius, is_own ? own->cell : 0,
                       .polygon = is_own ? own->polygon : NULL},
                      .parts = is_compound ? parts : NULL};
}

collider collider_of_primitives(primitives list, shape_parts *room)
{
    const aabb everywhere = {-INT32_MAX, -INT32_MAX, INT32_MAX, INT32_MAX};
    room->own.whole = (part_list){list.items, .count = (uint32_t)list.count};
    room->map = NULL;
    room->bounds = everywhere;
    return (collider){.whole.box = everywhere, .parts = room};
}

void collider_keep_faces(collider *c, aabb began, const collider *other, collide_direction exempt)
{
    const aabb box = other->whole.box;
    for (collide_direction face = COLLIDE_MINUS_X; face <= COLLIDE_PLUS_Y; face++) {
        int64_t inset = aabb_extent(began, face) + aabb_extent(box, direction_opposite(face));
        c->min_inset[face - 1] = face == exempt ? 0 : (uint32_t)clamp_l(inset, 0, UINT32_MAX);
    }
    /* A single primitive passes through a face that it overlaps, with no help. */
    const bool is_single = !other->parts || other->parts->own.whole.count == 1;
    c->compound = !is_single && aabb_meets(began, box) ? other->parts : NULL;
    c->compound_corner = vec2_saturated(vec2l_between(aabb_min(began), aabb_min(box)));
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
    vec2 tile = c->parts->map->size;
    return (aabb){first_tile(area.x0, map.x0, tile.x), first_tile(area.y0, map.y0, tile.y),
                  last_tile(area.x1, map.x0, map.x1, tile.x),
                  last_tile(area.y1, map.y0, map.y1, tile.y)};
}

int64_t collider_cells_under(const collider *c, aabb area)
{
    if (!collider_is_map(c) || !aabb_meets(c->whole.box, area))
        return 0;
    aabb span = collider_span_under(c, area);
    return (aabb_width(span) + 1) * (aabb_height(span) + 1);
}

bool collider_is_empty_under(const collider *c, aabb area)
{
    if (!aabb_meets(c->whole.box, area))
        return true;
    const collide_shape *map = c->parts->map;
    const aabb span = collider_span_under(c, area);
    for (int32_t row = span.y0; row <= span.y1; row++) {
        const uint8_t *cells = map->cells + (size_t)row * map->columns;
        for (int32_t column = span.x0; column <= span.x1; column++) {
            if (cells[column])
                return false;
        }
    }
    return true;
}

aabb collider_filled_bounds(const collider *c)
{
    const collide_shape *map = c->parts->map;
    aabb filled = {INT32_MAX, INT32_MAX, -INT32_MAX, -INT32_MAX};
    for (uint32_t row = 0; row < map->count / map->columns; row++) {
        for (uint32_t column = 0; column < map->columns; column++) {
            if (map->cells[row * map->columns + column])
                filled =
                    aabb_union(filled, tile_box(aabb_min(c->whole.box), map->size, column, row));
        }
    }
    return filled;
}

static void start_list(primitive_iterator *it, const part_set *set, vec2l origin)
{
    it->list = it->collider->whole.face && set->one_way ? set->faces : set->whole;
    it->item = 0;
    it->origin = origin;
}

void primitives_start(primitive_iterator *it, const collider *c, const swept_aabb *sweep)
{
    it->collider = c;
    it->bounds = swept_bounds(*sweep);
    it->span = (aabb){.y1 = -1};
    it->next = it->end = it->row = it->item = it->list.count = 0;
    if (!aabb_meets(c->whole.box, it->bounds))
        return;
    if (collider_is_map(c)) {
        it->sweep = *sweep;
        it->span = collider_span_under(c, it->bounds);
    } else if (c->parts) {
        start_list(it, &c->parts->own,
                   vec2l_between(aabb_min(c->parts->bounds), aabb_min(c->whole.box)));
    } else {
        it->list = (part_list){&c->whole, .count = 1};
        it->origin = (vec2l){0, 0};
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
    const vec2 tile = it->collider->parts->map->size;
    aabb line = tile_box(aabb_min(map), tile, 0, it->row);
    int64_t x0 = it->bounds.x0;
    int64_t x1 = it->bounds.x1;
    swept_narrow(&it->sweep, line.y0, line.y1, &x0, &x1);
    bool meets = x0 <= x1 && x0 <= map.x1 && x1 >= map.x0;
    it->next = meets ? (uint32_t)first_tile(x0, map.x0, tile.x) : 0;
    it->end = meets ? (uint32_t)last_tile(x1, map.x0, map.x1, tile.x) + 1 : 0;
}

/* How many items from the present one on can be passed over, because their group is not near. */
static uint32_t items_out_of_reach(const primitive_iterator *it)
{
    const aabb *groups = it->list.groups;
    const aabb *larger = groups + group_count(it->list.count) + it->item / (GROUP * GROUP);
    if (it->item % (GROUP * GROUP) == 0 && !aabb_meets(aabb_moved(*larger, it->origin), it->bounds))
        return GROUP * GROUP;
    return aabb_meets(aabb_moved(groups[it->item / GROUP], it->origin), it->bounds) ? 0 : GROUP;
}

static inline bool next_in_list(primitive_iterator *it, primitive *found)
{
    while (it->item < it->list.count) {
        const uint32_t skipped =
            it->list.groups && it->item % GROUP == 0 ? items_out_of_reach(it) : 0;
        const primitive *item = &it->list.items[it->item];
        const aabb box = aabb_moved(item->box, it->origin);
        it->item += skipped > 0 ? skipped : 1;
        if (skipped == 0 && aabb_meets(box, it->bounds)) {
            *found = *item;
            found->box = box;
            return true;
        }
    }
    return false;
}

/* The value of the next cell on one side, or 0 beyond the map. */
static uint8_t value_beside(const collide_shape *map, uint32_t column, uint32_t cell,
                            collide_direction side)
{
    switch (side) {
    case COLLIDE_MINUS_X:
        return column == 0 ? 0 : map->cells[cell - 1];
    case COLLIDE_PLUS_X:
        return column + 1 == map->columns ? 0 : map->cells[cell + 1];
    case COLLIDE_MINUS_Y:
        return cell < map->columns ? 0 : map->cells[cell - map->columns];
    case COLLIDE_PLUS_Y:
        return cell + map->columns >= map->count ? 0 : map->cells[cell + map->columns];
    default:
        return 0;
    }
}

static inline const part_set *shape_of_value(const shape_parts *parts, uint8_t value)
{
    return parts->by_value ? parts->by_value[value] : NULL;
}

static inline bool has_own_outline(const part_set *set)
{
    return set && set->whole.count > 0;
}

/* A shaped tile's face is covered if it lies along the edge of a whole tile. */
static bool next_of_shaped_tile(primitive_iterator *it, primitive *found)
{
    const shape_parts *parts = it->collider->parts;
    while (next_in_list(it, found)) {
        const uint32_t column = it->next - 1;
        const collide_direction face = found->face;
        found->cell = it->row * parts->map->columns + column;
        const uint8_t beside = value_beside(parts->map, column, found->cell, face);
        if (!beside || has_own_outline(shape_of_value(parts, beside)))
            return true;
        const aabb cell =
            tile_box(aabb_min(it->collider->whole.box), parts->map->size, column, it->row);
        if (aabb_extent(found->box, face) != aabb_extent(cell, face) ||
            (found->polygon && aabb_shorter_side(found->box) > 0))
            return true;
    }
    return false;
}

/* A whole tile has its one-way face only if the next cell on that side is empty. */
static bool next_tile(primitive_iterator *it, primitive *found)
{
    const primitive *whole = &it->collider->whole;
    const shape_parts *parts = it->collider->parts;
    const collide_shape *map = parts->map;
    if (it->item < it->list.count && next_of_shaped_tile(it, found))
        return true;
    for (;;) {
        while (it->next < it->end) {
            const uint32_t column = it->next++;
            const uint32_t cell = it->row * map->columns + column;
            if (!map->cells[cell])
                continue;
            const part_set *set = shape_of_value(parts, map->cells[cell]);
            const aabb box = tile_box(aabb_min(whole->box), map->size, column, it->row);
            if (has_own_outline(set)) {
                start_list(it, set, vec2l_of(aabb_min(box)));
                if (next_of_shaped_tile(it, found))
                    return true;
                continue;
            }
            const collide_direction face =
                whole->face ? (set ? set : &parts->own)->one_way : COLLIDE_NO_DIRECTION;
            if (!value_beside(map, column, cell, face)) {
                *found = (primitive){box, PRIMITIVE_BOX, (uint16_t)face, .cell = cell};
                return true;
            }
        }
        if (it->span.y0 > it->span.y1)
            return false;
        start_row(it);
    }
}

static bool crosses_compound(const collider *c, const primitive *face)
{
    const aabb bounds = c->compound->bounds;
    const vec2l to_origin = vec2l_sub(vec2l_between(aabb_min(c->whole.box), aabb_min(bounds)),
                                      vec2l_of(c->compound_corner));
    const collider compound = {.whole.box = bounds, .parts = c->compound};
    const swept_aabb area = {.box = aabb_moved_saturating(face->box, to_origin)};
    primitive_iterator it;
    primitive part;
    for (primitives_start(&it, &compound, &area); primitives_next(&it, &part);) {
        const minkowski m = minkowski_after(minkowski_of(&part, face), vec2l_neg(to_origin));
        if (minkowski_overlaps(&m))
            return true;
    }
    return false;
}

static bool face_exists(const collider *c, const primitive *p)
{
    if (c->lacks_faces)
        return false;
    if (p->polygon)
        return !c->compound || !crosses_compound(c, p);
    return aabb_extent(c->whole.box, p->face) - aabb_extent(p->box, p->face) >=
           c->min_inset[p->face - 1];
}

bool primitives_next(primitive_iterator *it, primitive *found)
{
    const collider *c = it->collider;
    while (collider_is_map(c) ? next_tile(it, found) : next_in_list(it, found)) {
        if (!found->face || face_exists(c, found))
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

bool primitive_pairs_narrow(pair_iterator *it, aabb of_a, aabb of_b)
{
    of_b = aabb_moved_saturating(of_b, vec2l_neg(it->start));
    if (!aabb_meets(of_a, of_b))
        return false;
    primitives_start(&it->outer, it->outer.collider,
                     &(swept_aabb){.box = aabb_intersection(of_a, of_b)});
    return true;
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
