/* This core against that of the last release, tick by tick. */
#include <dlfcn.h>
#include <time.h>

#include "tests/bench/bench.h"

const engine *load_release(bench *b, const char *path)
{
    /* Lazily, as the library also has code that only its own benchmark would call. */
    void *library = dlopen(path, RTLD_LAZY | RTLD_LOCAL);
    const engine *found = library ? dlsym(library, "core_engine") : NULL;
    if (!found)
        must(b, refuse(&b->error, COLLIDE_INVALID, "%s", dlerror()));
    return found;
}

static double thread_ms(void)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}

/* The processor's time, so that a busy machine adds little to either side. */
static double time_tick(bench *b, runner *r)
{
    scene_steer(r->scene);
    const double began_ms = thread_ms();
    must(b, r->engine->tick(r->self, r->scene, &b->error));
    const double took_ms = thread_ms() - began_ms;
    scene_observe(r->scene);
    return took_ms;
}

void row_release(bench *b, const workload *w)
{
    /* A turn's first tick refills the caches, and is not counted. */
    enum { TICKS_A_TURN = 5 };
    if (w->type > SCENE_HORDE) {
        puts("  the release cannot play it");
        return;
    }
    runner sides[2] = {{.engine = &core_engine, .workload = *w},
                       {.engine = b->release, .workload = *w}};
    samples times[2] = {0}, ratios = {0};
    for (int side = 0; side < 2; side++)
        must(b, runner_warm_up(&sides[side], &b->plan, &b->error));
    while (ratios.count < b->plan.max_ticks) {
        for (int side = 0; side < 2; side++) {
            time_tick(b, &sides[side]);
            for (int i = 0; i < TICKS_A_TURN; i++)
                sample(&times[side], time_tick(b, &sides[side]));
        }
        for (size_t i = ratios.count; i < times[0].count; i++)
            sample(&ratios, times[0].items[i] / times[1].items[i]);
    }
    for (int side = 0; side < 2; side++)
        runner_stop(&sides[side]);

    char name[64];
    snprintf(name, sizeof name, "%s core", w->name);
    const double ours_ms = finish_median(&times[0]), theirs_ms = finish_median(&times[1]);
    report_figure(b, name, finish_median(&ratios), "x the release's time", AT_MOST, 1,
                  "%.3f ms, the release %.3f ms", ours_ms, theirs_ms);
}
