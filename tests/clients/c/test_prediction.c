/* A game client that embeds the core must reach the daemon's hash on every tick. */
#include "tests/clients/c/fixture.h"

#include <collide/world.h>

#include <math.h>
#include <stdlib.h>

enum { PRECISION = 1024, BODIES = 80, TICKS = 400, SIDE = 200 };

static collide_vec steps_of(collide_xy units)
{
    return (collide_vec){(int32_t)lround(units.x * PRECISION),
                         (int32_t)lround(units.y * PRECISION)};
}

static collide_body_def random_body(uint64_t id, unsigned *seed)
{
    collide_body_def body = {
        .id = id, .kind = rand_r(seed) % 5, .pos = {rand_r(seed) % SIDE, rand_r(seed) % SIDE}};
    if (rand_r(seed) % 2 && body.kind != COLLIDE_WALL && body.kind != COLLIDE_PLATFORM)
        body.radius = 2 + rand_r(seed) % 8;
    else
        body.size = (collide_xy){4 + rand_r(seed) % 20, 4 + rand_r(seed) % 20};
    if (body.kind == COLLIDE_PROJECTILE) {
        body.response = COLLIDE_BOUNCE;
        body.velocity = (collide_xy){rand_r(seed) % 200 - 100, rand_r(seed) % 200 - 100};
    }
    return body;
}

static collide_body in_steps(const collide_body_def *def)
{
    collide_body body = collide_body_default(def->id);
    body.kind = def->kind;
    body.response = def->response;
    body.pos = steps_of(def->pos);
    body.shape = (collide_shape){.type = def->radius ? COLLIDE_CIRCLE : COLLIDE_BOX,
                                 .size = steps_of(def->size),
                                 .radius = (int32_t)(def->radius * PRECISION)};
    body.velocity = (collide_velocity){def->velocity.x * PRECISION, def->velocity.y * PRECISION};
    return body;
}

static void the_embedded_core_and_the_daemon_agree(void **state)
{
    fixture *f = *state;
    unsigned seed = 7;
    collide_body bodies[BODIES];
    for (uint64_t id = 0; id < BODIES; id++) {
        collide_body_def def = random_body(id, &seed);
        collide_spawn(f->world, &def);
        bodies[id] = in_steps(&def);
    }
    collide_world *local = collide_world_create(NULL);
    collide_batch level = {.spawn = {bodies, BODIES}};
    size_t begins = 0, hits = 0;
    for (int t = 0; t < TICKS; t++) {
        collide_intent intents[BODIES];
        for (uint64_t id = 0; id < BODIES; id++) {
            float dx = (float)(rand_r(&seed) % 601 - 300) / 100,
                  dy = (float)(rand_r(&seed) % 601 - 300) / 100;
            collide_move(f->world, id, dx, dy);
            intents[id] = (collide_intent){id, llround((double)dx * PRECISION * COLLIDE_FINE),
                                           llround((double)dy * PRECISION * COLLIDE_FINE)};
        }
        collide_commands commands = {.batches = {&level, t == 0}, .move = {intents, BODIES}};
        collide_outcome predicted;
        assert_ok(collide_world_step(local, &commands, &predicted, &error));
        if (t == TICKS / 2)
            kill_daemon(f);
        const collide_tick *tick = step(f->world);

        assert_int_equal(tick->hash, predicted.hash);
        assert_int_equal(tick->begins.count, predicted.begin.count);
        assert_int_equal(tick->moved.count, predicted.moved.count);
        for (size_t i = 0; i < tick->moved.count; i++) {
            assert_exactly(collide_moved_at(tick, i).x * PRECISION, predicted.moved.items[i].pos.x);
            assert_exactly(collide_moved_at(tick, i).y * PRECISION, predicted.moved.items[i].pos.y);
        }
        begins += tick->begins.count;
        hits += tick->hits.count;
    }
    assert_true(begins > TICKS && hits > TICKS);
    collide_world_destroy(local);
}

int main(void)
{
    const struct CMUnitTest tests[] = {DAEMON_TEST(the_embedded_core_and_the_daemon_agree)};
    return cmocka_run_group_tests_name("prediction", tests, NULL, NULL);
}
