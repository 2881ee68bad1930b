#include "service/core/step/move/slide.h"
#include "service/core/step/move/walls_vector.h"

/* The box that a body is pressed against on one axis. */
typedef struct pressed {
    vint edge; /* the length that they share, or 0 if there is none */
    vint from; /* where that edge begins */
    vint wall;
    vint is_several;
} pressed;

/* `gap` is to the wall, ahead of the move. A circle meets a face as its box does, if the two
 * overlap across it by its radius or more. Of several, the first that shares the most edge counts.
 */
SIMD_INLINE void offer_wall(pressed *best, int k, vint move, vint gap, vint across, vint radius,
                            vint from, vint until)
{
    const vint edge =
        (until - from) & (move != 0) & (gap == 0) & (across >= radius) & (until > from);
    const vint is_best = edge > best->edge;
    best->is_several |= (edge > 0) & (best->edge > 0);
    best->wall = vint_select(is_best, vint_of(k), best->wall);
    best->from = vint_select(is_best, from, best->from);
    best->edge = vint_max(edge, best->edge);
}

SIMD_INLINE void find_pressed(const vwalls *walls, vbox box, vint radius, vint move_x, vint move_y,
                              pressed *x, pressed *y)
{
    *x = *y = (pressed){0};
    for (int k = 0; k < walls->count; k++) {
        const vbox wall = walls->boxes[k];
        const vint into[4] = {wall.x1 - box.x0, wall.y1 - box.y0, box.x1 - wall.x0,
                              box.y1 - wall.y0};
        offer_wall(x, k, move_x, vint_select(move_x, into[0], into[2]), vint_min(into[1], into[3]),
                   radius, vint_max(box.y0, wall.y0), vint_min(box.y1, wall.y1));
        offer_wall(y, k, move_y, vint_select(move_y, into[1], into[3]), vint_min(into[0], into[2]),
                   radius, vint_max(box.x0, wall.x0), vint_min(box.x1, wall.x1));
    }
}

/* Whether all that a box passes over has any area in a wall. */
SIMD_INLINE vint may_enter(const vwalls *walls, vbox box, vint move_x, vint move_y)
{
    const vint zero = {0};
    const vbox swept = {box.x0 + vint_min(move_x, zero), box.y0 + vint_min(move_y, zero),
                        box.x1 + vint_max(move_x, zero), box.y1 + vint_max(move_y, zero)};
    vint enters = {0};
    for (int k = 0; k < walls->count; k++) {
        const vbox wall = walls->boxes[k];
        enters |= (wall.x1 > swept.x0) & (wall.y1 > swept.y0) & (swept.x1 > wall.x0) &
                  (swept.y1 > wall.y0);
    }
    return enters & walls->any;
}

/* Those whose move stays in a fat AABB of which the kernel knows all. */
SIMD_INLINE vint are_eligible(vstatus status, vbox moved, vbox fat, bool forced)
{
    vint room = vint_min(vint_min(moved.x0 - fat.x0, moved.y0 - fat.y0),
                         vint_min(fat.x1 - moved.x1, fat.y1 - moved.y1));
    vint knows_walls =
        has_any(status.flags, PASSES) |
        ((status.state & (WALLS_KNOWN | WALLS_LISTED | WALLS_TOO_MANY)) == WALLS_KNOWN) |
        (has_any(status.state, WALLS_ARE_BOXES) & has_none(status.flags, SHAPE_IS_GENERAL));
    return (room >= TOUCH_GAP) & vbox_is_in_range(fat) & knows_walls &
           has_none(status.flags, NEEDS_SCALAR) &
           ((status.state & (IS_AWAKE | IS_STUCK | (forced ? NEAR_SOLID : 0))) == IS_AWAKE) &
           (forced ? vint_of(-1) : ~has_response(status.flags, COLLIDE_SLIDE_XY));
}

/* As primitives_point: the middle of the edge, or of a circle. */
SIMD_INLINE vint middle_of(const pressed *best, vint box_from, vint radius)
{
    const vint sum = 2 * best->from + best->edge;
    return vint_select(radius > 0, box_from + radius, (sum + vint_shift_right(sum, 31)) >> 1);
}

SIMD_INLINE void append_stops(stops *stopped, vint indexes, vint walls, vint point_x, vint point_y,
                              vint chosen)
{
    const lane_set lanes = lanes_where(chosen);
    const size_t at = stopped->count;
    vint_store(stopped->bodies + at, vint_compress(indexes, lanes));
    vint_store(stopped->walls + at, vint_compress(walls, lanes));
    vint_store(stopped->point_x + at, vint_compress(point_x, lanes));
    vint_store(stopped->point_y + at, vint_compress(point_y, lanes));
    stopped->count = at + lanes.count;
}

/* A vector of a batch's bodies, and what is near them. */
typedef struct sliders {
    vint valid, eligible;
    vint move_x, move_y;
    vbox box;
    vstatus status;
    vwalls walls;
} sliders;

SIMD_INLINE void load_sliders(const step *s, const slides *moves, size_t at, bool forced,
                              sliders *in)
{
    const uint32_t *indexes = moves->bodies.items + at;
    const lane_offsets rows = offsets_of(indexes, sizeof(awake_body));
    in->valid = first_lanes(moves->bodies.count - at);
    in->move_x = vint_load(moves->move_x + at);
    in->move_y = vint_load(moves->move_y + at);
    in->box = vbox_load(s->motions.bodies, rows);
    in->status = vstatus_load(s->motions.bodies, rows);
    in->eligible =
        are_eligible(in->status, vbox_moved(in->box, in->move_x, in->move_y),
                     vbox_load(s->motions.fat, offsets_of(indexes, sizeof(aabb))), forced);
}

SIMD_INLINE vint have_walls(const sliders *in)
{
    return in->eligible & has_any(in->status.state, WALLS_LISTED) &
           has_none(in->status.flags, PASSES);
}

/* Returns the lanes that it has moved. */
SIMD_INLINE vint slide(awake_body *bodies, const uint32_t *indexes, const sliders *in, bool forced,
                       stops *stopped)
{
    const lane_offsets rows = offsets_of(indexes, sizeof(awake_body));
    const vwalls *walls = &in->walls;
    const vbox box = in->box;
    vstatus status = in->status;
    vint move_x = in->move_x;
    vint move_y = in->move_y;
    vint settled = in->eligible;
    pressed x;
    pressed y;
    const vint radius = (box.x1 - box.x0) >> 1 & has_any(status.flags, SHAPE_IS_CIRCLE);
    find_pressed(walls, box, radius, move_x, move_y, &x, &y);
    const vint slides_on =
        walls->any & (forced ? vint_of(-1) : has_response(status.flags, COLLIDE_SLIDE));
    const vint stops_x = slides_on & (x.edge > 0);
    const vint stops_y = slides_on & (y.edge > 0);
    const vint lowers_x = move_x < 0;
    const vint lowers_y = move_y < 0;
    move_x &= ~stops_x;
    move_y &= ~stops_y;

    /* Several walls of different bodies would each be a hit. */
    settled &= ~may_enter(walls, box, move_x, move_y) &
               ~(walls->any & (x.is_several | y.is_several) & has_none(status.state, WALLS_OF_ONE));
    vbox_store(bodies, rows, vbox_moved(box, move_x & settled, move_y & settled));
    if (forced) {
        const vint sides = (stops_x & vint_select(lowers_x, vint_of(1), vint_of(4))) |
                           (stops_y & vint_select(lowers_y, vint_of(2), vint_of(8)));
        status.state |= settled & WAS_FORCED;
        status.flags |= (settled & sides) << BODY_FLAG_BITS;
        vstatus_store(bodies, rows, status);
    }
    const vint own = vint_load(indexes);
    append_stops(stopped, own, 4 * x.wall + (~lowers_x & SIDE_POSITIVE),
                 vint_select(lowers_x, box.x0, box.x1), middle_of(&x, box.y0, radius),
                 in->valid & settled & stops_x);
    append_stops(stopped, own, 4 * y.wall + (~lowers_y & SIDE_POSITIVE) + SIDE_ALONG_Y,
                 middle_of(&y, box.x0, radius), vint_select(lowers_y, box.y0, box.y1),
                 in->valid & settled & stops_y);
    return settled;
}

void KERNEL(slide_kernel)(const step *s, slides *moves, bool forced, stops *stopped)
{
    enum { VECTORS = 4 };
    const size_t count = batch_pad(&moves->bodies);
    for (size_t i = count; i < count + LANES; i++) {
        moves->move_x[i] = moves->move_x[count - 1];
        moves->move_y[i] = moves->move_y[count - 1];
    }
    uint32_t *left = moves->bodies.items;
    for (size_t first = 0; first < count; first += (size_t)VECTORS * LANES) {
        const size_t vectors = (size_t)min_l(VECTORS, (int64_t)(count - first + LANES - 1) / LANES);
        const uint32_t *indexes = moves->bodies.items + first;
        sliders in[VECTORS];
        for (size_t v = 0; v < vectors; v++)
            load_sliders(s, moves, first + v * LANES, forced, &in[v]);
        for (size_t v = 0; v < vectors; v++)
            in[v].eligible &= load_walls(s, indexes + v * LANES, have_walls(&in[v]), &in[v].walls);
        for (size_t v = 0; v < vectors; v++, indexes += LANES) {
            const vint moved = slide(s->motions.bodies, indexes, &in[v], forced, stopped);
            left = append_where(left, vint_load(indexes), in[v].valid & ~moved);
        }
    }
    moves->bodies.count = (size_t)(left - moves->bodies.items);
}
