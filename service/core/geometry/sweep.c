/* The sweep that walls rely on. Whether a move enters a hull is decided in integers; only the
 * share of the move that it reports is rounded. */
#include "service/core/geometry/hull.h"

__extension__ typedef __int128 int128;

/* When a move is strictly between two edges of one axis, as fractions over `length`. */
typedef struct passage {
    int64_t enter, leave, length;
} passage;

/* Both ends are clamped to the move, so products of two stay within 64 bits. */
static inline bool find_passage(int64_t low, int64_t high, int64_t move, passage *found)
{
    int64_t enter = move < 0 ? -high : low;
    int64_t leave = move < 0 ? -low : high;
    int64_t length = magnitude(move);
    int64_t scale = most(length, 1);
    *found = (passage){most(enter, -1), least(leave, scale), scale};
    return (enter < length) & (leave > 0);
}

static bool sweep_circle(wide centre, int64_t radius, wide move, impact *found)
{
    int128 toward = (int128)centre.x * move.x + (int128)centre.y * move.y;
    if (toward <= 0)
        return false;
    int128 aside = (int128)centre.x * move.y - (int128)centre.y * move.x;
    int128 length = (int128)squared_length(move);
    int128 room = (int128)radius * radius * length - aside * aside;
    if (room <= 0)
        return false;
    if (toward >= length) {
        wide left = wide_minus(centre, move);
        if ((int128)left.x * left.x + (int128)left.y * left.y >= (int128)radius * radius)
            return false;
    }

    /* Never before the bounding box is entered, so a neighbouring face wins at a seam. */
    double share = ((double)toward - sqrt((double)room)) / (double)length;
    found->share = lesser(greater(share, found->share), 1);
    found->normal = real_unit(real_minus(real_times(real_of(move), found->share), real_of(centre)));
    found->corner = true;
    return true;
}

/* `found` holds where the move enters the bounding box, or 0 if it starts in there. */
static bool sweep_rounded(hull h, wide move, impact *found)
{
    real at = real_times(real_of(move), found->share);
    int64_t x0 = h.x0 + h.radius;
    int64_t x1 = h.x1 - h.radius;
    int64_t y0 = h.y0 + h.radius;
    int64_t y1 = h.y1 - h.radius;
    bool beside_x = at.x < (double)x0 || at.x > (double)x1;
    bool beside_y = at.y < (double)y0 || at.y > (double)y1;
    if (!beside_x || !beside_y)
        return !found->inside;
    found->inside = false;
    wide corner = {at.x < (double)x0 ? x0 : x1, at.y < (double)y0 ? y0 : y1};
    return sweep_circle(corner, h.radius, move, found);
}

bool hull_sweep(hull h, wide move, impact *found)
{
    passage x;
    passage y;
    bool passes_x = find_passage(h.x0, h.x1, move.x, &x);
    bool passes_y = find_passage(h.y0, h.y1, move.y, &y);
    if (!passes_x || !passes_y)
        return false;
    int64_t enter_x = x.enter * y.length;
    int64_t enter_y = y.enter * x.length;
    if (enter_x >= y.leave * x.length || enter_y >= x.leave * y.length)
        return false;

    bool by_x = enter_x > enter_y;
    found->inside = x.enter < 0 && y.enter < 0;
    found->corner = enter_x == enter_y;
    found->share = (double)most(by_x ? x.enter : y.enter, 0) / (double)(by_x ? x.length : y.length);
    found->normal = by_x ? (real){move.x > 0 ? -1 : 1, 0} : (real){0, move.y > 0 ? -1 : 1};
    return h.radius == 0 ? !found->inside : sweep_rounded(h, move, found);
}
