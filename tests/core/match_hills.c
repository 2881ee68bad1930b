/* A side view: walkers of every shape and stacks of crates, on slopes, ledges and lifts. Gravity
 * comes and goes, so that bodies fall asleep where they stand and are woken there. */
#include "tests/core/generator.h"

enum { TILE = 64, COLUMNS = 12, HALF = TILE / 2, FLOOR_Y = 2 * TILE, SPELL_TICKS = 6 };

static void add_body(generator *g, collide_body body)
{
    body.id = generator_new_id(g);
    push_or_abort(&g->members, (member){.body = body, .heading.id = body.id});
    generator_spawn(g, &body);
}

static collide_body body_at_column(generator *g, collide_kind kind, int32_t y)
{
    collide_body body = collide_body_default(0);
    body.kind = kind;
    body.pos = (collide_vec){dice_between(&g->dice, TILE, (COLUMNS - 1) * TILE), y};
    body.shape.size = (collide_vec){HALF, HALF};
    return body;
}

static void add_map(generator *g)
{
    static const collide_vec rising[] = {{0, TILE}, {TILE, HALF}, {TILE, TILE}};
    static const collide_vec falling[] = {{0, 0}, {TILE, TILE}, {0, TILE}};
    static const collide_box ledge = {{HALF, TILE - 4}, {TILE, 8}};
    static const collide_tile_shape shapes[] = {{2, .polygon = {rising, 3}},
                                                {3, .polygon = {falling, 3}},
                                                {4, COLLIDE_MINUS_Y, .boxes = {&ledge, 1}}};
    uint8_t *cells = generator_allocate(g, 2, COLUMNS);
    for (size_t i = 0; i < COLUMNS; i++) {
        cells[i] = dice_one_in(&g->dice, 2) ? (uint8_t)dice_between(&g->dice, 2, 4) : 0;
        cells[COLUMNS + i] = 1;
    }
    collide_body map = collide_body_default(0);
    map.kind = COLLIDE_WALL;
    map.pos.y = FLOOR_Y - TILE;
    map.shape = (collide_shape){.type = COLLIDE_TILES,
                                .size = {TILE, TILE},
                                .columns = COLUMNS,
                                .count = 2 * COLUMNS,
                                .cells = cells,
                                .tile_shapes = {shapes, COUNT_OF(shapes)}};
    add_body(g, map);
}

static void add_chain(generator *g)
{
    static const collide_vec points[] = {{-TILE, 0}, {0, -HALF / 2}, {TILE, 0}};
    collide_body chain = body_at_column(g, COLLIDE_WALL, TILE);
    chain.shape = (collide_shape){.type = COLLIDE_CHAIN, .count = 3, .points = points};
    chain.one_way = dice_one_in(&g->dice, 2) ? COLLIDE_MINUS_Y : COLLIDE_NO_DIRECTION;
    add_body(g, chain);
}

static void add_walker(generator *g)
{
    static const collide_vec arrow[] = {{0, -16}, {16, 16}, {0, 8}, {-16, 16}};
    collide_body walker = body_at_column(g, COLLIDE_ACTOR, HALF);
    walker.response = COLLIDE_WALK;
    walker.max_slope = dice_between(&g->dice, 20, 60);
    walker.step_height = dice_between(&g->dice, 0, 12);
    walker.nudge = dice_between(&g->dice, 0, 4);
    if (dice_one_in(&g->dice, 2))
        walker.shape.radius = dice_between(&g->dice, 4, HALF / 2);
    else if (dice_one_in(&g->dice, 2))
        walker.shape = (collide_shape){.type = COLLIDE_POLYGON, .count = 4, .points = arrow};
    add_body(g, walker);
}

static void add_stack(generator *g)
{
    const collide_kind base = dice_one_in(&g->dice, 2) ? COLLIDE_PLATFORM : COLLIDE_ACTOR;
    collide_body crate = body_at_column(g, base, TILE - HALF);
    for (uint32_t left = 2 + dice_below(&g->dice, 3); left > 0; left--) {
        add_body(g, crate);
        crate.kind = COLLIDE_ACTOR;
        crate.solid = dice_one_in(&g->dice, 4);
        crate.pos.y -= HALF;
    }
}

static void turn_body(generator *g, const member *m)
{
    collide_change *change = generator_allocate(g, 1, sizeof *change);
    *change = (collide_change){COLLIDE_FIELD_ANGLE, .body = m->body};
    change->body.angle = dice_between(&g->dice, 0, 24) * 7.5;
    generator_order(g, (order){.type = ORDER_SET, .intent.id = m->body.id, .change = change});
}

static void play_member(generator *g, member *m)
{
    if (m->body.shape.type != COLLIDE_TILES && dice_one_in(&g->dice, 100))
        turn_body(g, m);
    if (m->body.kind == COLLIDE_WALL)
        return;
    if (g->tick % SPELL_TICKS == 2) {
        const bool walks = m->body.response == COLLIDE_WALK || dice_one_in(&g->dice, 3);
        const int32_t least_fall = m->body.kind == COLLIDE_PLATFORM ? -8 : 8;
        const int32_t most = walks ? 12 * COLLIDE_FINE : 0;
        m->heading.x = dice_between(&g->dice, -most, most);
        m->heading.y = (int64_t)dice_between(&g->dice, least_fall, least_fall + 12) * COLLIDE_FINE;
        if (dice_one_in(&g->dice, 2))
            m->heading.x = m->heading.y = 0;
    }
    if (m->heading.x != 0 || m->heading.y != 0)
        generator_order(g, (order){.type = ORDER_MOVE, .intent = m->heading});
}

void generate_hills(generator *g, match_size size)
{
    g->match->settings.down = COLLIDE_PLUS_Y;
    add_map(g);
    add_chain(g);
    while (g->members.count < size.bodies)
        (dice_one_in(&g->dice, 3) ? add_stack : add_walker)(g);
    for (g->tick++; g->tick <= size.ticks; g->tick++) {
        for (size_t i = 0; i < g->members.count; i++)
            play_member(g, &g->members.items[i]);
    }
}
