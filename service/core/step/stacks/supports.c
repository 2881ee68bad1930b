/* Who stands on whom. Until one lands, that depends only on where the bodies were after step 2, so
 * it does not matter when in the tick a sleeping stack is found. */
#include "service/core/geometry/contact.h"
#include "service/core/step/stacks/riders.h"

stack_set *stacks_of(step *s)
{
    if (s->stacks)
        return s->stacks;
    arena *memory = step_memory(s);
    const size_t capacity = s->world->awake.capacity;
    stack_set *all = arena_new(memory, stack_set);
    uint32_t *rider_of = arena_take(memory, capacity, sizeof *rider_of);
    if (!all || !rider_of || !pairs_link(s))
        return NULL;
    *all = (stack_set){.riders = IN_ARENA(memory),
                       .rider_of = memset(rider_of, 0xff, capacity * sizeof *rider_of),
                       .stacked = IN_ARENA(memory),
                       .lifts = IN_ARENA(memory),
                       .floored = IN_ARENA(memory),
                       .footings = IN_ARENA(memory)};
    return s->stacks = all;
}

bool could_stand_on(const step *s, uint32_t index, vec2d normal)
{
    if (dot(normal, direction_normal(s->world->settings.down)) >= 0)
        return false;
    const stance how = stance_of_index(s, index);
    return is_walkable(&how, normal);
}

bool is_in_a_stack(const step *s, uint32_t index)
{
    if (!s->stacks)
        return false;
    EACH_PAIR_OF (s, index, at) {
        if (pair_at(s, at)->flags & PAIR_STACKED)
            return true;
    }
    return false;
}

bool stands_on(const collider *upper, const stance *how, const collider *lower)
{
    support found;
    return find_support(upper, how, &(footing){*lower, 0}, 1, &found);
}

/* It is woken, so that it has pairs with those that stand on it. */
static rider *add_rider(step *s, uint32_t index)
{
    stack_set *all = stacks_of(s);
    if (all && all->rider_of[index] == NO_INDEX &&
        array_push(&all->riders, (rider){index, NO_INDEX, .own_seen = origin_of(s, index)})) {
        all->rider_of[index] = (uint32_t)all->riders.count - 1;
        pairs_wake(s, index);
    }
    return rider_at(s, index);
}

/* The lower is woken too, so a stack is known whole or not at all. */
static void mark_stacked(step *s, uint32_t at, uint32_t upper)
{
    if (!add_rider(s, upper) || !array_push(&s->stacks->stacked, at))
        return;
    pair_at(s, at)->flags |= pair_at(s, at)->a == upper ? PAIR_A_ON_B : PAIR_B_ON_A;
    pairs_wake(s, partner_in(pair_at(s, at), upper));
}

void mark_landed(step *s, uint32_t at, uint32_t upper)
{
    mark_stacked(s, at, upper);
    pair_at(s, at)->flags |= PAIR_LANDED;
}

static bool is_moving_platform(const step *s, uint32_t index)
{
    return body_of(s, index)->state & IS_MOVING_PLATFORM;
}

/* When an actor's support is looked for. */
typedef enum moment { AS_THE_TICK_BEGAN, NOW } moment;

static vec2 corner_at(const step *s, uint32_t index, moment when)
{
    return when == NOW ? body_of(s, index)->corner : origin_of(s, index);
}

static bool began_near(const step *s, const pair *p)
{
    const minkowski bounds = minkowski_of_boxes(origin_box(s, p->a), origin_box(s, p->b));
    return minkowski_bounds_gap(&bounds) <= TOUCH_GAP;
}

/* Two that are deep in each other are a pile, which pushing spreads. */
static bool are_piled(const collider *a, const collider *b)
{
    const minkowski bounds = minkowski_of_boxes(a->whole.box, b->whole.box);
    return minkowski_bounds_gap(&bounds) < 0 && colliders_overlap(a, b) &&
           4 * (int64_t)colliders_penetration(a, b).depth >
               min_l(aabb_shorter_side(a->whole.box), aabb_shorter_side(b->whole.box));
}

static void mark_if_stacked(step *s, uint32_t at, moment when)
{
    const uint32_t index[2] = {pair_at(s, at)->a, pair_at(s, at)->b};
    const collider shape[2] = {collider_at(s, index[0], corner_at(s, index[0], when)),
                               collider_at(s, index[1], corner_at(s, index[1], when))};
    const int64_t b_is_lower_by = foot_of(s, &shape[1]) - foot_of(s, &shape[0]);

    /* A table may stand on a crate with its legs hanging lower. */
    const int tries = shape[0].parts || shape[1].parts ? 2 : b_is_lower_by != 0;
    for (int tried = 0, upper = b_is_lower_by < 0; tried < tries; tried++, upper = !upper) {
        const stance how = stance_of_index(s, index[upper]);
        if (stands_on(&shape[upper], &how, &shape[!upper])) {
            if (!are_piled(&shape[0], &shape[1]))
                (when == NOW ? mark_landed : mark_stacked)(s, at, index[upper]);
            return;
        }
    }
}

/* The actor of a pair with a moving platform that it began near, or NO_INDEX. */
static uint32_t actor_by_platform(const step *s, const pair *p)
{
    if (!is_moving_platform(s, p->a) && !is_moving_platform(s, p->b))
        return NO_INDEX;
    const uint32_t actor = is_moving_platform(s, p->a) ? p->b : p->a;
    return is_movable_actor(s, actor) && began_near(s, p) ? actor : NO_INDEX;
}

void stacks_find_new(step *s)
{
    index_array by_platforms = IN_ARENA(step_scratch(s));
    uint32_t at = (uint32_t)s->pairs.seen_by_stacks;
    for (; at < s->pairs.list.count && !worker_failed(s->workers); at++) {
        const pair *p = pair_at(s, at);
        if (p->flags & (PAIR_PUSHES | PAIR_BLOCKS)) {
            if (!(p->flags & PAIR_STACKED) && began_near(s, p))
                mark_if_stacked(s, at, AS_THE_TICK_BEGAN);
            continue;
        }
        const uint32_t actor = actor_by_platform(s, p);
        if (actor != NO_INDEX && add_rider(s, actor))
            array_add(&by_platforms, actor);
    }
    s->pairs.seen_by_stacks = at;
    for (size_t i = 0; i < by_platforms.count; i++)
        find_support_of(s, rider_at(s, by_platforms.items[i]));
}

uint32_t stacks_rider(const step *s, size_t number)
{
    return s->stacks && number < s->stacks->riders.count ? s->stacks->riders.items[number].index
                                                         : NO_INDEX;
}

/* The barrier grid has the moving platforms where they are now, so those come from the pairs. */
static void list_footings(step *s, uint32_t index, const collider *own, moment when)
{
    stack_set *all = s->stacks;
    worker *w = s->workers;
    const aabb near = aabb_grown(own->whole.box, TOUCH_GAP);
    all->footings.count = w->found.count = 0;
    barriers_search(w, &(swept_aabb){.box = near});
    for (size_t i = 0; i < w->found.count; i++) {
        const uint32_t slot = w->found.items[i];
        footing found = {.id = body_at(&s->world->bodies, slot)->id};
        if (!(state_of_slot(s, slot) & IS_MOVING_PLATFORM) &&
            barrier_for(s, index, slot, &found.shape))
            array_add(&all->footings, found);
    }
    EACH_PAIR_OF (s, index, at) {
        const pair *p = pair_at(s, at);
        const uint32_t other = partner_in(p, index);
        if (!(p->flags & (PAIR_PUSHES | PAIR_BLOCKS) || is_moving_platform(s, other)))
            continue;
        footing found = {collider_at(s, other, corner_at(s, other, when)), id_of(s, other)};
        if (aabb_meets(near, found.shape.whole.box) &&
            keep_faces_for(s, index, &found.shape, origin_box(s, other)))
            array_add(&all->footings, found);
    }
}

static bool find_ground(step *s, uint32_t index, const collider *own, moment when, support *best)
{
    const stance how = stance_of_index(s, index);
    list_footings(s, index, own, when);
    return find_support(own, &how, s->stacks->footings.items, s->stacks->footings.count, best);
}

bool stands_now(step *s, uint32_t index)
{
    const collider own = collider_of(s, index);
    support best;
    return stacks_of(s) && pairs_link(s) && find_ground(s, index, &own, NOW, &best);
}

/* It changes nothing for one that stands on nothing. */
static void find_support_at(step *s, rider *r, moment when)
{
    const collider own = collider_at(s, r->index, corner_at(s, r->index, when));
    support best;
    if (!find_ground(s, r->index, &own, when, &best))
        return;
    r->support_is_known = true;
    r->support = NO_INDEX;

    /* One that a platform is crushing would go along with it, and never come free. */
    const bool may_ride_platform = when != NOW && !colliders_overlap(&own, &best.body->shape);
    EACH_PAIR_OF (s, r->index, at) {
        const uint32_t other = partner_in(pair_at(s, at), r->index);
        const pair *p = pair_at(s, at);
        const bool is_on_it =
            relation_in(p, r->index) == LOWERS && (when == NOW || !(p->flags & PAIR_LANDED));
        if (id_of(s, other) == best.body->id &&
            (is_moving_platform(s, other) ? may_ride_platform : is_on_it)) {
            r->support = other;
            r->support_pair = at;
            r->support_seen = corner_at(s, other, when);
        }
    }
}

void find_support_of(step *s, rider *r)
{
    if (!r->support_is_known)
        find_support_at(s, r, AS_THE_TICK_BEGAN);
    r->support_is_known = true;
}

static vec2l moved_across(const step *s, uint32_t index)
{
    const vec2l moved = moved_since_base(s, index);
    return vec2l_sub(moved, steps_down(s, along_down(s, moved)));
}

/* Whether it has gone along with the actor that it began on. */
static bool is_riding_a_move(const step *s, const rider *r)
{
    return r->support != NO_INDEX && !is_moving_platform(s, r->support) &&
           !(pair_at(s, r->support_pair)->flags & PAIR_LANDED) &&
           !vec2l_is_zero(moved_across(s, r->support));
}

/* Pushing may take back some of a support's move. That must carry those who went with the move, and
 * must not carry one who landed after it. */
void stacks_find_new_supports(step *s)
{
    for (size_t i = 0; s->stacks && i < s->stacks->stacked.count; i++) {
        const pair *p = pair_at(s, s->stacks->stacked.items[i]);
        if (!(p->flags & PAIR_LANDED))
            continue;
        rider *r = rider_at(s, upper_in(p));
        if (is_riding_a_move(s, r))
            continue;
        find_support_at(s, r, NOW);
        r->own_seen = body_of(s, r->index)->corner;
        r->lag = r->support == NO_INDEX ? (vec2l){0, 0} : moved_across(s, r->support);
    }
}

/* The two may have parted, so the upper rides only what it is next found to stand on. */
static void forget_support(step *s, uint32_t at)
{
    rider *r = rider_at(s, upper_in(pair_at(s, at)));
    r->support = NO_INDEX;
    r->support_is_known = true;
    pair_at(s, at)->flags |= PAIR_LANDED;
}

void stacks_follow_platforms(step *s)
{
    if (!s->world->settings.down || step_failed(s))
        return;
    stacks_find(s);
    for (uint32_t at = 0, count = (uint32_t)s->pairs.list.count; at < count; at++) {
        const pair *p = pair_at(s, at);
        if (!(p->flags & (PAIR_PUSHES | PAIR_BLOCKS)) ||
            vec2l_equal(moved_since_base(s, p->a), moved_since_base(s, p->b)))
            continue;
        if (p->flags & PAIR_STACKED)
            forget_support(s, at);
        else
            mark_if_stacked(s, at, NOW);
    }
    stacks_find(s);
    stacks_find_new_supports(s);
}

uint32_t stacks_support_of(const step *s, uint32_t index)
{
    const rider *r = rider_at(s, index);
    return r ? r->support : NO_INDEX;
}

bool is_carried_by(step *s, uint32_t index, uint32_t other)
{
    const collide_direction down = s->world->settings.down;
    rider *r = rider_at(s, index);
    for (size_t left = r ? s->stacks->riders.count : 0; r && left > 0; left--) {
        if (-aabb_extent(origin_box(s, r->index), direction_opposite(down)) >=
            aabb_extent(origin_box(s, other), down))
            return false;
        find_support_of(s, r);
        if (r->support == other)
            return true;
        r = rider_at(s, r->support);
    }
    return false;
}
