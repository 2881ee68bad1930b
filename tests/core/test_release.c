/* Holds this core against a released one, whose shared library is the argument. Every refusal,
 * outcome, state and query result of every random match must be the same bits, until a tick in
 * which a rule applies that the changelog lists as changed. */
#include <dlfcn.h>

#include "tests/core/digest.h"
#include "tests/core/property.h"
#include "tests/support/unit.h"

static core_functions released, present;
static uint64_t agreed_ticks;

static bool is_of_kind(const collide_world *world, uint64_t id, collide_kind kind)
{
    collide_body body;
    return collide_world_body(world, id, &body) && body.kind == kind;
}

static bool is_circle(const collide_world *world, uint64_t id)
{
    collide_body body;
    return collide_world_body(world, id, &body) && body.shape.type == COLLIDE_CIRCLE;
}

static bool meets_actors(const collide_world *world, uint64_t id)
{
    collide_body body;
    return collide_world_body(world, id, &body) && body.kind == COLLIDE_ACTOR && !body.ghost;
}

static bool has_actor_pair(const collide_world *world, collide_contacts contacts)
{
    bool found = false;
    for (size_t i = 0; i < contacts.count; i++)
        found |=
            meets_actors(world, contacts.items[i].a) && meets_actors(world, contacts.items[i].b);
    return found;
}

/* Actors that meet may now stack, or settle as a row or a pile. A body that slid on a curve may
 * stop in a wedge, and a projectile in a wall backs out of it. */
static bool rules_have_changed_for(collide_world *world, const collide_outcome *outcome)
{
    bool changed = has_actor_pair(world, outcome->end);
    for (size_t i = 0; i < outcome->hits.count; i++)
        changed |= is_circle(world, outcome->hits.items[i].id) ||
                   is_circle(world, outcome->hits.items[i].other);
    for (size_t i = 0; i < outcome->knots.count; i++)
        changed |= outcome->knots.items[i].time == 0 &&
                   is_of_kind(world, outcome->knots.items[i].id, COLLIDE_PROJECTILE);
    for (size_t i = 0; i < outcome->crushed.count; i++)
        changed |= is_of_kind(world, outcome->crushed.items[i], COLLIDE_PROJECTILE);
    collide_contacts open;
    CHECK(collide_world_contacts(world, &open, NULL) == COLLIDE_OK);
    return changed || has_actor_pair(world, open);
}

static bool names(const collide_contact *c, uint64_t id)
{
    return c->a == id || c->b == id;
}

/* The other body, if one is a platform. */
static uint64_t rider_in(const collide_world *world, const collide_contact *c)
{
    return is_of_kind(world, c->a, COLLIDE_PLATFORM)   ? c->b
           : is_of_kind(world, c->b, COLLIDE_PLATFORM) ? c->a
                                                       : COLLIDE_NO_ID;
}

/* An actor now rides only the support that `ground` names: no platform that is crushing it, and
 * none that it only touches on a steep part of a curve. */
static bool may_no_longer_ride(collide_world *world)
{
    collide_contacts open;
    CHECK(collide_world_contacts(world, &open, NULL) == COLLIDE_OK);
    for (size_t i = 0; collide_world_settings(world).down && i < open.count; i++) {
        const collide_contact *c = &open.items[i];
        const uint64_t rider = rider_in(world, c);
        if (!is_of_kind(world, rider, COLLIDE_ACTOR))
            continue;
        if ((is_circle(world, c->a) || is_circle(world, c->b)) && c->normal.x != 0 &&
            c->normal.y != 0)
            return true;
        for (size_t j = 0; j < open.count; j++) {
            if (j == i ? c->depth > 0 : names(&open.items[j], rider))
                return true;
        }
    }
    return false;
}

/* Whether the body is in contact with one of that kind, or was as the tick began. */
static bool meets_kind(collide_world *world, const collide_outcome *outcome, uint64_t id,
                       collide_kind kind)
{
    collide_contacts lists[2] = {outcome->end};
    CHECK(collide_world_contacts(world, &lists[1], NULL) == COLLIDE_OK);
    for (const collide_contacts *list = lists; list < lists + COUNT_OF(lists); list++)
        for (const collide_contact *c = list->items; c != array_end(list); c++)
            if (names(c, id) && is_of_kind(world, c->a ^ c->b ^ id, kind))
                return true;
    return false;
}

static bool is_platform_at_an_actor(collide_world *world, const collide_outcome *outcome,
                                    uint64_t id)
{
    return is_of_kind(world, id, COLLIDE_PLATFORM) && meets_kind(world, outcome, id, COLLIDE_ACTOR);
}

/* An actor that is on a platform may stand on something that it had no contact with yet, as after
 * an edit or an escape. */
static bool may_have_new_ground(collide_world *world, const collide_outcome *outcome)
{
    for (size_t i = 0; collide_world_settings(world).down && i < outcome->begin.count; i++) {
        const collide_contact *c = &outcome->begin.items[i];
        const uint64_t actor = is_of_kind(world, c->a, COLLIDE_ACTOR) ? c->a : c->b;
        if (c->time == 0 && is_of_kind(world, actor, COLLIDE_ACTOR) &&
            meets_kind(world, outcome, actor, COLLIDE_PLATFORM))
            return true;
    }
    return false;
}

/* In the release, a platform whose path bent could push its own rider, or leave it behind. */
static bool rides_a_bent_path(collide_world *world, const collide_outcome *outcome)
{
    for (size_t i = 0; collide_world_settings(world).down && i < outcome->knots.count; i++) {
        const collide_knot *knot = &outcome->knots.items[i];
        if (knot->time > 0 && is_platform_at_an_actor(world, outcome, knot->id))
            return true;
    }
    return false;
}

/* A push that is passed on may reach an actor that cannot move, and so makes no contact. */
static bool may_pass_a_push_on(collide_world *world, const collide_outcome *outcome)
{
    collide_ids ids;
    CHECK(collide_world_ids(world, &ids, NULL) == COLLIDE_OK);
    size_t actors = 0;
    for (size_t i = 0; i < ids.count; i++)
        actors += meets_actors(world, ids.items[i]);
    for (size_t i = 0; actors > 1 && i < outcome->moved.count; i++)
        if (is_platform_at_an_actor(world, outcome, outcome->moved.items[i].id))
            return true;
    return false;
}

static size_t count_brief(const collide_world *world, const collide_outcome *outcome,
                          collide_kind with)
{
    size_t count = 0;
    const collide_contacts lists[] = {outcome->begin, outcome->brushed};
    for (const collide_contacts *list = lists; list < lists + COUNT_OF(lists); list++)
        for (const collide_contact *c = list->items; c != array_end(list); c++)
            count += c->brief && (is_of_kind(world, c->a, with) || is_of_kind(world, c->b, with));
    return count;
}

static bool is_one_way(const collide_world *world, uint64_t id)
{
    collide_body body;
    return collide_world_body(world, id, &body) && body.one_way;
}

static bool has_more_than_box_walls(collide_world *world)
{
    collide_ids ids;
    CHECK(collide_world_ids(world, &ids, NULL) == COLLIDE_OK);
    for (const uint64_t *id = ids.items; id != array_end(&ids); id++)
        if (is_one_way(world, *id) || is_of_kind(world, *id, COLLIDE_PLATFORM) ||
            (is_circle(world, *id) && is_of_kind(world, *id, COLLIDE_WALL)))
            return true;
    return false;
}

/* The release could lack a platform's brief contact, or have one more with a wall. */
static bool brief_contacts_may_differ(collide_world *world, const collide_outcome *old,
                                      const collide_outcome *now)
{
    return count_brief(world, now, COLLIDE_PLATFORM) > count_brief(world, old, COLLIDE_PLATFORM) ||
           (count_brief(world, now, COLLIDE_WALL) < count_brief(world, old, COLLIDE_WALL) &&
            has_more_than_box_walls(world));
}

/* The release took it for a touch when a body grazed the end of a one-way face from behind. */
static bool meets_a_face_later(const collide_world *world, collide_contacts old,
                               collide_contacts now)
{
    for (size_t i = 0; old.count == now.count && i < now.count; i++) {
        const collide_contact *c = &now.items[i];
        if (c->time > old.items[i].time && (is_one_way(world, c->a) || is_one_way(world, c->b)))
            return true;
    }
    return false;
}

/* False if the two have rightly parted. */
static bool compare_tick(collide_world *old, collide_world *world, const turn *t, failure *f)
{
    const bool riding_may_differ = may_no_longer_ride(world);
    collide_outcome before = {0}, outcome;
    const collide_status wanted_status = released.step(old, &t->commands, &before, NULL);
    const digest wanted = wanted_status == COLLIDE_OK ? digest_outcome(&before) : (digest){0};
    const collide_status status = collide_world_step(world, &t->commands, &outcome, NULL);
    expect(f, status == wanted_status, "its status is %d, and the release's is %d", (int)status,
           (int)wanted_status);
    if (f->rule)
        return false;
    if (status == COLLIDE_OK) {
        const digest got = digest_outcome(&outcome);
        const char *part = digest_difference(&wanted, &got);
        if (part && (riding_may_differ || may_have_new_ground(world, &outcome) ||
                     brief_contacts_may_differ(world, &before, &outcome) ||
                     rides_a_bent_path(world, &outcome) || may_pass_a_push_on(world, &outcome) ||
                     meets_a_face_later(world, before.begin, outcome.begin) ||
                     rules_have_changed_for(world, &outcome)))
            return false;
        if (part)
            violate(f, "it differs from the release in %s", part);
    }
    expect(f, digest_state_in(&released, old) == digest_state_in(&present, world),
           "the states differ");
    for (size_t i = 0; i < t->queries.count; i++) {
        const collide_query *query = &t->queries.items[i];
        expect(f, digest_query_in(&released, old, query) == digest_query_in(&present, world, query),
               "they differ in query %zu", i);
    }
    return true;
}

static void play_once(const match *m, bool with_ghosts, failure *f)
{
    /* The release's scalar code states its rules. Its vector code strays from that in rare cases.
     */
    collide_settings portable = m->settings;
    portable.portable = true;
    collide_world *old = released.create(&portable), *world = world_or_abort(&m->settings);
    CHECK(old);
    turn t = {0};
    for (bool agree = true; agree && !f->rule && f->tick < m->ticks;) {
        turn_read(&t, m, ++f->tick);
        for (size_t i = 0; with_ghosts && i < t.spawn.count; i++)
            t.spawn.items[i].ghost |= t.spawn.items[i].kind == COLLIDE_ACTOR;
        agree = compare_tick(old, world, &t, f);
        agreed_ticks += agree;
    }
    turn_free(&t);
    collide_world_destroy(world);
    released.destroy(old);
}

/* A crowd parts from the release in its first tick, so each match is played with ghosts too. */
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
    printf("%" PRIu64 " ticks agreed\n", agreed_ticks);
    return status;
}
