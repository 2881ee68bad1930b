/* Many actors that are put on one spot, among walls: none leaks, and the work is that of the
 * contacts that they end with. Work is counted, and never timed. */
#include "proto/base/numbers.h"
#include "tests/core/property.h"
#include "tests/support/unit.h"

enum { UNIT = 1024, TILE = 16 * UNIT, COLUMNS = 64, MIDDLE = COLUMNS / 2, MAP = 1000000 };
enum { CENTRE = MIDDLE * TILE + TILE / 2, WIDTH = 10 * UNIT };
enum cell { EMPTY, WALL };

typedef struct scene {
    uint8_t cells[COLUMNS][COLUMNS];
    bool reached[COLUMNS][COLUMNS]; /* from the middle */
    turn next;
    uint32_t count; /* of the heap, whose ids start at 0 */
} scene;

static void reach(scene *s, int row, int column)
{
    if (s->cells[row][column] == WALL || s->reached[row][column])
        return;
    s->reached[row][column] = true;
    reach(s, row - 1, column);
    reach(s, row + 1, column);
    reach(s, row, column - 1);
    reach(s, row, column + 1);
}

/* A ring of walls `room` tiles from the middle, with pillars inside it and empty space outside. */
static void add_map(scene *s, dice *d, int room, int pillars_in_100)
{
    for (int row = 0; row < COLUMNS; row++) {
        for (int column = 0; column < COLUMNS; column++) {
            const int64_t ring = max_l(abs(row - MIDDLE), abs(column - MIDDLE));
            s->cells[row][column] =
                ring == room || (ring > 1 && dice_between(d, 0, 99) < pillars_in_100);
        }
    }
    reach(s, MIDDLE, MIDDLE);
    collide_body map = collide_body_default(MAP);
    map.kind = COLLIDE_WALL;
    map.shape = (collide_shape){.type = COLLIDE_TILES,
                                .size = {TILE, TILE},
                                .columns = COLUMNS,
                                .count = COLUMNS * COLUMNS,
                                .cells = *s->cells};
    push_or_abort(&s->next.spawn, map);
}

static collide_body *add_actor(scene *s, dice *d, int32_t scatter)
{
    collide_body body = collide_body_default(s->count++);
    body.pos.x = CENTRE + dice_between(d, -scatter, scatter);
    body.pos.y = CENTRE + dice_between(d, -scatter, scatter);
    body.shape.size = (collide_vec){WIDTH, WIDTH};
    push_or_abort(&s->next.spawn, body);
    return &s->next.spawn.items[s->next.spawn.count - 1];
}

static collide_stats play(collide_world *world, const turn *t)
{
    const collide_batch batch = {.spawn = {t->spawn.items, t->spawn.count}};
    const collide_commands commands = {.batches = {&batch, 1},
                                       .move = {t->move.items, t->move.count}};
    assert_int_equal(collide_world_step(world, &commands, NULL, NULL), COLLIDE_OK);
    return collide_world_stats(world);
}

/* A circle's centre must be where it could walk to, and all of a box. */
static void assert_none_leaked(const scene *s, collide_world *world)
{
    for (uint32_t id = 0; id < s->count; id++) {
        collide_body body;
        assert_true(collide_world_body(world, id, &body));
        const int32_t half = body.shape.type == COLLIDE_BOX ? body.shape.size.x / 2 : 1;
        for (int32_t y = body.pos.y - half; y < body.pos.y + half; y += 2 * half - 1) {
            for (int32_t x = body.pos.x - half; x < body.pos.x + half; x += 2 * half - 1) {
                assert_in_range(x | y, 0, COLUMNS * TILE - 1);
                assert_true(s->reached[y / TILE][x / TILE]);
            }
        }
    }
}

static void a_heap_among_pillars_is_laid_out_in_one_tick(void **state)
{
    (void)state;
    enum { COUNT = 800 };
    for (uint64_t seed = first_seed(); seed < first_seed() + 4; seed++) {
        scene s = {0};
        dice d = {seed};
        add_map(&s, &d, MIDDLE - 1, 4);
        while (s.count < COUNT)
            add_actor(&s, &d, seed % 2 ? 0 : WIDTH);
        collide_world *world = world_or_abort(NULL);
        const collide_stats first = play(world, &s.next);
        assert_in_range(first.near_pairs, COUNT, 5 * COUNT);
        assert_in_range(first.contacts, COUNT, 2 * COUNT);
        assert_in_range(first.push_passes, 0, 4);
        assert_none_leaked(&s, world);
        play(world, &(turn){0});
        assert_int_equal(play(world, &(turn){0}).active_bodies, 0);
        collide_world_destroy(world);
        turn_free(&s.next);
    }
}

/* No actor is deep in enough others to make a heap. */
static void a_great_pile_among_pillars_comes_to_rest(void **state)
{
    (void)state;
    enum { COUNT = 3000 };
    scene s = {0};
    dice d = {first_seed()};
    add_map(&s, &d, MIDDLE - 1, 2);
    while (s.count < COUNT)
        add_actor(&s, &d, 16 * WIDTH);
    collide_world *world = world_or_abort(NULL);
    collide_stats stats = play(world, &s.next);
    for (int tick = 0; tick < 400 && stats.active_bodies > 0; tick++) {
        assert_in_range(stats.near_pairs, 0, 32 * COUNT);
        stats = play(world, &(turn){0});
    }
    assert_int_equal(stats.active_bodies, 0);
    assert_none_leaked(&s, world);
    collide_world_destroy(world);
    turn_free(&s.next);
}

static void a_heap_goes_through_a_door_unless_a_solid_actor_is_in_it(void **state)
{
    (void)state;
    for (int is_solid = 0; is_solid < 2; is_solid++) {
        scene s = {0};
        dice d = {first_seed()};
        add_map(&s, &d, 3, 0);
        s.cells[MIDDLE][MIDDLE + 3] = EMPTY;
        while (s.count < 100)
            add_actor(&s, &d, 0);
        collide_body *door = add_actor(&s, &d, 0);
        door->pos.x += 3 * TILE;
        door->shape.size = (collide_vec){TILE, TILE};
        door->solid = is_solid;
        collide_world *world = world_or_abort(NULL);
        play(world, &s.next);
        uint32_t outside = 0;
        for (uint32_t id = 0; id < 100; id++) {
            collide_body body;
            assert_true(collide_world_body(world, id, &body));
            outside += body.pos.x > CENTRE + 3 * TILE;
        }
        assert_int_equal(outside == 0, is_solid);
        collide_world_destroy(world);
        turn_free(&s.next);
    }
}

/* The room has space for 289, so each actor overlaps several others whatever is done. */
static void a_room_that_is_too_small_stays_still_until_it_is_opened(void **state)
{
    (void)state;
    enum { COUNT = 600 };
    scene s = {0};
    dice d = {first_seed()};
    add_map(&s, &d, 6, 0);
    while (s.count < COUNT)
        add_actor(&s, &d, 0);
    collide_world *world = world_or_abort(NULL);
    play(world, &s.next);
    collide_outcome outcome;
    for (int tick = 0; tick < 8; tick++) {
        assert_int_equal(collide_world_step(world, &(collide_commands){0}, &outcome, NULL),
                         COLLIDE_OK);
        assert_int_equal(outcome.moved.count + outcome.begin.count + outcome.end.count, 0);
        assert_in_range(collide_world_stats(world).near_pairs, COUNT, 16 * COUNT);
        assert_in_range(collide_world_stats(world).push_passes, 1, 8);
    }
    assert_none_leaked(&s, world);

    const collide_batch opening = {.despawn = {&(uint64_t){MAP}, 1}};
    assert_int_equal(
        collide_world_step(world, &(collide_commands){.batches = {&opening, 1}}, &outcome, NULL),
        COLLIDE_OK);
    assert_in_range(outcome.moved.count, COUNT / 2, COUNT);
    collide_world_destroy(world);
    turn_free(&s.next);
}

/* The room is 176 wide, and these cover a little more than it. */
static void a_pile_that_is_a_little_too_large_spreads_and_then_stays_still(void **state)
{
    (void)state;
    enum { COUNT = 320, SCATTER = 45 * UNIT };
    scene s = {0};
    dice d = {first_seed()};
    add_map(&s, &d, 6, 0);
    while (s.count < COUNT)
        add_actor(&s, &d, SCATTER);
    collide_world *world = world_or_abort(NULL);
    play(world, &s.next);
    collide_outcome outcome;
    for (int tick = 0; tick < 60; tick++)
        assert_int_equal(collide_world_step(world, &(collide_commands){0}, &outcome, NULL),
                         COLLIDE_OK);
    assert_int_equal(outcome.moved.count, 0);
    uint32_t spread = 0;
    for (uint32_t id = 0; id < COUNT; id++) {
        collide_body body;
        assert_true(collide_world_body(world, id, &body));
        spread += max_l(abs(body.pos.x - CENTRE), abs(body.pos.y - CENTRE)) > SCATTER;
    }
    assert_in_range(spread, COUNT / 3, COUNT);
    assert_none_leaked(&s, world);
    collide_world_destroy(world);
    turn_free(&s.next);
}

static void solid_actors_and_compounds_are_laid_out_too(void **state)
{
    (void)state;
    enum { COUNT = 200 };
    static const collide_box cross[] = {{{0, 0}, {WIDTH, UNIT}}, {{0, 0}, {UNIT, WIDTH}}};
    for (int variety = 0; variety < 3; variety++) {
        scene s = {0};
        dice d = {first_seed()};
        add_map(&s, &d, MIDDLE - 1, 4);
        while (s.count < COUNT) {
            collide_body *body = add_actor(&s, &d, 0);
            body->solid = variety == 0 || (variety == 1 && s.count % 2);
            if (variety == 2)
                body->shape = (collide_shape){.type = COLLIDE_BOXES, .boxes = cross, .count = 2};
        }
        collide_world *world = world_or_abort(NULL);
        assert_in_range(play(world, &s.next).contacts, COUNT, 2 * COUNT);
        assert_none_leaked(&s, world);
        play(world, &(turn){0});
        assert_int_equal(play(world, &(turn){0}).active_bodies, 0);
        collide_world_destroy(world);
        turn_free(&s.next);
    }
}

/* Their AABBs are all but the same. */
static void slanted_planks_side_by_side_make_no_heap(void **state)
{
    (void)state;
    scene s = {0};
    dice d = {0};
    for (int32_t i = 0; i < 80; i++) {
        collide_body *plank = add_actor(&s, &d, 0);
        plank->pos.x += i * 2 * UNIT;
        plank->shape.size = (collide_vec){1000 * UNIT, UNIT};
        plank->angle = 45;
    }
    collide_world *world = world_or_abort(NULL);
    play(world, &s.next);
    for (uint32_t id = 0; id < s.count; id++) {
        collide_body body;
        assert_true(collide_world_body(world, id, &body));
        assert_memory_equal(&body.pos, &s.next.spawn.items[id].pos, sizeof body.pos);
    }
    collide_world_destroy(world);
    turn_free(&s.next);
}

/* Each of the small ones is deep in the giant alone. */
static void a_giant_that_is_set_on_a_crowd_makes_no_heap(void **state)
{
    (void)state;
    scene s = {0};
    dice d = {0};
    for (int32_t i = 0; i < 100; i++)
        add_actor(&s, &d, 0)->pos = (collide_vec){i % 10 * 2 * WIDTH, i / 10 * 2 * WIDTH};
    collide_body *giant = add_actor(&s, &d, 0);
    giant->pos = (collide_vec){9 * WIDTH, 9 * WIDTH};
    giant->shape.size = (collide_vec){20 * WIDTH, 20 * WIDTH};
    collide_world *world = world_or_abort(NULL);
    assert_true(play(world, &s.next).push_passes > 4);
    collide_world_destroy(world);
    turn_free(&s.next);
}

static void add_varied_actor(scene *s, dice *d, int32_t scatter, bool may_be_solid, bool may_move)
{
    collide_body *body = add_actor(s, d, scatter);
    const int32_t half = dice_between(d, 2 * UNIT, 7 * UNIT);
    body->shape = dice_one_in(d, 2)
                      ? (collide_shape){.type = COLLIDE_CIRCLE, .radius = half}
                      : (collide_shape){.type = COLLIDE_BOX, .size = {2 * half, 2 * half}};
    body->mass = dice_between(d, 1, 4);
    body->solid = may_be_solid && dice_one_in(d, 2);
    if (may_move && dice_one_in(d, 3))
        push_or_abort(&s->next.move,
                      (collide_intent){body->id,
                                       (int64_t)dice_between(d, -TILE, TILE) * COLLIDE_FINE,
                                       (int64_t)dice_between(d, -TILE, TILE) * COLLIDE_FINE});
}

/* One twin has its bystanders asleep. The other has just been given them, and gets its commands
 * shuffled. */
static void any_heap_keeps_to_its_room_whoever_sleeps(void **state)
{
    (void)state;
    for (uint64_t seed = first_seed(); seed < first_seed() + 40; seed++) {
        scene s = {0};
        dice d = {seed};
        const collide_settings settings = {.down =
                                               seed % 3 ? COLLIDE_NO_DIRECTION : COLLIDE_PLUS_Y};
        collide_world *twins[2] = {world_or_abort(&settings), world_or_abort(&settings)};
        add_map(&s, &d, dice_between(&d, 2, 12), dice_between(&d, 0, 35));
        for (int32_t i = 0; i < 4; i++) {
            collide_body *bystander = add_actor(&s, &d, 0);
            bystander->pos.x += i % 2 * TILE - TILE / 2;
            bystander->pos.y += i / 2 * TILE - TILE / 2;
            bystander->solid = i == 0 && seed % 2;
        }
        for (int tick = 0; tick < 4; tick++) {
            play(twins[0], &s.next);
            s.next.spawn.count = 0;
        }
        assert_int_equal(collide_world_stats(twins[0]).active_bodies, 0);
        const void *saved;
        size_t size;
        assert_int_equal(collide_world_save(twins[0], &saved, &size, NULL), COLLIDE_OK);
        assert_int_equal(collide_world_restore(twins[1], saved, size, NULL), COLLIDE_OK);

        const int32_t scatter = dice_between(&d, 0, 6 * UNIT);
        for (int32_t more = dice_between(&d, 40, 200); more > 0; more--)
            add_varied_actor(&s, &d, scatter, seed % 5 == 0, seed % 4 != 0);
        for (int tick = 0; tick < 3; tick++) {
            play(twins[0], &s.next);
            turn_shuffle(&s.next, &d);
            play(twins[1], &s.next);
            s.next.spawn.count = 0;
            assert_int_equal(collide_world_hash(twins[0]), collide_world_hash(twins[1]));
            assert_none_leaked(&s, twins[0]);
        }
        collide_world_destroy(twins[0]);
        collide_world_destroy(twins[1]);
        turn_free(&s.next);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_heap_among_pillars_is_laid_out_in_one_tick),
        cmocka_unit_test(a_great_pile_among_pillars_comes_to_rest),
        cmocka_unit_test(a_heap_goes_through_a_door_unless_a_solid_actor_is_in_it),
        cmocka_unit_test(a_room_that_is_too_small_stays_still_until_it_is_opened),
        cmocka_unit_test(a_pile_that_is_a_little_too_large_spreads_and_then_stays_still),
        cmocka_unit_test(solid_actors_and_compounds_are_laid_out_too),
        cmocka_unit_test(slanted_planks_side_by_side_make_no_heap),
        cmocka_unit_test(a_giant_that_is_set_on_a_crowd_makes_no_heap),
        cmocka_unit_test(any_heap_keeps_to_its_room_whoever_sleeps),
    };
    return run_selected_tests(tests, COUNT_OF(tests));
}
