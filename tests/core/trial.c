#include "tests/core/trial.h"

#include "tests/support/unit.h"

void start_trial(trial *t, collide_direction down, uint32_t count)
{
    t->world = world_or_abort(&(collide_settings){.down = down});
    t->count = count;
    for (uint32_t i = 0; i < count; i++) {
        const uint32_t other = dice_below(&t->dice, i + 1);
        t->ids[i] = t->ids[other];
        t->ids[other] = i;
    }
}

collide_body *add_box(trial *t, uint64_t id, collide_vec corner, collide_vec size)
{
    collide_body body = collide_body_default(id);
    body.pos = (collide_vec){corner.x + size.x / 2, corner.y + size.y / 2};
    body.shape.size = size;
    body.kind = id < FIRST_BARRIER ? COLLIDE_ACTOR : COLLIDE_WALL;
    push_or_abort(&t->turn.spawn, body);
    return &t->turn.spawn.items[t->turn.spawn.count - 1];
}

collide_intent intent_of(uint64_t id, int32_t x, int32_t y)
{
    return (collide_intent){id, (int64_t)x * COLLIDE_FINE, (int64_t)y * COLLIDE_FINE};
}

void ask(trial *t, uint64_t id, int32_t x, int32_t y)
{
    push_or_abort(&t->turn.move, intent_of(id, x, y));
}

bool play(trial *t)
{
    turn *sent = &t->turn;
    sent->batches[0].spawn = (collide_bodies){sent->spawn.items, sent->spawn.count};
    sent->commands = (collide_commands){.batches = {sent->batches, sent->spawn.count > 0},
                                        .move = {sent->move.items, sent->move.count},
                                        .push = {sent->push.items, sent->push.count}};
    sent->spawn.count = sent->move.count = sent->push.count = 0;
    if (t->failure.rule)
        return false;
    t->failure.tick++;
    return step_or_fail(t->world, sent, &t->outcome, &t->failure);
}

collide_body body_of(const trial *t, uint64_t id)
{
    collide_body body;
    CHECK(collide_world_body(t->world, id, &body));
    return body;
}

piece box_of(const trial *t, uint64_t id)
{
    const collide_body body = body_of(t, id);
    return box_piece(body.pos, body.shape.size);
}

void hold_in_trials(void (*run)(trial *), uint64_t usual_trials)
{
    const uint64_t trials = ticks_wanted(100 * usual_trials) / 100;
    for (uint64_t seed = first_seed(); seed < first_seed() + trials; seed++) {
        trial t = {.dice = {hash_mix(seed)}, .width = seed % 2 ? 16 : 16384};
        run(&t);
        collide_world_destroy(t.world);
        turn_free(&t.turn);
        if (t.failure.rule)
            fail_msg("seed %" PRIu64 ", tick %u: %s", seed, t.failure.tick, t.failure.message);
    }
}
