/* Two primitives reduced to one shape, their Minkowski difference.
 *
 * It is the set of moves that would leave the first primitive overlapping the second, so the origin
 * is where they stand now. Every question about two primitives is asked of it, through the table of
 * shape pairs. Whatever decides between a wall and a body is computed exactly, on integers. */
#ifndef CORE_GEOMETRY_MINKOWSKI_H
#define CORE_GEOMETRY_MINKOWSKI_H

#include "proto/model/bounds.h"
#include "service/core/geometry/primitive.h"

typedef struct shape_pair shape_pair;

typedef struct minkowski {
    int64_t x0, y0, x1, y1; /* its bounds */
    int64_t radius;         /* of its corners */
    const shape_pair *pair;
    const convex *mover, *other; /* each primitive's polygon, if it has one */
} minkowski;

/* When and how a move meets it. The normal points out of it, at the primitive that moved. */
typedef struct impact {
    double share; /* of the move */
    vec2d normal;
    bool corner;   /* a face that is met at the same instant wins over it */
    bool is_curve; /* that corner is a round one */
    bool inside;   /* the move began overlapping, and the normal is the shortest way out */
} impact;

typedef enum meet_rule {
    MEET_OVERLAP, /* an overlap of some area */
    MEET_TOUCH,   /* that, or touching along an edge */
    MEET_GRAZE,   /* that, or touching at a corner, but not just leaving the surface: for a ray */
    MEET_DEEPEN   /* entering, or going deeper if the move began inside */
} meet_rule;

/* A move whose ends may fall between steps, as relative motion does. */
typedef struct meet_query {
    vec2d from, to;
    meet_rule rule;
    double margin; /* grows the shape, or if negative shrinks it */
} meet_query;

/* What one pair of primitive types must answer. The functions below describe each member.
 * Two boxes are the commonest pair by far, so their `overlaps`, `touches` and `point` are inline.
 */
struct shape_pair {
    bool (*overlaps)(const minkowski *m);
    bool (*touches)(const minkowski *m);
    double (*depth)(const minkowski *m, vec2d *normal);
    double (*distance)(const minkowski *m);
    int64_t (*exit)(const minkowski *m, collide_direction direction);
    double (*support)(const minkowski *m, vec2d normal);
    double (*clearance)(const minkowski *m, vec2d normal);
    bool (*sweep)(const minkowski *m, vec2l move, impact *found);
    bool (*meet)(const minkowski *m, const meet_query *query, impact *found);
    vec2 (*point)(const primitive *a, const primitive *b);
};

extern const shape_pair BOX_AND_BOX, BOX_AND_CIRCLE, CIRCLE_AND_CIRCLE, ROUNDED_AND_UPRIGHT,
    POLYGON_AND_ANY;

static inline const shape_pair *shape_pair_of(const primitive *a, const primitive *b)
{
    static const shape_pair *const SHAPE_PAIRS[PRIMITIVE_TYPES][PRIMITIVE_TYPES] = {
        [PRIMITIVE_BOX] = {&BOX_AND_BOX, &BOX_AND_CIRCLE, &ROUNDED_AND_UPRIGHT, &POLYGON_AND_ANY},
        [PRIMITIVE_CIRCLE] = {&BOX_AND_CIRCLE, &CIRCLE_AND_CIRCLE, &ROUNDED_AND_UPRIGHT,
                              &POLYGON_AND_ANY},
        [PRIMITIVE_ROUNDED] = {&ROUNDED_AND_UPRIGHT, &ROUNDED_AND_UPRIGHT, &ROUNDED_AND_UPRIGHT,
                               &POLYGON_AND_ANY},
        [PRIMITIVE_POLYGON] = {&POLYGON_AND_ANY, &POLYGON_AND_ANY, &POLYGON_AND_ANY,
                               &POLYGON_AND_ANY},
    };
    return SHAPE_PAIRS[a->type][b->type];
}

static inline minkowski minkowski_of_boxes(aabb mover, aabb other)
{
    return (minkowski){(int64_t)other.x0 - mover.x1, (int64_t)other.y0 - mover.y1,
                       (int64_t)other.x1 - mover.x0, (int64_t)other.y1 - mover.y0,
                       .pair = &BOX_AND_BOX};
}

/* As if neither were one-way. */
static inline minkowski minkowski_of_whole(const primitive *mover, const primitive *other)
{
    minkowski m = minkowski_of_boxes(mover->box, other->box);
    m.radius = (int64_t)mover->radius + other->radius;
    m.pair = shape_pair_of(mover, other);
    m.mover = mover->polygon;
    m.other = other->polygon;
    return m;
}

/* The part of a primitive that meets the one-way face of a box. */
aabb primitive_against_face(const primitive *p, collide_direction face);

/* Only the second may be one-way. */
static inline minkowski minkowski_of(const primitive *mover, const primitive *other)
{
    if (other->face && !other->polygon)
        return minkowski_of_boxes(primitive_against_face(mover, other->face), other->box);
    return minkowski_of_whole(mover, other);
}

/* As it would be after the first primitive made this move. */
static inline minkowski minkowski_after(minkowski m, vec2l move)
{
    m.x0 -= move.x;
    m.y0 -= move.y;
    m.x1 -= move.x;
    m.y1 -= move.y;
    return m;
}

/* How far apart the two AABBs are, on the axis that parts them most. */
static inline int64_t minkowski_bounds_gap(const minkowski *m)
{
    return max_l(max_l(m->x0, -m->x1), max_l(m->y0, -m->y1));
}

/* Whether the two AABBs come within `gap` of each other during a move. */
static inline bool minkowski_is_approached(const minkowski *m, vec2l move, int64_t gap)
{
    return max_l(max_l(m->x0 - max_l(move.x, 0), min_l(move.x, 0) - m->x1),
                 max_l(m->y0 - max_l(move.y, 0), min_l(move.y, 0) - m->y1)) <= gap;
}

/* Whether the two may have touched during a move that ended here. It is a cheap test, and says yes
 * to some that did not. */
static inline bool minkowski_came_near(const minkowski *m, vec2l move)
{
    if (!minkowski_is_approached(m, vec2l_neg(move), m->pair == &BOX_AND_BOX ? 0 : TOUCH_GAP))
        return false;
    if (m->pair != &CIRCLE_AND_CIRCLE)
        return true;
    vec2d centre = {(double)(m->x0 + m->radius), (double)(m->y0 + m->radius)};
    double within = (double)(m->radius + abs_l(move.x) + abs_l(move.y) + TOUCH_GAP + 1);
    return dot(centre, centre) <= within * within;
}

static inline bool minkowski_overlaps(const minkowski *m)
{
    return minkowski_bounds_gap(m) < 0 && (m->pair == &BOX_AND_BOX || m->pair->overlaps(m));
}

/* Corner to corner is not touching. */
static inline bool minkowski_touches(const minkowski *m)
{
    int64_t gap_x = max_l(m->x0, -m->x1);
    int64_t gap_y = max_l(m->y0, -m->y1);
    if (m->pair == &BOX_AND_BOX)
        return (gap_x <= 0) & (gap_y <= 0) & (gap_x + gap_y < 0);
    return max_l(gap_x, gap_y) <= TOUCH_GAP && m->pair->touches(m);
}

static inline bool minkowski_overlaps_after(const minkowski *m, vec2l move)
{
    minkowski after = minkowski_after(*m, move);
    return minkowski_overlaps(&after);
}

/* The length of the shortest way out, which is negative if the origin is outside. Of equal ways, x
 * comes before y and negative before positive. */
static inline double minkowski_depth(const minkowski *m, vec2d *normal)
{
    return m->pair->depth(m, normal);
}

/* The distance between the primitives, or 0. */
static inline double minkowski_distance(const minkowski *m)
{
    return m->pair->distance(m);
}

/* The fewest whole steps along an axis that end an overlap. */
static inline int64_t minkowski_exit(const minkowski *m, collide_direction direction)
{
    return m->pair->exit(m, direction);
}

/* How far along `normal` the first primitive must go to be past the whole of the second. */
static inline double minkowski_support(const minkowski *m, vec2d normal)
{
    return m->pair->support(m, normal);
}

/* How far along `normal` the first primitive must go to be flush on that side, having come from
 * there. It is negative if that is clear already. If the line misses the shape, it is the support,
 * so two that have slid right past each other still end on their own sides. */
static inline double minkowski_clearance(const minkowski *m, vec2d normal)
{
    return m->pair->clearance(m, normal);
}

/* Exact. Finds where a move from outside first enters. Moving along the surface does not. */
static inline bool minkowski_sweep(const minkowski *m, vec2l move, impact *found)
{
    return m->pair->sweep(m, move, found);
}

/* Uses only correctly rounded operations, so every machine gets the same bits. */
static inline bool minkowski_meet(const minkowski *m, const meet_query *query, impact *found)
{
    return m->pair->meet(m, query, found) &&
           (query->rule != MEET_DEEPEN || !found->inside ||
            dot(vec2d_sub(query->to, query->from), found->normal) < 0);
}

/* Whether the two stand on exactly one spot, so that opposite ways out are equally short. */
static inline bool minkowski_is_centred(const minkowski *m)
{
    return m->x0 == -m->x1 && m->y0 == -m->y1;
}

/* Of the shortest ways out from there, the one nearest to `preferred`. */
vec2d minkowski_way_off_centre(const minkowski *m, vec2d preferred);

static inline bool impact_precedes(const impact *a, const impact *b)
{
    return a->share < b->share || (a->share == b->share && !a->corner && b->corner);
}

/* For a second primitive that is a polygon. True only if one of its edges keeps the whole move
 * clear, which it tells without building the difference. */
bool passes_a_slant(const minkowski *m, vec2l move);

/* For the pairs that have no `point` of their own. */
vec2 point_between_fronts(const primitive *a, const primitive *b);

/* Rounding may put a point of a polygon's face just behind that face, and a blast from there would
 * start inside the wall or beyond the chain. This gives the nearest whole step that is not. */
vec2 point_before_face(const primitive *struck, vec2 point, vec2d normal);

/* The middle of where two primitives meet. */
static inline vec2 primitives_point(const primitive *a, const primitive *b)
{
    if ((a->type | b->type) == PRIMITIVE_BOX)
        return aabb_meeting_point(a->box, b->box);
    const shape_pair *pair = shape_pair_of(a, b);
    return pair->point ? pair->point(a, b) : point_between_fronts(a, b);
}

#endif
