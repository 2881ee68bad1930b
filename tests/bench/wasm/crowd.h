/* One measurement, which is made both natively and in WebAssembly. */
#ifndef TESTS_BENCH_WASM_CROWD_H
#define TESTS_BENCH_WASM_CROWD_H

#include "tests/bench/engines.h"

/* The median tick of crowd-1k, after enough ticks for a compiler at run time to finish. */
static inline double crowd_tick_ms(void)
{
    enum { TICKS = 1500 };
    runner r = {.engine = &core_engine, .workload = *workload_named("crowd-1k")};
    CHECK(runner_start(&r, NULL) == COLLIDE_OK);
    for (int tick = -TICKS; tick < TICKS; tick++) {
        r.tick_ms.count = tick == 0 ? 0 : r.tick_ms.count;
        CHECK(runner_tick(&r, NULL) == COLLIDE_OK);
    }
    const double median_ms = samples_quantile(&r.tick_ms, 0.5);
    runner_stop(&r);
    return median_ms;
}

#endif
