#include "tests/fault/script.h"

#include "proto/codec/commands.h"
#include "proto/codec/queries.h"
#include "tests/service/rig.h"

enum { UNIT = 1024, TILE = 16, SIDE = 8, ACTORS = 12, MAP_ID = 100, FIRST_SHOT_ID = 1000 };

static int32_t between(chance *dice, int32_t least, int32_t most)
{
    return least + (int32_t)chance_below(dice, (uint64_t)most - (uint64_t)least + 1);
}

static collide_vec somewhere(chance *dice)
{
    int32_t x = between(dice, 2 * TILE * UNIT, (SIDE - 2) * TILE * UNIT);
    return (collide_vec){x, between(dice, 2 * TILE * UNIT, (SIDE - 2) * TILE * UNIT)};
}

static void write_level(const wire_map *step, chance *dice)
{
    uint8_t cells[SIDE * SIDE];
    for (unsigned i = 0; i < COUNT_OF(cells); i++)
        cells[i] = i / SIDE % (SIDE - 1) == 0 || i % SIDE % (SIDE - 1) == 0;
    collide_body bodies[ACTORS + 1];
    for (unsigned i = 0; i < ACTORS; i++) {
        bodies[i] = collide_body_default(i);
        bodies[i].pos = somewhere(dice);
        bodies[i].kind = i % 4 == 3 ? COLLIDE_SENSOR : COLLIDE_ACTOR;
        bodies[i].shape = i % 2 ? (collide_shape){.size = {12 * UNIT, 9 * UNIT}}
                                : (collide_shape){COLLIDE_CIRCLE, .radius = 6 * UNIT};
    }
    bodies[ACTORS] = collide_body_default(MAP_ID);
    bodies[ACTORS].kind = COLLIDE_WALL;
    bodies[ACTORS].shape = (collide_shape){COLLIDE_TILES,
                                           {TILE * UNIT, TILE * UNIT},
                                           .count = sizeof cells,
                                           .columns = SIDE,
                                           .cells = cells};
    bodies_write(wire_key(step, "spawn"), (collide_bodies){bodies, COUNT_OF(bodies)}, UNIT);
}

static void write_moves(const wire_map *fields, chance *dice)
{
    collide_intent moves[ACTORS];
    for (unsigned i = 0; i < ACTORS; i++) {
        moves[i] = (collide_intent){.id = i, .x = between(dice, -(1 << 29), 1 << 29)};
        moves[i].y = between(dice, -(1 << 29), 1 << 29);
    }
    intents_write(wire_key(fields, "move"), (collide_intents){moves, chance_below(dice, ACTORS)},
                  UNIT);
}

/* Marks that do not compress, to fill the WAL up to its checkpoints. */
static void write_bulk(const wire_map *fields, chance *dice, unsigned marks)
{
    wire_list list = wire_begin_list(wire_key(fields, "mark"));
    for (unsigned i = 0; i < marks; i++) {
        uint64_t noise[500];
        for (size_t word = 0; word < COUNT_OF(noise); word++)
            noise[word] = chance_below(dice, UINT64_MAX);
        wire_map mark = wire_begin_map(wire_item(&list));
        wire_put_text(wire_key(&mark, "type"), "noise");
        wire_put_bin(wire_key(&mark, "data"), noise, sizeof noise);
    }
}

static script_line write_submit(chance *dice, uint64_t seq)
{
    script_line line = {0};
    wire_map submit = rig_request(&line.frame, "submit", SCRIPT_WORLD);
    wire_put_text(wire_key(&submit, "source"), SCRIPT_SOURCE);
    wire_put_uint(wire_key(&submit, "seq"), seq);
    write_moves(&submit, dice);

    collide_body shot = collide_body_default(FIRST_SHOT_ID + seq);
    shot.kind = COLLIDE_PROJECTILE;
    shot.response = one_in(dice, 2) ? COLLIDE_BOUNCE : COLLIDE_VANISH;
    shot.pos = somewhere(dice);
    shot.shape.size = (collide_vec){UNIT, UNIT};
    shot.velocity.x = between(dice, -900 * UNIT, 900 * UNIT);
    shot.ttl = (uint32_t)between(dice, 1, 20);
    shot.tag = "shot";
    bodies_write(wire_key(&submit, "spawn"), (collide_bodies){&shot, 1}, UNIT);
    return line;
}

static script_line write_step(chance *dice, uint64_t tick, unsigned marks)
{
    script_line line = {.tick = tick};
    wire_map step = rig_request(&line.frame, "step", SCRIPT_WORLD);
    wire_put_uint(wire_key(&step, "tick"), tick);
    wire_put_bool(wire_key(&step, "packed"), one_in(dice, 2));
    if (tick == 1)
        write_level(&step, dice);
    write_moves(&step, dice);
    write_bulk(&step, dice, marks);
    if (one_in(dice, 4)) {
        collide_query ray = collide_query_default(COLLIDE_RAY);
        ray.to = somewhere(dice);
        ray.at = tick > 3 ? (double)tick - 2.5 : -1;
        queries_write(wire_key(&step, "queries"), (query_list){&ray, 1}, UNIT);
    }
    return line;
}

script script_write(chance *dice)
{
    script match = {.ticks = (uint64_t)between(dice, 20, 60)};
    wire_map open = rig_request(&match.open, "open", SCRIPT_WORLD);
    if (one_in(dice, 2))
        wire_put_int(wire_key(&open, "keep_ticks"), between(dice, 6, 16));

    unsigned marks = one_in(dice, 50) ? 40 : one_in(dice, 4);
    uint64_t seq = 0;
    for (uint64_t tick = 1; tick <= match.ticks; tick++) {
        while (one_in(dice, 3))
            CHECK(array_push(&match.lines, write_submit(dice, ++seq)));
        CHECK(array_push(&match.lines, write_step(dice, tick, marks)));
    }
    return match;
}

void script_free(script *match)
{
    for (size_t i = 0; i < match->lines.count; i++)
        wire_buffer_free(&match->lines.items[i].frame);
    array_free(&match->lines);
    wire_buffer_free(&match->open);
}
