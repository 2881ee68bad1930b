#include "service/core/geometry/touch.h"

bool figures_touch(const figure *a, const figure *b, bool by_area)
{
    pair_walk walk;
    if (!a->parts && !b->parts && !b->face) {
        walk.a = figure_sole_piece(a);
        walk.b = figure_sole_piece(b);
        return pieces_touch(&walk.a, &walk.b, by_area);
    }
    pair_walk_start(&walk, a, b, ROUND_TOUCH_GAP);
    while (pair_walk_next(&walk)) {
        if (pieces_touch(&walk.a, &walk.b, by_area))
            return true;
    }
    return false;
}

static penetration pieces_penetration(const piece *a, const piece *b)
{
    penetration found = {.point = pieces_point(a, b)};
    if (b->face)
        found.normal = direction_normal(b->face);
    else
        found.depth = most(round_up(hull_depth(hull_of(a, b), &found.normal)), 0);
    return found;
}

/* How far `a` must go one way to overlap no piece of `b`, or `enough` if that is no more. */
static int64_t exit_distance(const figure *a, const figure *b, collide_direction way,
                             int64_t enough)
{
    real direction = direction_normal(way);
    int64_t distance = 0;
    for (int jump = 0; jump < MAX_EXIT_JUMPS && distance < enough; jump++) {
        wide move = wide_nearest(real_times(direction, (double)distance));
        int64_t further = 0;
        pair_walk walk;
        pair_walk_start_from(&walk, a, b, move, (wide){0, 0}, 0);
        while (pair_walk_next(&walk)) {
            hull h = hull_after(hull_of(&walk.a, &walk.b), move);
            if (hull_overlaps(h))
                further = most(further, hull_exit(h, way));
        }
        if (further == 0)
            return distance;
        distance += further;
    }
    return enough;
}

static bool is_clear_after(const figure *a, const figure *b, const penetration *way)
{
    wide move = wide_toward(real_times(way->normal, (double)way->depth), way->normal);
    pair_walk walk;
    pair_walk_start_from(&walk, a, b, move, (wide){0, 0}, 0);
    while (pair_walk_next(&walk)) {
        if (hull_overlaps(hull_after(hull_of(&walk.a, &walk.b), move)))
            return false;
    }
    return true;
}

/* Leaving the deepest piece may lead into the next, so each axis is tried through all of them. */
static penetration way_out_of_all(const figure *a, const figure *b, penetration deepest)
{
    if (is_clear_after(a, b, &deepest))
        return deepest;
    penetration best = {.depth = INT64_MAX, .point = deepest.point};
    hull bounds = hull_of_boxes(a->box, b->box);
    for (collide_direction way = COLLIDE_MINUS_X; way <= COLLIDE_PLUS_Y; way++) {
        int64_t distance = exit_distance(a, b, way, least(best.depth, hull_exit(bounds, way)));
        if (distance < best.depth) {
            best.depth = distance;
            best.normal = direction_normal(way);
        }
    }
    return best;
}

penetration figures_penetration(const figure *a, const figure *b)
{
    piece whole_a = figure_sole_piece(a);
    piece whole_b = figure_sole_piece(b);
    if (!a->parts && !b->parts)
        return pieces_penetration(&whole_a, &whole_b);

    /* The deepest pair of pieces speaks for all, or else the pair with the longest edge. */
    double best_depth = -INFINITY;
    int64_t best_edge = 0;
    pair_walk walk;
    pair_walk_start(&walk, a, b, ROUND_TOUCH_GAP);
    while (pair_walk_next(&walk)) {
        if (!pieces_touch(&walk.a, &walk.b, false))
            continue;
        real normal;
        double depth = walk.b.face ? 0 : hull_depth(hull_of(&walk.a, &walk.b), &normal);
        int64_t edge = shared_edge(walk.a.box, walk.b.box);
        if (depth > best_depth || (depth == best_depth && edge > best_edge)) {
            best_depth = depth;
            best_edge = edge;
            whole_a = walk.a;
            whole_b = walk.b;
        }
    }
    penetration deepest = pieces_penetration(&whole_a, &whole_b);
    return best_depth > 0 ? way_out_of_all(a, b, deepest) : deepest;
}

double figures_distance(const figure *a, const figure *b, double within)
{
    /* Look ever wider, so that the near part of a large map is all that is read. */
    const double everywhere = 4.0 * COLLIDE_MAX_COORDINATE;
    double range = a->parts || b->parts ? hull_distance(hull_of_boxes(a->box, b->box)) + 1 : within;
    for (;;) {
        range = lesser(range, lesser(within, everywhere));
        double best = INFINITY;
        pair_walk walk;
        pair_walk_start(&walk, a, b, round_up(range));
        while (pair_walk_next(&walk))
            best = lesser(best, hull_distance(hull_of(&walk.a, &walk.b)));
        if (best <= range)
            return best;
        if (range >= lesser(within, everywhere))
            return INFINITY;
        range = lesser(best, range * 4);
    }
}
