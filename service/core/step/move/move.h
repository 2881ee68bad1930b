/* Moving one body against what blocks it. Every requested and forced move goes through here.
 *
 * move.c states the rule, and slide.h has its kernel. */
#ifndef CORE_STEP_MOVE_MOVE_H
#define CORE_STEP_MOVE_MOVE_H

#include "service/core/step/move/barriers.h"
#include "service/core/step/move/blocks.h"

typedef enum force_time { THROUGH_THE_TICK, AT_THE_END } force_time;

typedef enum force_cause {
    CARRIED,        /* or put somewhere. It slides */
    PUSHED,         /* the same, but a walker that stands follows the ground */
    PLATFORM_PUSHED /* and any other goes far enough along a slanted face to stay ahead */
} force_cause;

/* Any worker may call these for a body of its own. Afterwards, call pairs_widen_requested. */
void move_as_requested(worker *w, uint32_t index);

/* Makes the requested moves of all the bodies of these kinds, on the workers. */
void move_all_as_requested(step *s, uint32_t kinds);

/* Pushes or carries a body, whatever its response. Returns a bit for each side that stopped it.
 * Solid actors stop an actor too, so in a world that has any, only worker 0 may call this, outside
 * a parallel job. */
unsigned move_by_force(worker *w, uint32_t index, vec2l move, force_cause cause, force_time when);

/* Whether a push is one that the body would walk, if it stands. */
static inline bool may_walk_when_pushed(const step *s, uint32_t index, vec2l move)
{
    const collide_direction down = s->world->settings.down;
    return response_of(body_of(s, index)->flags) == COLLIDE_WALK && steps_toward(move, down) >= 0 &&
           steps_toward(move, direction_across(down)) != 0;
}

/* True only if a forced move is sure to meet nothing that blocks, and stays in the fat AABB. */
static inline bool is_surely_clear(const step *s, uint32_t index, vec2l move)
{
    const awake_body *b = body_of(s, index);
    if (b->state & (IS_STUCK | NEAR_SOLID | IS_AMONG_ACTORS) ||
        !(b->state & (IS_UNOBSTRUCTED | WALLS_ARE_BOXES)) || b->flags & NEEDS_SCALAR ||
        !fits_kernels(move))
        return false;
    const quad toward =
        quad_outward((quad){(int32_t)move.x, (int32_t)move.y, (int32_t)move.x, (int32_t)move.y});
    const quad reach = toward & (toward > 0);
    const quad box = quad_load(&b->box);
    const quad fat = quad_load(&s->motions.fat[index]);
    if (quad_signs(quad_outward(fat - box) - reach - TOUCH_GAP) != 0)
        return false;
    if (b->state & IS_UNOBSTRUCTED)
        return true;
    if (response_of(b->flags) == COLLIDE_WALK || !quad_contains(quad_load(&COORDINATE_RANGE), fat))
        return false;
    const notes *noted = notes_of(s, index);
    const quad swept = box + quad_outward(reach);
    bool enters = false;
    for (const primitive *wall = noted->walls; wall < noted->walls + noted->wall_count; wall++)
        enters |= quad_signs(quad_entries(swept, quad_load(&wall->box)) - 1) == 0;
    return !enters;
}

/* Whether it would walk that push, and if so how far across it would get. It moves nothing. */
bool try_walking_push(worker *w, uint32_t index, vec2l move, int64_t *across);

/* The move that it would make if no actor were in its way. It moves nothing. */
vec2l try_platform_push(worker *w, uint32_t index, vec2l move);

/* These two are for worker 0. The first blocks a requested move at `time` by the worker's `blocks`,
 * whose first surface moves along its normal at `speed` steps a tick, and follows the rest anew
 * unless it `halts`. */
void move_redirect(worker *w, uint32_t index, double time, double speed, collide_response response,
                   bool halts);
void move_set_velocity(worker *w, uint32_t index, collide_velocity velocity);

/* For worker 0. Another actor blocks this one's requested move at `time`, and it follows the rest
 * anew. `other_speed` is along the block's normal. Returns whether its path has changed. */
bool block_actor(step *s, uint32_t index, const block *by, double time, double other_speed,
                 collide_response response, bool halts);

#endif
