/* In a pressing crowd of up to 2,000 that began apart and has room, whose members move up to an
 * eighth of their width a tick, no overlap exceeds a quarter of the smaller one's width. */
#include <math.h>

#include "proto/model/intent.h"
#include "tests/core/geometry.h"
#include "tests/core/property.h"
#include "tests/support/unit.h"

enum { FIRST_WALL = 1000000 };

typedef enum shapes { BOXES, CIRCLES, BOTH } shapes;

typedef struct crowd {
    const char *name;
    shapes shapes;
    int32_t width; /* of the largest, in steps */
    uint32_t count;
    uint32_t abreast; /* in a corridor with a closed end; 0 for a disc that walks to its centre */
    bool varied;      /* in width and mass */
    uint32_t ticks;
} crowd;

typedef struct walker {
    outline outline;
    point at;
    int32_t width;
} walker;

static void add_corridor(turn *t, const crowd *c, int32_t spacing)
{
    int32_t across = (int32_t)c->abreast * spacing, length = (int32_t)(c->count + 2) * spacing;
    const collide_box walls[] = {
        {{-c->width / 2, across / 2}, {c->width, 2 * across}},
        {{length / 2, -c->width / 2}, {length, c->width}},
        {{length / 2, across + c->width / 2}, {length, c->width}},
    };
    for (size_t i = 0; i < COUNT_OF(walls); i++) {
        collide_body wall = collide_body_default(FIRST_WALL + i);
        wall.kind = COLLIDE_WALL;
        wall.pos = walls[i].centre;
        wall.shape.size = walls[i].size;
        push_or_abort(&t->spawn, wall);
    }
}

static void add_walkers(turn *t, const crowd *c, walker *walkers, dice *d)
{
    int32_t slack = c->abreast == 1 ? 0 : c->width / 16, spacing = c->width + 2 * slack;
    uint32_t rows = c->abreast ? c->abreast : (uint32_t)ceil(sqrt(c->count));
    int32_t corner = c->abreast ? spacing / 2 : -(int32_t)rows * spacing / 2;
    for (uint32_t i = 0; i < c->count; i++) {
        /* A stride with no factor in common with the count, so that ids say nothing of place. */
        uint32_t place = (uint32_t)((uint64_t)i * 7919 % c->count);
        collide_body body = collide_body_default(i);
        body.pos.x = corner + (int32_t)(place / rows) * spacing + dice_between(d, -slack, slack);
        body.pos.y = corner + (int32_t)(place % rows) * spacing + dice_between(d, -slack, slack);
        int32_t width = c->varied ? dice_between(d, c->width / 4, c->width / 2) * 2 : c->width;
        body.mass = c->varied ? dice_between(d, 1, 4) : 1;
        if (c->shapes == CIRCLES || (c->shapes == BOTH && dice_one_in(d, 2)))
            body.shape = (collide_shape){.type = COLLIDE_CIRCLE, .radius = width / 2};
        else
            body.shape.size = (collide_vec){width, width};
        walkers[i] = (walker){.at = point_of(body.pos), .width = width};
        outline_of(&walkers[i].outline, &body);
        push_or_abort(&t->spawn, body);
    }
    if (c->abreast)
        add_corridor(t, c, spacing);
}

static void press(turn *t, const crowd *c, const walker *walkers)
{
    t->move.count = 0;
    for (uint32_t i = 0; i < c->count; i++) {
        point way = c->abreast ? (point){-1, 0} : minus((point){0, 0}, walkers[i].at);
        double scale = walkers[i].width / 8.0 / larger(hypot(way.x, way.y), 1);
        push_or_abort(&t->move, (collide_intent){i, intent_from_steps(way.x * scale),
                                                 intent_from_steps(way.y * scale)});
    }
    t->commands.move = (collide_intents){t->move.items, t->move.count};
}

static int by_x(const void *a, const void *b)
{
    double x = (*(const walker *const *)a)->at.x, y = (*(const walker *const *)b)->at.x;
    return (x > y) - (x < y);
}

/* As a share of the smaller one's width. */
static double deepest_overlap(const crowd *c, const walker **sorted)
{
    double deepest = 0;
    qsort(sorted, c->count, sizeof *sorted, by_x);
    for (uint32_t i = 0; i < c->count; i++) {
        const walker *a = sorted[i];
        for (uint32_t j = i + 1; j < c->count && sorted[j]->at.x < a->at.x + c->width; j++) {
            const walker *b = sorted[j];
            if (fabs(b->at.y - a->at.y) < c->width)
                deepest =
                    larger(deepest, -outline_gap(&a->outline, &b->outline, minus(b->at, a->at), 0) /
                                        smaller(a->width, b->width));
        }
    }
    return deepest;
}

static void check_tick(const crowd *c, const walker **sorted, failure *f)
{
    double deepest = deepest_overlap(c, sorted);
    expect(f, deepest <= 0.25, "an overlap is %.3f of a width", deepest);
    expect(f, !c->abreast || sorted[0]->at.x >= sorted[0]->width / 2.0, "one is in the end wall");
}

static void crowd_holds_its_shape(void **state)
{
    const crowd *c = *state;
    walker *walkers = calloc(c->count, sizeof *walkers);
    const walker **sorted = calloc(c->count, sizeof *sorted);
    CHECK(walkers && sorted);
    turn t = {0};
    add_walkers(&t, c, walkers, &(dice){first_seed()});
    for (uint32_t i = 0; i < c->count; i++)
        sorted[i] = &walkers[i];
    t.batches[0].spawn = (collide_bodies){t.spawn.items, t.spawn.count};
    t.commands.batches.items = t.batches;

    collide_world *world = world_or_abort(NULL);
    collide_outcome outcome;
    failure f = {0};
    while (!f.rule && f.tick < c->ticks) {
        t.commands.batches.count = f.tick++ == 0;
        press(&t, c, walkers);
        if (!step_or_fail(world, &t, &outcome, &f))
            break;
        for (size_t i = 0; i < outcome.moved.count; i++)
            walkers[outcome.moved.items[i].id].at = point_of(outcome.moved.items[i].pos);
        check_tick(c, sorted, &f);
    }
    expect(&f, collide_world_stats(world).contacts >= c->count / 4, "the crowd is not pressing");

    collide_world_destroy(world);
    for (uint32_t i = 0; i < c->count; i++)
        outline_free(&walkers[i].outline);
    free(walkers);
    free(sorted);
    turn_free(&t);
    if (f.rule)
        fail_msg("seed %" PRIu64 ", tick %u: %s", first_seed(), f.tick, f.message);
}

/* A packed crowd must not stick to the ground, nor tremble once it is left alone. */
static void a_jam_travels_and_then_rests(void **state)
{
    (void)state;
    enum { COUNT = 600, PACKED = 100, TRAVELLED = 160, DRIFT = 512 };
    const crowd c = {"", CIRCLES, 16384, COUNT, 0, false, 0};
    static walker walkers[COUNT];
    turn t = {0};
    add_walkers(&t, &c, walkers, &(dice){first_seed()});
    t.batches[0].spawn = (collide_bodies){t.spawn.items, t.spawn.count};
    t.commands.batches.items = t.batches;
    collide_world *world = world_or_abort(NULL);
    collide_outcome outcome = {0};
    double carried = 0;
    for (int tick = 0; tick < TRAVELLED; tick++) {
        int32_t target = tick > PACKED ? (tick - PACKED) * DRIFT : 0;
        t.commands.batches.count = tick == 0;
        press(&t, &c, walkers);
        for (uint32_t i = 0; tick >= PACKED && i < COUNT; i++)
            t.move.items[i].x += (int64_t)DRIFT * COLLIDE_FINE;
        assert_int_equal(collide_world_step(world, &t.commands, &outcome, NULL), COLLIDE_OK);
        for (uint32_t i = 0; i < COUNT; i++) {
            collide_body body;
            assert_true(collide_world_body(world, i, &body));
            walkers[i].at = point_of((collide_vec){body.pos.x - target, body.pos.y});
            carried +=
                (double)body.pos.x / COUNT * ((tick == TRAVELLED - 1) - (tick == PACKED - 1));
        }
    }
    assert_true(carried > 0.8 * DRIFT * (TRAVELLED - PACKED));

    for (int tick = 0; tick < 1000 && collide_world_stats(world).active_bodies > 0; tick++)
        assert_int_equal(collide_world_step(world, &(collide_commands){0}, &outcome, NULL),
                         COLLIDE_OK);
    assert_int_equal(collide_world_stats(world).active_bodies, 0);
    collide_world_destroy(world);
    for (uint32_t i = 0; i < COUNT; i++)
        outline_free(&walkers[i].outline);
    turn_free(&t);
}

int main(void)
{
    static const crowd crowds[] = {
        {"a_disc_of_2000_circles", CIRCLES, 16384, 2000, 0, false, 150},
        {"a_disc_of_2000_boxes", BOXES, 16384, 2000, 0, false, 120},
        {"a_disc_of_varied_shapes", BOTH, 16384, 500, 0, true, 150},
        {"a_disc_in_whole_pixels", BOTH, 16, 300, 0, false, 120},
        {"a_disc_at_metre_scale", CIRCLES, 104, 300, 0, false, 120},
        {"a_corridor_of_2000_circles", CIRCLES, 16384, 2000, 20, false, 150},
        {"a_corridor_of_2000_boxes", BOXES, 16384, 2000, 20, false, 120},
        {"a_narrow_corridor_of_varied_shapes", BOTH, 16384, 200, 3, true, 300},
        {"a_single_file_of_2000_boxes", BOXES, 16384, 2000, 1, false, 60},
        {"a_single_file_of_2000_circles", CIRCLES, 16384, 2000, 1, false, 60},
        {"a_single_file_in_whole_pixels", BOXES, 16, 200, 1, false, 200},
    };
    struct CMUnitTest tests[COUNT_OF(crowds) + 1] = {
        [COUNT_OF(crowds)] = cmocka_unit_test(a_jam_travels_and_then_rests)};
    for (size_t i = 0; i < COUNT_OF(crowds); i++)
        tests[i] = (struct CMUnitTest){.name = crowds[i].name,
                                       .test_func = crowd_holds_its_shape,
                                       .initial_state = (void *)&crowds[i]};
    return run_selected_tests(tests, COUNT_OF(tests));
}
