/* Seeded properties of walkers on random terrain. Each terrain is laid out with y downward, and is
 * then mirrored, transposed and moved at random. */
#include <math.h>

#include "tests/core/trial.h"
#include "tests/support/unit.h"

enum { WALKER = 0, MAX_COLUMNS = 40 };

typedef enum form { CHAIN, POLYGON, WALLS, TILES, ONE_WAY_CHAIN, ONE_WAY_WALLS, FORM_COUNT } form;

/* A ledge is where one column starts higher or lower than the last one ends. */
typedef struct column {
    collide_vec left, right;
} column;

typedef struct terrain {
    trial *trial;
    form form;
    bool is_transposed;
    collide_vec signs, origin;
    int32_t tile_width, depth; /* the ground is between y = 0 and `depth` */
    uint32_t count;
    column columns[MAX_COLUMNS];
    collide_body walker;

    /* What the bodies point to. */
    collide_vec points[4 * MAX_COLUMNS], feet[4];
    collide_tile_shape shapes[MAX_COLUMNS];
    uint8_t cells[MAX_COLUMNS];
} terrain;

/* ---- Between the layout and the world ---- */

static collide_vec swapped(const terrain *land, collide_vec v)
{
    return land->is_transposed ? (collide_vec){v.y, v.x} : v;
}

static collide_vec turned(const terrain *land, collide_vec v)
{
    return swapped(land, (collide_vec){v.x * land->signs.x, v.y * land->signs.y});
}

static collide_vec placed(const terrain *land, collide_vec v)
{
    v = turned(land, v);
    return (collide_vec){v.x + land->origin.x, v.y + land->origin.y};
}

static collide_direction direction_of(const terrain *land, int32_t down)
{
    const collide_vec v = turned(land, (collide_vec){0, down});
    if (v.x != 0)
        return v.x > 0 ? COLLIDE_PLUS_X : COLLIDE_MINUS_X;
    return v.y > 0 ? COLLIDE_PLUS_Y : COLLIDE_MINUS_Y;
}

static collide_vec walker_at(const terrain *land)
{
    const collide_vec pos = body_of(land->trial, WALKER).pos;
    const collide_vec v =
        swapped(land, (collide_vec){pos.x - land->origin.x, pos.y - land->origin.y});
    return (collide_vec){v.x * land->signs.x, v.y * land->signs.y};
}

static bool move_walker(const terrain *land, int32_t across, int32_t fall)
{
    const collide_vec move = turned(land, (collide_vec){across, fall});
    ask(land->trial, WALKER, move.x, move.y);
    return play(land->trial);
}

static bool walker_stands(const terrain *land)
{
    collide_grounds ground;
    CHECK(collide_world_ground(land->trial->world, &ground, NULL) == COLLIDE_OK);
    return ground.count == 1;
}

/* ---- Building it ---- */

static void choose_walker(terrain *land)
{
    trial *t = land->trial;
    const int32_t half = dice_between(&t->dice, t->width / 4, t->width);
    const int32_t tall = dice_between(&t->dice, half, 2 * t->width);
    collide_body *walker = &land->walker;
    *walker = collide_body_default(WALKER);
    walker->response = COLLIDE_WALK;
    walker->max_slope = dice_between(&t->dice, 10, 70);
    walker->step_height = dice_one_in(&t->dice, 3) ? 0 : dice_between(&t->dice, 1, t->width);
    walker->shape.size = swapped(land, (collide_vec){2 * half, 2 * tall});
    const collide_vec diamond[] = {{0, tall}, {-half, 0}, {0, -tall}, {half, 0}};
    switch (dice_below(&t->dice, 6)) {
    case 0:
        walker->shape = (collide_shape){.type = COLLIDE_CIRCLE, .radius = half};
        break;
    case 1:
    case 2:
        walker->shape.type = COLLIDE_ROUNDED;
        walker->shape.radius = dice_one_in(&t->dice, 2) ? half : dice_between(&t->dice, 1, half);
        break;
    case 3:
        for (size_t i = 0; i < COUNT_OF(diamond); i++)
            land->feet[i] = turned(land, diamond[i]);
        walker->shape = (collide_shape){.type = COLLIDE_POLYGON, .count = 4, .points = land->feet};
        break;
    default:
        break;
    }
}

static void start_terrain(terrain *land, trial *t)
{
    const int32_t far = dice_one_in(&t->dice, 2) ? 0 : COLLIDE_MAX_COORDINATE / 2;
    *land = (terrain){.trial = t, .form = (form)dice_below(&t->dice, FORM_COUNT)};
    land->is_transposed = dice_one_in(&t->dice, 2);
    land->signs.x = dice_one_in(&t->dice, 2) ? 1 : -1;
    land->signs.y = dice_one_in(&t->dice, 2) ? 1 : -1;
    land->origin.x = dice_between(&t->dice, -far, far);
    land->origin.y = dice_between(&t->dice, -far, far);
    land->tile_width = dice_between(&t->dice, t->width / 4, 4 * t->width);
    land->depth = 2000 * t->width;
    start_trial(t, direction_of(land, 1), 1);
    choose_walker(land);
}

static collide_vec end_of(const terrain *land)
{
    return land->count > 0 ? land->columns[land->count - 1].right
                           : (collide_vec){0, land->depth / 2};
}

/* `ledge` and `slope` are upward. The slope is rounded toward level. */
static void add_column(terrain *land, int32_t width, int32_t ledge, double degrees)
{
    const collide_vec left = {end_of(land).x, end_of(land).y - ledge};
    width = land->form == TILES ? land->tile_width : width;
    const int32_t rise = (int32_t)(width * tan(degrees * M_PI / 180));
    CHECK(land->count < MAX_COLUMNS);
    land->columns[land->count++] = (column){left, {left.x + width, left.y - rise}};
}

/* Long enough for the walker to stand on it alone. */
static void add_landing(terrain *land, int32_t ledge)
{
    const int32_t end = end_of(land).x + 2 * land->trial->width + 2;
    for (; end_of(land).x < end; ledge = 0)
        add_column(land, end - end_of(land).x, ledge, 0);
}

static collide_body *add_wall(terrain *land, collide_shape_type type, const collide_vec *points,
                              uint32_t count)
{
    trial *t = land->trial;
    collide_body wall = collide_body_default(FIRST_BARRIER + t->turn.spawn.count);
    wall.kind = COLLIDE_WALL;
    wall.pos = land->origin;
    wall.shape = (collide_shape){.type = type, .count = count, .points = points};
    push_or_abort(&t->turn.spawn, wall);
    return &t->turn.spawn.items[t->turn.spawn.count - 1];
}

static void add_outline(terrain *land)
{
    uint32_t count = 0;
    for (const column *c = land->columns; c < land->columns + land->count; c++) {
        if (c == land->columns || c->left.y != c[-1].right.y)
            land->points[count++] = turned(land, c->left);
        land->points[count++] = turned(land, c->right);
    }
    if (land->form == POLYGON) {
        land->points[count++] = turned(land, (collide_vec){end_of(land).x, land->depth});
        land->points[count++] = turned(land, (collide_vec){0, land->depth});
    }
    add_wall(land, land->form == POLYGON ? COLLIDE_POLYGON : COLLIDE_CHAIN, land->points, count)
        ->one_way = land->form == ONE_WAY_CHAIN ? direction_of(land, -1) : COLLIDE_NO_DIRECTION;
}

/* The ground under a column, relative to a point of the layout. */
static const collide_vec *corners_under(terrain *land, size_t i, collide_vec from)
{
    const column *c = &land->columns[i];
    const collide_vec corners[] = {
        c->left, c->right, {c->right.x, land->depth}, {c->left.x, land->depth}};
    for (size_t j = 0; j < 4; j++)
        land->points[4 * i + j] =
            turned(land, (collide_vec){corners[j].x - from.x, corners[j].y - from.y});
    return &land->points[4 * i];
}

/* One line of tall cells, each with a shape of its own. */
static void add_tiles(terrain *land)
{
    const bool is_mirrored = land->signs.x < 0;
    const int32_t least_y = land->signs.y < 0 ? land->depth : 0;
    for (uint32_t i = 0; i < land->count; i++) {
        const column *c = &land->columns[i];
        const collide_vec least = {is_mirrored ? c->right.x : c->left.x, least_y};
        land->shapes[i] =
            (collide_tile_shape){i + 1, .polygon = {corners_under(land, i, least), 4}};
        land->cells[is_mirrored ? land->count - 1 - i : i] = (uint8_t)(i + 1);
    }
    collide_body *map = add_wall(land, COLLIDE_TILES, NULL, land->count);
    map->pos = placed(land, (collide_vec){is_mirrored ? end_of(land).x : 0, least_y});
    map->shape.size = swapped(land, (collide_vec){land->tile_width, land->depth});
    map->shape.columns = land->is_transposed ? 1 : land->count;
    map->shape.cells = land->cells;
    map->shape.tile_shapes.items = land->shapes;
    map->shape.tile_shapes.count = land->count;
}

/* Drops the walker from the sky at `x`. */
static bool drop_walker(terrain *land, int32_t x)
{
    if (land->form == TILES)
        add_tiles(land);
    else if (land->form != WALLS && land->form != ONE_WAY_WALLS)
        add_outline(land);
    for (size_t i = 0; land->form == WALLS && i < land->count; i++)
        add_wall(land, COLLIDE_POLYGON, corners_under(land, i, (collide_vec){0, 0}), 4);
    for (size_t i = 0; land->form == ONE_WAY_WALLS && i < land->count; i++)
        add_wall(land, COLLIDE_CHAIN, corners_under(land, i, (collide_vec){0, 0}), 2)->one_way =
            direction_of(land, -1);
    land->walker.pos = placed(land, (collide_vec){x, 0});
    push_or_abort(&land->trial->turn.spawn, land->walker);
    return move_walker(land, 0, land->depth);
}

static void expect_of(const terrain *land, bool holds, const char *what, collide_vec from,
                      int32_t across)
{
    const collide_vec at = walker_at(land);
    expect(&land->trial->failure, holds,
           "in form %d, shape %d at %d, %d asked for %d and ended at %d, %d: it %s", land->form,
           land->walker.shape.type, from.x, from.y, across, at.x, at.y, what);
}

/* ---- Properties ---- */

static void cross_hills(trial *t)
{
    terrain land;
    start_terrain(&land, t);
    const int32_t step = land.form >= ONE_WAY_CHAIN ? 0 : land.walker.step_height;
    const int32_t steepest = (int32_t)land.walker.max_slope;
    const int32_t widest = dice_one_in(&t->dice, 4) ? t->width / 2 : 4 * t->width;
    add_landing(&land, 0);
    while (land.count < MAX_COLUMNS / 2) {
        if (step > 0 && dice_one_in(&t->dice, 6)) {
            add_landing(&land, 0);
            add_landing(&land, dice_one_in(&t->dice, 2)
                                   ? dice_between(&t->dice, -step, step)
                                   : (dice_one_in(&t->dice, 2) ? step : -step));
        }
        add_column(&land, dice_between(&t->dice, 1, widest), 0,
                   dice_between(&t->dice, -steepest, steepest));
    }
    const int32_t least = t->width, most = end_of(&land).x - t->width;
    const int32_t pace = dice_one_in(&t->dice, 3) ? most : dice_between(&t->dice, 1, t->width);
    int32_t heading = 1;
    drop_walker(&land, dice_between(&t->dice, least, most));
    while (!t->failure.rule && t->failure.tick < 100) {
        const collide_vec from = walker_at(&land);
        heading *= dice_one_in(&t->dice, 20) ? -1 : 1;
        const int32_t wish = dice_one_in(&t->dice, 8) ? 0 : dice_between(&t->dice, 0, pace);
        const int32_t across =
            (int32_t)larger(least, smaller(from.x + heading * wish, most)) - from.x;
        heading *= across == heading * wish ? 1 : -1;
        move_walker(&land, across, dice_between(&t->dice, 0, t->width));
        const collide_vec at = walker_at(&land);
        expect_of(&land, at.x == from.x + across, "lost speed", from, across);
        expect_of(&land, walker_stands(&land), "lost the ground", from, across);
        expect_of(&land, t->outcome.hits.count == 0, "hit something", from, across);
        expect_of(&land, across != 0 || at.y == from.y, "crept", from, across);
    }
}

static void a_walker_keeps_its_speed_and_its_ground(void **state)
{
    (void)state;
    hold_in_trials(cross_hills, 200);
}

static void run_at_an_obstacle(trial *t)
{
    terrain land;
    start_terrain(&land, t);
    land.form = land.form >= ONE_WAY_CHAIN ? CHAIN : land.form;
    add_landing(&land, 0);
    add_landing(&land, 0);
    const int32_t too_high = end_of(&land).y - land.walker.step_height - 1;
    const double steep = dice_between(&t->dice, (int32_t)land.walker.max_slope + 8, 85);
    for (const bool slopes = dice_one_in(&t->dice, 2); slopes && end_of(&land).y > too_high;)
        add_column(&land, dice_between(&t->dice, t->width, 2 * t->width) / 2, 0, steep);
    add_landing(&land, (int32_t)larger(end_of(&land).y - too_high, 0));

    const int32_t pace = dice_one_in(&t->dice, 3) ? 8 * t->width : t->width / 2;
    drop_walker(&land, t->width);
    const int32_t level = walker_at(&land).y;
    while (!t->failure.rule && t->failure.tick < 60) {
        const collide_vec from = walker_at(&land);
        const int32_t across = dice_between(&t->dice, 1, pace);
        move_walker(&land, across, dice_between(&t->dice, 0, t->width));
        expect_of(&land, walker_at(&land).y == level, "gained height", from, across);
        expect_of(&land, walker_stands(&land), "lost the ground", from, across);
        expect_of(&land, walker_at(&land).x >= from.x, "was thrown back", from, across);
    }
}

static void a_walker_climbs_no_high_ledge_or_steep_slope(void **state)
{
    (void)state;
    hold_in_trials(run_at_an_obstacle, 600);
}

static void fall_into_a_wedge(trial *t)
{
    enum { PATIENCE = 400, STILL = 5 };
    terrain land;
    start_terrain(&land, t);
    land.tile_width = 8 * t->width;
    land.walker.response = dice_one_in(&t->dice, 2) ? COLLIDE_SLIDE : COLLIDE_WALK;
    add_column(&land, land.tile_width, 0, -dice_between(&t->dice, 5, 85));
    add_column(&land, land.tile_width, 0, dice_between(&t->dice, 5, 85));
    const int32_t fall = dice_between(&t->dice, t->width / 4, 4 * t->width);
    drop_walker(&land, land.tile_width + dice_between(&t->dice, -t->width, t->width));
    for (int still = 0; still < STILL && move_walker(&land, 0, fall);) {
        still = t->outcome.moved.count == 0 ? still + 1 : 0;
        expect_of(&land, t->failure.tick < PATIENCE, "still moves", walker_at(&land), 0);
    }
}

static void a_body_rests_in_a_wedge(void **state)
{
    (void)state;
    hold_in_trials(fall_into_a_wedge, 1000);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_walker_keeps_its_speed_and_its_ground),
        cmocka_unit_test(a_walker_climbs_no_high_ledge_or_steep_slope),
        cmocka_unit_test(a_body_rests_in_a_wedge),
    };
    return run_selected_tests(tests, COUNT_OF(tests));
}
