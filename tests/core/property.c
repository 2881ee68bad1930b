#include "tests/core/property.h"

#include <signal.h>
#include <string.h>

#include "tests/support/unit.h"

enum { SMALL_MATCH_TICKS = 40, MOST_SHRINK_ORDERS_PLAYED = 5000000, MOST_ORDERS_PRINTED = 300 };

void violate(failure *f, const char *format, ...)
{
    if (f->rule)
        return;
    f->rule = format;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(f->message, sizeof f->message, format, arguments);
    va_end(arguments);
}

collide_world *world_or_abort(const collide_settings *settings)
{
    collide_world *world = collide_world_create(settings);
    CHECK(world);
    return world;
}

body_array bodies_of(collide_world *world)
{
    body_array bodies = {0};
    collide_ids ids;
    CHECK(collide_world_ids(world, &ids, NULL) == COLLIDE_OK);
    for (size_t i = 0; i < ids.count; i++) {
        collide_body body;
        CHECK(collide_world_body(world, ids.items[i], &body));
        push_or_abort(&bodies, body);
    }
    return bodies;
}

bool step_or_fail(collide_world *world, const turn *t, collide_outcome *outcome, failure *f)
{
    collide_error error;
    if (collide_world_step(world, &t->commands, outcome, &error) != COLLIDE_OK)
        violate(f, "the tick was refused: %s: %s", error.path, error.message);
    return !f->rule;
}

typedef struct shrinking {
    property *holds;
    match *least;
    failure failure;
    int64_t budget;
} shrinking;

/* What to leave out of a match. */
typedef struct cut {
    size_t from, to;    /* these orders */
    const uint64_t *id; /* every order for this body */
    uint32_t tick;      /* this tick, whose orders join the next */
} cut;

/* Keeps the cut if the match still fails in the same way. */
static bool try_cut(shrinking *s, cut c)
{
    const match *whole = s->least;
    match trial = {.seed = whole->seed, .ticks = whole->ticks, .settings = whole->settings};
    for (size_t i = 0; i < whole->orders.count; i++) {
        order o = whole->orders.items[i];
        if ((i >= c.from && i < c.to) || (c.id && o.intent.id == *c.id) || o.tick > whole->ticks)
            continue;
        o.tick -= c.tick && o.tick > c.tick;
        push_or_abort(&trial.orders, o);
    }
    s->budget -= (int64_t)trial.orders.count;
    failure f = {0};
    if (s->budget > 0)
        s->holds(&trial, &f);
    if (f.rule != s->failure.rule || (c.tick && f.tick == whole->ticks)) {
        array_free(&trial.orders);
        return false;
    }
    s->failure = f;
    s->least->ticks = f.tick;
    free(s->least->orders.items);
    memcpy(&s->least->orders, &trial.orders, sizeof trial.orders);
    return true;
}

static void shrink(shrinking *s)
{
    match *m = s->least;
    m->ticks = s->failure.tick;
    try_cut(s, (cut){0});
    for (size_t before = SIZE_MAX; m->orders.count < before && s->budget > 0;) {
        before = m->orders.count;
        for (size_t i = 0; i < m->orders.count && s->budget > 0;) {
            order o = m->orders.items[i];
            if (o.type != ORDER_SPAWN || !try_cut(s, (cut){.id = &o.intent.id}))
                i++;
        }
        for (size_t run = m->orders.count / 2 + 1; run > 0; run /= 2)
            for (size_t i = 0; i < m->orders.count && s->budget > 0;)
                if (!try_cut(s, (cut){.from = i, .to = i + run}))
                    i += run;
        for (uint32_t tick = 1; tick < m->ticks;)
            tick += !try_cut(s, (cut){.tick = tick});
    }
}

static bool only_released;

void keep_to_released_features(void)
{
    only_released = true;
}

static volatile uint64_t running_seed;

static void name_the_seed(int signal)
{
    (void)signal;
    /* NOLINTNEXTLINE(bugprone-signal-handler): abort() calls this, and then ends the process. */
    fprintf(stderr, "aborted with COLLIDE_SEED=%" PRIu64 "\n", running_seed);
}

static void hold_once(property *holds, uint64_t seed, match_size size)
{
    running_seed = seed;
    signal(SIGABRT, name_the_seed);
    match m = (only_released ? match_generate_as_released : match_generate)(seed, size);
    shrinking s = {.holds = holds, .least = &m};
    s.budget = MOST_SHRINK_ORDERS_PLAYED / (1 + size.bodies / 100);
    holds(&m, &s.failure);
    if (s.failure.rule) {
        printf("COLLIDE_SEED=%" PRIu64 " fails at tick %u: %s\n", seed, s.failure.tick,
               s.failure.message);
        shrink(&s);
        printf("Cut down to %zu orders, it fails at tick %u: %s\n", m.orders.count, s.failure.tick,
               s.failure.message);
        if (m.orders.count <= MOST_ORDERS_PRINTED)
            match_print(&m, stdout);
    }
    match_free(&m);
    assert_null(s.failure.rule);
}

void hold_in_small_worlds(property *holds, uint64_t usual_ticks)
{
    uint64_t wanted = ticks_wanted(usual_ticks), ticks = 0;
    for (uint64_t seed = first_seed(); ticks < wanted; seed++, ticks += SMALL_MATCH_TICKS) {
        uint32_t bodies = 2 + (uint32_t)(hash_mix(~seed) % 23);
        match_variety variety = seed % 8 ? SOME_FEATURES : seed % 16 ? PLAIN_BOXES : PLAIN_CIRCLES;
        hold_once(holds, seed, (match_size){SMALL_MATCH_TICKS, bodies, variety});
    }
    printf("held for %" PRIu64 " ticks from seed %" PRIu64 "\n", ticks, first_seed());
}

void hold_in_worlds_of(property *holds, match_size size, uint32_t matches)
{
    for (uint32_t i = 0; i < matches; i++)
        hold_once(holds, first_seed() + i, size);
}
