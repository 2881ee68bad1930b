/* A tick, stage by stage, as the manual's rules page orders them. */
#include "service/core/step/resolve.h"

#include "proto/base/error.h"
#include "service/core/step/edits.h"
#include "service/core/step/move/lattice.h"
#include "service/core/step/outcome/outcome.h"
#include "service/core/step/push/separate_actors.h"
#include "service/core/step/state/pairs.h"

enum { MIN_NEIGHBOURS = 16 };

void stepper_init(stepper *all, world_state *w)
{
    memory_source *memory = &w->heap.memory;
    *all = (stepper){.workers_used = 1,
                     .move_order = {.ids.memory = memory, .order.memory = memory},
                     .push_order = {.ids.memory = memory, .order.memory = memory},
                     .stuck = {.known.memory = memory, .next.memory = memory},
                     .neighbours = MIN_NEIGHBOURS};
    arena_init(&all->reused, &w->heap.allocator);
    for (worker *each = all->workers; each < all->workers + MAX_WORKERS; each++) {
        arena_init(&each->memory, &w->heap.allocator);
        arena_init(&each->scratch, &w->heap.allocator);
    }
}

void stepper_free(stepper *all)
{
    for (worker *each = all->workers; each < all->workers + MAX_WORKERS; each++) {
        arena_free(&each->memory);
        arena_free(&each->scratch);
    }
    arena_free(&all->reused);
    array_free(&all->stuck.known);
    array_free(&all->stuck.next);
    array_free(&all->move_order.ids);
    array_free(&all->move_order.order);
    array_free(&all->push_order.ids);
    array_free(&all->push_order.order);
}

arena *stepper_scratch(stepper *all)
{
    arena *scratch = &all->workers[0].scratch;
    arena_reset(scratch);
    scratch->memory.failed = false;
    return scratch;
}

/* ---- The stages ---- */

/* One tick that is being made. */
typedef struct attempt {
    stepper *stepper;
    step step;
    intents asked;
    id_array skipped;
    collide_outcome outcome;
    uint64_t clock_ns;
} attempt;

static uint64_t now_ns(const world_state *w)
{
    return w->settings.now_ns ? w->settings.now_ns() : 0;
}

/* Returns whether the tick can go on. */
static bool end_stage(attempt *a, collide_stage stage)
{
    const step *s = &a->step;
    uint64_t now = now_ns(s->world);
    a->stepper->stats.stage_ns[stage] += now - a->clock_ns;
    a->clock_ns = now;
    for (worker *w = s->workers; w < s->workers + s->worker_count; w++)
        arena_reset(&w->scratch);
    step_assert(s);
    return !step_failed(s);
}

static void drop_broadphase(step *s)
{
    s->motions.fat = NULL;
    s->pairs.index = (sap){0};
    arena_reset(s->reused);
}

static bool run_stages(attempt *a)
{
#define STAGE(name, call)                    \
    (call);                                  \
    if (!end_stage(a, COLLIDE_STAGE_##name)) \
    return false
    step *s = &a->step;
    stepper *kept = a->stepper;
    plans planned = {IN_ARENA(step_memory(s)), IN_ARENA(step_memory(s))};
    contact_changes contacts;
    motion_changes moves;
    STAGE(INTENTS,
          (apply_intents(s, &a->asked, kept->neighbours, &planned, &a->skipped), make_jumps(s)));
    STAGE(PAIRS, (find_pairs(s, &kept->pair_hints), find_solid_heaps(s)));
    STAGE(EDITS, (escape_barriers(s, &kept->stuck), find_pushing_heaps(s)));
    if (planned.platforms.count > 0) {
        STAGE(PLATFORMS, move_platforms(s, &planned.platforms));
    }
    STAGE(ACTORS, move_actors(s));
    STAGE(PUSHING, kept->stats.push_passes = separate_actors(s, &planned));
    if (s->world->census.non_pushers > 0) {
        STAGE(PROJECTILES, (move_projectiles(s), follow_parents(s, ANY_KIND)));
    }
    STAGE(CONTACTS, diff_contacts(s, &contacts));
    drop_broadphase(s);
    STAGE(OUTCOME,
          (report_edits(s, &a->skipped, &a->outcome), report_motion(s, &moves, &a->outcome)));
#undef STAGE

    kept->stats.active_bodies = step_count(s) - s->world->awake.vacant_count;
    kept->stats.near_pairs = kept->pair_hints.count = s->pairs.list.count;
    kept->stats.boxes_met = step_boxes_met(s);
    kept->stats.cell_size = kept->pair_hints.cell_size;
    kept->neighbours = s->pairs.lent.count + s->pairs.lent.count / 4 + MIN_NEIGHBOURS;
    kept->sleepers = moves.sleepers;
    pairs_release_neighbours(s);
    if (!apply_outcome(s, &planned, &moves, &contacts, &a->outcome))
        s->workers->trouble = SHORT_OF_MEMORY;
    kept->stats.stage_ns[COLLIDE_STAGE_OUTCOME] += now_ns(s->world) - a->clock_ns;
    return s->world->is_pending;
}

static void start_step(step *s)
{
    arena *memory = step_memory(s);
    s->motions = (motions){0};
    s->obstacles = (actor_obstacles){IN_ARENA(memory), NULL};
    s->stacks = NULL;
    s->barriers = (barrier_set){.sightings = IN_ARENA(memory)};
    s->pairs = (pair_set){.list = IN_ARENA(memory),
                          .links = IN_ARENA(memory),
                          .strays = {IN_ARENA(memory), .first_free = NO_INDEX},
                          .lent = IN_ARENA(memory),
                          .awake_nearby = IN_ARENA(memory),
                          .sleeping_nearby = IN_ARENA(memory)};
    for (worker *w = s->workers; w < s->workers + s->worker_count; w++) {
        arena *own = &w->memory;
        *w = (worker){s,
                      w->memory,
                      w->scratch,
                      .boxes_allowed = COLLIDE_MAX_BOXES_MET,
                      .widenings = IN_ARENA(own),
                      .bent = IN_ARENA(own),
                      .found = IN_ARENA(own),
                      .primitives = IN_ARENA(own),
                      .blocks = IN_ARENA(own)};
    }
}

static collide_status refuse_for(trouble what, collide_error *error)
{
    if (what == TOO_MANY_PAIRS)
        return refuse(error, COLLIDE_LIMIT,
                      "more than %d pairs of bodies would come near each other in this tick; "
                      "spread them out, or disable those not in use",
                      COLLIDE_MAX_NEAR_PAIRS);
    if (what == TOO_MANY_BOXES)
        return refuse(error, COLLIDE_LIMIT,
                      "this tick's searches would come across more than %d bodies; spread them "
                      "out, or disable those not in use",
                      COLLIDE_MAX_BOXES_MET);
    if (what == TOO_MANY_CONTACTS)
        return refuse(error, COLLIDE_LIMIT,
                      "this tick would leave more than %d contacts; spread the bodies out, or keep "
                      "them apart with layer and mask",
                      COLLIDE_MAX_CONTACTS);
    return out_of_memory(error);
}

/* Arrays with a value for each awake body never move during a tick. So a tick that reaches more
 * sleeping bodies than they have room for is started again, with four times the room. So is one
 * that lays actors out. */
static collide_status make_tick(attempt *a, collide_error *error)
{
    step *s = &a->step;
    const size_t skipped_by_edits = a->skipped.count;
    for (start_step(s); !run_stages(a); start_step(s)) {
        const trouble what = step_trouble(s);
        const size_t lent = s->pairs.lent.count;
        pairs_release_neighbours(s);
        if (what != AWAKE_SET_IS_FULL && what != HAS_NEW_JUMPS)
            return refuse_for(what, error);
        transaction_refile_platforms(s->world);
        drop_broadphase(s);
        a->stepper->neighbours =
            (size_t)min_l(4 * (int64_t)lent + MIN_NEIGHBOURS, s->world->bodies.count);
        a->skipped.count = skipped_by_edits;
    }
    return COLLIDE_OK;
}

/* ---- Before the stages ---- */

/* A server may have stepped hundreds of other worlds since this one's last tick. */
PREFETCHER void prefetch_small_world(const world_state *w)
{
    enum { SMALL_WORLD = 256 };
    const awake_set *set = &w->awake;
    if (w->bodies.slots.count > SMALL_WORLD)
        return;
    PREFETCH_ITEMS(set->ordered_ids, set->count);
    PREFETCH_ITEMS(set->ordered_indexes, set->count);
    PREFETCH_ITEMS(set->flags, set->count);
    PREFETCH_ITEMS(set->definitions, set->count);
    PREFETCH_ITEMS(set->places, set->count);
    PREFETCH_ITEMS(set->next_places, set->count);
    PREFETCH_ITEMS(set->slots, set->count);
    PREFETCH_ITEMS(set->ids, set->count);
    PREFETCH_ITEMS(w->contacts.awake.items, w->contacts.awake.count);
    PREFETCH_ITEMS(w->contacts.spare.items, w->contacts.awake.count);
    PREFETCH_ITEMS(w->bodies.slots.items, w->bodies.slots.count);
}

static collide_status begin(world_state *w, collide_error *error)
{
    const collide_status status = world_check_not_pending(w, error);
    return status || transaction_begin(w) ? status : out_of_memory(error);
}

static collide_status read_intents(attempt *a, const collide_commands *commands,
                                   collide_error *error)
{
    step *s = &a->step;
    if (!(commands->dt >= 0 && commands->dt <= COLLIDE_MAX_DT))
        return refuse_field(error, COLLIDE_INVALID, "dt",
                            "dt must be positive and at most %g seconds, got %g", COLLIDE_MAX_DT,
                            commands->dt);
    s->dt = commands->dt > 0 ? commands->dt : 1 / s->world->settings.tick_rate;
    a->asked = (intents){commands->move, commands->push, commands->drop_through};
    collide_status status = normalise_intents(&a->asked.move, "move", &a->stepper->move_order,
                                              step_memory(s), step_scratch(s), error);
    if (!status)
        status = normalise_intents(&a->asked.push, "push", &a->stepper->push_order, step_memory(s),
                                   step_scratch(s), error);
    a->outcome = (collide_outcome){.dt = s->dt, .move = a->asked.move, .push = a->asked.push};
    return status;
}

static unsigned start_workers(stepper *all, const collide_workers *lent)
{
    unsigned count = lent->run ? (unsigned)clamp_l(lent->count, 1, MAX_WORKERS) : 1;
    all->workers_used = count > all->workers_used ? count : all->workers_used;
    for (worker *w = all->workers; w < all->workers + all->workers_used; w++) {
        arena_trim(&w->memory);
        arena_trim(&w->scratch);
        w->memory.memory.failed = w->scratch.memory.failed = false;
    }
    arena_trim(&all->reused);
    all->reused.memory.failed = false;
    return count;
}

collide_status stepper_resolve(stepper *all, world_state *w, const collide_commands *commands,
                               collide_outcome *outcome, collide_error *error)
{
    attempt a;
    a.clock_ns = now_ns(w);
    prefetch_small_world(w);
    collide_status status = begin(w, error);
    if (status)
        return status;
    a.stepper = all;
    a.step.world = w;
    a.step.workers = all->workers;
    a.step.reused = &all->reused;
    a.step.worker_count = start_workers(all, &w->settings.workers);
    a.skipped = (id_array)IN_ARENA(step_memory(&a.step));
    a.step.jumps = (jump_array)IN_ARENA(step_memory(&a.step));
    a.step.has_jumped = false;
    memset(all->stats.stage_ns, 0, sizeof all->stats.stage_ns);

    status = edits_apply(w, commands->batches.items, commands->batches.count, &a.skipped,
                         step_scratch(&a.step), error);
    const uint64_t edited_ns = now_ns(w);
    all->stats.stage_ns[COLLIDE_STAGE_EDITS] = edited_ns - a.clock_ns;
    a.clock_ns = edited_ns;
    if (!status)
        status = read_intents(&a, commands, error);
    if (!status)
        status = make_tick(&a, error);
    if (status)
        transaction_abort(w);
    else if (outcome)
        *outcome = a.outcome;
    world_assert(w);
    return status;
}

collide_status stepper_check(stepper *all, world_state *w, const collide_batch *batches,
                             size_t count, collide_error *error)
{
    collide_status status = begin(w, error);
    if (status)
        return status;
    arena *scratch = stepper_scratch(all);
    status = edits_apply(w, batches, count, &(id_array)IN_ARENA(scratch), scratch, error);
    transaction_abort(w);
    return status;
}

void stepper_commit(stepper *all, world_state *w)
{
    const uint64_t began_ns = now_ns(w);
    transaction_commit(w, all->sleepers.items, all->sleepers.count, stepper_scratch(all));
    world_assert(w);
    all->stats.stage_ns[COLLIDE_STAGE_COMMIT] += now_ns(w) - began_ns;
}
