/* This core and daemon against those of an earlier release, tick by tick. */
#include <dlfcn.h>
#include <limits.h>
#include <time.h>

#include "clients/tools/bench/service.h"
#include "tests/bench/rooms.h"

/* The cores and the addresses that a side is first given can sway a whole match by several parts in
 * a hundred, so each side is started afresh a number of times. Going first sways it too, so each
 * does that in half of the matches. */
enum { MATCHES = 10, ROOMS_MATCHES = 6, TICKS_A_TURN = 5 };

static const char *released(const bench *b, const char *name, char path[PATH_MAX])
{
    snprintf(path, PATH_MAX, "%s/%s", b->release, name);
    return path;
}

static const engine *load_core(bench *b)
{
    char path[PATH_MAX];
    /* Lazily, as the library also has code that only its own benchmark would call. */
    void *library = dlopen(released(b, "engine.so", path), RTLD_LAZY | RTLD_LOCAL);
    const engine *found = library ? dlsym(library, "core_engine") : NULL;
    if (!found)
        must(b, refuse(&b->error, COLLIDE_INVALID, "%s", dlerror()));
    return found;
}

/* A core is timed by the processor's time, so that a busy machine adds little to either side. */
static double now_ms(const runner *r)
{
    if (r->engine == &service_engine)
        return stopwatch_ms();
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}

static double time_tick(bench *b, runner *r)
{
    scene_steer(r->scene);
    const double began_ms = now_ms(r);
    must(b, r->engine->tick(r->self, r->scene, &b->error));
    const double took_ms = now_ms(r) - began_ms;
    scene_observe(r->scene);
    return took_ms;
}

/* The same ticks on each side. */
typedef struct timings {
    samples ours, theirs;
} timings;

static void report(bench *b, const char *row, const char *engine_name, timings *t)
{
    samples ratios = {0};
    for (size_t i = 0; i < t->ours.count; i++)
        sample(&ratios, t->ours.items[i] / t->theirs.items[i]);
    char name[64];
    snprintf(name, sizeof name, "%s %s", row, engine_name);
    const double ours_ms = finish_median(&t->ours), theirs_ms = finish_median(&t->theirs);
    report_figure(b, name, finish_median(&ratios), "x the release's time", AT_MOST, 1,
                  "%.3f ms, the release %.3f ms", ours_ms, theirs_ms);
}

/* A turn's first tick is not counted. It refills the caches, beside the other's maintenance. */
static void take_turn(bench *b, runner *r, samples *times)
{
    time_tick(b, r);
    for (int i = 0; i < TICKS_A_TURN; i++)
        sample(times, time_tick(b, r));
}

static void play_match(bench *b, runner first, samples *of_first, runner second, samples *of_second)
{
    must(b, runner_warm_up(&first, &b->plan, &b->error));
    must(b, runner_warm_up(&second, &b->plan, &b->error));
    for (uint32_t ticks = 0; ticks < b->plan.max_ticks; ticks += TICKS_A_TURN) {
        take_turn(b, &first, of_first);
        take_turn(b, &second, of_second);
    }
    runner_stop(&first);
    runner_stop(&second);
}

static void compare(bench *b, runner ours, runner theirs)
{
    timings t = {0};
    for (int i = 0; i < MATCHES; i += 2) {
        play_match(b, ours, &t.ours, theirs, &t.theirs);
        play_match(b, theirs, &t.theirs, ours, &t.ours);
    }
    report(b, ours.workload.name, ours.engine->name, &t);
}

void row_release(bench *b, const workload *w)
{
    if (w->type > SCENE_HORDE) {
        puts("  the release cannot play it");
        return;
    }
    if (is_chosen(b, &core_engine))
        compare(b, (runner){.engine = &core_engine, .workload = *w},
                (runner){.engine = load_core(b), .workload = *w});

    char path[PATH_MAX];
    const collide_daemon_options options = {.program = released(b, "collided", path)};
    if (is_chosen(b, &service_engine))
        compare(b, (runner){.engine = &service_engine, .workload = *w},
                (runner){.engine = &service_engine, .options = &options, .workload = *w});
}

static void take_rooms_turn(bench *b, house *h, samples *times)
{
    step_house(b, h, 1 + TICKS_A_TURN);
    for (size_t i = h->tick_ms.count - TICKS_A_TURN; i < h->tick_ms.count; i++)
        sample(times, h->tick_ms.items[i]);
}

static void play_rooms(bench *b, const cpu_set_t *allowed, house first, samples *of_first,
                       house second, samples *of_second)
{
    open_house(b, &first, allowed, 2);
    open_house(b, &second, allowed, 2);
    for (uint32_t ticks = 0; ticks < b->plan.max_ticks; ticks += TICKS_A_TURN) {
        take_rooms_turn(b, &first, of_first);
        take_rooms_turn(b, &second, of_second);
    }
    close_house(b, &first);
    close_house(b, &second);
}

void row_release_rooms(bench *b)
{
    cpu_set_t allowed;
    CHECK(sched_getaffinity(0, sizeof allowed, &allowed) == 0);
    timings t = {0};
    char path[PATH_MAX];
    const house ours = {0}, theirs = {.program = released(b, "collided", path)};
    for (int i = 0; i < ROOMS_MATCHES; i += 2) {
        play_rooms(b, &allowed, ours, &t.ours, theirs, &t.theirs);
        play_rooms(b, &allowed, theirs, &t.theirs, ours, &t.ours);
    }
    CHECK(sched_setaffinity(0, sizeof allowed, &allowed) == 0);
    report(b, "rooms", service_engine.name, &t);
}
