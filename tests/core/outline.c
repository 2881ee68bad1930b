/* A body's shape as convex pieces. Polygons are cut into triangles, and turned by the C library. */
#include <math.h>

#include "tests/core/geometry.h"
#include "tests/core/match.h"
#include "tests/core/names.h"

/* One shape, or one tile's, as it is being added. */
typedef struct placing {
    outline *out;
    point offset;
    double angle, radius;
    collide_direction one_way;
    collide_cell cell;
    bool may_be_covered;
} placing;

/* Halves round away from zero, though the sine's own rounding may have moved them. */
static double nearest_step(double value)
{
    return round(value + copysign(1e-7, value));
}

static point place(const placing *how, point at)
{
    const double radians = fmod(how->angle, 360) * M_PI / 180;
    at = plus(at, how->offset);
    return how->angle == 0 ? at
                           : (point){nearest_step(at.x * cos(radians) - at.y * sin(radians)),
                                     nearest_step(at.x * sin(radians) + at.y * cos(radians))};
}

static void add_piece(const placing *how, piece p)
{
    outline *out = how->out;
    p.cell = how->cell;
    push_or_abort(&out->pieces, p);
    if (!how->one_way) {
        out->pieces.items[out->pieces.count - 1] = out->pieces.items[out->solid_count];
        out->pieces.items[out->solid_count++] = p;
    }
    out->is_upright &= p.count == 0 && p.radius == 0;
    bounds_include(&out->bounds, &p);
}

static piece edge_between(point from, point to, double radius)
{
    piece edge = piece_around((point[]){from, to}, 2, radius);
    edge.corners[0] = from;
    edge.corners[1] = to;
    return edge;
}

static void add_edge(const placing *how, point from, point to)
{
    const piece edge = edge_between(from, to, how->radius);
    if (from.x != to.x && from.y != to.y)
        push_or_abort(&how->out->slants, edge);
    if (cross_of(point_of(direction_vec(how->one_way)), minus(to, from)) > 0)
        push_or_abort(&how->out->faces, (face){edge, how->one_way, how->may_be_covered});
}

static void add_box(const placing *how, point least, point size)
{
    const point rim = {how->radius, how->radius};
    point corners[MAX_PIECE_CORNERS];
    corners_of(&(piece){.least = plus(least, rim), .most = minus(plus(least, size), rim)}, corners);
    for (int i = 0; i < 4; i++)
        corners[i] = place(how, corners[i]);
    piece p = piece_around(corners, 4, how->radius);
    const bool is_upright = fmod(how->angle, 90) == 0;
    const bool has_edges = !is_upright || (how->one_way && how->radius > 0);
    for (int i = 0; has_edges && i < p.count; i++)
        add_edge(how, p.corners[i], p.corners[(i + 1) % p.count]);
    p.count = is_upright ? 0 : p.count;
    if (how->one_way && !has_edges)
        push_or_abort(&how->out->faces, (face){p, how->one_way, how->may_be_covered});
    add_piece(how, p);
}

static void add_centred_box(const placing *how, collide_box box)
{
    add_box(how, box_piece(box.centre, box.size).least, point_of(box.size));
}

static bool is_ear(const point *corners, int count, int at, piece *ear)
{
    const point a = corners[(at + count - 1) % count], b = corners[at];
    const point c = corners[(at + 1) % count];
    bool is_free = cross_of(minus(b, a), minus(c, b)) > 0;
    *ear = piece_around((point[]){a, b, c}, 3, 0);
    for (int i = 2; is_free && i < count - 1; i++)
        is_free = signed_distance(ear, corners[(at + i) % count]) > 0;
    return is_free;
}

/* It must not touch itself. */
static void add_polygon(const placing *how, collide_points given)
{
    point corners[COLLIDE_MAX_POLYGON_CORNERS];
    double area = 0;
    int count = (int)given.count;
    for (int i = 0; i < count; i++)
        area += cross_of(place(how, point_of(given.items[i])),
                         place(how, point_of(given.items[(i + 1) % count])));
    for (int i = 0; i < count; i++)
        corners[i] = place(how, point_of(given.items[area > 0 ? i : count - 1 - i]));
    for (int i = 0; i < count; i++)
        add_edge(how, corners[i], corners[(i + 1) % count]);

    for (int at = 0, failures = 0; count >= 3; at = (at + 1) % count) {
        piece ear;
        const bool is_clipped = is_ear(corners, count, at, &ear);
        if (!is_clipped && ear.count == 3) {
            CHECK(++failures <= count);
            continue;
        }
        if (is_clipped)
            add_piece(how, ear);
        failures = 0;
        count--;
        memmove(&corners[at], &corners[at + 1], (size_t)(count - at) * sizeof *corners);
    }
}

static void add_chain(const placing *how, collide_points given)
{
    for (size_t i = 1; i < given.count; i++) {
        const point from = place(how, point_of(given.items[i - 1]));
        const point to = place(how, point_of(given.items[i]));
        if (same_place(from, to))
            continue;
        add_piece(how, edge_between(from, to, 0));
        add_edge(how, from, to);
        add_edge(how, to, from);
    }
}

static bool is_filled(const collide_shape *map, int64_t column, int64_t row)
{
    return column >= 0 && column < map->columns && row >= 0 && row < map->count / map->columns &&
           map->cells[row * map->columns + column];
}

static void add_tile(placing how, const collide_shape *map, uint32_t column, uint32_t row)
{
    collide_tile_shape shape = {0};
    how.cell = (collide_cell){column, row, map->cells[row * map->columns + column]};
    for (size_t i = 0; i < map->tile_shapes.count; i++)
        shape =
            map->tile_shapes.items[i].value == how.cell.value ? map->tile_shapes.items[i] : shape;
    how.offset = plus(how.offset, (point){(double)column * map->size.x, (double)row * map->size.y});
    how.one_way = shape.one_way ? shape.one_way : how.one_way;
    const collide_vec side = direction_vec(how.one_way);
    how.may_be_covered = is_filled(map, (int64_t)column + side.x, (int64_t)row + side.y);

    for (size_t i = 0; i < shape.boxes.count; i++)
        add_centred_box(&how, shape.boxes.items[i]);
    if (shape.polygon.count > 0)
        add_polygon(&how, shape.polygon);
    if (shape.polygon.count > 0 || shape.boxes.count > 0)
        return;
    add_box(&how, (point){0, 0}, point_of(map->size));
    how.out->faces.count -= how.one_way && how.may_be_covered;
}

void outline_of(outline *out, const collide_body *body)
{
    const collide_shape *shape = &body->shape;
    const collide_points points = {shape->points, shape->count};
    placing how = {out, point_of(body->offset), body->angle, .one_way = body->one_way};
    out->pieces.count = out->solid_count = out->slants.count = out->faces.count = 0;
    out->bounds = (piece){.least = {INFINITY, INFINITY}, .most = {-INFINITY, -INFINITY}};
    out->is_upright = true;
    switch (shape->type) {
    case COLLIDE_ROUNDED:
    case COLLIDE_BOX:
        how.radius = shape->type == COLLIDE_ROUNDED ? shape->radius : 0;
        add_centred_box(&how, (collide_box){.size = shape->size});
        break;
    case COLLIDE_CIRCLE:
        add_piece(&how, piece_around((point[]){place(&how, (point){0, 0})}, 1, shape->radius));
        break;
    case COLLIDE_BOXES:
        for (uint32_t i = 0; i < shape->count; i++)
            add_centred_box(&how, shape->boxes[i]);
        break;
    case COLLIDE_TILES:
        for (uint32_t i = 0; i < shape->count; i++)
            if (shape->cells[i])
                add_tile(how, shape, i % shape->columns, i / shape->columns);
        break;
    case COLLIDE_POLYGON:
        add_polygon(&how, points);
        break;
    case COLLIDE_CHAIN:
        add_chain(&how, points);
    }
}

void outline_free(outline *o)
{
    array_free(&o->pieces);
    array_free(&o->slants);
    array_free(&o->faces);
}
