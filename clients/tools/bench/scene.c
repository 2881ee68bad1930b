#include "clients/tools/bench/scene.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define COVERED_SHARE 0.1
enum {
    WALL_ODDS = 20,
    TURN_ODDS = 60,
    BULLETS = 10000,
    MIN_MIXED_WIDTH = 4,
    MAX_MIXED_WIDTH = 256,
    HORDE_SPACING = 20,
    PLOT = 4 /* bodies are first placed on free plots this wide, so that they begin apart */
};

const workload workloads[] = {
    {"crowd-1k", SCENE_CROWD, 1000, 0, 1},
    {"crowd-10k", SCENE_CROWD, 10000, 0, 2},
    {"crowd-100k", SCENE_CROWD, 100000, 0, 3},
    {"overlap-10k", SCENE_OVERLAP, 10000, 0, 4},
    {"overlap-100k", SCENE_OVERLAP, 100000, 0, 5},
    {"bullets", SCENE_BULLETS, 1000, 0, 6},
    {"idle", SCENE_IDLE, 100000, 1000, 7},
    {"mixed", SCENE_MIXED, 10000, 0, 8},
    {"horde", SCENE_HORDE, 2000, 0, 9},
    {0},
};

const workload *workload_named(const char *name)
{
    for (const workload *w = workloads; w->name; w++)
        if (strcmp(w->name, name) == 0)
            return w;
    return NULL;
}

uint32_t workload_size(const workload *w)
{
    return w->bodies + (w->type == SCENE_BULLETS ? BULLETS : 0);
}

static uint64_t new_id(scene *s, uint64_t in_order)
{
    return s->workload.type == SCENE_MIXED ? dice_next(&s->dice) >> 1 : in_order;
}

/* The chance of a width falls with its square: each doubling has half as many bodies. */
static float mixed_width(double share)
{
    double span = 1 - (double)MIN_MIXED_WIDTH / MAX_MIXED_WIDTH;
    return (float)round(MIN_MIXED_WIDTH / (1 - share * span));
}

/* Returns the area that they cover. The largest come first, while there is room for them. */
static double shape_bodies(scene *s)
{
    double area = 0;
    uint32_t count = s->workload.bodies;
    for (uint32_t i = 0; i < count; i++) {
        scene_body *body = &s->bodies[i];
        bool mixed = s->workload.type == SCENE_MIXED;
        body->id = new_id(s, SCENE_FIRST_ID + i);
        body->width = body->height = mixed ? mixed_width(1 - (i + 0.5) / count) : SCENE_WIDTH;
        body->circle = s->workload.type == SCENE_HORDE || (mixed && i % 2);
        area += body->width * body->width * (body->circle ? M_PI / 4 : 1);
    }
    return area;
}

static void add_wall(scene *s, float x, float y, float width, float height)
{
    uint64_t id = new_id(s, scene_bullet_id(s, s->bullet_count) + s->wall_count);
    s->walls[s->wall_count++] = (scene_body){id, x, y, width, height, false};
}

static bool build_walls(scene *s)
{
    uint32_t columns = s->columns, count = columns * columns, inner = 0;
    s->cells = calloc(count, 1);
    if (!s->cells || s->workload.type == SCENE_OVERLAP || s->workload.type == SCENE_HORDE)
        return s->cells;
    for (uint32_t i = 0; i < count; i++)
        inner += s->cells[i] = dice_one_in(&s->dice, WALL_ODDS);
    if (!(s->walls = calloc(inner + 4, sizeof *s->walls)))
        return false;

    float side = (float)(columns * SCENE_TILE), half = SCENE_TILE / 2.0f;
    for (uint32_t i = 0; i < count; i++) {
        uint32_t column = i % columns, row = i / columns;
        if (column == 0 || row == 0 || column == columns - 1 || row == columns - 1)
            s->cells[i] = 1;
        else if (s->cells[i])
            add_wall(s, (float)(column * SCENE_TILE) + half, (float)(row * SCENE_TILE) + half,
                     SCENE_TILE, SCENE_TILE);
    }
    add_wall(s, half, side / 2, SCENE_TILE, side);
    add_wall(s, side - half, side / 2, SCENE_TILE, side);
    add_wall(s, side / 2, half, side, SCENE_TILE);
    add_wall(s, side / 2, side - half, side, SCENE_TILE);
    return true;
}

/* Whether a box, or the circle in it, has some area in a wall. Outside the map is wall too. */
static bool in_wall(const scene *s, double x, double y, double reach, bool circle)
{
    double side = s->columns * SCENE_TILE;
    if (!(x - reach >= 0 && y - reach >= 0 && x + reach < side && y + reach < side))
        return true;
    for (int row = (int)(y - reach) / SCENE_TILE; row <= (int)(y + reach) / SCENE_TILE; row++) {
        for (int column = (int)(x - reach) / SCENE_TILE; column <= (int)(x + reach) / SCENE_TILE;
             column++) {
            double dx = fmax(fabs(x - (column + 0.5) * SCENE_TILE) - SCENE_TILE / 2.0, 0);
            double dy = fmax(fabs(y - (row + 0.5) * SCENE_TILE) - SCENE_TILE / 2.0, 0);
            if (s->cells[row * s->columns + column] &&
                (circle ? hypot(dx, dy) : fmax(dx, dy)) <= reach)
                return true;
        }
    }
    return false;
}

static void place_clear_of_walls(scene *s, float width, float *x, float *y)
{
    do {
        *x = (float)dice_below(&s->dice, s->columns * SCENE_TILE * 16) / 16;
        *y = (float)dice_below(&s->dice, s->columns * SCENE_TILE * 16) / 16;
    } while (in_wall(s, *x, *y, width / 2, false));
}

/* Says whether all the plots under a body were free, and with `take` takes them. */
static bool visit_plots(const scene *s, uint8_t *taken, const scene_body *body, bool take)
{
    size_t across = (size_t)s->columns * SCENE_TILE / PLOT;
    float half = body->width / 2;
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

static bool scatter_bodies(scene *s)
{
    size_t across = (size_t)s->columns * SCENE_TILE / PLOT;
    uint8_t *taken = calloc(across * across / 8 + 1, 1);
    if (!taken)
        return false;
    for (uint32_t i = 0; i < s->workload.bodies; i++) {
        scene_body *body = &s->bodies[i];
        do
            place_clear_of_walls(s, body->width, &body->x, &body->y);
        while (!visit_plots(s, taken, body, false));
        visit_plots(s, taken, body, true);
    }
    free(taken);
    return true;
}

/* A loose square about the origin, near enough to be pressing by the end of the warm-up. */
static void gather_horde(scene *s)
{
    int32_t across = (int32_t)ceil(sqrt(s->workload.bodies)), half = across / 2;
    for (int32_t i = 0; i < (int32_t)s->workload.bodies; i++) {
        int32_t column = i % across - half, row = i / across - half;
        s->bodies[i].x = (float)(column * HORDE_SPACING) + (float)dice_below(&s->dice, 48) / 16;
        s->bodies[i].y = (float)(row * HORDE_SPACING) + (float)dice_below(&s->dice, 48) / 16;
    }
}

static void random_heading(scene *s, double speed, float *x, float *y)
{
    double angle = dice_fraction(&s->dice) * 2 * M_PI;
    *x = (float)(cos(angle) * speed);
    *y = (float)(sin(angle) * speed);
}

static bool populate(scene *s)
{
    s->columns = (uint32_t)round(sqrt(shape_bodies(s) / COVERED_SHARE) / SCENE_TILE) + 2;
    if (!build_walls(s))
        return false;
    if (s->workload.type == SCENE_HORDE)
        gather_horde(s);
    else if (!scatter_bodies(s))
        return false;
    for (uint32_t i = 0; i < s->moving; i++) {
        s->intents[i].id = s->bodies[i].id;
        random_heading(s, SCENE_STRIDE, &s->intents[i].dx, &s->intents[i].dy);
    }
    for (uint32_t i = 0; i < s->bullet_count; i++) {
        scene_bullet *bullet = &s->bullets[i];
        place_clear_of_walls(s, SCENE_BULLET_WIDTH, &bullet->x, &bullet->y);
        random_heading(s, SCENE_BULLET_SPEED, &bullet->velocity_x, &bullet->velocity_y);
    }
    return true;
}

scene *scene_create(const workload *w)
{
    scene *s = calloc(1, sizeof *s);
    if (!s)
        return NULL;
    s->workload = *w;
    s->dice.state = hash_mix(w->seed);
    s->moving = w->moving ? w->moving : w->bodies;
    s->bullet_count = workload_size(w) - w->bodies;
    s->bodies = calloc(w->bodies, sizeof *s->bodies);
    s->bullets = calloc(s->bullet_count + 1, sizeof *s->bullets);
    s->intents = calloc(s->moving, sizeof *s->intents);
    s->turnover = calloc(w->bodies / 100 + 1, sizeof *s->turnover);
    s->sightings = calloc(workload_size(w), sizeof *s->sightings);
    s->slots_by_id = calloc(w->bodies, sizeof *s->slots_by_id);
    if (s->bodies && s->bullets && s->intents && s->turnover && s->sightings && s->slots_by_id &&
        populate(s))
        return s;
    scene_destroy(s);
    return NULL;
}

void scene_destroy(scene *s)
{
    if (!s)
        return;
    free(s->cells);
    free(s->walls);
    free(s->bodies);
    free(s->bullets);
    free(s->intents);
    free(s->turnover);
    free(s->sightings);
    free(s->slots_by_id);
    free(s);
}

/* One body in each hundred. A newcomer has its forerunner's shape, so the cover stays the same. */
static void turn_over(scene *s)
{
    s->turnover_count = s->workload.bodies / 100;
    for (uint32_t i = 0; i < s->turnover_count; i++) {
        uint32_t slot = i * 100 + dice_below(&s->dice, 100);
        scene_body *body = &s->bodies[slot];
        s->turnover[i] = (scene_slot){slot, body->id};
        s->intents[slot].id = body->id = new_id(s, 0);
        place_clear_of_walls(s, body->width, &body->x, &body->y);
    }
}

void scene_steer(scene *s)
{
    if (s->tick++ > 0 && s->workload.type == SCENE_MIXED)
        turn_over(s);
    s->sighting_count = 0;
    for (uint32_t i = 0; i < s->moving; i++) {
        collide_packed_intent *intent = &s->intents[i];
        if (s->workload.type == SCENE_HORDE) {
            float scale =
                -SCENE_STRIDE / fmaxf(hypotf(s->bodies[i].x, s->bodies[i].y), SCENE_STRIDE);
            intent->dx = s->bodies[i].x * scale;
            intent->dy = s->bodies[i].y * scale;
        } else if (dice_one_in(&s->dice, TURN_ODDS)) {
            random_heading(s, SCENE_STRIDE, &intent->dx, &intent->dy);
        }
    }
}

static int by_id(const void *a, const void *b)
{
    uint64_t x = ((const scene_slot *)a)->id, y = ((const scene_slot *)b)->id;
    return (x > y) - (x < y);
}

static uint64_t slot_of(const scene *s, uint64_t id)
{
    if (s->workload.type != SCENE_MIXED)
        return id - SCENE_FIRST_ID;
    const scene_slot *found =
        bsearch(&(scene_slot){0, id}, s->slots_by_id, s->workload.bodies, sizeof *found, by_id);
    return found ? found->slot : UINT64_MAX;
}

void scene_observe(scene *s)
{
    uint32_t count = s->workload.bodies;
    if (s->workload.type == SCENE_MIXED) {
        for (uint32_t i = 0; i < count; i++)
            s->slots_by_id[i] = (scene_slot){i, s->bodies[i].id};
        qsort(s->slots_by_id, count, sizeof *s->slots_by_id, by_id);
    }
    for (size_t i = 0; i < s->sighting_count; i++) {
        scene_sighting seen = s->sightings[i];
        uint64_t slot = slot_of(s, seen.id);
        if (slot < count) {
            scene_body *body = &s->bodies[slot];
            float dx = seen.x - body->x, dy = seen.y - body->y;
            s->travelled += slot < s->moving ? sqrtf(dx * dx + dy * dy) : 0;
            body->x = seen.x;
            body->y = seen.y;
        } else if (slot - count < s->bullet_count) {
            s->bullets[slot - count].x = seen.x;
            s->bullets[slot - count].y = seen.y;
        }
    }
}

uint32_t scene_count_in_walls(const scene *s, double forgiven)
{
    /* What a float loses of a position in the largest scene. */
    const double rounding = 1.0 / 128;
    uint32_t count = 0;
    for (uint32_t i = 0; s->wall_count && i < s->workload.bodies; i++) {
        const scene_body *body = &s->bodies[i];
        double reach = fmax(body->width / 2 * (1 - forgiven) - rounding, 0);
        count += in_wall(s, body->x, body->y, reach, body->circle);
    }
    for (uint32_t i = 0; i < s->bullet_count; i++) {
        double reach = fmax(SCENE_BULLET_WIDTH / 2.0 * (1 - forgiven) - rounding, 0);
        count += in_wall(s, s->bullets[i].x, s->bullets[i].y, reach, false);
    }
    return count;
}

double scene_deepest_overlap(const scene *s)
{
    float min_squared = SCENE_WIDTH * SCENE_WIDTH;
    for (uint32_t i = 0; i < s->workload.bodies; i++) {
        for (uint32_t j = 0; j < i; j++) {
            float dx = s->bodies[i].x - s->bodies[j].x, dy = s->bodies[i].y - s->bodies[j].y;
            if (dx * dx + dy * dy < min_squared)
                min_squared = dx * dx + dy * dy;
        }
    }
    return 1 - sqrtf(min_squared) / SCENE_WIDTH;
}
