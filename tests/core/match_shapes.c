/* Random shapes that a world must accept. */
#include "service/core/geometry/turn.h"
#include "tests/core/generator.h"

enum { MOST_CORNERS = 8, SHAPED_VALUES = 4 };

/* ---- Polygons ---- */

static int side_of_line(collide_vec from, collide_vec to, collide_vec p)
{
    const int128 side = exact_cross(vec2l_between(from, to), vec2l_between(from, p));
    return (side > 0) - (side < 0);
}

static bool lies_on(collide_vec from, collide_vec to, collide_vec p)
{
    return side_of_line(from, to, p) == 0 &&
           exact_dot(vec2l_between(p, from), vec2l_between(p, to)) <= 0;
}

/* Whether the outline nowhere crosses or touches itself, once it is turned. */
static bool is_simple(collide_points given, collide_vec offset, double angle)
{
    collide_vec p[MOST_CORNERS];
    const size_t n = given.count;
    for (size_t i = 0; i < n; i++)
        p[i] = turned(vec2l_add(vec2l_of(given.items[i]), vec2l_of(offset)), turn_of(angle));
    for (size_t i = 0; i < n; i++) {
        for (size_t j = 2; j < n; j++) {
            const collide_vec a = p[i], b = p[(i + 1) % n];
            const collide_vec c = p[(i + j) % n], d = p[(i + j + 1) % n];
            if (lies_on(a, b, c) || (side_of_line(a, b, c) * side_of_line(a, b, d) < 0 &&
                                     side_of_line(c, d, a) * side_of_line(c, d, b) < 0))
                return false;
        }
    }
    return true;
}

static collide_vec random_point(generator *g, collide_vec least, collide_vec size)
{
    const int32_t x = least.x + random_length(g, 0, size.x);
    return (collide_vec){x, least.y + random_length(g, 0, size.y)};
}

/* Within an area, which must be at least a step each way. */
static collide_points random_polygon(generator *g, collide_vec least, collide_vec size)
{
    collide_vec *p = generator_allocate(g, MOST_CORNERS, sizeof *p);
    for (int tries = 0; tries < 20; tries++) {
        /* Every other corner of an upright outline only joins its neighbours. */
        const bool is_upright = dice_one_in(&g->dice, 4);
        const size_t count =
            is_upright ? 4 + 2 * dice_below(&g->dice, 3) : 3 + dice_below(&g->dice, 4);
        for (size_t i = 0; i < count; i++)
            p[i] = random_point(g, least, size);
        for (size_t i = 1; is_upright && i < count; i += 2)
            p[i] = (collide_vec){p[(i + 1) % count].x, p[i - 1].y};
        if (is_simple((collide_points){p, count}, (collide_vec){0, 0}, 0))
            return (collide_points){p, count};
    }
    p[0] = least;
    p[1] = (collide_vec){least.x + size.x, least.y};
    p[2] = (collide_vec){least.x, least.y + size.y};
    return (collide_points){p, 3};
}

collide_points random_polygon_within(generator *g, collide_vec size)
{
    return random_polygon(g, (collide_vec){-size.x / 2, -size.y / 2}, size);
}

static collide_shape random_chain(generator *g, int32_t most)
{
    const uint32_t count = 2 + dice_below(&g->dice, 5);
    collide_vec *p = generator_allocate(g, count, sizeof *p);
    for (uint32_t i = 0; i < count; i++) {
        p[i] = random_vec(g, most / 2);
        p[i].y = i > 0 && dice_one_in(&g->dice, 3) ? p[i - 1].y : p[i].y;
    }
    p[1].x = p[0].x + random_size(g, most).x + 1;
    return (collide_shape){.type = COLLIDE_CHAIN, .count = count, .points = p};
}

/* ---- Tile maps ---- */

/* Three of the cell's corners, or any polygon in it, or a slab, or all of it. */
static collide_tile_shape random_tile_shape(generator *g, uint32_t value, collide_vec cell)
{
    collide_tile_shape shape = {.value = value};
    const uint32_t choice = dice_below(&g->dice, 8);
    if (choice < 4) {
        const collide_vec corners[4] = {{0, 0}, {cell.x, 0}, cell, {0, cell.y}};
        collide_vec *p = generator_allocate(g, 3, sizeof *p);
        for (uint32_t i = 0; i < 3; i++)
            p[i] = corners[(choice + i) % 4];
        shape.polygon = (collide_points){p, 3};
    } else if (choice == 4) {
        shape.polygon = random_polygon(g, (collide_vec){0, 0}, cell);
    } else if (choice == 5) {
        collide_box *slab = generator_allocate(g, 1, sizeof *slab);
        slab->size = (collide_vec){cell.x, (cell.y + 1) / 2};
        slab->centre = (collide_vec){cell.x / 2, slab->size.y / 2};
        shape.boxes.items = slab;
        shape.boxes.count = 1;
    }
    return shape;
}

static collide_shape random_tiles(generator *g, collide_kind kind)
{
    uint32_t columns = 1 + dice_below(&g->dice, 8);
    uint32_t count = columns * (1 + dice_below(&g->dice, 8));
    uint32_t odds = 2 + dice_below(&g->dice, 4);
    uint8_t *cells = generator_allocate(g, count, 1);
    const bool is_shaped = sometimes(g, WITH_POLYGONS, 2);
    for (uint32_t i = 0; i < count; i++)
        if (dice_one_in(&g->dice, odds))
            cells[i] = (uint8_t)dice_between(&g->dice, 1, is_shaped ? SHAPED_VALUES + 1 : 255);
    collide_shape map = {.type = COLLIDE_TILES,
                         .size = random_size(g, g->width * 3 / 2),
                         .columns = columns,
                         .count = count,
                         .cells = cells};
    if (!is_shaped)
        return map;
    collide_tile_shape *shapes = generator_allocate(g, SHAPED_VALUES, sizeof *shapes);
    for (uint32_t i = 0; i < SHAPED_VALUES; i++) {
        shapes[i] = random_tile_shape(g, i + 1, map.size);
        if (kind == COLLIDE_WALL && sometimes(g, WITH_ONE_WAY, 4))
            shapes[i].one_way = random_face(g);
    }
    map.tile_shapes.items = shapes;
    map.tile_shapes.count = SHAPED_VALUES;
    return map;
}

/* ---- Any shape ---- */

static collide_shape random_compound(generator *g, int32_t most)
{
    uint32_t count = dice_below(&g->dice, 5);
    collide_box *boxes = generator_allocate(g, count, sizeof *boxes);
    for (uint32_t i = 0; i < count; i++) {
        boxes[i].centre = random_vec(g, most / 2);
        boxes[i].size = random_size(g, most);
    }
    return (collide_shape){.type = COLLIDE_BOXES, .count = count, .boxes = boxes};
}

int32_t random_rounding(generator *g, collide_vec size)
{
    const int32_t most = (size.x < size.y ? size.x : size.y) / 2;
    return dice_one_in(&g->dice, 2) ? most : dice_between(&g->dice, 1, most);
}

collide_shape random_shape(generator *g, const collide_body *body)
{
    bool may_tile = body->kind == COLLIDE_WALL || body->kind == COLLIDE_SENSOR;
    int32_t most = is_ground(body->kind) || dice_one_in(&g->dice, 10) ? 4 * g->width : g->width;
    if (may_tile && sometimes(g, WITH_TILES, 3))
        return random_tiles(g, body->kind);
    if (sometimes(g, WITH_COMPOUNDS, 5))
        return random_compound(g, most);
    if ((may_tile || is_ground(body->kind)) && sometimes(g, WITH_CHAINS, 4))
        return random_chain(g, most);
    collide_shape shape = {.size = random_size(g, most)};
    if (sometimes(g, WITH_POLYGONS, 3)) {
        const collide_points p = random_polygon_within(g, shape.size);
        return (collide_shape){COLLIDE_POLYGON, .count = (uint32_t)p.count, .points = p.items};
    }
    if (sometimes(g, WITH_CAPSULES, 4))
        return (collide_shape){COLLIDE_ROUNDED, shape.size,
                               .radius = random_rounding(g, shape.size)};
    if ((!body->one_way && sometimes(g, WITH_CIRCLES, 3)) ||
        (g->all_round && !is_ground(body->kind)))
        return (collide_shape){.type = COLLIDE_CIRCLE, .radius = (shape.size.x + 1) / 2};
    if (is_ground(body->kind) && dice_one_in(&g->dice, 4))
        *(dice_one_in(&g->dice, 2) ? &shape.size.x : &shape.size.y) = 1;
    return shape;
}

/* The referee does not know how the core mends an outline that rounding has flattened or folded. */
double random_angle(generator *g, const collide_shape *shape, collide_vec offset)
{
    static const double usual[] = {90, 180, -90, 45, 30, -60, 135, 1, 405};
    if (shape->type == COLLIDE_TILES || !sometimes(g, WITH_ANGLES, 2))
        return 0;
    const double angle = dice_one_in(&g->dice, 2) ? usual[dice_below(&g->dice, COUNT_OF(usual))]
                                                  : dice_between(&g->dice, -3600, 3600) / 10.0;
    bool is_sound = shape->type != COLLIDE_BOX || (shape->size.x > 2 && shape->size.y > 2);
    if (shape->type == COLLIDE_POLYGON)
        is_sound = is_simple((collide_points){shape->points, shape->count}, offset, angle);
    return is_sound ? angle : 0;
}
