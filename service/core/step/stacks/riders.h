/* What the files of this folder share. */
#ifndef CORE_STEP_STACKS_RIDERS_H
#define CORE_STEP_STACKS_RIDERS_H

#include "service/core/geometry/ground.h"
#include "service/core/step/stacks/stacks.h"

/* Where a rider was before it was lifted, and its latest hit then and since. */
typedef struct lift_record {
    vec2 from;
    const hit *hits_before, *hits_after;
} lift_record;

typedef struct rider {
    uint32_t index;
    uint32_t support; /* what it began on, or has landed on; NO_INDEX if that is not moving */
    uint32_t support_pair;
    bool support_is_known;
    uint32_t visit;              /* the last walk through the riders that reached it */
    vec2 own_seen, support_seen; /* where the two were when the stacks were last settled */
    vec2l lag;                   /* how far walls have kept it behind its support */
    int64_t lifted;              /* how far lowers have raised it in this round of settling */
    lift_record lift;            /* if it has been lifted */
    vec2l due;                   /* how far it is about to be carried */
} rider;

typedef struct stack_set {
    ARRAY(rider) riders;
    uint32_t *rider_of;  /* by index, or NO_INDEX */
    index_array stacked; /* pairs */
    index_array lifts;   /* pairs whose upper has been lifted in this round of settling */
    index_array floored; /* actors that have floors */
    uint32_t *pushed_as; /* by index, its place in a platform's push; stale ones are told by that */
    bool moves_are_fresh; /* step 5 is not over, so a requested move may still be cut short */
    uint32_t visit;
    ARRAY(footing) footings; /* scratch */
} stack_set;

/* The tick's set, which is made on first use. NULL if memory is short. */
stack_set *stacks_of(step *s);

/* NULL if it is not one. It lasts until a rider is added. */
static inline rider *rider_at(const step *s, uint32_t index)
{
    const stack_set *all = s->stacks;
    return all && index != NO_INDEX && all->rider_of[index] != NO_INDEX
               ? &all->riders.items[all->rider_of[index]]
               : NULL;
}

static inline uint32_t upper_in(const pair *p)
{
    return p->flags & PAIR_A_ON_B ? p->a : p->b;
}

/* What the partner is to this member of a pair. */
static inline enum stoppers relation_in(const pair *p, uint32_t index)
{
    return !(p->flags & PAIR_STACKED) ? OTHERS : upper_in(p) == index ? LOWERS : UPPERS;
}

static inline int64_t along_down(const step *s, vec2l move)
{
    const collide_direction down = s->world->settings.down;
    const int64_t along = direction_is_along_x(down) ? move.x : move.y;
    return down == COLLIDE_MINUS_X || down == COLLIDE_MINUS_Y ? -along : along;
}

static inline vec2l steps_down(const step *s, int64_t steps)
{
    const vec2d down = direction_normal(s->world->settings.down);
    return (vec2l){(int64_t)down.x * steps, (int64_t)down.y * steps};
}

static inline vec2l moved_since_base(const step *s, uint32_t index)
{
    return vec2l_between(base_of(s, index), body_of(s, index)->corner);
}

/* How far down a collider reaches, less its rounding. An upper's is less than its lower's, so this
 * orders a stack of boxes and circles of any sizes. */
static inline int64_t foot_of(const step *s, const collider *c)
{
    return aabb_extent(c->whole.box, s->world->settings.down) - c->whole.radius;
}

/* An actor's turn, where the lowest goes first. */
static inline event turn_from_below(const step *s, uint32_t index)
{
    const collider own = collider_of(s, index);
    return (event){(double)-foot_of(s, &own), id_of(s, index), .item = index};
}

static inline stance stance_of_index(const step *s, uint32_t index)
{
    return definition_stance(definition_of(s, index), s->world->settings.down);
}

/* A walker that follows the ground is not falling, though it may go down. */
static inline bool is_walking_at(const step *s, uint32_t index, double time)
{
    if (!(body_of(s, index)->state & HAS_LEGS))
        return false;
    const leg *l = last_leg(s, index);
    while (l->time > time)
        l--;
    return l->on_ground;
}

static inline void note_support(const step *s, uint32_t at)
{
    pair_touch(pair_at(s, at), upper_in(pair_at(s, at)),
               direction_normal(direction_opposite(s->world->settings.down)));
}

/* ---- supports.c ---- */

bool stands_on(const collider *upper, const stance *how, const collider *lower);
bool stands_now(step *s, uint32_t index);
void mark_landed(step *s, uint32_t at, uint32_t upper);

/* Fills in its `support`, if that is not known yet. */
void find_support_of(step *s, rider *r);

/* ---- obstacles.c ---- */

/* Makes a collider block the actor's moves, as far as they keep within `area`. One actor's are
 * added together, and last until IS_AMONG_ACTORS is cleared. */
void add_obstacle(step *s, uint32_t index, uint32_t other, const collider *shape, aabb area);

bool has_hit_actor(const step *s, uint32_t index, uint32_t other);

/* A walker may hit the side of a floor that it could not step onto, and that is no landing. */
bool has_hit_top_of(const step *s, uint32_t index, uint32_t lower);

/* ---- landings.c ---- */

/* In step 5, when the stacks have settled. Returns whether they must be settled again. */
bool land_where_paths_meet(step *s);

/* ---- lift.c ---- */

/* Those that an actor has risen into have landed on it, whatever raised it. */
void land_on_risen_actors(step *s);

/* Each returns whether it moved anything. */
bool lift_uppers(step *s, force_time when);
bool put_lowers_back(step *s, force_time when);

/* Takes back the last round's lifts, once a lower's move has changed. The next makes them anew. */
void undo_lifts(step *s, force_time when);

/* An upper may be left in its lower's side, or be too tight under a ceiling. The two part across,
 * the upper first. */
void part_stacked_pairs(step *s);

#endif
