/* One pair and its two bodies in each lane of a vector, for kernels. */
#ifndef CORE_STEP_STATE_PAIR_VECTOR_H
#define CORE_STEP_STATE_PAIR_VECTOR_H

#include "service/core/step/state/body_vector.h"
#include "service/core/step/state/pairs.h"

typedef struct vbody {
    vbox box;
    vint move_x, move_y; /* its latest move, if the entry says that it has one */
    vint state, flags;   /* the second with `held` in its top bits */
} vbody;

typedef struct vpair {
    vint entries, valid;
    vint index_a, index_b, flags;
    vbody a, b;
} vpair;

/* The first words of a batch's pairs. */
typedef struct pair_columns {
    uint32_t a[BATCH_ROOM], b[BATCH_ROOM], flags[BATCH_ROOM];
} pair_columns;

SIMD_INLINE lane_offsets pair_offsets(vint entries)
{
    return offsets_from((entries & PAIR_NUMBER) * (int32_t)sizeof(pair));
}

/* It pads the batch, and returns the count. */
SIMD_INLINE size_t read_pairs(const step *s, batch *entries, pair_columns *columns)
{
    const pair *list = s->pairs.list.items;
    const size_t count = batch_pad(entries);
    for (size_t at = 0; at < count; at += LANES) {
        lane_offsets rows;
        EACH_LANE (i)
            rows.at[i] = (entries->items[at + (size_t)i] & PAIR_NUMBER) * sizeof(pair);
        const vrow row = vrow_load(list, rows);
        vint_store(columns->a + at, row.w0);
        vint_store(columns->b + at, row.w1);
        vint_store(columns->flags + at, row.w2);
    }
    return count;
}

/* Loads the pairs from `at` on, but not their bodies. */
SIMD_INLINE void vpair_load(vpair *p, const batch *entries, const pair_columns *columns, size_t at)
{
    p->entries = vint_load(entries->items + at);
    p->valid = first_lanes(entries->count - at);
    p->index_a = vint_load(columns->a + at);
    p->index_b = vint_load(columns->b + at);
    p->flags = vint_load(columns->flags + at);
}

SIMD_INLINE vbody vbody_load(const awake_body *bodies, const uint32_t *indexes, vint has_moved)
{
    lane_offsets rows = offsets_of(indexes, sizeof(awake_body));
    vbox box = vbox_load(bodies, rows);
    vstatus status = vstatus_load(bodies, rows);
    return (vbody){box, (box.x0 - status.from_x) & has_moved, (box.y0 - status.from_y) & has_moved,
                   status.state, status.flags};
}

SIMD_INLINE void vpair_load_bodies(vpair *p, const step *s, const pair_columns *columns, size_t at)
{
    p->a = vbody_load(s->motions.bodies, columns->a + at, sign_from(p->entries, A_MOVED) >> 31);
    p->b = vbody_load(s->motions.bodies, columns->b + at, sign_from(p->entries, B_MOVED) >> 31);
}

SIMD_INLINE vint either_has(const vpair *p, uint32_t state)
{
    return has_any(p->a.state | p->b.state, state);
}

/* ---- Pairs with a box in them, by their AABBs ---- */

/* How far `a` must go toward each side to leave `b`: now, and as the latest moves began. */
typedef struct exits {
    vint now[4], began[4];
} exits;

SIMD_INLINE exits exits_of(const vpair *p)
{
    vint x = p->a.move_x - p->b.move_x;
    vint y = p->a.move_y - p->b.move_y;
    vint now[4] = {p->a.box.x1 - p->b.box.x0, p->a.box.y1 - p->b.box.y0, p->b.box.x1 - p->a.box.x0,
                   p->b.box.y1 - p->a.box.y0};
    return (exits){{now[0], now[1], now[2], now[3]},
                   {now[0] - x, now[1] - y, now[2] + x, now[3] + y}};
}

/* The opposite of minkowski_is_approached. */
SIMD_INLINE vint boxes_stayed_apart(const exits *e, vint gap)
{
    return vint_min(vint_min(vint_max(e->now[0], e->began[0]), vint_max(e->now[1], e->began[1])),
                    vint_min(vint_max(e->now[2], e->began[2]), vint_max(e->now[3], e->began[3]))) +
           gap;
}

/* Of the circle, in a pair that has one, and else 0. A circle meets a face as its box does, if the
 * two overlap across that face by this much or more. */
SIMD_INLINE vint radius_of_circle(const vpair *p)
{
    vint width = vint_select(sign_from(p->a.flags, SHAPE_IS_CIRCLE), p->a.box.x1 - p->a.box.x0,
                             p->b.box.x1 - p->b.box.x0);
    return width >> 1 & sign_from(p->flags, SHAPE_IS_CIRCLE) >> 31;
}

/* ---- Two circles ---- */

typedef struct circles {
    vint x, y;                 /* from the centre of `a` to that of `b` */
    vint radius;               /* the two together */
    vint closing_x, closing_y; /* the latest move of `a`, as seen from `b` */
} circles;

SIMD_INLINE circles circles_of(const vpair *p)
{
    vbox a = p->a.box;
    vbox b = p->b.box;
    return (circles){((b.x0 - a.x0) + (b.x1 - a.x1)) >> 1, ((b.y0 - a.y0) + (b.y1 - a.y1)) >> 1,
                     ((a.x1 - a.x0) + (b.x1 - b.x0)) >> 1, p->a.move_x - p->b.move_x,
                     p->a.move_y - p->b.move_y};
}

/* Exact for lengths that fit kernels. */
SIMD_INLINE vdouble dot_of(vint ax, vint ay, vint bx, vint by, int half)
{
    return vdouble_of_ints(ax, half) * vdouble_of_ints(bx, half) +
           vdouble_of_ints(ay, half) * vdouble_of_ints(by, half);
}

SIMD_INLINE vint is_shorter(vint x, vint y, vint length)
{
    vlong shorter[2];
    EACH_HALF (half)
        shorter[half] = (vlong)(dot_of(x, y, x, y, half) <
                                vdouble_of_ints(length, half) * vdouble_of_ints(length, half));
    return vint_of_longs(shorter);
}

SIMD_INLINE vint is_longer(vint x, vint y, vint length)
{
    vlong longer[2];
    EACH_HALF (half)
        longer[half] = (vlong)(dot_of(x, y, x, y, half) >
                               vdouble_of_ints(length, half) * vdouble_of_ints(length, half));
    return vint_of_longs(longer);
}

/* The opposite of minkowski_came_near. */
SIMD_INLINE vint circles_stayed_apart(const circles *c)
{
    const vint began_x = c->x + c->closing_x;
    const vint began_y = c->y + c->closing_y;
    vint gap = vint_max(vint_max(vint_min(c->x, began_x), -vint_max(c->x, began_x)),
                        vint_max(vint_min(c->y, began_y), -vint_max(c->y, began_y)));
    return (gap > c->radius + TOUCH_GAP) |
           is_longer(c->x, c->y,
                     c->radius + vint_abs(c->closing_x) + vint_abs(c->closing_y) + (TOUCH_GAP + 1));
}

#endif
