#include "service/core/geometry/contact.h"

#include "service/core/geometry/seams.h"

bool colliders_in_contact(const collider *a, const collider *b, bool by_area)
{
    if (!a->parts && collider_is_whole(b))
        return primitives_in_contact(&a->whole, &b->whole, by_area);
    pair_iterator it;
    for (primitive_pairs_start(&it, a, b, TOUCH_GAP); primitive_pairs_next(&it);) {
        if (primitives_in_contact(&it.a, &it.b, by_area) ||
            (by_area && lies_in_seam(a, b, &it.a, &it.b)))
            return true;
    }
    return false;
}

bool overlaps_primitives(const collider *c, primitives others)
{
    shape_parts room;
    const collider all = collider_of_primitives(others, &room);
    return colliders_overlap(c, &all);
}

uint32_t first_cell_overlapped(const collider *a, const collider *b)
{
    pair_iterator it;
    for (primitive_pairs_start(&it, a, b, 0); primitive_pairs_next(&it);) {
        if (primitives_in_contact(&it.a, &it.b, true))
            return it.b.cell;
    }
    return 0;
}

static penetration primitives_penetration(const primitive *a, const primitive *b)
{
    penetration found = {.point = primitives_point(a, b)};
    if (b->face) {
        found.normal = face_normal_toward(a, b);
    } else {
        minkowski m = minkowski_of(a, b);
        found.depth = max_l(round_up(minkowski_depth(&m, &found.normal)), 0);
    }
    return found;
}

/* Two colliders, and what spares two tile maps a look at every cell for each jump. */
typedef struct exit_search {
    const collider *a, *b;
    aabb filled_a, filled_b;
    bool are_maps;
} exit_search;

static int64_t common_divisor(int64_t a, int64_t b)
{
    return b == 0 ? a : common_divisor(b, a % b);
}

/* The furthest that a cell of one map can have to go to leave a cell of the other. */
static int64_t furthest_for_cells(const exit_search *all, vec2l move, collide_direction direction)
{
    const bool is_along_x = direction_is_along_x(direction);
    const int64_t of_a = is_along_x ? all->a->parts->map->size.x : all->a->parts->map->size.y;
    const int64_t of_b = is_along_x ? all->b->parts->map->size.x : all->b->parts->map->size.y;
    const int64_t spacing = common_divisor(of_a, of_b);
    const minkowski m =
        minkowski_after(minkowski_of_boxes(all->a->whole.box, all->b->whole.box), move);
    const int64_t short_by = (-minkowski_exit(&m, direction) % spacing + spacing) % spacing;
    return of_a + of_b - (short_by > 0 ? short_by : spacing);
}

/* After `a` has made a move: the furthest that it must go on to leave any one primitive of `b`. */
static int64_t furthest_exit(const exit_search *all, vec2l move, collide_direction direction)
{
    const int64_t most = all->are_maps ? furthest_for_cells(all, move, direction) : INT64_MAX;
    int64_t furthest = 0;
    pair_iterator it;
    primitive_pairs_start_moving(&it, all->a, all->b, move, (vec2l){0, 0}, 0);
    if (all->are_maps && !primitive_pairs_narrow(&it, all->filled_a, all->filled_b))
        return 0;
    while (furthest < most && primitive_pairs_next(&it)) {
        minkowski m = minkowski_after(minkowski_of(&it.a, &it.b), move);
        if (!it.b.face && minkowski_overlaps(&m))
            furthest = max_l(furthest, minkowski_exit(&m, direction));
    }
    return furthest;
}

/* No primitive shows it if a chain lies along a seam. */
static bool is_in_a_seam_after(const collider *a, const collider *b, vec2l move)
{
    const collider there = collider_moved(*a, move);
    return fits_kernels(move) && colliders_overlap(&there, b);
}

/* For a box, circle or upright rounded box in a map of plain tiles. It reaches furthest on the line
 * through its middle, so while the foremost cell on that line is filled, no other cell can give a
 * longer jump. Makes those jumps, and returns how many there were. With its water, that saves a
 * quarter of `shooter`'s instructions. */
static int jump_along_middle(const collider *simple, const collider *map,
                             collide_direction direction, int64_t *distance, int64_t enough,
                             int most)
{
    if (simple->parts || simple->whole.polygon || simple->whole.face || !collider_is_map(map) ||
        map->parts->by_value || map->whole.face)
        return 0;
    const collide_shape *cells = map->parts->map;
    const collide_direction back = direction_opposite(direction);
    const bool is_along_x = direction_is_along_x(direction);
    const int64_t length = is_along_x ? cells->size.x : cells->size.y;
    const int64_t breadth = is_along_x ? cells->size.y : cells->size.x;
    const aabb own = simple->whole.box;
    const aabb all = map->whole.box;
    const int64_t aside =
        is_along_x ? own.y0 + aabb_height(own) / 2 - all.y0 : own.x0 + aabb_width(own) / 2 - all.x0;
    const int64_t count = (aabb_extent(all, direction) + aabb_extent(all, back)) / length;
    if (aside < 0 || aside >= (is_along_x ? aabb_height(all) : aabb_width(all)))
        return 0;

    /* Lengths from the map's near edge, and cells counted from there. */
    const int64_t rear = aabb_extent(all, back) - aabb_extent(own, back);
    const int64_t front = aabb_extent(all, back) + aabb_extent(own, direction);
    const int64_t stride = (front - rear - 1) / length + 1;
    const bool is_reversed = direction == COLLIDE_MINUS_X || direction == COLLIDE_MINUS_Y;
    const uint8_t *line = cells->cells + aside / breadth * (is_along_x ? cells->columns : 1);
    const int64_t step = is_along_x ? 1 : cells->columns;
    int jumps = 0;
    if (front + *distance <= 0 || rear + *distance >= count * length)
        return 0;
    for (int64_t cell = (front + *distance - 1) / length;
         jumps < most && *distance < enough && cell < count &&
         line[(is_reversed ? count - 1 - cell : cell) * step];
         cell += stride, jumps++)
        *distance = (cell + 1) * length - rear;
    return jumps;
}

/* How far `a` must go one way to overlap no primitive of `b`, or `enough` if that is no more. */
static int64_t exit_distance(const exit_search *all, collide_direction direction, int64_t enough)
{
    int64_t distance = 0;
    for (int jump = 0; jump < MAX_EXIT_JUMPS && distance < enough; jump++) {
        const int most = MAX_EXIT_JUMPS - jump;
        const int quick = jump_along_middle(all->a, all->b, direction, &distance, enough, most) +
                          jump_along_middle(all->b, all->a, direction_opposite(direction),
                                            &distance, enough, most);
        if (quick > 0) {
            jump += quick - 1;
            continue;
        }
        vec2l move = direction_steps(direction, distance);
        int64_t further = furthest_exit(all, move, direction);
        if (further == 0 && !is_in_a_seam_after(all->a, all->b, move))
            return distance;
        distance += max_l(further, 1);
    }
    return enough;
}

static bool overlap_after(const collider *a, const collider *b, vec2l move)
{
    pair_iterator it;
    for (primitive_pairs_start_moving(&it, a, b, move, (vec2l){0, 0}, 0);
         primitive_pairs_next(&it);) {
        minkowski m = minkowski_of(&it.a, &it.b);
        if (!it.b.face && minkowski_overlaps_after(&m, move))
            return true;
    }
    return is_in_a_seam_after(a, b, move);
}

/* Leaving the deepest primitive may lead into the next, so each axis is tried through them all. */
static penetration way_out_of_all(const collider *a, const collider *b, penetration deepest)
{
    if (!overlap_after(a, b, steps_along(deepest.normal, (double)deepest.depth)))
        return deepest;
    penetration best = {.depth = INT64_MAX, .point = deepest.point};
    minkowski bounds = minkowski_of_boxes(a->whole.box, b->whole.box);
    exit_search all = {a, b, .are_maps = collider_is_map(a) && collider_is_map(b)};
    if (all.are_maps) {
        all.filled_a = collider_filled_bounds(a);
        all.filled_b = collider_filled_bounds(b);
    }
    for (collide_direction direction = COLLIDE_MINUS_X; direction <= COLLIDE_PLUS_Y; direction++) {
        int64_t distance =
            exit_distance(&all, direction, min_l(best.depth, minkowski_exit(&bounds, direction)));
        if (distance < best.depth) {
            best.depth = distance;
            best.normal = direction_normal(direction);
        }
    }
    return best;
}

penetration colliders_penetration(const collider *a, const collider *b)
{
    if (!a->parts && !b->parts)
        return primitives_penetration(&a->whole, &b->whole);

    /* The deepest pair of primitives decides, or of equals the pair that shares the longest edge.
     */
    primitive best_a = a->whole;
    primitive best_b = b->whole;
    double best_depth = -INFINITY;
    int64_t best_edge = 0;
    pair_iterator it;
    for (primitive_pairs_start(&it, a, b, TOUCH_GAP); primitive_pairs_next(&it);) {
        if (!primitives_in_contact(&it.a, &it.b, false))
            continue;
        minkowski m = minkowski_of(&it.a, &it.b);
        vec2d normal;
        double depth = it.b.face && !it.b.polygon ? 0 : minkowski_depth(&m, &normal);
        int64_t edge = aabb_shared_edge(it.a.box, it.b.box);
        if (depth > best_depth || (depth == best_depth && edge > best_edge)) {
            best_depth = depth;
            best_edge = edge;
            best_a = it.a;
            best_b = it.b;
        }
    }
    penetration deepest = primitives_penetration(&best_a, &best_b);
    if (best_depth == 0 && !best_b.face)
        uncover_normal(a, b, &deepest.normal);
    const bool may_be_in_a_seam =
        best_depth == 0 && (primitive_is_segment(&best_a) || primitive_is_segment(&best_b));
    return best_depth > 0 || may_be_in_a_seam ? way_out_of_all(a, b, deepest) : deepest;
}

void contact_measure(collider a, bool a_is_wall, collider b, bool b_is_wall,
                     collide_contact *contact)
{
    a.whole.face = b_is_wall ? COLLIDE_NO_DIRECTION : a.whole.face;
    b.whole.face = a_is_wall ? COLLIDE_NO_DIRECTION : b.whole.face;
    penetration found = contact_penetration(&a, &b);
    contact->normal = normal_in_millionths(found.normal);
    contact->depth = (uint32_t)found.depth;
}

double colliders_distance(const collider *a, const collider *b, double within, uint32_t *cell)
{
    /* Look ever wider, so that only the near part of a large map is read. */
    const double limit = min_d(within, 4.0 * COLLIDE_MAX_COORDINATE);
    minkowski bounds = minkowski_of_boxes(a->whole.box, b->whole.box);
    double range = a->parts || b->parts ? minkowski_distance(&bounds) + 1 : within;
    for (;;) {
        range = min_d(range, limit);
        double best = INFINITY;
        pair_iterator it;
        for (primitive_pairs_start(&it, a, b, round_up(range)); primitive_pairs_next(&it);) {
            minkowski m = minkowski_of(&it.a, &it.b);
            const double distance = minkowski_distance(&m);
            *cell = distance < best ? it.b.cell : *cell;
            best = min_d(best, distance);
        }
        if (best <= range)
            return best;
        if (range >= limit)
            return INFINITY;
        range = min_d(best, range * 4);
    }
}
