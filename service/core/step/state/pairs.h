/* Who is near whom, kept true as bodies are pushed about. Only worker 0 calls these, outside
 * parallel jobs, unless a comment says otherwise.
 *
 * An awake body is in the sweep-and-prune index until it outgrows its fat AABB, and from then on it
 * is a stray. A sleeping neighbour stays in the world's grid until something wakes it. */
#ifndef CORE_STEP_STATE_PAIRS_H
#define CORE_STEP_STATE_PAIRS_H

#include "service/core/step/state/step.h"

/* Each body's flags decide what the pair is. */
static inline uint32_t pair_roles(uint32_t a, uint32_t b)
{
    uint32_t either = a | b;
    if (a & b & IS_ACTOR)
        return either & (PASSES | IS_GHOST) ? 0 : either & IS_SOLID ? PAIR_BLOCKS : PAIR_PUSHES;
    uint32_t projectile = a & IS_PROJECTILE ? a : b;
    if (!(projectile & IS_PROJECTILE) || projectile & PASSES)
        return 0;
    const uint32_t targets = projectile & HAS_STOPPERS ? IS_ACTOR | IS_SENSOR : IS_ACTOR;
    return (either & targets && !(either & IS_GHOST)) || either & IS_PLATFORM ? PAIR_STOPS : 0;
}

static inline uint32_t pair_shapes(uint32_t a, uint32_t b)
{
    return (a | b) & (SHAPE_IS_GENERAL | HAS_MASS | NEEDS_SCALAR | IS_PLATFORM)
               ? 0
               : (a | b) & PAIR_SHAPES;
}

/* A pair's entry in a batch is its number, with a bit for each member whose latest move counts. */
#define A_MOVED 0x40000000U
#define B_MOVED 0x80000000U
enum { PAIR_NUMBER = A_MOVED - 1 };

static inline double smaller_side(const awake_body *a, const awake_body *b)
{
    return (double)min_l(aabb_shorter_side(a->box), aabb_shorter_side(b->box));
}

/* Two actors that nothing presses together may keep an overlap that is too slight to see. Rounding
 * would otherwise keep a packed crowd trembling for ever. */
static inline bool is_worth_parting(const awake_body *a, const awake_body *b, double depth)
{
    return depth * SLIGHTEST_OVERLAP > smaller_side(a, b);
}

static inline uint32_t partner_in(const pair *p, uint32_t index)
{
    return p->a ^ p->b ^ index;
}
static inline pair *pair_at(const step *s, uint32_t at)
{
    return &s->pairs.list.items[at];
}

PREFETCHER void prefetch_pairs(const step *s, const batch *entries)
{
    const pair *list = s->pairs.list.items;
    const awake_body *bodies = s->motions.bodies;
    for (size_t i = 0, count = share_outgrows_cache(s) ? entries->count : 0; i < count; i++) {
        __builtin_prefetch(&bodies[list[entries->items[i] & PAIR_NUMBER].a]);
        __builtin_prefetch(&bodies[list[entries->items[i] & PAIR_NUMBER].b]);
    }
}

static inline unsigned pair_side(const pair *p)
{
    return p->flags >> PAIR_SIDE_SHIFT & 3;
}

static inline vec2d pair_normal(const pair *p)
{
    return p->flags & PAIR_SQUARELY ? side_normal(pair_side(p)) : (vec2d){p->normal_x, p->normal_y};
}

/* Notes that they have met, with `a` to be pushed along this normal. Any worker may call it. */
static inline void pair_meet(pair *p, vec2d normal)
{
    /* GCC 12 vectorises a pair of casts to float and back into no rounding at all. */
    volatile float x = (float)normal.x;
    volatile float y = (float)normal.y;
    p->normal_x = x;
    p->normal_y = y;
    p->flags &= ~(PAIR_SQUARELY | 3U << PAIR_SIDE_SHIFT);
    p->flags |= PAIR_MET |
                (is_axis_aligned(normal) ? PAIR_SQUARELY | side_of(normal) << PAIR_SIDE_SHIFT : 0);
}

/* Gives two actors a contact in this tick, whatever their paths. The normal points at `index`. */
static inline void pair_touch(pair *p, uint32_t index, vec2d normal)
{
    if (!(p->flags & (PAIR_MET | PAIR_TOUCHED))) {
        p->normal_x = (float)(p->a == index ? normal.x : -normal.x);
        p->normal_y = (float)(p->a == index ? normal.y : -normal.y);
    }
    p->flags |= PAIR_TOUCHED | PAIR_NEAR;
}

static inline bool have_pushed(const pair *p)
{
    return (p->flags & (PAIR_PUSHES | PAIR_MET)) == (PAIR_PUSHES | PAIR_MET);
}

void pairs_add(step *s, uint32_t one, uint32_t other);

/* Links each body's pairs into a list, if that is not done yet. False if memory is short. */
bool pairs_link(step *s);

/* After pairs_link. Pairs that are added on the way are not visited. */
#define EACH_PAIR_OF(s, index, at)                                \
    for (uint32_t at = (s)->pairs.first[index]; (at) != NO_INDEX; \
         (at) = (s)->pairs.links.items[at].next[pair_at((s), (at))->b == (index)])

/* The body's index. A sleeping one is lent an index, and stays asleep. NO_INDEX if there is no
 * room, and then the tick is started again with more. */
uint32_t pairs_adopt(step *s, uint32_t slot);

/* Takes back the indexes of the neighbours that slept on. */
void pairs_release_neighbours(step *s);

/* Wakes the body, widens its fat AABB to cover an area, and adds the pairs that this brings. */
void pairs_widen(step *s, uint32_t index, aabb area);

static inline void pairs_wake(step *s, uint32_t index)
{
    if (!(body_of(s, index)->state & IS_AWAKE))
        pairs_widen(s, index, body_of(s, index)->box);
}

/* The same from any worker. It takes effect at pairs_widen_requested. */
static inline void pairs_request_widening(worker *w, uint32_t index, aabb area)
{
    if (!aabb_contains(w->step->motions.fat[index], aabb_grown(area, TOUCH_GAP)))
        array_add(&w->widenings, (widening){index, area});
}

void pairs_widen_requested(step *s);

/* Makes an oversize body a stray, and finds its pairs unless clusters have. */
void pairs_add_oversize(step *s, uint32_t index);

/* Fills `awake_nearby` and `sleeping_nearby`. It finds no barrier at rest, and nobody isolated. */
void pairs_find_nearby(step *s, aabb area);

/* Appends, for each body of the sweep-and-prune index, the items of a grid that its fat AABB meets,
 * as pairs of its index and the item. It searches from whichever side has far fewer, and leaves out
 * the items for which `is_ignored`, if given, is true. */
void pairs_search_grid(step *s, const hash_grid *grid,
                       bool (*is_ignored)(const step *s, uint32_t slot), index_pair_array *found);

#endif
