/* The walls and platforms around an agent. */
#ifndef CORE_TICK_BARRIERS_H
#define CORE_TICK_BARRIERS_H

#include "service/core/tick/pairs.h"

typedef struct pieces {
    const piece *items;
    size_t count;
} pieces;

/* Once the platforms have moved. */
void survey_terrain(tick *t);

static inline bool is_let_in(const tick *t, uint32_t index, const terrain_map *map)
{
    uint32_t flags = t->agents[index].traits;
    if ((flags & (IS_TANGIBLE | IS_SPENT | IS_BARRIER | IS_CHILD)) != IS_TANGIBLE ||
        map->group != 0)
        return bodies_may_meet(t->bodies, t->slots[index], map->slot);
    if (flags & MEETS_ALL && map->mask & 1)
        return map->layer != 0;
    const traits *own = &t->bodies->traits[t->slots[index]];
    return own->layer & map->mask && own->mask & map->layer;
}

/* Appends the terrain's tiles in an area. False, with none added, if it spans too many. */
bool add_terrain(lane *l, uint32_t index, const rect *area, piece_list *list);

/* These two learn what is within an agent's reach, and return that as a state. */
uint32_t list_barriers(lane *l, uint32_t index);
uint32_t list_terrain(lane *l, uint32_t index);

static inline uint32_t keep_listed(lane *l, uint32_t index, size_t first, uint32_t state)
{
    if (l->near.count == first)
        return NEAR_NOTHING;
    notes *noted = &l->tick->notes[index];
    noted->near = (lane_ref){(uint32_t)first, l->number};
    noted->near_count = (uint8_t)(l->near.count - first);
    noted->struck = 0;
    return NEAR_LISTED | state;
}

static inline void look_around(lane *l, uint32_t index)
{
    const tick *t = l->tick;
    agent *a = &t->agents[index];
    if (a->state & NEAR_ANY)
        return;
    quad reach = quad_load(&t->reach[index]);
    uint32_t learnt = terrain_is_all(&t->terrain, a->state, t->alone[index])
                          ? list_terrain(l, index)
                          : list_barriers(l, index);
    if (learnt & NEAR_NOTHING && !(a->traits & IS_AWKWARD) &&
        quad_signs(quad_outward(reach) > COLLIDE_MAX_COORDINATE) == 0)
        learnt |= IN_THE_CLEAR;
    agent_mark(a, learnt);
}

static inline pieces listed_near(const tick *t, uint32_t index)
{
    const notes *noted = &t->notes[index];
    if (!(t->agents[index].state & NEAR_LISTED))
        return (pieces){0};
    return (pieces){&shared_items(t->lanes[noted->near.lane].near)[noted->near.at],
                    noted->near_count};
}

/* Fills the lane's `found` with their slots. False if the lane is in trouble. */
bool search_barriers(lane *l, swath area);

/* Whether a barrier exists for the agent at this stage, and if so as what figure. */
bool barrier_for(const tick *t, uint32_t index, uint32_t slot, figure *barrier);

/* The pieces of barriers that a move may meet, until the lane's next call. Solid actors count
 * too if asked for, and then the agent's reach must cover the move. */
pieces blockers_along(lane *l, uint32_t index, const swath *along, bool with_actors);

#endif
