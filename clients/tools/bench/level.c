/* Laying a scene out, and the ways in which its bodies are steered. */
#include "clients/tools/bench/games.h"

#include <math.h>
#include <stdlib.h>

enum {
    WALL_ODDS = 20,
    TURN_ODDS = 60,
    PLOT = 4 /* bodies are first placed on free plots this wide, so that they begin apart */
};

uint64_t level_new_id(scene *s)
{
    return scene_has_random_ids(s) ? dice_next(&s->dice) >> 1 : s->next_id++;
}

void level_add_wall(scene *s, scene_body wall)
{
    wall.id = level_new_id(s);
    s->walls[s->wall_count++] = wall;
}

collide_body_def *level_add_prop(scene *s, collide_body_def prop)
{
    prop.id = level_new_id(s);
    s->props[s->prop_count] = prop;
    return &s->props[s->prop_count++];
}

static void add_box(scene *s, float x, float y, float width, float height)
{
    level_add_wall(s, (scene_body){.x = x, .y = y, .width = width, .height = height});
}

bool level_scatter_walls(scene *s)
{
    const scene_feature *feature = s->workload.feature;
    uint32_t columns = s->columns, count = columns * columns, inner = 0;
    if (!(s->cells = calloc(count, 1)))
        return false;
    for (uint32_t i = 0; i < count; i++)
        inner += s->cells[i] = dice_one_in(&s->dice, WALL_ODDS);
    if (!(s->walls = calloc(inner + 4, sizeof *s->walls)))
        return false;

    float side = (float)(columns * SCENE_TILE), half = SCENE_TILE / 2.0f;
    for (uint32_t i = 0; i < count; i++) {
        uint32_t column = i % columns, row = i / columns;
        if (column == 0 || row == 0 || column == columns - 1 || row == columns - 1) {
            s->cells[i] = SCENE_WHOLE_TILE;
        } else if (s->cells[i]) {
            add_box(s, (float)(column * SCENE_TILE) + half, (float)(row * SCENE_TILE) + half,
                    SCENE_TILE, SCENE_TILE);
            s->walls[s->wall_count - 1].like = feature->wall;
            s->cells[i] += feature->wall || (feature->tile_shape && s->wall_count % 2);
        }
    }
    add_box(s, half, side / 2, SCENE_TILE, side);
    add_box(s, side - half, side / 2, SCENE_TILE, side);
    add_box(s, side / 2, half, side, SCENE_TILE);
    add_box(s, side / 2, side - half, side, SCENE_TILE);
    return true;
}

/* Whether a box, or the circle in it, has some area in a cell whose value is at most `max_value`.
 * Outside the map is wall too. */
static bool in_wall(const scene *s, double x, double y, double reach, bool circle,
                    uint8_t max_value)
{
    double side = s->columns * SCENE_TILE;
    if (!(x - reach >= 0 && y - reach >= 0 && x + reach < side && y + reach < side))
        return true;
    for (int row = (int)(y - reach) / SCENE_TILE; row <= (int)(y + reach) / SCENE_TILE; row++) {
        for (int column = (int)(x - reach) / SCENE_TILE; column <= (int)(x + reach) / SCENE_TILE;
             column++) {
            double dx = fmax(fabs(x - (column + 0.5) * SCENE_TILE) - SCENE_TILE / 2.0, 0);
            double dy = fmax(fabs(y - (row + 0.5) * SCENE_TILE) - SCENE_TILE / 2.0, 0);
            uint8_t value = s->cells[row * s->columns + column];
            if (value && value <= max_value && (circle ? hypot(dx, dy) : fmax(dx, dy)) <= reach)
                return true;
        }
    }
    return false;
}

void level_place_clear_of_walls(scene *s, float width, float *x, float *y)
{
    do {
        *x = (float)dice_below(&s->dice, s->columns * SCENE_TILE * 16) / 16;
        *y = (float)dice_below(&s->dice, s->columns * SCENE_TILE * 16) / 16;
    } while (in_wall(s, *x, *y, width / 2, false, UINT8_MAX));
}

/* Says whether all the plots under a body were free, and with `take` takes them. */
static bool visit_plots(const scene *s, uint8_t *taken, const scene_body *body, bool take)
{
    size_t across = (size_t)s->columns * SCENE_TILE / PLOT;
    float half = fmaxf(body->width, body->height) / 2;
    for (size_t y = (size_t)(body->y - half) / PLOT; y <= (size_t)(body->y + half) / PLOT; y++) {
        for (size_t x = (size_t)(body->x - half) / PLOT; x <= (size_t)(body->x + half) / PLOT;
             x++) {
            size_t plot = y * across + x;
            if (taken[plot / 8] >> plot % 8 & 1)
                return false;
            taken[plot / 8] |= take << plot % 8;
        }
    }
    return true;
}

bool level_scatter_bodies(scene *s)
{
    size_t across = (size_t)s->columns * SCENE_TILE / PLOT;
    uint8_t *taken = calloc(across * across / 8 + 1, 1);
    if (!taken)
        return false;
    for (uint32_t i = 0; i < s->workload.bodies; i++) {
        scene_body *body = &s->bodies[i];
        do
            level_place_clear_of_walls(s, fmaxf(body->width, body->height), &body->x, &body->y);
        while (!visit_plots(s, taken, body, false));
        visit_plots(s, taken, body, true);
    }
    free(taken);
    return true;
}

/* Of a body with a shape of its own, only the middle is tested. A platform passes through walls. */
uint32_t scene_count_in_walls(const scene *s, double forgiven)
{
    /* What a float loses of a position in the largest scene. */
    const double rounding = 1.0 / 128;
    uint32_t count = 0;
    for (uint32_t i = 0; s->wall_count && i < s->workload.bodies; i++) {
        const scene_body *body = &s->bodies[i];
        double reach = body->like ? 0 : fmax(body->width / 2 * (1 - forgiven) - rounding, 0);
        if (!body->like || body->like->kind != COLLIDE_PLATFORM)
            count += in_wall(s, body->x, body->y, reach, body->circle, SCENE_WHOLE_TILE);
    }
    for (uint32_t i = 0; i < s->bullet_count; i++) {
        double reach = fmax(SCENE_BULLET_WIDTH / 2.0 * (1 - forgiven) - rounding, 0);
        count += in_wall(s, s->bullets[i].x, s->bullets[i].y, reach, false, SCENE_WHOLE_TILE);
    }
    return count;
}

void level_random_heading(scene *s, double speed, float *x, float *y)
{
    double angle = dice_fraction(&s->dice) * 2 * M_PI;
    *x = (float)(cos(angle) * speed);
    *y = (float)(sin(angle) * speed);
}

void level_wander(scene *s, uint32_t slot)
{
    if (dice_one_in(&s->dice, TURN_ODDS))
        level_random_heading(s, SCENE_STRIDE, &s->intents[slot].dx, &s->intents[slot].dy);
}

void level_head_for(scene *s, uint32_t slot, float x, float y)
{
    float dx = x - s->bodies[slot].x, dy = y - s->bodies[slot].y;
    float scale = SCENE_STRIDE / fmaxf(hypotf(dx, dy), SCENE_STRIDE);
    s->intents[slot].dx = dx * scale;
    s->intents[slot].dy = dy * scale;
}
