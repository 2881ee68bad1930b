/* When relative motion first meets a hull. Only correctly rounded operations are used, so every
 * machine gets the same bits. */
#include "service/core/geometry/hull.h"

/* When a move is between two edges of one axis. */
typedef struct span {
    double enter, leave;
    double flush; /* if it runs along an edge, that edge's outward side; else 0 */
} span;

/* A hull, seen from where the move starts. */
typedef struct outline {
    double x0, y0, x1, y1, radius;
} outline;

static inline bool find_span(double low, double high, double move, span *found)
{
    if (move == 0) {
        *found = (span){-INFINITY, INFINITY, low == 0 ? -1 : high == 0 ? 1 : 0};
        return low <= 0 && high >= 0;
    }
    *found = (span){(move > 0 ? low : high) / move, (move > 0 ? high : low) / move, 0};
    return true;
}

static bool is_on_an_edge(span s, double share)
{
    return s.flush != 0 || s.enter == share || s.leave == share;
}

static real nearest_face(outline o)
{
    if (lesser(-o.x0, o.x1) <= lesser(-o.y0, o.y1))
        return (real){-o.x0 <= o.x1 ? -1 : 1, 0};
    return (real){0, -o.y0 <= o.y1 ? -1 : 1};
}

static bool meet_circle(real centre, double radius, real move, meet_rule rule, impact *found)
{
    bool closed = rule == MEET_TOUCH || rule == MEET_GRAZE;
    double outside = dot(centre, centre) - radius * radius;
    double toward = dot(centre, move);
    double length = dot(move, move);
    found->corner = true;
    found->inside = outside < 0;
    if (outside < 0 || (outside == 0 && (rule == MEET_TOUCH || (closed && length == 0)))) {
        found->share = 0;
        found->normal = real_unit(real_negated(centre));
        return true;
    }
    double aside = cross(centre, move);
    double room = radius * radius * length - aside * aside;
    if (toward <= 0 || room < 0 || (room == 0 && !closed))
        return false;
    double share = greater((toward - sqrt(room)) / length, found->share);
    if (share > 1 || (share == 1 && !closed))
        return false;
    found->share = share;
    found->normal = real_unit(real_minus(real_times(move, share), centre));
    return true;
}

/* `found` holds how the move meets the bounding box. */
static bool meet_rounded(outline o, real move, meet_rule rule, impact *found)
{
    real at = real_times(move, found->share);
    real inner = {greater(o.x0 + o.radius, lesser(at.x, o.x1 - o.radius)),
                  greater(o.y0 + o.radius, lesser(at.y, o.y1 - o.radius))};
    if (inner.x == at.x || inner.y == at.y)
        return true;
    return meet_circle(inner, o.radius, move, rule, found);
}

static bool meet_box(outline o, real move, meet_rule rule, impact *found)
{
    span x;
    span y;
    if (!find_span(o.x0, o.x1, move.x, &x) || !find_span(o.y0, o.y1, move.y, &y))
        return false;
    double enter = greater(x.enter, y.enter);
    double leave = lesser(x.leave, y.leave);
    double share = greater(enter, 0);
    double until = lesser(leave, 1);
    bool flush = x.flush != 0 || y.flush != 0;
    bool closed = rule == MEET_TOUCH || rule == MEET_GRAZE;
    if (share > until || (!closed && (share == until || flush)))
        return false;
    if (rule == MEET_GRAZE && leave == 0)
        return false;
    bool one_place = share == until || (x.flush != 0 && y.flush != 0);
    if (rule == MEET_TOUCH && one_place && is_on_an_edge(x, share) && is_on_an_edge(y, share))
        return false;

    *found = (impact){.share = share, .inside = enter < 0 && leave > 0 && !flush};
    if (flush && (rule == MEET_TOUCH || enter < 0)) {
        found->normal = x.flush != 0 ? (real){x.flush, 0} : (real){0, y.flush};
    } else if (enter < 0) {
        found->normal = nearest_face(o);
    } else {
        found->corner = x.enter == y.enter;
        found->normal =
            x.enter > y.enter ? (real){move.x > 0 ? -1 : 1, 0} : (real){0, move.y > 0 ? -1 : 1};
    }
    return true;
}

bool hull_meet(hull h, real from, real to, meet_rule rule, double margin, impact *found)
{
    if (h.radius > 0 && rule == MEET_TOUCH)
        margin += ROUND_TOUCH_GAP;
    outline o = {(double)h.x0 - from.x - margin, (double)h.y0 - from.y - margin,
                 (double)h.x1 - from.x + margin, (double)h.y1 - from.y + margin,
                 h.radius > 0 ? (double)h.radius + margin : 0};
    real move = real_minus(to, from);
    if (!meet_box(o, move, rule, found))
        return false;
    if (h.radius > 0 && !meet_rounded(o, move, rule, found))
        return false;
    return rule != MEET_DEEPEN || !found->inside || dot(move, found->normal) < 0;
}
