/* Two peers with no server, as in a fighting game. Each plays its own input at once, and guesses
 * that the other's is the same as before. When the real one comes and differs, it rewinds and plays
 * those ticks again. Both end on one hash, though each saw a different game on the way. */
#include <collide/world.h>

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

enum { TICKS = 600, MAX_DELAY = 8, UNIT = 1024 };

typedef struct peer {
    int self, delay; /* which player it is, and the ticks that its inputs take to reach the other */
    collide_world *world;
    collide_vec inputs[2][TICKS + 1]; /* by player and tick; the other's may be guesses */
    uint64_t known;                   /* the last tick whose input has come from the other */
    int rollbacks;
} peer;

static void must(collide_status status, const collide_error *error)
{
    if (status) {
        fprintf(stderr, "%s\n", error->message);
        exit(1);
    }
}

/* A room with two players and a ball. */
static collide_batch level(void)
{
    static const collide_box sides[] = {{{0, -105 * UNIT}, {220 * UNIT, 10 * UNIT}},
                                        {{0, 105 * UNIT}, {220 * UNIT, 10 * UNIT}},
                                        {{-105 * UNIT, 0}, {10 * UNIT, 220 * UNIT}},
                                        {{105 * UNIT, 0}, {10 * UNIT, 220 * UNIT}}};
    static collide_body bodies[4];
    for (int id = 0; id < 4; id++) {
        bodies[id] = collide_body_default((uint64_t)id);
        bodies[id].shape = (collide_shape){.type = COLLIDE_CIRCLE, .radius = 20 * UNIT};
    }
    bodies[0].pos.x = -60 * UNIT;
    bodies[1].pos.x = 60 * UNIT;
    bodies[2].response = COLLIDE_BOUNCE;
    bodies[2].velocity = (collide_velocity){90 * UNIT, 70 * UNIT};
    bodies[3].kind = COLLIDE_WALL;
    bodies[3].shape = (collide_shape){.type = COLLIDE_BOXES, .count = 4, .boxes = sides};
    return (collide_batch){.spawn = {bodies, 4}};
}

/* Stands for a joystick, which turns now and then. */
static collide_vec joystick(int player, uint64_t tick)
{
    const uint64_t turn = tick / (uint64_t)(17 + 6 * player) * 2654435761U >> 7;
    return (collide_vec){(int32_t)(turn % 5) - 2, (int32_t)(turn / 5 % 5) - 2};
}

static void play_until(peer *p, uint64_t last)
{
    const collide_batch start = level();
    for (uint64_t tick = collide_world_tick(p->world) + 1; tick <= last; tick++) {
        if (tick > p->known)
            p->inputs[!p->self][tick] = p->inputs[!p->self][p->known];
        collide_intent moves[2];
        for (int player = 0; player < 2; player++) {
            const collide_vec input = p->inputs[player][tick];
            moves[player] =
                (collide_intent){(uint64_t)player, (int64_t)input.x * UNIT * COLLIDE_FINE,
                                 (int64_t)input.y * UNIT * COLLIDE_FINE};
        }
        const collide_commands commands = {.batches = {&start, tick == 1}, .move = {moves, 2}};
        collide_error error;
        must(collide_world_step(p->world, &commands, NULL, &error), &error);
    }
}

static void receive(peer *p, uint64_t tick, collide_vec input)
{
    const collide_vec guess = p->inputs[!p->self][tick];
    p->inputs[!p->self][p->known = tick] = input;
    if (tick > collide_world_tick(p->world) || (guess.x == input.x && guess.y == input.y))
        return;
    collide_error error;
    must(collide_world_rewind(p->world, tick - 1, &error), &error);
    p->rollbacks++;
}

int main(void)
{
    static peer peers[2] = {{.self = 0, .delay = 3}, {.self = 1, .delay = 7}};
    for (peer *p = peers; p < peers + 2; p++) {
        if (!(p->world = collide_world_create(&(collide_settings){.rewind_ticks = MAX_DELAY})))
            return fputs("out of memory\n", stderr), 1;
    }

    /* The last few frames only wait for the inputs that are still on their way. */
    for (int frame = 1; frame <= TICKS + MAX_DELAY; frame++) {
        const uint64_t now = frame < TICKS ? (uint64_t)frame : TICKS;
        for (peer *p = peers; p < peers + 2; p++) {
            const peer *other = &peers[!p->self];
            const int sent = frame - other->delay;
            if (sent >= 1 && sent <= TICKS)
                receive(p, (uint64_t)sent, other->inputs[other->self][sent]);
            p->inputs[p->self][now] = joystick(p->self, now);
            play_until(p, now);
        }
    }

    const bool agree = collide_world_hash(peers[0].world) == collide_world_hash(peers[1].world);
    for (peer *p = peers; p < peers + 2; p++) {
        printf("peer %d rolled back %d times, and ends tick %" PRIu64 " on %016" PRIx64 "\n",
               p->self, p->rollbacks, collide_world_tick(p->world), collide_world_hash(p->world));
        collide_world_destroy(p->world);
    }
    return agree ? 0 : 1;
}
