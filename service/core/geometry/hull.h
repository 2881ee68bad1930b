/* Two convex pieces, reduced to one: their Minkowski difference.
 *
 * Every piece is a box or a circle, so the difference is a box with rounded corners. It holds
 * the moves that would leave the first piece overlapping the second, and the origin is where
 * they stand now. Whatever decides between a wall and a body is exact. */
#ifndef CORE_GEOMETRY_HULL_H
#define CORE_GEOMETRY_HULL_H

#include "service/core/bounds.h"
#include "service/core/geometry/plane.h"

/* A box, a circle, one box of a compound, or one tile. */
typedef struct piece {
    rect box;
    int32_t radius;
    uint32_t cell;          /* its index in a compound or a map */
    collide_direction face; /* the only face that exists, if it is one-way */
    uint32_t slot;          /* of its body, where pieces of several are mixed */
} piece;

typedef struct hull {
    int64_t x0, y0, x1, y1;
    int64_t radius;
} hull;

/* When and how a move meets a hull. The normal points out of it, at the piece that moved. */
typedef struct impact {
    double share; /* of the move */
    real normal;
    bool corner; /* a face at the same instant wins over it */
    bool inside; /* the move began overlapping, and the normal is the shortest way out */
} impact;

typedef enum meet_rule {
    MEET_OVERLAP, /* overlap of some area */
    MEET_TOUCH,   /* or touching along an edge */
    MEET_GRAZE,   /* or at a corner, but not just leaving the surface: a ray */
    MEET_DEEPEN   /* entering, or going deeper if it began inside */
} meet_rule;

static inline hull hull_of_boxes(rect mover, rect other)
{
    return (hull){(int64_t)other.x0 - mover.x1, (int64_t)other.y0 - mover.y1,
                  (int64_t)other.x1 - mover.x0, (int64_t)other.y1 - mover.y0, 0};
}

/* A circle meets a one-way face with its foremost point, so it never hangs on a corner that
 * does not exist. */
static inline piece piece_against_face(piece p, collide_direction face)
{
    int32_t inset = p.radius > 0 ? p.radius - 1 : 0;
    if (face == COLLIDE_MINUS_X || face == COLLIDE_PLUS_X) {
        p.box.y0 += inset;
        p.box.y1 -= inset;
    } else {
        p.box.x0 += inset;
        p.box.x1 -= inset;
    }
    p.radius = 0;
    return p;
}

static inline hull hull_of(const piece *mover, const piece *other)
{
    if (other->face)
        return hull_of_boxes(piece_against_face(*mover, other->face).box, other->box);
    hull h = hull_of_boxes(mover->box, other->box);
    h.radius = (int64_t)mover->radius + other->radius;
    return h;
}

/* The hull as it would be after the first piece made this move. */
static inline hull hull_after(hull h, wide move)
{
    return (hull){h.x0 - move.x, h.y0 - move.y, h.x1 - move.x, h.y1 - move.y, h.radius};
}

/* From the nearest point of the box that joins the corners' centres, to the origin. */
static inline wide hull_offset(hull h)
{
    return (wide){-clamp(0, h.x0 + h.radius, h.x1 - h.radius),
                  -clamp(0, h.y0 + h.radius, h.y1 - h.radius)};
}

static inline uint64_t squared_length(wide v)
{
    return (uint64_t)(v.x * v.x) + (uint64_t)(v.y * v.y);
}

/* How far apart the two bounding boxes are on the axis that parts them most. */
static inline int64_t hull_box_gap(hull h)
{
    return most(most(h.x0, -h.x1), most(h.y0, -h.y1));
}

static inline bool hull_overlaps(hull h)
{
    if (hull_box_gap(h) >= 0)
        return false;
    return h.radius == 0 || squared_length(hull_offset(h)) < (uint64_t)(h.radius * h.radius);
}

static inline bool hull_touches(hull h)
{
    if (h.radius == 0) {
        int64_t gap_x = most(h.x0, -h.x1);
        int64_t gap_y = most(h.y0, -h.y1);
        return (gap_x <= 0) & (gap_y <= 0) & (gap_x + gap_y < 0);
    }
    int64_t reach = h.radius + ROUND_TOUCH_GAP;
    return hull_box_gap(h) <= ROUND_TOUCH_GAP &&
           squared_length(hull_offset(h)) <= (uint64_t)(reach * reach);
}

/* The length of the shortest way out, negative if the origin is outside. Of equal ways, x comes
 * before y and negative before positive. */
double hull_depth(hull h, real *normal);

/* The distance between the pieces, or 0. */
double hull_distance(hull h);

/* The fewest whole steps along an axis that end an overlap. */
int64_t hull_exit(hull h, collide_direction way);

/* How far along `normal` the first piece must go to be flush on that side, having come from
 * there. Negative if it is clear already, and -INFINITY if that line misses the hull. */
double hull_clearance(hull h, real normal);

static inline double circle_clearance(real centre, double radius, real normal)
{
    double aside = cross(centre, normal);
    double square = radius * radius - aside * aside;
    return square > 0 ? dot(centre, normal) + sqrt(square) : -INFINITY;
}

/* How far along `normal` the first piece must go to be past the whole hull. */
static inline double hull_support(hull h, real normal)
{
    int64_t x = normal.x > 0 ? h.x1 - h.radius : h.x0 + h.radius;
    int64_t y = normal.y > 0 ? h.y1 - h.radius : h.y0 + h.radius;
    return (double)x * normal.x + (double)y * normal.y + (double)h.radius;
}

/* Whether the bounding boxes come within `gap` of each other during a move. */
static inline bool hull_is_approached(hull h, wide move, int64_t gap)
{
    hull swept = {h.x0 - most(move.x, 0), h.y0 - most(move.y, 0), h.x1 - least(move.x, 0),
                  h.y1 - least(move.y, 0), 0};
    return hull_box_gap(swept) <= gap;
}

/* Exact. Finds where a move from outside first enters; moving along the surface does not. */
bool hull_sweep(hull h, wide move, impact *found);

/* For relative motion, whose ends fall between steps. `margin` grows the hull, or shrinks it. */
bool hull_meet(hull h, real from, real to, meet_rule rule, double margin, impact *found);

/* Whether `a` comes before `b`. */
static inline bool impact_precedes(const impact *a, const impact *b)
{
    return a->share < b->share || (a->share == b->share && !a->corner && b->corner);
}

/* The middle of where two pieces meet. */
vec pieces_point(const piece *a, const piece *b);

static inline vec boxes_point(rect a, rect b)
{
    return (vec){(int32_t)((most(a.x0, b.x0) + least(a.x1, b.x1)) / 2),
                 (int32_t)((most(a.y0, b.y0) + least(a.y1, b.y1)) / 2)};
}

/* The length of the edge that two touching boxes share. */
static inline int64_t shared_edge(rect a, rect b)
{
    return most(least(a.x1, b.x1) - most(a.x0, b.x0), least(a.y1, b.y1) - most(a.y0, b.y0));
}

#endif
