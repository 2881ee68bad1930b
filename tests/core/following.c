/* A world that is rewound, restored and given another's ticks must equal an unbroken run. It needs
 * only the C library, so that it runs in WebAssembly too.
 *
 *   following [FIRST_SEED [MATCHES]] */
#include <inttypes.h>

#include "proto/model/hash.h"
#include "tests/core/allocator.h"
#include "tests/core/digest.h"
#include "tests/core/match.h"

typedef enum action {
    STEP,
    APPLY,
    GUESS_AND_REWIND,
    REPLAY,
    RESTORE,
    RESTORE_ANEW,
    ACTIONS
} action;

static const char *const ACTION_NAMES[] = {"a step",          "an applied tick",
                                           "a rewound guess", "a replay",
                                           "a restore",       "a restore in a new world"};

typedef struct run {
    match match;
    uint32_t tick;
    action action;
    dice dice;
    turn turn;
    collide_world *unbroken, *follower;
    collide_outcome outcome; /* the unbroken world's */
    digest *digests;         /* of its outcomes, by tick */
    uint64_t *states;        /* likewise */
    test_allocator allocator;
    bool is_short_of_memory;
} run;

static unsigned long shortages, ticks_rewound, standing;

static void require(const run *r, bool holds, const char *what)
{
    if (holds)
        return;
    printf("seed %" PRIu64 ", tick %u, after %s: %s\n", r->match.seed, r->tick,
           ACTION_NAMES[r->action], what);
    exit(1);
}

static collide_world *new_follower(run *r, collide_settings settings)
{
    settings.allocator = test_allocator_hook(&r->allocator);
    collide_world *world = collide_world_create(&settings);
    CHECK(world);
    return world;
}

/* Makes a call that may change the follower. In some matches each of its allocations fails first.
 */
#define CALL(r, function, ...)                                                               \
    do {                                                                                     \
        const uint64_t before = (r)->is_short_of_memory ? digest_state((r)->follower) : 0;   \
        collide_error error;                                                                 \
        for (long attempt = 0;; attempt++, shortages++) {                                    \
            (r)->allocator.calls_until_failure = (r)->is_short_of_memory ? attempt / 2 : -1; \
            const collide_status status = function((r)->follower, __VA_ARGS__, &error);      \
            (r)->allocator.calls_until_failure = -1;                                         \
            if (status == COLLIDE_OK)                                                        \
                break;                                                                       \
            require(r, (r)->is_short_of_memory &&status == COLLIDE_LIMIT, error.message);    \
            require(r, digest_state((r)->follower) == before, "a refusal left a trace");     \
        }                                                                                    \
    } while (0)

static void step_follower(run *r, uint32_t tick)
{
    collide_outcome outcome;
    turn_read(&r->turn, &r->match, tick);
    CHECK(collide_world_step(r->follower, &r->turn.commands, &outcome, NULL) == COLLIDE_OK);
    const digest got = digest_outcome(&outcome);
    const char *part = digest_difference(&r->digests[tick], &got);
    require(r, !part, part);
}

/* The commands of other ticks, of which some are refused. */
static void guess(run *r)
{
    for (uint32_t left = 1 + dice_below(&r->dice, MATCH_REWIND_TICKS); left > 0; left--) {
        turn_read(&r->turn, &r->match, r->tick + dice_below(&r->dice, 6));
        if (dice_one_in(&r->dice, 4))
            r->turn.commands = (collide_commands){0};
        (void)collide_world_step(r->follower, &r->turn.commands, NULL, NULL);
    }
}

static void rewind_to(run *r, uint64_t tick)
{
    ticks_rewound += (unsigned long)(collide_world_tick(r->follower) - tick);
    CALL(r, collide_world_rewind, tick);
    require(r, digest_state(r->follower) == r->states[tick], "the rewound state differs");
}

static void replay(run *r)
{
    const uint32_t oldest = (uint32_t)collide_world_rewind_start(r->follower);
    const uint32_t from = oldest + dice_below(&r->dice, r->tick - oldest);
    rewind_to(r, from);
    for (uint32_t tick = from + 1; tick <= r->tick; tick++)
        step_follower(r, tick);
}

static void restore(run *r)
{
    const void *data;
    size_t size;
    CHECK(collide_world_save(r->unbroken, &data, &size, NULL) == COLLIDE_OK);
    CALL(r, collide_world_restore, data, size);
}

/* Takes the follower from the tick before to the unbroken world's. */
static void follow(run *r)
{
    if (r->action == STEP) {
        step_follower(r, r->tick);
    } else if (r->action == APPLY) {
        CALL(r, collide_world_apply, &r->outcome);
    } else if (r->action == GUESS_AND_REWIND) {
        guess(r);
        rewind_to(r, r->tick - 1);
        if (dice_one_in(&r->dice, 2))
            step_follower(r, r->tick);
        else
            CALL(r, collide_world_apply, &r->outcome);
    } else if (r->action == REPLAY) {
        replay(r);
    } else if (r->action == RESTORE) {
        if (dice_one_in(&r->dice, 2))
            guess(r);
        restore(r);
    } else {
        collide_world_destroy(r->follower);
        require(r, r->allocator.bytes_held == 0, "memory was not given back");
        r->follower = new_follower(r, (collide_settings){.rewind_ticks = MATCH_REWIND_TICKS});
        restore(r);
    }
}

/* A body that sleeps when it should not shows in a tick that asks nothing of it. */
static digest digest_of_idle_tick(collide_world *world)
{
    collide_outcome outcome;
    CHECK(collide_world_resolve(world, &(collide_commands){0}, &outcome, NULL) == COLLIDE_OK);
    const digest result = digest_outcome(&outcome);
    collide_world_rollback(world);
    return result;
}

static uint64_t digest_ground(collide_world *world)
{
    collide_grounds ground;
    uint64_t sum = 0;
    CHECK(collide_world_ground(world, &ground, NULL) == COLLIDE_OK);
    for (size_t i = 0; i < ground.count; i++) {
        const collide_ground *g = &ground.items[i];
        sum = digest_add(digest_add(digest_add(sum, g->id), g->other), hash_vec_bits(g->normal));
    }
    standing += ground.count;
    return sum;
}

static void compare(run *r)
{
    const void *wanted, *got;
    size_t wanted_size, size;
    require(r, digest_state(r->follower) == r->states[r->tick], "the states differ");
    CHECK(collide_world_save(r->unbroken, &wanted, &wanted_size, NULL) == COLLIDE_OK);
    CHECK(collide_world_save(r->follower, &got, &size, NULL) == COLLIDE_OK);
    require(r, size == wanted_size && memcmp(got, wanted, size) == 0, "the saved bytes differ");
    require(r, digest_ground(r->follower) == digest_ground(r->unbroken), "the ground differs");

    turn_read(&r->turn, &r->match, r->tick);
    for (size_t i = 0; i < r->turn.queries.count; i++) {
        const collide_query *query = &r->turn.queries.items[i];
        if (query->at < 0 || query->at >= (double)collide_world_rewind_start(r->follower))
            require(r, digest_query(r->unbroken, query) == digest_query(r->follower, query),
                    "a query differs");
    }
    if (dice_one_in(&r->dice, 3)) {
        const digest plain = digest_of_idle_tick(r->unbroken);
        const digest followed = digest_of_idle_tick(r->follower);
        require(r, !digest_difference(&plain, &followed), "the next tick would differ");
    }
}

static void play(uint64_t seed, match_size size)
{
    run r = {match_generate(seed, size), .dice = {~seed},
             .is_short_of_memory = seed % 8 == 3 && size.bodies < 100};
    r.unbroken = collide_world_create(&r.match.settings);
    r.follower = new_follower(&r, r.match.settings);
    r.digests = calloc(size.ticks + 1, sizeof *r.digests);
    r.states = calloc(size.ticks + 1, sizeof *r.states);
    CHECK(r.unbroken && r.digests && r.states);
    r.states[0] = digest_state(r.unbroken);
    for (r.tick = 1; r.tick <= size.ticks; r.tick++) {
        turn_read(&r.turn, &r.match, r.tick);
        CHECK(collide_world_step(r.unbroken, &r.turn.commands, &r.outcome, NULL) == COLLIDE_OK);
        r.digests[r.tick] = digest_outcome(&r.outcome);
        r.states[r.tick] = digest_state(r.unbroken);
        if (r.action >= RESTORE || dice_one_in(&r.dice, r.action == APPLY ? 5 : 2))
            r.action = (action)dice_below(&r.dice, ACTIONS);
        follow(&r);
        compare(&r);
    }
    collide_world_destroy(r.follower);
    collide_world_destroy(r.unbroken);
    free(r.digests);
    free(r.states);
    turn_free(&r.turn);
    match_free(&r.match);
}

int main(int count, char **arguments)
{
    static const match_variety varieties[] = {
        SOME_FEATURES, CHANGING_KINDS, EVERY_FEATURE, SOME_FEATURES, PLAIN_BOXES, HILLS, HILLS};
    const uint64_t first = count > 1 ? strtoull(arguments[1], NULL, 10) : 1;
    const uint64_t matches = count > 2 ? strtoull(arguments[2], NULL, 10) : 300;
    for (uint64_t seed = first; seed < first + matches; seed++) {
        match_size size = {40, 2 + (uint32_t)(seed * 7 % 23),
                           varieties[seed % COUNT_OF(varieties)]};
        if (seed % 50 == 0)
            size = (match_size){40, 100, STEADY_CROWD};
        if (seed % 300 == 0) /* enough that the core regroups them by place */
            size = (match_size){6, 3000, GATHERING_CROWD};
        play(seed, size);
    }
    printf("held for %" PRIu64 " matches from seed %" PRIu64
           ", with %lu ticks rewound and %lu failed allocations\n",
           matches, first, ticks_rewound, shortages);
    return matches >= 8 && (ticks_rewound == 0 || shortages == 0 || standing == 0);
}
