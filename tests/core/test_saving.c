/* What rewinding, restoring and applying refuse, and whom they leave asleep. following.c holds them
 * to an unbroken run. */
#include "proto/model/saved.h"
#include "tests/core/digest.h"
#include "tests/core/property.h"
#include "tests/support/unit.h"

enum { SIDE = 10, CRATES = 500, WALKER = 1000 };

static const collide_settings SETTINGS = {
    .tick_rate = 30, .precision = 1, .down = COLLIDE_PLUS_Y, .rewind_ticks = 8};

static collide_outcome walk(collide_world *world)
{
    const collide_intent intent = {WALKER, COLLIDE_FINE * 3 / 2, 0};
    collide_outcome outcome;
    assert_int_equal(
        collide_world_step(world, &(collide_commands){.move = {&intent, 1}}, &outcome, NULL), 0);
    return outcome;
}

/* A row of crates that rest on a floor and against each other, and one body that walks. */
static collide_world *yard(void)
{
    static collide_body bodies[CRATES + 2];
    for (int i = 0; i < CRATES + 2; i++) {
        bodies[i] = collide_body_default(i <= CRATES ? (uint64_t)i : WALKER);
        bodies[i].pos = (collide_vec){i * SIDE, i <= CRATES ? 0 : -100};
        bodies[i].shape.size = (collide_vec){SIDE, SIDE};
    }
    bodies[0].kind = COLLIDE_WALL;
    bodies[0].pos.y = SIDE;
    bodies[0].shape.size.x = 4 * CRATES * SIDE;
    bodies[0].tag = "floor";
    const collide_batch batch = {.spawn = {bodies, CRATES + 2}};
    collide_world *world = world_or_abort(&SETTINGS);
    assert_int_equal(
        collide_world_step(world, &(collide_commands){.batches = {&batch, 1}}, NULL, NULL), 0);
    for (int i = 0; i < 11; i++)
        walk(world);
    return world;
}

static byte_array saved_copy(collide_world *world)
{
    const void *data;
    size_t size;
    byte_array copy = {0};
    assert_int_equal(collide_world_save(world, &data, &size, NULL), COLLIDE_OK);
    CHECK(array_append(&copy, data, size));
    return copy;
}

static size_t awake_in_next_tick(collide_world *world)
{
    walk(world);
    return collide_world_stats(world).active_bodies;
}

static void rewinding_keeps_to_its_window(void **state)
{
    (void)state;
    collide_world *world = yard();
    collide_error error;
    assert_int_equal(collide_world_rewind(world, 3, &error), COLLIDE_NOT_RECORDED);
    assert_non_null(strstr(error.message, "ticks 4 to 12"));
    assert_int_equal(collide_world_rewind(world, 13, NULL), COLLIDE_NOT_RECORDED);
    assert_int_equal(collide_world_rewind(world, 12, NULL), COLLIDE_OK);
    assert_int_equal(collide_world_resolve(world, &(collide_commands){0}, NULL, NULL), COLLIDE_OK);
    assert_int_equal(collide_world_rewind(world, 12, NULL), COLLIDE_CONFLICT);
    collide_world_rollback(world);
    assert_int_equal(collide_world_rewind(world, 4, NULL), COLLIDE_OK);
    assert_int_equal(collide_world_tick(world), 4);
    assert_int_equal(awake_in_next_tick(world), 1);
    collide_world_destroy(world);
}

static void a_past_for_queries_only_cannot_be_gone_back_to(void **state)
{
    (void)state;
    collide_world *world = yard();
    collide_settings settings = collide_world_settings(world);
    settings.rewind_queries_only = true;
    collide_world_tune(world, &settings);
    assert_int_equal(collide_world_step(world, &(collide_commands){0}, NULL, NULL), COLLIDE_OK);
    assert_int_equal(collide_world_rewind_start(world), 12);

    /* What counts is how the ticks were kept, and not the setting now. */
    settings.rewind_queries_only = false;
    collide_world_tune(world, &settings);
    collide_error error;
    assert_int_equal(collide_world_rewind(world, 12, &error), COLLIDE_CONFLICT);
    assert_non_null(strstr(error.message, "rewind_queries_only"));
    assert_int_equal(collide_world_step(world, &(collide_commands){0}, NULL, NULL), COLLIDE_OK);
    assert_int_equal(collide_world_rewind(world, 13, NULL), COLLIDE_OK);
    collide_world_destroy(world);
}

static void restoring_wakes_nothing_that_slept(void **state)
{
    (void)state;
    collide_world *world = yard(), *fresh = world_or_abort(NULL);
    byte_array saved = saved_copy(world);
    walk(world);
    assert_int_equal(collide_world_restore(world, saved.items, saved.count, NULL), COLLIDE_OK);
    assert_int_equal(collide_world_restore(fresh, saved.items, saved.count, NULL), COLLIDE_OK);
    assert_int_equal(collide_world_rewind_start(world), 12);
    assert_int_equal(awake_in_next_tick(world), 1);
    assert_int_equal(awake_in_next_tick(fresh), 1);
    assert_int_equal(collide_world_hash(fresh), collide_world_hash(world));

    const collide_settings taken = collide_world_settings(fresh);
    assert_true(taken.tick_rate == 30 && taken.precision == 1 && taken.down == COLLIDE_PLUS_Y);
    array_free(&saved);
    collide_world_destroy(fresh);
    collide_world_destroy(world);
}

static void bodies_that_applied_ticks_woke_sleep_again(void **state)
{
    (void)state;
    collide_world *server = yard(), *follower = yard();
    static collide_intent lift[CRATES];
    for (size_t i = 0; i < CRATES; i++)
        lift[i] = (collide_intent){i + 1, 0, -COLLIDE_FINE};
    collide_outcome outcome;
    assert_int_equal(
        collide_world_step(server, &(collide_commands){.move = {lift, CRATES}}, &outcome, NULL), 0);
    for (int i = 0; i < 40; i++, outcome = walk(server))
        assert_int_equal(collide_world_apply(follower, &outcome, NULL), COLLIDE_OK);
    assert_int_equal(awake_in_next_tick(follower), 1);
    collide_world_destroy(follower);
    collide_world_destroy(server);
}

static void damaged_bytes_change_nothing(void **state)
{
    (void)state;
    collide_world *world = yard();
    byte_array saved = saved_copy(world);
    walk(world);
    const uint64_t before = digest_state(world);
    for (size_t at = 0; at < saved.count; at += at < 64 ? 1 : 37) {
        saved.items[at] ^= (uint8_t)(1 << at % 8);
        assert_int_equal(collide_world_restore(world, saved.items, saved.count, NULL),
                         COLLIDE_MALFORMED);
        saved.items[at] ^= (uint8_t)(1 << at % 8);
        assert_int_equal(collide_world_restore(world, saved.items, at, NULL), COLLIDE_MALFORMED);
    }
    CHECK(saved.items);
    saved.items[5]++; /* the rules version */
    saved_seal(saved.items, saved.count);
    assert_int_equal(collide_world_restore(world, saved.items, saved.count, NULL),
                     COLLIDE_CONFLICT);
    saved.items[5]--;
    saved.count -= 3; /* which is found only once the bodies have been replaced */
    saved_seal(saved.items, saved.count);
    assert_int_equal(collide_world_restore(world, saved.items, saved.count, NULL),
                     COLLIDE_MALFORMED);
    assert_int_equal(digest_state(world), before);
    assert_int_equal(collide_world_rewind_start(world), 5);
    array_free(&saved);
    collide_world_destroy(world);
}

static void a_tick_that_does_not_fit_changes_nothing(void **state)
{
    (void)state;
    collide_world *server = yard(), *follower = yard();
    const uint64_t before = digest_state(follower);
    const collide_outcome outcome = walk(server);
    collide_outcome wrong = outcome;
    collide_error error;
    wrong.tick++;
    assert_int_equal(collide_world_apply(follower, &wrong, &error), COLLIDE_WRONG_TICK);
    assert_int_equal(error.tick, 12);
    wrong = outcome;
    wrong.remainders.count = 0;
    assert_int_equal(collide_world_apply(follower, &wrong, NULL), COLLIDE_CONFLICT);
    wrong.moved.items = &(collide_moved){0, {1, 1}}; /* the floor */
    assert_int_equal(collide_world_apply(follower, &wrong, NULL), COLLIDE_INVALID);
    assert_int_equal(digest_state(follower), before);
    assert_int_equal(collide_world_apply(follower, &outcome, NULL), COLLIDE_OK);
    collide_world_destroy(follower);
    collide_world_destroy(server);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(rewinding_keeps_to_its_window),
        cmocka_unit_test(a_past_for_queries_only_cannot_be_gone_back_to),
        cmocka_unit_test(restoring_wakes_nothing_that_slept),
        cmocka_unit_test(bodies_that_applied_ticks_woke_sleep_again),
        cmocka_unit_test(damaged_bytes_change_nothing),
        cmocka_unit_test(a_tick_that_does_not_fit_changes_nothing),
    };
    return run_selected_tests(tests, COUNT_OF(tests));
}
