/* The second half of a pushing pass: actors move as their pairs have asked. */
#include "service/core/geometry/contact.h"
#include "service/core/step/move/move.h"
#include "service/core/step/move/slide.h"
#include "service/core/step/push/solver.h"

/* Fewer actors than this move sooner than another core could start. */
enum { MIN_SHOVED_IN_PARALLEL = 256 };

void gather_shoves(const solver *all, solver_part *part, const shove *shoves, size_t count,
                   bool keeps_foreign)
{
    if (count == 0 || !array_reserve(&part->shoved, part->shoved.count + count))
        return;
    int32_t *asked = (int32_t *)all->asked;
    uint8_t *orders = all->orders;
    uint32_t *next = part->shoved.items + part->shoved.count;
    const uint32_t first_side = 4 * part->first_index;
    const uint32_t sides = 4 * part->end_index - first_side;
#pragma GCC unroll 2
    for (size_t i = 0; i < count; i++) {
        const shove given = shoves[i];
        const uint32_t side = given.target & SHOVE_SIDE_MASK;
        if (__builtin_expect(side - first_side >= sides, 0)) {
            if (keeps_foreign)
                array_add(&part->foreign, given);
            continue;
        }
        const uint8_t had = orders[side / 4];
        asked[side] = asked[side] > given.steps ? asked[side] : given.steps;
        orders[side / 4] = had | (uint8_t)(given.target >> SHOVE_ORDERS_SHIFT);
        *next = side / 4;
        next += had == 0;
    }
    part->shoved.count = (size_t)(next - part->shoved.items);
}

/* Where they began, no two were too deep. A solid actor that has taken the place is not displaced,
 * so then the way back ends at it. */
static void go_back(worker *w, uint32_t index)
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
        move_by_force(w, index, offset_to(s, index, base_of(s, index)), AT_THE_END);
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
            move_by_force(w, index, vec2l_of(move_asked_of(all, index)), AT_THE_END);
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
        if (all->orders[index] & ORDER_BACK || !fits_kernels(vec2l_of(move)))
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

/* Takes an actor's orders, and moves it if nothing can be in its way. Returns whether it needs
 * finish_giving_way. */
static inline bool start_giving_way(const solver *all, awake_body *b, const aabb *fat,
                                    uint32_t index, pass_kind kind)
{
    b->state |= WAS_FORCED | (kind == SPREADING ? IS_PILED : 0);
    b->from = b->corner;
    if (kind == YIELDING && has_yielded_enough(all, index))
        return all->orders[index] != 0;

    const unsigned newly_held = all->orders[index] & ORDER_HELD & ~b->held;
    const quad asked = all->asked[index];
    const quad move = __builtin_shufflevector(asked, asked, 2, 3, 2, 3) -
                      __builtin_shufflevector(asked, asked, 0, 1, 0, 1);
    const bool moves = quad_signs(move == 0) != 15;
    const bool is_free = move_if_unobstructed(b, fat, move);
    b->held |= newly_held;
    all->is_jostled[index] = (moves & is_free) | (newly_held != 0) | (kind == YIELDING);
    return moves & !is_free;
}

__attribute__((always_inline)) static inline void start_each(const solver *shared,
                                                             const uint32_t *shoved, size_t count,
                                                             pass_kind kind, batch *unfinished)
{
    const solver all = {.asked = shared->asked,
                        .orders = shared->orders,
                        .is_jostled = shared->is_jostled,
                        .yields = shared->yields};
    awake_body *bodies = shared->step->motions.bodies;
    const aabb *fat = shared->step->motions.fat;
    uint32_t *next = unfinished->items;
    for (size_t i = 0; outgrows_cache(shared->step) && i < count; i++) {
        __builtin_prefetch(&bodies[shoved[i]], 1);
        __builtin_prefetch(&fat[shoved[i]]);
    }
    for (size_t i = 0; i < count; i++) {
        const uint32_t index = *next = shoved[i];
        next += start_giving_way(&all, &bodies[index], &fat[index], index, kind);
    }
    unfinished->count = (size_t)(next - unfinished->items);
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
        const size_t count = batch_end(first, part->shoved.count) - first;
        batch unfinished;
        if (all->kind == SETTLING)
            start_each(all, part->shoved.items + first, count, SETTLING, &unfinished);
        else
            start_each(all, part->shoved.items + first, count, all->kind, &unfinished);
        finish_batch(all, part, &unfinished);
    }
}

/* Clears what the pass asked, and lists those that it changed. */
static void list_jostled(solver *all, solver_part *part)
{
    if (part->shoved.count == 0 ||
        !array_reserve(&all->jostled, all->jostled.count + part->shoved.count))
        return;
    quad *asked = all->asked;
    uint8_t *orders = all->orders;
    const uint8_t *is_jostled = all->is_jostled;
    uint32_t *next = all->jostled.items + all->jostled.count;
    for (const uint32_t *index = part->shoved.items, *end = index + part->shoved.count; index < end;
         index++) {
        const uint32_t at = *next = *index;
        asked[at] = quad_of(0);
        orders[at] = 0;
        next += is_jostled[at];
    }
    all->jostled.count = (size_t)(next - all->jostled.items);
}

void give_way(solver *all)
{
    step *s = all->step;
    uint8_t *is_jostled = all->is_jostled;
    const uint32_t *jostled = all->jostled.items;
    for (size_t i = 0, count = all->jostled.count; i < count; i++)
        is_jostled[jostled[i]] = 0;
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
        list_jostled(all, part);
        part->foreign.count = part->shoved.count = part->deferred.count = 0;
    }
    pairs_widen_requested(s);
}
