/* A move that is being followed, as the files of this folder share it. */
#ifndef CORE_STEP_MOVE_MOVER_H
#define CORE_STEP_MOVE_MOVER_H

#include "service/core/geometry/ground.h"
#include "service/core/step/move/blocks.h"
#include "service/core/step/state/pairs.h"

/* A leg for each block, for each redirection after the last block, and for the turns with no block.
 * A walker keeps a few more for the changes of slope. */
enum { MAX_LEGS = 3 * MAX_BLOCKS + 8 + MAX_GROUND_LEGS };

/* What a walker keeps from one leg on the ground to the next. */
typedef struct gait {
    double fall;     /* its dropped part along `down`, for each step across */
    double error;    /* how far the last leg strays from the ground, for having been merged */
    int64_t stride;  /* the most that the next leg may cover */
    uint32_t pieces; /* legs so far */
} gait;

typedef struct mover {
    worker *worker;
    uint32_t index;
    collide_response response;
    bool forced, with_actors, stays_ahead;
    bool is_wedged, is_on_the_level;
    unsigned held;
    vec2l asked;       /* the whole move */
    vec2d last_normal; /* of the latest block, or zero */
    vec2d
        steepness; /* if it is wedged: the most that a step along each axis takes it from a side */
    aabb area;     /* all that it has passed over */
    collider self; /* at the corner of `now` */
    gait gait;
    leg now;
    size_t leg_count;
    leg legs[MAX_LEGS];
} mover;

/* slide_xy spends the first half of the tick on x. */
static inline double leg_ends(const leg *l)
{
    return l->x_first ? X_FIRST_ENDS : 1;
}
static inline vec2l leg_move(const leg *l)
{
    return (vec2l){l->aim.x - l->corner.x, l->x_first ? 0 : l->aim.y - l->corner.y};
}

static inline void halt(leg *l)
{
    l->aim = vec2l_of(l->corner);
    l->x_first = l->on_ground = false;
}

static inline void advance(mover *m, vec2l by)
{
    m->now.corner = vec2_add(m->now.corner, by);
    collider_move(&m->self, by);
    m->area = aabb_union(m->area, m->self.whole.box);
}

static inline bool stays_in_range(const mover *m, vec2l by)
{
    const vec2l corner = vec2l_add(vec2l_of(m->now.corner), by);
    const vec2 allowed = nearest_corner_in_range(definition_of(m->worker->step, m->index), corner);
    return allowed.x == corner.x && allowed.y == corner.y;
}

/* What may block it within `margin` of a move from where it is, until the next such call. */
static inline primitives blockers_around(mover *m, int64_t margin, vec2l move)
{
    const swept_aabb swept = {
        margin > 0 ? aabb_grown(m->self.whole.box, margin) : m->self.whole.box, move};
    if (m->with_actors)
        pairs_widen(m->worker->step, m->index, swept_bounds(swept));
    return blockers_along(m->worker, m->index, &swept, m->with_actors);
}

/* Whether a move from the offset `from` meets nothing. It overwrites the worker's blocks. */
static inline bool is_free(const mover *m, vec2l from, vec2l move, primitives near)
{
    const collider there = collider_moved(m->self, from);
    impact first;
    return vec2l_is_zero(move) || !find_blocks(m->worker, &there, move, near, &first);
}

/* ---- walk.c ---- */

bool mover_stands(mover *m);

/* Whether it stands, and the whole of its move is over a level floor with nothing else near. */
bool walks_on_the_level(mover *m);

/* Takes a walker that stands onto the ground, where its part along `down` counts for nothing. */
void start_walking(mover *m);

/* Follows the ground for one leg. False when the move is over. */
bool walk_leg(mover *m);

/* A walker's response to a surface that it has reached in the air. What it leaves of the move is
 * then deflected as a slide's is. */
void walker_meet(mover *m, vec2d normal, bool may_land);

/* ---- nudge.c ---- */

/* For one that has reached a level or upright face. If a shift within its `nudge` lets it go on,
 * makes that shift and returns true. The worker's blocks are kept. */
bool nudge_past(mover *m, vec2d normal);

#endif
