/* Holds this core against a released one, whose shared library is the argument. Every refusal,
 * outcome, state and query result of every random match must be the same bits, but for the bodies
 * and contacts to which a rule applies that the changelog lists as changed. */
#include <dlfcn.h>

#include "tests/core/changed_rules.h"
#include "tests/core/digest.h"
#include "tests/core/property.h"
#include "tests/support/unit.h"

static core_functions released, present;
static uint64_t same_ticks, changed_ticks;

typedef ARRAY(collide_contact) contact_array;

typedef struct both_worlds {
    collide_settings old_settings;
    collide_world *old, *world;
    uint64_t loaded_at; /* the release has no past before this tick */
    contact_array open_before;
} both_worlds;

static collide_contacts open_in(const core_functions *core, collide_world *world)
{
    collide_contacts open;
    CHECK(core->contacts(world, &open, NULL) == COLLIDE_OK);
    return open;
}

/* So that the next tick starts from one state again. */
static void reload_the_release(both_worlds *w)
{
    body_array bodies = bodies_of(w->world);
    released.destroy(w->old);
    w->old = released.create(&w->old_settings);
    w->loaded_at = collide_world_tick(w->world);
    CHECK(w->old &&
          released.load(w->old, w->loaded_at, (collide_bodies){bodies.items, bodies.count},
                        open_in(&present, w->world), NULL) == COLLIDE_OK);
    array_free(&bodies);
}

static void compare_outcomes(both_worlds *w, two_ticks *ticks, failure *f)
{
    const digest old = digest_outcome(&ticks->outcomes[OLD_RULES]);
    const digest now = digest_outcome(&ticks->outcomes[NEW_RULES]);
    if (!digest_difference(&old, &now)) {
        same_ticks++;
        return;
    }
    changed_ticks++;
    ticks->open_after[OLD_RULES] = open_in(&released, w->old);
    ticks->open_after[NEW_RULES] = open_in(&present, w->world);
    const char *part = unlisted_difference(ticks);
    expect(f, !part, "it differs from the release in %s", part);
    reload_the_release(w);
}

static void compare_tick(both_worlds *w, const turn *t, failure *f)
{
    const collide_contacts open = open_in(&present, w->world);
    w->open_before.count = 0;
    CHECK(array_append(&w->open_before, open.items, open.count));
    body_array before = bodies_of(w->world);
    two_ticks ticks = {.world = w->world,
                       .bodies_before = {before.items, before.count},
                       .open_before = {w->open_before.items, open.count}};
    const collide_status wanted =
        released.step(w->old, &t->commands, &ticks.outcomes[OLD_RULES], NULL);
    const collide_status status =
        collide_world_step(w->world, &t->commands, &ticks.outcomes[NEW_RULES], NULL);
    expect(f, status == wanted, "its status is %d, and the release's is %d", (int)status,
           (int)wanted);
    if (status == COLLIDE_OK && !f->rule)
        compare_outcomes(w, &ticks, f);
    array_free(&before);
    expect(f, digest_state_in(&released, w->old) == digest_state_in(&present, w->world),
           "the states differ");
    for (size_t i = 0; i < t->queries.count; i++) {
        const collide_query *query = &t->queries.items[i];
        if (query->at < 0 || query->at >= (double)w->loaded_at)
            expect(f,
                   digest_query_in(&released, w->old, query) ==
                       digest_query_in(&present, w->world, query),
                   "they differ in query %zu", i);
    }
}

static void play_once(const match *m, bool with_ghosts, failure *f)
{
    both_worlds w = {.old_settings = m->settings, .world = world_or_abort(&m->settings)};
    /* The release's scalar code states its rules. Its vector code strays from that in rare cases.
     */
    w.old_settings.portable = true;
    w.old = released.create(&w.old_settings);
    CHECK(w.old);
    turn t = {0};
    while (!f->rule && f->tick < m->ticks) {
        turn_read(&t, m, ++f->tick);
        for (size_t i = 0; with_ghosts && i < t.spawn.count; i++)
            t.spawn.items[i].ghost |= t.spawn.items[i].kind == COLLIDE_ACTOR;
        compare_tick(&w, &t, f);
    }
    turn_free(&t);
    array_free(&w.open_before);
    collide_world_destroy(w.world);
    released.destroy(w.old);
}

/* The rules changed for most of a crowd, so each match is played with ghosts too. */
static void play_both(const match *m, failure *f)
{
    play_once(m, false, f);
    if (f->rule)
        return;
    f->tick = 0;
    play_once(m, true, f);
}

static uint64_t usual_ticks = 200000;

static void small_worlds_equal_the_release(void **state)
{
    (void)state;
    hold_in_small_worlds(play_both, usual_ticks);
}

static void crowds_equal_the_release(void **state)
{
    (void)state;
    const uint32_t rounds = (uint32_t)(ticks_wanted(usual_ticks) / 20000 + 1);
    hold_in_worlds_of(play_both, (match_size){60, 200, STEADY_CROWD}, 4 * rounds);
    hold_in_worlds_of(play_both, (match_size){30, 150, EVERY_FEATURE}, 2 * rounds);
    hold_in_worlds_of(play_both, (match_size){30, 150, PLAIN_BOXES}, rounds);
    hold_in_worlds_of(play_both, (match_size){30, 150, PLAIN_CIRCLES}, rounds);
    hold_in_worlds_of(play_both, (match_size){70, 3000, GATHERING_CROWD}, rounds / 8 + 1);
    hold_in_worlds_of(play_both, (match_size){4, 8000, EVERY_FEATURE}, rounds / 8 + 1);
}

int main(int count, char **arguments)
{
    void *library = count == 2 ? dlopen(arguments[1], RTLD_NOW | RTLD_LOCAL) : NULL;
    if (!library) {
        fprintf(stderr, "usage: release LIBRARY%s%s\n", count == 2 ? ": " : "",
                count == 2 ? dlerror() : "");
        return 2;
    }
#define LOAD(name) \
    CHECK((*(void **)&released.name = dlsym(library, "collide_world_" #name)) != NULL);
    EACH_CORE_FUNCTION(LOAD)
    present = THIS_CORE;
    present.has_ground_and_cells = false;
    keep_to_released_features();

    const struct CMUnitTest tests[] = {
        cmocka_unit_test(small_worlds_equal_the_release),
        cmocka_unit_test(crowds_equal_the_release),
    };
    const int status = run_selected_tests(tests, COUNT_OF(tests));
    printf("%" PRIu64 " ticks were the same, and %" PRIu64 " differed\n", same_ticks,
           changed_ticks);
    return status;
}
