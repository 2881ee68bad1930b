/* What a world holds, and where it gets it from. */
#include "tests/core/allocator.h"
#include "tests/core/digest.h"
#include "tests/core/property.h"
#include "tests/support/unit.h"

enum { WIDTH = 16 * 1024, SPACING = 50 * 1024 };

/* The linker sends realloc here. A world with no hook would use it, and the test's hook does not.
 */
static unsigned long reallocs;
/* NOLINTBEGIN(bugprone-reserved-identifier) */
void *__real_realloc(void *block, size_t size);
void *__wrap_realloc(void *block, size_t size);
void *__wrap_realloc(void *block, size_t size)
{
    reallocs++;
    return __real_realloc(block, size);
}
/* NOLINTEND(bugprone-reserved-identifier) */

static void play_with_a_hook(const match *m, failure *f)
{
    test_allocator allocator;
    collide_settings settings = m->settings;
    settings.allocator = test_allocator_hook(&allocator);
    collide_world *world = world_or_abort(&settings);
    turn t = {0};
    while (!f->rule && f->tick < m->ticks) {
        collide_outcome outcome;
        turn_read(&t, m, ++f->tick);
        const unsigned long before = reallocs;
        step_or_fail(world, &t, &outcome, f);
        digest_state(world);
        for (size_t i = 0; i < t.queries.count; i++)
            digest_query(world, &t.queries.items[i]);
        expect(f, reallocs == before, "the world went past its allocator");
    }
    turn_free(&t);
    collide_world_destroy(world);
    expect(f, allocator.bytes_held == 0, "%zu bytes were not given back", allocator.bytes_held);
}

static void all_memory_comes_through_the_hook_and_goes_back(void **state)
{
    (void)state;
    hold_in_small_worlds(play_with_a_hook, 4000);
    hold_in_worlds_of(play_with_a_hook, (match_size){6, 3000, EVERY_FEATURE}, 1);
}

/* Boxes on a grid, which may all walk to and fro. */
typedef struct crowd {
    test_allocator allocator;
    collide_world *world;
    uint32_t count;
    collide_intent *moves;
} crowd;

static void spawn_grid(collide_world *world, uint64_t first_id, uint32_t count, int32_t spacing)
{
    collide_body *bodies = calloc(count, sizeof *bodies);
    CHECK(bodies);
    for (uint32_t i = 0; i < count; i++) {
        bodies[i] = collide_body_default(first_id + i);
        bodies[i].pos = (collide_vec){(int32_t)(i % 500) * spacing, (int32_t)(i / 500) * spacing};
        bodies[i].shape.size = (collide_vec){WIDTH, WIDTH};
    }
    collide_batch batch = {.spawn = {bodies, count}};
    assert_int_equal(
        collide_world_step(world, &(collide_commands){.batches = {&batch, 1}}, NULL, NULL),
        COLLIDE_OK);
    free(bodies);
}

static void crowd_start(crowd *c, uint32_t count, uint32_t rewind_ticks)
{
    c->world = world_or_abort(&(collide_settings){.rewind_ticks = rewind_ticks,
                                                  .allocator = test_allocator_hook(&c->allocator)});
    c->count = count;
    c->moves = calloc(count, sizeof *c->moves);
    CHECK(c->moves);
    spawn_grid(c->world, 0, count, SPACING);
}

static void crowd_play(crowd *c, uint32_t ticks, uint32_t movers)
{
    for (uint32_t i = 0; i < movers; i++)
        c->moves[i] = (collide_intent){i, (int64_t)100 * COLLIDE_FINE, 0};
    while (ticks-- > 0)
        assert_int_equal(collide_world_step(
                             c->world, &(collide_commands){.move = {c->moves, movers}}, NULL, NULL),
                         COLLIDE_OK);
}

static void crowd_end(crowd *c)
{
    collide_world_destroy(c->world);
    free(c->moves);
}

static void a_sleeping_body_holds_a_hundred_bytes(void **state)
{
    (void)state;
    crowd c;
    crowd_start(&c, 100000, 0);
    crowd_play(&c, 4, 0);
    assert_int_equal(collide_world_stats(c.world).active_bodies, 0);
    assert_in_range(c.allocator.bytes_held / c.count, 48, 100);
    crowd_end(&c);
}

static size_t bytes_a_mover(uint32_t rewind_ticks, bool for_queries_only, uint32_t ticks_asleep)
{
    crowd c;
    crowd_start(&c, 20000, 0);
    collide_world_tune(c.world, &(collide_settings){.rewind_ticks = rewind_ticks,
                                                    .rewind_queries_only = for_queries_only});
    crowd_play(&c, ticks_asleep, 0);
    crowd_play(&c, 150, c.count);
    const size_t bytes = c.allocator.bytes_held / c.count;
    crowd_end(&c);
    return bytes;
}

static void a_crowd_that_has_slept_holds_no_more_for_it(void **state)
{
    (void)state;
    assert_in_range(bytes_a_mover(0, false, 4), 0, bytes_a_mover(0, false, 0) + 15);
}

static void a_tick_of_the_past_holds_eight_bytes_a_mover_or_four_for_queries(void **state)
{
    enum { TICKS = 60 };
    (void)state;
    const size_t with_no_past = bytes_a_mover(0, false, 0);
    assert_in_range((bytes_a_mover(TICKS, false, 0) - with_no_past) / TICKS, 8, 9);
    assert_int_equal((bytes_a_mover(TICKS, true, 0) - with_no_past) / TICKS, 4);
}

static void a_pile_gives_its_memory_back(void **state)
{
    enum { PILE = 400, FIRST_ID = 1000 };
    (void)state;
    crowd c;
    crowd_start(&c, 100, 0);
    crowd_play(&c, 2, c.count);
    spawn_grid(c.world, FIRST_ID, PILE, 0);
    const size_t with_the_pile = c.allocator.bytes_held;
    uint64_t ids[PILE];
    for (uint64_t i = 0; i < PILE; i++)
        ids[i] = FIRST_ID + i;
    collide_batch batch = {.despawn = {ids, PILE}};
    assert_int_equal(
        collide_world_step(c.world, &(collide_commands){.batches = {&batch, 1}}, NULL, NULL),
        COLLIDE_OK);
    crowd_play(&c, 40, c.count);
    assert_in_range(c.allocator.bytes_held, 0, with_the_pile / 20);
    crowd_end(&c);
}

/* The past holds at most 8,000,000 places. */
static void a_world_that_moves_more_keeps_a_shorter_past(void **state)
{
    (void)state;
    crowd c;
    crowd_start(&c, 200000, 60);
    crowd_play(&c, 45, c.count);
    const uint64_t oldest = collide_world_rewind_start(c.world);
    assert_int_equal(collide_world_tick(c.world) - oldest, 40);

    collide_query ray = collide_query_default(COLLIDE_RAY);
    ray.pos = (collide_vec){-SPACING, 0};
    ray.to = (collide_vec){SPACING, 0};
    ray.at = (double)oldest;
    collide_results results;
    assert_int_equal(collide_world_query(c.world, &ray, 1, &results, NULL), COLLIDE_OK);
    assert_int_equal(results.count, 1);
    assert_int_equal(results.items[0].point.x, (int64_t)(oldest - 1) * 100 - WIDTH / 2);
    ray.at -= 0.5;
    assert_int_equal(collide_world_query(c.world, &ray, 1, &results, NULL), COLLIDE_NOT_RECORDED);
    crowd_end(&c);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(all_memory_comes_through_the_hook_and_goes_back),
        cmocka_unit_test(a_sleeping_body_holds_a_hundred_bytes),
        cmocka_unit_test(a_crowd_that_has_slept_holds_no_more_for_it),
        cmocka_unit_test(a_tick_of_the_past_holds_eight_bytes_a_mover_or_four_for_queries),
        cmocka_unit_test(a_pile_gives_its_memory_back),
        cmocka_unit_test(a_world_that_moves_more_keeps_a_shorter_past),
    };
    return run_selected_tests(tests, COUNT_OF(tests));
}
