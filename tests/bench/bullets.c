#include <math.h>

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
