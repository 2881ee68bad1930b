#include "tests/bench/rooms.h"

#include "clients/tools/bench/service.h"

enum { TURNS = 10 };

static void keep_to(const cpu_set_t *cores)
{
    CHECK(sched_setaffinity(0, sizeof *cores, cores) == 0);
}

void step_house(bench *b, house *h, uint32_t ticks)
{
    keep_to(&h->cores);
    for (uint32_t tick = 0; tick < ticks; tick++) {
        for (int i = 0; i < ROOMS; i++)
            scene_steer(h->scenes[i]);
        double began_ms = stopwatch_ms();
        for (int i = 0; i < ROOMS; i++)
            must(b, service_send(h->worlds[i], h->scenes[i], &b->error));
        for (int i = 0; i < ROOMS; i++)
            must(b, service_receive(h->worlds[i], h->scenes[i], &b->error));
        sample(&h->tick_ms, stopwatch_ms() - began_ms);
        for (int i = 0; i < ROOMS; i++)
            scene_observe(h->scenes[i]);
    }
}

/* The daemon and the client's threads inherit the cores that this thread may use. */
void open_house(bench *b, house *h, const cpu_set_t *allowed, int cores)
{
    CPU_ZERO(&h->cores);
    for (int cpu = 0; cpu < CPU_SETSIZE && CPU_COUNT(&h->cores) < cores; cpu++)
        if (CPU_ISSET(cpu, allowed))
            CPU_SET(cpu, &h->cores);
    keep_to(&h->cores);
    const char *const flags[] = {"--threads", cores == 1 ? "1" : "2", NULL};
    const collide_daemon_options options = {.program = h->program, .arguments = flags};
    must(b, collide_start(&options, &h->client, &b->error));
    for (int i = 0; i < ROOMS; i++) {
        char name[24];
        snprintf(name, sizeof name, "room-%d", i);
        h->scenes[i] = scene_create(
            &(workload){"rooms", SCENE_CROWD, ROOM_BODIES, 0, 100 + (uint64_t)i, NULL});
        CHECK(h->scenes[i]);
        must(b, service_open(h->client, name, h->scenes[i], &h->worlds[i], &b->error));
    }
    step_house(b, h, b->quick ? WARM_UP_TICKS / 4 : WARM_UP_TICKS);
    h->tick_ms.count = 0;
}

double close_house(bench *b, house *h)
{
    for (int i = 0; i < ROOMS; i++) {
        const scene *s = h->scenes[i];
        if (s->travelled < (double)s->tick * ROOM_BODIES || !s->begins ||
            scene_count_in_walls(s, 0))
            must(b, refuse(&b->error, COLLIDE_INVALID, "room %d did not do its work", i));
        scene_destroy(h->scenes[i]);
    }
    collide_disconnect(h->client);
    return finish_median(&h->tick_ms);
}

void row_rooms(bench *b)
{
    cpu_set_t allowed;
    CHECK(sched_getaffinity(0, sizeof allowed, &allowed) == 0);
    house one = {0}, two = {0};
    open_house(b, &one, &allowed, 1);
    open_house(b, &two, &allowed, 2);
    for (int turn = 0; turn < TURNS; turn++) {
        step_house(b, &one, b->quick ? 5 : 30);
        step_house(b, &two, b->quick ? 5 : 30);
    }
    keep_to(&allowed);
    double one_ms = close_house(b, &one), two_ms = close_house(b, &two);
    report_figure(b, "rooms rate", 1000 / two_ms, "ticks a second", AT_LEAST, SCENE_TICK_RATE,
                  "%.2f ms for all %d", two_ms, ROOMS);
    report_figure(b, "rooms on two cores", one_ms / two_ms, "x the speed on one", AT_LEAST, 1.6,
                  "%.2f ms, one core %.2f ms", two_ms, one_ms);
}
