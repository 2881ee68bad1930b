/* Moving an agent, and reading back its path. */
#ifndef CORE_TICK_TRAVEL_H
#define CORE_TICK_TRAVEL_H

#include "service/core/tick/barriers.h"

typedef enum force_time { THROUGH_THE_TICK, AT_THE_END } force_time;

/* Stages call walk and force, in shortcuts.h. */
void walk_in_full(lane *l, uint32_t index);
uint8_t force_in_full(lane *l, uint32_t index, wide move, force_time when);

/* Blocks a requested move at `time` by the lane's `blocks`, whose first surface moves along its
 * normal at `speed` steps a tick, and follows the rest anew. */
void redirect(lane *l, uint32_t index, double time, double speed, collide_response response);

static inline collide_velocity velocity_before(const tick *t, uint32_t index)
{
    return t->agents[index].traits & HAS_VELOCITY ? t->bodies->details[t->slots[index]].velocity
                                                  : (collide_velocity){0, 0};
}

static inline void prefetch_velocity(const tick *t, uint32_t index)
{
    if (t->agents[index].traits & HAS_VELOCITY)
        __builtin_prefetch(&t->bodies->details[t->slots[index]].velocity);
}

collide_velocity agent_velocity(const tick *t, uint32_t index);
void agent_set_velocity(lane *l, uint32_t index, collide_velocity velocity);

/* Paths are offsets from where the agent is now. */
void walked_path(const tick *t, uint32_t index, path *p);
void whole_path(const tick *t, uint32_t index, path *p);
rect path_area(const path *p, rect box);

/* The last resort: it has not moved since step 4. Its hits and new velocity stand. */
void return_to_base(tick *t, uint32_t index);

static inline const course *turns_of(const tick *t, uint32_t index)
{
    lane_ref ref = t->notes[index].turns;
    return &shared_items(t->lanes[ref.lane].turns)[ref.at];
}

static inline const hit *hit_at(const tick *t, lane_ref ref)
{
    return is_ref(ref) ? &shared_items(t->lanes[ref.lane].hits)[ref.at] : NULL;
}

static inline const hit *latest_hit(const tick *t, uint32_t index)
{
    return t->agents[index].state & HAS_HITS ? hit_at(t, t->notes[index].hits) : NULL;
}

#endif
