/* Seeded properties of walkers that share a level, under the gravity that a game would give them.
 */
#include <math.h>

#include "tests/core/trial.h"
#include "tests/support/unit.h"

/* What the game keeps of an actor. */
typedef struct faller {
    collide_vec pos, moved;
    int32_t run, fall;
    uint64_t support; /* or COLLIDE_NO_ID */
    bool is_held_up;  /* by a hit from below */
} faller;

static void add_wall(trial *t, uint64_t number, collide_vec corner, collide_vec size)
{
    add_box(t, FIRST_BARRIER + number, corner, size);
}

/* Its floor is at y = 0, and its left wall at x = 0. */
static void add_pit(trial *t, int32_t across)
{
    const int32_t far = 1000 * t->width;
    add_wall(t, 0, (collide_vec){-far, 0}, (collide_vec){2 * far, far});
    add_wall(t, 1, (collide_vec){-far, -far}, (collide_vec){far, far});
    add_wall(t, 2, (collide_vec){across, -far}, (collide_vec){far, far});
}

static collide_body *add_walker(trial *t, uint64_t id, collide_vec corner, collide_vec size)
{
    collide_body *body = add_box(t, id, corner, size);
    body->response = COLLIDE_WALK;
    return body;
}

static void make_round(collide_body *body)
{
    body->shape.type = COLLIDE_ROUNDED;
    body->shape.radius = (int32_t)smaller(body->shape.size.x, body->shape.size.y) / 2;
}

/* Plays a tick, and notes how each has fared. */
static bool play_and_watch(trial *t, faller *all)
{
    collide_grounds ground;
    if (!play(t))
        return false;
    CHECK(collide_world_ground(t->world, &ground, NULL) == COLLIDE_OK);
    for (uint32_t i = 0; i < t->count; i++) {
        const collide_vec pos = body_of(t, i).pos;
        all[i].moved = (collide_vec){pos.x - all[i].pos.x, pos.y - all[i].pos.y};
        all[i].pos = pos;
        all[i].support = COLLIDE_NO_ID;
        all[i].is_held_up = false;
    }
    for (size_t i = 0; i < ground.count; i++)
        all[ground.items[i].id].support = ground.items[i].other;
    for (size_t i = 0; i < t->outcome.hits.count; i++)
        all[t->outcome.hits.items[i].id].is_held_up |= t->outcome.hits.items[i].normal.y < 0;
    return true;
}

static void ask_with_gravity(trial *t, faller *all)
{
    for (uint32_t i = 0; i < t->count; i++) {
        faller *one = &all[i];
        if (one->support != COLLIDE_NO_ID && one->fall > 0)
            one->fall = 0;
        one->fall += one->fall < t->width / 2 ? t->width / 16 : 0;
        ask(t, i, one->run, one->fall);
    }
}

/* ---- Players who meet in the air ---- */

static bool has_room_below(const trial *t, uint32_t id, int32_t depth)
{
    piece own = box_of(t, id);
    own.most.y += depth;
    for (uint32_t i = 0; i < t->count; i++) {
        const piece other = box_of(t, i);
        const piece both = difference(&own, &other);
        if (i != id && signed_distance(&both, (point){0, 0}) < 0)
            return false;
    }
    return own.most.y <= 0;
}

static void run_and_jump(trial *t)
{
    const int32_t w = t->width;
    start_trial(t, COLLIDE_PLUS_Y, 2 + dice_below(&t->dice, 3));
    add_pit(t, 6 * w);
    for (uint32_t i = 0; i < t->count; i++) {
        const collide_vec size = {w, dice_between(&t->dice, w / 2, w) * 2};
        collide_body *body =
            add_walker(t, t->ids[i], (collide_vec){3 * w / 2 * (int32_t)i, -size.y}, size);
        body->solid = dice_one_in(&t->dice, 2);
        body->step_height = dice_between(&t->dice, 0, w / 2);
    }
    faller all[MAX_BODIES] = {0};
    uint32_t hung_for[MAX_BODIES] = {0};
    while (play_and_watch(t, all) && t->failure.tick < 300) {
        for (uint32_t i = 0; i < t->count; i++) {
            faller *one = &all[i];
            const bool hangs = one->fall > 0 && one->moved.y == 0 && !one->is_held_up &&
                               has_room_below(t, i, one->fall);
            hung_for[i] = hangs ? hung_for[i] + 1 : 0;
            expect(&t->failure, hung_for[i] < 2, "%u hangs in the air", i);
            if (dice_one_in(&t->dice, 20))
                one->run = dice_between(&t->dice, -w / 4, w / 4);
            if (one->support != COLLIDE_NO_ID && dice_one_in(&t->dice, 10))
                one->fall = -dice_between(&t->dice, w / 4, 5 * w / 8);
        }
        ask_with_gravity(t, all);
    }
}

static void no_walker_hangs_in_the_air(void **state)
{
    (void)state;
    hold_in_trials(run_and_jump, 200);
}

/* ---- A rider under a ceiling ---- */

static void carry_a_crate_upward(trial *t)
{
    const int32_t w = t->width, far = 1000 * w;
    const int32_t rise = dice_between(&t->dice, w / 8, w / 2);
    const int32_t room = dice_between(&t->dice, 0, rise - 1);
    const int32_t run = dice_one_in(&t->dice, 2) ? 0 : dice_between(&t->dice, rise, 4 * rise);
    const collide_vec ground[] = {{-far, 0}, {2 * w, 0}, {2 * w + run, -rise}, {far, -rise}};
    start_trial(t, COLLIDE_PLUS_Y, 2 + dice_below(&t->dice, 3));
    add_box(t, FIRST_BARRIER, (collide_vec){0, 0}, (collide_vec){0, 0})->shape =
        (collide_shape){.type = COLLIDE_CHAIN, .points = ground, .count = COUNT_OF(ground)};
    add_wall(t, 1, (collide_vec){-far, -w * (int32_t)t->count - room - far},
             (collide_vec){2 * far, far});
    for (uint32_t i = 0; i < t->count; i++) {
        collide_body *body =
            add_walker(t, t->ids[i], (collide_vec){0, -w * (int32_t)(i + 1)}, (collide_vec){w, w});
        body->step_height = i == 0 ? rise : 0;
        body->solid = dice_one_in(&t->dice, 4);
    }
    faller all[MAX_BODIES] = {0};
    all[t->ids[0]].run = dice_between(&t->dice, w / 16, w);
    while (play_and_watch(t, all) && t->failure.tick < 60) {
        for (uint32_t i = 1; i < t->count; i++) {
            const int32_t sunk = all[t->ids[i]].pos.y + w - all[t->ids[i - 1]].pos.y;
            expect(&t->failure, sunk <= 0, "level %u has sunk by %d", i, sunk);
        }
        ask_with_gravity(t, all);
    }
}

static void a_rider_under_a_ceiling_blocks_a_step_or_a_slope(void **state)
{
    (void)state;
    hold_in_trials(carry_a_crate_upward, 300);
}

/* ---- Crates and barrels ---- */

/* The pit is seldom as wide as a whole number of them, so some are wedged. */
static void drop_into_a_narrow_pit(trial *t)
{
    enum { SETTLING = 200, WATCHED = 40 };
    const int32_t w = t->width, across = dice_between(&t->dice, 3 * w / 2, 4 * w);
    start_trial(t, COLLIDE_PLUS_Y, 2 + dice_below(&t->dice, 6));
    add_pit(t, across);
    for (uint32_t i = 0; i < t->count; i++) {
        const int32_t side = dice_between(&t->dice, 3 * w / 8, 5 * w / 8) * 2;
        const collide_vec corner = {dice_between(&t->dice, 0, across - side),
                                    -2 * w * (int32_t)(i + 1)};
        collide_body *body = add_walker(t, t->ids[i], corner, (collide_vec){side, side});
        if (dice_one_in(&t->dice, 2))
            make_round(body);
    }
    faller all[MAX_BODIES] = {0};
    while (play_and_watch(t, all) && t->failure.tick < SETTLING + WATCHED) {
        for (uint32_t i = 0; i < t->count && t->failure.tick > 1; i++) {
            const collide_vec moved = all[i].moved;
            expect(&t->failure, abs(moved.x) < w && -moved.y < w / 2, "%u leaps by %d, %d", i,
                   moved.x, moved.y);
            expect(&t->failure, t->failure.tick < SETTLING || (moved.x == 0 && moved.y == 0),
                   "%u still moves, by %d, %d", i, moved.x, moved.y);
        }
        ask_with_gravity(t, all);
    }
}

static void crates_and_barrels_settle_with_no_leap(void **state)
{
    (void)state;
    hold_in_trials(drop_into_a_narrow_pit, 200);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(no_walker_hangs_in_the_air),
        cmocka_unit_test(a_rider_under_a_ceiling_blocks_a_step_or_a_slope),
        cmocka_unit_test(crates_and_barrels_settle_with_no_leap),
    };
    return run_selected_tests(tests, COUNT_OF(tests));
}
