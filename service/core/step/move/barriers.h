/* The walls and platforms around a body. Any worker may call these for a body of its own.
 *
 * Once the platforms have moved, a body's barriers are looked up once for its whole fat AABB, and
 * most bodies learn that there are none. The first few tile maps are the terrain, which is read
 * directly. Other barriers are found in the world's grid. */
#ifndef CORE_STEP_MOVE_BARRIERS_H
#define CORE_STEP_MOVE_BARRIERS_H

#include "service/core/step/state/step.h"

/* On worker 0, after step 4. */
void barriers_survey(step *s);

/* Tells the grid where a platform is now. */
void barriers_refile(step *s, uint32_t index);

/* Whether the terrain is all that can be within the body's fat AABB. */
static inline bool only_terrain_is_near(const step *s, uint32_t index)
{
    return s->barriers.surveyed &&
           !(s->barriers.has_others && (s->motions.isolated[index] ||
                                        body_of(s, index)->state & (SIGHTED_BARRIER | IS_STRAY)));
}

static inline bool may_meet_map(const step *s, uint32_t index, uint32_t map)
{
    return !filter_pair(filter_of_index(s, index), s->barriers.map_filters[map]);
}

/* Makes the list of a body's walls, to be filled in, and adds this to its state. NULL if memory is
 * short. */
static inline primitive *barriers_room_for(worker *w, uint32_t index, size_t count, uint32_t state)
{
    notes *noted = own_notes(w, index);
    primitive *walls = arena_take_small(&w->memory, count * sizeof *walls);
    if (walls) {
        noted->walls = walls;
        noted->wall_count = (uint8_t)count;
        noted->struck_sides = 0;
        body_of(w->step, index)->state |= WALLS_KNOWN | WALLS_LISTED | state;
    }
    return walls;
}

/* Sets the body's WALL_STATE. */
void barriers_list(worker *w, uint32_t index);

/* None if there are too many. */
static inline primitives walls_near(worker *w, uint32_t index)
{
    const awake_body *b = body_of(w->step, index);
    if (!(b->state & WALLS_KNOWN))
        barriers_list(w, index);
    if (!(b->state & WALLS_LISTED))
        return (primitives){0};
    const notes *noted = notes_of(w->step, index);
    return (primitives){noted->walls, noted->wall_count};
}

/* Appends their slots to the worker's `found`. */
void barriers_search(worker *w, const swept_aabb *area);

/* Whether a barrier exists for the body at this stage of the tick, and if so as what collider. */
bool barrier_for(const step *s, uint32_t index, uint32_t slot, collider *barrier);

/* The primitives that may block a move, until the worker's next call. Those of one body are
 * together. Solid actors count too if asked for, and then the fat AABB must cover the move. So do
 * the actors that are its `obstacles`. */
primitives blockers_along(worker *w, uint32_t index, const swept_aabb *along, bool with_actors);

/* Appends an actor's primitives that may block a move to the worker's. */
void blockers_add_actor(worker *w, uint32_t actor, const swept_aabb *along);

#endif
