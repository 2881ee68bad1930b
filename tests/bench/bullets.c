/* What the peers lack, and a game would write for either. */
#include <math.h>
#include <string.h>

#include "tests/bench/engines.h"

enum { MOST_BOUNCES = 8 };

/* Keeps a bullet's next ray from starting inside the wall that it left. */
#define CLEARANCE 0.01f

void peer_fly_bullets(scene *s, peer_cast *cast, void *self)
{
    for (uint32_t i = 0; i < s->bullet_count; i++) {
        scene_bullet *b = &s->bullets[i];
        float at[2] = {b->x, b->y}, left_s = 1.0f / SCENE_TICK_RATE;
        for (int bounce = 0; bounce < MOST_BOUNCES && left_s > 1e-6f; bounce++) {
            float to[2] = {at[0] + b->velocity_x * left_s, at[1] + b->velocity_y * left_s};
            float normal[2] = {0, 0}, share = fminf(cast(self, at, to, normal), 1);
            at[0] += (to[0] - at[0]) * share + normal[0] * CLEARANCE;
            at[1] += (to[1] - at[1]) * share + normal[1] * CLEARANCE;
            left_s *= 1 - share;
            float into = b->velocity_x * normal[0] + b->velocity_y * normal[1];
            b->velocity_x -= 2 * into * normal[0];
            b->velocity_y -= 2 * into * normal[1];
            s->begins += share < 1;
            s->ends += share < 1;
        }
        scene_see(s, scene_bullet_id(s, i), at[0], at[1]);
    }
}

void peer_shoot(scene *s, peer_cast *cast, void *self)
{
    float normal[2];
    for (uint32_t i = 0; i < s->shot_count * SCENE_SHOT_TTL; i++) {
        collide_body_def *shot = &s->shots[i];
        if (shot->ttl == 0)
            continue;
        const float at[2] = {(float)shot->pos.x, (float)shot->pos.y};
        shot->pos.x += shot->velocity.x / SCENE_TICK_RATE;
        shot->pos.y += shot->velocity.y / SCENE_TICK_RATE;
        const float to[2] = {(float)shot->pos.x, (float)shot->pos.y};
        const bool has_hit = cast(self, at, to, normal) <= 1;
        shot->ttl = has_hit ? 0 : shot->ttl - 1;
        s->begins += has_hit;
        s->ends += has_hit;
        scene_see(s, shot->id, to[0], to[1]);
    }
    for (const collide_query_def *ray = s->queries; ray < s->queries + s->query_count; ray++)
        s->results += cast(self, (float[]){(float)ray->pos.x, (float)ray->pos.y},
                           (float[]){(float)ray->to.x, (float)ray->to.y}, normal) <= 1;
}

float peer_speed_y(const scene *s, uint32_t slot, float speed_y)
{
    const float gravity = 0.5F, asked = s->intents[slot].dy;
    return s->down && s->bodies[slot].like->kind == COLLIDE_ACTOR ? fminf(speed_y + gravity, asked)
                                                                  : asked;
}

/* The water fills whole rows, from its first to the last of the map. */
static collide_body_def water_as_box(collide_body_def water)
{
    const uint8_t *first = memchr(water.cells, 1, water.count);
    const size_t dry_rows = (size_t)(first - water.cells) / water.columns;
    const double side = water.columns * SCENE_TILE, top = (double)dry_rows * SCENE_TILE;
    water.cells = NULL;
    water.pos = (collide_xy){side / 2, (top + side) / 2};
    water.size = (collide_xy){side, side - top};
    return water;
}

void peer_list_scenery(const scene *s, void (*add)(void *self, const collide_body_def *body),
                       void *self)
{
    for (uint32_t i = s->turned_count; i < s->prop_count; i++) {
        const collide_body_def prop = s->props[i].cells ? water_as_box(s->props[i]) : s->props[i];
        add(self, &prop);
    }
    for (uint32_t cell = 0; s->tile_shape_count > 0 && cell < s->columns * s->columns; cell++) {
        if (s->cells[cell] <= SCENE_WHOLE_TILE)
            continue;
        const collide_tile_shape_def *tile = &s->tile_shapes[s->cells[cell] - SCENE_WHOLE_TILE - 1];
        const uint32_t column = cell % s->columns, row = cell / s->columns;
        add(self, &(collide_body_def){.kind = COLLIDE_WALL,
                                      .pos = {column * SCENE_TILE, row * SCENE_TILE},
                                      .polygon = tile->polygon,
                                      .count = tile->count});
    }
}
