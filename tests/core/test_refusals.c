/* A bad or oversized tick is refused with its code, and changes nothing. */
#include <math.h>
#include <string.h>
#include <unistd.h>

#include "tests/core/digest.h"
#include "tests/core/property.h"
#include "tests/support/unit.h"

enum { WIDTH = 10240, PLAYER = 1, MAP = 2, FIRST_NEW = 10 };

/* Work that grew with the square of these inputs would take hours. This ends it as a failure. */
enum { HANG_S = 120 };

typedef struct fixture {
    collide_world *world;
    turn turn;
} fixture;

static collide_body box(uint64_t id, collide_kind kind, int32_t x, int32_t y)
{
    collide_body body = collide_body_default(id);
    body.kind = kind;
    body.pos = (collide_vec){x, y};
    body.shape.size = (collide_vec){WIDTH, WIDTH};
    return body;
}

static collide_body tile_map(uint64_t id, const uint8_t *cells, uint32_t columns, uint32_t rows)
{
    collide_body body = box(id, COLLIDE_WALL, 0, 0);
    body.shape.type = COLLIDE_TILES;
    body.shape.cells = cells;
    body.shape.columns = columns;
    body.shape.count = columns * rows;
    return body;
}

static collide_status send_turn(fixture *f, collide_error *error)
{
    turn *t = &f->turn;
    collide_batch batch = {.spawn = {t->spawn.items, t->spawn.count},
                           .set = {t->set.items, t->set.count}};
    collide_commands commands = {
        .dt = t->commands.dt, .batches = {&batch, 1}, .move = {t->move.items, t->move.count}};
    collide_outcome outcome;
    collide_status status = collide_world_step(f->world, &commands, &outcome, error);
    t->spawn.count = t->set.count = t->move.count = 0;
    t->commands.dt = 0;
    return status;
}

static void assert_refused(fixture *f, collide_status code, const char *path)
{
    uint64_t before = digest_state(f->world);
    collide_error error;
    assert_int_equal(send_turn(f, &error), code);
    assert_int_equal(error.code, code);
    assert_true(error.message[0]);
    if (!strstr(error.path, path))
        fail_msg("the path is '%s', with no '%s': %s", error.path, path, error.message);
    assert_int_equal(digest_state(f->world), before);
    assert_int_equal(send_turn(f, &error), COLLIDE_OK);
}

static int set_up(void **state)
{
    static const uint8_t cells[] = {1, 0, 0, 1};
    fixture *f = *state = calloc(1, sizeof *f);
    CHECK(f);
    alarm(HANG_S);
    f->world = world_or_abort(NULL);
    push_or_abort(&f->turn.spawn, box(PLAYER, COLLIDE_ACTOR, -WIDTH / 2, WIDTH / 2));
    push_or_abort(&f->turn.spawn, tile_map(MAP, cells, 2, 2));
    return send_turn(f, NULL);
}

static int tear_down(void **state)
{
    fixture *f = *state;
    collide_world_destroy(f->world);
    turn_free(&f->turn);
    free(f);
    return 0;
}

static void refuse_a_pile(fixture *f, collide_kind kind)
{
    for (uint64_t i = 0; i < 100000; i++)
        push_or_abort(&f->turn.spawn, box(FIRST_NEW + i, kind, -9 * WIDTH, 0));
    assert_refused(f, COLLIDE_LIMIT, "");
}

static void a_hundred_thousand_on_one_spot(void **state)
{
    refuse_a_pile(*state, COLLIDE_ACTOR);
    refuse_a_pile(*state, COLLIDE_SENSOR);
    refuse_a_pile(*state, COLLIDE_PROJECTILE);
}

static void a_hundred_thousand_that_rush_to_one_spot(void **state)
{
    enum { SIDE = 320 };
    fixture *f = *state;
    for (int32_t i = 0; i < SIDE * SIDE; i++)
        push_or_abort(&f->turn.spawn, box(FIRST_NEW + (uint64_t)i, COLLIDE_ACTOR,
                                          (i % SIDE + 5) * 2 * WIDTH, (i / SIDE + 5) * 2 * WIDTH));
    assert_int_equal(send_turn(f, NULL), COLLIDE_OK);
    for (int64_t i = 0; i < SIDE * SIDE; i++)
        push_or_abort(&f->turn.move, (collide_intent){FIRST_NEW + (uint64_t)i,
                                                      -(i % SIDE) * 2 * WIDTH * COLLIDE_FINE,
                                                      -(i / SIDE) * 2 * WIDTH * COLLIDE_FINE});
    assert_refused(f, COLLIDE_LIMIT, "");
}

/* Bodies that ignore each other make no pairs, so only their number in one cell could be slow. */
static void a_pile_that_ignores_itself_is_answered(void **state)
{
    fixture *f = *state;
    for (uint64_t i = 0; i < 100000; i++) {
        collide_body body = box(FIRST_NEW + i, COLLIDE_PROJECTILE, -9 * WIDTH, 0);
        body.group = 7;
        push_or_abort(&f->turn.spawn, body);
    }
    collide_status status = send_turn(f, NULL);
    assert_true(status == COLLIDE_OK || status == COLLIDE_LIMIT);
    assert_int_equal(collide_world_stats(f->world).contacts, 1);
}

static void too_many_tiles(void **state)
{
    fixture *f = *state;
    uint8_t *cells = calloc(COLLIDE_MAX_TILES, 1);
    CHECK(cells);
    push_or_abort(&f->turn.spawn, tile_map(FIRST_NEW, cells, 4096, COLLIDE_MAX_TILES / 4096));
    assert_refused(f, COLLIDE_LIMIT, "");
    free(cells);
}

static void too_many_ancestors(void **state)
{
    fixture *f = *state;
    for (uint64_t i = 0; i <= COLLIDE_MAX_ANCESTORS; i++) {
        if (i == COLLIDE_MAX_ANCESTORS)
            assert_int_equal(send_turn(f, NULL), COLLIDE_OK);
        collide_body child = box(FIRST_NEW + i, COLLIDE_SENSOR, 0, 0);
        child.parent = i ? FIRST_NEW + i - 1 : PLAYER;
        push_or_abort(&f->turn.spawn, child);
    }
    uint64_t before = digest_state(f->world);
    assert_int_not_equal(send_turn(f, NULL), COLLIDE_OK);
    assert_int_equal(digest_state(f->world), before);
}

static void a_ring_of_parents(void **state)
{
    fixture *f = *state;
    for (uint64_t i = 0; i < 2; i++) {
        collide_body child = box(FIRST_NEW + i, COLLIDE_SENSOR, 0, 0);
        child.parent = FIRST_NEW + 1 - i;
        push_or_abort(&f->turn.spawn, child);
    }
    assert_refused(f, COLLIDE_INVALID, "parent");
}

/* Adds a good body and then one to spoil, so that a refusal has something to undo. */
static collide_body *spoil(fixture *f)
{
    push_or_abort(&f->turn.spawn, box(FIRST_NEW, COLLIDE_ACTOR, 0, -WIDTH));
    push_or_abort(&f->turn.spawn, box(FIRST_NEW + 1, COLLIDE_ACTOR, 0, -WIDTH));
    return &f->turn.spawn.items[1];
}

static void bad_bodies(void **state)
{
    fixture *f = *state;
    spoil(f)->id = PLAYER;
    assert_refused(f, COLLIDE_CONFLICT, "spawn[1]");
    spoil(f)->id = COLLIDE_MAX_ID + 1;
    assert_refused(f, COLLIDE_INVALID, "spawn[1].id");
    spoil(f)->shape.size.y = 0;
    assert_refused(f, COLLIDE_INVALID, "spawn[1].size");
    spoil(f)->shape = (collide_shape){.type = COLLIDE_CIRCLE, .radius = -1};
    assert_refused(f, COLLIDE_INVALID, "spawn[1].radius");
    spoil(f)->pos.x = INT32_MIN;
    assert_refused(f, COLLIDE_INVALID, "spawn[1].pos");
    spoil(f)->mass = 0;
    assert_refused(f, COLLIDE_INVALID, "spawn[1].mass");
    spoil(f)->bounciness = NAN;
    assert_refused(f, COLLIDE_INVALID, "spawn[1].bounciness");
    spoil(f)->velocity.x = INFINITY;
    assert_refused(f, COLLIDE_INVALID, "spawn[1].velocity");
    spoil(f)->parent = PLAYER;
    assert_refused(f, COLLIDE_INVALID, "spawn[1].parent");
    spoil(f)->one_way = COLLIDE_MINUS_Y;
    assert_refused(f, COLLIDE_INVALID, "spawn[1].one_way");
    spoil(f)->shape = tile_map(0, (const uint8_t *)"\1", 1, 1).shape;
    assert_refused(f, COLLIDE_INVALID, "spawn[1].tiles");
}

static void bad_changes(void **state)
{
    static const collide_cell cells[] = {{1, 0, 5}, {2, 0, 5}};
    fixture *f = *state;
    push_or_abort(&f->turn.set, (collide_change){.body.id = MAP, .cells = {cells, 2}});
    assert_refused(f, COLLIDE_INVALID, "set[0].cells");
    push_or_abort(&f->turn.set, (collide_change){.body.id = PLAYER, .cells = {cells, 1}});
    assert_refused(f, COLLIDE_INVALID, "set[0].cells");
    for (int twice = 0; twice < 2; twice++)
        push_or_abort(&f->turn.set,
                      (collide_change){.fields = COLLIDE_FIELD_POS, .body.id = PLAYER});
    assert_refused(f, COLLIDE_INVALID, "set[");
    f->turn.commands.dt = -1;
    assert_refused(f, COLLIDE_INVALID, "dt");
}

static void a_query_outside_the_record(void **state)
{
    fixture *f = *state;
    collide_query query = collide_query_default(COLLIDE_OVERLAP);
    query.at = (double)collide_world_tick(f->world) + 0.5;
    assert_int_equal(digest_query(f->world, &query), COLLIDE_NOT_RECORDED);
    while (collide_world_rewind_start(f->world) < 2)
        assert_int_equal(send_turn(f, NULL), COLLIDE_OK);
    query.at = 1.5;
    assert_int_equal(digest_query(f->world, &query), COLLIDE_NOT_RECORDED);
}

static void a_pile_of_walls_is_cheap_until_something_is_in_it(void **state)
{
    fixture *f = *state;
    for (uint64_t i = 0; i < 100000; i++)
        push_or_abort(&f->turn.spawn, box(FIRST_NEW + i, COLLIDE_WALL, -9 * WIDTH, 0));
    assert_int_equal(send_turn(f, NULL), COLLIDE_OK);
    for (uint64_t i = 0; i < 1000; i++)
        push_or_abort(&f->turn.spawn,
                      box(FIRST_NEW + 100000 + i, COLLIDE_PROJECTILE, -9 * WIDTH, 0));
    assert_refused(f, COLLIDE_LIMIT, "");
}

#define IN_A_WORLD(test) cmocka_unit_test_setup_teardown(test, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        IN_A_WORLD(a_hundred_thousand_on_one_spot),
        IN_A_WORLD(a_hundred_thousand_that_rush_to_one_spot),
        IN_A_WORLD(a_pile_that_ignores_itself_is_answered),
        IN_A_WORLD(a_pile_of_walls_is_cheap_until_something_is_in_it),
        IN_A_WORLD(too_many_tiles),
        IN_A_WORLD(too_many_ancestors),
        IN_A_WORLD(a_ring_of_parents),
        IN_A_WORLD(bad_bodies),
        IN_A_WORLD(bad_changes),
        IN_A_WORLD(a_query_outside_the_record),
    };
    return run_selected_tests(tests, COUNT_OF(tests));
}
