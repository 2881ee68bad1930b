/* What must change nothing. A world plays a match plainly, and its twin plays it some other way. */
#include <math.h>
#include <pthread.h>

#include "tests/core/allocator.h"
#include "tests/core/digest.h"
#include "tests/core/property.h"
#include "tests/support/unit.h"

typedef struct twin {
    const match *match;
    failure *failure;
    collide_world *world;
    turn turn;
    dice dice;
    collide_outcome outcome;
} twin;

static void compare_queries(collide_world *plain, twin *t)
{
    for (size_t i = 0; i < t->turn.queries.count; i++) {
        const collide_query *query = &t->turn.queries.items[i];
        if (query->at < 0 || query->at >= (double)collide_world_rewind_start(t->world))
            expect(t->failure, digest_query(plain, query) == digest_query(t->world, query),
                   "the twins differ in query %zu", i);
    }
}

/* `step` takes the twin through the tick that is in its turn. */
static void play_twins(const match *m, failure *f, void (*step)(twin *))
{
    collide_world *plain = world_or_abort(&m->settings);
    twin t = {.match = m, .failure = f, .world = world_or_abort(&m->settings), .dice = {m->seed}};
    while (!f->rule && f->tick < m->ticks) {
        turn_read(&t.turn, m, ++f->tick);
        if (!step_or_fail(plain, &t.turn, &t.outcome, f))
            break;
        digest wanted = digest_outcome(&t.outcome);
        t.dice.state = m->seed + ((uint64_t)f->tick << 32);
        step(&t);
        if (f->rule)
            break;
        digest got = digest_outcome(&t.outcome);
        const char *part = digest_difference(&wanted, &got);
        if (part)
            violate(f, "the twins differ in %s", part);
        expect(f, digest_state(plain) == digest_state(t.world), "the twins' states differ");
        compare_queries(plain, &t);
    }
    turn_free(&t.turn);
    collide_world_destroy(t.world);
    collide_world_destroy(plain);
}

static void step_plainly(twin *t)
{
    step_or_fail(t->world, &t->turn, &t->outcome, t->failure);
}

static void step_shuffled(twin *t)
{
    turn_shuffle(&t->turn, &t->dice);
    if (dice_one_in(&t->dice, 2))
        turn_split(&t->turn);
    step_plainly(t);
}

static void step_portably(twin *t)
{
    collide_settings settings = t->match->settings;
    settings.portable = true;
    collide_world_tune(t->world, &settings);
    step_plainly(t);
}

static void step_with_other_cells(twin *t)
{
    collide_settings settings = t->match->settings;
    settings.cell_size = 1 + dice_below(&t->dice, 7);
    settings.cell_size <<= dice_below(&t->dice, 24);
    settings.portable = dice_one_in(&t->dice, 2);
    if (t->failure->tick % 4 == 1)
        collide_world_tune(t->world, &settings);
    step_plainly(t);
}

/* ---- Threads ---- */

typedef struct lane {
    pthread_t thread;
    void (*job)(void *argument, unsigned part);
    void *argument;
    unsigned first, stride, parts;
} lane;

static void *run_lane(void *argument)
{
    const lane *l = argument;
    for (unsigned i = l->first; i < l->parts; i += l->stride)
        l->job(l->argument, l->parts - 1 - i);
    return NULL;
}

enum { MOST_LANES = 5 };
static unsigned lanes_in_use;
static unsigned long runs_on_threads;

static void run_on_threads(void *context, void (*job)(void *, unsigned), void *argument,
                           unsigned parts)
{
    (void)context;
    lane lanes[MOST_LANES];
    unsigned count = lanes_in_use;
    runs_on_threads++;
    for (unsigned i = 0; i < count; i++) {
        lanes[i] =
            (lane){.job = job, .argument = argument, .first = i, .stride = count, .parts = parts};
        CHECK(pthread_create(&lanes[i].thread, NULL, run_lane, &lanes[i]) == 0);
    }
    for (unsigned i = 0; i < count; i++)
        pthread_join(lanes[i].thread, NULL);
}

static void step_on_threads(twin *t)
{
    collide_settings settings = t->match->settings;
    lanes_in_use = (unsigned)dice_between(&t->dice, 2, MOST_LANES);
    settings.workers = (collide_workers){.count = lanes_in_use, .run = run_on_threads};
    settings.portable = dice_one_in(&t->dice, 2);
    collide_world_tune(t->world, &settings);
    step_shuffled(t);
}

/* ---- Ticks that do not happen ---- */

static void step_after_rollbacks(twin *t)
{
    uint64_t before = digest_state(t->world);
    turn other = {0};
    for (uint32_t ahead = 0; ahead < 3; ahead++) {
        /* Commands out of their order may be refused, which must leave no trace either. */
        turn_read(&other, t->match, ahead == 2 ? 1 : t->failure->tick + ahead);
        collide_status checked =
            collide_world_check(t->world, other.batches, other.commands.batches.count, NULL);
        collide_status resolved =
            collide_world_resolve(t->world, &other.commands, &t->outcome, NULL);
        expect(t->failure, checked == resolved, "check says %d, but resolve %d", checked, resolved);
        if (resolved == COLLIDE_OK) {
            for (size_t i = 0; i < t->turn.queries.count; i++)
                digest_query(t->world, &t->turn.queries.items[i]);
            collide_world_rollback(t->world);
        }
        expect(t->failure, digest_state(t->world) == before, "a tick that was %s left a trace",
               resolved == COLLIDE_OK ? "rolled back" : "refused");
    }
    turn_free(&other);
    step_plainly(t);
}

static void step_with_a_past_for_queries(twin *t)
{
    collide_settings settings = t->match->settings;
    settings.rewind_queries_only = true;
    collide_world_tune(t->world, &settings);
    step_after_rollbacks(t);
}

static test_allocator failing;

static void query_short_of_memory(twin *t, const collide_query *query)
{
    collide_results results;
    failing.calls_until_failure = dice_below(&t->dice, 3);
    collide_status status = collide_world_query(t->world, query, 1, &results, NULL);
    failing.calls_until_failure = -1;
    expect(t->failure, status == COLLIDE_OK || status == COLLIDE_LIMIT,
           "a query short of memory gave code %d", status);
}

static void step_short_of_memory(twin *t)
{
    if (t->failure->tick == 1) {
        const unsigned long failures = failing.failures;
        collide_settings settings = t->match->settings;
        settings.allocator = test_allocator_hook(&failing);
        settings.rewind_queries_only = dice_one_in(&t->dice, 2);
        failing.failures = failures;
        collide_world_destroy(t->world);
        t->world = world_or_abort(&settings);
    }
    uint64_t before = digest_state(t->world);
    /* Room that a refused tick made may be kept, so the same count is tried more than once. */
    for (long attempt = 0; !t->failure->rule; attempt++) {
        failing.calls_until_failure = attempt / 2;
        collide_status status = collide_world_step(t->world, &t->turn.commands, &t->outcome, NULL);
        failing.calls_until_failure = -1;
        if (status == COLLIDE_OK)
            break;
        expect(t->failure, status == COLLIDE_LIMIT, "a tick short of memory gave code %d", status);
        expect(t->failure, digest_state(t->world) == before, "a failed allocation left a trace");
    }
    for (size_t i = 0; i < t->turn.queries.count; i++)
        query_short_of_memory(t, &t->turn.queries.items[i]);
}

/* ---- Saved states ---- */

static void step_after_a_reload(twin *t)
{
    if (dice_one_in(&t->dice, 3)) {
        body_array bodies = bodies_of(t->world);
        collide_contacts contacts;
        collide_error error;
        CHECK(collide_world_contacts(t->world, &contacts, NULL) == COLLIDE_OK);
        collide_world *loaded = world_or_abort(&t->match->settings);
        if (collide_world_load(loaded, collide_world_tick(t->world),
                               (collide_bodies){bodies.items, bodies.count}, contacts, &error))
            violate(t->failure, "a state did not load: %s: %s", error.path, error.message);
        else
            expect(t->failure, digest_state(loaded) == digest_state(t->world),
                   "a loaded state differs from the saved one");
        array_free(&bodies);
        collide_world_destroy(t->world);
        t->world = loaded;
    }
    if (!t->failure->rule)
        step_plainly(t);
}

/* An escape from a platform may put a shot inside an actor that it was only touching. */
static bool is_stopped_by(const collide_body *shot, const collide_body *target)
{
    return shot->kind == COLLIDE_PROJECTILE &&
           (target->kind == COLLIDE_ACTOR || target->kind == COLLIDE_PLATFORM ||
            (target->kind == COLLIDE_SENSOR && target->layer & shot->stopped_by));
}

/* Only in these two cases does motion depend on the contacts so far. */
static bool depends_on_contacts(collide_world *world, const collide_outcome *last)
{
    collide_contacts contacts;
    CHECK(collide_world_contacts(world, &contacts, NULL) == COLLIDE_OK);
    for (size_t i = 0; i < contacts.count; i++) {
        collide_body a, b;
        CHECK(collide_world_body(world, contacts.items[i].a, &a));
        CHECK(collide_world_body(world, contacts.items[i].b, &b));
        if (contacts.items[i].depth > 0 && (is_stopped_by(&a, &b) || is_stopped_by(&b, &a)))
            return true;
    }
    return last->crushed.count > 0;
}

/* A new world that spawns the living bodies of `world` and plays the turn, which has no edits. */
static collide_world *respawn(collide_world *world, const match *m, turn *t, failure *f)
{
    body_array bodies = bodies_of(world);
    size_t living = 0;
    for (size_t i = 0; i < bodies.count; i++)
        if (bodies.items[i].ttl != 0)
            bodies.items[living++] = bodies.items[i];
    collide_world *copy = world_or_abort(&m->settings);
    collide_outcome outcome;
    t->batches[0].spawn = (collide_bodies){bodies.items, living};
    t->commands.batches.count = 1;
    step_or_fail(copy, t, &outcome, f);
    t->commands.batches.count = 0;
    array_free(&bodies);
    return copy;
}

static void compare_motion(collide_world *world, collide_world *copy, failure *f)
{
    body_array bodies = bodies_of(world);
    for (size_t i = 0; i < bodies.count; i++) {
        collide_body same;
        expect(f,
               collide_world_body(copy, bodies.items[i].id, &same) &&
                   hash_body(&same, 0) == hash_body(&bodies.items[i], 0),
               "body %" PRIu64 " went another way in the new world", bodies.items[i].id);
    }
    array_free(&bodies);
}

static void respawned_state(const match *m, failure *f)
{
    collide_world *world = world_or_abort(&m->settings), *copy = NULL;
    collide_outcome outcome = {0}, ignored;
    turn t = {0};
    while (!f->rule && f->tick < m->ticks) {
        turn_read(&t, m, ++f->tick);
        if (f->tick % 3 == 0 && !turn_has_edits(&t) && !depends_on_contacts(world, &outcome)) {
            collide_world_destroy(copy);
            copy = respawn(world, m, &t, f);
        } else if (copy && turn_has_edits(&t) &&
                   collide_world_stats(copy).contacts != collide_world_stats(world).contacts) {
            /* What ended in the old world was brief in the new, and an edit could bring it back. */
            collide_world_destroy(copy);
            copy = NULL;
        } else if (copy) {
            step_or_fail(copy, &t, &ignored, f);
        }
        if (step_or_fail(world, &t, &outcome, f) && copy)
            compare_motion(world, copy, f);
    }
    turn_free(&t);
    collide_world_destroy(copy);
    collide_world_destroy(world);
}

/* One batch asks about many moments, in no order. */
static void ask_again_together(collide_world *world, const collide_query *asked, size_t count,
                               failure *f)
{
    ARRAY(collide_query) batch = {0};
    ARRAY(uint64_t) alone = {0};
    const double oldest = (double)collide_world_rewind_start(world);
    for (size_t i = 0; i < count; i++) {
        collide_query query = asked[i];
        query.at = fmin(oldest + (double)(hash_mix(i + f->tick) % 160) / 4, f->tick);
        push_or_abort(&batch, query);
        push_or_abort(&alone, digest_query(world, &query));
    }
    collide_results *results = calloc(count + 1, sizeof *results);
    CHECK(results);
    expect(f, collide_world_query(world, batch.items, count, results, NULL) == COLLIDE_OK,
           "the batch was refused");
    for (size_t i = 0; i < count && !f->rule; i++)
        expect(f, digest_results(results[i]) == alone.items[i],
               "a query at tick %g has another answer in a batch", batch.items[i].at);
    free(results);
    array_free(&batch);
    array_free(&alone);
}

static void batched_queries(const match *m, failure *f)
{
    collide_settings settings = m->settings;
    settings.rewind_ticks = 36;
    collide_world *world = world_or_abort(&settings);
    collide_outcome outcome;
    turn t = {0};
    ARRAY(collide_query) asked = {0};
    while (!f->rule && f->tick < m->ticks) {
        turn_read(&t, m, ++f->tick);
        step_or_fail(world, &t, &outcome, f);
        CHECK(array_append(&asked, t.queries.items, t.queries.count));
        if (f->tick % 10 == 0 && asked.count > 0)
            ask_again_together(world, asked.items, asked.count, f);
    }
    array_free(&asked);
    turn_free(&t);
    collide_world_destroy(world);
}

static void rewound_queries(const match *m, failure *f)
{
    collide_world *world = world_or_abort(&m->settings);
    collide_outcome outcome;
    turn t = {0};
    ARRAY(collide_query) asked = {0};
    ARRAY(uint64_t) answers = {0};
    while (!f->rule && f->tick < m->ticks) {
        turn_read(&t, m, ++f->tick);
        step_or_fail(world, &t, &outcome, f);
        for (size_t i = 0; i < asked.count; i++) {
            double age = f->tick - asked.items[i].at;
            if (age <= MATCH_REWIND_TICKS)
                expect(f, digest_query(world, &asked.items[i]) == answers.items[i],
                       "a query at tick %g has another answer now", asked.items[i].at);
        }
        for (size_t i = 0; i < t.queries.count; i++) {
            collide_query query = t.queries.items[i];
            query.at = -1;
            push_or_abort(&answers, digest_query(world, &query));
            query.at = f->tick;
            push_or_abort(&asked, query);
        }
    }
    array_free(&asked);
    array_free(&answers);
    turn_free(&t);
    collide_world_destroy(world);
}

/* ---- The tests ---- */

typedef struct experiment {
    const char *name;
    void (*step)(twin *); /* for play_twins, or else: */
    property *holds;
    const unsigned long *happenings; /* if set, it must have risen */
    bool in_large_worlds;
} experiment;

static const experiment *running;

static void play_running(const match *m, failure *f)
{
    if (running->step)
        play_twins(m, f, running->step);
    else
        running->holds(m, f);
}

static void run_experiment(void **state)
{
    running = *state;
    hold_in_small_worlds(play_running, 8000);
    hold_in_worlds_of(play_running, (match_size){.ticks = 12, .bodies = 150}, 2);
    hold_in_worlds_of(play_running, (match_size){12, 150, PLAIN_BOXES}, 2);
    hold_in_worlds_of(play_running, (match_size){40, 100, STEADY_CROWD}, 12);
    if (running->in_large_worlds) {
        hold_in_worlds_of(play_running, (match_size){12, 4000, STEADY_CROWD}, 2);
        hold_in_worlds_of(play_running, (match_size){8, 4000, GATHERING_CROWD}, 1);
        hold_in_worlds_of(play_running, (match_size){4, 8000, EVERY_FEATURE}, 1);
        hold_in_worlds_of(play_running, (match_size){4, 10000, PLAIN_CIRCLES}, 1);
        /* Enough movers that the core regroups them by place. */
        hold_in_worlds_of(play_running, (match_size){3, 64000, PLAIN_BOXES}, 1);
    }
    assert_true(!running->happenings || *running->happenings > 0);
}

static void kernels_equal_their_twins(void **state)
{
    static const experiment portably = {.step = step_portably};
    (void)state;
    running = &portably;
    hold_in_worlds_of(play_running, (match_size){60, 200, STEADY_CROWD},
                      (uint32_t)(ticks_wanted(6000) / 60));
}

/* A mask's own index is kept for as long as a sum of hashes says that it has the same members. */
static void a_query_sees_a_body_that_takes_over_from_any_other(void **state)
{
    enum { BODIES = 40 };
    (void)state;
    collide_query query = collide_query_default(COLLIDE_NEAREST);
    query.mask = 3;
    collide_body bodies[BODIES];
    for (uint32_t i = 0; i < BODIES; i++) {
        bodies[i] = collide_body_default(i);
        bodies[i].kind = COLLIDE_WALL;
        bodies[i].shape.size = (collide_vec){2, 2};
        bodies[i].layer = 4;
    }
    collide_world *world = world_or_abort(&(collide_settings){.precision = 1});
    collide_batch batch = {.spawn = {bodies, BODIES}};
    const collide_commands commands = {.batches = {&batch, 1}};
    assert_int_equal(collide_world_step(world, &commands, NULL, NULL), COLLIDE_OK);
    collide_change changes[2] = {{COLLIDE_FIELD_LAYER, .body = bodies[0]},
                                 {COLLIDE_FIELD_LAYER, .body = bodies[0]}};
    for (uint32_t n = 0; n < 2 * BODIES * BODIES; n++) {
        changes[0].body.id = changes[1].body.id;
        changes[1].body.id = n % 2 ? n / 2 % BODIES : n / 2 / BODIES;
        changes[1].body.layer = n % 2 ? 3 : 1;
        const bool is_same = changes[0].body.id == changes[1].body.id;
        batch = (collide_batch){.set = {changes + is_same, 2 - is_same}};
        assert_int_equal(collide_world_step(world, &commands, NULL, NULL), COLLIDE_OK);
        collide_results found;
        assert_int_equal(collide_world_query(world, &query, 1, &found, NULL), COLLIDE_OK);
        assert_int_equal(found.count, 1);
        assert_int_equal(found.items[0].id, changes[1].body.id);
    }
    collide_world_destroy(world);
}

/* ---- Ties between walls ---- */

static collide_body wall_at(uint64_t id, collide_vec pos, collide_vec size)
{
    collide_body wall = collide_body_default(id);
    wall.kind = COLLIDE_WALL;
    wall.pos = pos;
    wall.shape.size = size;
    return wall;
}

/* Three walls are spawned one a tick, in each order, and then an actor comes and moves. */
static void expect_one_result(const collide_body walls[3], collide_body actor, collide_vec move)
{
    const collide_intent intent = {actor.id, (int64_t)move.x * COLLIDE_FINE,
                                   (int64_t)move.y * COLLIDE_FINE};
    digest wanted;
    for (unsigned variant = 0; variant < 12; variant++) {
        collide_world *world =
            world_or_abort(&(collide_settings){.precision = 1, .portable = variant >= 6});
        collide_outcome outcome;
        for (unsigned i = 0; i < 4; i++) {
            const collide_body *next =
                i < 3 ? &walls[(variant + i * (1 + variant % 2)) % 3] : &actor;
            const collide_batch batch = {.spawn = {next, 1}};
            const collide_commands commands = {.batches = {&batch, 1}, .move = {&intent, i == 3}};
            assert_int_equal(collide_world_step(world, &commands, &outcome, NULL), COLLIDE_OK);
        }
        const digest got = digest_outcome(&outcome);
        if (variant == 0)
            wanted = got;
        assert_null(digest_difference(&wanted, &got));
        collide_world_destroy(world);
    }
}

static void a_circle_equally_deep_in_three_walls_has_one_way_out(void **state)
{
    (void)state;
    const collide_vec size = {52, 52};
    const collide_body walls[] = {wall_at(1, (collide_vec){26, -78}, size),
                                  wall_at(2, (collide_vec){-78, -26}, size),
                                  wall_at(3, (collide_vec){78, 26}, size)};
    collide_body circle = collide_body_default(4);
    circle.shape = (collide_shape){.type = COLLIDE_CIRCLE, .radius = 78};
    expect_one_result(walls, circle, (collide_vec){0, 0});
}

static void hits_at_one_instant_have_one_order(void **state)
{
    static const uint8_t corner[] = {0, 1, 1, 0};
    (void)state;
    collide_body walls[] = {wall_at(1, (collide_vec){15, 5}, (collide_vec){10, 20}),
                            wall_at(2, (collide_vec){0, 0}, (collide_vec){10, 10}),
                            wall_at(3, (collide_vec){5, 15}, (collide_vec){20, 10})};
    walls[1].shape = (collide_shape){
        COLLIDE_TILES, {10, 10}, .count = sizeof corner, .columns = 2, .cells = corner};
    collide_body box = collide_body_default(4);
    box.pos = (collide_vec){5, 5};
    box.shape.size = (collide_vec){10, 10};
    box.response = COLLIDE_STOP;
    expect_one_result(walls, box, (collide_vec){2, 2});
}

int main(void)
{
    static const experiment experiments[] = {
        {"order_in_a_batch_changes_nothing", .step = step_shuffled},
        {"cell_size_and_vectors_change_nothing", .step = step_with_other_cells,
         .in_large_worlds = true},
        {"threads_change_nothing", .step = step_on_threads, .happenings = &runs_on_threads,
         .in_large_worlds = true},
        {"rollbacks_and_refusals_leave_no_trace", .step = step_after_rollbacks},
        {"a_past_for_queries_only_changes_nothing", .step = step_with_a_past_for_queries},
        {"failed_allocations_leave_no_trace", .step = step_short_of_memory,
         .happenings = &failing.failures},
        {"a_reloaded_world_goes_on_the_same", .step = step_after_a_reload, .in_large_worlds = true},
        {"a_respawned_state_moves_the_same", .holds = respawned_state},
        {"rewound_queries_equal_those_asked_then", .holds = rewound_queries},
        {"a_batch_of_many_moments_equals_its_queries_alone", .holds = batched_queries},
    };
    struct CMUnitTest tests[COUNT_OF(experiments) + 4] = {
        [COUNT_OF(experiments)] = cmocka_unit_test(kernels_equal_their_twins),
        cmocka_unit_test(a_query_sees_a_body_that_takes_over_from_any_other),
        cmocka_unit_test(a_circle_equally_deep_in_three_walls_has_one_way_out),
        cmocka_unit_test(hits_at_one_instant_have_one_order)};
    for (size_t i = 0; i < COUNT_OF(experiments); i++)
        tests[i] = (struct CMUnitTest){.name = experiments[i].name,
                                       .test_func = run_experiment,
                                       .initial_state = (void *)&experiments[i]};
    return run_selected_tests(tests, COUNT_OF(tests));
}
