/* A platformer, with y growing downward. The level is a square of lots, each with two walkers and
 * one thing in their way. The walkers are the first bodies. */
#include "clients/tools/bench/games.h"
#include "proto/base/error.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    LOT_TILES = 8,
    LOT = LOT_TILES * SCENE_TILE,
    WALKERS_A_LOT = 2,
    CRATES_A_STACK = 3,
    FALL = 4, /* units a tick */
    LIFT_RISE = 40,
    LIFT_PAUSE_TICKS = 60,
    TURN_ODDS = 240
};

enum { RISING_TILE = SCENE_WHOLE_TILE + 1, FALLING_TILE };

typedef enum lot_type { HILL, MOUND, STACK, LIFT } lot_type;

static const lot_type lot_types[10] = {HILL,  MOUND, STACK, HILL,  LIFT,
                                       MOUND, HILL,  STACK, MOUND, HILL};
enum { BODIES_IN_TEN_LOTS = 10 * WALKERS_A_LOT + 2 * CRATES_A_STACK + 1 };

static const collide_xy rising[] = {{0, SCENE_TILE}, {SCENE_TILE, 0}, {SCENE_TILE, SCENE_TILE}};
static const collide_xy falling[] = {{0, 0}, {SCENE_TILE, SCENE_TILE}, {0, SCENE_TILE}};
static const collide_tile_shape_def slopes[] = {{rising, .count = 3, .value = RISING_TILE},
                                                {falling, .count = 3, .value = FALLING_TILE}};
static const collide_xy mound_corners[] = {{-96, 0}, {-48, -28}, {0, -40}, {56, -30}, {96, 0}};

static const collide_body_def mound = {.polygon = mound_corners, .count = 5};
static const collide_body_def crate = {.size = {24, 24}};
static const collide_body_def lift = {.kind = COLLIDE_PLATFORM, .size = {64, 48}};
static const collide_body_def walkers[WALKERS_A_LOT] = {
    {.response = COLLIDE_WALK, .size = {SCENE_WIDTH, 28}, .step_height = 4},
    {.response = COLLIDE_WALK, .size = {SCENE_WIDTH, 28}, .step_height = 4, .radius = 8}};

static uint32_t lot_count(const scene *s)
{
    return s->workload.bodies / BODIES_IN_TEN_LOTS * 10;
}

static void place(scene *s, uint32_t slot, const collide_body_def *like, float x, float bottom)
{
    const float height = (float)like->size.y;
    s->bodies[slot] = (scene_body){SCENE_FIRST_ID + slot, x,      bottom - height / 2,
                                   (float)like->size.x,   height, .like = like};
    s->intents[slot].dy = FALL;
}

static void fill_tiles(scene *s, uint32_t column, uint32_t row, uint32_t wide, uint32_t high)
{
    for (uint32_t down = 0; down < high; down++)
        memset(s->cells + (size_t)(row + down) * s->columns + column, SCENE_WHOLE_TILE, wide);
    const float width = (float)(wide * SCENE_TILE), height = (float)(high * SCENE_TILE);
    level_add_wall(s, (scene_body){.x = (float)(column * SCENE_TILE) + width / 2,
                                   .y = (float)(row * SCENE_TILE) + height / 2,
                                   .width = width,
                                   .height = height});
}

/* Two tiles high, and as wide as a lot but for a tile at each end. */
static void raise_hill(scene *s, uint32_t column, uint32_t floor_row)
{
    for (uint32_t up = 1; up <= 2; up++) {
        uint8_t *row = s->cells + (size_t)(floor_row - up) * s->columns + column;
        row[up] = RISING_TILE;
        row[LOT_TILES - 1 - up] = FALLING_TILE;
        fill_tiles(s, column + up + 1, floor_row - up, LOT_TILES - 2 * up - 2, 1);
    }
}

bool hills_populate(scene *s)
{
    const uint32_t lots = lot_count(s), across = (uint32_t)ceil(sqrt(lots));
    CHECK(across > 0);
    s->next_id += s->workload.bodies;
    s->down = COLLIDE_PLUS_Y;
    s->columns = across * LOT_TILES + 2;
    s->tile_shapes = slopes;
    s->tile_shape_count = 2;
    s->cells = calloc(s->columns, s->columns);
    s->walls = calloc(2 * lots + across + 2, sizeof *s->walls);
    s->props = calloc(lots, sizeof *s->props);
    if (!s->cells || !s->walls || !s->props)
        return false;
    fill_tiles(s, 0, 0, 1, s->columns);
    fill_tiles(s, s->columns - 1, 0, 1, s->columns);
    for (uint32_t storey = 1; storey <= across; storey++)
        fill_tiles(s, 1, storey * LOT_TILES, s->columns - 2, 1);

    uint32_t slot = lots * WALKERS_A_LOT;
    for (uint32_t lot = 0; lot < lots; lot++) {
        const uint32_t column = 1 + lot % across * LOT_TILES, row = (lot / across + 1) * LOT_TILES;
        const float middle = (float)(column * SCENE_TILE) + LOT / 2.0f;
        const float floor_y = (float)(row * SCENE_TILE);
        for (uint32_t i = 0; i < WALKERS_A_LOT; i++) {
            const uint32_t walker = lot * WALKERS_A_LOT + i;
            const float side = i == 0 ? -1 : 1;
            place(s, walker, &walkers[i], middle + side * (float)dice_between(&s->dice, 48, 112),
                  floor_y - 2 * SCENE_TILE);
            s->intents[walker].dx = dice_one_in(&s->dice, 2) ? SCENE_STRIDE : -SCENE_STRIDE;
        }
        const lot_type type = lot_types[lot % 10];
        if (type == HILL) {
            raise_hill(s, column, row);
        } else if (type == MOUND) {
            collide_body_def *prop = level_add_prop(s, mound);
            prop->kind = COLLIDE_WALL;
            prop->pos = (collide_xy){middle, floor_y};
        } else if (type == LIFT) {
            place(s, slot++, &lift, middle, floor_y + (float)lift.size.y);
        }
        for (int i = 0; type == STACK && i < CRATES_A_STACK; i++)
            place(s, slot++, &crate, middle, floor_y - (float)(i * crate.size.y));
    }
    return true;
}

/* It rests level with the floor, rises, and comes down again. */
static float lift_move(uint32_t tick)
{
    const uint32_t phase = tick % (2 * LIFT_RISE + LIFT_PAUSE_TICKS);
    return phase < LIFT_PAUSE_TICKS ? 0.0F : phase < LIFT_PAUSE_TICKS + LIFT_RISE ? -1.0F : 1.0F;
}

/* A walker turns round now and then, and sooner if something has slowed it. */
void hills_steer(scene *s)
{
    const uint32_t walker_count = lot_count(s) * WALKERS_A_LOT;
    for (uint32_t i = 0; i < walker_count; i++) {
        const bool is_slowed = s->bodies[i].moved_x * s->intents[i].dx < SCENE_STRIDE;
        if (dice_one_in(&s->dice, is_slowed ? TURN_ODDS / 30 : TURN_ODDS))
            s->intents[i].dx = -s->intents[i].dx;
        s->bodies[i].moved_x = 0;
    }
    for (uint32_t i = walker_count; i < s->moving; i++) {
        if (s->bodies[i].like == &lift)
            s->intents[i].dy = lift_move(s->tick + i % LIFT_PAUSE_TICKS - 1);
    }
}
