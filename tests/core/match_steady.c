/* A crowd that keeps its headings, as a game's does, so that it presses on walls and on itself for
 * tick after tick. The other matches are too wild to do that often. */
#include "tests/core/generator.h"

enum { WALL_LAYER = 2, SCATTERED_TICKS = 5, SCATTERING = 6 };

typedef struct steady {
    generator *g;
    uint32_t round_in_four, resting_in_four;
    bool sizes_vary, with_bullets, turns_over;
    bool gathers; /* it begins far apart, and is then put in the arena all at once */
} steady;

static void add_walls(generator *g)
{
    int32_t tile =
        g->width * dice_between(&g->dice, 2, 8) / 4 + dice_between(&g->dice, 0, 1) * g->snap;
    uint32_t columns = (uint32_t)(2 * g->reach / tile) + 1;
    collide_body map = collide_body_default(generator_new_id(g));
    map.kind = COLLIDE_WALL;
    map.layer = WALL_LAYER;
    map.pos = (collide_vec){g->centre.x - g->reach, g->centre.y - g->reach};
    map.shape.size = (collide_vec){tile, tile};

    bool as_bodies = dice_one_in(&g->dice, 3);
    uint8_t *cells = generator_allocate(g, (size_t)columns * columns, 1);
    for (uint32_t cell = 0; cell < columns * columns; cell++) {
        if (!dice_one_in(&g->dice, 10))
            continue;
        cells[cell] = !as_bodies && !dice_one_in(&g->dice, 200);
        if (cells[cell])
            continue;
        collide_body wall = map;
        wall.id = generator_new_id(g);
        wall.pos.x += (int32_t)(cell % columns) * tile + tile / 2;
        wall.pos.y += (int32_t)(cell / columns) * tile + tile / 2;
        generator_spawn(g, &wall);
    }
    map.shape = (collide_shape){COLLIDE_TILES,
                                {tile, tile},
                                .count = columns * columns,
                                .columns = columns,
                                .cells = cells};
    if (!as_bodies)
        generator_spawn(g, &map);
}

static member new_walker(const steady *s)
{
    generator *g = s->g;
    member m = {.body = collide_body_default(generator_new_id(g))};
    collide_body *body = &m.body;
    int32_t width = s->sizes_vary ? g->width * dice_between(&g->dice, 1, 4) / 2 : g->width;
    body->pos = random_place(g);
    if (s->gathers && g->tick == 1)
        body->pos = (collide_vec){g->centre.x + (body->pos.x - g->centre.x) * SCATTERING,
                                  g->centre.y + (body->pos.y - g->centre.y) * SCATTERING};
    if (dice_below(&g->dice, 4) < s->round_in_four)
        body->shape = (collide_shape){.type = COLLIDE_CIRCLE, .radius = width / 2};
    else
        body->shape.size = (collide_vec){width, width};
    if (s->with_bullets && dice_one_in(&g->dice, 4)) {
        collide_vec a_tick = random_vec(g, 2 * g->width);
        body->kind = COLLIDE_PROJECTILE;
        body->response = COLLIDE_BOUNCE;
        body->mask = WALL_LAYER;
        body->velocity = (collide_velocity){a_tick.x * 60.1, a_tick.y * 59.9};
    }
    generator_spawn(g, body);
    return m;
}

static void steer(generator *g, member *m)
{
    if (m->heading.id != m->body.id || dice_one_in(&g->dice, 20)) {
        int64_t pace = (int64_t)g->width * COLLIDE_FINE / 8;
        int32_t shares = dice_one_in(&g->dice, 2) ? 1 : 1000;
        m->heading =
            (collide_intent){m->body.id, pace * dice_between(&g->dice, -shares, shares) / shares,
                             pace * dice_between(&g->dice, -shares, shares) / shares};
    }
    generator_order(g, (order){.type = ORDER_MOVE, .intent = m->heading});
}

static void bring_in(generator *g, const member *m)
{
    collide_change *change = generator_allocate(g, 1, sizeof *change);
    *change = (collide_change){COLLIDE_FIELD_POS, .body = m->body};
    change->body.pos = random_place(g);
    generator_order(g, (order){.type = ORDER_SET, .intent.id = m->body.id, .change = change});
}

static void add_tick(const steady *s)
{
    generator *g = s->g;
    for (size_t i = 0; i < g->members.count; i++) {
        member *m = &g->members.items[i];
        if (s->gathers && g->tick == SCATTERED_TICKS + 1) {
            bring_in(g, m);
        } else if (s->turns_over && g->tick > 1 && dice_one_in(&g->dice, 100)) {
            generator_order(g, (order){.type = ORDER_DESPAWN, .intent.id = m->body.id});
            *m = new_walker(s);
        }
        if (m->body.kind == COLLIDE_ACTOR && i % 4 >= s->resting_in_four)
            steer(g, m);
    }
}

void generate_steady_crowd(generator *g, match_size size)
{
    steady s = {.g = g};
    s.round_in_four = dice_one_in(&g->dice, 2) ? 0 : 2 * (uint32_t)dice_between(&g->dice, 1, 2);
    s.resting_in_four = dice_one_in(&g->dice, 3) ? dice_below(&g->dice, 4) : 0;
    s.sizes_vary = dice_one_in(&g->dice, 2);
    s.with_bullets = dice_one_in(&g->dice, 3);
    s.turns_over = dice_one_in(&g->dice, 3);
    s.gathers = size.variety == GATHERING_CROWD;
    add_walls(g);
    while (g->members.count < size.bodies) {
        member m = new_walker(&s);
        push_or_abort(&g->members, m);
    }
    for (; g->tick <= size.ticks; g->tick++)
        add_tick(&s);
}
