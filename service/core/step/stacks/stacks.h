/* Actors that stand on actors and platforms, in a world with `down`.
 *
 * 1. A pair in which one actor stands or has landed on the other is marked as stacked. Its members
 *    are the upper and the lower, and an upper is a rider.
 * 2. A rider makes its own move as seen from its support, with the actors under it as floors.
 * 3. After anything has moved actors, the stacks are settled: each rider is carried as far as its
 *    support has moved, uppers are lifted out of lowers, and a lower whose upper cannot rise is put
 *    back down.
 *
 * Only worker 0 calls these. They do nothing in a world with no `down`. */
#ifndef CORE_STEP_STACKS_STACKS_H
#define CORE_STEP_STACKS_STACKS_H

#include "service/core/step/move/move.h"
#include "service/core/step/state/events.h"
#include "service/core/step/state/pairs.h"

/* Which actors stop a forced move. A solid one that is neither its upper nor its lower always does.
 */
enum stoppers { UPPERS = 1, LOWERS = 2, OTHERS = 4 };

void stacks_find_new(step *s);

/* Marks the pairs that began the tick stacked, and wakes their members. It is called again as
 * pairs are added, and looks only at those. */
static inline void stacks_find(step *s)
{
    if (s->world->settings.down && s->pairs.seen_by_stacks < s->pairs.list.count)
        stacks_find_new(s);
}

/* The index of each rider that is known, in no set order, and then NO_INDEX. */
uint32_t stacks_rider(const step *s, size_t number);

/* Returns whether it moved anything. `stoppers` is nothing, or OTHERS once pushing is over. Nothing
 * else would then part an upper and its lower, so it does that too. */
bool stacks_settle(step *s, unsigned stoppers, force_time when);

/* Step 5's requested moves, lowest first among the actors that may land on others. Their floors go
 * on blocking them until the second function, which settles the stacks. */
void stacks_move_as_requested(step *s);
void stacks_follow_requested_moves(step *s);

/* After step 5: those that have landed ride what they now stand on, for the rest of the tick. */
void stacks_find_new_supports(step *s);

/* The same after step 4, for those that platforms have brought onto others, or off them. */
void stacks_follow_platforms(step *s);

/* Actors that have lost their moves make the falls that they asked for, as far as room allows. */
void stacks_resume_falls(step *s, const index_array *cut_short);

/* What it has been found to ride, or NO_INDEX. */
uint32_t stacks_support_of(const step *s, uint32_t index);

/* Whether the other is its support, or its support's, and so on. */
bool is_carried_by(step *s, uint32_t index, uint32_t other);

bool is_in_a_stack(const step *s, uint32_t index);

/* move_by_force, for an actor. */
void move_stopped_by(step *s, uint32_t index, vec2l move, unsigned stoppers, force_cause cause,
                     force_time when);

/* Passes a platform's push through the actors that are in the way of this one's move, and then
 * moves it as far as they let it. If none is in the way it does nothing, and returns false. It
 * works with no `down` too. */
bool push_through_actors(step *s, uint32_t index, vec2l move);

/* Reorders a platform's turns, whose items are its pairs, so that a rider's comes after those of
 * the actors under it. It is then pushed only as far as they have not taken it. */
void stacks_put_riders_last(const step *s, uint32_t platform, event_array *turns);

/* Raises a rider by what it is owed of its support's rise, ahead of the next settling. Left lower,
 * it would be pushed into the support's side and take that along. */
void stacks_follow_rise(step *s, uint32_t index);

/* The ground may hold a push that slants down, or hold the stack that it passes through. If the
 * slant is at most 60 degrees and there is room, this gives the move across that goes as far that
 * way. Otherwise it gives `push`. */
vec2l stacks_level_push(step *s, uint32_t index, vec2l push);

/* For after the stacks are settled. The actor and all who are in its way make one move, which goes
 * as far as `move` does. If barriers leave no room for that, it does nothing and returns false. */
bool push_as_one(step *s, uint32_t index, vec2l move);

/* Whether it is in a stack, or has pushed, been pushed by or hit another actor in this tick. */
bool has_met_an_actor(const step *s, uint32_t index);

/* How far along the normal an actor must go to stay ahead of the primitive that met it. */
double push_needed(const meeting *met, const path *actor, const path *route);

/* Whether the lower of two actors that push each other may have to stay where it is. Kernels do not
 * take such a pair. */
static inline bool may_be_stacked(const step *s, const pair *p)
{
    const collide_direction down = s->world->settings.down;
    return down && (p->flags & PAIR_STACKED || aabb_extent(body_of(s, p->a)->box, down) !=
                                                   aabb_extent(body_of(s, p->b)->box, down));
}

/* Whether the actor could stand on a surface with this normal. */
bool could_stand_on(const step *s, uint32_t index, vec2d normal);

#endif
