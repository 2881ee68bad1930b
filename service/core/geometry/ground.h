/* The one test of whether an actor stands, and on what.
 *
 * History finds each tick's `ground` with it, so its results are frozen with the file format. */
#ifndef CORE_GEOMETRY_GROUND_H
#define CORE_GEOMETRY_GROUND_H

#include "service/core/geometry/collider.h"
#include "service/core/geometry/surface.h"

/* What an actor can stand on. */
typedef struct stance {
    collide_direction up;
    double min_level;    /* the least part along `up` that a walkable normal has */
    int64_t step_height; /* 0 unless it walks */
} stance;

double min_level_of(const collide_body *actor);

static inline int32_t step_height_of(const collide_body *actor)
{
    return actor->response == COLLIDE_WALK ? actor->step_height : 0;
}

/* For a world that has `down`. */
static inline stance stance_of(const collide_body *actor, double min_level, collide_direction down)
{
    return (stance){direction_opposite(down), min_level, step_height_of(actor)};
}

static inline bool is_walkable(const stance *s, vec2d normal)
{
    return dot(normal, direction_normal(s->up)) >= s->min_level;
}

/* The most that a walker's height can change in one step across, or by settling on what it touches.
 */
static inline int64_t stance_reach(const stance *s)
{
    return s->step_height + round_up(TOUCH_GAP / s->min_level) + 1;
}

/* Something that an actor may stand on. It may be one-way. */
typedef struct footing {
    collider shape;
    uint64_t id;
} footing;

typedef struct support {
    const footing *body;
    primitive own, other;
    vec2d normal; /* out of `other` */
} support;

/* Finds what the actor stands on: the most level, and of those the lowest id. Give it all that
 * touch the actor, since one may cover a corner of another. False if it stands on none. */
bool find_support(const collider *actor, const stance *s, const footing *bodies, size_t count,
                  support *found);

/* ---- Ledges ----
 *
 * Coming at a primitive, its lip is where its walkable top begins. What is below the lip is a
 * riser. Heights are along `up`, from the world's origin. */

static inline double foot_height(const collider *actor, const stance *s)
{
    return (double)-aabb_extent(actor->whole.box, direction_opposite(s->up));
}

/* Whether this normal is of a walkable edge of the primitive, or of a corner beyond one. A round
 * foot meets a lip with a walkable normal too, and must gain nothing by that. */
bool is_past_lip(const primitive *p, const stance *s, collide_direction ahead, vec2d normal);

/* Whether its lip is at most a step above `foot`, with nothing steep going on up from there. */
bool is_low_ledge(const primitive *p, const stance *s, collide_direction ahead, double foot,
                  const footing *bodies, size_t count);

/* If a primitive is touched only at a sharp corner, with this normal, gives that corner. */
bool is_touched_at_corner(const primitive *p, vec2d normal, vec2l *corner);
bool is_touched_on_curve(const primitive *p, vec2d normal);

#endif
