/* What a player's machine pays to predict: going back, and running in WebAssembly. */
#include <collide/world.h>

#include "tests/bench/bench.h"
#include "tests/bench/wasm/crowd.h"

enum { TICKS_REWOUND = 8 };

static void play(bench *b, runner *r, int ticks)
{
    for (int i = 0; i < ticks; i++)
        must(b, runner_tick(r, &b->error));
}

/* The game cannot go back, so after each rewind a twin brings the world up to date again. */
static void measure_going_back(bench *b, const char *name)
{
    static const collide_settings settings = {.rewind_ticks = TICKS_REWOUND};
    runner r = {.engine = &core_engine, .options = &settings, .workload = *workload_named(name)};
    runner twin = r;
    must(b, runner_warm_up(&r, &b->plan, &b->error));
    must(b, runner_start(&twin, &b->error));
    collide_world *world = core_world(&r);
    samples rewinds = {0}, restores = {0};
    r.tick_ms.count = 0;
    for (int round = 0; round < (b->quick ? 5 : 25); round++) {
        play(b, &r, 3 * TICKS_REWOUND);
        const uint64_t tick = collide_world_tick(world);
        double began_ms = stopwatch_ms();
        must(b, collide_world_rewind(world, tick - TICKS_REWOUND, &b->error));
        sample(&rewinds, stopwatch_ms() - began_ms);

        const void *data;
        size_t size;
        play(b, &twin, (int)(tick - collide_world_tick(core_world(&twin))));
        must(b, collide_world_save(core_world(&twin), &data, &size, &b->error));
        began_ms = stopwatch_ms();
        must(b, collide_world_restore(world, data, size, &b->error));
        sample(&restores, stopwatch_ms() - began_ms);
    }
    const double tick_ms = samples_quantile(&r.tick_ms, 0.5), rewind_ms = finish_median(&rewinds);
    char title[64];
    snprintf(title, sizeof title, "going back %d ticks in %s", TICKS_REWOUND, name);
    report_figure(b, title, rewind_ms / tick_ms, "ticks' cost", AT_MOST, 2,
                  "%.3f ms; a tick %.3f ms; a restore over as many ticks %.2f ms", rewind_ms,
                  tick_ms, finish_median(&restores));
    runner_stop(&twin);
    runner_stop(&r);
}

void row_going_back(bench *b)
{
    measure_going_back(b, "crowd-1k");
    measure_going_back(b, "idle");
}

/* The one number that a command prints. In it, $B is the build's folder. */
static double number_from(bench *b, const char *command)
{
    char line[512], *end = line;
    snprintf(line, sizeof line, "B=${COLLIDED_BUILD:-build}; %s", command);
    FILE *output = popen(line, "r"); /* NOLINT(cert-env33-c): the commands are fixed. */
    const double number = output && fgets(line, sizeof line, output) ? strtod(line, &end) : 0;
    if (!output || pclose(output) != 0 || end == line || number <= 0)
        must(b, refuse(&b->error, COLLIDE_INVALID, "this failed, and needs `make bench`: %s",
                       command));
    return number;
}

void row_wasm(bench *b)
{
    samples native = {0}, wasm = {0};
    for (int round = 0; round < (b->quick ? 1 : 5); round++) {
        sample(&native, crowd_tick_ms());
        sample(&wasm, number_from(b, "node --no-warnings --experimental-wasi-unstable-preview1 "
                                     "tests/core/run_wasm.mjs \"$B/crowd.wasm\""));
    }
    const double native_ms = finish_median(&native), wasm_ms = finish_median(&wasm);
    report_figure(b, "the core in WebAssembly", wasm_ms / native_ms, "x the native time", AT_MOST,
                  2.5, "crowd-1k in Node.js: %.3f ms, native %.3f ms", wasm_ms, native_ms);
    const double module = number_from(b, "gzip -9 < clients/wasm/dist/collide-core.wasm | wc -c");
    const double script = number_from(b, "gzip -9 < clients/wasm/dist/collide-core.js | wc -c");
    report_figure(b, "size of collide-core", (module + script) / 1000, "KB gzipped", AT_MOST, 150,
                  "%.0f KB of WebAssembly and %.0f KB of JavaScript", module / 1000, script / 1000);
}
