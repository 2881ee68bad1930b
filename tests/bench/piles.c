/* What it costs to put many actors down on each other, and whether walls make that worse. */
#include <collide/world.h>
#include <math.h>

#include "tests/bench/bench.h"

enum { UNIT = SCENE_PRECISION, TILE = 16 * UNIT, WIDTH = 10 * UNIT, COLUMNS = 200, TICKS = 10 };
enum { USUAL_ACTORS = 1000, LARGER = 10, PILLARS_IN_100 = 4, SEED = 5 };

typedef struct pile {
    uint32_t actors;
    double density; /* their area over that of the square that they are put in; 0 for one spot */
    bool has_walls;
} pile;

static collide_body *make_bodies(pile p, uint8_t *cells)
{
    dice d = {SEED};
    collide_body *bodies = calloc(p.actors + 1, sizeof *bodies);
    CHECK(bodies);
    const int32_t centre = COLUMNS / 2 * TILE + TILE / 2;
    const int32_t scatter = p.density > 0 ? (int32_t)(WIDTH * sqrt(p.actors / p.density) / 2) : 0;
    for (uint32_t i = 0; i < p.actors; i++) {
        bodies[i] = collide_body_default(i);
        bodies[i].pos.x = centre + dice_between(&d, -scatter, scatter);
        bodies[i].pos.y = centre + dice_between(&d, -scatter, scatter);
        bodies[i].shape.size = (collide_vec){WIDTH, WIDTH};
    }
    for (int i = 0; i < COLUMNS * COLUMNS; i++)
        cells[i] = p.has_walls && dice_between(&d, 0, 99) < PILLARS_IN_100;
    cells[COLUMNS / 2 * COLUMNS + COLUMNS / 2] = 0;
    collide_body *map = &bodies[p.actors];
    *map = collide_body_default(p.actors);
    map->kind = COLLIDE_WALL;
    map->shape = (collide_shape){.type = COLLIDE_TILES,
                                 .size = {TILE, TILE},
                                 .columns = COLUMNS,
                                 .count = COLUMNS * COLUMNS,
                                 .cells = cells};
    return bodies;
}

/* The median, over a few new worlds, of the slowest of the first ticks. */
static double slowest_tick_ms(bench *b, pile p)
{
    static uint8_t cells[COLUMNS * COLUMNS];
    collide_body *bodies = make_bodies(p, cells);
    const collide_batch spawn = {.spawn = {bodies, p.actors + 1}};
    samples slowest = {0};
    for (int round = 0; round < (b->quick ? 1 : 5); round++) {
        collide_world *world = collide_world_create(NULL);
        CHECK(world);
        double most_ms = 0;
        for (int tick = 0; tick < TICKS; tick++) {
            const collide_commands commands = {.batches = {&spawn, tick == 0}};
            const double began_ms = stopwatch_ms();
            must(b, collide_world_step(world, &commands, NULL, &b->error));
            most_ms = fmax(most_ms, stopwatch_ms() - began_ms);
        }
        sample(&slowest, most_ms);
        collide_world_destroy(world);
    }
    free(bodies);
    return finish_median(&slowest);
}

static double measure_walls(bench *b, const char *name, const char *where, double density)
{
    const double open_ms = slowest_tick_ms(b, (pile){USUAL_ACTORS, density, false});
    const double walled_ms = slowest_tick_ms(b, (pile){USUAL_ACTORS, density, true});
    report_figure(b, name, walled_ms / open_ms, "x the time with no walls", AT_MOST, 2,
                  "the slowest tick after %d actors are put %s: %.1f ms, with no walls %.1f ms",
                  USUAL_ACTORS, where, walled_ms, open_ms);
    return walled_ms;
}

void row_piles(bench *b)
{
    measure_walls(b, "a heap among walls", "on one spot", 0);
    const double usual_ms = measure_walls(b, "a pile among walls", "in half the room they need", 2);
    const double larger_ms = slowest_tick_ms(b, (pile){LARGER * USUAL_ACTORS, 2, true});
    report_figure(b, "growth of that pile", larger_ms / LARGER / usual_ms,
                  "x the time a body at the usual size", AT_MOST, 2,
                  "%.1f ms with ten times as many", larger_ms);
}
