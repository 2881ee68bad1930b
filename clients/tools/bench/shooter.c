/* A top-down shooter. The first bodies are the players, and the first props their weapons. */
#include "clients/tools/bench/games.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    COLUMNS = 200,
    WATER_ROWS = 60,
    PLAYERS = 16,
    RAYS = 64,
    RAY_LENGTH = 512,
    MAX_LAG_TICKS = 12,
    MUZZLE = 20, /* from a player's middle */
    SHOT_SPEED = 1200,
    SPREAD_DEGREES = 30,
    TURN_DEGREES = 3 /* a tick */
};

enum { BODY_LAYER = 1, WEAPON_LAYER = 4, WATER_LAYER = 8, SHOT_LAYER = 16 };

static const collide_body_def player = {.size = {SCENE_WIDTH, 28}, .radius = 8, .solid = true};

static bool add_water(scene *s)
{
    const uint32_t count = COLUMNS * COLUMNS, dry = (COLUMNS - WATER_ROWS) * COLUMNS;
    if (!(s->water = calloc(count, 1)))
        return false;
    memset(s->water + dry, 1, count - dry);
    level_add_prop(s, (collide_body_def){.kind = COLLIDE_SENSOR,
                                         .layer = WATER_LAYER,
                                         .size = {SCENE_TILE, SCENE_TILE},
                                         .columns = COLUMNS,
                                         .count = count,
                                         .cells = s->water});
    return true;
}

bool shooter_populate(scene *s)
{
    s->columns = COLUMNS;
    s->props = calloc(PLAYERS + 1, sizeof *s->props);
    s->shots = calloc((size_t)SCENE_SHOTS_A_TICK * SCENE_SHOT_TTL, sizeof *s->shots);
    s->queries = calloc(RAYS, sizeof *s->queries);
    if (!s->props || !s->shots || !s->queries)
        return false;
    for (uint32_t i = 0; i < s->workload.bodies; i++) {
        scene_body *body = &s->bodies[i];
        *body = (scene_body){level_new_id(s), .width = SCENE_WIDTH, .height = SCENE_WIDTH,
                             .circle = i >= PLAYERS};
        if (i >= PLAYERS)
            continue;
        body->like = &player;
        body->height = (float)player.size.y;
        level_random_heading(s, SCENE_STRIDE, &s->intents[i].dx, &s->intents[i].dy);
        level_add_prop(s, (collide_body_def){.parent = body->id,
                                             .kind = COLLIDE_SENSOR,
                                             .layer = WEAPON_LAYER,
                                             .mask = BODY_LAYER,
                                             .size = {32, 6},
                                             .offset = {24, 0},
                                             .angle = dice_below(&s->dice, 360)});
    }
    s->turned_count = PLAYERS;
    s->query_count = RAYS;
    s->shot_count = SCENE_SHOTS_A_TICK;
    return add_water(s) && level_scatter_walls(s) && level_scatter_bodies(s);
}

static void chase_nearest_player(scene *s, uint32_t slot)
{
    const scene_body *nearest = s->bodies, *own = &s->bodies[slot];
    float least = INFINITY;
    for (const scene_body *each = s->bodies; each < s->bodies + PLAYERS; each++) {
        float dx = each->x - own->x, dy = each->y - own->y;
        if (dx * dx + dy * dy < least) {
            least = dx * dx + dy * dy;
            nearest = each;
        }
    }
    level_head_for(s, slot, nearest->x, nearest->y);
}

/* Roughly the way that a player's weapon points. */
static collide_xy aim(scene *s, uint32_t shooter)
{
    double degrees = s->props[shooter].angle + (dice_fraction(&s->dice) - 0.5) * SPREAD_DEGREES;
    return (collide_xy){cos(degrees * M_PI / 180), sin(degrees * M_PI / 180)};
}

static collide_xy along(const scene_body *from, collide_xy way, double length)
{
    return (collide_xy){from->x + way.x * length, from->y + way.y * length};
}

void shooter_steer(scene *s)
{
    for (uint32_t i = 0; i < PLAYERS; i++) {
        level_wander(s, i);
        s->props[i].angle = fmod(s->props[i].angle + TURN_DEGREES, 360);
    }
    for (uint32_t i = PLAYERS; i < s->moving; i++)
        chase_nearest_player(s, i);
    for (uint32_t i = 0; i < s->shot_count; i++) {
        const collide_xy way = aim(s, i % PLAYERS);
        scene_new_shots(s)[i] =
            (collide_body_def){.id = level_new_id(s),
                               .kind = COLLIDE_PROJECTILE,
                               .response = COLLIDE_VANISH,
                               .layer = SHOT_LAYER,
                               .mask = BODY_LAYER | SCENE_WALL_LAYER,
                               .ttl = SCENE_SHOT_TTL,
                               .pos = along(&s->bodies[i % PLAYERS], way, MUZZLE),
                               .size = {SCENE_BULLET_WIDTH, SCENE_BULLET_WIDTH},
                               .velocity = {way.x * SHOT_SPEED, way.y * SHOT_SPEED}};
    }
    for (uint32_t i = 0; i < s->query_count; i++) {
        const scene_body *from = &s->bodies[i % PLAYERS];
        const collide_xy way = aim(s, i % PLAYERS);
        s->queries[i] =
            (collide_query_def){.mask = BODY_LAYER | SCENE_WALL_LAYER,
                                .pos = along(from, way, MUZZLE),
                                .to = along(from, way, RAY_LENGTH),
                                .ignore = &from->id,
                                .ignore_count = 1,
                                .at = 1 + (MAX_LAG_TICKS - 1.0) * (i % PLAYERS) / PLAYERS};
    }
}
