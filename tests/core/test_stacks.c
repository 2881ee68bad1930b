/* Seeded properties of stacks, rows and piles. */
#include <math.h>

#include "tests/core/trial.h"
#include "tests/support/unit.h"

static double random_mass(trial *t)
{
    static const double masses[] = {0.001, 0.1, 1, 1, 2, 3, 50, 1000};
    return masses[dice_below(&t->dice, COUNT_OF(masses))];
}

/* ---- Piles ---- */

static void add_pile(trial *t, int32_t spread)
{
    const uint32_t round_in_two = dice_below(&t->dice, 3);
    const bool masses_vary = dice_one_in(&t->dice, 2), sizes_vary = dice_one_in(&t->dice, 2);
    for (uint32_t i = 0; i < t->count; i++) {
        const int32_t width =
            sizes_vary ? dice_between(&t->dice, t->width / 4, t->width) * 2 : t->width;
        const int32_t x = dice_between(&t->dice, 0, spread), y = dice_between(&t->dice, 0, spread);
        collide_body *body = add_box(t, i, (collide_vec){x, y}, (collide_vec){width, width});
        body->mass = masses_vary ? random_mass(t) : 1;
        if (dice_below(&t->dice, 2) < round_in_two)
            body->shape = (collide_shape){.type = COLLIDE_CIRCLE, .radius = width / 2};
    }
}

static void wait_for_rest(trial *t)
{
    enum { PATIENCE = 600 };
    while (play(t) && collide_world_stats(t->world).active_bodies > 0)
        expect(&t->failure, t->failure.tick < PATIENCE, "%zu of %u still move",
               t->outcome.moved.count, t->count);
    collide_contacts open;
    CHECK(collide_world_contacts(t->world, &open, NULL) == COLLIDE_OK);
    for (size_t i = 0; i < open.count; i++)
        expect(&t->failure, open.items[i].depth <= (uint32_t)t->width / 1024,
               "two rest %u deep in each other", open.items[i].depth);
}

static void leave_a_pile(trial *t)
{
    const uint32_t count = dice_one_in(&t->dice, 8) ? 120 : 40;
    const uint32_t size = 3 + dice_below(&t->dice, count);
    const collide_direction down = dice_one_in(&t->dice, 4) ? COLLIDE_PLUS_Y : COLLIDE_NO_DIRECTION;
    start_trial(t, down, size);
    add_pile(t, t->width * dice_between(&t->dice, 0, 4));

    /* In the open, against a wall, or in a corner. */
    const int32_t far = 200 * t->width;
    const uint32_t walls = dice_below(&t->dice, 3);
    if (walls > 0)
        add_box(t, FIRST_BARRIER, (collide_vec){-far, -far}, (collide_vec){far, 2 * far});
    if (walls > 1)
        add_box(t, FIRST_BARRIER + 1, (collide_vec){-far, -far}, (collide_vec){2 * far, far});

    wait_for_rest(t);
}

static void piles_come_to_rest(void **state)
{
    (void)state;
    hold_in_trials(leave_a_pile, 150);
}

typedef enum fullness { JUST_FITS, TOO_FULL } fullness;

static void fill_a_room(trial *t, fullness how)
{
    const int32_t columns = dice_between(&t->dice, 2, 12), rows = dice_between(&t->dice, 2, 12);
    const int32_t slack = dice_one_in(&t->dice, 2) ? 0 : dice_between(&t->dice, 0, t->width - 1);
    const collide_vec room = {columns * t->width + slack, rows * t->width + slack};
    const uint32_t places = (uint32_t)(columns * rows);
    const uint32_t some = dice_one_in(&t->dice, 2) ? 0 : dice_below(&t->dice, places / 4);
    start_trial(t, COLLIDE_NO_DIRECTION, how == JUST_FITS ? places - some : places + 1 + some);
    const int32_t far = 200 * t->width;
    add_box(t, FIRST_BARRIER, (collide_vec){-far, -far}, (collide_vec){far, 2 * far});
    add_box(t, FIRST_BARRIER + 1, (collide_vec){-far, -far}, (collide_vec){2 * far, far});
    add_box(t, FIRST_BARRIER + 2, (collide_vec){room.x, -far}, (collide_vec){far, 2 * far});
    add_box(t, FIRST_BARRIER + 3, (collide_vec){-far, room.y}, (collide_vec){2 * far, far});
    const bool is_on_one_spot = dice_one_in(&t->dice, 3), masses_vary = dice_one_in(&t->dice, 3);
    const uint32_t roundness = dice_below(&t->dice, 4);
    collide_vec corner = {0, 0};
    for (uint32_t i = 0; i < t->count; i++) {
        if (i == 0 || !is_on_one_spot)
            corner = (collide_vec){dice_between(&t->dice, 0, room.x - t->width),
                                   dice_between(&t->dice, 0, room.y - t->width)};
        collide_body *body = add_box(t, i, corner, (collide_vec){t->width, t->width});
        body->mass = masses_vary ? random_mass(t) : 1;
        if (dice_below(&t->dice, 2) + 1 < roundness)
            body->shape = (collide_shape){.type = COLLIDE_CIRCLE, .radius = t->width / 2};
    }
}

static void fit_a_room(trial *t)
{
    fill_a_room(t, JUST_FITS);
    wait_for_rest(t);
}

static void overfill_a_room(trial *t)
{
    fill_a_room(t, TOO_FULL);
    for (int still = 0; still < 3 && play(t);) {
        still = t->outcome.moved.count == 0 ? still + 1 : 0;
        expect(&t->failure, t->failure.tick < 600, "%zu of %u still move", t->outcome.moved.count,
               t->count);
    }
}

static void piles_with_no_room_end_still(void **state)
{
    (void)state;
    hold_in_trials(overfill_a_room, 40);
}

static void piles_that_only_just_fit_a_room_come_to_rest(void **state)
{
    (void)state;
    hold_in_trials(fit_a_room, 150);
}

/* ---- Stacks ---- */

/* Each of them is over the middle of the one below. Returns the top. */
static int32_t add_tower(trial *t)
{
    int32_t top = 0, middle = 0;
    for (uint32_t i = 0; i < t->count; i++) {
        const int32_t width = dice_between(&t->dice, t->width / 4, t->width) * 2;
        const int32_t height = dice_between(&t->dice, t->width / 8, t->width) * 2;
        const bool is_round = dice_one_in(&t->dice, 5);
        top -= is_round ? width : height;
        collide_body *body = add_box(t, t->ids[i], (collide_vec){middle - width / 2, top},
                                     (collide_vec){width, is_round ? width : height});
        body->mass = random_mass(t);
        body->solid = dice_one_in(&t->dice, 4);
        if (is_round)
            body->shape = (collide_shape){.type = COLLIDE_CIRCLE, .radius = width / 2};
    }
    return top;
}

static void drive_a_tower(trial *t)
{
    enum { BY_PLATFORM, BY_MOVE, BY_PUSH, GROUND = FIRST_BARRIER };
    const int32_t far = 1000 * t->width;
    start_trial(t, COLLIDE_PLUS_Y, 2 + dice_below(&t->dice, dice_one_in(&t->dice, 8) ? 100 : 6));
    const uint32_t way = dice_below(&t->dice, 3);
    const int32_t top = add_tower(t), headroom = dice_between(&t->dice, 0, 6 * t->width);
    const int32_t pace = dice_one_in(&t->dice, 2) ? t->width / 4 : 4 * t->width;
    const int32_t gravity = dice_one_in(&t->dice, 3) ? 0 : dice_between(&t->dice, 1, pace);
    add_box(t, GROUND, (collide_vec){-far, 0}, (collide_vec){2 * far, far})->kind =
        way == BY_PLATFORM ? COLLIDE_PLATFORM : COLLIDE_WALL;
    add_box(t, GROUND + 1, (collide_vec){-far, top - headroom - far}, (collide_vec){2 * far, far});
    play(t);

    collide_vec began[MAX_BODIES] = {0}, moved = {0, 0};
    for (uint32_t i = 0; i < t->count; i++)
        began[i] = body_of(t, t->ids[i]).pos;
    while (t->failure.tick < 40) {
        collide_vec move = {dice_between(&t->dice, -pace, pace),
                            dice_between(&t->dice, -pace, pace)};
        if (way == BY_PLATFORM)
            move.y = (int32_t)larger(move.y, -headroom - moved.y);
        if (way == BY_PUSH)
            push_or_abort(&t->turn.push, intent_of(t->ids[0], move.x, move.y));
        else
            ask(t, way == BY_PLATFORM ? GROUND : t->ids[0], move.x, move.y);
        for (uint32_t i = way != BY_PLATFORM; i < t->count; i++)
            ask(t, t->ids[i], 0, gravity);
        if (!play(t))
            return;
        moved = (collide_vec){moved.x + move.x, (int32_t)larger(moved.y + move.y, -headroom)};
        moved.y = way != BY_PLATFORM && moved.y > 0 ? 0 : moved.y;
        expect(&t->failure, t->outcome.crushed.count == 0, "one is crushed");
        for (uint32_t i = 0; i < t->count; i++) {
            const collide_vec at = body_of(t, t->ids[i]).pos;
            expect(&t->failure, at.x == began[i].x + moved.x && at.y == began[i].y + moved.y,
                   "in way %u, level %u is out of place by %d, %d", way, i,
                   at.x - began[i].x - moved.x, at.y - began[i].y - moved.y);
        }
    }
}

static void towers_move_as_one_and_never_sink(void **state)
{
    (void)state;
    hold_in_trials(drive_a_tower, 300);
}

/* Boxes rain into a pit, walk about, and now and then jump. */
static void fill_a_pit(trial *t)
{
    const int32_t far = 1000 * t->width, across = 6 * t->width;
    start_trial(t, COLLIDE_PLUS_Y, 4 + dice_below(&t->dice, 16));
    add_box(t, FIRST_BARRIER, (collide_vec){-far, 0}, (collide_vec){2 * far, far});
    for (uint32_t i = 0; i < t->count; i++) {
        const collide_vec corner = {dice_between(&t->dice, 0, across),
                                    -2 * t->width * (int32_t)(i + 1)};
        collide_body *body = add_box(t, t->ids[i], corner, (collide_vec){t->width, t->width});
        body->mass = random_mass(t);
        body->solid = dice_one_in(&t->dice, 6);
    }
    while (play(t) && t->failure.tick < 150) {
        for (uint32_t i = 0; i < t->count; i++) {
            ask(t, i, 0, t->width / 2);
            const piece own = box_of(t, i);
            for (uint32_t j = 0; j < i; j++) {
                const piece other = box_of(t, j);
                const piece both = difference(&own, &other);
                expect(&t->failure, signed_distance(&both, (point){0, 0}) >= 0, "%u and %u overlap",
                       i, j);
            }
        }
        ask(t, dice_below(&t->dice, t->count), 0, -t->width * dice_between(&t->dice, 0, 3));
    }
}

static void falling_and_jumping_boxes_never_overlap(void **state)
{
    (void)state;
    hold_in_trials(fill_a_pit, 60);
}

/* ---- Rows ---- */

/* From x = 0 on, with gaps. Returns its length with none. */
static int32_t add_row(trial *t, bool with_solids, int32_t *end)
{
    const int32_t gaps = dice_one_in(&t->dice, 2) ? 0 : t->width / 2;
    const bool masses_vary = !dice_one_in(&t->dice, 3);
    int32_t length = 0;
    for (uint32_t i = 0; i < t->count; i++) {
        const int32_t width = dice_between(&t->dice, t->width / 2, 2 * t->width);
        const collide_vec corner = {*end, dice_between(&t->dice, 0, t->width / 4)};
        collide_body *body = add_box(t, t->ids[i], corner, (collide_vec){width, t->width});
        body->mass = masses_vary ? random_mass(t) : 1;
        body->solid = with_solids && dice_one_in(&t->dice, 3);
        *end += width + dice_between(&t->dice, 0, gaps);
        length += width;
    }
    return length;
}

/* Returns the sum of the gaps. */
static double check_row(trial *t, int32_t wall)
{
    double gaps = 0;
    for (uint32_t i = 0; i < t->count; i++) {
        const double next = i + 1 < t->count ? box_of(t, t->ids[i + 1]).least.x : wall;
        const double gap = next - box_of(t, t->ids[i]).most.x;
        expect(&t->failure, gap >= 0, "box %u of %u is %g into the next", i, t->count, -gap);
        gaps += gap;
    }
    return gaps;
}

static void press_a_row(trial *t)
{
    start_trial(t, COLLIDE_NO_DIRECTION, 2 + dice_below(&t->dice, 31));
    int32_t wall = 0;
    add_row(t, false, &wall);
    wall += dice_between(&t->dice, 0, 4 * t->width);
    add_box(t, FIRST_BARRIER, (collide_vec){wall, -t->width},
            (collide_vec){t->width, 4 * t->width});
    const int32_t pace = dice_one_in(&t->dice, 3) ? 3 * t->width : t->width / 4;
    while (play(t) && t->failure.tick < 30) {
        check_row(t, wall);
        ask(t, t->ids[0], dice_between(&t->dice, 0, pace), 0);
        ask(t, dice_below(&t->dice, t->count), dice_between(&t->dice, -pace, pace), 0);
    }

    /* Whatever their masses, a move of all of them that is longer than the gaps closes those. */
    const int32_t gaps = (int32_t)check_row(t, wall);
    for (uint32_t i = 0; i < t->count; i++)
        ask(t, i, gaps + 1, 0);
    if (play(t))
        expect(&t->failure, check_row(t, wall) == 0, "the row has not closed up to the wall");
}

static void rows_end_every_tick_flush(void **state)
{
    (void)state;
    hold_in_trials(press_a_row, 400);
}

/* Most of them head for the wall, so solid ones follow others into the places that those left. */
static void follow_in_a_row(trial *t)
{
    const collide_direction down = dice_one_in(&t->dice, 2) ? COLLIDE_PLUS_Y : COLLIDE_NO_DIRECTION;
    const int32_t far = 1000 * t->width;
    start_trial(t, down, 3 + dice_below(&t->dice, dice_one_in(&t->dice, 4) ? 30 : 5));
    int32_t wall = 0;
    add_row(t, true, &wall);
    for (uint32_t i = 0; down && i < t->count; i++) {
        t->turn.spawn.items[i].pos.y = -t->width / 2;
        t->turn.spawn.items[i].response = dice_one_in(&t->dice, 2) ? COLLIDE_WALK : COLLIDE_SLIDE;
    }
    add_box(t, FIRST_BARRIER, (collide_vec){wall, -far}, (collide_vec){t->width, 2 * far});
    if (down)
        add_box(t, FIRST_BARRIER + 1, (collide_vec){-far, 0}, (collide_vec){2 * far, far});
    const int32_t pace = dice_one_in(&t->dice, 3) ? 3 * t->width : t->width / 4;
    const bool paces_vary = dice_one_in(&t->dice, 2);
    while (play(t) && t->failure.tick < 30) {
        check_row(t, wall);
        for (uint32_t i = 0; i < t->count; i++) {
            const int32_t move = paces_vary ? dice_between(&t->dice, -pace / 2, pace) : pace;
            ask(t, i, dice_one_in(&t->dice, 4) ? 0 : move, down ? t->width / 4 : 0);
        }
    }

    /* Those that are held back lose no more of their moves than they must. */
    const int32_t gaps = (int32_t)check_row(t, wall);
    for (uint32_t i = 0; i < t->count; i++)
        ask(t, i, gaps + 1, 0);
    if (play(t))
        expect(&t->failure, check_row(t, wall) == 0, "the row has not closed up to the wall");
}

static void rows_with_solid_actors_end_every_tick_flush(void **state)
{
    (void)state;
    hold_in_trials(follow_in_a_row, 400);
}

/* Boxes and circles, some of them solid, head for one point of a wall. */
static void follow_in_a_crowd(trial *t)
{
    enum { ABREAST = 4 };
    const int32_t w = t->width, far = 1000 * w, spacing = w * 9 / 8;
    start_trial(t, COLLIDE_NO_DIRECTION, 6 + dice_below(&t->dice, 50));
    const uint32_t round_in_two = dice_below(&t->dice, 3);
    for (int32_t i = 0; i < (int32_t)t->count; i++) {
        const collide_vec corner = {-(i / ABREAST + 1) * spacing,
                                    (i % ABREAST - ABREAST / 2) * spacing};
        collide_body *body = add_box(t, t->ids[i], corner, (collide_vec){w, w});
        body->solid = dice_one_in(&t->dice, 3);
        if (dice_below(&t->dice, 2) < round_in_two)
            body->shape = (collide_shape){.type = COLLIDE_CIRCLE, .radius = w / 2};
    }
    add_box(t, FIRST_BARRIER, (collide_vec){0, -far}, (collide_vec){w, 2 * far});
    while (play(t) && t->failure.tick < 60) {
        collide_contacts open;
        CHECK(collide_world_contacts(t->world, &open, NULL) == COLLIDE_OK);
        for (const collide_contact *c = open.items; c != array_end(&open); c++)
            expect(&t->failure, c->brief || c->depth <= (uint32_t)w / 4, "two are %u deep",
                   c->depth);
        for (uint32_t i = 0; i < t->count; i++) {
            const int32_t y = body_of(t, i).pos.y;
            if (!dice_one_in(&t->dice, 5))
                ask(t, i, w / 8, y > w ? -w / 16 : y < -w ? w / 16 : 0);
        }
    }
}

static void crowds_with_solid_actors_keep_the_bound_on_overlap(void **state)
{
    (void)state;
    hold_in_trials(follow_in_a_crowd, 60);
}

enum { RAM = FIRST_BARRIER + 1 };

static void ram_a_row(trial *t)
{
    start_trial(t, COLLIDE_NO_DIRECTION, 1 + dice_below(&t->dice, 100));
    int32_t wall = 0, front = 0;
    const int32_t length = add_row(t, true, &wall);
    wall += dice_between(&t->dice, 0, 8 * t->width);
    const collide_vec size = {t->width, 4 * t->width};
    add_box(t, FIRST_BARRIER, (collide_vec){wall, -t->width}, size);
    add_box(t, RAM, (collide_vec){-t->width, -t->width}, size)->kind = COLLIDE_PLATFORM;
    while (play(t)) {
        const collide_ids crushed = t->outcome.crushed;
        const double gaps = check_row(t, wall);
        if (front + length > wall) {
            expect(&t->failure, gaps == 0 && crushed.count == 1 && crushed.items[0] == t->ids[0],
                   "with no room, %zu are crushed and the gaps are %g", crushed.count, gaps);
            return;
        }
        expect(&t->failure, crushed.count == 0 && box_of(t, t->ids[0]).least.x == front,
               "with room, the first is not flush with the platform");
        const int32_t move =
            (int32_t)smaller(dice_between(&t->dice, 1, 4 * t->width), wall - length - front + 1);
        ask(t, RAM, move, 0);
        front += move;
    }
}

static void a_platform_crushes_a_row_only_when_it_has_no_room(void **state)
{
    (void)state;
    hold_in_trials(ram_a_row, 150);
}

enum { BENDS = 8, LONGEST_ROW = 6 };

typedef enum crate_shape { SQUARE, ROUNDED, BALL, UPRIGHT, LYING, CRATE_SHAPES } crate_shape;

/* It stands on y = 0 from `x` on, and the next goes where it ends. */
static collide_body *add_crate(trial *t, uint64_t id, crate_shape shape, int32_t *x)
{
    const int32_t w = t->width;
    const collide_vec size = {shape == LYING ? 2 * w : w, shape == UPRIGHT ? 2 * w : w};
    collide_body *crate = add_box(t, id, (collide_vec){*x, -size.y}, size);
    *x += size.x;
    if (shape == BALL)
        crate->shape = (collide_shape){.type = COLLIDE_CIRCLE, .radius = w / 2};
    else if (shape != SQUARE)
        crate->shape = (collide_shape){
            .type = COLLIDE_ROUNDED, .size = size, .radius = shape == ROUNDED ? w / 4 : w / 2};
    return crate;
}

/* Level under the row, and then hills that are at most 1 in `least_run`. */
static void add_hills(trial *t, collide_vec ground[BENDS + 2], int32_t row_end, int32_t least_run)
{
    ground[0] = (collide_vec){-t->width, 0};
    ground[1] = (collide_vec){row_end, 0};
    for (int i = 2; i < BENDS + 2; i++) {
        const int32_t run = dice_between(&t->dice, t->width, 5 * t->width), most = run / least_run;
        const int32_t rise = dice_one_in(&t->dice, 2)   ? dice_between(&t->dice, -most, most)
                             : dice_one_in(&t->dice, 3) ? -most
                                                        : most;
        ground[i] = (collide_vec){ground[i - 1].x + run, ground[i - 1].y - rise};
    }
    add_box(t, FIRST_BARRIER, (collide_vec){0, 0}, (collide_vec){0, 0})->shape =
        (collide_shape){.type = COLLIDE_CHAIN, .points = ground, .count = BENDS + 2};
}

static void ram_as_far_as(trial *t, int32_t end, int32_t fastest)
{
    const int32_t w = t->width;
    const int32_t pace = dice_between(&t->dice, w / 16 + 1, fastest);
    add_box(t, RAM, (collide_vec){-w, -100 * w}, (collide_vec){w, 200 * w})->kind =
        COLLIDE_PLATFORM;
    for (int32_t front = 0; play(t) && front < end; front += pace) {
        expect(&t->failure, t->outcome.crushed.count == 0, "a crate is crushed");
        ask(t, RAM, pace, 0);
        for (uint32_t i = 0; i < t->count; i++)
            ask(t, i, 0, w / 4);
    }
}

/* The hills are of up to 45 degrees, so a slope may change by 90. */
static void push_a_row_over_hills(trial *t)
{
    start_trial(t, COLLIDE_PLUS_Y, 2 + dice_below(&t->dice, LONGEST_ROW - 1));
    const bool shapes_vary = dice_one_in(&t->dice, 4), with_solids = dice_one_in(&t->dice, 2);
    const collide_response response = dice_one_in(&t->dice, 2) ? COLLIDE_WALK : COLLIDE_SLIDE;
    crate_shape shape = SQUARE;
    int32_t row_end = 0;
    for (uint32_t i = 0; i < t->count; i++) {
        if (i == 0 || shapes_vary)
            shape = (crate_shape)dice_below(&t->dice, CRATE_SHAPES);
        collide_body *crate = add_crate(t, t->ids[i], shape, &row_end);
        crate->response = response;
        crate->solid = with_solids && dice_one_in(&t->dice, 2);
    }
    collide_vec ground[BENDS + 2];
    add_hills(t, ground, row_end, 1);
    ram_as_far_as(t, ground[BENDS + 1].x - row_end,
                  dice_one_in(&t->dice, 4) ? t->width : t->width / 3);
}

static void a_platform_pushes_a_row_over_hills(void **state)
{
    (void)state;
    hold_in_trials(push_a_row_over_hills, 300);
}

/* The roof is too low for the balls to make one move, or to pass each other. */
static void push_a_row_through_a_tunnel(trial *t)
{
    start_trial(t, COLLIDE_PLUS_Y, 2 + dice_below(&t->dice, LONGEST_ROW - 1));
    int32_t row_end = 0;
    for (uint32_t i = 0; i < t->count; i++)
        add_crate(t, t->ids[i], BALL, &row_end);
    collide_vec ground[BENDS + 2];
    add_hills(t, ground, row_end, 3);
    add_box(t, RAM + 1, (collide_vec){0, -t->width * 19 / 16}, (collide_vec){0, 0})->shape =
        (collide_shape){.type = COLLIDE_CHAIN, .points = ground, .count = BENDS + 2};
    ram_as_far_as(t, ground[BENDS + 1].x - row_end, t->width / 4);
}

static void a_platform_pushes_a_row_through_a_bent_tunnel(void **state)
{
    (void)state;
    hold_in_trials(push_a_row_through_a_tunnel, 40);
}

/* ---- Jams ---- */

/* A crowd of circles heads for a door that is three of them wide, and walks on. */
static void empty_a_room(trial *t)
{
    enum { ABREAST = 20, PATIENCE = 1500 };
    const int32_t far = 200 * t->width, spacing = t->width * 9 / 8, door = 3 * t->width / 2;
    start_trial(t, COLLIDE_NO_DIRECTION, MAX_BODIES);
    add_box(t, FIRST_BARRIER, (collide_vec){0, door}, (collide_vec){t->width, far});
    add_box(t, FIRST_BARRIER + 1, (collide_vec){0, -door - far}, (collide_vec){t->width, far});
    for (int32_t i = 0; i < MAX_BODIES; i++) {
        const collide_vec corner = {-(i / ABREAST + 2) * spacing +
                                        dice_between(&t->dice, 0, t->width / 8),
                                    (i % ABREAST - ABREAST / 2) * spacing};
        add_box(t, t->ids[i], corner, (collide_vec){t->width, t->width})->shape =
            (collide_shape){.type = COLLIDE_CIRCLE, .radius = t->width / 2};
    }
    for (uint32_t inside = t->count; inside > 0 && play(t);) {
        inside = 0;
        for (uint32_t i = 0; i < t->count; i++) {
            const collide_vec at = body_of(t, i).pos;
            const point way = at.x > 0 ? (point){1, 0} : (point){t->width - at.x, -at.y};
            const double scale = t->width / 8.0 / hypot(way.x, way.y) * COLLIDE_FINE;
            push_or_abort(&t->turn.move,
                          (collide_intent){i, (int64_t)(way.x * scale), (int64_t)(way.y * scale)});
            inside += at.x <= 0;
        }
        expect(&t->failure, t->failure.tick < PATIENCE, "%u are still inside", inside);
    }
}

static void a_jam_drains_through_a_door(void **state)
{
    (void)state;
    hold_in_trials(empty_a_room, 2);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(piles_come_to_rest),
        cmocka_unit_test(piles_that_only_just_fit_a_room_come_to_rest),
        cmocka_unit_test(piles_with_no_room_end_still),
        cmocka_unit_test(towers_move_as_one_and_never_sink),
        cmocka_unit_test(falling_and_jumping_boxes_never_overlap),
        cmocka_unit_test(rows_end_every_tick_flush),
        cmocka_unit_test(rows_with_solid_actors_end_every_tick_flush),
        cmocka_unit_test(crowds_with_solid_actors_keep_the_bound_on_overlap),
        cmocka_unit_test(a_platform_crushes_a_row_only_when_it_has_no_room),
        cmocka_unit_test(a_platform_pushes_a_row_over_hills),
        cmocka_unit_test(a_platform_pushes_a_row_through_a_bent_tunnel),
        cmocka_unit_test(a_jam_drains_through_a_door),
    };
    return run_selected_tests(tests, COUNT_OF(tests));
}
