/* A tick, stage by stage, and then its commit or rollback. */
#include "proto/base/error.h"
#include "service/core/world_state.h"

static uint64_t clock_ns(const collide_world *w)
{
    return w->settings.now_ns ? w->settings.now_ns() : 0;
}

static void end_stage(collide_world *w, collide_stage stage, uint64_t *since)
{
    uint64_t now = clock_ns(w);
    w->stage_ns[stage] += now - *since;
    *since = now;
}

static void run_stages(collide_world *w, const collide_commands *commands, uint64_t *since)
{
    tick *t = &w->work;
#define STAGE(name, call)   \
    if (tick_in_trouble(t)) \
        return;             \
    call;                   \
    end_stage(w, COLLIDE_STAGE_##name, since)

    STAGE(INTENTS, enlist_agents(t, &w->awake, commands->drop_through, &w->editor.skipped));
    STAGE(PAIRS, find_pairs(t));
    STAGE(EDITS, leave_walls(t));
    STAGE(PLATFORMS, move_platforms(t));
    STAGE(ACTORS, move_actors(t));
    STAGE(PUSHING, separate_actors(t));
    STAGE(PROJECTILES, move_projectiles(t));
    STAGE(PROJECTILES, follow_parents(t));
    STAGE(CONTACTS, find_contacts(t));
    STAGE(CONTACTS, diff_contacts(t, &w->report));
    STAGE(OUTCOME, report_edits(t, &w->report, &w->editor.skipped));
    STAGE(OUTCOME, report_motion(t, &w->report));
#undef STAGE
}

static collide_status refuse_for(trouble what, collide_error *error)
{
    if (what == TOO_MANY_PAIRS)
        return refuse(
            error, COLLIDE_LIMIT,
            "more than %d pairs of bodies would come near each other in this tick; spread them "
            "out, or disable those not in use",
            COLLIDE_MAX_NEAR_PAIRS);
    if (what == TOO_MANY_CONTACTS)
        return refuse(
            error, COLLIDE_LIMIT,
            "this tick would leave more than %d contacts; spread the bodies out, or keep them "
            "apart with layer and mask",
            COLLIDE_MAX_CONTACTS);
    return out_of_memory(error);
}

static void undo_tick(collide_world *w)
{
    undo_contacts(&w->work, &w->report);
    undo_motion(&w->work, &w->report);
    w->bodies.hash = w->report.hash_after_edits;
    if (w->phase == INDEXED) {
        past_clear(&w->past);
        w->stale = true;
    } else {
        homes_undo(w);
    }
    journal_undo(&w->journal, &w->bodies);
    w->phase = COMMITTED;
}

static collide_status apply_edits(collide_world *w, const collide_batch *batches, size_t count,
                                  collide_error *error)
{
    if (w->phase != COMMITTED)
        return refuse(error, COLLIDE_CONFLICT,
                      "the last tick is still pending; commit it or roll it back first");
    if (!homes_prepare(w))
        return out_of_memory(error);
    w->editor.tick = w->tick;
    collide_status status = edits_apply(&w->editor, batches, count, error);
    if (!status && !homes_reserve(w))
        status = out_of_memory(error);
    if (status)
        journal_undo(&w->journal, &w->bodies);
    return status;
}

/* Loading a level, or a refused pile, takes far more room than the ticks that follow. */
static void shed_after_burst(collide_world *w)
{
    const size_t burst = 4096;
    if (w->work.trouble || (w->last_edits > burst && w->journal.edits.count < w->last_edits / 8)) {
        tick_free(&w->work);
        report_free(&w->report);
        sorter_free(&w->sorter);
    }
    w->last_edits = w->journal.edits.count;
}

/* A contact's mark holds 30 bits of the attempt. */
static void next_attempt(collide_world *w)
{
    if (++w->work.attempt < 1U << 30)
        return;
    w->work.attempt = 1;
    for (size_t i = 0; i < w->contacts.records.count; i++)
        w->contacts.marks.items[i].seen = 0;
}

collide_status collide_world_resolve(collide_world *world, const collide_commands *commands,
                                     collide_outcome *outcome, collide_error *error)
{
    tick *t = &world->work;
    uint64_t since = clock_ns(world);
    collide_status status =
        apply_edits(world, commands->batches.items, commands->batches.count, error);
    if (status)
        return status;
    shed_after_burst(world);
    homes_follow_edits(world);
    next_attempt(world);
    t->number = world->tick + 1;
    tick_start(t);
    report_start(&world->report);
    world->report.hash_after_edits = world->bodies.hash;
    memset(world->stage_ns, 0, sizeof world->stage_ns);
    end_stage(world, COLLIDE_STAGE_EDITS, &since);

    status = normalise_intents(t, commands, error);
    if (!status)
        run_stages(world, commands, &since);
    if (!status && tick_in_trouble(t))
        status = refuse_for(t->trouble, error);
    if (!status && !homes_reserve_past(world))
        status = out_of_memory(error);
    if (status) {
        undo_tick(world);
        return status;
    }
    world->tick++;
    world->phase = RESOLVED;
    if (outcome)
        report_outcome(t, &world->report, outcome);
    return COLLIDE_OK;
}

void collide_world_commit(collide_world *world)
{
    if (world->phase == COMMITTED)
        return;
    uint64_t since = clock_ns(world);
    if (world->phase == RESOLVED)
        homes_follow_tick(world);
    contacts_remove(&world->contacts, &world->bodies, &world->report.ended);
    journal_forget(&world->journal, &world->bodies);
    past_trim(&world->past, world->tick);
    world->phase = COMMITTED;
    end_stage(world, COLLIDE_STAGE_COMMIT, &since);
}

void collide_world_rollback(collide_world *world)
{
    if (world->phase == COMMITTED)
        return;
    undo_tick(world);
    world->tick--;
}

collide_status collide_world_step(collide_world *world, const collide_commands *commands,
                                  collide_outcome *outcome, collide_error *error)
{
    collide_status status = collide_world_resolve(world, commands, outcome, error);
    if (!status)
        collide_world_commit(world);
    return status;
}

collide_status collide_world_check(collide_world *world, const collide_batch *batches, size_t count,
                                   collide_error *error)
{
    collide_status status = apply_edits(world, batches, count, error);
    if (!status)
        journal_undo(&world->journal, &world->bodies);
    return status;
}
