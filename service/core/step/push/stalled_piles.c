/* Passes can hand an overlap round a pile for ever, or lock it between walls. So a pile that
 * nothing drives must lose a share of its overlap in each tick. If it has not, its members are
 * placed one by one, from the inside outward, each at the nearest place that is clear of those
 * before it. If some find none, the pile is laid out on a lattice. */
#include "service/core/geometry/contact.h"
#include "service/core/step/move/lattice.h"
#include "service/core/step/move/surroundings.h"
#include "service/core/step/push/solver.h"
#include "service/core/step/state/events.h"

enum member_state { UNSEEN, SEEN, QUEUED, PLACED };

typedef struct displacement {
    uint32_t index;
    vec2 from;
} displacement;

typedef struct pile {
    step *step;
    uint8_t *states; /* by index */
    index_array members;
    index_array drawn_in; /* unseen others that its members came to overlap */
    event_array queue;
    ARRAY(displacement) displaced;
    obstacle_list obstacles;
    primitive_array primitives;
    vec2d anchor;
    int64_t allowance; /* of obstacles */
    aabb covered;      /* holds all that have been placed */
} pile;

/* ---- Whether it has stalled ---- */

/* 0 if it is too slight to part. */
static int64_t overlap_at(const step *s, const pair *p, vec2 a_corner, vec2 b_corner)
{
    const collider a = collider_at(s, p->a, a_corner);
    const collider b = collider_at(s, p->b, b_corner);
    if (!(p->flags & PAIR_PUSHES) || !colliders_overlap(&a, &b))
        return 0;
    const int64_t depth = colliders_penetration(&a, &b).depth;
    return a.parts || b.parts || is_worth_parting(body_of(s, p->a), body_of(s, p->b), (double)depth)
               ? depth
               : 0;
}

static int64_t overlap_now(const step *s, const pair *p)
{
    return overlap_at(s, p, body_of(s, p->a)->corner, body_of(s, p->b)->corner);
}

/* Fills `members` with all that are joined to the first by a push or an overlap. */
static bool gather_undriven(pile *all, const uint8_t *is_pushed, uint32_t first)
{
    const step *s = all->step;
    bool any_is_driven = false;
    all->members.count = 0;
    all->states[first] = SEEN;
    array_add(&all->members, first);
    for (size_t i = 0; i < all->members.count; i++) {
        const uint32_t index = all->members.items[i];
        any_is_driven = any_is_driven || is_steered(s, index) || is_pushed[index];
        EACH_PAIR_OF (s, index, at) {
            const uint32_t other = partner_in(pair_at(s, at), index);
            if (all->states[other] == UNSEEN &&
                (have_pushed(pair_at(s, at)) || overlap_now(s, pair_at(s, at)) > 0) &&
                array_push(&all->members, other))
                all->states[other] = SEEN;
        }
    }
    return !any_is_driven;
}

typedef enum progress { ENOUGH, TOO_LITTLE, NONE_AT_ALL, BEGAN_CLEAR } progress;

/* Passes even overlaps out, which shows in the sum of their squares. */
static progress progress_of(const pile *all)
{
    const step *s = all->step;
    int128 before = 0;
    int128 after = 0;
    for (size_t i = 0; i < all->members.count; i++) {
        EACH_PAIR_OF (s, all->members.items[i], at) {
            const pair *p = pair_at(s, at);
            if (p->a != all->members.items[i])
                continue;
            const int64_t began = overlap_at(s, p, base_of(s, p->a), base_of(s, p->b));
            const int64_t now = overlap_now(s, p);
            before += (int128)began * began;
            after += (int128)now * now;
        }
    }
    return after * LEAST_PROGRESS <= before * (LEAST_PROGRESS - 1) ? ENOUGH
           : after < before                                        ? TOO_LITTLE
           : before > 0                                            ? NONE_AT_ALL
                                                                   : BEGAN_CLEAR;
}

/* Gravity presses actors into gaps that are a little too narrow. One that was taken far out of such
 * a gap would be seen to leap, and might fall back in. */
static bool is_wedged_by_gravity(const pile *all)
{
    const step *s = all->step;
    bool any_falls = false;
    for (size_t i = 0; i < all->members.count && !any_falls; i++)
        any_falls = fall_asked(s, all->members.items[i]) > 0;
    for (size_t i = 0; i < all->members.count && any_falls; i++) {
        EACH_PAIR_OF (s, all->members.items[i], at) {
            const pair *p = pair_at(s, at);
            if (4 * (double)overlap_now(s, p) > smaller_side(body_of(s, p->a), body_of(s, p->b)))
                return false;
        }
    }
    return any_falls;
}

/* ---- Placing its members ---- */

static double anchor_along(unsigned held, int32_t least, int32_t most)
{
    const bool is_held_low = held & 1;
    const bool is_held_high = held >> SIDE_POSITIVE & 1;
    return is_held_low == is_held_high ? ((double)least + most) / 2 : is_held_low ? least : most;
}

/* The middle of the pile, or the side of it that is against a wall. */
static vec2d anchor_of(const pile *all)
{
    aabb bounds = body_of(all->step, all->members.items[0])->box;
    unsigned held = 0;
    for (size_t i = 0; i < all->members.count; i++) {
        bounds = aabb_union(bounds, body_of(all->step, all->members.items[i])->box);
        held |= body_of(all->step, all->members.items[i])->held;
    }
    return (vec2d){anchor_along(held, bounds.x0, bounds.x1),
                   anchor_along(held >> SIDE_ALONG_Y, bounds.y0, bounds.y1)};
}

/* Those that cannot move come first. */
static void enqueue(pile *all, uint32_t index)
{
    const awake_body *b = body_of(all->step, index);
    const vec2d off = vec2d_sub(aabb_centre(b->box), all->anchor);
    if (all->states[index] == UNSEEN)
        array_add(&all->drawn_in, index);
    all->states[index] = QUEUED;
    all->allowance += OBSTACLES_A_MEMBER;
    events_push(&all->queue, (event){b->state & IS_STUCK ? -1 : dot(off, off),
                                     id_of(all->step, index), .item = index});
}

/* Adds the placed actors within range, which may be crossed. Returns whether it is inside any. */
static bool add_placed(pile *all, uint32_t index, int64_t range)
{
    step *s = all->step;
    const collider self = collider_of(s, index);
    const aabb area = aabb_grown(self.whole.box, range);
    const size_t first = all->obstacles.pairs.count;
    bool inside = false;
    pairs_widen(s, index, area);
    EACH_PAIR_OF (s, index, at) {
        const uint32_t other = partner_in(pair_at(s, at), index);
        if (!(pair_at(s, at)->flags & PAIR_PUSHES) || all->states[other] != PLACED ||
            !aabb_meets(area, body_of(s, other)->box))
            continue;
        const collider shape = collider_of(s, other);
        primitive_iterator it;
        primitive part;
        all->primitives.count = 0;
        for (primitives_start_all(&it, &shape); primitives_next(&it, &part);) {
            part.slot = slot_of(s, other);
            array_add(&all->primitives, part);
        }
        obstacles_add(s, &all->obstacles, &self,
                      (primitives){all->primitives.items, all->primitives.count});
        inside |= overlap_now(s, pair_at(s, at)) > 0;
    }
    for (size_t i = first; i < all->obstacles.pairs.count; i++)
        all->obstacles.pairs.items[i].may_be_crossed = true;
    return inside;
}

static bool find_clear_place(pile *all, uint32_t index, vec2l *way)
{
    step *s = all->step;
    const awake_body *b = body_of(s, index);
    /* No way crosses a wall, so one that leads beyond all the others has passed a clear place. */
    const aabb all_round = aabb_union(all->covered, b->box);
    const int64_t limit = min_l(min_l(PILE_RANGE * aabb_longer_side(b->box), INT32_MAX),
                                aabb_width(all_round) + aabb_height(all_round));
    *way = (vec2l){0, 0};
    obstacles_clear(&all->obstacles);
    if (b->state & IS_STUCK || !add_placed(all, index, 0))
        return true;
    for (int64_t range = aabb_longer_side(b->box) / 4 + 1;; range = min_l(2 * range, limit)) {
        obstacles_find(s, &all->obstacles, index, range);
        add_placed(all, index, range);
        const surroundings around = surroundings_of(s, &all->obstacles, index, range);
        all->allowance -= (int64_t)around.count;
        if (all->allowance < 0 || around.count > MAX_ESCAPE_PIECES || step_failed(s))
            return false;
        if (shortest_way_out(&around, way))
            return true;
        if (range == limit)
            return false;
    }
}

/* Any that it comes to overlap must be placed too. */
static bool place_member(pile *all, uint32_t index)
{
    step *s = all->step;
    awake_body *b = body_of(s, index);
    vec2l way;
    if (!find_clear_place(all, index, &way) ||
        (!vec2l_is_zero(way) && !array_push(&all->displaced, (displacement){index, b->corner})))
        return false;
    b->box = aabb_moved(b->box, way);
    all->covered = aabb_union(all->covered, b->box);
    all->states[index] = PLACED;
    EACH_PAIR_OF (s, index, at) {
        const uint32_t other = partner_in(pair_at(s, at), index);
        if (all->states[other] < QUEUED && overlap_now(s, pair_at(s, at)) > 0)
            enqueue(all, other);
    }
    return true;
}

/* Returns whether there was room. If not, it is left as it was. */
static bool place_members(pile *all)
{
    const step *s = all->step;
    bool has_room = true;
    all->anchor = anchor_of(all);
    all->allowance = OBSTACLES_A_PILE;
    all->covered = body_of(s, all->members.items[0])->box;
    all->queue.count = all->displaced.count = all->drawn_in.count = 0;
    for (size_t i = 0; i < all->members.count; i++)
        enqueue(all, all->members.items[i]);
    while (has_room && all->queue.count > 0)
        has_room = place_member(all, events_pop(&all->queue).item);
    for (size_t i = 0; i < all->displaced.count; i++) {
        awake_body *b = body_of(s, all->displaced.items[i].index);
        if (has_room)
            b->state |=
                WAS_FORCED | (fits_kernels(offset_to(s, all->displaced.items[i].index,
                                                     origin_of(s, all->displaced.items[i].index)))
                                  ? 0
                                  : WENT_FAR);
        else
            move_box_to(b, all->displaced.items[i].from);
    }
    for (size_t i = 0; !has_room && i < all->drawn_in.count; i++)
        all->states[all->drawn_in.items[i]] = UNSEEN;
    return has_room;
}

/* Its overlap then only ever falls, so it cannot shake. It stays awake, in case a door opens. */
static void take_back_pushes(const pile *all)
{
    step *s = all->step;
    for (const uint32_t *index = all->members.items; index != array_end(&all->members); index++) {
        go_back(s->workers, *index);
        body_of(s, *index)->state |= STAYS_AWAKE;
    }
    pairs_widen_requested(s);
}

/* A lattice moves every member, so it is the last resort, and not for an overlap that is new in
 * this tick. But in an overfull pile most would have far to search. */
static void place_if_stalled(pile *all, const uint8_t *is_pushed)
{
    step *s = all->step;
    const progress made = progress_of(all);
    const size_t count = all->members.count;
    if (made == ENOUGH || is_wedged_by_gravity(all) ||
        (!(count > HEAP_DEPTH && is_overfull(s, all->members.items, count)) &&
         place_members(all)) ||
        (made != BEGAN_CLEAR && lay_out_pile(s, all->members.items, count, is_pushed)))
        return;
    if (made != TOO_LITTLE && !s->world->settings.down)
        take_back_pushes(all);
}

void place_stalled_piles(solver *owner, const plans *planned)
{
    step *s = owner->step;
    arena *scratch = step_scratch(s);
    const size_t capacity = s->world->awake.capacity;
    event_array seeds = IN_ARENA(scratch);
    uint32_t rider;
    for (size_t i = 0; i < owner->resting.count; i++)
        array_add(&seeds,
                  (event){0, id_of(s, owner->resting.items[i]), .item = owner->resting.items[i]});
    for (size_t i = 0; (rider = stacks_rider(s, i)) != NO_INDEX; i++) {
        if (!is_driven(s, rider) && body_of(s, rider)->state & WAS_FORCED)
            array_add(&seeds, (event){0, id_of(s, rider), .item = rider});
    }
    pile all = {s,
                .members = IN_ARENA(scratch),
                .drawn_in = IN_ARENA(scratch),
                .queue = IN_ARENA(scratch),
                .displaced = IN_ARENA(scratch),
                .obstacles = obstacles_in(scratch),
                .primitives = IN_ARENA(scratch)};
    uint8_t *is_pushed = seeds.count > 0 ? arena_take_zeroed(scratch, capacity, 1) : NULL;
    if (!is_pushed || !pairs_link(s) || !(all.states = arena_take_zeroed(scratch, capacity, 1)))
        return;
    for (size_t i = 0; i < planned->pushes.count; i++)
        is_pushed[planned->pushes.items[i].index] = 1;
    events_sort(&seeds);
    for (size_t i = 0; i < seeds.count && !step_failed(s); i++) {
        if (all.states[seeds.items[i].item] == UNSEEN &&
            gather_undriven(&all, is_pushed, seeds.items[i].item))
            place_if_stalled(&all, is_pushed);
    }
    restart_for_jumps(s);
}
