/* Two boxes, whose Minkowski difference is a box. Moves are tested by the slab method. */
#include "service/core/geometry/boxes.h"

double box_depth(const minkowski *m, vec2d *normal)
{
    int64_t depth_x = min_l(-m->x0, m->x1);
    int64_t depth_y = min_l(-m->y0, m->y1);
    unsigned side_x = (-m->x0 > m->x1) * SIDE_POSITIVE;
    unsigned side_y = (-m->y0 > m->y1) * SIDE_POSITIVE + SIDE_ALONG_Y;
    *normal = side_normal(depth_x <= depth_y ? side_x : side_y);
    return (double)min_l(depth_x, depth_y);
}

static double box_distance(const minkowski *m)
{
    vec2d away = {(double)clamp_l(0, m->x0, m->x1), (double)clamp_l(0, m->y0, m->y1)};
    return sqrt(dot(away, away));
}

int64_t box_exit(const minkowski *m, collide_direction direction)
{
    if (direction_is_along_x(direction))
        return direction == COLLIDE_MINUS_X ? -m->x0 : m->x1;
    return direction == COLLIDE_MINUS_Y ? -m->y0 : m->y1;
}

static double box_support(const minkowski *m, vec2d normal)
{
    return (double)(normal.x > 0 ? m->x1 : m->x0) * normal.x +
           (double)(normal.y > 0 ? m->y1 : m->y0) * normal.y;
}

/* When a move is strictly between two edges of one axis, as fractions over `length`. */
typedef struct exact_slab {
    int64_t enter, leave, length;
} exact_slab;

/* Both ends are clamped to the move, so products of two stay within 64 bits. */
static inline bool find_exact_slab(int64_t low, int64_t high, int64_t move, exact_slab *found)
{
    int64_t enter = move < 0 ? -high : low;
    int64_t leave = move < 0 ? -low : high;
    int64_t length = abs_l(move);
    int64_t scale = max_l(length, 1);
    *found = (exact_slab){max_l(enter, -1), min_l(leave, scale), scale};
    return (enter < length) & (leave > 0);
}

bool box_sweep_bounds(const minkowski *m, vec2l move, impact *found)
{
    exact_slab x;
    exact_slab y;
    bool passes_x = find_exact_slab(m->x0, m->x1, move.x, &x);
    bool passes_y = find_exact_slab(m->y0, m->y1, move.y, &y);
    if (!passes_x || !passes_y)
        return false;
    int64_t enter_x = x.enter * y.length;
    int64_t enter_y = y.enter * x.length;
    if (enter_x >= y.leave * x.length || enter_y >= x.leave * y.length)
        return false;

    bool by_x = enter_x > enter_y; /* so a corner that is met exactly blocks y */
    found->inside = x.enter < 0 && y.enter < 0;
    found->corner = enter_x == enter_y;
    found->is_curve = false;
    found->share =
        (double)max_l(by_x ? x.enter : y.enter, 0) / (double)(by_x ? x.length : y.length);
    found->normal =
        side_normal(!by_x * SIDE_ALONG_Y + ((by_x ? move.x : move.y) <= 0) * SIDE_POSITIVE);
    return true;
}

static bool box_sweep(const minkowski *m, vec2l move, impact *found)
{
    return box_sweep_bounds(m, move, found) && !found->inside;
}

/* When a move is between two edges of one axis. */
typedef struct slab {
    double enter, leave;
    double flush; /* if it runs along an edge, that edge's outward sign; else 0 */
} slab;

static inline bool find_slab(double low, double high, double move, slab *found)
{
    if (move == 0) {
        *found = (slab){-INFINITY, INFINITY, low == 0 ? -1 : high == 0 ? 1 : 0};
        return low <= 0 && high >= 0;
    }
    double at_low = low / move;
    double at_high = high / move;
    *found = (slab){min_d(at_low, at_high), max_d(at_low, at_high), 0};
    return true;
}

static bool is_on_an_edge(slab s, double share)
{
    return s.flush != 0 || s.enter == share || s.leave == share;
}

static vec2d nearest_face(const real_box *box)
{
    if (min_d(-box->x0, box->x1) <= min_d(-box->y0, box->y1))
        return (vec2d){-box->x0 <= box->x1 ? -1 : 1, 0};
    return (vec2d){0, -box->y0 <= box->y1 ? -1 : 1};
}

bool box_meet_bounds(const real_box *box, vec2d move, meet_rule rule, impact *found)
{
    slab x;
    slab y;
    if (!find_slab(box->x0, box->x1, move.x, &x) || !find_slab(box->y0, box->y1, move.y, &y))
        return false;
    double enter = max_d(x.enter, y.enter);
    double leave = min_d(x.leave, y.leave);
    double share = max_d(enter, 0);
    double until = min_d(leave, 1);
    bool flush = x.flush != 0 || y.flush != 0;
    if (share > until || (!counts_touching(rule) && (share == until || flush)))
        return false;
    if (rule == MEET_GRAZE && leave == 0)
        return false;
    bool one_place = share == until || (x.flush != 0 && y.flush != 0);
    if (rule == MEET_TOUCH && one_place && is_on_an_edge(x, share) && is_on_an_edge(y, share))
        return false;

    *found = (impact){.share = share, .inside = enter < 0 && leave > 0 && !flush};
    if (flush && (rule == MEET_TOUCH || enter < 0)) {
        found->normal = x.flush != 0 ? (vec2d){x.flush, 0} : (vec2d){0, y.flush};
    } else if (enter < 0) {
        found->normal = nearest_face(box);
    } else {
        bool by_x = x.enter > y.enter;
        found->corner = x.enter == y.enter;
        found->normal =
            side_normal(!by_x * SIDE_ALONG_Y + ((by_x ? move.x : move.y) <= 0) * SIDE_POSITIVE);
    }
    return true;
}

static bool box_meet(const minkowski *m, const meet_query *query, impact *found)
{
    real_box box = box_seen_from(m, query->from, query->margin);
    return box_meet_bounds(&box, vec2d_sub(query->to, query->from), query->rule, found);
}

const shape_pair BOX_AND_BOX = {
    .depth = box_depth,
    .distance = box_distance,
    .exit = box_exit,
    .support = box_support,
    .clearance = box_support,
    .sweep = box_sweep,
    .meet = box_meet,
};
