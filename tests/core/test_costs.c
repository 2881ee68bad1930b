/* Scenes that could cost far more than their work needs. Work is counted, and never timed. */
#include "tests/core/property.h"
#include "tests/support/unit.h"

enum { UNIT = 1024, TILE = 16 * UNIT, MAP = 1000000 };

typedef struct scene {
    collide_world *world;
    turn next;
    collide_outcome outcome;
    uint8_t *cells;
} scene;

static int start(void **state)
{
    scene *s = *state = calloc(1, sizeof *s);
    CHECK(s);
    s->world = world_or_abort(&(collide_settings){.rewind_ticks = 8});
    return 0;
}

static int end(void **state)
{
    scene *s = *state;
    collide_world_destroy(s->world);
    turn_free(&s->next);
    free(s->cells);
    free(s);
    return 0;
}

static collide_body *add(scene *s, uint64_t id, collide_kind kind, int32_t x, int32_t y,
                         int32_t width)
{
    collide_body body = collide_body_default(id);
    body.kind = kind;
    body.pos = (collide_vec){x, y};
    body.shape.size = (collide_vec){width, width};
    push_or_abort(&s->next.spawn, body);
    return &s->next.spawn.items[s->next.spawn.count - 1];
}

static void add_full_map(scene *s, uint32_t columns)
{
    CHECK((s->cells = malloc((size_t)columns * columns)) != NULL);
    collide_shape *map = &add(s, MAP, COLLIDE_WALL, 0, 0, TILE)->shape;
    map->type = COLLIDE_TILES;
    map->columns = columns;
    map->count = columns * columns;
    map->cells = memset(s->cells, 1, map->count);
}

static collide_stats play(scene *s)
{
    turn *t = &s->next;
    collide_batch batch = {.despawn = {t->despawn.items, t->despawn.count},
                           .spawn = {t->spawn.items, t->spawn.count},
                           .set = {t->set.items, t->set.count}};
    collide_commands commands = {.batches = {&batch, 1}, .move = {t->move.items, t->move.count}};
    assert_int_equal(collide_world_step(s->world, &commands, &s->outcome, NULL), COLLIDE_OK);
    t->despawn.count = t->spawn.count = t->set.count = t->move.count = 0;
    return collide_world_stats(s->world);
}

static collide_stats empty_cell(scene *s, uint32_t column, uint32_t row)
{
    const collide_cell cell = {column, row, 0};
    push_or_abort(&s->next.set, (collide_change){.body.id = MAP, .cells = {&cell, 1}});
    return play(s);
}

static void walk(scene *s, uint64_t id, int32_t x, int32_t y)
{
    push_or_abort(&s->next.move,
                  (collide_intent){id, (int64_t)x * COLLIDE_FINE, (int64_t)y * COLLIDE_FINE});
}

/* ---- What lies still ---- */

static void a_buried_actor_searches_again_only_when_something_near_changes(void **state)
{
    scene *s = *state;
    add_full_map(s, 64);
    add(s, 1, COLLIDE_ACTOR, 10 * TILE + TILE / 2, 10 * TILE + TILE / 2, TILE);
    assert_true(play(s).boxes_met > 81);
    for (uint32_t tick = 0; tick < 4; tick++) {
        assert_in_range((tick < 2 ? play(s) : empty_cell(s, 50 + tick, 50)).boxes_met, 0, 40);
        assert_int_equal(s->outcome.crushed.count, 1);
    }
    empty_cell(s, 13, 10);
    assert_int_equal(s->outcome.crushed.count, 0);
    assert_int_equal(s->outcome.moved.items[0].pos.x, 13 * TILE + TILE / 2);
}

static void a_walled_in_actor_leaves_when_a_platform_has_made_room(void **state)
{
    scene *s = *state;
    add_full_map(s, 32);
    s->cells[10 * 32 + 13] = s->cells[10 * 32 + 14] = 0;
    add(s, 1, COLLIDE_ACTOR, 10 * TILE + TILE / 2, 10 * TILE + TILE / 2, TILE);
    add(s, 2, COLLIDE_PLATFORM, 14 * TILE, 10 * TILE + TILE / 2, 2 * TILE);
    for (int tick = 0; tick < 3; tick++) {
        walk(s, 2, 0, tick == 2 ? 10 * TILE : 0);
        play(s);
        assert_int_equal(s->outcome.crushed.count, 1);
    }
    play(s);
    assert_int_equal(s->outcome.crushed.count, 0);
}

static size_t measured_for_depth(scene *s, uint32_t depth)
{
    collide_contacts open;
    assert_int_equal(collide_world_contacts(s->world, &open, NULL), COLLIDE_OK);
    assert_int_equal(open.count, 1);
    assert_int_equal(open.items[0].depth, depth);
    return collide_world_stats(s->world).contacts_measured;
}

static void a_zone_over_a_map_is_measured_again_only_when_something_near_changes(void **state)
{
    scene *s = *state;
    add_full_map(s, 64);
    add(s, 1, COLLIDE_SENSOR, 4 * TILE + TILE / 2, 30 * TILE + TILE / 2, TILE);
    play(s);
    assert_int_equal(measured_for_depth(s, 5 * TILE), 1);
    play(s);
    assert_int_equal(measured_for_depth(s, 5 * TILE), 0);
    empty_cell(s, 50, 50);
    assert_int_equal(measured_for_depth(s, 5 * TILE), 0);
    empty_cell(s, 4, 33);
    assert_int_equal(measured_for_depth(s, 3 * TILE), 1);
    walk(s, 1, 0, TILE);
    play(s);
    assert_int_equal(measured_for_depth(s, 2 * TILE), 1);
}

/* ---- What filters keep apart ---- */

enum { PILE = 20000 };

/* A pile of bullets, of which some lie still. The rest fly through a target, and bounce back. */
static void fire_a_pile(scene *s, bool by_group, int32_t width)
{
    add(s, MAP, COLLIDE_WALL, 10 * TILE + width / 2, 0, 16 * TILE);
    add(s, MAP + 1, COLLIDE_SENSOR, width / 2 + TILE, 0, TILE);
    for (uint64_t id = 0; id < PILE; id++) {
        collide_body *bullet = add(s, id, COLLIDE_PROJECTILE, 0, 0, width);
        bullet->response = COLLIDE_BOUNCE;
        bullet->group = by_group ? 3 : (uint32_t)id % 100;
        bullet->layer = by_group ? 1 : 2;
        bullet->mask = 1;
    }
    for (int tick = 0; tick < 2; tick++)
        assert_in_range(play(s).boxes_met, 0, 20 * PILE);
    for (uint64_t id = 0; id < PILE / 2; id++)
        walk(s, id, 8 * TILE + (int32_t)id, 0);
    assert_in_range(play(s).boxes_met, 0, 100 * PILE);
    assert_int_equal(s->outcome.hits.count, PILE / 2);
    assert_int_equal(s->outcome.begin.count, PILE);
}

static void a_pile_that_its_group_keeps_apart_costs_its_size(void **state)
{
    fire_a_pile(*state, true, TILE / 4);
}

static void a_pile_that_its_mask_keeps_apart_costs_its_size(void **state)
{
    fire_a_pile(*state, false, TILE / 4);
}

static void a_pile_of_large_bodies_among_small_ones_costs_its_size(void **state)
{
    for (int32_t i = 0; i < 2 * PILE; i++)
        add(*state, (uint64_t)i + PILE, COLLIDE_SENSOR, -100 * TILE - i % 200 * UNIT,
            i / 200 * UNIT, 8);
    fire_a_pile(*state, true, TILE / 4);
}

static void a_pile_meets_a_sleeping_child_of_the_first_body(void **state)
{
    scene *s = *state;
    add(s, MAP, COLLIDE_WALL, 0, 10 * TILE, TILE);
    play(s);
    add(s, MAP + 1, COLLIDE_SENSOR, 2 * TILE, -10 * TILE, TILE)->parent = MAP;
    for (uint64_t id = 0; id < PILE; id++)
        add(s, id, COLLIDE_PROJECTILE, 0, 0, TILE / 4)->group = 3;
    for (int tick = 0; tick < 3; tick++)
        play(s);
    for (uint64_t id = 0; id < PILE; id++)
        walk(s, id, 4 * TILE, 0);
    play(s);
    assert_int_equal(s->outcome.begin.count, PILE);
}

/* Each of `askers` looks for the nearest body on a layer. Returns how many bodies that went by. */
static size_t ask_for_nearest(scene *s, size_t askers, uint64_t wanted, double at)
{
    collide_query *queries = calloc(askers, sizeof *queries);
    collide_results *results = calloc(askers, sizeof *results);
    CHECK(queries && results);
    for (size_t i = 0; i < askers; i++) {
        queries[i] = collide_query_default(COLLIDE_NEAREST);
        queries[i].pos = (collide_vec){(int32_t)i * UNIT, 0};
        queries[i].mask = 2;
        queries[i].at = at;
    }
    assert_int_equal(collide_world_query(s->world, queries, askers, results, NULL), COLLIDE_OK);
    for (size_t i = 0; i < askers; i++)
        assert_true(results[i].count == 1 && results[i].items[0].id == wanted);
    free(queries);
    free(results);
    return collide_world_stats(s->world).bodies_seen;
}

static void nearest_does_not_search_what_its_mask_shuts_out(void **state)
{
    enum { CROWD = 10000, ASKERS = 2000 };
    scene *s = *state;
    for (int32_t i = 0; i < CROWD; i++)
        add(s, (uint64_t)i, COLLIDE_ACTOR, i % 100 * 2 * TILE, i / 100 * 2 * TILE, TILE);
    add(s, MAP, COLLIDE_ACTOR, 0, 300 * TILE, TILE)->layer = 2;
    play(s);
    assert_in_range(ask_for_nearest(s, ASKERS, MAP, -1), 0, CROWD + 4 * ASKERS);
    walk(s, MAP, TILE, 0);
    play(s);
    assert_in_range(ask_for_nearest(s, 1, MAP, -1), 0, 4);

    push_or_abort(&s->next.despawn, MAP);
    add(s, MAP + 1, COLLIDE_WALL, 0, 400 * TILE, TILE)->layer = 2;
    play(s);
    assert_in_range(ask_for_nearest(s, ASKERS, MAP + 1, -1), 0, CROWD + 4 * ASKERS);
    assert_in_range(ask_for_nearest(s, ASKERS, MAP, 1.5), 0, 4 * ASKERS);
}

int main(void)
{
#define SCENE(name) cmocka_unit_test_setup_teardown(name, start, end)
    const struct CMUnitTest tests[] = {
        SCENE(a_buried_actor_searches_again_only_when_something_near_changes),
        SCENE(a_walled_in_actor_leaves_when_a_platform_has_made_room),
        SCENE(a_zone_over_a_map_is_measured_again_only_when_something_near_changes),
        SCENE(a_pile_that_its_group_keeps_apart_costs_its_size),
        SCENE(a_pile_that_its_mask_keeps_apart_costs_its_size),
        SCENE(a_pile_of_large_bodies_among_small_ones_costs_its_size),
        SCENE(a_pile_meets_a_sleeping_child_of_the_first_body),
        SCENE(nearest_does_not_search_what_its_mask_shuts_out),
    };
    return run_selected_tests(tests, COUNT_OF(tests));
}
