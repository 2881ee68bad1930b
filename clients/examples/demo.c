/* The game server of `make demo`: a hero crosses a small dungeon, and the daemon is killed on the
 * way. The game sends intents, learns positions from each step, and acts on a subscriber's events.
 *
 *     demo DATA-FOLDER
 */
#include <collide/client.h>

#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { COLUMNS = 30, ROWS = 9, TILE = 16, SPEED = 4, KILL_AFTER_TICK = 88 };
enum { WALLS = 1, HERO, DOOR, KEY, POOL, SLIME, CHEST, BODIES };

static const char level[ROWS][COLUMNS + 1] = {
    "##############################", "#       #                    #",
    "# @     #            #####   #", "#       #    ~~~         #   #",
    "#       D    ~~~   s     #   #", "#       #    ~~~         #   #",
    "#  k    #                  $ #", "#       #                    #",
    "##############################",
};

static const struct {
    char symbol;
    collide_body_def body;
} things[] = {
    {'@', {.id = HERO, .tag = "hero", .size = {12, 12}, .mass = 3}},
    {'D', {.id = DOOR, .tag = "door", .kind = COLLIDE_WALL, .size = {TILE, TILE}}},
    {'k', {.id = KEY, .tag = "key", .kind = COLLIDE_SENSOR, .radius = 5}},
    {'s', {.id = SLIME, .tag = "slime", .radius = 7}},
    {'$', {.id = CHEST, .tag = "chest", .kind = COLLIDE_WALL, .size = {14, 14}}},
};

static const char *const names[BODIES] = {"",    "walls", "hero",  "door",
                                          "key", "pool",  "slime", "chest"};

/* The player's thumb: a direction, held for some ticks. */
static const struct {
    int dx, dy, ticks;
} inputs[] = {{1, 1, 8},  {1, 0, 16}, {-1, 1, 8}, {-1, 0, 10}, {0, 0, 4}, {1, -1, 8},
              {1, 0, 68}, {0, 0, 12}, {0, 1, 8},  {1, 0, 26},  {0, 0, 12}};

typedef struct game {
    collide_client *client;
    collide_remote *world;
    collide_subscriber *events;
    char picture[ROWS][COLUMNS + 1];
} game;

static collide_error error;

static void must(collide_status status)
{
    if (status != COLLIDE_OK) {
        fprintf(stderr, "demo: %s\n", error.message);
        exit(EXIT_FAILURE);
    }
}

static collide_xy centre_of(int column, int row)
{
    return (collide_xy){(column + 0.5) * TILE, (row + 0.5) * TILE};
}

static void spawn_level(collide_remote *world)
{
    uint8_t walls[ROWS * COLUMNS], water[ROWS * COLUMNS];
    for (int row = 0; row < ROWS; row++) {
        for (int column = 0; column < COLUMNS; column++) {
            walls[row * COLUMNS + column] = level[row][column] == '#';
            water[row * COLUMNS + column] = level[row][column] == '~';
            for (size_t i = 0; i < sizeof things / sizeof *things; i++) {
                collide_body_def body = things[i].body;
                body.pos = centre_of(column, row);
                if (things[i].symbol == level[row][column])
                    collide_spawn(world, &body);
            }
        }
    }
    collide_body_def map = {.id = WALLS,
                            .tag = "walls",
                            .kind = COLLIDE_WALL,
                            .size = {TILE, TILE},
                            .cells = walls,
                            .count = ROWS * COLUMNS,
                            .columns = COLUMNS};
    collide_spawn(world, &map);
    map.id = POOL, map.tag = "pool", map.kind = COLLIDE_SENSOR, map.cells = water;
    collide_spawn(world, &map);
}

static void hero_touches(const collide_touch *touch, void *world)
{
    if (touch->other == KEY) {
        collide_despawn(world, KEY);
        collide_despawn(world, DOOR);
        collide_mark(world, "unlocked", "{\"door\": 3}");
    } else if (touch->other == CHEST) {
        collide_mark(world, "treasure", "{\"gold\": 250}");
    }
}

static void print_event(const collide_event *event)
{
    static const char *const reasons[] = {"apart", "despawned", "filtered"};
    const char *a = names[event->a], *b = names[event->b];
    if (event->type == COLLIDE_EVENT_BEGIN)
        printf("%6" PRIu64 "  begin     %s and %s, normal %.2g,%.2g\n", event->tick, a, b,
               event->normal.x, event->normal.y);
    else if (event->type == COLLIDE_EVENT_CONTINUE && event->tick == event->since + 1)
        printf("%6" PRIu64 "  continue  %s and %s, and so on every tick\n", event->tick, a, b);
    else if (event->type == COLLIDE_EVENT_END)
        printf("%6" PRIu64 "  end       %s and %s, %s\n", event->tick, a, b,
               reasons[event->reason]);
    else if (event->type == COLLIDE_EVENT_MARK)
        printf("%6" PRIu64 "  mark      %s %s\n", event->tick, event->mark, event->json);
}

static void play_tick(game *g, int dx, int dy)
{
    const collide_tick *tick;
    collide_move(g->world, HERO, (float)(dx * SPEED), (float)(dy * SPEED));
    must(collide_step(g->world, NULL, &tick, &error));
    for (size_t i = 0; i < tick->moved.count; i++) {
        collide_position at = collide_moved_at(tick, i);
        char *cell = &g->picture[(int)at.y / TILE][(int)at.x / TILE];
        if (at.id == HERO && *cell == ' ')
            *cell = '.';
    }
    /* A real game would not wait. This one does, so that every run is the same match. */
    while (collide_subscriber_tick(g->events) < tick->tick) {
        collide_events events;
        must(collide_drain(g->events, -1, &events, &error));
        for (size_t i = 0; i < events.count; i++)
            print_event(&events.items[i]);
    }
    fflush(stdout);
    nanosleep(&(struct timespec){.tv_nsec = 1000000000 / 60}, NULL);
}

static void kill_daemon_and_play_on(game *g, int dx, int dy)
{
    int victim = collide_daemon_pid(g->client);
    printf("\n        kill -9 %d, the daemon\n", victim);
    kill(victim, SIGKILL);
    play_tick(g, dx, dy);
    printf("        daemon %d made tick %" PRIu64 ", with every contact still open\n\n",
           collide_daemon_pid(g->client), collide_last_tick(g->world));
}

static void ask_the_history(const game *g)
{
    collide_events events;
    uint64_t pair = collide_pair_hash(HERO, POOL);
    must(collide_read_events(g->world, &(collide_range){.pair = &pair}, &events, &error));
    puts("\nWhen was the hero in the pool? The log's ticks say:");
    for (size_t i = 0; i < events.count; i++)
        if (events.items[i].type == COLLIDE_EVENT_END)
            printf("  from tick %" PRIu64 " until tick %" PRIu64 "\n", events.items[i].since,
                   events.items[i].tick);
}

int main(int count, char **arguments)
{
    if (count != 2) {
        fputs("Usage: demo DATA-FOLDER\n", stderr);
        return 2;
    }
    game g;
    memcpy(g.picture, level, sizeof level);
    must(collide_start(&(collide_daemon_options){.data = arguments[1]}, &g.client, &error));
    must(collide_open(g.client, "dungeon", NULL, &g.world, &error));
    must(collide_subscribe(g.client, "dungeon", NULL, &g.events, &error));
    must(collide_on(g.events, HERO,
                    &(collide_handlers){.on_begin = hero_touches, .context = g.world}, &error));
    spawn_level(g.world);

    printf("A private collided is listening at %s\nA subscriber hears:\n\n  tick\n",
           collide_endpoint(g.client));
    for (size_t i = 0; i < sizeof inputs / sizeof *inputs; i++) {
        for (int held = 0; held < inputs[i].ticks; held++) {
            bool now = collide_last_tick(g.world) == KILL_AFTER_TICK;
            (now ? kill_daemon_and_play_on : play_tick)(&g, inputs[i].dx, inputs[i].dy);
        }
    }
    puts("\nThe way that the hero went:\n");
    for (int row = 0; row < ROWS; row++)
        printf("  %s\n", g.picture[row]);
    ask_the_history(&g);
    collide_disconnect(g.client);
    return 0;
}
