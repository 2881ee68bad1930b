/* The order of the passes. A few cannot carry the weight of a great crowd, so actors that they
 * leave too deep have their own moves shortened instead. That is sure to end, since nobody was too
 * deep where they began. */
#include "service/core/step/push/separate_actors.h"

#include "service/core/step/move/move.h"
#include "service/core/step/push/solver.h"
#include "service/core/step/solids/solids.h"
#include "service/core/step/state/events.h"

/* Following a link costs as much as scanning this many pairs. An actor usually has a few links. */
enum { PAIRS_A_LINK = 8, USUAL_LINKS = 2 };

/* ---- Which pairs a pass measures: only those with a member that has moved can have changed ----
 */

/* These lie in any worker's range, so they are measured before the workers start. */
static void measure_still_sunk(solver *all)
{
    batch due;
    for (size_t first = 0; first < all->still_sunk.count; first += BATCH_SIZE) {
        due.count = batch_end(first, all->still_sunk.count) - first;
        memcpy(due.items, all->still_sunk.items + first, due.count * sizeof *due.items);
        measure_pairs(all, all->parts, &due);
    }
    all->still_sunk.count = 0;
}

static void measure_by_links(solver *all)
{
    const step *s = all->step;
    batch due;
    due.count = 0;
    size_t links = 0;
    for (size_t i = 0; i < all->jostled.count; i++) {
        const uint32_t index = all->jostled.items[i];
        EACH_PAIR_OF (s, index, at) {
            /* A pair with two jostled members is taken once, by its `a`. */
            uint32_t entry = due.items[due.count] =
                entry_for(all->is_jostled, s->pairs.list.items, at);
            due.count += (pair_at(s, at)->a == index) | !(entry & A_MOVED);
            links++;
            if (due.count == BATCH_SIZE)
                measure_pairs(all, all->parts, &due);
        }
    }
    if (links > USUAL_LINKS * all->jostled.count)
        all->links_an_actor = links / all->jostled.count;
    measure_pairs(all, all->parts, &due);
}

static void measure_range(void *context, unsigned number, size_t from, size_t until)
{
    solver *all = context;
    solver_part *part = &all->parts[number];
    const uint8_t *is_jostled = all->is_jostled;
    const pair *pairs = all->step->pairs.list.items;
    const uint32_t min_entry = all->everyone ? 0 : A_MOVED;
    batch due;
    due.count = 0;
    for (; all->requested && from < until; from += BATCH_SIZE) {
        batch_fill(&due, from, until, A_MOVED | B_MOVED);
        measure_pairs(all, part, &due);
    }
    for (uint32_t at = (uint32_t)from; at < until;) {
        /* As many as are sure to fit, so that the loop has only one thing to check. */
        const uint32_t end =
            (uint32_t)min_l((int64_t)until, at + (int64_t)(BATCH_SIZE - due.count));
        uint32_t *next = due.items + due.count;
#pragma GCC unroll 4
        for (; at < end; at++) {
            *next = entry_for(is_jostled, pairs, at);
            next += *next >= min_entry;
        }
        due.count = (size_t)(next - due.items);
        if (due.count > BATCH_SIZE * 3 / 4)
            measure_pairs(all, part, &due);
    }
    measure_pairs(all, part, &due);
}

/* Pairs and actors are both roughly in order of place, so most shoves stay within their part. */
static void share_out_actors(solver *all, unsigned parts)
{
    all->part_count = parts;
    for (unsigned i = 0; i < parts; i++) {
        all->parts[i].first_index = (uint32_t)parallel_range_start(step_count(all->step), i, parts);
        all->parts[i].end_index =
            (uint32_t)parallel_range_start(step_count(all->step), i + 1, parts);
    }
}

/* Returns whether it changed anything. */
static bool make_pass(solver *all)
{
    step *s = all->step;
    stacks_find(s);
    const size_t pair_count = s->pairs.list.count;
    const bool is_sparse =
        !all->everyone &&
        (all->jostled.count == 0 ||
         (all->jostled.count * all->links_an_actor < pair_count / PAIRS_A_LINK && pairs_link(s)));
    share_out_actors(all, is_sparse ? 1 : step_parts_for(s, pair_count));
    measure_still_sunk(all);
    if (is_sparse)
        measure_by_links(all);
    else
        step_parallel(s, all->part_count, pair_count, measure_range, all);
    give_way(all);
    all->requested = all->everyone = false;
    all->passes++;
    return all->jostled.count > 0 && !step_failed(s);
}

/* A new kind of pass must see the pairs that were too deep, even if neither of the two could move.
 */
static void change_kind(solver *all, pass_kind kind)
{
    all->kind = kind;
    for (const solver_part *part = all->parts; part < all->parts + all->step->worker_count;
         part++) {
        for (size_t i = 0; i < part->sunk.count; i++) {
            if (entry_for(all->is_jostled, all->step->pairs.list.items, part->sunk.items[i]) <
                A_MOVED)
                array_add(&all->still_sunk, part->sunk.items[i]);
        }
    }
}

static size_t partings_so_far(const solver *all)
{
    size_t partings = 0;
    for (unsigned i = 0; i < all->step->worker_count; i++)
        partings += all->parts[i].partings;
    return partings;
}

/* Piles that have no room would take every pass in every tick. So each round of passes must part
 * fewer pairs than the one before. */
static void spread_piles(solver *all)
{
    bool found_pile = false;
    for (unsigned i = 0; i < all->step->worker_count; i++)
        found_pile |= all->parts[i].found_pile;
    if (!found_pile || step_failed(all->step))
        return;
    change_kind(all, SPREADING);
    size_t before = 0;
    size_t last_round = SIZE_MAX;
    for (unsigned pass = 1; make_pass(all); pass++) {
        const size_t partings = partings_so_far(all);
        if (all->passes >= MAX_PUSH_PASSES || partings >= MAX_PARTINGS)
            return;
        if (pass % SPREADING_ROUND != 0)
            continue;
        if (partings - before >= last_round)
            return;
        last_round = partings - before;
        before = partings;
    }
}

/* A large jam is limited half way, as more passes would not ease it, and then waits for the rest.
 */
static void settle(solver *all)
{
    if (step_failed(all->step))
        return;
    make_pass(all);
    for (size_t i = 0; i < all->stalled.count; i++)
        jostle(all, all->stalled.items[i]);
    all->stalled.count = 0;
    while (all->jostled.count > 0 && all->passes < SETTLING_PASSES && !step_failed(all->step)) {
        make_pass(all);
        if (all->passes == SETTLING_PASSES / 2 && !step_failed(all->step))
            limit_large_jams(all);
    }
}

static void relax_piles(solver *all)
{
    step *s = all->step;
    if (all->resting.count == 0 || step_failed(s) ||
        !(all->is_relaxing = arena_take_zeroed(step_scratch(s), s->world->awake.capacity, 1)))
        return;
    for (size_t i = 0; i < all->resting.count; i++) {
        all->is_relaxing[all->resting.items[i]] = 1;
        jostle(all, all->resting.items[i]);
    }
    all->kind = RELAXING;
    for (int pass = 0; pass < RELAXING_PASSES && make_pass(all); pass++) {
    }
}

static void resume_falls_of_yielders(const solver *all)
{
    step *s = all->step;
    index_array gone_back = IN_ARENA(step_scratch(s));
    for (uint32_t index = 0; s->world->settings.down && index < step_count(s); index++) {
        if (all->yields[index] > MAX_YIELDS)
            array_add(&gone_back, index);
    }
    stacks_resume_falls(s, &gone_back);
}

/* A support goes back if its solid rider cannot follow it. Those that pushed it must then yield. */
static void yield_and_settle_stacks(solver *all)
{
    step *s = all->step;
    for (int round = 1;; round++) {
        while (make_pass(all) || take_back_followers(all)) {
        }
        resume_falls_of_yielders(all);
        stacks_settle(s, OTHERS, AT_THE_END);
        index_array gone_back = IN_ARENA(step_scratch(s));
        if (s->stacks)
            undo_solid_overlaps_and_list(s, &gone_back);
        if (gone_back.count == 0 || round == STACK_ROUNDS || step_failed(s))
            return;
        for (size_t i = 0; i < gone_back.count; i++)
            jostle(all, gone_back.items[i]);
    }
}

/* ---- Before the passes ---- */

/* Front first, so that solid or stacked actors on one conveyor make room for each other. */
static void apply_pushes(solver *all, const plans *planned)
{
    step *s = all->step;
    event_array turns = IN_ARENA(step_scratch(s));
    for (uint32_t i = 0; i < planned->pushes.count; i++) {
        const forced_intent *push = &planned->pushes.items[i];
        double ahead =
            dot(vec2d_of(vec2l_of(position_of(s, push->index))), vec2d_of(vec2l_of(push->move)));
        if (!vec2_is_zero(push->move))
            array_add(&turns, (event){-ahead, id_of(s, push->index), .item = i});
    }
    if (s->world->census.solid_actors > 0 || s->world->settings.down)
        events_sort(&turns);
    for (size_t i = 0; i < turns.count; i++) {
        const forced_intent *push = &planned->pushes.items[turns.items[i].item];
        awake_body *b = body_of(s, push->index);
        b->from = b->corner;
        stacks_find(s);
        if (is_in_a_stack(s, push->index))
            move_stopped_by(s, push->index, vec2l_of(push->move), LOWERS, PUSHED, THROUGH_THE_TICK);
        else
            move_by_force(s->workers, push->index, vec2l_of(push->move), PUSHED, THROUGH_THE_TICK);
        if (b->flags & IS_PROJECTILE)
            motion_rebase(s, push->index);
        all->is_jostled[push->index] = array_push(&all->jostled, push->index);
    }
    pairs_widen_requested(s);
}

/* Riders go with the pushes first, and then push others as their supports do. */
static void carry_by_pushes(solver *all)
{
    step *s = all->step;
    stacks_find(s);
    uint32_t index;
    for (size_t i = 0; (index = stacks_rider(s, i)) != NO_INDEX; i++) {
        jostle(all, index);
        body_of(s, index)->state |= WAS_FORCED;
    }
    stacks_settle(s, 0, THROUGH_THE_TICK);
}

/* Actors meet on their requested paths, before any push has moved them. */
static void meet_then_push(solver *all, const plans *planned)
{
    step *s = all->step;
    for (uint32_t at = 0; at < s->pairs.list.count; at++) {
        if (pair_at(s, at)->flags & PAIR_PUSHES)
            pair_depth(s, pair_at(s, at), A_MOVED | B_MOVED, true);
    }
    if (s->motions.kinds & BOUNCES)
        bounce_actors(s);
    apply_pushes(all, planned);
    all->requested = all->jostled.count == 0;
    if (!all->requested)
        carry_by_pushes(all);
}

/* Field by field, as most of the parts are never used. */
static bool start_solver(solver *all, step *s)
{
    arena *scratch = step_scratch(s);
    const size_t capacity = s->world->awake.capacity;
    memset(all, 0, offsetof(solver, parts));
    all->step = s;
    all->requested = all->everyone = true;
    all->links_an_actor = USUAL_LINKS;
    all->jostled.memory = all->still_sunk.memory = all->flows.memory = &scratch->memory;
    all->unlimited.memory = all->stalled.memory = all->jammed.memory = all->resting.memory =
        &scratch->memory;
    for (unsigned i = 0; i < s->worker_count; i++) {
        arena *own = &s->workers[i].scratch;
        all->parts[i] = (solver_part){&s->workers[i],           .foreign = IN_ARENA(own),
                                      .shoved = IN_ARENA(own),  .deferred = IN_ARENA(own),
                                      .stalled = IN_ARENA(own), .sunk = IN_ARENA(own)};
        (void)array_reserve(&all->parts[i].shoved,
                            capacity / (i + 1) + (size_t)SHOVES_A_PAIR * BATCH_ROOM / 4);
    }
    (void)array_reserve(&all->jostled, capacity);
    return (all->asked = arena_take_zeroed(scratch, capacity, sizeof *all->asked)) &&
           (all->orders = arena_take_zeroed(scratch, capacity, 1)) &&
           (all->is_jostled = arena_take_zeroed(scratch, capacity, 1)) &&
           (all->yields = arena_take_zeroed(scratch, capacity, 1));
}

uint32_t separate_actors(step *s, const plans *planned)
{
    solver all;
    if ((!(s->pairs.kinds & (PAIR_PUSHES | PAIR_BLOCKS)) && planned->pushes.count == 0) ||
        !start_solver(&all, s))
        return 0;
    if (planned->pushes.count > 0 || s->motions.kinds & BOUNCES)
        meet_then_push(&all, planned);
    settle(&all);
    if (!step_failed(s))
        finish_islands(&all, planned);
    relax_piles(&all);
    spread_piles(&all);
    if (step_failed(s))
        return all.passes;
    find_small_jams(&all);
    resume_jams(&all);
    change_kind(&all, YIELDING);
    yield_and_settle_stacks(&all);
    if (!step_failed(s))
        place_stalled_piles(&all, planned);
    return all.passes;
}
