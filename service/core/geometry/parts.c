/* The parts are one block of memory. They are built twice: first to measure it, and then to fill
 * it.
 */
#include "service/core/geometry/parts.h"

#include "service/core/geometry/outline.h"
#include "service/core/geometry/turn.h"

enum { TILE_VALUES = 256 };

typedef struct builder {
    primitive *primitives; /* NULL while measuring */
    char *data;
    size_t count, bytes;

    /* Of what is being added. */
    vec2 offset;
    vec2d turn;
    int32_t radius;
    collide_direction face; /* if it is given, only one-way faces are added */
} builder;

static void *take_bytes(builder *b, size_t size)
{
    b->bytes += (size + 7) & ~(size_t)7;
    return b->primitives ? b->data + b->bytes - ((size + 7) & ~(size_t)7) : NULL;
}

static void add_primitive(builder *b, primitive p)
{
    p.face = (uint16_t)b->face;
    if (b->primitives)
        b->primitives[b->count] = p;
    b->count++;
}

static void add_convex(builder *b, const vec2 *corners, const bool *is_cut, int count)
{
    aabb box = aabb_of_point(corners[0]);
    for (int i = 1; i < count; i++)
        box = aabb_union(box, aabb_of_point(corners[i]));
    convex *made = take_bytes(b, sizeof *made + (size_t)count * sizeof *made->corners);
    add_primitive(b, (primitive){aabb_grown(box, b->radius), PRIMITIVE_POLYGON, .radius = b->radius,
                                 .polygon = made});
    if (!made)
        return;
    *made = (convex){(uint32_t)count, (uint32_t)aabb_width(box), (uint32_t)aabb_height(box)};
    for (int i = 0; i < count; i++) {
        const vec2l at = vec2l_between(aabb_min(box), corners[i]);
        made->corners[i] = (convex_corner){(uint32_t)at.x, (uint32_t)at.y, !is_cut || !is_cut[i]};
    }
}

static void add_box(builder *b, aabb box)
{
    add_primitive(b, (primitive){box, b->radius > 0 ? PRIMITIVE_ROUNDED : PRIMITIVE_BOX,
                                 .radius = b->radius});
}

static bool is_upright_box(const outline *piece)
{
    bool is_box = piece->count == 4 || piece->count == 1;
    for (int i = 0; is_box && i < piece->count; i++) {
        const vec2 next = piece->corners[(i + 1) % piece->count];
        is_box = piece->corners[i].x == next.x || piece->corners[i].y == next.y;
    }
    return is_box;
}

static void add_piece(void *context, const outline *piece)
{
    builder *b = context;
    if (is_upright_box(piece))
        add_box(b, aabb_grown(outline_bounds(piece), b->radius));
    else
        add_convex(b, piece->corners, piece->is_cut, piece->count);
}

/* How squarely the outer side of an outline's edge looks the way that the faces do. */
static double facing(const builder *b, vec2 from, vec2 to)
{
    return cross(direction_normal(b->face), vec2d_of(vec2l_between(from, to)));
}

static void add_outline(builder *b, const outline *o)
{
    if (!b->face) {
        outline_divide(o, add_piece, b);
        return;
    }
    for (int i = 0; i < o->count; i++) {
        const vec2 ends[2] = {o->corners[i], o->corners[(i + 1) % o->count]};
        if (facing(b, ends[0], ends[1]) > 0)
            add_convex(b, ends, NULL, 2);
    }
}

static void add_turned_box(builder *b, aabb box)
{
    outline o;
    outline_of_box(aabb_shrunk(box, b->radius), b->turn, b->radius > 0, &o);
    if (is_axis_aligned(b->turn) && !(b->face && b->radius > 0))
        add_box(b, aabb_grown(outline_bounds(&o), b->radius));
    else
        add_outline(b, &o);
}

static void add_chain(builder *b, collide_points points)
{
    vec2 ends[2] = {shape_point(points.items[0], b->offset, b->turn)};
    for (size_t i = 1; i < points.count; i++, ends[0] = ends[1]) {
        ends[1] = shape_point(points.items[i], b->offset, b->turn);
        if (!vec2_equal(ends[0], ends[1]) && (!b->face || facing(b, ends[0], ends[1]) != 0))
            add_convex(b, ends, NULL, 2);
    }
}

static void add_shape(builder *b, const collide_shape *shape)
{
    outline o;
    switch (shape->type) {
    case COLLIDE_BOX:
    case COLLIDE_ROUNDED:
        add_turned_box(b, aabb_around(vec2l_of(b->offset), shape->size));
        break;
    case COLLIDE_BOXES:
        for (uint32_t i = 0; i < shape->count; i++)
            add_turned_box(b, compound_box(&shape->boxes[i], vec2l_of(b->offset)));
        break;
    case COLLIDE_POLYGON:
        outline_of_polygon(shape_points(shape), b->offset, b->turn, &o);
        add_outline(b, &o);
        break;
    case COLLIDE_CHAIN:
        add_chain(b, shape_points(shape));
        break;
    case COLLIDE_CIRCLE:
    case COLLIDE_TILES:
        break;
    }
}

static void find_group_bounds(const part_list *list, aabb *groups)
{
    aabb *larger = groups + group_count(list->count);
    for (uint32_t i = 0; i < list->count; i++) {
        const aabb box = list->items[i].box;
        aabb *group = &groups[i / GROUP];
        aabb *of_groups = &larger[i / (GROUP * GROUP)];
        *group = i % GROUP == 0 ? box : aabb_union(*group, box);
        *of_groups = i % (GROUP * GROUP) == 0 ? box : aabb_union(*of_groups, box);
    }
}

static part_list build_list(builder *b, const collide_shape *shape, collide_direction face)
{
    const size_t first = b->count;
    b->face = face;
    add_shape(b, shape);
    part_list list = {b->primitives ? b->primitives + first : NULL,
                      .count = (uint32_t)(b->count - first)};
    for (size_t i = first; b->primitives && i < b->count; i++)
        b->primitives[i].cell = (uint32_t)(i - first);
    if (list.count <= GROUP)
        return list;
    const uint32_t count = group_count(list.count);
    aabb *groups = take_bytes(b, (count + group_count(count)) * sizeof *groups);
    if (groups)
        find_group_bounds(&list, groups);
    list.groups = groups;
    return list;
}

static part_set build_set(builder *b, const collide_shape *shape, collide_direction one_way)
{
    part_set set = {build_list(b, shape, COLLIDE_NO_DIRECTION), .one_way = one_way};
    if (one_way)
        set.faces = build_list(b, shape, one_way);
    return set;
}

/* A tile that is its whole cell has empty lists. */
static const part_set *const *build_tiles(builder *b, const collide_body *body)
{
    const part_set **by_value = take_bytes(b, TILE_VALUES * sizeof(const part_set *));
    for (size_t i = 0; by_value && i < TILE_VALUES; i++)
        by_value[i] = NULL;
    b->offset = (vec2){0, 0};
    for (size_t i = 0; i < body->shape.tile_shapes.count; i++) {
        const collide_tile_shape *tile = &body->shape.tile_shapes.items[i];
        const collide_shape shape = shape_of_tile_shape(tile);
        const part_set set = build_set(b, &shape, tile->one_way ? tile->one_way : body->one_way);
        part_set *kept = take_bytes(b, sizeof *kept);
        if (by_value && kept) {
            *kept = set;
            by_value[tile->value] = kept;
        }
    }
    return by_value;
}

static shape_parts build(builder *b, const collide_body *body)
{
    const collide_shape *shape = &body->shape;
    b->offset = body->offset;
    b->turn = turn_of(body->angle);
    b->radius = shape->type == COLLIDE_ROUNDED ? shape->radius : 0;
    shape_parts parts = {build_set(b, shape, body->one_way), .face = shape_face(body)};
    if (shape->type == COLLIDE_TILES) {
        parts.map = shape;
        parts.by_value = shape->tile_shapes.count > 0 ? build_tiles(b, body) : NULL;
    }
    return parts;
}

shape_parts *shape_parts_create(const collide_body *body, memory_source *memory)
{
    builder measured = {0};
    build(&measured, body);
    const size_t size = sizeof(shape_parts) + measured.count * sizeof(primitive) + measured.bytes;
    shape_parts *parts = memory_take(memory, size);
    if (!parts)
        return NULL;
    primitive *first = (primitive *)(parts + 1);
    *parts = build(&(builder){.primitives = first, .data = (char *)(first + measured.count)}, body);
    parts->bounds = shape_bounds(body);
    parts->traits = shape_traits(body);
    parts->size = size;
    return parts;
}

void shape_parts_free(shape_parts *parts, memory_source *memory)
{
    if (parts)
        memory_free(memory, parts, parts->size);
}
