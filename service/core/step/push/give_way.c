/* The second half of a pushing pass: actors move as their pairs have asked. */
#include "service/core/geometry/contact.h"
#include "service/core/step/move/move.h"
#include "service/core/step/move/slide.h"
#include "service/core/step/push/solver.h"

/* Fewer actors than this move sooner than another core could start. */
enum { MIN_SHOVED_IN_PARALLEL = 256 };

/* memset clears about this many bytes in the time that it takes to clear one by its index. */
enum { CLEARED_A_STORE = 64 };

static inline void add_up(const solver *all, solver_part *part, const shove *shoves, size_t count)
{
    int32_t *asked = (int32_t *)all->asked;
    uint8_t *orders = all->orders;
    uint32_t *next = part->shoved.items + part->shoved.count;
#pragma GCC unroll 2
    for (size_t i = 0; i < count; i++) {
        const shove given = shoves[i];
        const size_t side = given.target & SHOVE_SIDE_MASK;
        const uint8_t had = orders[side / 4];
        asked[side] = asked[side] > given.steps ? asked[side] : given.steps;
        orders[side / 4] = had | (uint8_t)(given.target >> SHOVE_ORDERS_SHIFT);
        *next = (uint32_t)(side / 4);
        next += had == 0;
    }
    part->shoved.count = (size_t)(next - part->shoved.items);
}

static inline bool is_for(const solver_part *part, shove given)
{
    return (given.target & SHOVE_SIDE_MASK) / 4 - part->first_index <
           part->end_index - part->first_index;
}

void gather_shoves(const solver *all, solver_part *part, const shove *shoves, size_t count,
                   bool keeps_foreign)
{
    if (count == 0 || !array_reserve(&part->shoved, part->shoved.count + count))
        return;
    for (size_t first = 0, end = 0; first < count; first = ++end) {
        end = all->part_count == 1 ? count : end;
        while (end < count && is_for(part, shoves[end]))
            end++;
        add_up(all, part, shoves + first, end - first);
        if (end < count && keeps_foreign)
            array_add(&part->foreign, shoves[end]);
    }
}

/* Where they began, no two were too deep. If a solid actor has taken the place, the way back ends
 * at it, until take_back_followers. */
void go_back(worker *w, uint32_t index)
{
    step *s = w->step;
    bool is_taken = false;
    if (body_of(s, index)->state & NEAR_SOLID) {
        collider there = collider_at(s, index, base_of(s, index));
        EACH_PAIR_OF (s, index, at) {
            collider other = collider_of(s, partner_in(pair_at(s, at), index));
            is_taken |= pair_at(s, at)->flags & PAIR_BLOCKS && colliders_overlap(&there, &other);
        }
    }
    if (is_taken)
        move_by_force(w, index, offset_to(s, index, base_of(s, index)), CARRIED, AT_THE_END);
    else
        motion_return_to_base(s, index);
}

static inline vec2 move_asked_of(const solver *all, uint32_t index)
{
    const quad asked = all->asked[index];
    return (vec2){asked[2] - asked[0], asked[3] - asked[1]};
}

/* For an actor that no kernel has moved. */
static void finish_giving_way(const solver *all, worker *w, uint32_t index)
{
    if (all->orders[index] & ORDER_BACK)
        go_back(w, index);
    else
        body_of(all->step, index)->held |=
            push_actor(w, index, vec2l_of(move_asked_of(all, index)));
}

static inline void note_change(const solver *all, uint32_t index, unsigned held_before)
{
    const awake_body *b = body_of(all->step, index);
    all->is_jostled[index] |= !vec2_equal(b->from, b->corner) | (b->held != held_before);
}

/* Moves the actors that something may be in the way of. Those that may meet a solid actor are left
 * for worker 0. */
static void finish_batch(const solver *all, solver_part *part, const batch *unfinished)
{
    const step *s = all->step;
    slides moves;
    batch others;
    uint8_t held[BATCH_SIZE];
    moves.bodies.count = others.count = 0;
    for (size_t i = 0; i < unfinished->count; i++) {
        const uint32_t index = unfinished->items[i];
        const vec2 move = move_asked_of(all, index);
        held[i] = (uint8_t)body_of(s, index)->held;
        if (all->orders[index] & ORDER_BACK || !fits_kernels(vec2l_of(move)) ||
            may_walk_when_pushed(s, index, vec2l_of(move)))
            others.items[others.count++] = index;
        else
            slides_add(&moves, index, move);
    }
    slide_batch(part->worker, &moves, true);
    memcpy(others.items + others.count, moves.bodies.items,
           moves.bodies.count * sizeof *others.items);
    for (size_t i = 0; i < others.count + moves.bodies.count; i++) {
        if (s->world->census.solid_actors > 0)
            array_add(&part->deferred, others.items[i]);
        else
            finish_giving_way(all, part->worker, others.items[i]);
    }
    for (size_t i = 0; i < unfinished->count; i++)
        note_change(all, unfinished->items[i], held[i]);
}

/* Counts a yield. Returns whether the actor has run out of them, and so ignores what is asked. Its
 * orders then say whether it has yet to go back. */
static bool has_yielded_enough(const solver *all, uint32_t index)
{
    uint8_t *yields = &all->yields[index];
    if (*yields < MAX_YIELDS && !(all->orders[index] & ORDER_BACK)) {
        ++*yields;
        return false;
    }
    all->orders[index] = *yields <= MAX_YIELDS ? ORDER_BACK : 0;
    *yields = MAX_YIELDS + 1;
    return true;
}

static inline void mark_forced(const solver *all, awake_body *b)
{
    b->state |= WAS_FORCED | (all->kind == SPREADING ? IS_PILED : 0);
    b->from = b->corner;
}

/* Takes out of the batch those that have yielded enough. */
static void count_yields(const solver *all, batch *shoved, batch *unfinished)
{
    size_t kept = 0;
    for (size_t i = 0; i < shoved->count; i++) {
        const uint32_t index = shoved->items[kept] = shoved->items[i];
        if (!has_yielded_enough(all, index)) {
            kept++;
            continue;
        }
        mark_forced(all, body_of(all->step, index));
        unfinished->items[unfinished->count] = index;
        unfinished->count += all->orders[index] != 0;
    }
    shoved->count = kept;
}

/* Takes an actor's orders, and lists it if it has a move to make. */
static void start_giving_way(const solver *all, uint32_t index, batch *unfinished)
{
    awake_body *b = body_of(all->step, index);
    const unsigned newly_held = all->orders[index] & ORDER_HELD & ~b->held;
    mark_forced(all, b);
    b->held |= newly_held;
    all->is_jostled[index] = newly_held != 0 || all->kind == YIELDING;
    unfinished->items[unfinished->count] = index;
    unfinished->count += !vec2_is_zero(move_asked_of(all, index));
}

static void give_way_in_batch(const solver *all, solver_part *part, batch *shoved)
{
    const step *s = all->step;
    batch unfinished;
    unfinished.count = 0;
    for (size_t i = 0; share_outgrows_cache(s) && i < shoved->count; i++) {
        __builtin_prefetch(body_of(s, shoved->items[i]), 1);
        __builtin_prefetch(&s->motions.fat[shoved->items[i]]);
    }
    if (all->kind == YIELDING)
        count_yields(all, shoved, &unfinished);
    RUN_KERNEL(s->world->simd, give_way_kernel, all, shoved, &unfinished);
    for (size_t i = 0; i < shoved->count; i++)
        start_giving_way(all, shoved->items[i], &unfinished);
    finish_batch(all, part, &unfinished);
}

/* Clears what the pass asked. Of the part's `shoved`, it keeps those that the pass changed. */
static void keep_jostled(const solver *all, solver_part *part)
{
    if (part->shoved.count == 0 ||
        !array_reserve(&part->stalled, part->stalled.count + part->shoved.count))
        return;
    quad *asked = all->asked;
    uint8_t *orders = all->orders;
    const uint8_t *is_jostled = all->is_jostled;
    uint32_t *next = part->shoved.items;
    uint32_t *next_stalled = part->stalled.items + part->stalled.count;
    for (const uint32_t *index = next, *end = index + part->shoved.count; index < end; index++) {
        const uint32_t at = *next = *index;
        if (__builtin_expect(!is_jostled[at], 0) && quad_signs(asked[at] > 0))
            *next_stalled++ = at;
        asked[at] = quad_of(0);
        orders[at] = 0;
        next += is_jostled[at];
    }
    part->shoved.count = (size_t)(next - part->shoved.items);
    if (all->kind == SETTLING)
        part->stalled.count = (size_t)(next_stalled - part->stalled.items);
}

static void give_way_in_part(void *context, unsigned number, size_t from, size_t until)
{
    (void)from;
    (void)until;
    solver *all = context;
    solver_part *part = &all->parts[number];
    for (const solver_part *other = all->parts; other < all->parts + all->part_count; other++) {
        if (other != part)
            gather_shoves(all, part, other->foreign.items, other->foreign.count, false);
    }
    for (size_t first = 0; first < part->shoved.count; first += BATCH_SIZE) {
        batch shoved;
        shoved.count = batch_end(first, part->shoved.count) - first;
        memcpy(shoved.items, part->shoved.items + first, shoved.count * sizeof *shoved.items);
        give_way_in_batch(all, part, &shoved);
    }
    /* Here, while what was asked is still in this core's cache. */
    if (part->deferred.count == 0)
        keep_jostled(all, part);
}

void give_way(solver *all)
{
    step *s = all->step;
    uint8_t *is_jostled = all->is_jostled;
    const uint32_t *jostled = all->jostled.items;
    if (all->jostled.count > step_count(s) / CLEARED_A_STORE) {
        memset(is_jostled, 0, step_count(s));
    } else {
        for (size_t i = 0, count = all->jostled.count; i < count; i++)
            is_jostled[jostled[i]] = 0;
    }
    all->jostled.count = 0;

    if (all->parts[0].shoved.count >= MIN_SHOVED_IN_PARALLEL) {
        step_parallel(s, all->part_count, 0, give_way_in_part, all);
    } else {
        for (unsigned number = 0; number < all->part_count; number++)
            give_way_in_part(all, number, 0, 0);
    }

    for (solver_part *part = all->parts; part < all->parts + all->part_count; part++) {
        for (size_t i = 0; i < part->deferred.count; i++) {
            const uint32_t index = part->deferred.items[i];
            const unsigned held = body_of(s, index)->held;
            finish_giving_way(all, s->workers, index);
            note_change(all, index, held);
        }
        if (part->deferred.count > 0)
            keep_jostled(all, part);
        (void)(array_append(&all->jostled, part->shoved.items, part->shoved.count) &&
               array_append(&all->stalled, part->stalled.items, part->stalled.count));
        part->foreign.count = part->shoved.count = part->deferred.count = part->stalled.count = 0;
    }
    pairs_widen_requested(s);
}
